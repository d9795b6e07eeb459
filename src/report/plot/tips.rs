//! The places of a plot that show a point's settings when hovered or focused.

use super::marks::{Plot, Trace};
use super::shape::Xy;
use super::{Hotspot, Style};

/// Marks that are closer than this, in page units, cannot be pointed at apart.
const LEAST_GAP: f64 = 8.0;
const WIDEST: f64 = 28.0;

/// The sweep's own points come first, and then what they are compared with. No two spots overlap.
pub fn hotspots(plot: &Plot, traces: &[Trace], (width, height): Xy) -> Vec<Hotspot> {
    let mut traces: Vec<&Trace> = traces.iter().collect();
    traces.sort_by_key(|trace| (trace.series.band.is_empty(), trace.series.style == Style::Rings));
    let distance = |a: Xy, b: Xy| (a.0 - b.0).hypot(a.1 - b.1);
    let mut spots: Vec<(Xy, Vec<Vec<String>>)> = Vec::new();
    for (at, tip) in traces.into_iter().flat_map(|trace| trace.tips(plot)) {
        match spots.iter_mut().find(|(other, _)| distance(at, *other) < LEAST_GAP) {
            Some((_, tips)) => tips.push(tip.to_vec()),
            None => spots.push((at, vec![tip.to_vec()])),
        }
    }
    let hotspot = |(at, tips): &(Xy, Vec<Vec<String>>)| {
        let gaps = spots.iter().map(|(other, _)| distance(*at, *other)).filter(|gap| *gap > 0.0);
        Hotspot {
            left: at.0 / width,
            top: at.1 / height,
            width: gaps.fold(WIDEST, f64::min) / width,
            tips: tips.clone(),
        }
    };
    spots.iter().map(hotspot).collect()
}
