//! The part of a plan that is about running it: cost, order, doubts and the policy's price.

use serde_json::{Value, json};

use crate::engine::{Engine, Version};
use crate::plan::running::{self, GAIN_ERROR, gpu_hours};
use crate::plan::{Plan, PlannedPoint, Request};

const FIRST_WITH_SCHEDULE: Version = Version(0, 24, 0);

pub fn reasons(plan: &Plan, request: &Request) -> Vec<(&'static str, String)> {
    let schedule = schedule(plan, request).map(|ranges| {
        format!(
            "One server for all loads can set num_speculative_tokens_per_batch_size to {}. The forecast does not cover that.",
            json!(ranges)
        )
    });
    let reasons =
        [("Ties", ties(plan)), ("Schedule", schedule), ("Policy", policy(plan)), ("Running", cost(plan))];
    reasons.into_iter().filter_map(|(heading, text)| Some((heading, text?))).collect()
}

pub fn json(plan: &Plan, request: &Request) -> Value {
    let name = |point: &PlannedPoint| json!({ "conc": point.conc, "layout": point.tuned.settings.layout });
    json!({
        "gpu_hours": total(plan),
        "run_first": running::riskiest(&plan.points).map(|(point, _)| name(point)),
        "deciding_pair": running::deciding_pair(&plan.points)
            .map(|(point, rival)| json!({ "point": name(point), "draft_lens": [point.draft_len(), rival] })),
        "draft_schedule": schedule(plan, request),
        "policy_cost": plan.policy_cost,
    })
}

fn total(plan: &Plan) -> f64 {
    plan.points.iter().map(|point| gpu_hours(&point.tuned.assessment)).sum()
}

fn cost(plan: &Plan) -> Option<String> {
    let (point, ledger) = running::riskiest(&plan.points)?;
    Some(format!(
        "The sweep takes about {:.0} GPU-hours. Run {} at {} first, as it has the least memory to spare: its log \
         should show {:.0} of weights, a pool of {:.0} and {:.1} of graphs.",
        total(plan).ceil(),
        point.tuned.settings.layout,
        point.conc,
        ledger.weights.total(),
        ledger.kv,
        ledger.graphs
    ))
}

fn ties(plan: &Plan) -> Option<String> {
    let (point, rival) = running::deciding_pair(&plan.points)?;
    let doubtful =
        plan.points.iter().filter(|point| !running::rivals(&point.drafts, point.draft_len()).is_empty());
    Some(format!(
        "At {} of {} points, another draft length is within the model's error of {:.0}%. The cheapest test is {} \
         against {rival} tokens on {} at {}, for {:.0} GPU-hours.",
        doubtful.count(),
        plan.points.len(),
        100.0 * GAIN_ERROR,
        point.draft_len(),
        point.tuned.settings.layout,
        point.conc,
        (2.0 * gpu_hours(&point.tuned.assessment)).ceil()
    ))
}

/// For the layout of the heaviest point, where its best length changes with load. vLLM ignores a schedule under DP.
fn schedule(plan: &Plan, request: &Request) -> Option<Vec<[u32; 3]>> {
    let (site, heaviest) = (request.tuner.site, &plan.points.last()?.tuned.settings);
    let offered =
        site.engine == Engine::Vllm && site.release.version >= FIRST_WITH_SCHEDULE && heaviest.layout.dp == 1;
    let best = |point: &PlannedPoint| {
        let option = point.drafts.iter().max_by(|a, b| a.merit.total_cmp(&b.merit))?;
        Some((point.tuned.forecast.typical.batch, option.draft_len))
    };
    let alike = plan.points.iter().filter(|point| point.tuned.settings.layout == heaviest.layout);
    let ranges = running::schedule(alike.filter_map(best).collect(), heaviest.max_seqs?);
    (offered && ranges.len() > 1).then_some(ranges)
}

fn policy(plan: &Plan) -> Option<String> {
    plan.policy_cost.map(|cost| {
        format!(
            "Against a plan with no rules, it costs {:.1}% of the top throughput and {:.1}% of the top speed.",
            100.0 * cost.throughput, 100.0 * cost.interactivity
        )
    })
}
