//! What stops a launch for want of GPU memory, before it has served a request.

use super::{Cause, Certainty, Obstacle};
use crate::cost::Oracle;
use crate::cost::gpu_memory::Ledger;
use crate::deployment::{Budget, BudgetRule, Deployment, Knob, Worker};
use crate::units::Bytes;

/// Standard deviations by which a pool must be short for that to be certain.
const CERTAIN: f64 = 2.0;

pub(super) fn weights(deployment: &Deployment, worker: &Worker, ledger: &Ledger) -> Option<Obstacle> {
    let excess = ledger.loaded() + ledger.context - ledger.total;
    if excess <= Bytes::ZERO {
        return None;
    }
    let message =
        format!("{} does not fit on {} at {}", deployment.model.name, deployment.gpu.name, worker.layout);
    let detail = format!(
        "weights {} + context {} is {excess} more than the GPU's {}",
        ledger.loaded(),
        ledger.context,
        ledger.total,
    );
    let obstacle = Obstacle::new(Cause::Weights, Certainty::Certain, worker.place(Knob::Layout), message);
    Some(obstacle.short_by(excess.0, detail))
}

/// What is free when the engine looks, and its standard deviation. `None` if it does not look.
///
/// An engine that sizes its pool before capture first checks that its whole budget is free, even for a pinned pool.
pub fn free_at_start(worker: &Worker, ledger: &Ledger) -> Option<(Bytes, Bytes)> {
    let checks = worker.budget.checked_at_start && matches!(worker.budget.rule, BudgetRule::Profiled { .. });
    checks.then(|| (ledger.total - ledger.context, ledger.context * ledger.spreads.measured))
}

pub(super) fn budget(worker: &Worker, ledger: &Ledger) -> Option<Obstacle> {
    let (free, spread) = free_at_start(worker, ledger)?;
    let budget = ledger.total * worker.budget.fraction;
    if budget - free < spread {
        return None;
    }
    let message = "the memory budget is more than is free at start".into();
    let detail =
        format!("{} of {} is {budget}, and the context leaves {free}", worker.budget.fraction, ledger.total);
    Some(
        Obstacle::new(Cause::Budget, Certainty::Likely, worker.place(Knob::Fraction), message)
            .short_by(1.0, detail),
    )
}

/// The least pool with which the engine starts.
pub fn least_pool(worker: &Worker, ledger: &Ledger) -> Bytes {
    if worker.budget.checked_at_start { ledger.longest_request(worker) } else { ledger.footprint.window_pool }
}

/// What the pool has beyond that, by the best estimate. Below zero, the engine is expected not to start.
fn pool_margin(worker: &Worker, ledger: &Ledger) -> Bytes {
    ledger.kv - least_pool(worker, ledger)
}

/// For a pool whose size is known from a log, and so has no error to allow for.
pub fn holds_longest_request(pool: Bytes, worker: &Worker, ledger: &Ledger) -> bool {
    pool > ledger.longest_request(worker)
}

/// Whether the pool stands in the way of a start.
pub fn is_pool_short(worker: &Worker, ledger: &Ledger) -> bool {
    pool_margin(worker, ledger) < Bytes::ZERO
}

/// Whether the engine starts even at the low end of the pool's error.
pub fn is_pool_sure(worker: &Worker, ledger: &Ledger) -> bool {
    pool_margin(worker, ledger) > ledger.kv_spread
}

pub(super) fn kv_pool(
    oracle: Oracle,
    deployment: &Deployment,
    worker: &Worker,
    ledger: &Ledger,
) -> Option<Obstacle> {
    if !is_pool_short(worker, ledger) {
        return None;
    }
    let needed = least_pool(worker, ledger);
    let windows = ledger.footprint.window_pool;
    let message = if ledger.kv > Bytes::ZERO && windows > Bytes::ZERO {
        format!("the KV pool cannot hold the sliding windows of {} running requests", worker.max_seqs)
    } else if ledger.kv > Bytes::ZERO {
        format!("the KV pool cannot hold one request of {} tokens", worker.max_len)
    } else {
        "the memory budget leaves nothing for the KV pool".into()
    };
    let pool = match worker.budget.pinned {
        Some(size) => format!("the pool is pinned at {size}"),
        None => format!(
            "at {} of {}, with weights {} and activations {}, the pool is {} (give or take {})",
            worker.budget.fraction,
            ledger.total,
            ledger.weights.total(),
            ledger.activations,
            ledger.kv,
            ledger.kv_spread,
        ),
    };
    let mut detail = if windows > Bytes::ZERO {
        format!("{pool}; the windows take {windows}")
    } else {
        format!("{pool}; the request takes {}", ledger.longest_request(worker))
    };
    let mut certainty = certainty_of(needed, ledger);
    if let Some(older) = under_older_versions(oracle, deployment, worker)
        && certainty_of(needed, &older) < certainty
    {
        certainty = certainty_of(needed, &older);
        detail += &format!(
            ". The engine's version is assumed, and older ones leave {}; give `--engine-version`",
            older.kv
        );
    }
    let message =
        if certainty == Certainty::Certain { message } else { format!("by the best estimate, {message}") };
    let at = worker.origin(Knob::Fraction).at.unwrap_or_else(|| worker.place(Knob::MaxLen));
    Some(Obstacle::new(Cause::KvPool, certainty, at, message).short_by((needed - ledger.kv).0, detail))
}

fn certainty_of(needed: Bytes, ledger: &Ledger) -> Certainty {
    let short = needed - ledger.kv;
    if short > ledger.kv_spread * CERTAIN {
        Certainty::Certain
    } else if short > Bytes::ZERO {
        Certainty::Likely
    } else {
        Certainty::Possible
    }
}

/// Where sizing after capture is only assumed, the ledger of the versions before it.
fn under_older_versions(oracle: Oracle, deployment: &Deployment, worker: &Worker) -> Option<Ledger> {
    if !worker.version_assumed || !matches!(worker.budget.rule, BudgetRule::AfterCapture { .. }) {
        return None;
    }
    let mut older = worker.clone();
    older.budget.rule = BudgetRule::Profiled { reserves_graphs: false, margin: 0.0 };
    // Those versions do not default to the whole GPU.
    if worker.origin(Knob::Fraction).at.is_none() {
        older.budget.fraction = Budget::PROFILED_FRACTION;
    }
    Some(Ledger::new(deployment, &older, oracle.memory))
}

/// The largest batch limit whose full graph the engine can capture, where each sequence needs a page of state.
pub fn most_sequences(deployment: &Deployment, worker: &Worker, ledger: &Ledger) -> Option<f64> {
    if !worker.budget.checked_at_start || worker.graphs.full.is_empty() {
        return None;
    }
    ledger.state_pages(&deployment.model).filter(|pages| *pages >= 1.0)
}

pub(super) fn state_pages(deployment: &Deployment, worker: &Worker, ledger: &Ledger) -> Option<Obstacle> {
    let pages =
        most_sequences(deployment, worker, ledger).filter(|pages| f64::from(worker.max_seqs) > *pages)?;
    let limit = worker.origin(Knob::MaxSeqs).name;
    let message = format!("{limit} is {}, but the pool has about {pages} state pages", worker.max_seqs);
    let detail = format!("{} of pool in blocks of {:.3}", ledger.kv, ledger.kv / pages);
    let obstacle = Obstacle::new(Cause::StatePages, Certainty::Likely, worker.place(Knob::MaxSeqs), message);
    Some(obstacle.short_by(-pages, detail))
}
