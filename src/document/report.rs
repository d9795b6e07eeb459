//! The answer of `report`.

use schemars::JsonSchema;
use serde::Serialize;

/// A design review that was written.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub schema: u32,
    /// What the page opens with.
    pub decision: String,
    /// The path of the HTML page.
    pub page: String,
    /// The path of its summary in Markdown.
    pub summary: String,
    /// Every file that was written.
    pub files: Vec<String>,
    /// Such as `1 error, 0 warnings, 2 notes`.
    pub risks: String,
    /// False only for a new plan of which nothing fits.
    pub feasible: bool,
    /// With `--results`, what became of their rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<super::ResultsUsed>,
}
