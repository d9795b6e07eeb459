//! A cluster's nodes: which GPU, how many, and how much host memory jobs may use.

use serde::{Deserialize, Serialize};

use crate::units::{Bytes, MIB};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Cluster {
    pub name: String,
    pub gpu: String,
    pub gpus_per_node: u32,
    pub host_mib: u64,
}

impl Cluster {
    pub fn host_memory(&self) -> Bytes {
        MIB * self.host_mib as f64
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let sound = (1..=1024).contains(&self.gpus_per_node) && self.host_mib > 0;
        sound
            .then_some(())
            .ok_or_else(|| format!("cluster `{}` needs 1 to 1024 GPUs a node and some memory", self.name))
    }
}
