//! What simulated runs measured, beside what the formulas say.

use serde_json::{Value, json};

use super::document::joined;
use super::prediction::object;
use super::terminal::labelled;
use super::{BOLD, Table, paint, point_names};
use crate::cost::forecast::Forecast;
use crate::error::Result;
use crate::recipe::PointId;
use crate::results::Row;
use crate::sim::{Outcome, Percentiles};
use crate::units::Seconds;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Point(&'a PointId),
    Row(&'a Row),
}

pub struct Run {
    pub seed: u64,
    pub outcome: Outcome,
    pub formulas: Option<Formulas>,
    pub assumptions: Vec<String>,
}

/// The part of a forecast that a simulation measures too.
#[derive(Clone, Copy, Default)]
pub struct Formulas {
    pub(super) tput_per_gpu: f64,
    pub(super) tpot: Seconds,
    pub(super) tpot_p90: Seconds,
    pub(super) ttft: Seconds,
    pub(super) batch: f64,
}

/// A run for each seed.
pub type Answer<'a> = (Subject<'a>, Result<Vec<Run>>);

impl Formulas {
    pub fn new(forecast: &Forecast) -> Self {
        let Forecast { tput_per_gpu, tpot, tpot_p90, ttft, .. } = *forecast;
        Self { tput_per_gpu, tpot, tpot_p90, ttft, batch: forecast.typical.batch }
    }

    fn figures(self) -> [(&'static str, f64); 5] {
        [
            ("tput_per_gpu", self.tput_per_gpu),
            ("tpot_ms", self.tpot.ms()),
            ("tpot_p90_ms", self.tpot_p90.ms()),
            ("ttft_ms", self.ttft.ms()),
            ("batch", self.batch),
        ]
    }
}

impl Subject<'_> {
    pub(super) fn name(self) -> String {
        match self {
            Self::Point(id) => point_names::name(id),
            Self::Row(row) => format!("row {}", row.id),
        }
    }

    fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Point(_) => &point_names::COLUMNS,
            Self::Row(_) => &["id"],
        }
    }

    fn cells(self) -> Vec<String> {
        match self {
            Self::Point(id) => point_names::cells(id),
            Self::Row(row) => vec![row.id.clone()],
        }
    }

    fn json(self) -> Value {
        match self {
            Self::Point(id) => json!(id),
            Self::Row(row) => json!({"id": row.id, "line": row.at.line}),
        }
    }
}

pub(super) fn runs<'a>(answers: &'a [Answer<'a>]) -> impl Iterator<Item = (Subject<'a>, &'a Run)> {
    answers.iter().flat_map(|(subject, runs)| runs.iter().flatten().map(|run| (*subject, run)))
}

fn counts(seed: u64, outcome: &Outcome) -> [(&'static str, u64); 3] {
    [("seed", seed), ("requests", outcome.requests), ("preemptions", outcome.preemptions)]
}

/// The first five are those of [`Formulas::figures`].
fn figures(outcome: &Outcome) -> [(&'static str, f64); 19] {
    let Outcome { ttft, tpot, steps, hits, .. } = outcome;
    [
        ("tput_per_gpu", outcome.tput_per_gpu),
        ("tpot_ms", tpot.p50.ms()),
        ("tpot_p90_ms", tpot.p90.ms()),
        ("ttft_ms", ttft.p50.ms()),
        ("batch", outcome.mean_batch),
        ("tpot_p99_ms", tpot.p99.ms()),
        ("ttft_p90_ms", ttft.p90.ms()),
        ("ttft_p99_ms", ttft.p99.ms()),
        ("p90_interactivity", outcome.p90_interactivity),
        ("latency_ms", outcome.latency.ms()),
        ("in_flight", outcome.in_flight),
        ("full_steps", steps.full),
        ("piecewise_steps", steps.piecewise),
        ("eager_steps", steps.eager),
        ("padding_loss", outcome.padding_loss),
        ("gpu_cache_hit", hits.gpu),
        ("host_cache_hit", hits.host),
        ("ideal_cache_hit", hits.ideal),
        ("duration_s", outcome.duration.0),
    ]
}

pub fn json(answers: &[Answer]) -> String {
    let point = |(subject, Run { seed, outcome, formulas, assumptions }): (Subject, &Run)| {
        let kv = outcome
            .kv
            .iter()
            .map(|at| json!({"time_s": at.time.0, "running": at.running, "cached": at.cached}));
        let details = json!({
            "formulas": formulas.map(|formulas| object(formulas.figures())),
            "batch_shares": outcome.batch_shares, "kv": kv.collect::<Value>(), "assumptions": assumptions,
        });
        let counts = Value::from_iter(counts(*seed, outcome));
        [counts, object(figures(outcome)), details].into_iter().fold(subject.json(), joined)
    };
    let skipped = answers.iter().filter_map(|(subject, runs)| {
        Some(joined(subject.json(), json!({"reason": runs.as_ref().err()?.to_string()})))
    });
    super::json(
        json!({"points": runs(answers).map(point).collect::<Value>(), "skipped": skipped.collect::<Value>()}),
    )
}

pub fn csv(answers: &[Answer]) -> Result<String> {
    let blank = Outcome::default();
    let formula_columns = Formulas::default().figures().map(|(name, _)| format!("formula_{name}"));
    let mut header =
        answers.first().map_or(&point_names::COLUMNS[..], |(subject, _)| subject.columns()).to_vec();
    header.extend(counts(0, &blank).map(|(name, _)| name));
    header.extend(figures(&blank).map(|(name, _)| name));
    header.extend(formula_columns.iter().map(String::as_str).chain(["error"]));
    let mut table = Table::new(header);
    for (subject, runs) in answers {
        for Run { seed, outcome, formulas, .. } in runs.iter().flatten() {
            let figures =
                figures(outcome).into_iter().chain(formulas.iter().flat_map(|formulas| formulas.figures()));
            let counts = counts(*seed, outcome).map(|(_, count)| count.to_string());
            table.row(
                subject
                    .cells()
                    .into_iter()
                    .chain(counts)
                    .chain(figures.map(|(_, figure)| format!("{figure:.4}"))),
            );
        }
        if let Err(error) = runs {
            let mut cells = subject.cells();
            cells.resize(table.columns() - 1, String::new());
            table.row(cells.into_iter().chain([error.to_string()]));
        }
    }
    table.csv()
}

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
    let assumed = super::terminal::assumed(runs(answers).flat_map(|(_, run)| &run.assumptions));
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
    let simulated = figures(&run.outcome).into_iter().take(5).map(|(_, figure)| format!("{figure:.1}"));
    simulated.zip(formulas.chain(std::iter::repeat("-".into())))
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn one_run(subject: Subject, run: &Run) -> String {
    let Outcome { requests, duration, ttft, tpot, steps, hits, in_flight, latency, kv, .. } = &run.outcome;
    let mut table = Table::new(["", "simulated", "formulas"]);
    let titles = ["tokens/s a GPU", "median TPOT, ms", "p90 TPOT, ms", "median TTFT, ms", "decode batch"];
    for (title, (simulated, formula)) in titles.into_iter().zip(compared(run)) {
        table.row([title.into(), simulated, formula]);
    }
    let spread = |Percentiles { p50, p90, p99 }: &Percentiles| format!("median {p50}, p90 {p90}, p99 {p99}");
    let peak = |share: &dyn Fn(f64, f64) -> f64| {
        percent(kv.iter().map(|at| share(at.running, at.cached)).fold(0.0, f64::max))
    };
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
                peak(&|running, _| running),
                peak(&|running, cached| running + cached)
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
