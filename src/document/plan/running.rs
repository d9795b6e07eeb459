//! The part of a plan that is about running it: cost, order, doubts and the policy's price.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::document::Layout;
use crate::plan::Schedule;
use crate::plan::running;
use crate::plan::{Plan, PlannedPoint, Request};

/// What it takes to run a plan, and which runs say the most.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Running {
    /// For all its points.
    pub gpu_hours: f64,
    /// The point with the least memory to spare.
    pub run_first: Option<NamedPoint>,
    /// The cheapest test of a draft length that the forecast cannot settle.
    pub deciding_pair: Option<DecidingPair>,
    /// For one server at all loads: a first and a last batch size, and their draft length.
    pub draft_schedule: Option<Vec<[u32; 3]>>,
    /// Null unless `--policy` was given.
    pub policy_cost: Option<PolicyCost>,
}

/// One of a plan's points.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NamedPoint {
    /// Its concurrency.
    pub conc: u32,
    /// Of the workers that decode.
    pub layout: Layout,
}

/// One point, to be run at two draft lengths.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DecidingPair {
    /// Which it is.
    pub point: NamedPoint,
    /// The plan's length, and its closest rival.
    pub draft_lens: [u32; 2],
}

/// The shares of the frontier's two ends that a policy gives up.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PolicyCost {
    /// Of the top throughput.
    pub throughput: f64,
    /// Of the top speed for each user, end to end.
    pub interactivity: f64,
}

impl Running {
    pub(super) fn new(plan: &Plan, request: &Request) -> Self {
        let tie = request.calibration().gain_error();
        let name = |point: &PlannedPoint| NamedPoint {
            conc: point.conc,
            layout: Layout::new(point.tuned.settings.layout),
        };
        Self {
            gpu_hours: plan.gpu_hours(),
            run_first: running::riskiest(&plan.points).map(|(point, _)| name(point)),
            deciding_pair: running::deciding_pair(&plan.points, tie).map(|(point, rival)| DecidingPair {
                point: name(point),
                draft_lens: [point.draft_len(), rival],
            }),
            draft_schedule: Schedule::of(plan, request).map(|schedule| schedule.ranges),
            policy_cost: plan
                .policy_cost
                .map(|it| PolicyCost { throughput: it.throughput, interactivity: it.interactivity }),
        }
    }
}

pub fn reasons(plan: &Plan, request: &Request) -> Vec<(&'static str, String)> {
    let schedule = Schedule::of(plan, request).map(|Schedule { setting, ranges }| {
        format!(
            "One server for all loads can set {setting} to {}: each item is a first and a last batch size, and \
             their draft length. The forecast does not cover that.",
            json!(ranges)
        )
    });
    let reasons = [
        ("Ties", ties(plan, request)),
        ("Schedule", schedule),
        ("Policy", policy(plan)),
        ("Running", cost(plan)),
    ];
    reasons.into_iter().filter_map(|(heading, text)| Some((heading, text?))).collect()
}

fn cost(plan: &Plan) -> Option<String> {
    let (point, ledger) = running::riskiest(&plan.points)?;
    Some(format!(
        "The sweep takes about {:.0} GPU-hours. Run {} at concurrency {} first, as it has the least memory to spare: its log \
         should show {:.0} of weights, {:.0} of cache and {:.1} of graphs.",
        plan.gpu_hours().ceil(),
        point.tuned.settings.layout,
        point.conc,
        ledger.weights.total(),
        ledger.kv,
        ledger.graphs
    ))
}

fn ties(plan: &Plan, request: &Request) -> Option<String> {
    let tie = request.calibration().gain_error();
    let (point, rival) = running::deciding_pair(&plan.points, tie)?;
    Some(format!(
        "At {} of {} points, another draft length is within the model's error of {:.0}%. The cheapest test is {} \
         against {rival} tokens on {} at concurrency {}, for {:.0} GPU-hours.",
        running::in_doubt(&plan.points, tie).count(),
        plan.points.len(),
        100.0 * tie,
        point.draft_len(),
        point.tuned.settings.layout,
        point.conc,
        running::gpu_hours_of_pair(point).ceil()
    ))
}

fn policy(plan: &Plan) -> Option<String> {
    plan.policy_cost.map(|cost| {
        format!(
            "Against a plan with no rules, it costs {:.1}% of the top throughput and {:.1}% of the top speed end to end.",
            100.0 * cost.throughput, 100.0 * cost.interactivity
        )
    })
}
