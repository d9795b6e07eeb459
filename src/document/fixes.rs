//! The answer of `check --diff`, and what `check --fix` does.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use similar::TextDiff;

use super::{Edit, SCHEMA};
use crate::check;
use crate::source::{File, Patch};

/// The safe edits for a target's findings.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fixes {
    /// The version of this format.
    pub schema: u32,
    /// All that can be made, as a unified diff.
    pub diff: String,
    /// The edits in the diff.
    pub made: Vec<Fix>,
    /// Those that have to be made by hand.
    pub left: Vec<ManualFix>,
    /// The edited lines.
    #[serde(skip)]
    pub(crate) patch: Patch,
    /// The folder that their paths start from.
    #[serde(skip)]
    pub(crate) root: PathBuf,
}

/// An edit that was made in the text, and proved by reading it again.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fix {
    /// The rule that asked for it.
    pub rule: &'static str,
    /// What changes.
    #[serde(flatten)]
    pub edit: Edit,
}

/// An edit that could not be made in the text.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ManualFix {
    /// What should change.
    #[serde(flatten)]
    pub edit: Edit,
    /// Why it was not made.
    pub reason: &'static str,
}

impl Fixes {
    pub(crate) fn new(check::Fixes { patch, made, left }: check::Fixes, root: PathBuf) -> Self {
        Self {
            schema: SCHEMA,
            diff: unified_diff(&patch.files()),
            made: made.iter().map(|(rule, edit)| Fix { rule, edit: Edit::new(edit) }).collect(),
            left: left.iter().map(|(edit, reason)| ManualFix { edit: Edit::new(edit), reason }).collect(),
            patch,
            root,
        }
    }
}

/// Of files as found and as edited.
fn unified_diff(files: &[(Arc<File>, Arc<File>)]) -> String {
    let diffs = files.iter().map(|(found, edited)| {
        let [old, new] =
            ["a", "b"].map(|side| format!("{side}/{}", found.path.replace(char::is_control, "?")));
        TextDiff::from_lines(&found.text, &edited.text).unified_diff().header(&old, &new).to_string()
    });
    diffs.collect()
}
