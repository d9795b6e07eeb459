//! What start-up logs showed of the memory ledger, for one model, precision, GPU and engine.

use std::ops::RangeInclusive;

use serde::Deserialize;

use super::Traits;

/// Each multiplies a term of the ledger, in every layout.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryFactors {
    pub weights: f64,
    /// Activations and library buffers, which an engine profiles as one.
    pub profiled: f64,
    /// What is in use before the weights load.
    pub context: f64,
    pub graphs: f64,
    /// No factor: what a job that ran out of memory took outside its budget, beyond the ledger's terms.
    pub unforeseen_gib: f64,
}

impl Default for MemoryFactors {
    fn default() -> Self {
        Self { weights: 1.0, profiled: 1.0, context: 1.0, graphs: 1.0, unforeseen_gib: 0.0 }
    }
}

impl MemoryFactors {
    /// Weights follow from the model's shapes, so a wrong layout or precision shows here first.
    pub const WEIGHTS: RangeInclusive<f64> = 0.8..=1.25;
    pub const OVERHEAD: RangeInclusive<f64> = 0.1..=10.0;
    pub const GRAPHS: RangeInclusive<f64> = 0.02..=50.0;
    pub const UNFORESEEN_GIB: RangeInclusive<f64> = 0.0..=1000.0;

    pub fn key(Traits { gpu, engine, model, precision, .. }: Traits) -> String {
        format!("gpu={} engine={engine} model={model} precision={precision}", gpu.name)
    }

    pub fn named(self) -> [(&'static str, f64); 4] {
        let Self { weights, profiled, context, graphs, .. } = self;
        [("weights", weights), ("profiled", profiled), ("context", context), ("graphs", graphs)]
    }

    /// The share of the pool's spread that remains. A term that a log shows to be larger is no less certain.
    pub fn remaining_spread(self) -> f64 {
        if self.profiled == 1.0 && self.context == 1.0 { 1.0 } else { 0.5 / self.profiled.max(1.0) }
    }

    pub(super) fn validate(self, key: &str) -> Result<(), String> {
        let names = key.split(' ').filter_map(|part| Some(part.split_once('=')?.0));
        if !names.eq(["gpu", "engine", "model", "precision"]) {
            return Err(format!("`{key}` must name gpu, engine, model and precision, in that order"));
        }
        if !Self::UNFORESEEN_GIB.contains(&self.unforeseen_gib) {
            return Err(format!(
                "`unforeseen_gib` of `{key}` is not between 0 and {}",
                Self::UNFORESEEN_GIB.end()
            ));
        }
        let ranges = [Self::WEIGHTS, Self::OVERHEAD, Self::OVERHEAD, Self::GRAPHS];
        match self.named().into_iter().zip(ranges).find(|((_, factor), range)| !range.contains(factor)) {
            Some(((name, _), range)) => {
                Err(format!("`{name}` of `{key}` is not between {} and {}", range.start(), range.end()))
            }
            None => Ok(()),
        }
    }
}
