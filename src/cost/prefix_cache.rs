//! Whether a session's prefix is still cached when its next turn arrives.

use super::normal_tail;
use crate::units::Bytes;

/// Spread of the working set that does not average out: sessions grow and end together.
const DRIFT: f64 = 0.15;

/// The chance that `contexts` prefixes of mean size `each` fit in a cache.
///
/// Idle sessions still hold theirs, and under LRU a cyclic load that does not fit loses nearly all.
pub fn survival(contexts: f64, each: Bytes, cache: Bytes) -> f64 {
    normal_tail((each * contexts / cache.max(Bytes(1.0))).ln() / sigma(contexts))
}

/// The cache in which prefixes survive 999 times in 1,000.
pub fn comfortable(contexts: f64, each: Bytes) -> Bytes {
    each * contexts * (3.09 * sigma(contexts)).exp()
}

/// Sizes vary about as much as their mean, so the total is lognormal with `sigma^2 = 1 / contexts + drift^2`.
fn sigma(contexts: f64) -> f64 {
    (1.0 / contexts.max(4.0) + DRIFT * DRIFT).sqrt()
}
