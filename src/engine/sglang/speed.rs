//! SGLang's schedule and kernels, and where a prefix hit can land.
//!
//! Source: `scheduler.py`, `recv_skipper.py`, `prefill_delayer.py` and `arg_groups/overrides.py`.

use super::{is_compressed, is_plain_sparse, v};
use crate::catalog::DraftMethod;
use crate::deployment::{Exchange, Kernels, Scheduling, Worker};
use crate::engine::flags::{Flags, tally};
use crate::engine::{Context, backends};
use crate::error::Result;

pub fn read_into(flags: &Flags, context: Context, worker: &mut Worker) -> Result<()> {
    worker.scheduling = scheduling(flags, context, worker)?;
    worker.kernels = kernels(flags, worker);
    let page = tally(flags.known("page-size"))?.unwrap_or(usual_page(context, &worker.kernels));
    worker.cache.hit_granularity = page.max(1).saturating_mul(worker.layout.dcp);
    // Each chunk of a prompt enters the tree with its state. From 0.5.18 it brings only its last window.
    let trims = flags.known_env("SGLANG_OPT_UNIFIED_CACHE_FREE_OUT_OF_WINDOW_SLOTS");
    let trims = trims.map_or(context.release.version >= v(18), |given| given.is_true());
    worker.cache.checkpoint_interval =
        Some(if trims || has_states(context) { worker.token_budget } else { worker.cache.hit_granularity });
    Ok(())
}

fn has_states(context: Context) -> bool {
    context.model().is_some_and(|model| model.has_linear_attention())
}

fn scheduling(flags: &Flags, context: Context, worker: &Worker) -> Result<Scheduling> {
    // The parser takes this flag, and nothing in the engine uses it.
    flags.known("num-continuous-decode-steps");
    let polling = tally(flags.known("scheduler-recv-interval"))?.unwrap_or(1).max(1);
    let pause = tally(flags.known("prefill-decode-interval"))?.unwrap_or(0);
    let delays = flags.is_on("enable-prefill-delayer") && worker.layout.dp > 1;
    let passes = tally(flags.known("prefill-delayer-max-delay-passes"))?.unwrap_or(30);
    Ok(Scheduling {
        prefill_interval: polling.max(pause).into(),
        spaces_chunks: pause > 0 && pause >= polling,
        rank_wait: if delays { passes.into() } else { 0.0 },
        stream_interval: tally(flags.known("stream-interval"))?.unwrap_or(1).max(1),
        overlaps: overlaps(flags, context, worker),
        long_prefill_limit: None,
    })
}

fn overlaps(flags: &Flags, context: Context, worker: &Worker) -> bool {
    let version = context.release.version;
    let spec_v2 = flags.known_env("SGLANG_ENABLE_SPEC_V2").map_or(version >= v(11), |given| given.is_true());
    let drafts_allow = match worker.draft.as_ref().map(|draft| draft.identity.method) {
        None => true,
        Some(_) if version >= v(14) => true,
        Some(DraftMethod::Ngram | DraftMethod::Dflash) => false,
        Some(_) => spec_v2,
    };
    // States can be cached beside a running step only from a second buffer.
    let strategy = flags.known("mamba-radix-cache-strategy").or(flags.known("mamba-scheduler-strategy"));
    let buffered = match strategy.map(|given| given.text()).as_deref() {
        None | Some("auto") => version >= v(14),
        Some(name) => name != "no_buffer",
    };
    let states_allow = buffered || !(has_states(context) && worker.cache.prefix_caching);
    !flags.is_on("disable-overlap-schedule") && worker.layout.pp == 1 && drafts_allow && states_allow
}

fn kernels(flags: &Flags, worker: &Worker) -> Kernels {
    let is_on = |name: &str| flags.known_env(name).is_some_and(|given| given.is_true());
    let attention = flags.known("decode-attention-backend").or(flags.known("attention-backend"));
    let experts = backends::experts(flags.known("moe-runner-backend"));
    let fused = matches!(worker.buffers.exchange, Exchange::Fused { .. });
    Kernels {
        attention: backends::attention(attention),
        experts: if fused { Some(backends::MEGA_MOE.into()) } else { experts },
        exchange: if fused { None } else { backends::exchange(flags.known("moe-a2a-backend")) },
        uniform_routing: is_on("SGLANG_SIMULATE_UNIFORM_EXPERTS")
            || is_on("SGLANG_SIMULATE_ROUND_ROBIN_EXPERTS"),
    }
}

fn usual_page(context: Context, kernels: &Kernels) -> u32 {
    match kernels.attention.as_deref() {
        _ if is_compressed(context) => 256,
        _ if context.model_is(&["minimax_m3"]) => 128,
        _ if is_plain_sparse(context) => 64,
        Some("trtllm_mha" | "trtllm_mla" | "flashmla") => 64,
        _ => 1,
    }
}
