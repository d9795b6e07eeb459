//! The cache cliff's place is uncertain, so choices near it are also weighed with a smaller and a larger cache.

use crate::cost::Assessment;
use crate::cost::forecast::Forecast;

/// With this many times its cache, no load that anyone runs is near the cliff.
pub const OUT_OF_REACH: f64 = 100.0;

/// The forecast if every tier of the cache held `factor` times as much. `None` unless the load is of sessions.
pub fn moved(assessment: &Assessment, factor: f64) -> Option<Forecast> {
    if !assessment.system.deployment.serves_sessions() {
        return None;
    }
    let mut system = assessment.system.clone();
    for sized in &mut system.sized {
        sized.ledger.kv = sized.ledger.kv * factor;
        sized.ledger.state_slots = sized.ledger.state_slots.map(|slots| slots * factor);
        sized.host.cache = sized.host.cache * factor;
    }
    let correction = &assessment.correction;
    Some(correction.apply(correction.solve(&system, &assessment.coefficients)?))
}
