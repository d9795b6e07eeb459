//! The library's public face: a method for each command, which takes its options and returns its document.

mod calibrate;
mod calibrate_ledger;
mod catalog;
mod check;
mod diagnose;
mod existing;
mod ladder;
mod launch;
mod options;
mod plan;
mod plan_files;
mod plan_into;
mod plan_like;
mod plan_options;
mod plan_sibling;
mod predict;
mod progress;
mod project;
mod report;
mod report_beside;
mod results;
mod selection;
mod simulate;
mod submit;
mod target;

pub use calibrate::CalibrateOptions;
pub use catalog::ImportOptions;
pub use diagnose::DiagnoseOptions;
pub use ladder::LadderOptions;
pub use launch::{Launch, Memory, Prediction};
pub use plan_files::PlanFiles;
pub use plan_options::PlanOptions;
pub use project::{Sources, Sweepcast};
pub use report::ReportOptions;
pub use simulate::SimulateOptions;
pub use target::Target;
