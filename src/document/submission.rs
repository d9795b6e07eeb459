//! What `plan --into` adds to a checkout.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Check, Plans, Port};
use crate::check::Severity;

/// A pull request's changes: new entries, their recipes and a changelog entry.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Submission {
    /// The keys of the new entries.
    pub configs: Vec<String>,
    /// The new and the changed files, from the checkout's root.
    pub files: Vec<String>,
    /// All changes, as a unified diff.
    pub diff: String,
    /// False in a dry run, and where the new entries could not run.
    pub written: bool,
    /// Where the choices came from, and what to know about the files.
    pub remarks: Vec<String>,
    /// What the author must still decide or do.
    pub to_choose: Vec<String>,
    /// Settings that were not carried over, each with its reason.
    pub left_out: Vec<String>,
    /// What `check` finds in the new entries.
    pub check: Check,
}

impl Submission {
    /// Whether every new point could be read, and has no error. Otherwise nothing is written.
    pub fn can_run(&self) -> bool {
        self.check.skipped.is_empty() && !self.check.reaches(Severity::Error)
    }
}

impl Plans {
    pub(crate) fn submitting(self, submission: Submission) -> Self {
        Self { configs: submission.configs.clone(), submission: Some(submission), ..self }
    }
}

impl Port {
    pub(crate) fn submitting(self, submission: Submission) -> Self {
        Self { configs: submission.configs.clone(), submission: Some(submission), ..self }
    }
}
