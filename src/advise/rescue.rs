//! Edits for a launch that was seen to fail, where the usual advisers have none.

use super::fraction::{Range, SAFE_RISK};
use super::{Need, Proposal, Sweep, host_pool, ladder, pinned_pool, width};
use crate::deployment::Knob;
use crate::engine::LineEdit;
use crate::study::PoolStudy;
use crate::study::start::host::largest;
use crate::units::Bytes;

/// Below this many tokens a step, prefill is too slow to be worth measuring.
const SHORTEST_STEP: u32 = 2048;
/// A batch limit that is cut further than this makes it another benchmark.
const MOST_HALVINGS: u32 = 3;
/// What is kept of a host pool that the node did not survive. No log says by how much it was short.
const KEPT_OF_HOST_POOL: f64 = 0.75;
/// The share of a logged limit that a launch may ask for, since the next start will differ a little.
const OF_THE_LIMIT: f64 = 0.95;

fn proposal(reason: &str, edits: Vec<LineEdit>) -> Proposal {
    Proposal::new(Need::Survival, reason.into(), edits)
}

fn safe_range(pool: PoolStudy) -> Range {
    Range::of(pool.oracle(), pool.deployment(), pool.worker, SAFE_RISK)
}

/// The first halving of the token budget at which some fraction is safe, with that fraction if it is lower.
pub fn shorter_steps<'a>(pool: PoolStudy<'a>, _: &Sweep<'a>) -> Vec<Proposal> {
    let worker = pool.worker;
    let least = SHORTEST_STEP.max(worker.max_seqs.saturating_mul(worker.width()));
    let with_tokens = |tokens: u32| {
        let mut edits = vec![pool.edit_count(Knob::TokenBudget, tokens)];
        let edited = pool.study.edited(&edits).ok()??;
        let range = safe_range(edited.pool(pool.index)?);
        if range.is_empty() {
            return None;
        }
        if range.highest() < worker.budget.fraction {
            edits.push(pool.edit(Knob::Fraction, format!("{:.2}", range.highest())));
        }
        Some(proposal("a shorter step has a lower peak", edits))
    };
    let halves = std::iter::successors(Some(worker.token_budget / 2), |tokens| Some(tokens / 2));
    Vec::from_iter(halves.take_while(|tokens| *tokens >= least).find_map(with_tokens))
}

/// The first halving of the batch limit that leaves a margin.
pub fn smaller_batches<'a>(pool: PoolStudy<'a>, _: &Sweep<'a>) -> Vec<Proposal> {
    let is_safe = |edits: &Vec<LineEdit>| {
        let edited = pool.study.edited(edits).ok().flatten();
        edited.is_some_and(|it| it.pool(pool.index).is_some_and(|it| it.sized.ledger.risk() <= SAFE_RISK))
    };
    let halves = (1..=MOST_HALVINGS).map(|times| pool.worker.max_seqs >> times).filter(|seqs| *seqs > 0);
    let edits = halves.map(|seqs| batch_edits(pool, seqs)).find(is_safe);
    Vec::from_iter(edits.map(|edits| proposal("smaller batches need fewer graphs", edits)))
}

/// For a launch with no safe fraction that also holds its longest request. The job had a pool, so that may be wrong.
pub fn lower_fraction<'a>(pool: PoolStudy<'a>, _: &Sweep<'a>) -> Vec<Proposal> {
    let range = safe_range(pool);
    if !range.is_empty() || range.highest() >= pool.worker.budget.fraction {
        return Vec::new();
    }
    vec![proposal(
        "the peak needs more room",
        vec![pool.edit(Knob::Fraction, format!("{:.2}", range.highest()))],
    )]
}

/// No fraction moves a pool whose size is stated.
pub fn smaller_pinned_pool<'a>(pool: PoolStudy<'a>, _: &Sweep<'a>) -> Vec<Proposal> {
    let ledger = &pool.sized.ledger;
    if pool.worker.budget.pinned.is_none() {
        return Vec::new();
    }
    let edits = pinned_pool::resized(pool, ledger.headroom - ledger.spread * 2.5);
    vec![proposal("the pinned pool leaves too little", edits)]
}

pub fn highest_fraction<'a>(pool: PoolStudy<'a>, _: &Sweep<'a>) -> Vec<Proposal> {
    let highest = safe_range(pool).highest();
    if highest <= pool.worker.budget.fraction {
        return Vec::new();
    }
    vec![proposal("the largest pool that is safe", vec![pool.edit(Knob::Fraction, format!("{highest:.2}"))])]
}

/// Only for a typed launch: in a recipe, the GPUs of the job would have to change too.
pub fn more_gpus<'a>(pool: PoolStudy<'a>, _: &Sweep<'a>) -> Vec<Proposal> {
    let layout = pool.worker.layout;
    if layout.dp > 1 || pool.launch.at.path().is_some() {
        return Vec::new();
    }
    let wider = width::wider(pool).map(|wider| vec![pool.edit(Knob::Layout, wider.tp)]);
    Vec::from_iter(wider.map(|edits| proposal("more GPUs share the weights", edits)))
}

pub fn smaller_host_pool<'a>(workers: PoolStudy<'a>, _: &Sweep<'a>) -> Vec<Proposal> {
    let Some(pool) = largest(&workers.worker.host_pools, workers.sized) else { return Vec::new() };
    let kept = workers.sized.host_pool(pool) * KEPT_OF_HOST_POOL;
    let size = host_pool::most(pool, workers.sized, workers.deployment().host.memory)
        .map_or(kept, |it| it.min(kept));
    vec![proposal("the node ran out of memory", vec![host_pool::edit(workers, pool, size)])]
}

/// A budget within what the engine found free.
pub fn budget_within(pool: PoolStudy, free: Bytes) -> Vec<Proposal> {
    let fraction = (100.0 * OF_THE_LIMIT * (free / pool.sized.ledger.total)).floor() / 100.0;
    let fraction = fraction.min(safe_range(pool).highest());
    vec![proposal("less is free than the budget", vec![pool.edit(Knob::Fraction, format!("{fraction:.2}"))])]
}

/// A batch limit within the blocks of state that the engine counted.
pub fn batch_within(pool: PoolStudy, blocks: f64) -> Vec<Proposal> {
    let seqs = ((OF_THE_LIMIT * blocks) as u32).clamp(1, pool.worker.max_seqs.max(1));
    vec![proposal("the pool has too few blocks of state", batch_edits(pool, seqs))]
}

fn batch_edits(pool: PoolStudy, seqs: u32) -> Vec<LineEdit> {
    let mut edits = vec![pool.edit_count(Knob::MaxSeqs, seqs)];
    edits.extend(ladder::follow(pool, seqs, pool.worker.width()));
    edits
}
