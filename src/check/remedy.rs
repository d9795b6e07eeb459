//! Gives findings their edits, and withholds those that would bring another finding.

use rayon::prelude::*;

use super::finding::Remedy;
use super::{Finding, Severity, run, wording};
use crate::advise::{Adviser, Need, Proposal, Suggestion, Sweep};
use crate::engine::LineEdit;
use crate::study::{PoolStudy, Studied, Study};

/// The advisers' proposals for a set of points, held to the rules.
pub struct Advice<'a> {
    points: &'a [Studied<'a>],
    sweep: Sweep<'a>,
}

impl<'a> Advice<'a> {
    pub fn new(points: &'a [Studied<'a>]) -> Self {
        Self { points, sweep: Sweep::new(points) }
    }

    pub fn suggest(&self, pool: PoolStudy<'a>, adviser: Adviser) -> Option<Suggestion> {
        self.weigh(pool, adviser(pool, &self.sweep))
    }

    fn weigh(&self, pool: PoolStudy<'a>, proposals: Vec<Proposal>) -> Option<Suggestion> {
        self.sweep.suggest(pool, proposals, &|index, edited| self.brought(index, edited))
    }

    /// A warning or an error that a point has only once it is edited.
    fn brought(&self, index: usize, edited: &Study) -> Option<String> {
        let (point, Ok(study)) = self.points.get(index)? else { return None };
        let mut after = run::of_pools(point, edited);
        after.retain(|finding| finding.severity > Severity::Note);
        // A point that could not start had no forecast, so whatever is found in its speed was there before.
        if after.is_empty() || (study.expected().is_none() && edited.expected().is_some()) {
            return None;
        }
        let before = run::of_pools(point, study);
        let new = after
            .iter()
            .find(|new| !before.iter().any(|old| is_like(old, new) && old.severity >= new.severity))?;
        Some(format!("that raises `{}`", new.rule.name))
    }

    fn mend(&self, finding: &mut Finding) -> Option<()> {
        if let Remedy::Line(edit) = &finding.remedy {
            finding.edits = vec![edit.clone()];
        }
        let pool = self.points.get(finding.point)?.1.as_ref().ok()?.pool(finding.pool)?;
        let suggestion = match &finding.remedy {
            Remedy::Words | Remedy::Line(_) => return None,
            Remedy::Edits(edits) => {
                let placed = edits
                    .iter()
                    .map(|it| LineEdit::new(pool.launch, pool.worker.role, &it.setting, &it.value));
                self.weigh(
                    pool,
                    vec![Proposal { edits: placed.collect(), need: Need::Survival, reason: String::new() }],
                )?
            }
            Remedy::Advisers(advisers) => {
                let mut helpful = advisers.iter().filter_map(|adviser| self.suggest(pool, *adviser));
                let suggestion = helpful.find(|suggestion| self.eases(finding, pool, suggestion))?;
                finding.fix = wording::edits(&suggestion.edits);
                suggestion
            }
        };
        match suggestion.withheld {
            Some(reason) => finding.fix += &format!(", though {reason}"),
            // A refusal that only an assumed version makes may not be the real engine's, nor its fix.
            None if matches!(finding.remedy, Remedy::Edits(_)) && finding.severity == Severity::Note => {}
            None => finding.edits = suggestion.edits,
        }
        Some(())
    }

    /// Whether the point that asked is rid of the finding, or has it in a milder form.
    fn eases(&self, finding: &Finding, pool: PoolStudy, suggestion: &Suggestion) -> bool {
        let Ok(Some(edited)) = pool.study.edited(&suggestion.edits) else { return false };
        let point = &self.points[finding.point].0;
        let severity = |study| {
            let found = run::of_pools(point, study);
            found.iter().filter(|other| is_like(other, finding)).map(|other| other.severity).max()
        };
        // The rules alone do not find what only a precedent raised.
        severity(&edited) < severity(pool.study).or(Some(finding.severity))
    }
}

fn is_like(a: &Finding, b: &Finding) -> bool {
    (a.rule.name, a.pool) == (b.rule.name, b.pool)
}

pub(super) fn advise(findings: &mut [Finding], points: &[Studied]) {
    if findings.iter().all(|finding| matches!(finding.remedy, Remedy::Words)) {
        return;
    }
    let advice = Advice::new(points);
    findings.par_iter_mut().for_each(|finding| _ = advice.mend(finding));
}
