//! A fit's errors and rows, as JSON.

use super::{FIGURES, Report, point};
use crate::error::Error;
use crate::fit::study::{Score, Study, Validation};
use serde_json::{Map, Value, json};

impl Report<'_> {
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
        crate::report::json(json!({
            "rows": fitted.len(), "source": calibration.source, "out": self.written,
            "before": by_figure(*before), "after": by_figure(*after), "intervals": calibration.intervals,
            "cross_validation": validations.iter().map(validation_json).collect::<Value>(),
            "backtest": self.backtest, "not_held_out": self.not_held_out,
            "memory": self.corrections.iter().map(super::corrections::json).collect::<Value>(),
            "worst": worst.collect::<Value>(), "dropped": dropped.collect::<Value>(),
        }))
    }
}

fn validation_json(Validation { holdout, overall, slices, .. }: &Validation) -> Value {
    let score = |Score { rows, accuracy, inside }: &Score| {
        crate::report::document::joined(
            json!({"rows": rows, "inside_interval": inside}),
            by_figure(*accuracy),
        )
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
