//! What an engine's periodic statistics say of its cache.

use super::messages::number_after;
use crate::engine::Statistics;

/// Fewer reports than this may be one burst.
const FEWEST: u64 = 5;
const FULL: f64 = 0.95;
/// A pool that never came this near to full evicted nothing in use.
const TIGHT: f64 = 0.8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Pressure {
    /// Those with anything in the pool.
    reports: u64,
    /// Those with a full pool and a queue.
    blocked: u64,
    evictions: u64,
    /// The largest share of the pool in use.
    pub peak: Option<f64>,
    best_hit_rate: f64,
    last_hit_rate: f64,
}

impl Pressure {
    /// Whether the line shows the cache under strain. `None` if it is no report.
    pub(super) fn read(&mut self, line: &str, format: &Statistics) -> Option<bool> {
        let evicts = line.contains(format.eviction) && number_after(line, format.eviction) != Some(0.0);
        self.evictions += u64::from(evicts);
        let Some(usage) = number_after(line, format.usage).map(|usage| usage / format.full) else {
            return evicts.then_some(true);
        };
        let is_blocked = usage >= FULL && number_after(line, format.waiting) > Some(0.0);
        self.reports += u64::from(usage > 0.0);
        self.blocked += u64::from(is_blocked);
        self.peak = Some(self.peak.map_or(usage, |peak| peak.max(usage)));
        if let Some(rate) = format.hit_rate.and_then(|mark| number_after(line, mark)) {
            (self.best_hit_rate, self.last_hit_rate) = (self.best_hit_rate.max(rate), rate);
        }
        Some(evicts || is_blocked || self.has_lost_hits())
    }

    fn has_lost_hits(&self) -> bool {
        self.peak >= Some(TIGHT)
            && self.best_hit_rate >= 50.0
            && self.last_hit_rate < self.best_hit_rate / 2.0
    }

    /// The evidence that the cache thrashes, if it does.
    pub fn thrashing(&self) -> Option<String> {
        let Self { reports, blocked, evictions, best_hit_rate, last_hit_rate, .. } = *self;
        if evictions >= FEWEST.max(reports / 10) {
            Some(format!("running requests lost their cache {evictions} times"))
        } else if blocked >= FEWEST.max(reports / 2) {
            Some(format!("requests queued for a full pool in {blocked} of {reports} reports"))
        } else if reports >= FEWEST && self.has_lost_hits() {
            Some(format!("the hit rate fell from {best_hit_rate:.0}% to {last_hit_rate:.0}%"))
        } else {
            None
        }
    }
}
