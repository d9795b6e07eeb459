//! TokenSpeed, as read from its source of 0.1.1 (`runtime/utils/server_args.py`).

mod draft;
mod facts;
mod memory;
mod refusals;
mod speed;
mod write;

use super::flags::{Flags, Given, Spelling, place, read};
use super::{Context, Launch, Outline, Rules, Settings};
use crate::deployment::{Graphs, Knob, LadderUnit, Layout, Origin, Worker};
use crate::error::Result;
use crate::source::Span;

struct TokenSpeed;

static SPELLING: Spelling = Spelling {
    names: include_str!("flags.txt"),
    known: &[],
    aliases: &[("tp", TP), ("tensor-parallel-size", TP), ("expert-parallel-size", "ep-size")],
    underscores: false,
    suffixes: &[],
};

const TP: &str = "attn-tp-size";
const SEQS: &str = "max-num-seqs";
const CHUNK: &str = "chunked-prefill-size";
const SIZES: &str = "cudagraph-capture-sizes";
const LARGEST: &str = "max-cudagraph-capture-size";
const DEFAULT_CHUNK: u32 = 8192;

impl Rules for TokenSpeed {
    fn outline(&self, launch: &Launch) -> Result<Outline> {
        let flags = Flags::new(launch, &SPELLING);
        Ok(Outline::new(layout(&flags)?, draft::read(&flags)?))
    }

    fn inject_acceptance(&self, launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
        draft::inject(launch, length, at);
        Ok(())
    }

    fn read(&self, launch: &Launch, context: Context) -> Result<Worker> {
        let flags = Flags::new(launch, &SPELLING);
        let mut worker = context.worker(launch, layout(&flags)?, draft::read(&flags)?);
        let (seqs, dp) = (flags.get(SEQS)?, worker.layout.dp);
        let total = read(&seqs, Given::batch)?.unwrap_or(default_batch(&worker));
        worker.max_seqs = (total / dp).max(1);
        worker.origins.push((Knob::MaxSeqs, Origin { scale: dp, ..Origin::new(SEQS, place(&seqs)) }));
        worker.max_len = read(&flags.get("max-model-len")?, Given::count)?.unwrap_or(worker.max_len);
        // -1 turns chunking off.
        let chunk = flags.get(CHUNK)?.filter(|chunk| chunk.text() != "-1");
        let chunk = chunk.or(flags.get("max-prefill-tokens")?.filter(|_| flags.all(CHUNK).next().is_some()));
        worker.token_budget = read(&chunk, Given::count)?.unwrap_or(DEFAULT_CHUNK);
        worker.budget_counts_decodes = false;
        worker.mixes_prefill = flags.is_on("enable-mixed-batch");
        worker.loads_vision = !flags.is_on("language-model-only");
        let knobs = [
            (Knob::Layout, TP),
            (Knob::TokenBudget, CHUNK),
            (Knob::MaxLen, "max-model-len"),
            (Knob::Fraction, "gpu-memory-utilization"),
            (Knob::Ladder, if flags.get(SIZES)?.is_some() { SIZES } else { LARGEST }),
            (Knob::SizeList, SIZES),
            (Knob::LargestSize, LARGEST),
        ];
        for (knob, name) in knobs {
            worker.origins.push((knob, flags.origin(name)?));
        }
        if flags.get(draft::STEPS)?.is_some() && flags.get(draft::VERIFIED)?.is_some() {
            worker.origins.push((Knob::VerifiedTokens, flags.origin(draft::VERIFIED)?));
        }
        worker.graphs = graphs(&flags, &worker)?;
        memory::read_into(&flags, context, &mut worker)?;
        speed::read_into(&flags, &mut worker)?;
        refusals::add(&flags, total, &mut worker)?;
        worker.unread = flags.unread();
        Ok(worker)
    }

    fn write(&self, settings: &Settings, context: Context) -> Launch {
        write::write(settings, context)
    }
}

/// Of a stage's GPUs, attention's TP takes what DP leaves, or DP what a given TP leaves.
fn layout(flags: &Flags) -> Result<Layout> {
    let pp = flags.ranks("pipeline-parallel-size")?;
    let (mut tp, mut dp) = (flags.ranks(TP)?, flags.ranks("data-parallel-size")?);
    if let Some(world) = read(&flags.get("world-size")?, Given::ranks)? {
        if flags.get(TP)?.is_none() {
            tp = (world / pp / dp).max(1);
        } else if flags.get("data-parallel-size")?.is_none() {
            dp = (world / pp / tp).max(1);
        }
    }
    let ep = flags.ranks("ep-size")?;
    let ep = if flags.is_on("enable-expert-parallel") && ep == 1 { tp * dp } else { ep };
    Ok(Layout { tp, dp, ep, pp, dcp: flags.ranks("decode-context-parallel-size")? })
}

/// The default of both the batch limit and the largest graph.
fn default_batch(worker: &Worker) -> u32 {
    if worker.draft.is_some() { 80 } else { 160 }
}

/// Sizes count requests. A list that passes the batch limit gains the limit and the size below it.
/// Source: `get_batch_sizes_to_capture`.
fn graphs(flags: &Flags, worker: &Worker) -> Result<Graphs> {
    let listed = read(&flags.get(SIZES)?, Given::sizes)?;
    let mut sizes =
        listed.clone().unwrap_or_else(|| [1, 2, 4].into_iter().chain((8..=160).step_by(8)).collect());
    let limit = worker.max_seqs;
    if sizes.last().is_some_and(|largest| *largest > limit) {
        sizes.extend([limit - 1, limit]);
        sizes.sort_unstable();
        sizes.dedup();
    }
    let largest = read(&flags.get(LARGEST)?, Given::batch)?.unwrap_or(default_batch(worker)).min(limit);
    sizes.retain(|size| (1..=largest).contains(size));
    if flags.is_on("enforce-eager") {
        sizes.clear();
    }
    let full = sizes.iter().map(|size| size * worker.width()).collect();
    Ok(Graphs { full, listed, unit: LadderUnit::Requests, ..Graphs::default() })
}
