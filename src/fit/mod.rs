//! Fitting the coefficients of the speed model and the memory ledgers to measurements.

pub mod first_results;
pub mod ledger;
mod measured;
pub mod memory;
mod normal_equations;
mod observation;
mod periods;
mod priors;
mod recipes;
mod sample;
mod solver;
pub mod study;
mod timing;
pub mod validation;

pub use measured::Measured;
pub use priors::Priors;
pub use sample::{Miss, Sample};
pub use solver::{Start, fit};
pub use timing::Timing;
