//! SGLang, as read from the source of 0.5.9 to 1.0.1. Its limits are totals over DP ranks.

mod all_to_all;
mod buffers;
mod dcp;
mod draft;
mod engram;
mod facts;
mod image;
mod ladder;
mod loading;
mod log;
mod memory;
mod offload;
mod refusals;
mod speed;
mod spelling;
mod staging;
mod windows;
mod write;

use super::flags::{Flags, Given, place, read};
use super::{Context, Launch, Outline, Rules, Settings, Version, config_file};
use crate::deployment::{Knob, Layout, Objection, Origin, Role, Topic, Worker};
use crate::error::Result;
use crate::source::Span;
use spelling::SPELLING;

struct Sglang;

const fn v(patch: u32) -> Version {
    Version(0, 5, patch)
}

const V1: Version = Version(1, 0, 0);

impl Rules for Sglang {
    fn outline(&self, launch: &Launch) -> Result<Outline> {
        let launch = config_file::under(launch, |_| true)?;
        let flags = Flags::new(&launch, &SPELLING);
        Ok(Outline::new(layout(&flags)?, draft::read(&flags)?))
    }

    fn inject_acceptance(&self, launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
        draft::inject(launch, length, at);
        Ok(())
    }

    fn read(&self, launch: &Launch, context: Context) -> Result<Worker> {
        let launch = config_file::under(launch, |_| true)?;
        let flags = Flags::new(&launch, &SPELLING);
        let layout = layout(&flags)?;
        let mut worker = context.worker(&launch, layout, draft::read(&flags)?);
        // Without DP attention, `dp-size` starts whole replicas.
        worker.count = if layout.dp > 1 { 1 } else { flags.ranks("dp-size")? };
        worker.mixes_prefill = flags.is_on("enable-mixed-chunk");
        worker.loads_vision = !flags.is_on("language-only") && !flags.is_on("language-model-only");
        limits(&flags, context, &mut worker)?;
        ladder::capture(&flags, context, &mut worker)?;
        worker.loading = loading::of(&flags, context, layout)?;
        worker.cache = memory::cache(&flags, context, &worker)?;
        worker.buffers = buffers::buffers(&flags, context, &worker)?;
        worker.budget = memory::budget(&flags, context, &worker)?;
        worker.budget.lookup_tables = engram::tables(&flags, context, layout)?;
        speed::read_into(&flags, context, &mut worker)?;
        offload::add_pools(&flags, context, &mut worker)?;
        worker.budget.extra_buffers += staging::buffers(&flags, context, &worker)?;
        refusals::add(&flags, context, &mut worker)?;
        worker.unread = flags.unread();
        Ok(worker)
    }

    fn write(&self, settings: &Settings, context: Context) -> Launch {
        write::write(settings, context)
    }
}

/// `tp-size` counts every GPU of a stage; DP attention splits them into ranks.
fn layout(flags: &Flags) -> Result<Layout> {
    let gpus = flags.ranks("tp-size")?;
    let dp = if flags.is_on("enable-dp-attention") {
        flags.ranks("dp-size")?
    } else {
        flags.ranks("attn-dp-size")?
    };
    Ok(Layout {
        tp: (gpus / dp).max(1),
        dp,
        pp: flags.ranks("pp-size")?,
        ep: if all_to_all::is_used(flags)? { gpus } else { flags.ranks("ep-size")? },
        dcp: flags.ranks("dcp-size")?,
    })
}

/// The worker's role, which a typed launch gives only by its flag.
fn role(flags: &Flags, worker: &Worker) -> Result<Role> {
    Ok(match flags.text("disaggregation-mode")?.as_deref() {
        Some("prefill") => Role::Prefill,
        Some("decode") => Role::Decode,
        _ => worker.role,
    })
}

/// DeepSeek-V4 and its successors.
fn is_compressed(context: Context) -> bool {
    context.model().is_some_and(|model| model.model_type.starts_with("deepseek_v4"))
}

/// Sparse MLA with no linear layers, as in DeepSeek-V3.2. Hybrids have rules of their own.
fn is_plain_sparse(context: Context) -> bool {
    context.model().is_some_and(|model| {
        let sparse = model.attention.iter().any(|group| group.indexer().is_some());
        sparse && model.has_latent_cache() && !model.has_linear_attention() && !is_compressed(context)
    })
}

/// The request limit over all ranks, unless it follows from the pool.
/// Source: `deepseek_v4_hook.py` (from 0.5.12), which runs before `speculative_hook.py`.
fn total_requests(flags: &Flags, context: Context, worker: &Worker) -> Result<Option<u32>> {
    let default = if is_compressed(context) { Some(256) } else { worker.draft.as_ref().map(|_| 48) };
    Ok(read(&flags.get("max-running-requests")?, Given::batch)?.or(default))
}

/// Tokens of prefill a step, over all ranks.
fn default_chunk(context: Context) -> u32 {
    match context.gpu.memory_gib {
        ..60.0 => 4096,
        ..160.0 => 8192,
        _ => 16384,
    }
}

/// Source: `resolve_max_num_reqs` and `_handle_gpu_memory_settings`.
fn limits(flags: &Flags, context: Context, worker: &mut Worker) -> Result<()> {
    let dp = worker.layout.dp;
    let [length, requests, chunk] =
        ["context-length", "max-running-requests", "chunked-prefill-size"].map(|name| flags.get(name));
    let (length, requests, chunk) = (length?, requests?, chunk?);
    worker.max_len = read(&length, Given::count)?.unwrap_or(worker.max_len);

    let total = total_requests(flags, context, worker)?;
    // Unset, it is 512 x pool tokens / context within 2048 to 4096, which only a short context lifts.
    let unset = if worker.max_len <= 1 << 17 { 4096 } else { 2048 };
    worker.max_seqs = total.map_or(unset, |total| (total / dp).max(1));
    if let Some(total) = total.filter(|total| *total < dp && context.release.version < v(23)) {
        let cause =
            format!("max-running-requests is a total, and {total} over {dp} DP ranks leaves each with none");
        let fix = format!("set max-running-requests to {dp} or more");
        worker.objections.push(Objection::new(
            Topic::NoSlots,
            place(&requests).unwrap_or(&worker.at),
            cause,
            fix,
        ));
    }

    worker.token_budget = match read(&chunk, Given::number)? {
        Some(..=0.0) => read(&flags.get("max-prefill-tokens")?, Given::count)?.unwrap_or(16384),
        _ => (read(&chunk, Given::count)?.unwrap_or(default_chunk(context)) / dp).max(1),
    };
    worker.budget_counts_decodes = false;
    let total_of = |name, given| Origin { scale: dp, ..Origin::new(name, place(given)) };
    worker.origins.extend([
        (Knob::Layout, flags.origin("tp-size")?),
        (Knob::Fraction, flags.origin("mem-fraction-static")?),
        (Knob::VerifiedTokens, flags.origin("speculative-num-draft-tokens")?),
        (Knob::MaxLen, flags.origin("context-length")?),
        (Knob::MaxSeqs, total_of("max-running-requests", &requests)),
        (Knob::TokenBudget, total_of("chunked-prefill-size", &chunk)),
    ]);
    Ok(())
}
