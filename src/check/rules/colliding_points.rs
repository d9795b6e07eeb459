use std::collections::HashMap;

use crate::check::example::checkout;
use crate::check::fault::{Fault, Severity};
use crate::check::pairing;
use crate::check::rule::{Check, Class, Rule};
use crate::recipe::{Point, PointId};

pub const RULE: Rule = Rule {
    name: "colliding-points",
    class: Class::Topology,
    summary: "two rows of an entry give the same layout and concurrency",
    why: "A result is known by its layout, its drafting, its offload and its concurrency. Two points that \
          agree on all of these cannot be told apart, so one hides the other.",
    bad: checkout!(
        ["conc-list: [4, 8], worker: {tp: 8}", "conc-list: [8, 16], worker: {tp: 8}"],
        ["agg: {args: {tensor-parallel-size: 8}}"]
    ),
    good: checkout!(
        ["conc-list: [4, 8], worker: {tp: 8}", "conc-list: [16], worker: {tp: 8}"],
        ["agg: {args: {tensor-parallel-size: 8}}"]
    ),
    check: Check::Sweep(check),
};

fn check<'a>(points: &[&'a Point]) -> Vec<(&'a Point, Fault)> {
    let mut first_rows = HashMap::new();
    let repeated = |point: &&'a Point| {
        let (label, conc) = label(point).zip(point.id.conc)?;
        let earlier = first_rows.get(&label).copied();
        first_rows.entry(label).or_insert(&point.at);
        let message = format!("concurrency {conc} is already run with this layout, at {}", earlier?);
        let fix = format!("remove {conc} from one of the two rows");
        Some((*point, Fault::new(Severity::Warning, point.at.clone(), message, fix)))
    };
    points.iter().filter_map(repeated).collect()
}

/// All that a published result says of its point.
fn label(point: &Point) -> Option<String> {
    let (row, PointId { config, isl, osl, conc, layout, .. }) = (point.declared.row.as_ref()?, &point.id);
    let named =
        ["spec-decoding", "router"].map(|key| layout.as_ref()?.get(key).filter(|value| *value != "none"));
    let offload = (&row.offload, &row.offload_backend);
    Some(format!("{:?}", (config, isl, osl, conc, pairing::layout(point), named, offload)))
}
