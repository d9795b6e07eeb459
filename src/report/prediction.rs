//! A point's ledgers, step time and forecast.

use super::terminal::{assumed, labelled};
use super::what_if::{self, Figures};
use super::wording::duration;
use super::{Table, explanation, ledger, names};
use crate::document::{Forecast, GpuMemory, PredictedPoint, PredictedWorkers, Predictions, Speed, Start};

pub(super) const HEADLINE: [&str; 6] =
    ["tput_per_gpu", "tput_low", "tput_high", "tpot_ms", "tpot_p90_ms", "ttft_ms"];

pub(super) fn headline(speed: Speed) -> [f64; 6] {
    [speed.tput_per_gpu, speed.tput_low, speed.tput_high, speed.tpot_ms, speed.tpot_p90_ms, speed.ttft_ms]
}

pub fn text(document: &Predictions) -> String {
    let points = document.points.iter().map(|point| {
        let working = point.explanation.as_ref().map(explanation::text).unwrap_or_default();
        (&point.id, point_text(point) + &working)
    });
    names::text(points, &document.skipped)
        + &super::results::text(document.results.as_ref())
        + &what_if::text(document.before.as_deref(), document, figures)
}

fn point_text(point: &PredictedPoint) -> String {
    let mut text = labelled("", &format!("{} on {} x {}", point.checkpoint, point.gpus, point.gpu));
    text += &assumed(&point.assumptions);
    text += &start(&point.start);
    if !point.unread.is_empty() {
        text += &labelled("unread: ", &point.unread.join(", "));
    }
    text.extend(point.workers.iter().map(workers_text));
    let Some(forecast) = &point.forecast else {
        if point.id.conc.is_some() && point.start.start_reason.is_some() {
            return text + "\nNo forecast: it is not expected to start; `check` says what to change.\n";
        }
        return text + "\nNo forecast: it needs `--conc`, and workers that prefill and decode.\n";
    };
    text += &forecast_text(forecast, point.measured);
    text.extend(
        point
            .extrapolation
            .iter()
            .map(|reason| labelled("caution     ", &format!("an extrapolation: {reason}"))),
    );
    text
}

/// Nothing for a point that starts.
pub(super) fn start(Start { starts, start_reason }: &Start) -> String {
    start_reason
        .as_ref()
        .map(|reason| labelled("starts: ", &format!("{}: {reason}", starts.name())))
        .unwrap_or_default()
}

/// "experts 168.4 + sharded 11.9", without the terms that are no larger than `least`.
fn sum_of(terms: &[(&str, f64)], least: f64) -> String {
    let shown = terms.iter().filter(|(_, term)| *term > least);
    shown.map(|(name, term)| format!("{name} {term:.1}")).collect::<Vec<_>>().join(" + ")
}

fn remark(title: &str, memory: &GpuMemory) -> String {
    const ROUNDS_TO_NOTHING: f64 = 0.05;
    let (weights, late) = (memory.weight_parts_gib, memory.late_parts_gib);
    let weights = [
        ("experts", weights.experts),
        ("padding", weights.padding),
        ("sharded", weights.sharded),
        ("replicated", weights.replicated),
        ("vision", weights.vision),
        ("draft", weights.draft),
    ];
    let late = [("workspace", late.workspace), ("long_context", late.long_context), ("scores", late.scores)];
    match title {
        ledger::WEIGHTS => sum_of(&weights, ROUNDS_TO_NOTHING),
        ledger::LATE => sum_of(&late, ROUNDS_TO_NOTHING),
        ledger::KV if memory.terms.kv_gib < 0.0 => "the budget is overshot".into(),
        ledger::KV => format!("holds {} tokens", memory.kv_tokens),
        ledger::HEADROOM => format!(
            "give or take {:.1}: {:.0}% risk of running out",
            memory.headroom_spread_gib,
            100.0 * memory.risk
        ),
        _ => String::new(),
    }
}

fn workers_text(PredictedWorkers { role, count, layout, memory, host }: &PredictedWorkers) -> String {
    let mut table = Table::new([&format!("{role}, {count} x {layout}"), "GiB a GPU", ""]);
    for (title, gib) in ledger::titled(memory.terms) {
        table.row([title.into(), format!("{gib:.1}"), remark(title, memory)]);
    }
    table.row(["GPU memory".into(), format!("{:.1}", memory.total_gib)]);
    let mut text = format!("\n{}", table.text());
    if memory.corrected {
        text += "These figures are corrected by a start-up log of this model and GPU.\n";
    }
    if let Some((limit, left)) = host.limit_gib.zip(host.left_gib)
        && host.pools_gib > 0.0
    {
        text += &format!(
            "Host pools take {:.0} GiB of a node's {limit:.0} GiB, and leave {left:.0} GiB.\n",
            host.pools_gib
        );
    }
    text
}

fn forecast_text(forecast: &Forecast, measured: bool) -> String {
    let Forecast { speed, step_ms: step, batch, in_flight, acceptance_length, interactivity, .. } = *forecast;
    let Speed { tput_per_gpu, tput_low, tput_high, .. } = speed;
    let parts = [
        ("dense", step.dense),
        ("experts", step.experts),
        ("attention", step.attention),
        ("collectives", step.collectives),
        ("draft", step.draft),
        ("overhead", step.overhead),
    ];
    let step = duration(parts.iter().map(|(_, ms)| ms).sum());
    let [tpot, p90, ttft, stall] =
        [speed.tpot_ms, speed.tpot_p90_ms, speed.ttft_ms, forecast.stall_ms].map(duration);
    let basis =
        if measured { "measured".into() } else { format!("80% interval {tput_low:.0} to {tput_high:.0}") };
    let lines = [
        ("step", format!("{step} = {}", sum_of(&parts, 0.0))),
        (
            "batch",
            format!(
                "{batch:.1} sequences that gain {acceptance_length:.2} tokens a step; {in_flight:.1} requests in flight"
            ),
        ),
        ("TPOT", format!("{tpot}, p90 {p90}; prefills stall each token {stall}")),
        ("speed", speeds(interactivity, speed.p90_intvty, forecast.end_to_end_interactivity)),
        ("TTFT", format!("{ttft}, with {:.0}% of prefixes cached", 100.0 * forecast.cache_hit)),
        ("throughput", format!("{tput_per_gpu:.0} tokens/s a GPU ({basis})")),
        ("limited by", forecast.limit.into()),
    ];
    format!("\n{}", lines.map(|(title, line)| labelled(&format!("{title:<12}"), &line)).concat())
}

/// The three speeds of a user, each under its own name.
pub(super) fn speeds(median: f64, p90: f64, end_to_end: f64) -> String {
    format!("{median:.0} tok/s/user; p90 interactivity {p90:.0}; end to end {end_to_end:.0}")
}

fn figures(document: &Predictions) -> Figures<'_> {
    let mut figures = Figures::new(document.points.iter().map(|point| &point.id), &document.skipped);
    for PredictedPoint { id, start, workers, forecast, .. } in &document.points {
        figures.add(id, "starts", start.starts.name().into());
        for PredictedWorkers { role, memory, host, .. } in workers {
            for (title, gib) in ledger::titled(memory.terms) {
                figures.add(id, format!("{role} {title}"), format!("{gib:.1} GiB"));
            }
            figures.add(id, format!("{role} risk"), format!("{:.0}%", 100.0 * memory.risk));
            figures.add(id, format!("{role} host pools"), format!("{:.0} GiB", host.pools_gib));
        }
        if let Some(Forecast { speed, limit, .. }) = forecast {
            figures.add(id, "tokens/s a GPU", format!("{:.0}", speed.tput_per_gpu));
            figures.add(id, "TPOT", duration(speed.tpot_ms));
            figures.add(id, "TTFT", duration(speed.ttft_ms));
            figures.add(id, "limited by", limit.to_string());
        }
    }
    figures
}

/// A row for each point.
pub fn table(document: &Predictions) -> Table {
    let marked = document.results.is_some();
    let mut table = Table::new(
        names::COLUMNS.into_iter().chain(HEADLINE).chain(marked.then_some("measured")).chain(["error"]),
    );
    for point in &document.points {
        let figures = point.forecast.iter().flat_map(|forecast| headline(forecast.speed));
        let mark = (marked && point.forecast.is_some()).then(|| point.measured.to_string());
        table.row(
            names::cells(&point.id)
                .into_iter()
                .chain(figures.map(|figure| format!("{figure:.2}")))
                .chain(mark),
        );
    }
    names::add_errors(&mut table, &document.skipped);
    table
}
