//! What the memory of a worker's graphs costs, as a share of its time, so that it can be set against their gain.

use statrs::distribution::{ContinuousCDF, Normal};

use super::fraction::{SAFE_RISK, latency};
use crate::cost::gpu_memory::Ledger;
use crate::deployment::{Graphs, Worker};
use crate::study::PoolStudy;
use crate::study::start::gpu::is_pool_short;
use crate::units::Bytes;

pub struct Rent<'a> {
    pool: PoolStudy<'a>,
    /// With no graphs at all.
    bare: Ledger,
    /// The share by which requests slow down for each byte that the pool loses.
    slope: f64,
}

impl<'a> Rent<'a> {
    /// For ladders that take no more memory than this one.
    pub fn up_to(pool: PoolStudy<'a>, largest: &Graphs) -> Self {
        let bare = ledger(pool, &Graphs::default());
        let (most, least) = (safe_pool(&bare), safe_pool(&ledger(pool, largest)));
        let time = |size: Bytes| {
            latency(
                pool.oracle(),
                pool.deployment().with_worker(pool.index, |it| it.budget.pinned = Some(size)),
            )
        };
        let slowdown = || Some((time(least)? / time(most)? - 1.0).max(0.0) / (most - least).0);
        let slope = if least < most { slowdown().unwrap_or(0.0) } else { 0.0 };
        Self { pool, bare, slope }
    }

    /// `rent = overdraft / GPU memory + slope x pool lost`, and all of the time if the launch no longer starts.
    pub fn of(&self, graphs: &Graphs) -> f64 {
        let (bare, ledger) = (&self.bare, ledger(self.pool, graphs));
        let stops = is_pool_short(self.pool.worker, &ledger);
        (overdraft(&ledger) - overdraft(bare)) / ledger.total
            + self.slope * (safe_pool(bare) - safe_pool(&ledger)).0
            + f64::from(stops)
    }
}

/// The pool's ledger with other graphs.
fn ledger(pool: PoolStudy, graphs: &Graphs) -> Ledger {
    let worker = Worker { graphs: graphs.clone(), ..pool.worker.clone() };
    Ledger::new(pool.deployment(), &worker, pool.oracle().memory)
}

/// What the pool has to give up for the risk to be safe.
fn overdraft(ledger: &Ledger) -> Bytes {
    (ledger.spread * Normal::standard().inverse_cdf(1.0 - SAFE_RISK) - ledger.headroom).max(Bytes::ZERO)
}

fn safe_pool(ledger: &Ledger) -> Bytes {
    ledger.kv - overdraft(ledger)
}
