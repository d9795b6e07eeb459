//! Reading our own YAML files: a schema number first, then the content, with errors that name the line.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::source::{File, Span};

/// The version of every file format that this release writes.
pub const SCHEMA: u32 = 1;

pub fn parse<T: DeserializeOwned>(file: &Arc<File>) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        schema: Option<u32>,
    }

    let located = |error: serde_yaml::Error| {
        let line = error.location().map_or(1, |place| place.line());
        Error::at(&Span::new(file, u32::try_from(line).unwrap_or(1)), error.to_string())
    };
    // The usual spelling spares a second pass over the file.
    if file.text.lines().any(|line| line.strip_prefix("schema: ").is_some_and(|n| n.parse() == Ok(SCHEMA))) {
        return serde_yaml::from_str(&file.text).map_err(located);
    }
    let top = Span::new(file, 1);
    match serde_yaml::from_str::<Header>(&file.text).map_err(located)?.schema {
        Some(SCHEMA) => serde_yaml::from_str(&file.text).map_err(located),
        Some(other) => {
            Err(Error::at(&top, format!("schema {other} is not one that this release reads ({SCHEMA})")))
        }
        None => Err(Error::at(&top, format!("the file needs `schema: {SCHEMA}`"))),
    }
}

/// The first line that holds `words` outside a comment, else the first of the file.
pub fn line_with(file: &Arc<File>, words: &str) -> Span {
    let holds = |line: &str| line.split('#').next().is_some_and(|content| content.contains(words));
    Span::new(
        file,
        (1..).zip(file.text.lines()).find(|(_, line)| holds(line)).map_or(1, |(number, _)| number),
    )
}

/// The first line that starts with this key, else the first that holds it.
pub fn line_with_key(file: &Arc<File>, key: &str) -> Span {
    let start = format!("{key}:");
    let found = (1..).zip(file.text.lines()).find(|(_, line)| line.trim_start().starts_with(&start));
    found.map_or_else(|| line_with(file, key), |(number, _)| Span::new(file, number))
}
