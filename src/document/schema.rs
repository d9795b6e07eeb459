//! The JSON Schema of the documents.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

use super::*;
use crate::error::{Error, Result};

type Describe = fn(&mut SchemaGenerator) -> Schema;

/// Each command, with a document that it can print.
const DOCUMENTS: &[(&str, Describe)] = &[
    ("plan", of::<Plans>),
    ("plan", of::<Review>),
    ("plan", of::<Port>),
    ("check", of::<Check>),
    ("check", of::<Fixes>),
    ("diagnose", of::<Diagnosis>),
    ("report", of::<Report>),
    ("predict", of::<Predictions>),
    ("predict", of::<RowForecasts>),
    ("simulate", of::<Simulations>),
    ("ladder", of::<Ladders>),
    ("points", of::<Points>),
    ("import", of::<Import>),
    ("calibrate", of::<Calibration>),
    ("list", of::<Models>),
    ("list", of::<Gpus>),
    ("list", of::<Clusters>),
    ("list", of::<Rules>),
    ("explain", of::<Explanation>),
];

fn of<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<T>()
}

/// The JSON Schema (draft 2020-12) of what one command prints with `--format json`, or of what any does.
pub fn schema(command: Option<&str>) -> Result<Value> {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let wanted = DOCUMENTS.iter().filter(|(name, _)| command.is_none_or(|command| command == *name));
    let documents: Vec<Schema> = wanted.map(|(_, describe)| describe(&mut generator)).collect();
    if let (Some(command), []) = (command, documents.as_slice()) {
        return Err(Error::unknown("command", command, DOCUMENTS.iter().map(|(name, _)| *name)));
    }
    let schema = schemars::json_schema!({
        "$schema": generator.settings().meta_schema.clone(),
        "title": format!("sweepcast {} --format json", command.unwrap_or("COMMAND")),
        "anyOf": documents,
        "$defs": generator.take_definitions(true),
    });
    Ok(schema.to_value())
}
