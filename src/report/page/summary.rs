//! The page in a few lines of Markdown, to paste into a pull request.

use super::{PAGE, Page, Risk, Section};
use crate::report::markdown::{code, escape, prose, table};
use crate::report::wording::clipped;
use crate::report::wording::few;
use crate::report::{Table, counted};

const MOST_GROUNDS: usize = 8;
const MOST_RISKS: usize = 8;
const MOST_NOTES: usize = 6;
const MOST_ROWS: usize = 12;
/// Characters of one piece of text, which a recipe can make as long as it likes.
const LONGEST: usize = 400;
const LONGEST_CELL: usize = 120;

pub fn markdown(page: &Page, command: &str) -> String {
    let headlines = page.headlines.iter().map(|(figure, label)| escape(&format!("{label}: {figure}")));
    let risk = |Risk { severity, name, message, details, .. }: &Risk| {
        let kept = details.iter().filter(|(term, _)| ["Fix", "Where"].contains(term));
        let details: String = kept.map(|(term, text)| format!("<br>{term}: {}", sentence(text))).collect();
        format!("**{}** {}: {}{details}", severity.name(), code(name), sentence(message))
    };
    let first = page.sections.first();
    let parts = [
        format!("### {}: {}", page.kind, escape(&clipped(&page.title, LONGEST))),
        format!("**{}**", sentence(&page.decision)),
        list(&page.grounds, MOST_GROUNDS, |text| sentence(text)),
        headlines.collect::<Vec<_>>().join(" · "),
        format!("#### Risks\n\n{}: {}.", sentence(&page.coverage), page.tally()),
        list(&page.risks, MOST_RISKS, risk),
        if page.evidence.sentences.is_empty() { String::new() } else { "#### Evidence".into() },
        list(&page.evidence.sentences, MOST_GROUNDS, |text| sentence(text)),
        first.and_then(|it| Some(folded(it, it.tables.first()?))).unwrap_or_default(),
        format!("The figures and assumptions are in {}, made with {}", code(PAGE), code(command)),
    ];
    paragraphs(parts) + "\n"
}

fn sentence(text: &str) -> String {
    prose(&clipped(text, LONGEST))
}

fn list<T>(items: &[T], most: usize, show: impl Fn(&T) -> String) -> String {
    let lines = few(items.iter().map(show), most).into_iter().map(|line| format!("- {line}"));
    lines.collect::<Vec<_>>().join("\n")
}

fn folded(Section { heading, notes, .. }: &Section, points: &Table) -> String {
    let header: Vec<&str> = points.header().iter().map(String::as_str).collect();
    let row = |cells: &Vec<String>| cells.iter().map(|cell| escape(&clipped(cell, LONGEST_CELL))).collect();
    let rest = points.rows().len().saturating_sub(MOST_ROWS);
    let parts = [
        format!("<details><summary>Details</summary>\n\n{}", escape(&clipped(heading, LONGEST))),
        table(&header, points.rows().iter().take(MOST_ROWS).map(row)).trim_end().into(),
        if rest > 0 { format!("and {}", counted(rest, "more row")) } else { String::new() },
        list(notes, MOST_NOTES, |(term, text)| format!("{}: {}", escape(term), sentence(text))),
        "</details>".into(),
    ];
    paragraphs(parts)
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
