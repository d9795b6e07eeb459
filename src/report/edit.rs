//! One edit of a change in words: its points, its flags, and how its forecast moved.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::terminal::labelled;
use super::wording::clipped;
use super::{BOLD, names, paint, safe};
use crate::document::{Change, ChangedPoint, Difference, Outlook};

/// Characters of a flag's value that are shown.
const VALUE: usize = 60;

pub const NOT_MODELLED: &str = "not modelled";
const UNMOVED: &str = "±0%";

/// The points of one config that changed in the same way.
#[derive(Clone)]
pub struct Edit<'a> {
    pub kind: &'static str,
    /// Those that figures use come first.
    pub differences: Vec<(&'a Difference, Use)>,
    points: Vec<&'a ChangedPoint>,
}

/// What the forecast makes of a difference.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Use {
    Modelled,
    Other,
    Unmodelled,
}

/// Those that move a figure come first, the furthest foremost; then added and removed points; then the rest.
pub fn edits(change: &Change) -> Vec<Edit<'_>> {
    let mut alike: IndexMap<_, Vec<&ChangedPoint>> = IndexMap::new();
    for (kind, points) in change.by_kind() {
        for point in points {
            alike.entry((&point.id.config, kind, &point.differences)).or_default().push(point);
        }
    }
    let mut edits: Vec<Edit> =
        alike.into_iter().map(|((_, kind, _), points)| Edit::new(kind, points)).collect();
    edits.sort_by_cached_key(|edit| (Reverse(edit.reach()), !edit.differences.is_empty()));
    edits
}

pub fn text(edit: &Edit) -> String {
    let mut text: String =
        edit.sweeps().iter().map(|sweep| format!("{} {}\n", paint(BOLD, edit.kind), safe(sweep))).collect();
    for (difference, used) in &edit.differences {
        let values = difference.values(&str::to_owned);
        text += &labelled("  ", &format!("{}: {values}{}", difference.name, used.remark()));
    }
    let figures = [edit.forecast(), edit.gpu_hours().filter(|total| *total > 0.0).map(hours)];
    let figures: Vec<String> = figures.into_iter().flatten().collect();
    if !figures.is_empty() {
        text += &labelled("  forecast: ", &figures.join(", "));
    }
    text
}

impl Use {
    /// To follow a difference.
    pub fn remark(self) -> String {
        if self == Self::Unmodelled { format!(" ({NOT_MODELLED})") } else { String::new() }
    }
}

impl<'a> Edit<'a> {
    fn new(kind: &'static str, points: Vec<&'a ChangedPoint>) -> Self {
        let ranked = |difference: &'a Difference| {
            let places =
                points.iter().filter_map(|it| it.modelled.iter().position(|name| *name == difference.name));
            match places.min() {
                Some(place) => (Use::Modelled, place, difference),
                None if points.iter().all(|it| it.unmodelled.contains(&difference.name)) => {
                    (Use::Unmodelled, 0, difference)
                }
                None => (Use::Other, 0, difference),
            }
        };
        let mut ranked: Vec<_> =
            points.first().copied().into_iter().flat_map(|point| &point.differences).map(ranked).collect();
        ranked.sort_by_key(|(used, place, _)| (*used, *place));
        Self { kind, differences: ranked.into_iter().map(|(used, _, it)| (it, used)).collect(), points }
    }

    /// The points of both, with this one's differences.
    pub fn joined(self, other: &Self) -> Self {
        Self { points: [self.points, other.points.clone()].concat(), ..self }
    }

    /// The largest move of any figure, in whole percent. A point that gains or loses its forecast counts as 100.
    fn reach(&self) -> u32 {
        let reach = |(old, new): (Outlook, Outlook)| {
            let share = |old: Option<f64>, new: Option<f64>| match (old, new) {
                (Some(old), Some(new)) => (new / old - 1.0).abs(),
                (None, None) => 0.0,
                _ => 1.0,
            };
            let memory = (new.headroom_gib - old.headroom_gib).abs() / old.headroom_gib.abs().max(1.0);
            share(old.tput_per_gpu, new.tput_per_gpu).max(share(old.tpot_ms, new.tpot_ms)).max(memory)
        };
        let both = self.points.iter().filter_map(|point| point.before.zip(point.after));
        (100.0 * both.map(reach).fold(0.0, f64::max)).round() as u32
    }

    /// Its config's key, or else its file.
    pub fn entry(&self) -> Option<&'a str> {
        let id = &self.points.first().copied()?.id;
        id.config.as_deref().or(id.recipe.as_deref())
    }

    pub fn sweeps(&self) -> Vec<String> {
        names::names(self.points.iter().map(|point| &point.id))
    }

    /// Its figures on one line.
    pub fn forecast(&self) -> Option<String> {
        let [throughput, tpot, headroom] = self.figures();
        let speeds = if throughput.as_deref() == Some(NOT_MODELLED) {
            [Some(format!("speed {NOT_MODELLED}")), None]
        } else {
            [throughput.map(|tput| format!("tok/s/GPU {tput}")), tpot.map(|tpot| format!("TPOT {tpot}"))]
        };
        let headroom = headroom.map(|headroom| format!("headroom {headroom}"));
        let figures: Vec<String> = speeds.into_iter().chain([headroom]).flatten().collect();
        (!figures.is_empty()).then(|| figures.join(", "))
    }

    pub fn gpu_hours(&self) -> Option<f64> {
        self.points.iter().filter_map(|point| point.gpu_hours).reduce(|sum, hours| sum + hours)
    }

    /// Throughput, TPOT and headroom.
    pub fn figures(&self) -> [Option<String>; 3] {
        let speeds = [self.shift(|it| it.tput_per_gpu, 0, ""), self.shift(|it| it.tpot_ms, 1, " ms")];
        let is_still = speeds.iter().all(|speed| speed.as_deref() == Some(UNMOVED));
        let is_blind = is_still && self.points.iter().any(|point| !point.speed_modelled);
        let [throughput, tpot] = speeds.map(|speed| if is_blind { Some(NOT_MODELLED.into()) } else { speed });
        [throughput, tpot, self.headroom()]
    }

    /// The share by which a figure grew, or its value where there is no earlier one.
    fn shift(&self, figure: fn(Outlook) -> Option<f64>, decimals: usize, unit: &str) -> Option<String> {
        let gains =
            self.points.iter().filter_map(|point| Some(figure(point.after?)? / figure(point.before?)? - 1.0));
        let values = self.points.iter().filter_map(|point| figure(point.after?));
        span(gains, signed_percent)
            .or_else(|| Some(span(values, |value| format!("{value:.decimals$}"))? + unit))
    }

    /// Before and after, at the point that now has the least.
    fn headroom(&self) -> Option<String> {
        let both = self.points.iter().filter_map(|point| Some((point.before, point.after?)));
        let (old, new) = both.min_by(|(_, a), (_, b)| a.headroom_gib.total_cmp(&b.headroom_gib))?;
        let shown = |outlook: Outlook| format!("{:.1} GiB", outlook.headroom_gib);
        let (old, new) = (old.map(shown), shown(new));
        Some(old.filter(|old| *old != new).map_or(new.clone(), |old| format!("{old} → {new}")))
    }
}

pub fn hours(hours: f64) -> String {
    format!("{hours:.*} GPU-hours", usize::from(hours < 9.95))
}

fn signed_percent(gain: f64) -> String {
    match (100.0 * gain).round() {
        0.0 => UNMOVED.into(),
        moved => format!("{moved:+}%"),
    }
}

/// "least to most", or one value if both read the same.
fn span(values: impl Iterator<Item = f64>, show: impl Fn(f64) -> String) -> Option<String> {
    let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
    let (least, most) = ends.reduce(|(least, most), (value, _)| (least.min(value), most.max(value)))?;
    let (least, most) = (show(least), show(most));
    Some(if least == most { least } else { format!("{least} to {most}") })
}

impl Difference {
    /// "0.9 → 0.92". Two long values are shown from near the place where they part.
    pub(super) fn values(&self, quote: &dyn Fn(&str) -> String) -> String {
        let both = self.before.as_ref().zip(self.after.as_ref());
        let long = both.filter(|(old, new)| old.len().max(new.len()) > VALUE);
        let shared =
            long.map_or(0, |(old, new)| old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count());
        let skipped = if shared > VALUE * 2 / 3 { shared - VALUE / 4 } else { 0 };
        let shown = |value: &Option<String>| match value {
            None => "unset".into(),
            Some(text) => {
                let rest: String = text.chars().skip(skipped).collect();
                quote(&format!("{}{}", if skipped > 0 { "..." } else { "" }, clipped(&rest, VALUE)))
            }
        };
        format!("{} → {}", shown(&self.before), shown(&self.after))
    }
}
