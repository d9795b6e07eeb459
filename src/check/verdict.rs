//! Runs the rules, and gathers faults with one cause into one finding.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use super::fault::Fault;
use super::rule::{Check, Subject};
use super::{RULES, Rule, Severity};
use crate::cost::Oracle;
use crate::deployment::{Deployment, Role};
use crate::error::{Error, Result};
use crate::recipe::{Point, PointId, Status};

/// What the rules make of one deployed point.
pub struct Judgement {
    pub faults: Vec<(&'static Rule, Role, Fault)>,
    assumptions: Vec<String>,
}

pub struct Finding {
    pub rule: &'static Rule,
    /// With the figures of the point that it harms most.
    pub fault: Fault,
    pub points: Vec<(PointId, Option<Role>)>,
}

#[derive(Default)]
pub struct Verdict {
    pub checked: Vec<PointId>,
    pub skipped: Vec<(PointId, Error)>,
    /// The gravest first, and otherwise in the order of the points.
    pub findings: Vec<Finding>,
    pub assumptions: IndexSet<String>,
}

pub fn judge(oracle: Oracle, point: &Point, deployment: Deployment) -> Judgement {
    let assessment = oracle.assess(deployment);
    let mut faults = Vec::new();
    for (pool, (worker, sized)) in assessment.system.pools().enumerate() {
        let subject = Subject { oracle, point, assessment: &assessment, pool, worker, sized };
        for rule in RULES {
            if let Check::Pool(check) = rule.check {
                faults.extend(check(&subject).into_iter().map(|fault| (rule, worker.role, fault)));
            }
        }
    }
    Judgement { faults, assumptions: assessment.system.deployment.assumptions }
}

impl Verdict {
    pub fn new(judged: Vec<(Point, Result<Judgement>)>) -> Self {
        let (mut verdict, mut causes) = (Self::default(), Causes::default());
        let points: Vec<&Point> = judged.iter().map(|(point, _)| point).collect();
        for rule in RULES {
            if let Check::Sweep(check) = rule.check {
                check(&points)
                    .into_iter()
                    .for_each(|(point, fault)| causes.add(rule, fault, &point.id, None));
            }
        }
        for (point, judgement) in judged {
            for rule in RULES {
                let faults = match (&rule.check, &judgement, &point.status) {
                    (Check::Point(check), ..) => check(&point),
                    (Check::Undeployed(check), Err(reason), Status::Resolved(_)) => {
                        check(&point, reason).into_iter().collect()
                    }
                    _ => continue,
                };
                faults.into_iter().for_each(|fault| causes.add(rule, fault, &point.id, None));
            }
            match judgement {
                Ok(Judgement { faults, assumptions }) => {
                    faults
                        .into_iter()
                        .for_each(|(rule, role, fault)| causes.add(rule, fault, &point.id, Some(role)));
                    verdict.assumptions.extend(assumptions);
                    verdict.checked.push(point.id);
                }
                Err(reason) => verdict.skipped.push((point.id, reason)),
            }
        }
        verdict.findings = causes.0.into_values().collect();
        verdict.findings.sort_by_key(|finding| Reverse(finding.fault.severity));
        verdict
    }

    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.fault.severity >= severity)
    }
}

/// By rule, severity and place; and by message, unless its figures vary with the point.
#[derive(Default)]
struct Causes(IndexMap<[String; 4], Finding>);

impl Causes {
    fn add(&mut self, rule: &'static Rule, fault: Fault, id: &PointId, role: Option<Role>) {
        let message = if fault.harm.is_some() { "" } else { &fault.message };
        let key = [rule.name, fault.severity.name(), &fault.at.to_string(), message].map(String::from);
        let point = (id.clone(), role);
        let Some(finding) = self.0.get_mut(&key) else {
            self.0.insert(key, Finding { rule, fault, points: vec![point] });
            return;
        };
        if finding.points.last() != Some(&point) {
            finding.points.push(point);
        }
        if fault.harm > finding.fault.harm {
            finding.fault = fault;
        }
    }
}
