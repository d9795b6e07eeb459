//! Where a layout's concurrencies should stop.

use crate::cost::forecast::Forecast;
use crate::cost::steady::Cap;
use crate::cost::system::SizedPool;
use crate::deployment::Worker;
use crate::study::{Study, Vary};

/// Requests in flight over those that the pool can run. Published sweeps often go somewhat past 1.
const OVERRUN: f64 = 1.5;

/// That ratio, where sessions queue for the KV pool by so much. Cache misses also pile requests up, and do not count.
pub fn overrun(worker: &Worker, sized: &SizedPool, forecast: &Forecast) -> Option<f64> {
    let places =
        sized.ledger.capacity(worker, forecast.request.context(), 1.0).max(1.0) * f64::from(worker.ranks());
    let overrun = forecast.in_flight / places;
    (forecast.typical.cap == Some(Cap::KvPool) && !forecast.has_fallen() && overrun >= OVERRUN)
        .then_some(overrun)
}

/// The highest concurrency below the point's own whose forecast is healthy.
pub fn highest(study: &Study, is_healthy: impl Fn(&Forecast) -> bool) -> Option<u32> {
    let (mut good, mut bad) = (0, study.conc()?);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if study.with(Vary::Conc(middle)).expected().is_some_and(&is_healthy) {
            good = middle;
        } else {
            bad = middle;
        }
    }
    (good > 0).then_some(good)
}
