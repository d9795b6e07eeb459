//! A cache pool in host memory: large enough to add to the GPU's cache, and small enough for its node.

use super::{Need, Proposal, Sweep};
use crate::catalog::Calibration;
use crate::cost::forecast::Forecast;
use crate::cost::host_memory::cached_per_byte;
use crate::cost::system::SizedPool;
use crate::deployment::{HostPool, HostSize};
use crate::engine::LineEdit;
use crate::study::PoolStudy;
use crate::study::start::host::{largest, shared_memory};
use crate::units::{Bytes, GIB};

/// Loads have died with less than this share of the node's weights free, though others have not.
const PAGE_CACHE_SHARE: f64 = 1.0 / 3.0;
/// A host tier only adds to the GPU's cache once it is the larger of the two.
const TIMES_THE_GPU: f64 = 1.5;
/// Sizes are rounded up to a multiple of this many GiB.
const GRAIN: f64 = 8.0;

/// What a node should keep free: a safe margin, or room for its weights to pass through the page cache.
pub fn to_keep_free(sized: &SizedPool) -> Bytes {
    let weights = sized.ledger.weights.total() * f64::from(sized.host.gpus);
    sized.host.safe_margin.max(weights * PAGE_CACHE_SHARE)
}

/// The most that a pool can take for each GPU. `None` if the node is not known, or has nothing to spare.
pub fn most(pool: &HostPool, sized: &SizedPool, memory: Option<Bytes>) -> Option<Bytes> {
    let gpus = f64::from(sized.host.gpus);
    let mut most = sized.host_pool(pool) + (sized.host.left()? - to_keep_free(sized)) / gpus;
    if pool.shared_memory {
        most = most.min(shared_memory(memory?).1 / gpus);
    }
    (most > Bytes::ZERO).then_some(most)
}

/// The least for each GPU that keeps every live prefix, even if the cache cliff comes early.
pub fn least(
    pool: &HostPool,
    sized: &SizedPool,
    forecast: Option<&Forecast>,
    calibration: &Calibration,
) -> Bytes {
    let working_set =
        forecast.map_or(Bytes::ZERO, |forecast| forecast.working_set * calibration.cliff_interval());
    let size = working_set.max(sized.ledger.kv * TIMES_THE_GPU) / cached_per_byte(pool, &sized.ledger);
    GIB * (size.gib() / GRAIN).ceil() * GRAIN
}

/// A size for each GPU in the setting's own unit, rounded down.
fn in_own_unit(size: Bytes, pool: &HostPool, sized: &SizedPool) -> f64 {
    match pool.size {
        HostSize::PerGpu(_) => (size / pool.unit.size).floor(),
        HostSize::PerNode(_) => (size * f64::from(sized.host.gpus) / pool.unit.size).floor(),
        HostSize::TimesGpuPool(_) | HostSize::TimesGpuPoolWithin(..) => {
            (10.0 * (size / sized.host.copied.once(pool))).floor() / 10.0
        }
    }
}

/// Sets a pool to a size for each GPU.
pub fn edit(workers: PoolStudy, pool: &HostPool, size: Bytes) -> LineEdit {
    edit_to(workers, pool, in_own_unit(size, pool, workers.sized))
}

fn edit_to(workers: PoolStudy, pool: &HostPool, value: f64) -> LineEdit {
    LineEdit::new(
        workers.launch,
        workers.worker.role,
        pool.origin.name,
        format!("{value}{}", pool.unit.suffix),
    )
}

pub fn propose<'a>(workers: PoolStudy<'a>, sweep: &Sweep<'a>) -> Vec<Proposal> {
    choose(workers, sweep).into_iter().collect()
}

fn choose<'a>(workers: PoolStudy<'a>, sweep: &Sweep<'a>) -> Option<Proposal> {
    let PoolStudy { worker, sized, .. } = workers;
    let pool = largest(&worker.host_pools, sized)?;
    let (mut lowest, mut highest) = (0.0, f64::INFINITY);
    for reader in sweep.readers(workers, pool.origin.name) {
        let Some(own) = reader.worker.host_pools.iter().find(|own| own.origin.name == pool.origin.name)
        else {
            continue;
        };
        let written = |size| in_own_unit(size, own, reader.sized);
        let needed = least(own, reader.sized, reader.study.expected(), reader.oracle().calibration);
        lowest = written(needed).max(lowest);
        highest = most(own, reader.sized, reader.deployment().host.memory)
            .map_or(highest, |it| written(it).min(highest));
    }
    let size = sized.host_pool(pool);
    let fits = most(pool, sized, workers.deployment().host.memory);
    let (need, value, reason) = if fits.is_some_and(|fits| size > fits) {
        let need = if sized.host.is_tight() { Need::Survival } else { Need::Margin };
        let (left, free) = (sized.host.left()?, to_keep_free(sized));
        (need, highest, format!("it leaves {left:.0} of a node, and {free:.0} should stay free"))
    } else if lowest.min(highest) > in_own_unit(size, pool, sized)
        && (fits.is_some() || sized.host.limit.is_none())
    {
        (Need::Speed, lowest.min(highest), "the pool cannot keep every live prefix".into())
    } else {
        return None;
    };
    (value > 0.0).then(|| Proposal::new(need, reason, vec![edit_to(workers, pool, value)]))
}
