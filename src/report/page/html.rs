//! The page as one HTML file, with no scripts and nothing to fetch.

use super::evidence::Evidence;
use super::{Note, Page, Risk, Section};
use crate::Severity;
use crate::error::Result;
use crate::report::Table;
use crate::report::figures::Topic;
use crate::report::markup::escape;
use crate::report::plot::{Figure, Fit, Hotspot};

const STYLE: &str = include_str!("style.css");
/// Longer lists keep the rest folded away.
const OPEN_RISKS: usize = 6;
const OPEN_NOTES: usize = 10;
const OPEN_ROWS: usize = 20;
/// More points in one place would make a tip taller than its figure.
const MOST_TIPS: usize = 3;
/// A longer cell is a phrase, even if it starts with a number.
const LONGEST_FIGURE: usize = 20;

pub fn document(page: &Page, command: &str) -> Result<String> {
    let Page { kind, title, decision, grounds, headlines, risks, coverage, sections, assumptions, .. } = page;
    let evidence = evidence(&page.evidence);
    let [title, decision, command] = [title, decision, command].map(escape);
    let tone = risks.first().map_or(Severity::Note, |risk| risk.severity).name();
    let grounds = each(grounds, |text| format!("<p>{}</p>\n", prose(text)));
    let headlines =
        each(headlines, |(figure, label)| format!("<li><b>{}</b> {}</li>\n", escape(figure), escape(label)));
    let (coverage, tally) = (prose(coverage), page.tally());
    let risks = folded(risks, OPEN_RISKS, |risks| each(risks, risk));
    let several = sections.len() > 1;
    let sections = (1..).zip(sections).map(|(place, it)| section(place, it, several));
    let (sections, contents) = (sections.collect::<Result<String>>()?, contents(page));
    let assumptions = each(assumptions, |text| format!("<li>{}</li>\n", prose(text)));
    let version = env!("CARGO_PKG_VERSION");
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{kind}: {title}</title>
<style>
{STYLE}</style>
</head>
<body>
<main>
<header><p class="kind">{kind}</p><h1>{title}</h1></header>
<section class="decision {tone}"><h2>Decision</h2><p class="verdict">{decision}</p>
{grounds}</section>
<ul class="headlines">
{headlines}</ul>
<section id="risks"><h2>Risks</h2><p class="aside">{coverage}: {tally}.</p>
{risks}</section>
{evidence}<nav>{contents}<a href="{hash}assumptions">Assumptions</a></nav>
{sections}<section id="assumptions"><h2>Assumptions</h2>
<ul>
{assumptions}</ul>
<p>sweepcast {version} made this page with:</p>
<pre>{command}</pre>
</section>
</main>
</body>
</html>
"#,
        hash = '#'
    ))
}

fn each<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect()
}

/// Escaped, with words between backticks set as code.
fn prose(text: &str) -> String {
    let parts: Vec<String> = text.split('`').map(escape).collect();
    if parts.len().is_multiple_of(2) {
        return escape(text);
    }
    let set =
        |(index, part): (usize, String)| if index % 2 == 1 { format!("<code>{part}</code>") } else { part };
    parts.into_iter().enumerate().map(set).collect()
}

fn folded<T>(items: &[T], open: usize, show: impl Fn(&[T]) -> String) -> String {
    match items.split_at_checked(open).filter(|(_, rest)| rest.len() > 1) {
        Some((first, rest)) => show(first) + &fold(&format!("{} more", rest.len()), &show(rest)),
        None if items.is_empty() => String::new(),
        None => show(items),
    }
}

/// The body follows its `details`, since not every browser lets a style open one for print.
fn fold(name: &str, body: &str) -> String {
    format!("<details><summary>{}</summary></details><div class=\"folded\">\n{body}</div>\n", escape(name))
}

fn evidence(Evidence { sentences, tables }: &Evidence) -> String {
    if sentences.is_empty() {
        return String::new();
    }
    let sentences = each(sentences, |text| format!("<p>{}</p>\n", prose(text)));
    let tables = each(tables, |(name, rows)| fold(name, &table(rows)));
    format!("<section id=\"evidence\"><h2>Evidence</h2>\n{sentences}{tables}</section>\n")
}

fn definitions<'a>(terms: impl Iterator<Item = (&'a str, &'a String)>) -> String {
    let terms = terms.map(|(term, text)| format!("<dt>{}</dt><dd>{}</dd>\n", escape(term), prose(text)));
    format!("<dl>\n{}</dl>\n", terms.collect::<String>())
}

fn risk(Risk { severity, count, name, message, details }: &Risk) -> String {
    let (severity, name, message) = (severity.name(), escape(name), prose(message));
    let places = if *count > 1 { format!(", in {count} places") } else { String::new() };
    let details = match details.is_empty() {
        true => String::new(),
        false => definitions(details.iter().map(|(term, text)| (*term, text))),
    };
    format!(
        "<article class=\"risk {severity}\"><p class=\"tag\"><b>{severity}</b> {name}{places}</p><p>{message}</p>\n\
         {details}</article>\n"
    )
}

/// Links to the sections, or to the topics of the only one.
fn contents(page: &Page) -> String {
    let link = |id: String, text: &str| format!("<a href=\"#{id}\">{}</a>\n", escape(text));
    match page.sections.as_slice() {
        [only] => {
            (1..).zip(&only.topics).map(|(place, it)| link(format!("s1-{place}"), it.heading)).collect()
        }
        all => (1..).zip(all).map(|(place, it)| link(format!("s{place}"), &it.heading)).collect(),
    }
}

fn section(place: usize, section: &Section, several: bool) -> Result<String> {
    let heading =
        if several || section.topics.is_empty() { escape(&section.heading) } else { "The sweep".into() };
    let tables = each(&section.tables, table);
    let notes = folded(&section.notes, OPEN_NOTES, |notes: &[Note]| {
        definitions(notes.iter().map(|(term, text)| (term.as_str(), text)))
    });
    let mut html = format!("<section id=\"s{place}\"><h2>{heading}</h2>\n");
    // The first topic's figures lead, and the points that they show follow.
    let mut points = tables + &notes;
    for (Topic { heading, figures, missing }, index) in section.topics.iter().zip(1..) {
        html += &format!("<h3 id=\"s{place}-{index}\">{heading}</h3>\n");
        html += &figures.iter().map(figure).collect::<Result<String>>()?;
        html += &each(missing, |why| format!("<p class=\"aside\">{}</p>\n", escape(why)));
        html += &std::mem::take(&mut points);
    }
    Ok(html + &points + "</section>\n")
}

fn table(table: &Table) -> String {
    let is_short = |index: usize| {
        table.rows().iter().filter_map(|row| row.get(index)).all(|cell| cell.len() <= LONGEST_FIGURE)
    };
    let numeric: Vec<bool> =
        table.numeric_columns().into_iter().enumerate().map(|(index, it)| it && is_short(index)).collect();
    let row = |tag: &str, cells: &[String]| {
        let cells = cells.iter().zip(&numeric).map(|(cell, numeric)| {
            let class = match cell.split(' ').any(|word| word.len() > LONGEST_FIGURE) {
                _ if *numeric => " class=\"number\"",
                // A word that must not break could push the table off a printed page.
                true => " class=\"long\"",
                false => "",
            };
            format!("<{tag}{class}>{}</{tag}>", escape(cell))
        });
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    let header = row("th", table.header());
    folded(table.rows(), OPEN_ROWS, |rows| {
        let rows = each(rows, |cells| row("td", cells));
        format!(
            "<div class=\"scroll\" tabindex=\"0\"><table>\n<thead>{header}</thead>\n<tbody>\n{rows}</tbody></table></div>\n"
        )
    })
}

/// Laid out twice, since a wide figure shrunk to a phone's width cannot be read.
fn figure(figure: &Figure) -> Result<String> {
    let drawing = |fit| -> Result<String> {
        let (svg, hotspots) = figure.untitled_svg(fit)?;
        Ok(svg + &each(&hotspots, hotspot))
    };
    let has_tips = figure.series.iter().any(|series| !series.tips.is_empty());
    Ok(format!(
        "<figure><h4>{}</h4>\n<div class=\"wide\">{}</div>\n<div class=\"narrow\">{}</div>\n\
         <figcaption>{}{}</figcaption></figure>\n",
        escape(&figure.title),
        drawing(Fit::Wide)?,
        drawing(Fit::Narrow)?,
        escape(&figure.caption),
        if has_tips {
            " <span class=\"hint\">Hover, tap or tab to a point for its settings.</span>"
        } else {
            ""
        }
    ))
}

/// A place over the drawing, and the tip that the style shows for it, on whichever side has more room.
fn hotspot(Hotspot { left, top, width, tips }: &Hotspot) -> String {
    let card = |lines: &Vec<String>| {
        let mut lines = lines.iter().map(|line| escape(line));
        let heading = lines.next().unwrap_or_default();
        format!("<p><b>{heading}</b>{}</p>", lines.map(|line| format!("<br>{line}")).collect::<String>())
    };
    let (shown, rest) = tips.split_at(tips.len().min(MOST_TIPS));
    let more = if rest.is_empty() { String::new() } else { format!("<p>and {} more here</p>", rest.len()) };
    let spoken = escape(&shown.concat().join(". "));
    let [x, y, size] = [left, top, width].map(|share| format!("{:.2}%", 100.0 * share));
    format!(
        "<span class=\"point\" tabindex=\"0\" role=\"img\" aria-label=\"{spoken}\" \
         style=\"left:{x};top:{y};width:{size}\"></span>\
         <div class=\"tip {}\" aria-hidden=\"true\" style=\"--x:{x};top:{y}\">{}{more}</div>\n",
        if *top > 0.45 { "above" } else { "below" },
        each(shown, card)
    )
}
