//! Where a prefix hit can land in vLLM's cache.
//!
//! Source: `reachable_block_mask` in `single_type_kv_cache_manager.py`, and `_align_hybrid_block_size`.

use super::{Reading, v};
use crate::catalog::{Attention, Model};
use crate::deployment::{Worker, entries};
use crate::engine::flags::tally;
use crate::error::Result;

pub fn read_into(reading: &Reading, worker: &mut Worker) -> Result<()> {
    let Reading { flags, context, .. } = reading;
    let given = tally(flags.known("block-size"))?;
    let block = context.model().map_or(given.unwrap_or(16), |model| block_size(model, given, worker));
    let block = block.max(1).saturating_mul(worker.layout.dcp);
    let unit = tally(flags.known("prefix-match-unit"))?;
    worker.cache.hit_granularity = unit.unwrap_or(block).clamp(1, block);

    // A state exists only where a step ended, so once for each chunk of a prompt.
    let chunk = worker.scheduling.long_prefill_limit.unwrap_or(worker.token_budget);
    let has_states = context.model().is_some_and(|model| model.has_linear_attention());
    let densest = if has_states { chunk.max(block) } else { block };
    worker.cache.checkpoint_interval = match retention(reading)? {
        None => Some(densest),
        Some(0) => None,
        Some(tokens) => Some(tokens.max(densest)),
    };
    Ok(())
}

/// `None` keeps every checkpoint, and 0 only those at the ends of prompts and where they fork.
fn retention(Reading { flags, context, version, .. }: &Reading) -> Result<Option<u32>> {
    if let Some(given) = flags.known("prefix-cache-retention-interval") {
        return if given.text() == "None" { Ok(None) } else { tally(Some(given)) };
    }
    let default = (*version >= v(29)).then_some(0);
    if *version >= v(30) && !context.release.may_differ() {
        return Ok(default);
    }
    Ok(tally(flags.known_env("VLLM_PREFIX_CACHE_RETENTION_INTERVAL"))?.or(default))
}

/// In a hybrid, a block grows until one layer's entries take as much as one layer's state.
fn block_size(model: &Model, given: Option<u32>, worker: &Worker) -> u32 {
    let usual = |group: &Attention| match group {
        Attention::Compressed(_) => 256,
        Attention::Gqa(_) | Attention::Mla(_) if group.indexer().is_some() => 64,
        Attention::Gqa(_) | Attention::Mla(_) | Attention::Linear(_) => 16,
    };
    let block = given.or(model.attention.iter().map(usual).max()).unwrap_or(16).max(1);
    let (cache, tp) = (&worker.cache, worker.layout.tp);
    let state = model.attention.iter().find_map(|group| match group {
        Attention::Linear(layer) => Some(entries::state(layer, cache, tp, worker.draft_len())),
        Attention::Gqa(_) | Attention::Mla(_) | Attention::Compressed(_) => None,
    });
    let entry =
        model.attention.iter().map(|group| entries::entry(group, cache, tp)).find(|entry| entry.0 > 0.0);
    let Some((state, entry)) = state.zip(entry) else { return block };
    let step = if model.has_latent_cache() { block.max(128) } else { block };
    step.saturating_mul((state / entry / f64::from(step)).ceil() as u32)
}
