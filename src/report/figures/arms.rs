//! A sweep's arms: the points that share a layout, a draft length and an offload.

use indexmap::IndexMap;

use crate::deployment::{HostPool, Role, Worker};
use crate::plan::profile::{Profile, Profiled};

/// With more arms than this, those that differ only in their prefill workers or their numbers share a name.
const MOST_ARMS: usize = 10;

pub struct Arm<'a> {
    /// Its layout, and whatever else sets it apart.
    pub name: String,
    /// By rising concurrency.
    pub points: Vec<&'a Profiled>,
    /// Whether the points are those of several arms, which no line should join.
    pub mixed: bool,
}

/// `TP8`, or `2 x TP4 prefill + 1 x TP8 decode`.
pub fn arrangement(point: &Profiled) -> String {
    let mut workers: Vec<&Worker> = point.deployment().workers.iter().collect();
    workers.sort_by_key(|worker| worker.role);
    let name = |worker: &&Worker| match (worker.role, worker.count) {
        (Role::Aggregated, 1) => worker.layout.to_string(),
        (Role::Aggregated, count) => format!("{count} x {}", worker.layout),
        (role, count) => format!("{count} x {} {}", worker.layout, role.name()),
    };
    workers.iter().map(name).collect::<Vec<_>>().join(" + ")
}

pub fn drafting(point: &Profiled) -> String {
    match point.decoder().map_or(0, Worker::draft_len) {
        0 => "no draft".into(),
        len => format!("draft {len}"),
    }
}

/// The pool that keeps its prefixes in host memory.
pub fn offload(point: &Profiled) -> Option<&HostPool> {
    point.deployment().workers.iter().flat_map(|worker| &worker.host_pools).next()
}

pub fn offload_name(pool: &HostPool) -> String {
    format!("{} offload", pool.tool.trim_end_matches(" offload"))
}

fn offloading(point: &Profiled) -> String {
    offload(point).map_or("no offload".into(), offload_name)
}

/// Those of the points that have a forecast.
pub fn of(profile: &Profile) -> Vec<Arm<'_>> {
    let points: Vec<&Profiled> = profile.points.iter().filter(|point| point.forecast().is_some()).collect();
    let mut traits: Vec<fn(&Profiled) -> String> = vec![drafting, offloading];
    traits.retain(|words| points.iter().any(|point| words(point) != words(points[0])));
    let group = |layout: fn(&Profiled) -> String| {
        let mut arms: IndexMap<String, Vec<&Profiled>> = IndexMap::new();
        for point in points.iter().copied() {
            let parts: Vec<String> = [&layout].into_iter().chain(&traits).map(|words| words(point)).collect();
            arms.entry(parts.join(", ")).or_default().push(point);
        }
        arms
    };
    let mut arms = group(arrangement);
    if arms.len() > MOST_ARMS {
        arms = group(|it| it.decoder().map(|it| format!("decoding on {}", it.layout)).unwrap_or_default());
    }
    let mut all = Vec::new();
    for (name, points) in arms {
        let mixed = points.iter().any(|point| arrangement(point) != arrangement(points[0]));
        all.push(Arm { name, points, mixed });
    }
    all
}

impl Arm<'_> {
    pub fn concs(&self) -> Vec<u32> {
        self.points.iter().filter_map(|point| point.id.conc).collect()
    }
}

/// Whether another arm takes the loads between two neighbours of this one. An arm that runs alongside, at some of
/// the same loads and beyond the gap, does not.
pub fn takes_over(own: &[u32], other: &[u32], (from, to): (u32, u32)) -> bool {
    let alongside =
        other.iter().any(|conc| own.contains(conc)) && other.iter().any(|conc| !(from..=to).contains(conc));
    !alongside && other.iter().any(|conc| from < *conc && *conc < to)
}
