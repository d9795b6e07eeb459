//! The forecasts for a table of points that have no flags.

use super::prediction::{HEADLINE, headline};
use super::terminal::labelled;
use super::wording::tally;
use super::{Table, counted};
use crate::document::{RowForecast, RowForecasts};

pub fn table(document: &RowForecasts) -> Table {
    rounded(document, 3)
}

fn rounded(document: &RowForecasts, decimals: usize) -> Table {
    let marked = document.results.is_some();
    let mut table = Table::new(
        ["id"]
            .into_iter()
            .chain(HEADLINE)
            .chain(["novelty", "error", "gpu_cache_hit"])
            .chain(marked.then_some("measured")),
    );
    for RowForecast { row, answer, error } in &document.points {
        let Some(answer) = answer else {
            let blanks = vec![String::new(); HEADLINE.len() + 1];
            table.row([row.id.clone()].into_iter().chain(blanks).chain(error.clone()));
            continue;
        };
        let figures = headline(answer.speed).map(|figure| format!("{figure:.decimals$}"));
        let hit = answer.gpu_cache_hit.map(|hit| format!("{hit:.2}")).unwrap_or_default();
        table.row(
            [row.id.clone()]
                .into_iter()
                .chain(figures)
                .chain([answer.novelty.clone(), String::new(), hit])
                .chain(marked.then(|| answer.measured.to_string())),
        );
    }
    table
}

pub fn text(document: &RowForecasts) -> String {
    let answers = document.points.iter().flat_map(|point| &point.answer);
    let note = |(reason, rows)| labelled("", &format!("Extrapolated in {}: {reason}.", counted(rows, "row")));
    let mut notes: String =
        tally(answers.flat_map(|answer| &answer.extrapolation)).into_iter().map(note).collect();
    notes += &unread_columns(&document.unread_columns);
    notes += super::results::text(document.results.as_ref()).trim_start();
    format!("{}{}{notes}", rounded(document, 1).text(), if notes.is_empty() { "" } else { "\n" })
}

pub(super) fn unread_columns(names: &[String]) -> String {
    if names.is_empty() { String::new() } else { labelled("Columns that are not read: ", &names.join(", ")) }
}
