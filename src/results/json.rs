//! JSON rows as flat records: an array of objects, or objects one after another.

use std::sync::Arc;

use serde_json::{Deserializer, Value};

use super::{MAX_ROWS, too_many_rows};
use crate::error::{Error, Result};
use crate::source::{File, Span, json_cause};

/// Python writes these for figures that it could not compute.
const NOT_NUMBERS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];
/// No figure that is read lies deeper.
const LONGEST_PATH: usize = 80;
const MAX_VALUES: usize = 2_000_000;

pub struct Record {
    pub at: Span,
    /// The dotted path of each value.
    pub paths: Vec<String>,
    pub cells: Vec<String>,
}

/// A table's title may start with a bracket too.
pub fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let in_array = text.strip_prefix('[').map(str::trim_start);
    text.starts_with('{') || in_array.is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
}

pub fn records(file: &Arc<File>) -> Result<Vec<Record>> {
    let (text, lines) = scan(&file.text);
    if let Some(line) = lines.get(MAX_ROWS) {
        return Err(too_many_rows(&Span::new(file, *line)));
    }
    if text.bytes().filter(|byte| matches!(byte, b',' | b'[')).count() > MAX_VALUES {
        return Err(Error::at(&Span::new(file, 1), format!("the file has more than {MAX_VALUES} values")));
    }
    let mut lines = lines.into_iter();
    let mut records = Vec::new();
    for document in Deserializer::from_str(&text).into_iter() {
        let document = document.map_err(|cause| {
            Error::at(
                &Span::new(file, cause.line().max(1) as u32),
                format!("invalid JSON at column {}: {}", cause.column(), json_cause(&cause)),
            )
        })?;
        let rows = if let Value::Array(rows) = document { rows } else { vec![document] };
        for row in rows {
            if !row.is_object() {
                let cause = format!("row {} is not a JSON object", records.len() + 1);
                return Err(Error::at(&Span::new(file, 1), cause));
            }
            let at = Span::new(file, lines.next().unwrap_or(1));
            let mut record = Record { at, paths: Vec::new(), cells: Vec::new() };
            record.add(String::new(), row);
            records.push(record);
        }
    }
    Ok(records)
}

impl Record {
    fn add(&mut self, path: String, value: Value) {
        let cell = match value {
            Value::Object(_) if path.len() > LONGEST_PATH => return,
            Value::Object(fields) => {
                let dot = if path.is_empty() { "" } else { "." };
                return fields
                    .into_iter()
                    .for_each(|(key, value)| self.add(format!("{path}{dot}{key:.80}"), value));
            }
            Value::Null => return,
            Value::String(text) => text,
            other => other.to_string(),
        };
        self.paths.push(path);
        self.cells.push(cell);
    }
}

/// The text with `null` for what is not a number, and the line of each outermost object.
fn scan(text: &str) -> (String, Vec<u32>) {
    let (mut strict, mut lines) = (String::with_capacity(text.len()), Vec::new());
    let (mut line, mut depth, mut quoted, mut escaped) = (1, 0_u32, false, false);
    let mut chars = text.chars();
    loop {
        let rest = chars.as_str();
        if let Some(after) = NOT_NUMBERS.iter().find_map(|word| rest.strip_prefix(word)).filter(|_| !quoted) {
            strict.push_str("null");
            chars = after.chars();
            continue;
        }
        let Some(c) = chars.next() else { return (strict, lines) };
        match c {
            '\n' => line += 1,
            '"' if !escaped => quoted = !quoted,
            '{' if !quoted => {
                lines.extend((depth == 0).then_some(line));
                depth += 1;
            }
            '}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        strict.push(c);
    }
}
