//! Simulated runs for reading: one in full, or a row for each.

use super::{Answer, Formulas, Run, Subject, measures, runs};
use crate::report::terminal::{assumed, labelled};
use crate::report::wording::percent;
use crate::report::{BOLD, Table, paint, point_names};
use crate::sim::KvSample;
use crate::sim::{Outcome, Percentiles};

/// With `before`, the answers without and with a change.
pub fn text(before: Option<&[Answer]>, answers: &[Answer]) -> String {
    let titled = |title, answers| format!("{}\n{}", paint(BOLD, title), text(None, answers));
    if let Some(before) = before {
        return format!("{}\n{}", titled("Before the change", before), titled("After the change", answers));
    }
    let shown = match runs(answers).collect::<Vec<_>>().as_slice() {
        [] => None,
        [(subject, run)] => Some(one_run(*subject, run)),
        many => Some(many_runs(many)),
    };
    let assumed = assumed(runs(answers).flat_map(|(_, run)| &run.assumptions));
    let shown = shown.map(|shown| shown + &assumed);
    let points = answers.iter().filter_map(|answer| match answer {
        (Subject::Point(id), Err(error)) => Some((*id, error)),
        _ => None,
    });
    let rows = answers.iter().filter_map(|answer| match answer {
        (Subject::Row(row), Err(error)) => Some(labelled("skipped ", &format!("row {}: {error}", row.id))),
        _ => None,
    });
    shown.into_iter().chain(point_names::skipped_text(points)).chain(rows).collect::<Vec<_>>().join("\n")
}

/// The simulated figures that the formulas have too, each with the formulas' own.
fn compared(run: &Run) -> impl Iterator<Item = (String, String)> {
    let formulas =
        run.formulas.into_iter().flat_map(Formulas::figures).map(|(_, figure)| format!("{figure:.1}"));
    let simulated = measures(&run.outcome).into_iter().take(5).map(|(_, figure)| format!("{figure:.1}"));
    simulated.zip(formulas.chain(std::iter::repeat("-".into())))
}

fn one_run(subject: Subject, run: &Run) -> String {
    let Outcome { requests, duration, ttft, tpot, steps, hits, in_flight, latency, .. } = &run.outcome;
    let mut table = Table::new(["", "simulated", "formulas"]);
    let titles = ["tokens/s a GPU", "median TPOT, ms", "p90 TPOT, ms", "median TTFT, ms", "decode batch"];
    for (title, (simulated, formula)) in titles.into_iter().zip(compared(run)) {
        table.row([title.into(), simulated, formula]);
    }
    let spread = |Percentiles { p50, p90, p99 }: &Percentiles| format!("median {p50}, p90 {p90}, p99 {p99}");

    let [full, piecewise, eager, loss, gpu, host, ideal] =
        [steps.full, steps.piecewise, steps.eager, run.outcome.padding_loss, hits.gpu, hits.host, hits.ideal]
            .map(percent);
    let lines = [
        (
            "requests",
            format!(
                "{requests} in {:.0} s; on average {in_flight:.1} in flight, for {latency} each",
                duration.0
            ),
        ),
        ("TTFT", spread(ttft)),
        ("TPOT", spread(tpot)),
        ("interactivity", format!("{:.1} tokens/s a user at p90, end to end", run.outcome.p90_interactivity)),
        ("batches", batches(&run.outcome.batch_shares)),
        ("steps", format!("{full} full graph, {piecewise} piecewise, {eager} eager")),
        ("padding", format!("{loss} of decode time")),
        (
            "KV pool",
            format!(
                "at most {} running, {} with cached prefixes",
                percent(run.outcome.peak_kv(|at| at.running)),
                percent(run.outcome.peak_kv(KvSample::held))
            ),
        ),
        (
            "cache hits",
            format!("{gpu} of prompt tokens on the GPU and {host} on the host, of a possible {ideal}"),
        ),
        ("preemptions", run.outcome.preemptions.to_string()),
    ];
    let lines = lines.map(|(title, line)| labelled(&format!("{title:<15}"), &line)).concat();
    format!("{}\n\n{}\n{lines}", paint(BOLD, &format!("{}, seed {}", subject.name(), run.seed)), table.text())
}

fn batches(shares: &[f64]) -> String {
    let seen = || (1..).zip(shares).filter(|(_, share)| **share > 0.0);
    match (seen().next(), seen().last(), seen().max_by(|a, b| a.1.total_cmp(b.1))) {
        (Some((least, _)), Some((most, _)), Some((usual, share))) => {
            format!("{least} to {most} sequences, most often {usual} ({} of decode steps)", percent(*share))
        }
        _ => "no decode step".into(),
    }
}

fn many_runs(runs: &[(Subject, &Run)]) -> String {
    let mut table = Table::new([
        "point",
        "seed",
        "tokens/s a GPU",
        "TPOT ms",
        "p90 TPOT ms",
        "TTFT ms",
        "batch",
        "padding",
        "preempted",
    ]);
    for (subject, run) in runs {
        let figures = compared(run).map(|(simulated, formula)| format!("{simulated} ({formula})"));
        let losses = [percent(run.outcome.padding_loss), run.outcome.preemptions.to_string()];
        table.row([subject.name(), run.seed.to_string()].into_iter().chain(figures).chain(losses));
    }
    format!("{}\nThe formulas' figures are in brackets.\n", table.text())
}
