//! What a rule has against one or more points.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::rule::Check;
use super::{Rule, Severity, Trend};
use crate::advise::Adviser;
use crate::deployment::{Edit, Role};
use crate::engine::LineEdit;
use crate::recipe::PointId;
use crate::source::Span;

/// Where it stands for several points, its figures are those of the one that it harms most.
#[derive(Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub at: Span,
    /// Other lines of the file with the same cause.
    pub also_at: Vec<Span>,
    pub message: String,
    /// The arithmetic behind the message.
    pub detail: Option<String>,
    pub fix: String,
    /// The fix as edits, where it is safe for every point that reads their lines.
    pub edits: Vec<LineEdit>,
    pub points: Vec<(PointId, Option<Role>)>,
    /// What a change did to it. `None` without a base.
    pub trend: Option<Trend>,
    /// How bad it is, where one line does more harm at some points than at others.
    pub(super) harm: Option<f64>,
    pub(super) remedy: Remedy,
    /// Indices of the point that it harms most, among those checked, and of the pool in that point.
    pub(super) point: usize,
    pub(super) pool: usize,
}

/// Where a finding's edits come from.
#[derive(Clone)]
pub(super) enum Remedy {
    /// Its fix has none.
    Words,
    /// Its fix says the same as these.
    Edits(Vec<Edit>),
    /// This one, which no figure depends on.
    Line(LineEdit),
    /// The first of these that has a suggestion. The finding's own fix is for when none has.
    Advisers(&'static [Adviser]),
}

impl Rule {
    pub(super) fn finding(
        &'static self,
        severity: Severity,
        at: Span,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Finding {
        Finding {
            rule: self,
            severity,
            at,
            also_at: Vec::new(),
            message: message.into(),
            detail: None,
            fix: fix.into(),
            edits: Vec::new(),
            points: Vec::new(),
            trend: None,
            harm: None,
            remedy: Remedy::Words,
            point: 0,
            pool: 0,
        }
    }
}

impl Finding {
    pub(super) fn because(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    pub(super) fn harm(self, harm: f64) -> Self {
        Self { harm: Some(harm), ..self }
    }

    pub(super) fn advised_by(self, advisers: &'static [Adviser]) -> Self {
        Self { remedy: Remedy::Advisers(advisers), ..self }
    }

    pub(super) fn mended_by(self, edits: Vec<Edit>) -> Self {
        if edits.is_empty() { self } else { Self { remedy: Remedy::Edits(edits), ..self } }
    }

    /// Ties a rule's finding to the point that it was found in.
    pub(super) fn of(self, point: usize, id: &PointId, role: Option<Role>) -> Self {
        Self { point, points: vec![(id.clone(), role)], ..self }
    }

    pub(super) fn role(&self) -> Option<Role> {
        self.points.first().and_then(|(_, role)| *role)
    }

    /// The rule, severity and place; and the message, unless its figures vary with the point.
    pub(super) fn cause(&self) -> (&'static str, Severity, String, String) {
        let message = if self.harm.is_some() { "" } else { &self.message };
        (self.rule.name, self.severity, self.at.to_string(), message.into())
    }

    /// Such a finding belongs to a file, and names any one point that reads it.
    pub(super) fn is_about_a_comment(&self) -> bool {
        matches!(self.rule.check, Check::Comment(_))
    }

    fn absorb(&mut self, mut other: Self) {
        if other.harm > self.harm {
            std::mem::swap(self, &mut other);
            std::mem::swap(&mut self.points, &mut other.points);
        }
        if self.points.last() != other.points.last() {
            self.points.append(&mut other.points);
        }
        if other.at != self.at {
            self.also_at.push(other.at);
        }
        self.also_at.append(&mut other.also_at);
        self.edits.append(&mut other.edits);
    }
}

fn merge<K: std::hash::Hash + Eq>(
    all: impl IntoIterator<Item = Finding>,
    key: impl Fn(&Finding) -> K,
) -> Vec<Finding> {
    let mut merged: IndexMap<K, Finding> = IndexMap::new();
    for finding in all {
        match merged.entry(key(&finding)) {
            indexmap::map::Entry::Occupied(mut known) => known.get_mut().absorb(finding),
            indexmap::map::Entry::Vacant(free) => _ = free.insert(finding),
        }
    }
    merged.into_values().collect()
}

/// One finding for each cause on each line, the gravest first. A note adds nothing to a warning about its line.
pub(super) fn by_line(all: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let mut findings = merge(all, Finding::cause);
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let mut said = std::collections::HashSet::new();
    findings.retain(|finding| {
        let (rule, severity, at, message) = finding.cause();
        said.insert((rule, at, message)) || severity > Severity::Note
    });
    findings
}

/// One finding for a line that a file repeats, as the variants of a recipe do.
pub(super) fn by_file(findings: Vec<Finding>) -> Vec<Finding> {
    let key = |finding: &Finding| {
        let what = if finding.harm.is_some() { finding.at.code() } else { &finding.message };
        (finding.rule.name, finding.severity, finding.at.file.path.clone(), what.to_owned())
    };
    let mut findings = merge(findings, key);
    findings.iter_mut().for_each(|finding| finding.also_at.sort_by_key(|at| at.line));
    findings
}
