//! The bytes of one cached token, index key or recurrent state of one layer.
//!
//! Source: vLLM `v1/kv_cache_interface.py` and `mamba_utils.py`.

use super::{Cache, KvFormat};
use crate::catalog::{Attention, Linear};
use crate::units::Bytes;

/// One cached entry of one layer on one rank. Only GQA is split by TP, and not below one head.
pub fn entry(group: &Attention, cache: &Cache, tp: u32) -> Bytes {
    let value = cache.format.size();
    let packed = cache.packed && cache.format == KvFormat::Fp8;
    match group {
        Attention::Gqa(gqa) => {
            let values = 2.0 * f64::from(gqa.head_dim);
            let head = (value * values + head_scales(cache.format)) * (1.0 - cache.bf16_share)
                + KvFormat::Bf16.size() * (values * cache.bf16_share);
            head * f64::from((gqa.kv_heads / tp).max(1))
        }
        // fp8 latent, one fp32 scale for each 128 values, bf16 position part: 656 bytes.
        Attention::Mla(mla) if packed && mla.sparse.is_some() => {
            Bytes(f64::from(mla.kv_rank + mla.kv_rank / 32 + 2 * mla.rope_dim))
        }
        Attention::Mla(mla) => value * f64::from(mla.kv_rank + mla.rope_dim),
        // fp8, with the last 64 values in bf16 and 8 bytes of scales: 584 bytes.
        Attention::Compressed(compressed) if packed => Bytes(f64::from(compressed.head_dim + 64 + 8)),
        Attention::Compressed(compressed) => value * f64::from(compressed.head_dim),
        Attention::Linear(_) => Bytes::ZERO,
    }
}

/// TurboQuant adds a scale and a zero point to each value, and a norm to each key that is not fp8.
fn head_scales(format: KvFormat) -> Bytes {
    match format {
        KvFormat::Turbo(8, _) => Bytes(4.0),
        KvFormat::Turbo(..) => Bytes(6.0),
        _ => Bytes::ZERO,
    }
}

/// One key in an indexer's cache. Latent models quantise it and add a four-byte scale.
pub fn index_entry(group: &Attention, cache: &Cache) -> Bytes {
    let Some(dim) = group.indexer().map(|indexer| f64::from(indexer.dim)) else { return Bytes::ZERO };
    match group {
        Attention::Gqa(_) => cache.index_format.unwrap_or(cache.format).size() * dim,
        Attention::Mla(_) | Attention::Compressed(_) => {
            Bytes(if cache.fp4_indexer { dim / 2.0 + 4.0 } else { dim + 4.0 })
        }
        Attention::Linear(_) => Bytes::ZERO,
    }
}

/// `state = (2 Hk dk + Hv d) (kernel - 1 + K) * 2 B + Hv d dk * value bytes`, split by TP.
pub fn state(layer: &Linear, cache: &Cache, tp: u32, draft_len: u32) -> Bytes {
    let [keys, values, dim, key_dim] =
        [layer.key_heads, layer.value_heads, layer.head_dim, layer.key_dim()].map(f64::from);
    let convolution =
        Bytes(2.0) * ((2.0 * keys * key_dim + values * dim) * f64::from(layer.conv - 1 + draft_len));
    (convolution + cache.state_value * (values * dim * key_dim)) / f64::from(tp)
}
