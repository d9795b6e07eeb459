//! The values that merged points give each knob, beside the plan's.

use indexmap::{IndexMap, IndexSet};

use crate::deployment::{Knob, Role};
use crate::engine;
use crate::study::Study;

const KNOBS: [Knob; 4] = [Knob::MaxSeqs, Knob::TokenBudget, Knob::Fraction, Knob::DraftLen];

/// For each role and setting, its distinct values in rising order. `default` stands for one that is not set.
pub fn values<'a>(
    studies: impl Iterator<Item = &'a Study<'a>>,
) -> IndexMap<(&'static str, &'static str), Vec<String>> {
    let mut found: IndexMap<_, IndexSet<String>> = IndexMap::new();
    for pool in studies.flat_map(Study::pools) {
        let worker = pool.worker;
        let is_used = |knob: &Knob| worker.has(*knob) && (*knob != Knob::DraftLen || worker.draft.is_some());
        let knobs = KNOBS.into_iter().filter(is_used).map(|knob| worker.origin(knob).name);
        for name in knobs.chain(worker.host_pools.iter().map(|pool| pool.origin.name)) {
            let value = engine::written(pool.launch, name).map_or("default".into(), |it| it.value);
            found.entry((Role::name(worker.role), name)).or_default().insert(value);
        }
    }
    let number = |value: &String| value.parse().unwrap_or(f64::INFINITY);
    let rising =
        |values: IndexSet<String>| values.sorted_by(|a, b| number(a).total_cmp(&number(b))).collect();
    found.into_iter().map(|(setting, values)| (setting, rising(values))).collect()
}
