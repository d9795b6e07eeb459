//! The figures of simulated runs.

use super::{Answer, Run, Subject, runs};
use crate::report::figures::axis;
use crate::report::plot::{Axis, Figure, Rule, Series, Style};
use crate::report::wording::percent;
use crate::sim::{Outcome, Percentiles};
use crate::units::Seconds;

/// With several runs, each name starts with its run's place in the answer.
pub fn figures(answers: &[Answer]) -> Vec<Figure> {
    let several = runs(answers).nth(1).is_some();
    let of_run = |(index, (subject, run)): (usize, (Subject, &Run))| {
        let prefix = if several { format!("{:03}-", index + 1) } else { String::new() };
        [batches(run), kv_use(&run.outcome), tpot(run), ttft(run)].map(|figure| Figure {
            name: format!("{prefix}{}", figure.name),
            subtitle: format!("{}, seed {}", subject.name(), run.seed),
            ..figure
        })
    };
    runs(answers).enumerate().flat_map(of_run).collect()
}

fn batches(Run { outcome, formulas, .. }: &Run) -> Figure {
    let points =
        (1..).zip(&outcome.batch_shares).map(|(seqs, share)| (f64::from(seqs), 100.0 * share)).collect();
    let rule = formulas.map(|formulas| Rule {
        label: format!("formulas, {:.1}", formulas.batch),
        at: formulas.batch,
        vertical: true,
    });
    Figure {
        name: "batch-sizes".into(),
        title: format!("A token is decoded in a batch of {:.1} sequences on average", outcome.mean_batch),
        x: axis("sequences in the batch, on the busiest rank"),
        y: axis("% of decode steps"),
        series: vec![Series { style: Style::Stack, points, ..Series::default() }],
        rules: rule.into_iter().collect(),
        ..Figure::default()
    }
}

fn kv_use(outcome @ Outcome { kv, .. }: &Outcome) -> Figure {
    let line = |label: &str, points| Series { label: label.into(), points, ..Series::default() };
    let peak = outcome.peak_kv(|at| at.running);
    let mut series =
        vec![line("running requests", kv.iter().map(|at| (at.time.0, 100.0 * at.running)).collect())];
    if kv.iter().any(|at| at.cached > 0.0) {
        let points = kv.iter().map(|at| (at.time.0, 100.0 * at.held())).collect();
        series.push(line("with cached prefixes", points));
    }
    Figure {
        name: "kv-use".into(),
        title: format!("Running requests hold up to {} of the KV pool", percent(peak)),
        x: axis("simulated seconds"),
        y: axis("% of the decode workers' KV pool"),
        series,
        ..Figure::default()
    }
}

fn tpot(run: &Run) -> Figure {
    let formulas: Vec<_> =
        run.formulas.iter().flat_map(|formulas| [formulas.tpot, formulas.tpot_p90]).collect();
    percentiles("TPOT", run.outcome.tpot, &formulas)
}

fn ttft(run: &Run) -> Figure {
    percentiles("TTFT", run.outcome.ttft, run.formulas.map(|formulas| formulas.ttft).as_slice())
}

fn percentiles(what: &str, Percentiles { p50, p90, p99 }: Percentiles, formulas: &[Seconds]) -> Figure {
    let series = |label: &str, style, times: &[Seconds]| Series {
        label: label.into(),
        style,
        points: (0..).zip(times).map(|(index, time)| (f64::from(index), time.ms())).collect(),
        ..Series::default()
    };
    Figure {
        name: what.to_lowercase(),
        title: format!("The median request has a {what} of {p50}, and one in a hundred {p99} or more"),
        x: Axis {
            categories: ["median", "p90", "p99"].map(String::from).into(),
            ..axis("percentile of requests")
        },
        y: axis(&format!("{what}, ms")),
        series: vec![
            series("simulated", Style::Stack, &[p50, p90, p99]),
            series("formulas", Style::Dots, formulas),
        ],
        ..Figure::default()
    }
}
