//! What `--results` adds to an answer.

use schemars::JsonSchema;
use serde::Serialize;

use super::{PointId, ReviewFigures};
use crate::fit::first_results::Tally;
use crate::plan::next;

/// What became of the rows of `--results`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ResultsUsed {
    /// Rows that are of the target's own points, and were fitted as those recipes.
    pub joined: usize,
    /// Other rows of the same stack, which were fitted as well-tuned recipes.
    pub flagless: usize,
    /// The rest.
    pub unused: Vec<UnusedRow>,
}

/// A row of results that no figure rests on.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UnusedRow {
    /// Its `id`, else its number.
    pub id: String,
    /// Its file and line, and why.
    pub reason: String,
}

/// A run that is worth its cost, given the results so far.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NextRun {
    /// Which point it is.
    #[serde(flatten)]
    pub id: PointId,
    /// The index of the point whose recipe is to run it.
    pub like: usize,
    /// Whether its concurrency has to be added to the sweep.
    pub is_new: bool,
    /// Its forecast.
    #[serde(flatten)]
    pub figures: ReviewFigures,
    /// The share of the frontier's area that it is expected to add to the more useful runs.
    pub expected_gain: f64,
}

impl ResultsUsed {
    pub(crate) fn new(tally: Tally) -> Self {
        let unused =
            tally.unused.into_iter().map(|(id, reason)| UnusedRow { id, reason: reason.to_string() });
        Self { joined: tally.joined, flagless: tally.flagless, unused: unused.collect() }
    }
}

impl NextRun {
    pub(crate) fn new(next: &next::Next) -> Self {
        Self {
            id: PointId::new(&next.id),
            like: next.like,
            is_new: next.is_new,
            figures: ReviewFigures::new(next.figures),
            expected_gain: next.gain,
        }
    }
}
