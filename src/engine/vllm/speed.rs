//! vLLM's schedule and kernels. Source: `config/vllm.py`, `v1/engine/core.py`, `v1/core/sched/scheduler.py`.

use super::{Reading, spelling, v};
use crate::catalog::DraftMethod;
use crate::deployment::{Kernels, Scheduling, Worker};
use crate::engine::backends;
use crate::engine::flags::tally;
use crate::error::Result;

pub fn scheduling(reading: &Reading, worker: &Worker, v2: bool) -> Result<Scheduling> {
    let Reading { flags, version, .. } = reading;
    let interval = tally(flags.known("prefill-schedule-interval"))?.unwrap_or(1).max(1);
    // Before 0.35 only the loop that keeps DP ranks in step looks at the interval.
    let is_heeded = worker.layout.dp > 1 || *version >= v(35);
    let limit = tally(flags.known("long-prefill-token-threshold"))?;
    Ok(Scheduling {
        prefill_interval: if is_heeded { interval.into() } else { 1.0 },
        spaces_chunks: is_heeded && interval > 1,
        rank_wait: 0.0,
        stream_interval: tally(flags.known("stream-interval"))?.unwrap_or(1).max(1),
        overlaps: flags.switch("async-scheduling").unwrap_or(overlaps_unasked(reading, worker, v2)),
        long_prefill_limit: limit.filter(|tokens| (1..worker.token_budget).contains(tokens)),
    })
}

/// Async scheduling is the default from 0.14, and is silently left off beside what does not support it yet.
fn overlaps_unasked(Reading { context, version, .. }: &Reading, worker: &Worker, v2: bool) -> bool {
    let since = match worker.draft.as_ref().map(|draft| draft.identity.method) {
        None | Some(DraftMethod::Mtp | DraftMethod::Eagle3 | DraftMethod::Dflash | DraftMethod::Dspark) => 14,
        Some(DraftMethod::Standalone) => 28,
        Some(DraftMethod::Ngram) => 33,
    };
    let caches_states =
        worker.cache.prefix_caching && context.model().is_some_and(|model| model.has_linear_attention());
    *version >= v(since) && (v2 || worker.layout.pp == 1) && (!caches_states || *version >= v(17))
}

pub fn kernels(reading: &Reading) -> Result<Kernels> {
    let flags = &reading.flags;
    let nested = |flag: &str, key: &str| spelling::config(flags, flag).ok().flatten()?.key(key);
    // These variables had gone by 0.16.
    let old = |name: &str| if reading.version < v(16) { flags.known_env(name) } else { None };
    let attention = flags.known("attention-backend").or(nested("attention-config", "backend"));
    let experts = flags.known("moe-backend").or(nested("kernel-config", "moe_backend"));
    let routing = flags.known_env("VLLM_MOE_ROUTING_SIMULATION_STRATEGY");
    Ok(Kernels {
        attention: backends::attention(attention.or(old("VLLM_ATTENTION_BACKEND"))),
        experts: backends::experts(experts).or(flashinfer_experts(reading)),
        exchange: backends::exchange(flags.known("all2all-backend").or(old("VLLM_ALL2ALL_BACKEND"))),
        uniform_routing: routing.is_some_and(|strategy| strategy.text() == "uniform_random"),
    })
}

/// The variables that chose FlashInfer's experts before `--moe-backend` replaced them.
fn flashinfer_experts(Reading { flags, version, .. }: &Reading) -> Option<String> {
    let is_on = |format: &str| {
        flags.known_env(&format!("VLLM_USE_FLASHINFER_MOE_{format}")).is_some_and(|given| given.is_true())
    };
    if *version >= v(24) || !["FP4", "FP8", "FP16", "MXFP4_MXFP8"].into_iter().any(is_on) {
        return None;
    }
    let tuning = flags.known_env("VLLM_FLASHINFER_MOE_BACKEND").map(|given| given.text());
    Some(String::from(match tuning.as_deref() {
        Some("throughput") => "cutlass",
        Some("masked_gemm") => "cutedsl",
        _ => "trtllm",
    }))
}
