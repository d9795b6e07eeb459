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
}
