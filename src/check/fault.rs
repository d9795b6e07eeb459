//! What one rule has against one point.

use crate::deployment::{Objection, Worker};
use crate::source::Span;

/// How grave a finding is, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// Likely to fail, or to cost more than about 2%.
    Warning,
    /// It will not run, or is certainly wrong.
    Error,
}

impl Severity {
    pub(crate) const GRAVEST_FIRST: [Self; 3] = [Self::Error, Self::Warning, Self::Note];

    /// `note`, `warning` or `error`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }

    /// By how many standard deviations a figure is short: a shortfall well within the estimate's error is a note.
    pub(super) fn of_shortfall(short: f64, spread: f64) -> Self {
        match short {
            _ if short > 2.0 * spread => Self::Error,
            _ if short > 0.4 * spread => Self::Warning,
            _ => Self::Note,
        }
    }
}

#[derive(Clone)]
pub struct Fault {
    pub severity: Severity,
    pub at: Span,
    pub message: String,
    /// The arithmetic behind the message.
    pub detail: Option<String>,
    pub fix: String,
    /// How bad it is, where one line does more harm at some points than at others.
    pub(super) harm: Option<f64>,
}

impl Fault {
    pub(super) fn new(
        severity: Severity,
        at: Span,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { severity, at, message: message.into(), detail: None, fix: fix.into(), harm: None }
    }

    /// What only an assumed version of the engine objects to is a note.
    pub(super) fn from_objection(objection: &Objection, worker: &Worker, severity: Severity) -> Self {
        let fault = Self::new(severity, objection.at.clone(), &objection.message, &objection.fix);
        match objection.by_version && worker.version_assumed {
            true => Self { severity: Severity::Note, ..fault }
                .because("this depends on the engine's version, which is assumed; give `--engine-version`"),
            false => fault,
        }
    }

    pub(super) fn because(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    pub(super) fn harm(self, harm: f64) -> Self {
        Self { harm: Some(harm), ..self }
    }
}
