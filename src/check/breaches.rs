//! Findings from the ways in which a point's files depart from their checkout.

use std::collections::HashSet;

use super::finding::Remedy;
use super::rule::Check;
use super::{Finding, Rule, Severity};
use crate::recipe::{Point, Subject, Weight};

pub fn found(rule: &'static Rule, subject: Subject, point: &Point) -> Vec<Finding> {
    let breaches = point.declared.breaches.iter().filter(|breach| breach.subject == subject);
    let findings = breaches.map(|breach| {
        let severity = match breach.weight {
            Weight::Certain => Severity::Error,
            Weight::Likely => Severity::Warning,
            Weight::Remark => Severity::Note,
        };
        let remedy = breach.edit.clone().map_or(Remedy::Words, Remedy::Line);
        Finding { remedy, ..rule.finding(severity, breach.at.clone(), &breach.message, &breach.fix) }
    });
    findings.collect()
}

/// A line that does not resolve, or that the engine refuses, is reported as that alone.
pub fn drop_repeats(findings: &mut Vec<Finding>) {
    let is_breach = |finding: &Finding| matches!(finding.rule.check, Check::Breach(_));
    let is_refusal = |it: &&Finding| it.severity == Severity::Error && it.harm.is_none() && !is_breach(it);
    let refused: HashSet<String> = findings.iter().filter(is_refusal).map(|it| it.at.to_string()).collect();
    findings.retain(|finding| !is_breach(finding) || !refused.contains(&finding.at.to_string()));
}
