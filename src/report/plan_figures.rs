//! A plan's figures.

use super::plot::{Axis, Figure, Rule, Series, Style};
use crate::cost::gpu_memory::Ledger;
use crate::plan::{Plan, PlannedPoint};
use crate::units::Bytes;

/// More lines than this cannot be told apart.
const MOST_LINES: usize = 6;

pub fn figures(plan: &Plan, subject: &str) -> Vec<Figure> {
    let Some(heaviest) = plan.points.last() else { return Vec::new() };
    let drafts = plan.points.iter().any(|point| point.drafts.len() > 1).then(|| speedup(plan));
    let figures = [Some(frontier(plan)), drafts, Some(memory(plan)), Some(padding(heaviest))];
    figures.into_iter().flatten().map(|figure| Figure { subtitle: subject.into(), ..figure }).collect()
}

fn axis(label: &str) -> Axis {
    Axis { label: label.into(), from_zero: true, ..Axis::default() }
}

fn frontier(plan: &Plan) -> Figure {
    let mut series: Vec<Series> = Vec::new();
    for PlannedPoint { conc, tuned, .. } in &plan.points {
        let label = format!("{}, with its 80% interval", tuned.settings.layout);
        if !series.iter().any(|line| line.label == label) {
            series.push(Series { label: label.clone(), ..Series::default() });
        }
        let (x, y, spread) =
            (tuned.forecast.interactivity(), tuned.forecast.tput_per_gpu, tuned.assessment.interval);
        for line in series.iter_mut().filter(|line| line.label == label) {
            line.points.push((x, y));
            line.band.push((x, y / spread, y * spread));
            line.notes.push(format!("c{conc}"));
        }
    }
    let ends =
        plan.points.first().zip(plan.points.last()).map(|(a, b)| (&a.tuned.forecast, &b.tuned.forecast));
    let title = ends.map(|(light, heavy)| {
        let (gain, loss) =
            (heavy.tput_per_gpu / light.tput_per_gpu, light.interactivity() / heavy.interactivity());
        format!("Load buys {gain:.1}x the throughput and makes each user {loss:.1}x slower")
    });
    Figure {
        name: "frontier".into(),
        title: title.unwrap_or_default(),
        x: axis("median tokens/s per user"),
        y: axis("tokens/s per GPU, input and output"),
        series,
        ..Figure::default()
    }
}

fn speedup(plan: &Plan) -> Figure {
    let last = plan.points.len() - 1;
    let stride = last.div_ceil(MOST_LINES - 1).max(1);
    let shown = plan.points.iter().enumerate().filter(|(i, _)| (last - i).is_multiple_of(stride) || *i == 0);
    let line = |(_, point): (usize, &PlannedPoint)| Series {
        label: format!("concurrency {}", point.conc),
        points: point.drafts.iter().map(|option| (option.draft_len.into(), option.speedup)).collect(),
        ..Series::default()
    };
    let best = |point: &PlannedPoint| point.drafts.iter().map(|option| option.speedup).fold(1.0, f64::max);
    let (light, heavy) = (&plan.points[0], &plan.points[last]);
    Figure {
        name: "draft-speedup".into(),
        title: format!(
            "Drafting gives up to {:.1}x at concurrency {} and {:.1}x at {}",
            best(light),
            light.conc,
            best(heavy),
            heavy.conc
        ),
        x: axis("draft length, tokens"),
        y: axis("tokens/s per user, end to end, against no drafting"),
        series: shown.map(line).collect(),
        rules: vec![Rule { label: "break-even".into(), at: 1.0, vertical: false }],
        ..Figure::default()
    }
}

type Term = (&'static str, fn(&Ledger) -> Bytes);

fn memory(plan: &Plan) -> Figure {
    const TERMS: [Term; 7] = [
        ("routed experts", |l| l.weights.experts + l.weights.expert_padding),
        ("other weights", |l| l.weights.sharded + l.weights.replicated + l.weights.vision),
        ("draft", |l| l.weights.draft),
        ("KV and state", |l| l.kv),
        ("activations", |l| l.activations),
        ("graphs", |l| l.graphs),
        ("runtime and late workspaces", |l| l.context + l.runtime + l.late),
    ];
    let ledgers: Vec<&Ledger> =
        plan.points.iter().filter_map(|p| Some(&p.tuned.assessment.system.sized.first()?.ledger)).collect();
    let stack = |(label, term): Term| Series {
        label: label.into(),
        style: Style::Stack,
        points: (0..).zip(&ledgers).map(|(i, ledger)| (f64::from(i), term(ledger).gib())).collect(),
        ..Series::default()
    };
    let total = ledgers.first().map_or(Bytes::ZERO, |ledger| ledger.total);
    let least = ledgers.iter().map(|ledger| ledger.headroom).fold(total, Bytes::min);
    Figure {
        name: "memory-ledger".into(),
        title: format!("Every point leaves at least {least} of each GPU free at its peak"),
        x: Axis {
            categories: plan.points.iter().map(|point| point.conc.to_string()).collect(),
            ..axis("concurrency")
        },
        y: axis("GiB on one GPU"),
        series: TERMS.map(stack).into(),
        rules: vec![Rule { label: format!("GPU memory, {total}"), at: total.gib(), vertical: false }],
        ..Figure::default()
    }
}

fn padding(point: &PlannedPoint) -> Figure {
    let steps = |label: &str, padded: &[u32]| Series {
        label: label.into(),
        style: Style::Steps,
        points: (1..).zip(padded).map(|(seqs, tokens)| (f64::from(seqs), f64::from(*tokens))).collect(),
        ..Series::default()
    };
    let shares = (1..).zip(&point.batch_shares).map(|(seqs, share)| (f64::from(seqs), *share)).collect();
    Figure {
        name: "padding".into(),
        title: format!(
            "At concurrency {}, padding costs {:.2}% of decode time with the planned ladder and {:.2}% with the default",
            point.conc,
            100.0 * point.ladder.loss,
            100.0 * point.default_ladder.loss
        ),
        x: axis("sequences in the batch"),
        y: axis("tokens that the step runs, padding included"),
        series: vec![
            Series {
                label: "share of steps".into(),
                style: Style::Backdrop,
                points: shares,
                ..Series::default()
            },
            steps("planned ladder", &point.ladder.padded),
            steps("engine's default", &point.default_ladder.padded),
        ],
        ..Figure::default()
    }
}
