//! How much was measured of one stack, and when.

use super::{Calibration, Day, Novelty, STACK, Trait, Traits};

/// A stack under sessions. For fixed lengths its key is the stack's own.
const SESSIONS: &[Trait] =
    &[Trait::Gpu, Trait::Engine, Trait::Model, Trait::Precision, Trait::Serving, Trait::Workload];

/// What a calibration knows of the results behind one stack.
#[derive(Clone, Debug, PartialEq)]
pub struct Backing {
    pub novelty: Novelty,
    /// `None` where the calibration does not record it.
    pub rows: Option<u32>,
    /// Those of the rows that have the same kind of workload: sessions, or fixed lengths.
    pub alike: u32,
    /// The first and the last build that was measured.
    pub builds: Option<(Day, Day)>,
    /// The last build of any stack.
    pub newest: Option<Day>,
}

impl Calibration {
    pub fn backing(&self, traits: &Traits) -> Backing {
        let stack = traits.key(STACK);
        let rows = self.rows.get(&stack).copied();
        let sessions =
            self.rows.get(&Traits { agentic: true, ..*traits }.key(SESSIONS)).copied().unwrap_or(0);
        Backing {
            novelty: self.novelty(traits),
            rows,
            alike: if traits.agentic { sessions } else { rows.unwrap_or(0).saturating_sub(sessions) },
            builds: self.periods.get(&stack).map(|period| (period.first, period.last)),
            newest: self.periods.values().map(|period| period.last).max(),
        }
    }

    /// Counts a row that is about to be fitted. A stack that was measured without a count stays without one.
    pub fn count_row(&mut self, traits: &Traits) {
        let stack = traits.key(STACK);
        if self.novelty(traits) == Novelty::MeasuredStack && !self.rows.contains_key(&stack) {
            return;
        }
        for key in [stack].into_iter().chain(traits.agentic.then(|| traits.key(SESSIONS))) {
            let count = self.rows.entry(key).or_default();
            *count = count.saturating_add(1);
        }
    }
}
