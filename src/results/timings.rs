//! Step times: a table of launches, each with the time of one decode step at one batch and context.

use std::sync::Arc;

use super::fields::Fields;
use super::sheet::{Record, Sheet};
use crate::error::{Error, Result};
use crate::source::{File, Span};
use crate::units::Seconds;

#[derive(Clone, Debug)]
pub struct TimedStep {
    pub at: Span,
    pub model: String,
    pub gpu: String,
    pub engine_version: Option<String>,
    pub command: String,
    pub seqs: u32,
    /// The mean over the sequences, in tokens.
    pub context: u32,
    pub time: Seconds,
}

impl TimedStep {
    pub fn recognises(file: &Arc<File>) -> bool {
        Sheet::read(file).is_ok_and(|sheet| sheet.names.iter().any(|name| name == "step_ms"))
    }

    pub fn read(file: &Arc<File>) -> Result<Vec<Self>> {
        let Sheet { names, records, decimal_comma, .. } = Sheet::read(file)?;
        let row = |Record { at, cells, fault }: &Record| {
            if let Some(fault) = fault {
                return Err(Error::at(at, *fault));
            }
            let fields = Fields { names: &names, cells: cells.iter().collect(), decimal_comma, at };
            let whole = |name, most| fields.whole(name, 1, most)?.ok_or_else(|| fields.missing(name));
            Ok(Self {
                at: at.clone(),
                model: fields.required("model")?.into(),
                gpu: fields.required("gpu")?.into(),
                engine_version: fields.text("engine_version").map(String::from),
                command: fields.required("command")?.into(),
                seqs: whole("seqs", 1 << 17)?,
                context: whole("context", 1 << 24)?,
                time: Seconds(fields.positive("step_ms")?.ok_or_else(|| fields.missing("step_ms"))? / 1e3),
            })
        };
        records.iter().map(row).collect()
    }
}
