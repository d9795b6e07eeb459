//! A whole sweep: which layout, draft length and settings at which concurrencies.

mod advice;
mod frontier;
mod layouts;
pub mod port;
pub mod review;
mod search;

pub use search::plan;

use crate::cost::acceptance::RuleOfThumb;
use crate::cost::forecast::Forecast;
use crate::deployment::{Layout, Workload};
use crate::engine::Launch;
use crate::tune::draft::{BreakEven, DraftOption};
use crate::tune::point::{Tuned, Tuner};

pub struct Request<'a> {
    pub tuner: Tuner<'a>,
    pub workload: Workload,
    pub points: usize,
    /// Replaces our step costs when draft lengths are compared.
    pub rule_of_thumb: Option<RuleOfThumb>,
}

#[derive(Default)]
pub struct Plan {
    /// By rising concurrency. Empty when nothing fits.
    pub points: Vec<PlannedPoint>,
    pub rejected: Vec<Rejection>,
    /// The first load past the last point, and what happens there.
    pub beyond: Option<(u32, Forecast)>,
}

pub struct PlannedPoint {
    pub conc: u32,
    pub tuned: Tuned,
    pub launch: Launch,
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
        self.tuned.settings.draft.as_ref().map_or(0, |(_, len)| *len)
    }
}

pub struct LadderCost {
    /// Share of decode time lost to padding and uncaptured batches.
    pub loss: f64,
    /// Tokens that each batch size from 1 runs at.
    pub padded: Vec<u32>,
}

pub struct Rejection {
    pub layout: Layout,
    /// Whether it could run, and only lost to other layouts.
    pub runs: bool,
    pub reason: String,
}
