//! The answer of `diagnose`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Edit, Fixes, MemoryCorrection, PointId, SCHEMA};
use crate::diagnose::{self, verdict};
use crate::results::JobLog;

/// Why a job died, and what prevents it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The version of this format.
    pub schema: u32,
    /// A class of `check`, or `not-sizing` for a crash that no size explains. Null if nothing failed.
    pub class: Option<&'static str>,
    /// `start`, `capture`, `warm-up` or `serving`. Null if nothing failed.
    pub phase: Option<&'static str>,
    /// What happened.
    pub summary: String,
    /// The line that shows it.
    pub quote: Option<QuotedLine>,
    /// The engine that wrote the log.
    pub engine: Option<&'static str>,
    /// The version that the log gives.
    pub engine_version: Option<String>,
    /// The point that wrote the log. Null if the launch is not known.
    pub point: Option<PointId>,
    /// `agg`, `prefill` or `decode`.
    pub role: Option<&'static str>,
    /// Those of the first remedy. Empty if nothing failed.
    pub edits: Vec<Edit>,
    /// Alternatives, the cheapest safe one first. If nothing failed, what is left to gain.
    pub remedies: Vec<Remedy>,
    /// What to do where there is no remedy.
    pub advice: Option<&'static str>,
    /// The target's other points that would fail the same way.
    pub also_failing: Vec<PointId>,
    /// The ledger beside the log's figures.
    pub memory: Option<MemoryCorrection>,
    /// What was learnt, and what could not be used.
    pub notes: Vec<String>,
    /// What was guessed.
    pub assumptions: Vec<String>,
    /// With `--fix`, the edits that were made.
    pub fixes: Option<Fixes>,
    /// The calibration file that was written.
    pub out: Option<String>,
}

/// A line of a log.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct QuotedLine {
    /// The log that has it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Its start, without colours. It is a stranger's text, so escape it for wherever it goes.
    pub text: String,
}

/// Edits that are made together.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Remedy {
    /// The edits in words.
    pub summary: String,
    /// As `--set` takes them.
    pub edits: Vec<Edit>,
    /// The share by which throughput changes. Null without a load, or if the launch did not start.
    pub tput_change: Option<f64>,
    /// What a GPU then has left at the peak, by the corrected ledger.
    pub headroom_gib: f64,
    /// The chance of running out of GPU memory that remains.
    pub risk: f64,
    /// What it would break, at this point or another that reads the line.
    pub caveat: Option<String>,
}

impl Diagnosis {
    /// What the log says by itself.
    pub(crate) fn new(log: &JobLog) -> Self {
        let failure = log.failure.as_ref();
        Self {
            schema: SCHEMA,
            class: failure.map(verdict::class),
            phase: failure.map(|it| it.phase.name()),
            summary: verdict::summary(log),
            quote: failure.map(|it| QuotedLine {
                file: it.file.clone(),
                line: it.line,
                text: it.text.clone(),
            }),
            engine: log.engine.map(|engine| engine.name()),
            engine_version: log.version.map(|named| named.version.to_string()),
            point: None,
            role: None,
            edits: Vec::new(),
            remedies: Vec::new(),
            advice: None,
            also_failing: Vec::new(),
            memory: None,
            notes: Vec::new(),
            assumptions: Vec::new(),
            fixes: None,
            out: None,
        }
    }

    pub(crate) fn advise(&mut self, remedies: &[diagnose::Remedy]) {
        self.remedies = remedies.iter().map(Remedy::new).collect();
        if let (Some(_), Some(first)) = (self.class, self.remedies.first()) {
            self.edits = first.edits.clone();
        }
    }
}

impl Remedy {
    fn new(remedy: &diagnose::Remedy) -> Self {
        Self {
            summary: crate::check::wording::edits(&remedy.edits),
            edits: remedy.edits.iter().map(Edit::new).collect(),
            tput_change: remedy.tput_change,
            headroom_gib: remedy.headroom.gib(),
            risk: remedy.risk,
            caveat: remedy.caveat.clone(),
        }
    }
}
