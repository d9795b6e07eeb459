//! From an adviser's proposals to the one suggestion that is worth making, or the reason to withhold it.

use super::Sweep;
use super::draft::merit;
use crate::deployment::Knob;
use crate::engine::LineEdit;
use crate::study::{PoolStudy, Study};

/// Proposes edits for one knob of a pool that suit all who read its line, the best first.
pub type Adviser = for<'a> fn(PoolStudy<'a>, &Sweep<'a>) -> Vec<Proposal>;

#[derive(Clone, Debug)]
pub struct Proposal {
    /// The knob's own edit, and then those of the settings that move with it.
    pub edits: Vec<LineEdit>,
    pub need: Need,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Worth making only for its gain.
    Speed,
    /// The run is likely to last, but has less margin than a plan would leave.
    Margin,
    /// The run is likely to fail, or is certainly wrong.
    Survival,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub edits: Vec<LineEdit>,
    pub need: Need,
    /// Shares by which the forecast of the point that asked grows. Zero where it has none.
    pub tput_gain: f64,
    pub interactivity_gain: f64,
    /// Why it is not safe to apply as it stands.
    pub withheld: Option<String>,
}

impl Proposal {
    pub(super) fn new(need: Need, reason: String, mut edits: Vec<LineEdit>) -> Self {
        edits.retain(LineEdit::is_a_change);
        Self { edits, need, reason }
    }
}

impl PoolStudy<'_> {
    /// Sets a knob to a value in the author's own unit.
    pub(super) fn edit(&self, knob: Knob, value: impl ToString) -> LineEdit {
        LineEdit::new(self.launch, self.worker.role, self.worker.origin(knob).name, value.to_string())
    }

    /// The same for a count on one rank, which the author's setting may total over ranks.
    pub(super) fn edit_count(&self, knob: Knob, count: u32) -> LineEdit {
        self.edit(knob, u64::from(count) * u64::from(self.worker.origin(knob).scale))
    }
}

impl<'a> Sweep<'a> {
    /// The first proposal that harms no point, else the first of all, withheld.
    ///
    /// `objection` sees each edited point with its index, and says what else the edit would break.
    pub fn suggest(
        &self,
        pool: PoolStudy<'a>,
        proposals: Vec<Proposal>,
        objection: &dyn Fn(usize, &Study) -> Option<String>,
    ) -> Option<Suggestion> {
        let mut first = None;
        for proposal in proposals.into_iter().filter(|proposal| !proposal.edits.is_empty()) {
            let Some(suggestion) = self.weigh(pool.study, proposal, objection) else { continue };
            if suggestion.withheld.is_none() {
                return Some(suggestion);
            }
            first.get_or_insert(suggestion);
        }
        first
    }

    /// `None` for edits that the engine could not read.
    fn weigh(
        &self,
        asking: &Study,
        Proposal { edits, need, .. }: Proposal,
        objection: &dyn Fn(usize, &Study) -> Option<String>,
    ) -> Option<Suggestion> {
        let own = asking.edited(&edits).ok()??;
        let both = asking.expected().zip(own.expected());
        let harm = |(index, before): (usize, &Study)| {
            let after = before.edited(&edits).ok()??;
            let harm = harm(before, &after, need).or_else(|| objection(index, &after))?;
            Some(before.conc().map_or(harm.clone(), |conc| format!("{harm} at concurrency {conc}")))
        };
        let withheld =
            if need == Need::Speed && gain(asking, &own).is_some_and(|gain| gain < gain_error(asking)) {
                Some("the gain is within the forecast's error".into())
            } else {
                self.near(&edits).into_iter().find_map(harm)
            };
        Some(Suggestion {
            tput_gain: both.map_or(0.0, |(old, new)| new.tput_per_gpu / old.tput_per_gpu - 1.0),
            interactivity_gain: both
                .map_or(0.0, |(old, new)| new.interactivity() / old.interactivity() - 1.0),
            edits,
            need,
            withheld,
        })
    }
}

fn gain(before: &Study, after: &Study) -> Option<f64> {
    Some(merit(after.expected()?) / merit(before.expected()?) - 1.0)
}

fn gain_error(study: &Study) -> f64 {
    study.site.oracle().calibration.gain_error()
}

/// A run that would fail is worth saving at any cost in speed.
fn harm(before: &Study, after: &Study, need: Need) -> Option<String> {
    if after.start.verdict() > before.start.verdict() {
        return Some(format!("then {}", after.start.reason()?));
    }
    let loss = -gain(before, after)?;
    (need != Need::Survival && loss > gain_error(before))
        .then(|| format!("that costs {:.0}% of the speed", 100.0 * loss))
}
