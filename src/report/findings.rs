//! What `check` found.

use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};

use super::terminal::{assumed, wrap};
use super::what_if::{self, Figures};
use super::wording::{clipped, counted, few, sizes};
use super::{change, fixes, names, safe};
use crate::Severity;
use crate::document::{Check, Finding};
use crate::source::Span;

/// Characters of a source line that are shown.
const QUOTED: usize = 160;
/// Characters in a line of a remark, so that with its label it stays within 100.
const REMARK: usize = 86;
/// Sweeps that a short form of a finding names.
const SWEEPS: usize = 3;

pub fn text(check: &Check) -> String {
    let mut parts = Vec::from_iter(check.fixes.as_ref().map(fixes::text));
    parts.extend(check.change.iter().flat_map(change::paragraphs));
    parts.extend(check.findings.iter().map(finding));
    parts.extend(names::skipped(names::reasons(&check.skipped)));
    let summary: String =
        change::summary(check).iter().map(|line| super::terminal::labelled("", line)).collect();
    parts.push(assumed(&check.assumptions) + &summary);
    parts.join("\n")
        + &super::results::text(check.results.as_ref())
        + &what_if::text(check.before.as_deref(), check, figures)
}

pub(super) fn tally(check: &Check) -> String {
    let tally =
        Severity::GRAVEST_FIRST.map(|severity| counted(check.count(severity), severity.name())).join(", ");
    let silenced = match check.silenced.len() {
        0 => String::new(),
        count => format!(", {count} silenced"),
    };
    format!(
        "{} checked, {} skipped: {tally}{silenced}",
        counted(check.checked.len(), "point"),
        check.skipped.len()
    )
}

fn figures(check: &Check) -> Figures<'_> {
    let mut figures = Figures::new(check.checked.iter(), &check.skipped);
    for finding in check.findings.iter().chain(&check.silenced) {
        for point in &finding.points {
            let name = point.role.map_or(finding.rule.into(), |role| format!("{role} {}", finding.rule));
            figures.add(&point.id, name, finding.severity.name().into());
        }
    }
    figures
}

impl Finding {
    pub(super) fn headline(&self) -> String {
        format!("{}{}", self.message, if self.is_worse() { " (worse than before)" } else { "" })
    }

    /// All of it as plain lines of bounded length, for formats that give the place themselves.
    pub(super) fn lines<'a>(&self, speaks_for: impl IntoIterator<Item = &'a Self>) -> Vec<String> {
        let named = few(names::names(speaks_for.into_iter().flat_map(Self::ids)).into_iter(), SWEEPS);
        let lines = [
            Some(self.headline()),
            self.detail.as_ref().map(|detail| format!("Why: {detail}")),
            Some(format!("Fix: {}", self.fix)),
            self.file.as_ref().map(|_| format!("For: {}", named.join("; "))),
        ];
        lines.into_iter().flatten().map(|line| clipped(&safe(&line), 900)).collect()
    }
}

fn finding(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut remarks = Vec::from_iter(finding.detail.clone().map(|detail| ("why", detail)));
    remarks.push(("fix", finding.fix.clone()));
    if !finding.also_lines.is_empty() {
        remarks.push(("also", format!("at line {}", sizes(&finding.also_lines))));
    }
    if finding.file.is_some() {
        remarks.extend(names::names(finding.ids()).into_iter().map(|sweep| ("for", sweep)));
    }
    let remarks = remarks
        .into_iter()
        .map(|(label, text)| Level::NOTE.with_name(label).message(wrap(&text, REMARK).join("\n")));
    let title = level.primary_title(safe(&finding.headline())).id(finding.rule);
    let group = title.element(quote(&finding.at)).elements(remarks);
    Renderer::styled().term_width(2 * QUOTED).render(&[group]) + "\n"
}

/// The whole line is marked. A typed launch has no file and no line number.
fn quote(at: &Span) -> Snippet<'static, Annotation<'static>> {
    let line = at.source_line();
    let indent = line.chars().take(QUOTED).take_while(|c| c.is_whitespace()).count();
    let source = " ".repeat(indent) + &safe(&clipped(line.trim(), QUOTED));
    let marked = AnnotationKind::Primary.span(indent..source.len());
    let snippet = Snippet::source(source).line_start(at.line as usize).line_numbering(at.path().is_some());
    snippet.path(at.path().map(safe)).annotation(marked)
}
