//! How every format names a point, and lists those that have no answer.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::document::joined;
use super::terminal::labelled;
use super::wording::counted;
use super::{BOLD, Table, paint};
use crate::deployment::Scenario;
use crate::error::{Error, Result};
use crate::recipe::{Point, PointId};

pub type Answers<T> = [(Point, Result<T>)];

pub const COLUMNS: [&str; 6] = ["config", "scenario", "isl", "osl", "conc", "recipe"];

pub fn cells(id: &PointId) -> Vec<String> {
    let number = |value: Option<u32>| value.map(|value| value.to_string());
    let scenario = id.scenario.map(|scenario| match scenario {
        Scenario::Fixed => "fixed".into(),
        Scenario::Agentic => "agentic".into(),
    });
    let cells =
        [id.config.clone(), scenario, number(id.isl), number(id.osl), number(id.conc), id.recipe.clone()];
    cells.map(Option::unwrap_or_default).into()
}

/// The point's sweep: its config and workload.
pub fn sweep(id: &PointId) -> String {
    let name = id.config.as_deref().or(id.recipe.as_deref()).unwrap_or("command line");
    match (id.scenario, id.isl.zip(id.osl)) {
        (_, Some((isl, osl))) => format!("{name}, {isl} in and {osl} out"),
        (Some(Scenario::Agentic), None) => format!("{name}, agentic"),
        _ => name.into(),
    }
}

pub fn name(id: &PointId) -> String {
    names([id]).concat()
}

/// A line for each sweep, with its concurrencies.
pub fn names<'a>(ids: impl IntoIterator<Item = &'a PointId>) -> Vec<String> {
    let mut sweeps: IndexMap<String, BTreeSet<u32>> = IndexMap::new();
    for id in ids {
        sweeps.entry(sweep(id)).or_default().extend(id.conc);
    }
    let line = |(sweep, concs): (String, BTreeSet<u32>)| match concs.is_empty() {
        true => sweep,
        false => format!("{sweep}, conc {}", concs.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")),
    };
    sweeps.into_iter().map(line).collect()
}

pub fn answered<T>(answers: &Answers<T>) -> impl Iterator<Item = (&PointId, &T)> {
    answers.iter().filter_map(|(point, answer)| Some((&point.id, answer.as_ref().ok()?)))
}

fn unanswered<T>(answers: &Answers<T>) -> impl Iterator<Item = (&PointId, &Error)> {
    answers.iter().filter_map(|(point, answer)| Some((&point.id, answer.as_ref().err()?)))
}

pub fn skipped_json<'a>(skipped: impl Iterator<Item = (&'a PointId, &'a Error)>) -> Value {
    skipped.map(|(id, reason)| joined(json!(id), json!({ "reason": reason.to_string() }))).collect()
}

/// A paragraph for each reason.
pub fn skipped_text<'a>(skipped: impl Iterator<Item = (&'a PointId, &'a Error)>) -> Vec<String> {
    let mut reasons: IndexMap<String, Vec<&PointId>> = IndexMap::new();
    skipped.for_each(|(id, reason)| reasons.entry(reason.to_string()).or_default().push(id));
    let paragraph = |(reason, ids): (String, Vec<&PointId>)| {
        let title = paint(BOLD, &format!("skipped {}", counted(ids.len(), "point")));
        let sweeps: String = names(ids).iter().map(|line| labelled("  ", line)).collect();
        format!("{title}: {}\n{sweeps}", super::safe(&reason))
    };
    reasons.into_iter().map(paragraph).collect()
}

/// Each answer under its point's name, then the points that have none.
pub fn text<T>(answers: &Answers<T>, describe: impl Fn(&T) -> String) -> String {
    let parts =
        answered(answers).map(|(id, answer)| format!("{}\n{}", paint(BOLD, &name(id)), describe(answer)));
    parts.chain(skipped_text(unanswered(answers))).collect::<Vec<_>>().join("\n")
}

pub fn json<T>(answers: &Answers<T>, describe: impl Fn(&T) -> Value) -> String {
    let points: Value = answered(answers).map(|(id, answer)| joined(json!(id), describe(answer))).collect();
    super::json(json!({ "points": points, "skipped": skipped_json(unanswered(answers)) }))
}

/// A row for each point without an answer, with the reason in the last column.
pub fn add_errors<T>(table: &mut Table, answers: &Answers<T>) {
    for (id, reason) in unanswered(answers) {
        let mut cells = cells(id);
        cells.resize(table.columns() - 1, String::new());
        table.row(cells.into_iter().chain([reason.to_string()]));
    }
}
