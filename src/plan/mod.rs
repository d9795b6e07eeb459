//! A whole sweep: which layout, draft length and settings at which concurrencies.

pub mod backtest;
mod candidate;
mod choice;
mod climb;
mod comparison;
mod frontier;
mod layouts;
pub mod like;
pub mod measured;
pub mod next;
pub mod policy;
mod pools;
pub mod port;
pub mod profile;
mod request;
pub mod review;
pub mod running;
mod schedule;
mod search;
pub mod sensitivity;
pub mod tuner;

pub use comparison::compare;
pub use frontier::Spot;
pub use layouts::LayoutPins;
pub use request::{Limits, Request, Space};
pub use schedule::Schedule;
pub use search::plan;

use crate::advise::draft::{BreakEven, DraftOption};
use crate::cost::acceptance::RuleOfThumb;
use crate::cost::forecast::Forecast;
use crate::cost::padding::Padding;
use crate::deployment::{GraphMode, Layout, Role, Worker};
use crate::plan::tuner::Tuned;
use crate::recipe::Pool;
use crate::study::gpu_hours;
use crate::study::rungs::rungs;

#[derive(Default)]
pub struct Plan {
    /// By rising concurrency. Empty when nothing fits.
    pub points: Vec<PlannedPoint>,
    pub rejected: Vec<Rejection>,
    /// The first load past the last point, and what happens there.
    pub beyond: Option<(u32, Forecast)>,
    /// When nothing fits: the layout with the fewest GPUs that would work, whatever layout was pinned.
    pub smallest: Option<Layout>,
    /// Pinned concurrencies that nothing can serve.
    pub unserved: Vec<u32>,
    /// Only where the user named a policy.
    pub policy_cost: Option<policy::Cost>,
}

impl Plan {
    pub fn gpu_hours(&self) -> f64 {
        self.points.iter().map(|point| gpu_hours(&point.tuned.assessment)).sum()
    }
}

pub struct PlannedPoint {
    pub conc: u32,
    pub tuned: Tuned,
    /// Prefill first.
    pub pools: Vec<Pool>,
    pub host_tier: Option<HostTier>,
    /// For a point past the forecast cache cliff: its throughput if the cliff comes late.
    pub if_cliff_is_late: Option<f64>,
    /// Every length that fits, no drafting first.
    pub drafts: Vec<DraftOption>,
    /// Given instead of a choice when the draft has no acceptance curve.
    pub break_evens: Vec<BreakEven>,
    /// The rule of thumb that our step costs amount to.
    pub implied: Option<RuleOfThumb>,
    /// Share of decode steps at each batch size from 1.
    pub batch_shares: Vec<f64>,
    pub ladder: LadderCost,
    pub default_ladder: LadderCost,
}

impl PlannedPoint {
    pub fn draft_len(&self) -> u32 {
        self.tuned.settings.draft_len()
    }
}

/// The pool that keeps prefixes in host memory.
pub struct HostTier {
    /// The setting that sizes it, and its value in that tool's unit.
    pub setting: String,
    pub value: String,
    pub gib_per_gpu: f64,
    /// The share of the workers' host memory that a master row must declare.
    pub dram_utilization: Option<f64>,
}

#[derive(Clone)]
pub struct LadderCost {
    /// Share of decode time lost to padding and uncaptured batches.
    pub loss: f64,
    /// Tokens that each batch size from 1 runs at.
    pub padded: Vec<u32>,
    /// The smallest batch that has no full graph.
    pub first_uncaptured: Option<u32>,
}

impl LadderCost {
    fn new(padding: &Padding, worker: &Worker) -> Self {
        let rungs = rungs(worker, None);
        Self {
            loss: padding.loss(&worker.graphs),
            padded: rungs.iter().map(|rung| rung.dispatch.padded).collect(),
            first_uncaptured: rungs.iter().find(|it| it.dispatch.mode != GraphMode::Full).map(|it| it.seqs),
        }
    }
}

pub struct Rejection {
    pub layout: Layout,
    pub role: Role,
    /// The prefill workers that a decode layout was tried with.
    pub prefill: Option<Layout>,
    /// Whether it could run, and only lost to other layouts.
    pub runs: bool,
    pub reason: String,
}
