//! `--conc` on a sweep: the points that run at that concurrency.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::engine;
use crate::error::{Error, Result};
use crate::recipe::Point;
use crate::wording::few;

/// Concurrencies that a message lists.
const LISTED: usize = 24;

/// Gives the load to the points that no sweep gives one: those without, and a lone launch, script or recipe.
pub(super) fn load_lone(points: &mut [Point], conc: u32) {
    let is_alone = points.len() == 1;
    for id in points.iter_mut().map(|point| &mut point.id) {
        if id.conc.is_none() || (is_alone && id.config.is_none()) {
            id.conc = Some(conc);
        }
    }
}

/// The points at that concurrency. Where there is none, the nearest of each arm is moved there, and says so.
pub(super) fn at_or_nearest(mut points: Vec<Point>, conc: u32) -> Vec<Point> {
    if has(&points, conc) {
        points.retain(|point| point.id.conc == Some(conc));
        return points;
    }
    let mut arms: IndexMap<String, Vec<Point>> = IndexMap::new();
    points.into_iter().for_each(|point| arms.entry(arm(&point)).or_default().push(point));
    arms.into_values().filter_map(|arm| moved(arm, conc)).collect()
}

/// For what edits or compares the points themselves, where a neighbour cannot stand in.
pub(super) fn require(points: &[Point], conc: u32) -> Result<()> {
    if has(points, conc) {
        return Ok(());
    }
    Err(Error::new(format!("no point has concurrency {conc}; the target has {}", listed(points))))
}

fn has(points: &[Point], conc: u32) -> bool {
    points.iter().any(|point| point.id.conc == Some(conc))
}

fn listed(points: &[Point]) -> String {
    let concs: BTreeSet<u32> = points.iter().filter_map(|point| point.id.conc).collect();
    few(concs.iter().map(u32::to_string), LISTED).join(", ")
}

/// What the points of an arm share: an entry, a workload, their workers and the tool that offloads.
fn arm(point: &Point) -> String {
    let pools = point.started().map(|pool| {
        let layout = engine::outline(&pool.launch).ok().map(|it| (it.tp, it.ep, it.dp_attention));
        (pool.role, pool.count, pool.gpus, layout)
    });
    let offloads = point.declared.row.as_ref().is_some_and(|row| row.offload.is_some());
    format!("{:?}", (&point.id.config, point.id.isl, point.id.osl, offloads, Vec::from_iter(pools)))
}

fn moved(arm: Vec<Point>, conc: u32) -> Option<Point> {
    let concs = listed(&arm);
    let distance = |point: &Point| (f64::from(point.id.conc.unwrap_or(conc)) / f64::from(conc)).ln().abs();
    let mut point = arm.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let own = point.id.conc.replace(conc)?;
    point.guesses.push(format!(
        "the settings of concurrency {own}, since no point has {conc}; these workers run at {concs}"
    ));
    Some(point)
}
