//! What each command answers. `--format json` prints one of these as it is, and the other formats are drawn from it.
//!
//! A later release may add a field, or a value to a field that holds a name. It removes neither.

mod calibration;
mod catalog;
mod change;
mod check;
mod diagnosis;
mod explanation;
mod fixes;
mod ladder;
mod ledger_fit;
mod memory;
mod plan;
mod point;
mod points;
mod prediction;
mod report;
mod results;
mod review;
mod rule;
mod schema;
mod simulation;
mod submission;

pub use calibration::*;
pub use catalog::*;
pub use change::*;
pub use check::*;
pub use diagnosis::*;
pub use explanation::*;
pub use fixes::*;
pub use ladder::*;
pub use ledger_fit::*;
pub use memory::*;
pub use plan::*;
pub use point::*;
pub use points::*;
pub use prediction::*;
pub use report::*;
pub use results::*;
pub use review::*;
pub use rule::*;
pub use schema::schema;
pub use simulation::*;
pub use submission::*;

/// The `schema` field of every document.
pub(crate) const SCHEMA: u32 = 1;

/// A value whose shape is that of an input file, and not ours to describe.
fn as_json(value: &impl serde::Serialize) -> serde_json::Value {
    serde_json::to_value(value).unwrap_or_default()
}

/// The name that a plain enum has in JSON.
pub(crate) fn name_of(value: &impl serde::Serialize) -> String {
    as_json(value).as_str().unwrap_or_default().into()
}
