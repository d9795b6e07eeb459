//! What holds a point back most.

use super::bill::StepTime;
use super::forecast::Forecast;
use super::steady::{Cap, State};
use crate::units::Bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Batch,
    KvPool,
    CacheMisses,
    Prefill,
    Experts,
    Dense,
    Attention,
    Communication,
    Overhead,
    Draft,
}

impl Limit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Batch => "batch limit",
            Self::KvPool => "KV pool",
            Self::CacheMisses => "cache misses",
            Self::Prefill => "prefill",
            Self::Experts => "experts",
            Self::Dense => "dense layers",
            Self::Attention => "attention",
            Self::Communication => "collectives",
            Self::Overhead => "overhead",
            Self::Draft => "drafting",
        }
    }
}

impl Forecast {
    pub fn limit(&self) -> Limit {
        let State { step, stall, tpot, cap, prefill_load, .. } = self.typical;
        let StepTime { dense, experts, attention, communication, draft, overhead } = step;
        let parts = [
            (Limit::Experts, experts),
            (Limit::Dense, dense),
            (Limit::Attention, attention),
            (Limit::Communication, communication),
            (Limit::Draft, draft),
            (Limit::Overhead, overhead),
            (Limit::Prefill, stall * self.accepted),
        ];
        let missing = self.working_set > Bytes::ZERO && !self.is_well_cached();
        match cap {
            _ if missing && (self.has_fallen() || stall / tpot > 0.3 || prefill_load > 0.5) => {
                Limit::CacheMisses
            }
            Some(Cap::BatchLimit) => Limit::Batch,
            Some(Cap::KvPool) => Limit::KvPool,
            None if prefill_load > 0.9 => Limit::Prefill,
            None => parts
                .into_iter()
                .max_by(|a, b| a.1.0.total_cmp(&b.1.0))
                .map_or(Limit::Overhead, |part| part.0),
        }
    }
}
