//! A cost model and sweep planner for LLM serving.

mod catalog;
mod check;
mod cli;
mod cost;
mod deployment;
mod engine;
mod error;
mod fit;
mod plan;
mod recipe;
mod report;
mod results;
mod settings;
mod sim;
mod source;
#[cfg(test)]
mod testing;
mod tune;
mod units;

pub use cli::run;
pub use error::Error;
