//! TensorRT-LLM's PyTorch backend. Its settings are nested YAML, of which a few are also flags.
//!
//! Source: `llmapi/llm_args.py`, `commands/serve.py` and `_torch/pyexecutor/`, at revisions not tied to a release.

mod draft;
mod facts;
mod ladder;
mod log;
mod options;
mod refusals;
mod speed;
mod write;

use super::flags::{Given, place, read};
use super::{Context, Launch, Outline, Rules, Settings};
use crate::deployment::{Budget, BudgetRule, Cache, HostPool, Knob, Layout, Origin, Role, StatePool, Worker};
use crate::error::Result;
use crate::source::Span;
use crate::units::Bytes;
use options::Options;

struct Trtllm;

impl Rules for Trtllm {
    fn outline(&self, launch: &Launch) -> Result<Outline> {
        let launch = options::with_config_file(launch)?;
        let options = Options::new(&launch, None);
        let dp_attention = options.is_on("enable_attention_dp")?;
        Ok(Outline { dp_attention, ..Outline::new(layout(&options)?, draft::read(&options)?) })
    }

    fn inject_acceptance(&self, launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
        draft::inject(launch, length, at);
        Ok(())
    }

    fn read(&self, launch: &Launch, context: Context) -> Result<Worker> {
        let launch = options::with_config_file(launch)?;
        let options = Options::new(&launch, Some(context.release));
        let mut worker = context.worker(&launch, layout(&options)?, draft::read(&options)?);
        worker.max_seqs = read(&options.get("max_batch_size")?, Given::batch)?.unwrap_or(2048);
        worker.token_budget = read(&options.get("max_num_tokens")?, Given::count)?.unwrap_or(8192);
        worker.max_len = read(&options.get("max_seq_len")?, Given::count)?.unwrap_or(worker.max_len);
        worker.max_prompt = longest_prompt(&options, &worker)?;
        let knobs = [
            (Knob::Layout, "tensor_parallel_size"),
            (Knob::MaxSeqs, "max_batch_size"),
            (Knob::TokenBudget, "max_num_tokens"),
            (Knob::MaxLen, "max_seq_len"),
        ];
        for (knob, name) in knobs {
            worker.origins.push((knob, Origin::new(name, place(&options.get(name)?))));
        }
        refusals::add(&options, &mut worker)?;
        ladder::capture(&options, &mut worker)?;
        memory(&options, context, &mut worker)?;
        speed::read_into(&options, &mut worker)?;
        worker.unread = options.unread();
        // Without a count of slots, as when it names a file, the load balancer stays unread.
        let slots =
            read(&options.get("moe_config.load_balancer.num_slots")?, |given| given.whole(0, 1 << 16))?;
        if let (Some(slots), Some(moe)) = (slots, context.model().and_then(|model| model.moe())) {
            worker.loading.redundant_experts = slots.saturating_sub(moe.experts);
            worker.unread = options.unread();
        }
        Ok(worker)
    }

    fn write(&self, settings: &Settings, context: Context) -> Launch {
        write::write(settings, context)
    }
}

fn layout(options: &Options) -> Result<Layout> {
    let gpus = options.ranks("tensor_parallel_size")?;
    let dp = if options.is_on("enable_attention_dp")? { gpus } else { 1 };
    let (expert_tp, ep) = options.expert_sizes()?;
    Ok(Layout {
        tp: gpus / dp,
        dp,
        pp: options.ranks("pipeline_parallel_size")?,
        ep: ep.or(expert_tp.map(|tp| (gpus / tp).max(1))).unwrap_or(1),
        dcp: 1,
    })
}

/// Without chunks, a prompt's share of each CP rank must fit one step. Source: `_check_arguments` in `llmapi/llm.py`.
fn longest_prompt(options: &Options, worker: &Worker) -> Result<Option<u32>> {
    if options.is_on("enable_chunked_prefill")? || worker.role == Role::Decode {
        return Ok(None);
    }
    Ok(Some(worker.token_budget.saturating_mul(options.ranks("context_parallel_size")?)))
}

/// The fraction is a share of what weights and a profiled pass leave, so headroom shrinks as weights grow.
fn memory(options: &Options, context: Context, worker: &mut Worker) -> Result<()> {
    const FRACTION: &str = "free_gpu_memory_fraction";
    let key = |name: &str| options.get(&format!("kv_cache_config.{name}"));
    let fraction = options.cache_setting(FRACTION, FRACTION)?;
    worker.origins.push((Knob::Fraction, Origin::new(FRACTION, place(&fraction))));
    worker.budget = Budget {
        max_tokens: read(&key("max_tokens")?, Given::count)?,
        ..Budget::new(BudgetRule::ShareOfRest, read(&fraction, Given::fraction)?.unwrap_or(0.9))
    };
    let half_state = key("mamba_ssm_cache_dtype")?.is_some_and(|dtype| dtype.text().ends_with("16"));
    worker.cache = Cache {
        prefix_caching: key("enable_block_reuse")?.is_none_or(|reuse| reuse.is_true()),
        state_value: Bytes(if half_state { 2.0 } else { 4.0 }),
        state_pool: StatePool::Slots(worker.max_seqs),
        ..Cache::new(context.kv_format(
            options.cache_setting("dtype", "kv_cache_dtype")?.map(|dtype| dtype.text()).as_deref(),
        ))
    };
    let host = key("host_cache_size")?;
    let pool = |size: f64| HostPool {
        writes_back: true,
        ..HostPool::per_gpu(
            "host cache",
            Bytes(size),
            (Bytes(1.0), ""),
            Origin::new("host_cache_size", place(&host)),
        )
    };
    worker.host_pools.extend(read(&host, Given::amount)?.filter(|size| *size > 0.0).map(pool));
    Ok(())
}
