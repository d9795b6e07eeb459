//! Documents as text, tables, pages and figures. It knows no catalog and assesses nothing.

pub mod calibration;
pub mod change;
pub mod comment;
pub mod diagnosis;
mod edit;
mod explanation;
pub mod figures;
pub mod findings;
pub mod fixes;
pub mod github;
pub mod import;
mod json;
pub mod ladder;
mod ledger;
pub mod list;
mod markdown;
mod markup;
mod names;
pub mod page;
pub mod patch;
pub mod plan;
pub mod plot;
pub mod points;
pub mod prediction;
pub mod results;
pub mod review;
pub mod row_forecasts;
pub mod rule;
pub mod sarif;
pub mod shell;
pub mod simulation;
pub mod submission;
mod table;
mod terminal;
mod what_if;

pub use json::{to_json, write_json};
pub use table::Table;
pub use terminal::{BOLD, RED, paint, safe};

use crate::wording::{self, counted, first_few};
