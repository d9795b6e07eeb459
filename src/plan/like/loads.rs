//! The loads and worker counts that are worth a try beside a merged entry's own.

use indexmap::IndexMap;

use crate::deployment::Role;
use crate::recipe::Point;

/// Past an arrangement's heaviest load, as multiples of it.
const HEAVIER: [f64; 3] = [1.25, 1.5, 2.0];
/// Below its lightest.
const LIGHTER: [f64; 2] = [0.5, 0.25];
/// Neighbours this far apart get a load between them.
const GAP: f64 = 1.5;

pub struct Step<'a> {
    pub from: &'a Point,
    pub conc: u32,
    pub prefillers: Option<u32>,
}

/// A point's lengths and row, whichever variant that names.
pub fn arm(point: &Point) -> String {
    let fields = point.id.layout.as_ref().and_then(|row| row.as_object()).into_iter().flatten();
    let fields: Vec<_> = fields.filter(|(key, _)| !key.ends_with("recipe")).collect();
    format!("{:?}", (point.id.isl, point.id.osl, fields))
}

fn conc(point: &Point) -> u32 {
    point.id.conc.unwrap_or(1)
}

/// A new load starts from the next heavier merged one, whose limits hold it. `pinned` are the only loads, if any.
pub fn steps<'a>(merged: &[&'a Point], pinned: &[u32]) -> Vec<Step<'a>> {
    let mut arms: IndexMap<String, Vec<&Point>> = IndexMap::new();
    merged.iter().for_each(|point| arms.entry(arm(point)).or_default().push(point));
    let mut steps = Vec::new();
    for mut points in arms.into_values() {
        points.sort_by_key(|point| conc(point));
        let known: Vec<u32> = points.iter().map(|point| conc(point)).collect();
        for load in if pinned.is_empty() { around(&known) } else { pinned.to_vec() } {
            let from = points[known.partition_point(|it| *it < load).min(points.len() - 1)];
            steps.push(Step { from, conc: load, prefillers: None });
            if known.contains(&load) {
                steps.extend(other_counts(from).into_iter().map(|it| Step {
                    from,
                    conc: load,
                    prefillers: Some(it),
                }));
            }
        }
    }
    steps
}

/// Rising, with the known ones.
fn around(known: &[u32]) -> Vec<u32> {
    let (lightest, heaviest) = (f64::from(known[0]), f64::from(known[known.len() - 1]));
    let pairs = known.windows(2).map(|pair| (f64::from(pair[0]), f64::from(pair[1])));
    let between = pairs.filter(|(low, high)| high / low >= GAP).map(|(low, high)| (low * high).sqrt());
    let new =
        between.chain(HEAVIER.map(|times| times * heaviest)).chain(LIGHTER.map(|share| share * lightest));
    let mut all: Vec<u32> = new.map(round).chain(known.iter().copied()).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// To four steps for each doubling, as authors write loads.
fn round(load: f64) -> u32 {
    let step = (load.log2().floor() - 2.0).max(0.0).exp2();
    ((load / step).round() * step).max(1.0) as u32
}

/// A node of prefill workers fewer, and one more. None where a setting may be counting them.
fn other_counts(point: &Point) -> Vec<u32> {
    let Some(pool) = point.started().find(|pool| pool.role == Role::Prefill) else { return Vec::new() };
    let Some((gpus, cluster)) = pool.gpus.zip(point.cluster.as_ref()) else { return Vec::new() };
    let total = (pool.count * gpus).to_string();
    let words = pool.launch.flags.iter().flat_map(|flag| &flag.values).chain(pool.launch.env.values());
    let mut values = words.flat_map(|word| word.text.split(|c: char| !c.is_ascii_digit()));
    let is_counted = pool.count > 1 && values.any(|value| value == total);
    if is_counted || point.nodes(Role::Prefill).is_none() || point.nodes(Role::Decode).is_none() {
        return Vec::new();
    }
    let step = (cluster.gpus_per_node / gpus).max(1);
    [pool.count.saturating_sub(step), pool.count + step].into_iter().filter(|count| *count > 0).collect()
}
