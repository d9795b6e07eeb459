//! The review of a change: what it touches, what it risks, and how the forecast moves.

use super::sweep::{Sweep, sweeps};
use super::{Page, Results, Risk, Section, first_few, whole};
use crate::check::{Change, Severity, State, Trend};
use crate::plan::profile::Profile;
use crate::recipe::{Options, Point};
use crate::report::change::{self as words, Base};
use crate::report::figures::{Topic, change as figures};
use crate::report::{Table, counted};

/// A change to a shared script can touch hundreds.
const MOST_DRAWN: usize = 3;
const MOST_ROWS: usize = 200;

/// `head` is every point of the target after the change.
pub fn page(change: &Change, base: &Base, head: Vec<Point>, options: &Options, results: Results) -> Page {
    let verdict = &change.verdict;
    let mut page = Page {
        kind: "Change review",
        title: format!("Since {}", base.name()),
        grounds: words::summary(change, base),
        coverage: format!("New or worse in the {} that it touches", counted(verdict.checked.len(), "point")),
        ..Page::default()
    };
    let counts = ["added", "changed", "removed"]
        .map(|kind| (change.count(kind).to_string(), format!("points {kind}")));
    page.headlines.extend(counts);
    page.headlines.push((whole(change.gpu_hours().ceil()), "GPU-hours to rerun".into()));
    page.heed(verdict);
    page.decision = match [Severity::Error, Severity::Warning].map(|severity| page.count(severity)) {
        [0, 0] if change.points.is_empty() => "The change alters no point.".into(),
        [0, 0] => "The change brings no new error or warning.".into(),
        [0, warnings] => format!("Weigh {} before merging this.", counted(warnings, "new warning")),
        [errors, _] => format!("Do not merge this yet: fix {} first.", counted(errors, "new error")),
    };
    if !change.known.is_empty() {
        let rules =
            change.known.iter().map(|it| format!("{} ({})", it.fault.message, it.fault.severity.name()));
        let rules = crate::report::terminal::tally(rules).into_keys().collect();
        page.risks.push(Risk::note("already in the base", first_few(rules, "; ")));
    }
    let mut touched = touched(change, head);
    let undrawn = touched.split_off(MOST_DRAWN.min(touched.len()));
    if !undrawn.is_empty() {
        page.grounds.push(format!(
            "Figures are drawn for {MOST_DRAWN} of the {} sweeps that it touches; choose others with `--config KEY`.",
            MOST_DRAWN + undrawn.len()
        ));
    }
    if !change.points.is_empty() || !change.fixed.is_empty() {
        page.sections.push(edits(change));
    }
    for sweep in &touched {
        let Some((mut section, after, _)) = sweep.section(options, results) else { continue };
        let before = Profile::of_sweep(&as_in_base(sweep, change), results.catalog, options);
        let drawn = figures::before_and_after(&before, &after, &sweep.name);
        if !drawn.is_empty() {
            section
                .topics
                .insert(0, Topic { heading: "Before and after", figures: drawn, missing: Vec::new() });
        }
        page.sections.push(section);
        page.disclose(&[&after], results.catalog);
    }
    page.finished()
}

fn holds(sweep: &Sweep, state: &Option<State>) -> bool {
    state.as_ref().is_some_and(|state| Sweep::name_of(&state.point.id) == sweep.name)
}

/// Those with the gravest new findings first.
fn touched(change: &Change, head: Vec<Point>) -> Vec<Sweep> {
    let states = change.points.iter().flat_map(|point| [&point.before, &point.after]).flatten();
    let ids = states.map(|state| &state.point.id).chain(&change.verdict.checked);
    let names: std::collections::HashSet<String> = ids.map(Sweep::name_of).collect();
    let mut touched = sweeps(head.into_iter().filter(|point| names.contains(&Sweep::name_of(&point.id))));
    touched.sort_by_cached_key(|sweep| {
        let findings = &change.verdict.findings;
        let first =
            findings.iter().position(|it| it.points.iter().any(|(id, _)| Sweep::name_of(id) == sweep.name));
        first.unwrap_or(findings.len())
    });
    touched
}

/// The sweep with the change undone.
fn as_in_base(sweep: &Sweep, change: &Change) -> Vec<Point> {
    let is_new =
        |point: &&Point| change.points.iter().flat_map(|it| &it.after).any(|it| it.point.id == point.id);
    let earlier = change.points.iter().filter(|it| holds(sweep, &it.before)).flat_map(|it| &it.before);
    sweep.points.iter().filter(|point| !is_new(point)).chain(earlier.map(|it| &it.point)).cloned().collect()
}

fn edits(change: &Change) -> Section {
    let mut table = Table::new(["change", "points", "what differs", "tok/s/GPU", "TPOT", "headroom"]);
    let groups = words::groups(change);
    for group in groups.iter().take(MOST_ROWS) {
        let differences =
            group.differences.iter().map(|it| format!("{}: {}", it.name, it.values(&str::to_owned)));
        let figures = [group.throughput(), group.tpot(), group.headroom()].map(|it| it.unwrap_or("-".into()));
        let cells =
            [group.kind.into(), first_few(group.sweeps(), "; "), first_few(differences.collect(), "; ")];
        table.row(cells.into_iter().chain(figures));
    }
    let rest = (groups.len() > MOST_ROWS).then(|| {
        (
            "more".into(),
            format!("`check --base` lists the other {}.", counted(groups.len() - MOST_ROWS, "edit")),
        )
    });
    let fixed = change.fixed.iter().map(|it| {
        (
            it.trend.map_or("", Trend::name).into(),
            format!("`{}`: {} ({})", it.rule.name, it.fault.message, it.fault.at),
        )
    });
    Section {
        heading: "What changed".into(),
        tables: Vec::from_iter((!groups.is_empty()).then_some(table)),
        notes: rest.into_iter().chain(fixed).collect(),
        ..Section::default()
    }
}
