//! Results as text, tables, figures and recipes. Computes nothing.

pub mod calibration;
pub mod change;
pub mod comment;
pub mod corrections;
mod document;
pub mod findings;
pub mod github;
pub mod import;
pub mod ladder;
pub mod list;
mod markdown;
pub mod output;
pub mod patch;
pub mod plan;
pub mod plan_commands;
pub mod plan_comparison;
pub mod plan_figures;
mod plan_running;
pub mod plot;
mod point_names;
pub mod points;
pub mod prediction;
pub mod review;
pub mod row_forecasts;
pub mod rule;
pub mod sarif;
pub mod simulation;
pub mod simulation_figures;
pub mod sweep_files;
mod table;
mod terminal;
pub mod what_if;

pub use document::json;
pub use table::Table;
pub use terminal::{BOLD, RED, counted, paint, safe};
