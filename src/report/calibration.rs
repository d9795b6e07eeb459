//! What `calibrate` found: errors before and after, the worst rows, and the rows that it dropped.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::plot::{Axis, Figure, Series, Style};
use super::terminal::{counted, labelled, tally};
use super::{BOLD, Table, paint};
use crate::error::Error;
use crate::fit::memory::Correction;
use crate::fit::study::{Accuracy, Errors, Score, Study, Validation};
use crate::fit::validation::Holdout;
use crate::fit::{Miss, Sample};
use crate::plan::backtest::Backtest;
use crate::results::Pools;

pub const FIGURE_NAME: &str = "accuracy";
/// JSON key and title.
const FIGURES: [(&str, &str); 3] = [("throughput", "throughput"), ("tpot", "TPOT"), ("ttft", "TTFT")];
const MOST_CAUSES: usize = 12;

pub struct Report<'a> {
    pub study: &'a Study<'a>,
    pub backtest: Backtest,
    pub dropped: &'a [Error],
    /// Asked for, but the rows are all of one group.
    pub not_held_out: &'a [Holdout],
    pub corrections: &'a [Correction],
    pub written: Option<String>,
}

fn subject(holdout: Holdout) -> &'static str {
    match holdout {
        Holdout::Layout => "layout",
        Holdout::ModelAndGpu => "model and GPU pair",
    }
}

fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share))
}

fn quantiles(errors: Option<Errors>) -> [String; 2] {
    [errors.map(|errors| errors.median), errors.map(|errors| errors.p90)].map(percent)
}

fn section(title: &str, table: &Table) -> String {
    format!("\n{}\n{}", paint(BOLD, title), table.text())
}

impl Report<'_> {
    pub fn text(&self) -> String {
        let Study { before, after, fitted, validations, .. } = self.study;
        let mut errors = Table::new(["", "rows", "median before", "p90", "median after", "p90"]);
        for (((_, title), before), after) in FIGURES.into_iter().zip(*before).zip(*after) {
            let rows = after.map_or(0, |errors| errors.rows).to_string();
            errors.row([[title.into(), rows], quantiles(before), quantiles(after)].concat());
        }
        let mut text: String = self.corrections.iter().map(super::corrections::text).collect();
        text += &format!("Fitted {}, dropped {}.\n", counted(fitted.len(), "row"), self.dropped.len());
        text += &section("Error on the fitted rows", &errors);
        text.extend(validations.iter().map(validation_text));
        text += &backtest_text(self.backtest);
        text.extend(self.not_held_out.iter().map(|holdout| {
            format!("\nAll rows are of one {}, so none can be held out.\n", subject(*holdout))
        }));
        text += &section("Worst rows, forecast against measured", &worst_table(&self.study.worst));
        if !self.dropped.is_empty() {
            text += &section("Dropped", &dropped_table(self.dropped));
        }
        let end = match &self.written {
            Some(path) => format!("Wrote {path}; load it with --calibration."),
            None => "Pass --out FILE to keep this calibration.".into(),
        };
        format!("{text}\n{}", labelled("", &end))
    }

    pub fn json(&self) -> String {
        let Study { calibration, before, after, fitted, worst, validations } = self.study;
        let worst = worst.iter().map(|(sample, miss)| {
            json!({
                "file": sample.at.path(), "line": sample.at.line, "point": point(sample),
                "forecast_over_measured": by_figure(miss.logs.map(|log| log.map(f64::exp))),
            })
        });
        let dropped = self.dropped.iter().map(|Error { cause, at, .. }| {
            let at = at.as_ref();
            json!({"file": at.map(|at| at.path()), "line": at.map(|at| at.line), "reason": cause})
        });
        super::json(json!({
            "rows": fitted.len(), "source": calibration.source, "out": self.written,
            "before": by_figure(*before), "after": by_figure(*after), "intervals": calibration.intervals,
            "cross_validation": validations.iter().map(validation_json).collect::<Value>(),
            "backtest": self.backtest, "not_held_out": self.not_held_out,
            "memory": self.corrections.iter().map(super::corrections::json).collect::<Value>(),
            "worst": worst.collect::<Value>(), "dropped": dropped.collect::<Value>(),
        }))
    }
}

fn backtest_text(Backtest { coverage, drafting }: Backtest) -> String {
    let coverage = coverage.map(|c| {
        let [ours, third, hindsight] = [c.by_forecast, c.every_third, c.with_hindsight].map(|share| percent(Some(share)));
        format!(
            "On {}, choosing a third of the points by these forecasts keeps {ours} of the area under the measured \
             frontier; every third point keeps {third}, and choosing with hindsight {hindsight}.",
            counted(c.sweeps, "sweep")
        )
    });
    let drafting = drafting.map(|d| {
        let (points, ours, always) = (counted(d.pairs, "point"), 100.0 * d.by_forecast, 100.0 * d.always_drafting);
        format!("On {points} run both ways, drafting only where the forecast says so loses {ours:.2}% of throughput; always drafting loses {always:.2}%.")
    });
    coverage.into_iter().chain(drafting).map(|text| format!("\n{}", labelled("", &text))).collect()
}

fn validation_text(Validation { holdout, overall, slices, .. }: &Validation) -> String {
    let mut table =
        Table::new(["", "", "rows", "throughput", "p90", "TPOT", "p90", "TTFT", "p90", "in 80% interval"]);
    let mut add = |facet: &str, name: &str, score: &Score| {
        let cells = [facet.into(), name.into(), score.rows.to_string()].into_iter();
        table.row(cells.chain(score.accuracy.into_iter().flat_map(quantiles)).chain([percent(score.inside)]));
    };
    add("all", "", overall);
    for (facet, scores) in slices.iter().filter(|(_, scores)| scores.len() > 1) {
        scores.iter().for_each(|(name, score)| add(facet, name, score));
    }
    section(&format!("Median and p90 error with each {} held out", subject(*holdout)), &table)
}

fn validation_json(Validation { holdout, overall, slices, .. }: &Validation) -> Value {
    let score = |Score { rows, accuracy, inside }: &Score| {
        super::document::joined(json!({"rows": rows, "inside_interval": inside}), by_figure(*accuracy))
    };
    let slices = slices.iter().map(|(facet, scores)| {
        let scores: Map<_, _> = scores.iter().map(|(name, one)| (name.to_string(), score(one))).collect();
        (facet.to_string(), scores.into())
    });
    json!({"holdout": holdout, "overall": score(overall), "by": slices.collect::<Map<_, _>>()})
}

fn by_figure(values: [impl serde::Serialize; 3]) -> Value {
    FIGURES
        .iter()
        .zip(values)
        .map(|((key, _), value)| (key.to_string(), json!(value)))
        .collect::<Map<_, _>>()
        .into()
}

fn point(Sample { point, system, .. }: &Sample) -> String {
    let deployment = &system.deployment;
    let apart = if matches!(point.pools, Pools::Disaggregated { .. }) { " disagg" } else { "" };
    let load = point.lengths.map_or("agentic".into(), |(isl, osl)| format!("{isl}/{osl}"));
    let (model, gpu) = (&deployment.model.name, &deployment.gpu.name);
    format!("{model} {}x{gpu} {}{apart} {load} c{}", deployment.gpus(), deployment.engine, point.conc)
}

fn worst_table(worst: &[(&Sample, Miss)]) -> Table {
    let mut table = Table::new(["row", "point"].into_iter().chain(FIGURES.map(|(_, title)| title)));
    for (sample, miss) in worst {
        let ratios = miss.logs.map(|log| log.map_or("-".into(), |log| format!("{:.2}x", log.exp())));
        table.row([sample.at.to_string(), point(sample)].into_iter().chain(ratios));
    }
    table
}

fn dropped_table(dropped: &[Error]) -> Table {
    let mut causes = tally(dropped.iter().map(|error| &error.cause));
    causes.sort_by(|_, a, _, b| b.cmp(a));
    let mut table = Table::new(["rows", "first", "why"]);
    for (cause, rows) in causes.iter().take(MOST_CAUSES) {
        let first = dropped.iter().find(|error| error.cause == **cause).and_then(|error| error.at.as_ref());
        table.row([rows.to_string(), first.map(ToString::to_string).unwrap_or_default(), cause.to_string()]);
    }
    if causes.len() > MOST_CAUSES {
        let rest: usize = causes.values().skip(MOST_CAUSES).sum();
        table.row([rest.to_string(), String::new(), "other causes, which --format json lists".into()]);
    }
    table
}

/// Predicted against measured throughput: held out if any row was, else fitted.
pub fn figure(study: &Study) -> Figure {
    let (rows, [errors, ..], how): (Vec<_>, Accuracy, _) = match study.validations.first() {
        Some(Validation { holdout, held, overall, .. }) => (
            held.iter().map(|held| (held.sample, held.miss)).collect(),
            overall.accuracy,
            format!("each forecast without its {}", subject(*holdout)),
        ),
        None => (study.fitted.clone(), study.after, "forecast by the calibration fitted to them".into()),
    };
    let mut kinds: BTreeMap<_, Vec<(f64, f64)>> = BTreeMap::new();
    for (sample, Miss { logs: [log, ..], .. }) in rows {
        let kind = match (sample.point.lengths, sample.is_disaggregated()) {
            (Some(_), false) => (0, "aggregated"),
            (Some(_), true) => (1, "disaggregated"),
            (None, _) => (2, "agentic"),
        };
        if let Some((measured, log)) = sample.measured.tput_per_gpu.zip(log) {
            kinds.entry(kind).or_default().push((measured, measured * log.exp()));
        }
    }
    let measured = kinds.values().flatten().map(|(measured, _)| *measured);
    let ends = [measured.clone().reduce(f64::min), measured.reduce(f64::max)];
    let diagonal = Series {
        label: "exact forecast".into(),
        style: Style::Dashed,
        points: ends.into_iter().flatten().map(|end| (end, end)).collect(),
        colour: Some(11),
        ..Series::default()
    };
    let dots = kinds.into_iter().map(|((colour, label), points)| Series {
        label: label.into(),
        style: Style::Dots,
        points,
        colour: Some(colour),
        ..Series::default()
    });
    let axis = |what: &str| Axis { label: format!("{what} tokens/s per GPU"), log: true, ..Axis::default() };
    let [median, p90] = quantiles(errors);
    Figure {
        name: FIGURE_NAME.into(),
        title: format!("Throughput error is {median} at the median and {p90} at p90"),
        subtitle: format!("{}, {how}", counted(errors.map_or(0, |errors| errors.rows), "result")),
        x: axis("measured"),
        y: axis("predicted"),
        series: dots.chain([diagonal]).collect(),
        ..Figure::default()
    }
}
