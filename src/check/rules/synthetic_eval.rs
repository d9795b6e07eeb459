use indexmap::IndexMap;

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

/// An entry gets one eval job for each layout, at its highest concurrency.
fn check<'a>(points: &[&'a Point]) -> Vec<(&'a Point, Fault)> {
    let mut busiest: IndexMap<_, (&Point, Fault)> = IndexMap::new();
    for (point, fault) in points.iter().filter_map(|point| Some((*point, fault(point)?))) {
        let job = (&point.id.config, point.id.isl, layout(point));
        if busiest.get(&job).is_none_or(|(other, _)| other.id.conc < point.id.conc) {
            busiest.insert(job, (point, fault));
        }
    }
    busiest.into_values().collect()
}

fn fault(point: &Point) -> Option<Fault> {
    point.eval.iter().flatten().filter(|pool| pool.role != Role::Prefill).find_map(|pool| {
        let draft = engine::outline(&pool.launch).ok()?.draft?;
        let (pinned, origin) = (draft.pinned?, draft.pinned_origin());
        let message = format!("the eval job also accepts {pinned:.2} tokens a step, right or wrong");
        let fix = format!("set {} only when EVAL_ONLY is not `true`", origin.name);
        let at = origin.at.as_ref().unwrap_or(&pool.launch.at).clone();
        Some(Fault::new(Severity::Error, at, message, fix))
    })
}
