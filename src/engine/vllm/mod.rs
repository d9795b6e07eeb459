//! vLLM, as read from the source of 0.11 to 0.35.

mod buffers;
mod cache_type;
mod draft;
mod engram;
mod facts;
mod ineffective;
mod ladder;
mod loading;
mod log;
mod memory;
mod mode;
mod offload;
mod refusals;
mod refused_flags;
mod reuse;
mod rocm;
mod shared_block;
mod speed;
mod spelling;
mod write;

use std::borrow::Cow;

use super::flags::{Flags, Given, read};
use super::{Context, Launch, Outline, Rules, Settings, Version};
use crate::deployment::{Knob, Layout, Origin, Worker};
use crate::error::Result;
use crate::source::Span;
use spelling::SPELLING;

struct Vllm;

const fn v(minor: u32) -> Version {
    Version(0, minor, 0)
}

/// One launch being read.
struct Reading<'a> {
    flags: Flags<'a>,
    context: Context<'a>,
    version: Version,
    compilation: Option<Given>,
}

impl Reading<'_> {
    fn compilation(&self, key: &str) -> Option<Given> {
        self.compilation.as_ref()?.key(key)
    }
}

impl Rules for Vllm {
    fn write(&self, settings: &Settings, context: Context) -> Launch {
        write::write(settings, context)
    }

    fn outline(&self, launch: &Launch) -> Result<Outline> {
        let launch = spelling::with_config_file(launch, facts::FACTS.history.newest)?;
        let flags = Flags::new(&launch, &SPELLING);
        let pcp = flags.ranks("prefill-context-parallel-size")?;
        Ok(Outline { pcp, ..Outline::new(layout(&flags)?, draft::read(&flags)?) })
    }

    fn inject_acceptance(&self, launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
        draft::inject(launch, length, at)
    }

    fn read(&self, launch: &Launch, context: Context) -> Result<Worker> {
        let version = context.release.version;
        let launch: Cow<Launch> = spelling::with_config_file(launch, version)?;
        let flags = Flags::new(&launch, &SPELLING);
        let compilation = spelling::config(&flags, "compilation-config")?;
        let reading = Reading { flags, context, version, compilation };
        let flags = &reading.flags;

        let request = draft::read(flags)?;
        let Limits { max_seqs, token_budget, max_len } = Limits::read(&reading)?;
        let v2 = mode::uses_v2_runner(&reading, request.as_ref())?;
        let mut worker = Worker {
            max_seqs,
            token_budget,
            max_len,
            loads_vision: !flags.is_on("language-model-only"),
            budget: memory::budget(&reading, v2)?,
            cache: memory::cache(&reading, v2)?,
            ..context.worker(&launch, layout(flags)?, request)
        };
        worker.loading = loading::of(&reading, worker.layout)?;
        worker.origins.extend(origins(flags)?);
        worker.budget.lookup_tables = engram::tables(&reading, worker.layout)?;
        worker.buffers = buffers::buffers(&reading, &worker)?;
        worker.cache.shared_block = shared_block::size(&reading, &worker.cache);
        worker.scheduling = speed::scheduling(&reading, &worker, v2)?;
        worker.kernels = speed::kernels(&reading)?;
        reuse::read_into(&reading, &mut worker)?;
        let mode = mode::resolve(&reading, &mut worker)?;
        ladder::capture(&reading, mode, v2, &mut worker)?;
        offload::add_pools(&reading, &mut worker)?;
        worker.objections.extend(ineffective::flags(&reading));
        refusals::add(&reading, &mut worker)?;
        worker.objections.extend(rocm::refusals(&reading, &worker)?);
        worker.objections.extend(refused_flags::find(&reading)?);
        worker.objections.extend(cache_type::refusal(&reading)?);
        worker.unread = flags.unread();
        Ok(worker)
    }
}

fn layout(flags: &Flags) -> Result<Layout> {
    let (tp, dp) = (flags.ranks("tensor-parallel-size")?, flags.ranks("data-parallel-size")?);
    Ok(Layout {
        tp,
        dp,
        pp: flags.ranks("pipeline-parallel-size")?,
        ep: if flags.is_on("enable-expert-parallel") { tp * dp } else { 1 },
        dcp: flags.ranks("decode-context-parallel-size")?,
    })
}

fn origins(flags: &Flags) -> Result<Vec<(Knob, Origin)>> {
    let knobs = [
        (Knob::Layout, "tensor-parallel-size"),
        (Knob::MaxSeqs, "max-num-seqs"),
        (Knob::TokenBudget, "max-num-batched-tokens"),
        (Knob::MaxLen, "max-model-len"),
        (Knob::Fraction, "gpu-memory-utilization"),
    ];
    knobs.into_iter().map(|(knob, name)| Ok((knob, flags.origin(name)?))).collect()
}

struct Limits {
    max_seqs: u32,
    token_budget: u32,
    max_len: u32,
}

impl Limits {
    /// Source: `engine/arg_utils.py`, `get_batch_defaults`.
    fn read(reading: &Reading) -> Result<Self> {
        let Reading { flags, context, version, .. } = reading;
        let native = context.model().map_or(1 << 20, |model| model.context);
        let length = flags.get("max-model-len")?.filter(|given| !memory::fits_itself(given));
        let max_len = read(&length, Given::count)?.unwrap_or(native);

        let (mut seqs, mut tokens) = match context.gpu {
            gpu if gpu.memory_gib < 70.0 || gpu.architecture == "sm80" => (256, 2048),
            gpu if gpu.memory_gib >= 160.0 && *version >= v(28) => (1024, 16384),
            _ => (1024, 8192),
        };
        let backend = flags.text("all2all-backend")?;
        let batches_tokens = match backend.as_deref() {
            Some("deepep_low_latency" | "nixl_ep") => *version >= v(20),
            Some("mooncake_ep" | "alltoall_batched") => *version >= v(35),
            _ => false,
        };
        if batches_tokens {
            let layout = layout(flags)?;
            tokens = if layout.dp > 1 && layout.ep > 1 { 256 } else { tokens };
        }
        if flags.text("performance-mode")?.as_deref() == Some("throughput") {
            (seqs, tokens) = (2 * seqs, 2 * tokens);
        }
        if flags.switch("enable-chunked-prefill") == Some(false) {
            tokens = tokens.max(max_len);
        }
        let given_seqs = read(&flags.get("max-num-seqs")?, Given::batch)?;
        let given_tokens = read(&flags.get("max-num-batched-tokens")?, Given::count)?;
        let token_budget =
            given_tokens.unwrap_or(tokens.min(given_seqs.unwrap_or(seqs).saturating_mul(max_len)));
        Ok(Self { max_seqs: given_seqs.unwrap_or(seqs.min(token_budget)), token_budget, max_len })
    }
}
