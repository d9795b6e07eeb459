//! Reading our own YAML files: a schema number first, then the content, with errors that name the line.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::source::yaml::{self, Document, Node};
use crate::source::{File, Span};

/// The version of the file formats that this release writes. A calibration has its own.
pub const SCHEMA: u32 = 1;

pub fn parse<T: DeserializeOwned>(file: &Arc<File>) -> Result<T> {
    root(file)?.to_typed()
}

pub(super) fn root(file: &Arc<File>) -> Result<Node> {
    root_up_to(file, SCHEMA)
}

/// For a format whose versions from 1 to `newest` can all be read.
pub(super) fn root_up_to(file: &Arc<File>, newest: u32) -> Result<Node> {
    let Document { root, repeated } = yaml::parse_unresolved(file)?;
    if let Some(key) = repeated.first() {
        let cause = format!("`{}` is a duplicate of the key on line {}", key.name, key.earlier.key_at.line);
        return Err(Error::at(&key.later.key_at, cause));
    }
    let cause = match root.optional("schema", Node::whole)? {
        Some(schema) if (1..=newest).contains(&schema) => return Ok(root),
        Some(other) => format!("schema {other} is not one that this release reads ({newest})"),
        None => format!("the file needs `schema: {newest}`"),
    };
    Err(Error::at(&Span::new(file, 1), cause))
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
