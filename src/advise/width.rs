//! How many GPUs a worker needs.

use super::fraction::{Range, SAFE_RISK};
use super::{batch_limit, pinned_pool};
use crate::deployment::{Knob, Layout, Worker};
use crate::engine::LineEdit;
use crate::study::PoolStudy;

/// A worker that moves to another GPU or model grows at most fourfold.
pub const DOUBLINGS: usize = 2;
/// The chance of running out of memory from which twice the GPUs are the smaller price.
const WORTH_THE_GPUS: f64 = 0.15;
/// Tokens in a pass from which prefill runs at about its full rate.
const SHORTEST_PASS: u32 = 8192;

/// The first doubling of TP at which some fraction is safe.
pub fn wider(pool: PoolStudy) -> Option<Layout> {
    let layout = pool.worker.layout;
    let widened = |times: u32| Layout {
        tp: layout.tp * times,
        ep: if layout.ep > 1 { layout.ep * times } else { 1 },
        ..layout
    };
    let fits =
        |layout: &Layout| is_wide_enough(pool, &Worker { layout: *layout, ..pool.worker.clone() }, SAFE_RISK);
    [2, 4, 8, 16, 32].into_iter().map(widened).find(fits)
}

/// Whether a worker is too narrow, and two or four times the GPUs would mend that.
pub fn needs_more_gpus(pool: PoolStudy) -> bool {
    let Some(least) = too_narrow(pool) else { return false };
    let layout = least.layout;
    [2, 4].into_iter().any(|times| {
        let (tp, dp) = if layout.tp == 1 && layout.dp > 1 {
            (1, layout.dp * times)
        } else {
            (layout.tp * times, layout.dp)
        };
        let ep = if layout.ep > 1 { layout.ep * times } else { 1 };
        let dcp = if layout.dcp > 1 { layout.dcp * times } else { 1 };
        let mut wider = Worker { layout: Layout { tp, dp, ep, dcp, ..layout }, ..least.clone() };
        wider.budget.lookup_tables.on_gpu = least.budget.lookup_tables.on_gpu / f64::from(times);
        is_wide_enough(pool, &wider, WORTH_THE_GPUS)
    })
}

/// A lower token budget for a worker whose forward pass is what does not fit. More GPUs would only split its weights.
pub fn shorter_pass(pool: PoolStudy) -> Option<LineEdit> {
    let ledger = &pool.sized.ledger;
    if ledger.activations < ledger.weights.total() / 2.0 {
        return None;
    }
    let least = too_narrow(pool)?;
    let halves = std::iter::successors(Some(least.token_budget / 2), |tokens| Some(tokens / 2));
    let fits =
        |tokens: &u32| is_wide_enough(pool, &Worker { token_budget: *tokens, ..least.clone() }, SAFE_RISK);
    let tokens = halves.take_while(|tokens| *tokens >= SHORTEST_PASS).find(fits)?;
    Some(pool.edit_count(Knob::TokenBudget, tokens))
}

/// The worker with only the graphs that its load reaches and the least of pinned pools, if even that does not fit.
fn too_narrow(pool: PoolStudy) -> Option<Worker> {
    if is_wide_enough(pool, pool.worker, WORTH_THE_GPUS) {
        return None;
    }
    let seqs = batch_limit::needed(pool).unwrap_or(pool.worker.max_seqs);
    let mut least = batch_limit::trimmed(pool.worker, seqs);
    let request = pool.sized.ledger.longest_request(pool.worker) * pinned_pool::LEAST_REQUESTS;
    least.budget.pinned = least.budget.pinned.map(|_| request);
    least.budget.extra_buffers = least.budget.extra_buffers - pinned_pool::segment(pool.worker);
    (!is_wide_enough(pool, &least, WORTH_THE_GPUS)).then_some(least)
}

/// Whether some fraction keeps the risk this low for a worker in this pool's place.
fn is_wide_enough(pool: PoolStudy, worker: &Worker, risk: f64) -> bool {
    !Range::of(pool.oracle(), pool.deployment(), worker, risk).is_empty()
}
