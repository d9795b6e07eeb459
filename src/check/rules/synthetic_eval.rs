use std::cmp::Reverse;
use std::collections::HashSet;

use crate::check::example::checkout;
use crate::check::fault::{Fault, Severity};
use crate::check::pairing::layout;
use crate::check::rule::{Check, Class, Rule};
use crate::deployment::Role;
use crate::engine;
use crate::recipe::Point;

pub const RULE: Rule = Rule {
    name: "synthetic-eval",
    class: Class::Acceptance,
    summary: "an eval job runs with synthetic acceptance",
    why: "Synthetic acceptance keeps drafts that the model would have rejected, so the answers are wrong \
          and the eval's score means nothing. One such run scored 0.",
    bad: checkout!(
        ["conc-list: [8], worker: {tp: 8}, spec-decoding: mtp"],
        ["agg: {args: {tensor-parallel-size: 8, speculative-config: \
          {method: mtp, num_speculative_tokens: 3, \
          rejection_sample_method: synthetic, synthetic_acceptance_length: 2.49}}}"]
    ),
    good: checkout!(
        ["conc-list: [8], worker: {tp: 8}, spec-decoding: mtp"],
        ["agg: {args: {tensor-parallel-size: 8, speculative-config: \
          {method: mtp, num_speculative_tokens: 3}}}"]
    ),
    check: Check::Sweep(check),
};

/// An entry gets one eval job for each layout, at its highest concurrency. The layout's other recipes get a note.
fn check<'a>(points: &[&'a Point]) -> Vec<(&'a Point, Fault)> {
    let mut faults: Vec<_> = points.iter().filter_map(|point| Some((*point, fault(point)?))).collect();
    faults.sort_by_key(|(point, _)| Reverse(point.id.conc));
    let (mut jobs, mut recipes) = (HashSet::new(), HashSet::new());
    let graded = faults.into_iter().filter_map(|(point, fault)| {
        let is_evaluated = jobs.insert((&point.id.config, point.id.isl, layout(point)));
        let is_new = recipes.insert((&point.id.config, &point.id.recipe));
        let severity = if is_evaluated { fault.severity } else { Severity::Note };
        (is_evaluated || is_new).then_some((point, Fault { severity, ..fault }))
    });
    graded.collect()
}

fn fault(point: &Point) -> Option<Fault> {
    point.eval.iter().flatten().filter(|pool| pool.role != Role::Prefill).find_map(|pool| {
        let draft = engine::outline(&pool.launch).ok()?.draft?;
        let (pinned, origin) = (draft.pinned?, draft.pinned_origin());
        let message = format!("an eval job also accepts {pinned:.2} tokens a step, right or wrong");
        let fix = format!("set {} only when EVAL_ONLY is not `true`", origin.name);
        let at = origin.at.as_ref().unwrap_or(&pool.launch.at).clone();
        Some(Fault::new(Severity::Error, at, message, fix))
    })
}
