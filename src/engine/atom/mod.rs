//! AMD's ATOM, as read from its source of August 2026 (`model_engine/arg_utils.py`, `model_runner.py`).

mod facts;
mod offload;
mod refusals;
mod speed;
mod write;

use super::flags::{Flags, Given, LARGEST_DRAFT, Spelling, place, read};
use super::{Context, DraftRequest, Launch, Outline, Rules, Settings, Word};
use crate::catalog::{DraftIdentity, DraftMethod};
use crate::deployment::{
    Budget, BudgetRule, Cache, Graphs, Knob, LadderUnit, Layout, Origin, StatePool, Worker,
};
use crate::error::Result;
use crate::source::Span;
use crate::units::Bytes;

struct Atom;

static SPELLING: Spelling = Spelling {
    names: include_str!("flags.txt"),
    known: &[],
    aliases: &[
        ("tp", "tensor-parallel-size"),
        ("dp", "data-parallel-size"),
        ("pp", "pipeline-parallel-size"),
        ("dcp", "decode-context-parallel-size"),
    ],
    underscores: true,
    suffixes: &[],
};

const fn v(patch: u32) -> super::Version {
    super::Version(0, 1, patch)
}

/// What followed 0.1.5: its candidate of July 2026, and the nightlies up to August 22.
const AUGUST: super::Version = v(6);
const LENGTH: &str = "spec-decode-acceptance-length";
const RATE: &str = "spec-decode-acceptance-rate";
const SIZES: &str = "cudagraph-capture-sizes";
const DEFAULT_SIZES: [u32; 11] = [1, 2, 4, 8, 16, 32, 48, 64, 128, 256, 512];

impl Rules for Atom {
    fn outline(&self, launch: &Launch) -> Result<Outline> {
        let flags = Flags::new(launch, &SPELLING);
        Ok(Outline::new(layout(&flags)?, draft(&flags)?))
    }

    fn inject_acceptance(&self, launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
        launch.flags.retain(|flag| ![LENGTH, RATE].contains(&SPELLING.full_name(&flag.name).as_str()));
        launch.flags.push(super::Flag::new(LENGTH, vec![Word::new(length.to_string(), at)], at));
        Ok(())
    }

    fn read(&self, launch: &Launch, context: Context) -> Result<Worker> {
        let flags = Flags::new(launch, &SPELLING);
        let mut worker = context.worker(launch, layout(&flags)?, draft(&flags)?);
        worker.max_seqs = read(&flags.get("max-num-seqs")?, Given::batch)?.unwrap_or(512);
        worker.token_budget = read(&flags.get("max-num-batched-tokens")?, Given::count)?.unwrap_or(16384);
        worker.max_len = read(&flags.get("max-model-len")?, Given::count)?.unwrap_or(worker.max_len);
        worker.mixes_prefill = false;
        // Source: `scheduler.py`, which drops such a request.
        if flags.switch("enable-chunked-prefill") == Some(false) {
            worker.max_prompt = Some(worker.token_budget);
        }
        let knobs = [
            (Knob::Layout, "tensor-parallel-size"),
            (Knob::MaxSeqs, "max-num-seqs"),
            (Knob::TokenBudget, "max-num-batched-tokens"),
            (Knob::MaxLen, "max-model-len"),
            (Knob::Fraction, "gpu-memory-utilization"),
            (Knob::Ladder, SIZES),
        ];
        for (knob, name) in knobs {
            worker.origins.push((knob, flags.origin(name)?));
        }

        worker.origins.push((Knob::SizeList, flags.origin(SIZES)?));

        // The flag has vLLM's name, but these sizes count requests, and the batch limit is not added.
        let listed = read(&flags.get(SIZES)?, Given::sizes)?;
        let sizes =
            listed.as_deref().unwrap_or(&DEFAULT_SIZES).iter().filter(|_| !flags.is_on("enforce-eager"));
        let full =
            sizes.filter(|size| **size <= worker.batch_limit()).map(|size| size * worker.width()).collect();
        worker.graphs = Graphs { full, listed, unit: LadderUnit::Requests, ..Graphs::default() };

        let fraction = read(&flags.get("gpu-memory-utilization")?, Given::fraction)?.unwrap_or(0.9);
        worker.budget = Budget::new(BudgetRule::Profiled { reserves_graphs: true, margin: 0.02 }, fraction);
        // Source: `gdn_attn.py`. Only KDA states are fp32, and nightlies replay drafts from one state.
        let is_kda = context.model_is(&["kimi_k3", "kimi_linear", "glm5_next"]);
        let replays = flags.env("ATOM_ENABLE_REPLAYSSM")?.map(|given| given.is_true());
        worker.cache = Cache {
            state_value: Bytes(if is_kda { 4.0 } else { 2.0 }),
            draft_states: !replays.unwrap_or(context.release.version >= AUGUST),
            prefix_caching: flags.switch("enable-prefix-caching").unwrap_or(context.release.version >= v(3)),
            fp4_indexer: flags.text("index-cache-dtype")?.is_some_and(|dtype| dtype.contains("fp4")),
            state_pool: StatePool::Slots(worker.max_seqs),
            ..Cache::new(context.kv_format(flags.text("kv-cache-dtype")?.as_deref()))
        };
        speed::read_into(&flags, context, &mut worker)?;
        refusals::add(&flags, context, &mut worker)?;
        offload::add_pools(&flags, context, &mut worker)?;
        worker.unread = flags.unread();
        Ok(worker)
    }

    fn write(&self, settings: &Settings, context: Context) -> Launch {
        write::write(settings, context)
    }
}

/// DP attention turns the TP ranks into DP ranks.
fn layout(flags: &Flags) -> Result<Layout> {
    let (tp, dp) = (flags.ranks("tensor-parallel-size")?, flags.ranks("data-parallel-size")?);
    let ep = if flags.is_on("enable-expert-parallel") { tp * dp } else { 1 };
    let (tp, dp) = if flags.is_on("enable-dp-attention") { (1, tp * dp) } else { (tp, dp) };
    Ok(Layout {
        tp,
        dp,
        ep,
        pp: flags.ranks("pipeline-parallel-size")?,
        dcp: flags.ranks("decode-context-parallel-size")?,
    })
}

fn draft(flags: &Flags) -> Result<Option<DraftRequest>> {
    let Some(method) = flags.get("method")? else { return Ok(None) };
    let given = flags.get("num-speculative-tokens")?;
    let len = read(&given, |given| given.whole(1, LARGEST_DRAFT))?.unwrap_or(1);
    let (length, rate) = (flags.get(LENGTH)?, flags.get(RATE)?);
    let from_rate = read(&rate, Given::amount)?.map(|rate| 1.0 + rate * f64::from(len));
    Ok(Some(DraftRequest {
        identity: DraftIdentity {
            method: DraftMethod::from_name(&method.text()).ok_or_else(|| method.invalid("a known method"))?,
            model: flags.all("draft-model").next_back().map(|flag| flag.text()),
            sampler: None,
            verifier: None,
            kv_dtype: None,
        },
        len,
        adaptive: false,
        pinned: read(&length, Given::number)?.or(from_rate),
        len_origin: Origin::new("num-speculative-tokens", place(&given).or(Some(&method.at))),
        pinned_origin: Origin::new(LENGTH, place(&length).or(place(&rate))),
    }))
}
