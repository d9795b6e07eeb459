//! A cost model and sweep planner for LLM serving.
//!
//! [`Sweepcast`] has a method for each command. It takes the command's options, and returns the [`document`] that
//! the command prints with `--format json`. Nothing here runs a launch.
//!
//! ```
//! use sweepcast::{PlanOptions, Sweepcast, Target};
//!
//! let sweepcast = Sweepcast::new()?;
//!
//! let mut options = PlanOptions::new("qwen3-32b", "h200");
//! (options.isl, options.osl, options.conc) = (Some(1024), Some(1024), vec![16]);
//! let plan = sweepcast.plan(&options)?;
//!
//! let launch = Target::command("h200", &plan.points[0].launches[0].command);
//! assert!(!sweepcast.check_target(&launch)?.reaches(sweepcast::Severity::Error));
//! # Ok::<(), sweepcast::Error>(())
//! ```
//!
//! For one command line, [`Launch`] is the short way to the main figures:
//!
//! ```
//! use sweepcast::{Launch, Severity, Sweepcast};
//!
//! let sweepcast = Sweepcast::new()?;
//!
//! let launch = Launch::new("h200", "vllm serve Qwen/Qwen3-32B -tp 2").fixed_lengths(8192, 1024, 32);
//! let prediction = sweepcast.predict(&launch)?;
//! // 32.8 billion parameters of two bytes each, on two GPUs.
//! assert_eq!(prediction.workers[0].weights_gib.round(), 31.0);
//! assert!(prediction.speed.is_some_and(|speed| speed.tput_low < speed.tput_per_gpu));
//!
//! let findings = sweepcast.check(&Launch::new("h100", "vllm serve meta-llama/Llama-3.3-70B-Instruct"))?;
//! assert_eq!((findings[0].rule, findings[0].severity), ("weights-do-not-fit", Severity::Error));
//! # Ok::<(), sweepcast::Error>(())
//! ```
#![warn(missing_docs)]
// What only the program prints is left for the linker to drop.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod advise;
mod api;
mod catalog;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod cost;
mod deployment;
mod diagnose;
pub mod document;
mod engine;
mod error;
mod fit;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod plan;
mod recipe;
mod report;
mod results;
mod settings;
mod sim;
mod source;
mod study;
#[cfg(test)]
mod testing;
mod units;
mod wording;

pub use api::{
    CalibrateOptions, DiagnoseOptions, ImportOptions, LadderOptions, Launch, Memory, PlanFiles, PlanOptions,
    Prediction, ReportOptions, SimulateOptions, Sources, Sweepcast, Target,
};
pub use check::Severity;
#[cfg(feature = "cli")]
pub use cli::run;
pub use document::{Finding, Speed};
pub use error::Error;
pub use study::Starts;
