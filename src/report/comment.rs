//! `check` as a comment on a pull request.

use indexmap::IndexMap;

use super::change;
use super::edit::{self, Edit, Use};
use super::markdown::{code, escape, prose, row, table};
use super::wording::{clipped, counted, few, tally};
use crate::Severity;
use crate::document::{Change, Check, Difference, Finding};

/// Bytes for each kind of list. Together they stay below the 65,536 characters that a comment may have.
const FINDINGS: usize = 24_000;
const POINTS: usize = 14_000;
const OTHERS: usize = 5_000;
/// Lets a workflow find its earlier comment.
const MARKER: &str = "<!-- sweepcast -->";
const DIFFERENCES: usize = 6;

pub fn markdown(check: &Check) -> String {
    let summary = change::summary(check);
    let summary: Vec<String> = summary.iter().map(|line| prose(&clipped(line, 200))).collect();
    let (notes, grave): (Vec<_>, Vec<_>) =
        check.findings.iter().partition(|it| it.severity == Severity::Note);
    let skipped = tally(check.skipped.iter().map(|point| clipped(&point.reason, 300)));
    let skipped =
        skipped.iter().map(|(reason, count)| format!("- {}: {}\n", counted(*count, "point"), prose(reason)));
    let assumed =
        check.assumptions.iter().map(|guess| format!("- Assumed: {}\n", prose(&clipped(guess, 300))));
    let parts = [
        format!("{MARKER}\n### sweepcast: {}\n\n{}\n", title(check), summary.join("\n")),
        within(FINDINGS, items(grave)),
        check.change.as_ref().map(|change| fixed(&change.fixed)).unwrap_or_default(),
        check.change.as_ref().map(points).unwrap_or_default(),
        folded(&counted(notes.len(), "note"), within(OTHERS, items(notes))),
        folded("Silenced by comments", within(OTHERS, check.silenced.iter().map(|it| brief("", it)))),
        folded("Skipped and assumed", within(OTHERS, skipped.chain(assumed))),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn title(check: &Check) -> String {
    let new = if check.change.is_some() { "new " } else { "" };
    let grave = Severity::GRAVEST_FIRST.into_iter().filter(|it| *it > Severity::Note && check.count(*it) > 0);
    let counts: Vec<String> =
        grave.map(|it| counted(check.count(it), &format!("{new}{}", it.name()))).collect();
    if counts.is_empty() { format!("no {new}errors or warnings") } else { counts.join(" and ") }
}

/// Findings that say the same of several lines share an item.
fn items(findings: Vec<&Finding>) -> impl Iterator<Item = String> {
    let mut alike: IndexMap<_, Vec<&Finding>> = IndexMap::new();
    for finding in findings {
        let key = (finding.rule, finding.severity.name(), finding.headline(), &finding.fix);
        alike.entry(key).or_default().push(finding);
    }
    alike.into_values().filter_map(|alike| item(&alike))
}

fn item(alike: &[&Finding]) -> Option<String> {
    let first = alike.first()?;
    let mut lines = first.lines(alike.iter().copied()).into_iter().map(|line| prose(&line));
    let (severity, rule, headline) = (first.severity.name(), code(first.rule), lines.next()?);
    let places = few(alike.iter().map(|finding| place(finding)), 3).join(", ");
    let rest: String = lines.map(|line| format!("  - {line}\n")).collect();
    Some(format!("- **{severity}** {rule}: {headline}\n{rest}  - At: {places}\n"))
}

fn place(finding: &Finding) -> String {
    code(&clipped(&finding.at.to_string(), 300))
}

fn brief(label: &str, finding: &Finding) -> String {
    let (rule, message) = (code(finding.rule), prose(&clipped(&finding.message, 300)));
    format!("- {label}{rule}: {message}, at {}\n", place(finding))
}

fn fixed(findings: &[Finding]) -> String {
    let line = |finding: &Finding| brief(&format!("**{}** ", finding.trend.unwrap_or_default()), finding);
    let list = within(OTHERS, findings.iter().map(line));
    if list.is_empty() { list } else { format!("#### Fixed or eased\n\n{list}") }
}

fn points(change: &Change) -> String {
    let edits = edit::edits(change);
    let rows = within(POINTS, edits.iter().map(|edit| row(cells(edit))));
    let table = table(&["Points", "Change", "tok/s/GPU", "TPOT", "Headroom", "GPU-hours"], []) + &rows;
    match edits.len() {
        0 => String::new(),
        1..=5 => format!("#### Points\n\n{table}"),
        _ => folded(&format!("The {} that differ", counted(change.differing(), "point")), table),
    }
}

fn cells(edit: &Edit) -> Vec<String> {
    let sweeps = few(edit.sweeps().iter().map(|sweep| escape(&clipped(sweep, 200))), 4);
    let moved = |(it, used): &(&Difference, Use)| {
        format!("{} {}{}", code(&clipped(&it.name, 100)), it.values(&code), used.remark())
    };
    let mut what = few(edit.differences.iter().map(moved), DIFFERENCES);
    what.extend(what.is_empty().then(|| edit.kind.into()));
    let hours = edit.gpu_hours().map(|hours| format!("{hours:.1}"));
    let figures = edit.figures().into_iter().chain([hours]).map(Option::unwrap_or_default);
    [sweeps.join("<br>"), what.join("<br>")].into_iter().chain(figures).collect()
}

/// The first items that fit in so many bytes, and a count of the rest.
fn within(most: usize, items: impl Iterator<Item = String>) -> String {
    let (mut text, mut left_out) = (String::new(), 0);
    for item in items {
        if left_out == 0 && text.len() + item.len() <= most {
            text += &item;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 { format!("{text}\nAnd {left_out} more; the text format lists all.\n") } else { text }
}

fn folded(title: &str, body: String) -> String {
    if body.is_empty() {
        body
    } else {
        format!("<details><summary>{title}</summary>\n\n{body}\n</details>\n")
    }
}
