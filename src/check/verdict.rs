//! Gathers faults with one cause into one finding.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use super::fault::Fault;
use super::raised::{Charges, Judged, Raised};
use super::{Rule, Severity, Silencing, Trend};
use crate::deployment::Role;
use crate::error::Error;
use crate::recipe::PointId;

pub struct Finding {
    pub rule: &'static Rule,
    /// With the figures of the point that it harms most.
    pub fault: Fault,
    pub points: Vec<(PointId, Option<Role>)>,
    /// What a change did to it. `None` without a base.
    pub trend: Option<Trend>,
}

#[derive(Default)]
pub struct Verdict {
    pub checked: Vec<PointId>,
    pub skipped: Vec<(PointId, Error)>,
    /// The gravest first, and otherwise in the order of the points.
    pub findings: Vec<Finding>,
    /// Those that an ignore comment covers.
    pub silenced: Vec<Finding>,
    pub assumptions: IndexSet<String>,
}

impl Verdict {
    pub fn new(judged: &[Judged], silencing: &Silencing) -> Self {
        let Charges { open, silenced } = Charges::new(judged, Vec::new(), silencing);
        let [findings, silenced] = [open, silenced].map(|all| gather(all.into_iter().map(|it| (it, None))));
        Self { findings, silenced, ..Self::over(judged) }
    }

    /// With no findings yet.
    pub(super) fn over<'a>(judged: impl IntoIterator<Item = &'a Judged>) -> Self {
        let mut verdict = Self::default();
        for (point, judgement) in judged {
            match judgement {
                Ok(judgement) => {
                    verdict.assumptions.extend(judgement.assumptions.iter().cloned());
                    verdict.checked.push(point.id.clone());
                }
                Err(reason) => verdict.skipped.push((point.id.clone(), reason.clone())),
            }
        }
        verdict
    }

    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.fault.severity >= severity)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.fault.severity == severity).count()
    }
}

pub(super) fn gather<'a>(faults: impl Iterator<Item = (Raised<'a>, Option<Trend>)>) -> Vec<Finding> {
    let mut causes: IndexMap<[String; 4], Finding> = IndexMap::new();
    for (raised, trend) in faults {
        let key = raised.cause();
        let Raised { rule, point, role, fault } = raised;
        let point = (point.id.clone(), role);
        let Some(finding) = causes.get_mut(&key) else {
            causes.insert(key, Finding { rule, fault, points: vec![point], trend });
            continue;
        };
        if finding.points.last() != Some(&point) {
            finding.points.push(point);
        }
        if fault.harm > finding.fault.harm {
            (finding.fault, finding.trend) = (fault, trend);
        }
    }
    let mut findings: Vec<Finding> = causes.into_values().collect();
    findings.sort_by_key(|finding| Reverse(finding.fault.severity));
    findings
}
