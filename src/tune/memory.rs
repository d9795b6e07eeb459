//! Memory settings: the inverses of the two ledgers.

use crate::cost::Oracle;
use crate::cost::gpu_memory::Ledger;
use crate::cost::system::SizedPool;
use crate::deployment::{Deployment, HostPool, HostSize, Worker};
use crate::units::Bytes;

/// The chance of running out of GPU memory that a plan accepts unless told otherwise.
pub const SAFE_RISK: f64 = 0.02;
/// The chance from which a warning is more use than nuisance, and a lower fraction is worth any cost.
pub const LIKELY_RISK: f64 = 0.5;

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
    let holds = |ledger: &Ledger| ledger.kv >= ledger.longest_request(worker);
    first_fraction(oracle, deployment, pool, holds)
        .filter(|percent| *percent <= 100)
        .map(|percent| f64::from(percent) / 100.0)
}

/// The most that a host pool can take for each GPU and still leave the node its margin.
pub fn largest_host_pool(sized: &SizedPool, pool: &HostPool) -> Option<Bytes> {
    let host = &sized.host;
    let spare = (host.left()? - host.margin) / f64::from(host.gpus);
    Some(sized.host_pool(pool) + spare).filter(|size| *size > Bytes::ZERO)
}

/// A pool's size for each GPU in its setting's own unit, rounded down.
pub fn in_own_unit(size: Bytes, pool: &HostPool, sized: &SizedPool) -> f64 {
    match pool.size {
        HostSize::PerGpu(_) => (size / pool.unit.size).floor(),
        HostSize::PerNode(_) => (size * f64::from(sized.host.gpus) / pool.unit.size).floor(),
        HostSize::TimesGpuPool(_) | HostSize::TimesGpuPoolWithin(..) => {
            (10.0 * (size / sized.ledger.kv)).floor() / 10.0
        }
    }
}

/// Why a worker would not start or not last, if that is likely.
pub fn shortfall(worker: &Worker, ledger: &Ledger, risk: f64) -> Option<String> {
    let (weights, request) = (ledger.weights.total(), ledger.longest_request(worker));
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
