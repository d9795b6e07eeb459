//! TensorRT-LLM's schedule and kernels. Source: `_balance_adp_requests` and `_waiting_requests` in `py_executor.py`.

use super::options::Options;
use crate::deployment::{Kernels, Scheduling, Worker};
use crate::engine::backends;
use crate::engine::flags::tally;
use crate::error::Result;

pub fn read_into(options: &Options, worker: &mut Worker) -> Result<()> {
    // A value that only the host can tell counts as not given.
    let known = |path: &str| options.get(path).ok().flatten();
    let is_on = |path: &str| known(path).is_some_and(|given| given.is_true());
    let balances = is_on("attention_dp_config.enable_balance") && worker.layout.dp > 1;
    let timeout = tally(known("attention_dp_config.timeout_iters"))?.unwrap_or(50);
    // Once every rank has a prompt, they wait this long for more.
    let gathering = tally(known("attention_dp_config.batching_wait_iters"))?.unwrap_or(10);
    let batching = tally(known("batch_wait_timeout_iters"))?.unwrap_or(0);
    let fills = known("batch_wait_max_tokens_ratio").map_or(Ok(0.0), |given| given.amount())? > 0.0;
    let interval = match worker.layout.dp {
        _ if balances => gathering,
        1 if fills => batching,
        _ => 1,
    };
    worker.scheduling = Scheduling {
        prefill_interval: interval.max(1).into(),
        rank_wait: if balances { timeout.into() } else { 0.0 },
        stream_interval: tally(known("stream_interval"))?.unwrap_or(1).max(1),
        overlaps: !is_on("disable_overlap_scheduler"),
        ..Scheduling::default()
    };
    worker.kernels = Kernels {
        attention: backends::attention(known("attn_backend")),
        experts: backends::experts(known("moe_config.backend")),
        uniform_routing: options.env("ENABLE_PERFECT_ROUTER").ok().flatten().is_some_and(|it| it.is_true()),
        ..Kernels::default()
    };
    worker.cache.hit_granularity = tally(known("kv_cache_config.tokens_per_block"))?.unwrap_or(32).max(1);
    let snapshots = tally(known("kv_cache_config.mamba_state_config.periodic_snapshot_interval"))?;
    worker.cache.checkpoint_interval = match snapshots {
        Some(0) => None,
        tokens => tokens.or(Some(worker.cache.hit_granularity)),
    };
    Ok(())
}
