//! What one engine step runs.

use super::work::Demand;
use crate::deployment::GraphMode;

/// Ranks move in lockstep, so all but `all_tokens` describe the busiest DP rank.
#[derive(Clone, Copy, Debug, Default)]
pub struct Batch {
    /// Sequences that decode.
    pub seqs: f64,
    /// Prompt tokens beside them.
    pub prefill_tokens: f64,
    /// Tokens after padding to a graph.
    pub padded: f64,
    /// Real tokens over all DP ranks, which share the experts.
    pub all_tokens: f64,
    pub attention: Attending,
    pub modes: Modes,
}

/// The shares of such steps that have no full graph.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Modes {
    pub piecewise: f64,
    pub eager: f64,
}

impl From<GraphMode> for Modes {
    fn from(mode: GraphMode) -> Self {
        match mode {
            GraphMode::Full => Self::default(),
            GraphMode::Piecewise => Self { piecewise: 1.0, eager: 0.0 },
            GraphMode::Eager => Self { piecewise: 0.0, eager: 1.0 },
        }
    }
}

impl Modes {
    /// A mix of two kinds of step, of which the other is this share.
    pub fn mixed_with(self, other: Self, share: f64) -> Self {
        let mix = |own: f64, other: f64| own + (other - own) * share;
        Self { piecewise: mix(self.piecewise, other.piecewise), eager: mix(self.eager, other.eager) }
    }
}

/// Attention work of the target, and of one pass of the drafter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attending {
    pub target: Demand,
    pub draft: Demand,
}

impl Attending {
    pub fn times(self, count: f64) -> Self {
        Self { target: self.target * count, draft: self.draft * count }
    }

    pub fn heavier(self, other: Self) -> Self {
        let weight = |work: &Self| work.target.memory + work.target.math.time;
        if weight(&other) > weight(&self) { other } else { self }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { target: self.target + other.target, draft: self.draft + other.draft }
    }
}
