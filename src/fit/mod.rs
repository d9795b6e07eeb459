//! Fitting the speed model's coefficients to measurements.

pub mod memory;
mod normal_equations;
mod priors;
mod sample;
mod solver;
pub mod study;
pub mod validation;

pub use priors::Priors;
pub use sample::{Miss, Sample};
pub use solver::{Start, fit};
