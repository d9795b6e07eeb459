//! The review of a change: what it touches, what it risks, and how the forecast moves.

use indexmap::{IndexMap, IndexSet};

use super::sweep::Sweep;
use super::{Page, Risk, Section, whole};
use crate::Severity;
use crate::document::{Change, Check, Difference};
use crate::report::edit::{self, Edit, NOT_MODELLED, Use};
use crate::report::figures::Topic;
use crate::report::plot::Figure;
use crate::report::wording::{clipped, few, sizes};
use crate::report::{Table, change as words, counted, first_few};

const MOST_ROWS: usize = 200;
/// The edits that stand under the decision, and the settings that each of them or the title names.
const LEADING: usize = 3;
const LONGEST_NAME: usize = 80;
/// Characters of a setting's two values. Longer ones stand only in the table of settings.
const LONGEST_VALUES: usize = 40;

/// `drawn` are the first of the `touched` sweeps, each with its figures of before and after.
pub fn page(check: &Check, change: &Change, drawn: Vec<(Sweep, Vec<Figure>)>, touched: usize) -> Page {
    let edits = edit::edits(change);
    let mut grounds = lead(&edits);
    grounds.extend(words::scope(change));
    grounds.extend(
        (!change.fixed.is_empty())
            .then(|| format!("It fixes, eases or removes {}.", counted(change.fixed.len(), "finding"))),
    );
    let mut page = Page {
        kind: "Change review",
        title: title(change, &edits),
        grounds,
        coverage: format!("New or worse in the {} that it touches", counted(check.checked.len(), "point")),
        ..Page::default()
    };
    let counts = change.by_kind().map(|(kind, points)| {
        (points.len().to_string(), format!("{} {kind}", if points.len() == 1 { "point" } else { "points" }))
    });
    page.headlines.extend(counts);
    page.headlines.push((whole(change.gpu_hours), "GPU-hours to rerun".into()));
    let drawn_count = drawn.len();
    let drawn: Vec<_> = drawn.into_iter().filter(|(sweep, _)| !sweep.is_empty()).collect();
    let named: Vec<_> = drawn.iter().map(|(sweep, _)| (sweep.name.as_str(), &sweep.charted)).collect();
    page.disclose(&named, &check.findings);
    page.heed(check);
    page.decision = match [Severity::Error, Severity::Warning].map(|severity| page.count(severity)) {
        [0, 0] if change.differing() == 0 => "The change alters no point.".into(),
        [0, 0] => "The change brings no new error or warning.".into(),
        [0, warnings] => format!("Weigh {} before merging this.", counted(warnings, "new warning")),
        [errors, _] => format!("Do not merge this yet: fix {} first.", counted(errors, "new error")),
    };
    if !change.known.is_empty() {
        let rules = change.known.iter().map(|it| format!("{} ({})", it.message, it.severity.name()));
        let rules = crate::report::wording::tally(rules).into_keys();
        page.risks.push(Risk::note("already in the base", first_few(rules, "; ")));
    }
    if change.differing() > 0 || !change.fixed.is_empty() {
        page.sections.push(what_changed(change, &edits));
    }
    if touched > drawn_count {
        page.grounds.push(format!(
            "Figures are drawn for {drawn_count} of the {touched} sweeps that it touches; choose others with `--config KEY`."
        ));
    }
    for (sweep, figures) in drawn {
        let mut section = sweep.section();
        if !figures.is_empty() {
            section.topics.insert(0, Topic { heading: "Before and after", figures, missing: Vec::new() });
        }
        page.sections.push(section);
    }
    page.finished()
}

/// The entries, and then the foremost settings and the points that come and go.
fn title(change: &Change, edits: &[Edit]) -> String {
    let names: IndexSet<&str> = edits.iter().filter_map(Edit::entry).collect();
    let subject = match Vec::from_iter(names).as_slice() {
        _ if edits.is_empty() => return "No point changes".into(),
        [] => "The recipe".into(),
        [only] => clipped(only, LONGEST_NAME),
        [first, rest @ ..] => format!("{} and {} more", clipped(first, LONGEST_NAME), rest.len()),
    };
    let settings = settings(edits);
    let names: IndexSet<String> = settings.keys().map(|(difference, _)| short_name(difference)).collect();
    let altered = match settings.first() {
        Some(((only, _), _)) if settings.len() == 1 && is_brief(only) => Some(brief(only, "")),
        Some(_) => {
            let names = few(names.into_iter(), LEADING - 1).join(", ").replace(", and ", " and ");
            Some(format!("changes {names}"))
        }
        None => None,
    };
    let counts = [("adds", &change.added), ("removes", &change.removed)];
    let counts = counts.into_iter().filter(|(_, points)| !points.is_empty());
    let counts = counts.map(|(verb, points)| format!("{verb} {}", counted(points.len(), "point")));
    format!("{subject}: {}", Vec::from_iter(altered.into_iter().chain(counts)).join("; "))
}

/// With its role, but without dashes or the flag that holds it.
fn short_name(Difference { name, .. }: &Difference) -> String {
    let short = match name.split_once("--") {
        Some((role, flag)) => format!("{role}{}", flag.split_once('.').map_or(flag, |(_, key)| key)),
        None => name.clone(),
    };
    clipped(&short, LONGEST_NAME)
}

fn is_brief(difference: &Difference) -> bool {
    difference.values(&str::to_owned).chars().count() <= LONGEST_VALUES
}

/// Its name between two marks, and its values unless they are long.
fn brief(difference: &Difference, mark: &str) -> String {
    let values = if is_brief(difference) { difference.values(&str::to_owned) } else { "changed".into() };
    format!("{mark}{}{mark} {values}", short_name(difference))
}

/// Its first few differences, or else its kind.
fn leading(edit: &Edit, mark: &str) -> String {
    if edit.differences.is_empty() {
        return edit.kind.into();
    }
    few(edit.differences.iter().map(|(it, _)| brief(it, mark)), LEADING).join("; ")
}

/// A sentence for each of the first edits. Those of one entry that read alike share it.
fn lead(edits: &[Edit]) -> Vec<String> {
    let mut alike: IndexMap<_, Vec<&Edit>> = IndexMap::new();
    for edit in edits {
        alike.entry((edit.entry(), leading(edit, "`"))).or_default().push(edit);
    }
    let sentence = |((_, what), edits): (&(Option<&str>, String), &Vec<&Edit>)| {
        let (first, rest) = edits.split_first()?;
        let edit = rest.iter().fold((*first).clone(), |all, other| all.joined(other));
        let forecast = edit.forecast().map(|figures| format!(" Forecast: {figures}.")).unwrap_or_default();
        Some(format!("{}: {what}.{forecast}", first_few(edit.sweeps(), "; ")))
    };
    let mut sentences: Vec<String> = alike.iter().take(LEADING).filter_map(sentence).collect();
    if alike.len() > LEADING {
        sentences.push(format!("\"What changed\" lists all {} edits.", edits.len()));
    }
    sentences
}

/// Each difference once, with the numbers of the edits that have it. Those that figures use come first.
fn settings<'a>(edits: &[Edit<'a>]) -> IndexMap<(&'a Difference, Use), Vec<u32>> {
    let mut settings: IndexMap<_, Vec<u32>> = IndexMap::new();
    for (edit, number) in edits.iter().zip(1..) {
        for difference in &edit.differences {
            settings.entry(*difference).or_default().push(number);
        }
    }
    settings.sort_by_cached_key(|(_, used), _| *used);
    settings
}

fn what_changed(change: &Change, edits: &[Edit]) -> Section {
    let mut table = Table::new(["edit", "points", "change", "tok/s/GPU", "TPOT", "headroom"]);
    for (edit, number) in edits.iter().take(MOST_ROWS).zip(1..) {
        let figures = edit.figures().map(|it| it.unwrap_or("-".into()));
        let cells = [number.to_string(), first_few(edit.sweeps(), "; "), leading(edit, "")];
        table.row(cells.into_iter().chain(figures));
    }
    let (settings, mut listed) =
        (settings(edits), Table::new(["setting", "change", "in the forecast", "edits"]));
    for ((difference, used), numbers) in settings.iter().take(MOST_ROWS) {
        let used = match used {
            Use::Modelled => "read",
            Use::Other => "-",
            Use::Unmodelled => NOT_MODELLED,
        };
        let name = clipped(&difference.name, LONGEST_NAME);
        listed.row([name, difference.values(&str::to_owned), used.into(), sizes(numbers)]);
    }
    let is_cut = edits.len().max(settings.len()) > MOST_ROWS;
    let rest =
        is_cut.then(|| ("more".into(), format!("A table has {MOST_ROWS} rows; `check --base` lists all.")));
    let fixed = change.fixed.iter().map(|it| {
        (it.trend.unwrap_or_default().into(), format!("`{}`: {} ({})", it.rule, it.message, it.at))
    });
    Section {
        heading: "What changed".into(),
        tables: [table, listed].into_iter().filter(|table| !table.rows().is_empty()).collect(),
        notes: rest.into_iter().chain(fixed).collect(),
        ..Section::default()
    }
}
