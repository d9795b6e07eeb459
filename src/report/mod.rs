//! Results as text, tables, figures and recipes. Computes nothing.

pub mod calibration;
pub mod change;
pub mod comment;
mod document;
mod edit;
pub mod figures;
pub mod findings;
pub mod github;
pub mod import;
pub mod ladder;
pub mod list;
mod markdown;
mod markup;
pub mod output;
pub mod page;
pub mod patch;
pub mod plan;
pub mod plot;
mod point_names;
pub mod points;
pub mod prediction;
pub mod review;
pub mod row_forecasts;
pub mod rule;
pub mod sarif;
pub mod shell;
pub mod simulation;
pub mod sweep_files;
mod table;
mod terminal;
pub mod what_if;
mod wording;

pub use document::json;
pub use table::Table;
pub use terminal::{BOLD, RED, paint, safe};
pub use wording::{counted, first_few};
