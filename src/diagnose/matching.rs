//! Which pool of a sweep wrote a log.

use crate::engine::{self, Fault, Launch};
use crate::results::JobLog;
use crate::study::{PoolStudy, Studied};

/// Logged weights are this near to the ledger's in the right layout, and much further in any other.
const SAME_WEIGHTS: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Match {
    pub point: usize,
    pub pool: usize,
    /// How many pools agree with the log as well as this one, itself included.
    pub equals: usize,
}

/// The pool that agrees best with the log, and of those the one that is likeliest to fail so.
pub fn find_writer(log: &JobLog, points: &[Studied]) -> Option<Match> {
    let printed = log.arguments.as_ref().and_then(|arguments| arguments.launch().ok());
    let mut found = Vec::new();
    for (point, (_, study)) in points.iter().enumerate() {
        for pool in study.iter().flat_map(|study| study.pools()) {
            found.push((agreement(log, printed.as_ref(), pool), danger(log, pool), point, pool.index));
        }
    }
    let &(best, _, point, pool) = found.iter().max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
    Some(Match { point, pool, equals: found.iter().filter(|other| other.0 == best).count() })
}

/// The fewer contradictions the better, and then the more settings that are the same.
fn agreement(log: &JobLog, printed: Option<&Launch>, pool: PoolStudy) -> (i32, i32) {
    let mut tests: Vec<bool> = Vec::new();
    for flag in printed.iter().flat_map(|launch| &launch.flags) {
        let Ok(logged) = flag.text().parse::<f64>() else { continue };
        let ours = engine::written(pool.launch, &flag.name).and_then(|it| it.value.parse::<f64>().ok());
        tests.extend(ours.map(|ours| ours == logged));
    }
    tests.extend(log.conc.zip(pool.study.conc()).map(|(logged, ours)| logged == ours));
    let loaded = pool.sized.ledger.loaded();
    tests.extend(log.startup.as_ref().map(|it| (it.weights.size / loaded - 1.0).abs() < SAME_WEIGHTS));
    let file_name = log.name.rsplit(['/', '\\']).next().unwrap_or_default();
    let roles = &pool.deployment().workers;
    if roles.iter().any(|worker| file_name.contains(worker.role.name())) {
        tests.push(file_name.contains(pool.worker.role.name()));
    }
    let same = tests.iter().filter(|same| **same).count() as i32;
    (same - tests.len() as i32, same)
}

fn danger(log: &JobLog, pool: PoolStudy) -> f64 {
    let ledger = &pool.sized.ledger;
    match log.failure.as_ref().map(|failure| failure.fault) {
        Some(Fault::GpuMemory) => -ledger.headroom.0,
        Some(Fault::Pool | Fault::StateBlocks) => -ledger.kv.0,
        _ => f64::from(pool.study.conc().unwrap_or(0)),
    }
}
