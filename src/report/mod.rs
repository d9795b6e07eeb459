//! Results as text, tables, figures and recipes. Computes nothing.

pub mod output;
pub mod plot;
pub mod sweep_files;
