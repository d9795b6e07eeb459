//! The answer of `check`.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{Change, Fixes, PointId, SCHEMA, Skipped};
use crate::check::{self, CheckResult, Severity, Trend};
use crate::engine::LineEdit;
use crate::source::{Places, Span};

/// What the rules found.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// The version of this format.
    pub schema: u32,
    /// The points that were judged. With `--base`, those that the change touches.
    pub checked: Vec<PointId>,
    /// The points that could not be.
    pub skipped: Vec<Skipped>,
    /// The gravest first. With `--base`, only those that are new or worse.
    pub findings: Vec<Finding>,
    /// Those that an ignore comment covers.
    pub silenced: Vec<Finding>,
    /// What was guessed, such as an engine's version.
    pub assumptions: Vec<String>,
    /// With `--base`, what differs from it.
    #[serde(flatten)]
    pub change: Option<Change>,
    /// With `--fix`, the edits that were made first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixes: Option<Fixes>,
    /// With `--set`, the answer without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Box<Check>>,
    /// Where the findings' files are in their repository.
    #[serde(skip)]
    pub(crate) places: Places,
    /// With `--results`, what became of their rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<super::ResultsUsed>,
}

/// What a rule has against one line, for every point that reads it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// A name that `sweepcast explain` takes.
    pub rule: &'static str,
    /// The kind of fault, such as `gpu-headroom`.
    pub class: &'static str,
    /// How grave it is: `error`, `warning` or `note`.
    #[serde(serialize_with = "by_name")]
    #[schemars(with = "String")]
    pub severity: Severity,
    /// What is wrong. It may quote the launch, so escape it for wherever it goes.
    pub message: String,
    /// The arithmetic behind the message.
    pub detail: Option<String>,
    /// What to do instead.
    pub fix: String,
    /// The fix as edits, where it is safe for every point that reads their lines.
    pub edits: Vec<Edit>,
    /// With `--base`: `new`, `worse`, `fixed`, `eased` or `removed`.
    pub trend: Option<&'static str>,
    /// From the target's root. Null for a typed launch.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// Other lines of the file with the same cause.
    pub also_lines: Vec<u32>,
    /// Those that it holds for.
    pub points: Vec<FindingPoint>,
    /// The place, with the text to quote.
    #[serde(skip)]
    pub(crate) at: Span,
}

/// A point that a finding holds for.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FindingPoint {
    /// Which point it is.
    #[serde(flatten)]
    pub id: PointId,
    /// `agg`, `prefill` or `decode`. Null where it is about the whole point.
    pub role: Option<&'static str>,
}

/// One change to a launch, as `--set SETTING=VALUE` takes it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Edit {
    /// A flag, a dotted key inside one, or a variable.
    pub setting: String,
    /// Empty removes the setting.
    pub value: String,
    /// `agg`, `prefill` or `decode`.
    pub role: &'static str,
    /// From the target's root. Null for a typed launch.
    pub file: Option<String>,
    /// The line that sets it, or that it would follow.
    pub line: Option<u32>,
    /// How it is made in that line.
    #[serde(skip)]
    pub(crate) in_text: LineEdit,
}

impl Edit {
    pub(super) fn new(edit: &LineEdit) -> Self {
        Self {
            setting: edit.edit.setting.clone(),
            value: edit.edit.value.clone(),
            role: edit.role.name(),
            file: edit.at.path().map(String::from),
            line: edit.at.path().map(|_| edit.at.line),
            in_text: edit.clone(),
        }
    }

    /// "set max-num-seqs to 64".
    pub(crate) fn words(&self) -> String {
        check::wording::edits(std::slice::from_ref(&self.in_text))
    }
}

fn by_name<S: Serializer>(severity: &Severity, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(severity.name())
}

impl Check {
    pub(crate) fn new(result: &CheckResult, places: Places) -> Self {
        Self {
            schema: SCHEMA,
            checked: result.checked.iter().map(PointId::new).collect(),
            skipped: result.skipped.iter().map(|(id, reason)| Skipped::new(id, reason)).collect(),
            findings: Finding::all(&result.findings),
            silenced: Finding::all(&result.silenced),
            assumptions: result.assumptions.iter().cloned().collect(),
            change: None,
            fixes: None,
            results: None,
            before: None,
            places,
        }
    }

    /// Whether any finding is at least this grave.
    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= severity)
    }

    /// The findings that are exactly this grave.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

impl Finding {
    pub(super) fn all(findings: &[check::Finding]) -> Vec<Self> {
        findings.iter().map(Self::new).collect()
    }

    fn new(finding @ check::Finding { rule, points, trend, .. }: &check::Finding) -> Self {
        let points = points
            .iter()
            .map(|(id, role)| FindingPoint { id: PointId::new(id), role: role.map(|role| role.name()) });
        Self {
            rule: rule.name,
            class: rule.class.name(),
            severity: finding.severity,
            message: finding.message.clone(),
            detail: finding.detail.clone(),
            fix: finding.fix.clone(),
            trend: trend.map(Trend::name),
            file: finding.at.path().map(String::from),
            line: finding.at.path().map(|_| finding.at.line),
            edits: finding.edits.iter().map(Edit::new).collect(),
            also_lines: finding.also_at.iter().map(|at| at.line).collect(),
            points: points.collect(),
            at: finding.at.clone(),
        }
    }

    pub(crate) fn is_worse(&self) -> bool {
        self.trend == Some(Trend::Worse.name())
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &PointId> {
        self.points.iter().map(|point| &point.id)
    }
}
