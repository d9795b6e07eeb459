//! A cost model and sweep planner for LLM serving.

mod catalog;
mod deployment;
mod engine;
mod error;
mod recipe;
mod source;
mod units;

pub use error::Error;
