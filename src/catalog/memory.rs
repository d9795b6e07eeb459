//! Constants of the memory ledgers. `data/memory.yaml` explains each and gives its evidence.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{MemoryFactors, Traits, Vendor};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ByVendor {
    nvidia: f64,
    amd: f64,
}

impl ByVendor {
    pub fn of(&self, vendor: Vendor) -> f64 {
        match vendor {
            Vendor::Nvidia => self.nvidia,
            Vendor::Amd => self.amd,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryConstants {
    pub expert_tile: u32,
    pub context_gib: ByVendor,
    pub communicator_gib: ByVendor,
    pub runtime_gib: f64,
    pub collective_buffers_gib: f64,
    pub activation_copies: f64,
    pub sampler_bytes_per_logit: f64,
    pub indexer_bytes_per_position: f64,
    pub graph_kib_per_layer: ByVendor,
    pub graph_pool_copies: f64,
    pub late_workspace_gib: f64,
    pub late_expert_copies: f64,
    pub long_context_copies: f64,
    pub inside_spread: f64,
    pub outside_spread: f64,
    pub host_margin_gib: f64,
    /// From the calibration.
    #[serde(skip)]
    pub corrections: BTreeMap<String, MemoryFactors>,
}

impl MemoryConstants {
    pub fn correction(&self, traits: Traits) -> Option<MemoryFactors> {
        // A search sizes many ledgers, so the key is spelled only if it can match.
        if self.corrections.is_empty() {
            None
        } else {
            self.corrections.get(&MemoryFactors::key(traits)).copied()
        }
    }
}
