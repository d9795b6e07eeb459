//! What a log teaches the memory ledger: its sizes as values, and a failed allocation as a bound.

use crate::catalog::{Catalog, MemoryFactors};
use crate::cost::gpu_memory::Ledger;
use crate::engine::{Fault, Phase};
use crate::fit::memory::{Correction, ledger_with};
use crate::results::{Failure, JobLog};
use crate::study::PoolStudy;

/// The least share of the GPU that a failed job is taken to have lacked. A small allocation fails only because it came first.
const LEAST_SHORTFALL: f64 = 0.01;

pub struct Lesson {
    pub key: String,
    pub factors: MemoryFactors,
    /// The ledger beside the log's sizes, if it has any that this launch can explain.
    pub correction: Option<Correction>,
    pub notes: Vec<String>,
}

impl Lesson {
    pub fn new(log: &JobLog, pool: PoolStudy, catalog: &Catalog) -> Self {
        let deployment = pool.deployment();
        let mut notes = Vec::new();
        let fitted =
            log.startup.clone().map(|it| Correction::of(it, deployment.clone(), pool.index, catalog));
        let mut correction = fitted.transpose().unwrap_or_else(|error| {
            notes.push(format!("the log's sizes were not used: {error}"));
            None
        });
        let known = catalog.memory.correction(deployment.traits()).unwrap_or_default();
        let mut factors = correction.as_ref().map_or(known, |it| it.factors);
        let ledger = |factors| ledger_with(factors, deployment, pool.worker, catalog);
        if let Some(failure) = log.failure.as_ref().filter(|it| it.fault == Fault::GpuMemory) {
            notes.extend(bound(&mut factors, failure, &ledger));
        }
        if let Some(correction) = &mut correction {
            (correction.factors, correction.after) = (factors, ledger(factors));
        }
        Self { key: MemoryFactors::key(deployment.traits()), factors, correction, notes }
    }

    /// The catalog whose ledger has learnt this.
    pub fn taught(&self, catalog: &Catalog) -> Catalog {
        let (mut catalog, mut calibration) = (catalog.clone(), catalog.calibration.clone());
        calibration.memory.insert(self.key.clone(), self.factors);
        catalog.calibrate(calibration);
        catalog
    }
}

/// Raises the term at fault until the ledger lacks what the job lacked, and says so.
///
/// The whole allocation counts as missing, not only what exceeded the free memory: others would have followed it.
fn bound(
    factors: &mut MemoryFactors,
    failure: &Failure,
    ledger: &dyn Fn(MemoryFactors) -> Ledger,
) -> Option<String> {
    let now = ledger(*factors);
    let lacked = failure.asked.unwrap_or_default().max(now.total * LEAST_SHORTFALL);
    if failure.phase == Phase::Profile {
        let pass = now.activations + now.runtime;
        let needed = now.total - now.context - now.loaded() + lacked;
        if needed <= pass {
            return None;
        }
        factors.profiled = (factors.profiled * (needed / pass)).min(*MemoryFactors::OVERHEAD.end());
        return Some(format!("a full step takes at least {needed}, where the ledger had {pass}"));
    }
    let unforeseen = (now.headroom + lacked).gib();
    // What fails to load has no pool yet, so nothing follows about what comes after the pool.
    if failure.phase == Phase::Start || unforeseen <= 0.0 {
        return None;
    }
    let sum = (100.0 * (factors.unforeseen_gib + unforeseen)).ceil() / 100.0;
    factors.unforeseen_gib = sum.min(*MemoryFactors::UNFORESEEN_GIB.end());
    Some(format!(
        "the job took {unforeseen:.1} GiB more outside its budget than the ledger had; that is now counted"
    ))
}
