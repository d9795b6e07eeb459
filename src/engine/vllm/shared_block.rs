//! The block of DeepSeek-V4's pool, which its windows and compressor states also take.
//!
//! Source: `_get_kv_cache_groups_uniform_groups` and `_max_memory_usage_bytes_from_groups` in `kv_cache_utils.py`.

use super::{Reading, v};
use crate::catalog::Attention;
use crate::deployment::{Cache, entries};
use crate::units::Bytes;

const BLOCK_TOKENS: f64 = 256.0;

/// A page of each layer. Before 0.29, each kind of layer counts as often as the most common one.
pub fn size(Reading { context, version, .. }: &Reading, cache: &Cache) -> Option<Bytes> {
    let model = context.model().filter(|model| model.model_type == "deepseek_v4")?;
    let alignment = Bytes(if cache.packed { 576.0 } else { 512.0 });
    let pages = |group: &Attention| {
        let layer = match group {
            Attention::Compressed(layer) => layer,
            Attention::Gqa(_) | Attention::Mla(_) | Attention::Linear(_) => return None,
        };
        let pooled = BLOCK_TOKENS / f64::from(layer.ratio?);
        let page = |entry: Bytes| alignment * (entry * pooled / alignment).ceil();
        Some((page(entries::entry(group, cache, 1)) + page(entries::index_entry(group, cache)), layer.layers))
    };
    let kinds: Vec<(Bytes, u32)> = model.attention.iter().filter_map(pages).collect();
    let most = kinds.iter().map(|(_, layers)| *layers).max()?;
    let counted = |layers: u32| f64::from(if *version < v(29) { most } else { layers });
    Some(Bytes(kinds.iter().map(|(pages, layers)| pages.0 * counted(*layers)).sum()))
}
