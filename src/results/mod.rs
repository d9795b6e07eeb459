//! Readers of results, logs and traces. A file's content says which format it has, whatever its name.

mod evidence;
mod fields;
mod inferencex;
mod job_log;
mod json;
mod row;
mod sessions;
mod sheet;
mod startup_log;
mod table;
#[cfg(test)]
mod tests;
mod timings;
mod trace;

use std::sync::Arc;

pub use evidence::{Outcome, Witness};
use fields::Fields;
pub use job_log::{Failure, JobLog};
pub use row::{Described, Figures, Offloading, Pools, RecipeName, Row, Shape};
pub use sessions::{Conversation, Turn};
use sheet::Sheet;
pub use startup_log::{Logged, StartupLog};
pub use timings::TimedStep;
#[cfg(any(test, fuzzing))]
pub use trace::parse as parse_traces;
pub use trace::read_traces;

use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::source::{File, Span};

const MAX_ROWS: usize = 500_000;

fn too_many_rows(at: &Span) -> Error {
    Error::at(at, format!("the file has more than {MAX_ROWS} rows"))
}

/// Every point with its measurements.
pub fn read(file: &Arc<File>, catalog: &Catalog) -> Result<Vec<Row>> {
    Reader { catalog, with_figures: true }.rows(file)
}

/// The points alone, so that a faulty measurement spoils nothing.
pub fn read_points(file: &Arc<File>, catalog: &Catalog) -> Result<Vec<Row>> {
    Reader { catalog, with_figures: false }.rows(file)
}

/// The columns of a table that are not read. Other formats have many fields of their own, and list none.
pub fn unread_columns(file: &Arc<File>) -> Vec<String> {
    let Ok(Sheet { names: titles, .. }) = Sheet::read(file) else { return Vec::new() };
    let (Naming::Table, names) = columns(&titles) else { return Vec::new() };
    names.into_iter().filter(|name| !name.is_empty() && !table::is_read(name)).collect()
}

/// Whose names the titles are, and the fields that they stand for. A column of our own name wins over its other names.
fn columns(titles: &[String]) -> (Naming, Vec<String>) {
    let has = |name: &str| titles.iter().any(|title| title == name);
    if has("hardware") && !has("gpu") {
        return (Naming::InferenceX, titles.iter().map(|title| inferencex::name_of_column(title)).collect());
    }
    let ours = |title: &String| {
        Some(table::column(title)).filter(|name| !has(name)).unwrap_or(title.replace([' ', '-'], "_"))
    };
    (Naming::Table, titles.iter().map(ours).collect())
}

/// Whose names a record's fields have.
#[derive(Clone, Copy)]
enum Naming {
    Table,
    InferenceX,
}

struct Reader<'a> {
    catalog: &'a Catalog,
    with_figures: bool,
}

impl Reader<'_> {
    fn rows(&self, file: &Arc<File>) -> Result<Vec<Row>> {
        let rows = if json::is_json(&file.text) { self.json_rows(file)? } else { self.sheet_rows(file)? };
        match rows.is_empty() {
            true => Err(Error::at(&Span::new(file, 1), "the file has no rows")),
            false => Ok(rows),
        }
    }

    fn json_rows(&self, file: &Arc<File>) -> Result<Vec<Row>> {
        let row = |(index, json::Record { at, paths, cells }): (usize, json::Record)| {
            let names: Vec<String> = paths.iter().map(|path| inferencex::name_of_path(path)).collect();
            let cells = cells.iter().map(String::as_str).collect();
            self.row(
                index,
                Naming::InferenceX,
                &Fields { names: &names, cells, decimal_comma: false, at: &at },
            )
        };
        Ok(json::records(file)?.into_iter().enumerate().map(row).collect())
    }

    fn sheet_rows(&self, file: &Arc<File>) -> Result<Vec<Row>> {
        let Sheet { at, names: titles, records, decimal_comma } = Sheet::read(file)?;
        let (naming, names) = columns(&titles);
        let needed = match naming {
            Naming::InferenceX => inferencex::NEEDED_COLUMNS,
            Naming::Table => table::NEEDED_COLUMNS,
        };
        if let Some(name) =
            needed.iter().find(|name| !names.iter().chain(&titles).any(|known| known == *name))
        {
            return Err(Error::at(&at, format!("the table has no `{name}` column")));
        }
        let row = |(index, record): (usize, &sheet::Record)| {
            let fields =
                Fields { names: &names, cells: record.cells.iter().collect(), decimal_comma, at: &record.at };
            let row = self.row(index, naming, &fields);
            match record.fault {
                Some(fault) => Row { point: Err(Error::at(&record.at, fault)), ..row },
                None => row,
            }
        };
        Ok(records.iter().enumerate().map(row).collect())
    }

    fn row(&self, index: usize, naming: Naming, fields: &Fields) -> Row {
        let point = match naming {
            Naming::Table => table::describe(fields),
            Naming::InferenceX => inferencex::describe(fields, self.catalog),
        };
        let measured = match naming {
            _ if !self.with_figures => Ok(Figures::default()),
            Naming::Table => table::figures(fields),
            Naming::InferenceX => inferencex::figures(fields),
        };
        Row {
            id: fields.text("id").map_or_else(|| (index + 1).to_string(), String::from),
            at: fields.at.clone(),
            measured: measured.clone().unwrap_or_default(),
            point: measured.and(point),
        }
    }
}
