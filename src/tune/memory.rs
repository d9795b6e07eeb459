//! Memory settings: the inverses of the two ledgers.

use crate::cost::Oracle;
use crate::cost::forecast::Sized;
use crate::cost::gpu_memory::Ledger;
use crate::cost::host_memory::per_gpu;
use crate::deployment::{Deployment, HostPool, Worker};
use crate::units::Bytes;

/// The chance of running out of GPU memory that a plan accepts unless told otherwise.
pub const SAFE_RISK: f64 = 0.02;

/// The first fraction, in hundredths, at which the ledger passes a test. The test must hold from there up.
fn first_fraction(
    oracle: Oracle,
    deployment: &Deployment,
    pool: usize,
    holds: impl Fn(&Ledger) -> bool,
) -> Option<u32> {
    let mut worker = deployment.workers.get(pool)?.clone();
    let hundredths: [u32; 100] = std::array::from_fn(|i| i as u32 + 1);
    let failing = hundredths.partition_point(|percent| {
        worker.budget.fraction = f64::from(*percent) / 100.0;
        !holds(&Ledger::new(deployment, &worker, oracle.memory))
    });
    Some(failing as u32 + 1)
}

/// The highest memory fraction with at most this risk. `None` when no fraction is that safe and leaves a pool.
pub fn highest_safe_fraction(oracle: Oracle, deployment: &Deployment, pool: usize, risk: f64) -> Option<f64> {
    let safe = first_fraction(oracle, deployment, pool, |ledger| ledger.risk() > risk)? - 1;
    let first_with_pool = first_fraction(oracle, deployment, pool, |ledger| ledger.kv > Bytes::ZERO)?;
    (safe >= first_with_pool).then_some(f64::from(safe) / 100.0)
}

/// The lowest memory fraction whose pool holds one request of the longest length.
pub fn lowest_fraction_that_starts(oracle: Oracle, deployment: &Deployment, pool: usize) -> Option<f64> {
    let worker = deployment.workers.get(pool)?;
    let holds = |ledger: &Ledger| ledger.kv >= ledger.footprint.peak(worker.max_len, worker.token_budget);
    first_fraction(oracle, deployment, pool, holds)
        .filter(|percent| *percent <= 100)
        .map(|percent| f64::from(percent) / 100.0)
}

/// The most that a host pool can take for each GPU and still leave the node its margin.
pub fn largest_host_pool(sized: &Sized, pool: &HostPool) -> Option<Bytes> {
    let Sized { ledger, host, .. } = sized;
    let spare = (host.left()? - host.margin) / f64::from(host.gpus);
    Some(per_gpu(pool, ledger, host.gpus, host.limit) + spare).filter(|size| *size > Bytes::ZERO)
}

/// Why a worker would not start or not last, if that is likely.
pub fn shortfall(worker: &Worker, ledger: &Ledger, risk: f64) -> Option<String> {
    let (weights, request) =
        (ledger.weights.total(), ledger.footprint.peak(worker.max_len, worker.token_budget));
    if weights > ledger.total {
        Some(format!(
            "weights take {weights} of a GPU's {}, {} too much",
            ledger.total,
            weights - ledger.total
        ))
    } else if ledger.kv - ledger.kv_spread < request {
        let pool = ledger.kv.max(Bytes::ZERO);
        let short = request + ledger.kv_spread - ledger.kv;
        Some(format!(
            "weights of {weights} leave about {pool} for KV, and one full-length request needs {request}: {short} short of safe"
        ))
    } else {
        (ledger.risk() > risk).then(|| {
            format!(
                "{} is left at the peak, a {:.0}% risk of running out",
                ledger.headroom,
                100.0 * ledger.risk()
            )
        })
    }
}
