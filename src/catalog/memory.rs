//! Constants of the memory ledgers. `data/memory.yaml` explains each and gives its evidence.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Attention, Gpu, MemoryFactors, Traits, Vendor};

/// What depends on the driver and the kernel libraries.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Platform {
    pub context_gib: f64,
    pub communicator_gib: f64,
    pub collective_buffers_gib: f64,
    pub gathered_copies: f64,
    pub full_graph_kib: f64,
    pub piecewise_graph_kib: f64,
    pub workspace_gib: f64,
    pub long_context_gib: f64,
    pub unprofiled_long_context_copies: f64,
}

/// Kernels in one layer, against a plain GQA layer.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kernels {
    latent: f64,
    indexed: f64,
    recurrent_or_compressed: f64,
}

impl Kernels {
    pub fn of(&self, group: &Attention) -> f64 {
        match group {
            Attention::Linear(_) | Attention::Compressed(_) => self.recurrent_or_compressed,
            _ if group.indexer().is_some() => self.indexed,
            Attention::Mla(_) => self.latent,
            Attention::Gqa(_) => 1.0,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryConstants {
    pub expert_tile: u32,
    nvidia: Platform,
    nvidia_with_fp4: Platform,
    amd: Platform,
    pub runtime_gib: f64,
    pub network_buffers_gib: f64,
    pub activation_copies: f64,
    pub query_copies: f64,
    pub unprofiled_share: f64,
    pub sampler_bytes_per_logit: f64,
    pub sorting_bytes_per_logit: f64,
    pub indexer_bytes_per_position: f64,
    pub compressed_workspace_gib: f64,
    pub image_gib: f64,
    pub kernels: Kernels,
    pub graph_pool_copies: f64,
    pub draft_graph_passes: f64,
    pub capture_ms_per_layer: f64,
    pub long_context_share: f64,
    pub score_copies: f64,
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

    pub fn platform(&self, gpu: &Gpu) -> &Platform {
        match (gpu.vendor, gpu.fp4_tflops) {
            (Vendor::Amd, _) => &self.amd,
            (Vendor::Nvidia, Some(_)) => &self.nvidia_with_fp4,
            (Vendor::Nvidia, None) => &self.nvidia,
        }
    }
}
