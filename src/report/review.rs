//! What `plan` makes of an existing sweep.

use indexmap::IndexMap;

use super::plan::legend;
use super::plan::summary::{self, paragraphs};
use super::terminal::labelled;
use super::{BOLD, Table, counted, first_few, names, paint};
use crate::document::{Advice, Gap, NextRun, PointId, Review, ReviewFigures, ReviewedPoint};
use crate::wording::signed;

/// The decision, its main risks and the points. With `why`, also what they are compared by.
pub fn text(review: &Review, why: bool) -> String {
    let mut sweeps: IndexMap<String, Table> = IndexMap::new();
    for (index, point) in review.points.iter().enumerate() {
        let header = ["point", "GPUs", "conc"].into_iter().chain(titles(why)).chain(["verdict"]);
        let name = names::name(&PointId { conc: None, ..point.id.clone() });
        let mut row = vec![
            numbered(index),
            point.figures.gpus.to_string(),
            point.id.conc.unwrap_or_default().to_string(),
        ];
        row.extend(cells(point.figures, why));
        row.push(verdict(point, numbered));
        sweeps.entry(name).or_insert_with(|| Table::new(header)).row(row);
    }
    let edits = edits(review);
    let mut parts = vec![
        labelled("", &decision(review, edits.len())),
        summary::risks(&review.risks, &review.assumptions, why),
    ];
    parts.extend(sweeps.iter().map(|(name, table)| format!("{}\n{}", paint(BOLD, name), table.text())));
    parts.push(review.gaps.iter().map(|it| labelled("add:  ", &gap(it, numbered))).collect());
    parts.push(edits.iter().map(|edit| labelled("edit: ", edit)).collect());
    parts.extend(names::skipped(names::reasons(&review.skipped)));
    parts.push(super::results::text(review.results.as_ref()).trim_start().into());
    parts.extend(review.next.as_deref().map(|runs| next(runs, why)));
    parts.extend(sweeps.values().next().filter(|_| why).map(legend));
    paragraphs(parts)
}

fn titles(why: bool) -> impl Iterator<Item = &'static str> {
    let speeds = ["tok/s/GPU", "tok/s/user", "p90 interactivity"].into_iter();
    speeds.chain(why.then_some("end to end")).chain(["GPU-hours"])
}

fn cells(figures: ReviewFigures, why: bool) -> impl Iterator<Item = String> {
    let speeds = [figures.interactivity, figures.p90_intvty].into_iter();
    let tenths = speeds.chain(why.then_some(figures.end_to_end_interactivity)).chain([figures.gpu_hours]);
    [format!("{:.0}", figures.tput_per_gpu)].into_iter().chain(tenths.map(|figure| format!("{figure:.1}")))
}

/// What to do with the sweep, what that costs and what it reaches.
fn decision(review: &Review, edits: usize) -> String {
    if review.points.is_empty() {
        return "No point has a forecast.".into();
    }
    let mut sentences = Vec::from_iter(review.next.as_deref().map(next_runs));
    let dropped: Vec<String> = review
        .points
        .iter()
        .enumerate()
        .filter(|(_, it)| it.drop)
        .map(|(index, _)| numbered(index))
        .collect();
    let (points, hours) = (counted(review.points.len(), "point"), review.gpu_hours);
    sentences.push(if dropped.is_empty() {
        format!("Keep the sweep's {points}, for {hours:.1} GPU-hours.")
    } else {
        let (dropped, saved) = (first_few(dropped, ", "), review.gpu_hours_saved);
        format!("Of the sweep's {points}, drop {dropped}: that saves {saved:.1} of {hours:.1} GPU-hours.")
    });
    if !review.gaps.is_empty() {
        let (points, hours) = (counted(review.gaps.len(), "point"), review.gpu_hours_added);
        sentences.push(format!("Add {points}, for {hours:.1} more."));
    }
    if edits > 0 {
        sentences.push(format!(
            "Make the {} below.",
            if edits == 1 { "edit".into() } else { counted(edits, "edit") }
        ));
    }
    if !review.skipped.is_empty() {
        sentences
            .push(format!("That leaves out {} with no forecast.", counted(review.skipped.len(), "point")));
    }
    let most = |figure: fn(&ReviewFigures) -> f64| {
        review.points.iter().map(|it| figure(&it.figures)).fold(0.0, f64::max)
    };
    sentences.push(format!(
        "As written, it reaches {:.0} tok/s/GPU and {:.0} tok/s/user.",
        most(|it| it.tput_per_gpu),
        most(|it| it.interactivity)
    ));
    sentences.join(" ")
}

fn next_runs(runs: &[NextRun]) -> String {
    if runs.is_empty() {
        return "Nothing more within the budget is worth its cost.".into();
    }
    let concs = first_few(runs.iter().map(|run| run.id.conc.unwrap_or_default().to_string()), ", ");
    let hours: f64 = runs.iter().map(|run| run.figures.gpu_hours).sum();
    format!("Run concurrency {concs} next, for {hours:.1} GPU-hours.")
}

fn next(runs: &[NextRun], why: bool) -> String {
    if runs.is_empty() {
        return String::new();
    }
    let mut table =
        Table::new(["run next", "conc"].into_iter().chain(titles(why)).chain(["adds to the frontier"]));
    for NextRun { id, like, is_new, figures, expected_gain } in runs {
        let name = format!("{}{}", numbered(*like), if *is_new { " at a new load" } else { "" });
        let mut row = vec![name, id.conc.unwrap_or_default().to_string()];
        row.extend(cells(*figures, why));
        row.push(format!("{:.1}%", 100.0 * expected_gain));
        table.row(row);
    }
    table.text()
}

/// Each edit once, with the points that it is for.
fn edits(review: &Review) -> Vec<String> {
    let mut edits: IndexMap<_, (Vec<String>, Vec<&Advice>)> = IndexMap::new();
    for (index, point) in review.points.iter().enumerate() {
        for advice in &point.advice {
            let (points, all) = edits.entry((edit(advice), place(advice))).or_default();
            points.push(numbered(index));
            all.push(advice);
        }
    }
    let lines = edits.into_iter().map(|((edit, place), (points, all))| {
        format!("for {}, {edit}: {}{place}", points.join(", "), effect(&all))
    });
    lines.collect()
}

fn numbered(index: usize) -> String {
    format!("#{index}")
}

/// `name` names a point of the review by its index.
pub(super) fn verdict(point: &ReviewedPoint, name: impl Fn(usize) -> String) -> String {
    let cliff = if point.past_cliff { "; past the cache cliff" } else { "" };
    let measured = if point.measured { "measured; " } else { "" };
    let verdict = match point.dominated_by.map(name) {
        Some(other) if point.drop => format!("drop: {other} beats it{cliff}"),
        Some(other) if point.past_cliff => {
            format!("keep: {other} beats it if it is past the cache cliff, as forecast")
        }
        Some(other) => format!("keep: {other} beats it, within the error"),
        None => format!("on the frontier{cliff}"),
    };
    format!("{measured}{verdict}")
}

pub(super) fn gap(Gap { between, like, conc, figures }: &Gap, name: impl Fn(usize) -> String) -> String {
    let ([fast, full], like) = (between.map(&name), name(*like));
    format!(
        "between {fast} and {full}, run the recipe of {like} at concurrency {conc}: {:.0} tok/s/GPU, {:.1} tok/s/user",
        figures.tput_per_gpu, figures.interactivity,
    )
}

pub(super) fn advice(advice: &Advice) -> String {
    format!("{}: {}{}", edit(advice), effect(&[advice]), place(advice))
}

fn edit(advice: &Advice) -> String {
    let role = if advice.role == "agg" { String::new() } else { format!("{} ", advice.role) };
    let with: String = advice.with.iter().map(|it| format!(" and {} to {}", it.setting, it.value)).collect();
    let purpose = if advice.for_safety { " so that memory lasts" } else { "" };
    format!("set {role}{} to {}{with}{purpose}", advice.setting, advice.value)
}

fn place(advice: &Advice) -> String {
    advice.at.as_ref().map(|at| format!(" ({at})")).unwrap_or_default()
}

/// From the least to the most that an edit does to its points.
fn effect(all: &[&Advice]) -> String {
    let span = |gain: fn(&Advice) -> f64, unit: &str| {
        let gains = || all.iter().map(|it| gain(it));
        let (least, most) = (signed(gains().reduce(f64::min)?, 0), signed(gains().reduce(f64::max)?, 0));
        let span = if least == most { least } else { format!("{least} to {most}") };
        (span != "0%").then(|| format!("{span} {unit}"))
    };
    let spans = [span(|it| it.tput_gain, "tok/s/GPU"), span(|it| it.interactivity_gain, "tok/s/user")];
    let spans: Vec<String> = spans.into_iter().flatten().collect();
    if spans.is_empty() { "the speed stays the same".into() } else { spans.join(", ") }
}
