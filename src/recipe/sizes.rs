//! Counts of GPUs, workers and nodes, as master configs and recipes state them.

use crate::error::Result;
use crate::source::yaml::Node;

/// Far above any real point, and low enough that products of counts cannot overflow.
pub const MOST_GPUS: u32 = 1 << 14;

pub fn gpus(node: &Node, name: &str) -> Result<u32> {
    node.within(name, 1, MOST_GPUS)
}

/// Of workers or nodes, where zero turns a role off or lets it share.
pub fn copies(node: &Node, name: &str) -> Result<u32> {
    node.within(name, 0, MOST_GPUS)
}
