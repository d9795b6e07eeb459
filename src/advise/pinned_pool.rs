//! Pools in GPU memory whose size the author wrote out, on a GPU of another size.

use super::fraction::SAFE_RISK;
use crate::cost::gpu_memory::{LIKELY_RISK, Ledger};
use crate::deployment::Worker;
use crate::engine::{LineEdit, Sizing};
use crate::study::PoolStudy;
use crate::units::{Bytes, GIB};

/// Standard deviations of headroom, tried in turn: risks of 2% and of 15%.
const MARGINS: [f64; 2] = [2.1, 1.1];
/// A pool is never cut below this many of the longest request.
pub(super) const LEAST_REQUESTS: f64 = 1.1;

/// What a cache store takes of each GPU.
pub(super) fn segment(worker: &Worker) -> Bytes {
    worker.host_pools.iter().map(|pool| pool.on_gpu).sum()
}

/// A value for every such setting, changed or not. `added` is what this GPU has beyond the one they were chosen for.
pub fn resized(pool: PoolStudy, added: Bytes) -> Vec<LineEdit> {
    let PoolStudy { worker, sized, launch, .. } = pool;
    let (kv, segment, factor) = (sized.ledger.kv, segment(worker), factor(pool, added));
    let scaled = |what: Sizing, size: Bytes| {
        launch.resized(worker.role, what, |old| {
            let gib = (size * factor).gib().floor().max(1.0);
            if factor == 1.0 || size <= Bytes::ZERO {
                old.into()
            } else if old.ends_with("GB") {
                format!("{gib}GB")
            } else {
                format!("{:.0}", (GIB * gib).0)
            }
        })
    };
    let mut edits = Vec::from_iter(scaled(Sizing::PoolBytes, kv));
    edits.extend(scaled(Sizing::GpuSegment, segment));
    edits.extend(launch.resized(worker.role, Sizing::PoolTokens, |old| {
        more_tokens(pool, added).map_or_else(|| old.into(), |tokens| tokens.to_string())
    }));
    edits
}

/// The pinned pool and the store's segment keep their proportion.
fn factor(pool: PoolStudy, added: Bytes) -> f64 {
    let (worker, ledger) = (pool.worker, &pool.sized.ledger);
    let both = ledger.kv + segment(worker);
    if both <= Bytes::ZERO {
        return 1.0;
    }
    if worker.budget.pinned.is_none() {
        return (both / (both - added.min(Bytes::ZERO))).min(1.0);
    }
    let leaving = |margin: f64| 1.0 + (ledger.headroom - ledger.spread * margin) / both;
    let accepted = if added < Bytes::ZERO { SAFE_RISK } else { LIKELY_RISK };
    if ledger.risk() > accepted {
        let holds = |factor: &f64| ledger.kv * *factor > ledger.longest_request(worker) * LEAST_REQUESTS;
        return MARGINS.into_iter().map(leaving).find(holds).map_or(1.0, |factor| factor.min(1.0));
    }
    if added > Bytes::ZERO && pool.deployment().serves_sessions() {
        return leaving(MARGINS[0]).min(1.0 + added / both).max(1.0);
    }
    1.0
}

/// A cap on tokens takes up the added memory where sessions can use it. On a smaller GPU the engine lowers it itself.
fn more_tokens(pool: PoolStudy, added: Bytes) -> Option<u32> {
    const GRAIN: u32 = 1024;
    let (tokens, kv) = (pool.worker.budget.max_tokens?, pool.sized.ledger.kv);
    let mut uncapped = pool.worker.clone();
    uncapped.budget.max_tokens = None;
    let most = Ledger::new(pool.deployment(), &uncapped, pool.oracle().memory).kv.min(kv + added);
    (most > kv && kv > Bytes::ZERO && pool.deployment().serves_sessions())
        .then(|| (f64::from(tokens) * (most / kv)) as u32 / GRAIN * GRAIN)
}
