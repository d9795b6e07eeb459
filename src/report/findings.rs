//! What `check` found.

use serde_json::{Value, json};

use super::document::joined;
use super::terminal::{BLUE, YELLOW, counted, labelled};
use super::{BOLD, RED, paint, point_names, safe};
use crate::check::{Finding, Severity, Verdict};
use crate::source::Span;

/// Characters of a source line that are shown.
const QUOTED: usize = 160;

pub fn json(verdict: &Verdict) -> String {
    let describe = |Finding { rule, fault, points }: &Finding| {
        let points: Value =
            points.iter().map(|(id, role)| joined(json!(id), json!({ "role": role }))).collect();
        json!({
            "rule": rule.name, "class": rule.class.name(), "severity": fault.severity.name(),
            "message": fault.message, "detail": fault.detail, "fix": fault.fix,
            "file": fault.at.path(), "line": fault.at.path().map(|_| fault.at.line), "points": points,
        })
    };
    super::json(json!({
        "checked": verdict.checked,
        "skipped": point_names::skipped_json(verdict.skipped.iter().map(|(id, reason)| (id, reason))),
        "findings": verdict.findings.iter().map(describe).collect::<Value>(),
        "assumptions": verdict.assumptions,
    }))
}

pub fn text(verdict: &Verdict) -> String {
    let mut parts: Vec<String> = verdict.findings.iter().map(finding).collect();
    parts.extend(point_names::skipped_text(verdict.skipped.iter().map(|(id, reason)| (id, reason))));
    let assumed: String = verdict.assumptions.iter().map(|guess| labelled("assumed: ", guess)).collect();
    let tally = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
        let found = verdict.findings.iter().filter(|finding| finding.fault.severity == severity);
        counted(found.count(), severity.name())
    });
    let (checked, skipped) = (counted(verdict.checked.len(), "point"), verdict.skipped.len());
    parts.push(format!("{assumed}{checked} checked, {skipped} skipped: {}\n", tally.join(", ")));
    parts.join("\n")
}

fn finding(Finding { rule, fault, points }: &Finding) -> String {
    let style = match fault.severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Note => BLUE,
    };
    let title = paint(style, &format!("{}[{}]", fault.severity.name(), rule.name));
    let mut text = format!("{title}: {}\n{}", paint(BOLD, &fault.message), quote(&fault.at));
    text.extend(fault.detail.iter().map(|detail| labelled("  why: ", detail)));
    text += &labelled("  fix: ", &fault.fix);
    if fault.at.path().is_some() {
        let names = point_names::names(points.iter().map(|(id, _)| id));
        text.extend(names.iter().map(|line| labelled("  for: ", line)));
    }
    text
}

fn quote(at: &Span) -> String {
    let source = at.source_line().trim();
    let cut = if source.chars().count() > QUOTED { " ..." } else { "" };
    let source: String = source.chars().take(QUOTED).collect();
    let number = at.path().map(|_| at.line.to_string()).unwrap_or_default();
    let (arrow, gutter) = (paint(BLUE, "-->"), paint(BLUE, &format!("{number:>4} |")));
    format!("   {arrow} {}\n{gutter} {}{cut}\n", safe(&at.to_string()), safe(&source))
}
