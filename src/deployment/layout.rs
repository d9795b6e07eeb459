//! How one worker's model is split over GPUs.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// GPUs that share each attention layer.
    pub tp: u32,
    /// Attention replicas in lockstep, each with its own requests and KV pool. They share the experts.
    pub dp: u32,
    pub pp: u32,
    /// Groups that hold whole experts; the GPUs within a group split each expert's width.
    pub ep: u32,
    /// Ranks of a TP group that split each sequence's cache between them.
    pub dcp: u32,
}

impl Layout {
    pub const fn tensor_parallel(tp: u32) -> Self {
        Self { tp, dp: 1, pp: 1, ep: 1, dcp: 1 }
    }

    /// GPUs in one pipeline stage.
    pub fn stage_gpus(&self) -> u32 {
        self.tp * self.dp
    }

    pub fn gpus(&self) -> u32 {
        self.stage_gpus() * self.pp
    }

    /// GPUs that split one expert.
    pub fn expert_tp(&self) -> u32 {
        (self.stage_gpus() / self.ep).max(1)
    }
}

/// For `workers` of `gpus` each. They share a node where they fit, unless they are `spread`.
pub fn nodes_needed(workers: u32, gpus: u32, gpus_per_node: u32, spread: bool) -> u64 {
    match spread || gpus > gpus_per_node {
        true => u64::from(workers) * u64::from(gpus.div_ceil(gpus_per_node)),
        false => workers.div_ceil(gpus_per_node / gpus).into(),
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TP{}", self.tp)?;
        let others = [("DP", self.dp), ("PP", self.pp), ("EP", self.ep), ("DCP", self.dcp)];
        others.iter().filter(|(_, size)| *size > 1).try_for_each(|(name, size)| write!(f, " {name}{size}"))
    }
}
