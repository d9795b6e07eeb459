//! The best capture ladder for a budget of graphs, as a shortest path.
//!
//! Nodes are batch sizes. The edge from `a` to `b` captures `b` and costs the time of every batch in
//! `a + 1 ..= b` when padded to `b`, weighted by how often it occurs.

use super::stops::shortest_path;
use crate::cost::padding::Padding;
use crate::deployment::{Dispatch, GraphMode, Worker};

/// Past this many batch sizes, neighbours are taken together, so that the search stays quick.
const MOST_NODES: usize = 256;
/// Weight spread over all batch sizes: the forecast may be off, and a run also ramps up and down.
const RAMP: f64 = 0.2;

/// Capture sizes in tokens. The last one holds the fullest batch.
pub fn best(padding: &Padding, worker: &Worker, graphs: usize) -> Vec<u32> {
    let (limit, width) = (padding.shares.len(), worker.width());
    let stride = limit.div_ceil(MOST_NODES);
    let groups: Vec<&[f64]> = padding.shares.chunks(stride).collect();
    let seqs = |node: usize| ((node + 1) * stride).min(limit) as u32;
    let weights: Vec<f64> =
        groups.iter().map(|group| group.iter().sum::<f64>() + RAMP / groups.len() as f64).collect();
    let cost = |node: usize, captured: usize| {
        weights[node]
            * padding.time(seqs(node), Dispatch { padded: seqs(captured) * width, mode: GraphMode::Full }).0
    };
    shortest_path(groups.len(), graphs, cost).into_iter().map(|node| seqs(node) * width).collect()
}
