//! Simulated runs as JSON and as CSV.

use super::{Answer, Formulas, Run, Subject, measures, runs};
use crate::error::Result;
use crate::report::document::joined;
use crate::report::document::object;
use crate::report::{Table, point_names};
use crate::sim::Outcome;
use serde_json::{Value, json};

fn counts(seed: u64, outcome: &Outcome) -> [(&'static str, u64); 3] {
    [("seed", seed), ("requests", outcome.requests), ("preemptions", outcome.preemptions)]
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
        [counts, object(measures(outcome)), details].into_iter().fold(subject.json(), joined)
    };
    let skipped = answers.iter().filter_map(|(subject, runs)| {
        Some(joined(subject.json(), json!({"reason": runs.as_ref().err()?.to_string()})))
    });
    crate::report::json(
        json!({"points": runs(answers).map(point).collect::<Value>(), "skipped": skipped.collect::<Value>()}),
    )
}

pub fn csv(answers: &[Answer]) -> Result<String> {
    let blank = Outcome::default();
    let formula_columns = Formulas::default().figures().map(|(name, _)| format!("formula_{name}"));
    let mut header =
        answers.first().map_or(&point_names::COLUMNS[..], |(subject, _)| subject.columns()).to_vec();
    header.extend(counts(0, &blank).map(|(name, _)| name));
    header.extend(measures(&blank).map(|(name, _)| name));
    header.extend(formula_columns.iter().map(String::as_str).chain(["error"]));
    let mut table = Table::new(header);
    for (subject, runs) in answers {
        for Run { seed, outcome, formulas, .. } in runs.iter().flatten() {
            let figures =
                measures(outcome).into_iter().chain(formulas.iter().flat_map(|formulas| formulas.figures()));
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
