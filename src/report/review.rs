//! What `plan` makes of an existing sweep.

use indexmap::IndexMap;

use super::terminal::{assumed, labelled};
use super::{BOLD, Table, counted, names, paint};
use crate::document::{Advice, Gap, NextRun, PointId, Review, ReviewedPoint};

pub fn text(review: &Review) -> String {
    let mut sweeps: IndexMap<String, Table> = IndexMap::new();
    for (index, point) in review.points.iter().enumerate() {
        let figures = point.figures;
        let header = ["point", "GPUs", "conc", "tok/s/GPU", "tok/s/user", "GPU-hours", "verdict"];
        let name = names::name(&PointId { conc: None, ..point.id.clone() });
        sweeps.entry(name).or_insert_with(|| Table::new(header)).row([
            numbered(index),
            figures.gpus.to_string(),
            point.id.conc.unwrap_or_default().to_string(),
            format!("{:.0}", figures.tput_per_gpu),
            format!("{:.1}", figures.interactivity),
            format!("{:.1}", figures.gpu_hours),
            verdict(point, numbered),
        ]);
    }
    let mut parts: Vec<String> =
        sweeps.iter().map(|(name, table)| format!("{}\n{}", paint(BOLD, name), table.text())).collect();
    parts.push(review.gaps.iter().map(|it| labelled("gap: ", &gap(it, numbered))).collect());
    let advised = review.points.iter().enumerate().flat_map(|(index, point)| {
        point.advice.iter().map(move |it| labelled(&format!("{}: ", numbered(index)), &advice(it)))
    });
    parts.push(advised.collect());
    parts.extend(names::skipped(names::reasons(&review.skipped)));
    parts.push(assumed(&review.assumptions));
    parts.push(format!(
        "{:.1} GPU-hours; dropping {} saves {:.1}, and filling {} costs {:.1}\n",
        review.gpu_hours,
        counted(review.points.iter().filter(|point| point.drop).count(), "point"),
        review.gpu_hours_saved,
        counted(review.gaps.len(), "gap"),
        review.gpu_hours_added,
    ));
    parts.push(super::results::text(review.results.as_ref()).trim_start().into());
    parts.extend(review.next.as_deref().map(next));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn next(runs: &[NextRun]) -> String {
    if runs.is_empty() {
        return "Nothing more within the budget is worth its cost.\n".into();
    }
    let mut table =
        Table::new(["run next", "conc", "tok/s/GPU", "tok/s/user", "GPU-hours", "adds to the frontier"]);
    for NextRun { id, like, is_new, figures, expected_gain } in runs {
        table.row([
            format!("{}{}", numbered(*like), if *is_new { " at a new load" } else { "" }),
            id.conc.unwrap_or_default().to_string(),
            format!("{:.0}", figures.tput_per_gpu),
            format!("{:.1}", figures.interactivity),
            format!("{:.1}", figures.gpu_hours),
            format!("{:.1}%", 100.0 * expected_gain),
        ]);
    }
    table.text()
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
    format!(
        "set {} {} to {}{}{}: throughput {:+.0}%, interactivity {:+.0}%{}",
        advice.role,
        advice.setting,
        advice.value,
        String::from_iter(advice.with.iter().map(|edit| format!(" and {} to {}", edit.setting, edit.value))),
        if advice.for_safety { " so that memory lasts" } else { "" },
        100.0 * advice.tput_gain,
        100.0 * advice.interactivity_gain,
        advice.at.as_ref().map(|at| format!(" ({at})")).unwrap_or_default(),
    )
}
