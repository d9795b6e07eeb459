//! The ways to split a model over one node.

use crate::catalog::{Attention, Model};
use crate::deployment::Layout;

/// Powers of two up to `most_gpus`, as TP alone, with DCP where ranks would repeat the cache, and with EP and DP attention.
pub fn candidates(model: &Model, most_gpus: u32) -> Vec<Layout> {
    let mut layouts = Vec::new();
    for gpus in (0..=most_gpus.ilog2()).map(|power| 1 << power) {
        let plain = Layout::tensor_parallel(gpus);
        let dcp = repeats(model, gpus);
        let attention = [Some(plain), (dcp > 1).then_some(Layout { dcp, ..plain })].into_iter().flatten();
        layouts.extend(attention.clone());
        if model.moe().is_some() && gpus > 1 {
            layouts.extend(attention.map(|layout| Layout { ep: gpus, ..layout }));
            layouts.push(Layout { tp: 1, dp: gpus, ep: gpus, ..plain });
        }
    }
    layouts
}

/// How many ranks of a TP group hold the same cache, where DCP can split it instead.
fn repeats(model: &Model, tp: u32) -> u32 {
    let copies = model.attention.iter().map(|group| match group {
        Attention::Gqa(gqa) if gqa.window.is_none() => (tp / gqa.kv_heads).max(1),
        Attention::Mla(_) | Attention::Linear(_) => tp,
        Attention::Gqa(_) | Attention::Compressed(_) => 1,
    });
    copies.min().unwrap_or(1)
}
