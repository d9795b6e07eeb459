//! Simulated runs for reading: one in full, or a row for each.

use super::{listed, name};
use crate::document::{Simulated, SimulatedRun, Simulations};
use crate::report::prediction::speeds;
use crate::report::terminal::{assumed, labelled};
use crate::report::wording::{duration, percent};
use crate::report::{BOLD, Table, names, paint};

pub fn text(document: &Simulations) -> String {
    let titled = |title, runs| format!("{}\n{}", paint(BOLD, title), runs_text(runs));
    match &document.before {
        Some(before) => {
            format!("{}\n{}", titled("Before the change", before), titled("After the change", document))
        }
        None => runs_text(document),
    }
}

fn runs_text(Simulations { points: runs, skipped, .. }: &Simulations) -> String {
    let shown = match runs.as_slice() {
        [] => None,
        [run] => Some(one_run(run)),
        many => Some(many_runs(many)),
    };
    let shown = shown.map(|shown| shown + &assumed(runs.iter().flat_map(|run| &run.assumptions)));
    let (mut points, mut rows) = (Vec::new(), Vec::new());
    for it in skipped {
        match &it.subject {
            Simulated::Point(id) => points.push((id, &it.reason)),
            row @ Simulated::Row(_) => {
                rows.push(labelled("skipped ", &format!("{}: {}", name(row), it.reason)))
            }
        }
    }
    shown.into_iter().chain(names::skipped(points)).chain(rows).collect::<Vec<_>>().join("\n")
}

/// The simulated figures that the formulas have too, each with the formulas' own.
fn compared(run: &SimulatedRun) -> impl Iterator<Item = (String, String)> {
    let shown = |figure: f64| format!("{figure:.1}");
    let formulas = run.formulas.into_iter().flat_map(listed).map(shown);
    listed(run.figures).map(shown).into_iter().zip(formulas.chain(std::iter::repeat("-".into())))
}

fn one_run(run: &SimulatedRun) -> String {
    let mut table = Table::new(["", "simulated", "formulas"]);
    let titles = ["tokens/s a GPU", "median TPOT, ms", "p90 TPOT, ms", "median TTFT, ms", "decode batch"];
    for (title, (simulated, formula)) in titles.into_iter().zip(compared(run)) {
        table.row([title.into(), simulated, formula]);
    }
    let spread = |times: [f64; 3]| {
        let [p50, p90, p99] = times.map(duration);
        format!("median {p50}, p90 {p90}, p99 {p99}")
    };
    let SimulatedRun { requests, duration_s, in_flight, figures, .. } = run;
    let latency = duration(run.latency_ms);
    let [full, piecewise, eager] = [run.full_steps, run.piecewise_steps, run.eager_steps].map(percent);
    let [gpu, host, ideal] = [run.gpu_cache_hit, run.host_cache_hit, run.ideal_cache_hit].map(percent);
    let [running, held] =
        [run.peak_kv(|at| at.running), run.peak_kv(|at| at.running + at.cached)].map(percent);
    let lines = [
        (
            "requests",
            format!(
                "{requests} in {duration_s:.0} s; on average {in_flight:.1} in flight, for {latency} each"
            ),
        ),
        ("TTFT", spread([figures.ttft_ms, run.ttft_p90_ms, run.ttft_p99_ms])),
        ("TPOT", spread([figures.tpot_ms, figures.tpot_p90_ms, run.tpot_p99_ms])),
        ("speed", speeds(1e3 / figures.tpot_ms, 1e3 / figures.tpot_p90_ms, run.p90_interactivity)),
        ("batches", batches(&run.batch_shares)),
        ("steps", format!("{full} full graph, {piecewise} piecewise, {eager} eager")),
        ("padding", format!("{} of decode time", percent(run.padding_loss))),
        ("KV pool", format!("at most {running} running, {held} with cached prefixes")),
        (
            "cache hits",
            format!("{gpu} of prompt tokens on the GPU and {host} on the host, of a possible {ideal}"),
        ),
        ("preemptions", run.preemptions.to_string()),
    ];
    let lines = lines.map(|(title, line)| labelled(&format!("{title:<15}"), &line)).concat();
    format!(
        "{}\n\n{}\n{lines}",
        paint(BOLD, &format!("{}, seed {}", name(&run.subject), run.seed)),
        table.text()
    )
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

fn many_runs(runs: &[SimulatedRun]) -> String {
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
    for run in runs {
        let figures = compared(run).map(|(simulated, formula)| format!("{simulated} ({formula})"));
        let losses = [percent(run.padding_loss), run.preemptions.to_string()];
        table.row([name(&run.subject), run.seed.to_string()].into_iter().chain(figures).chain(losses));
    }
    format!("{}\nThe formulas' figures are in brackets.\n", table.text())
}
