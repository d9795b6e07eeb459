//! The clients that a point serves.

use std::sync::Arc;

use serde::Serialize;

use crate::catalog::Sessions;

/// What each client of a fixed-length run sends in InferenceX.
pub const REQUESTS_A_CLIENT: u32 = 10;

/// The share of the nominal lengths that its shortest request has.
pub const SHORTEST_LENGTH: f64 = 0.8;

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    /// Open requests at fixed lengths; live sessions when agentic.
    pub conc: u32,
    pub workload: Workload,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Workload {
    /// Nominal lengths. Each request is 0.8 to 1.0 times as long.
    Fixed {
        isl: u32,
        osl: u32,
    },
    Agentic(Arc<Sessions>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scenario {
    Fixed,
    Agentic,
}

impl Load {
    /// A length limit for requests of this nominal length, with room for a chat template.
    pub fn with_slack(tokens: u32) -> u32 {
        tokens.saturating_add(256)
    }

    /// Subagents overlap, so a session can have more than one request in flight.
    pub fn most_in_flight(&self) -> u32 {
        match self.workload {
            Workload::Fixed { .. } => self.conc,
            Workload::Agentic(_) => 2 * self.conc,
        }
    }

    /// The same on one of several ranks, with room for uneven routing.
    pub fn most_on_a_rank(&self, ranks: u32) -> u32 {
        let requests = self.most_in_flight();
        (requests + requests / 2).div_ceil(ranks.max(1)).min(requests)
    }
}

impl Workload {
    pub fn lengths(&self) -> Option<(u32, u32)> {
        match self {
            Self::Fixed { isl, osl } => Some((*isl, *osl)),
            Self::Agentic(_) => None,
        }
    }

    /// Tokens in the longest request.
    pub fn longest(&self) -> u32 {
        match self {
            Self::Fixed { isl, osl } => isl.saturating_add(*osl),
            Self::Agentic(sessions) => sessions.longest_input,
        }
    }
}
