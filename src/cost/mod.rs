//! Pure formulas from a deployment to its forecast. No I/O, and no engine or model is named.
//!
//! As in the equations, `c` is the calibrated coefficients and `c[Name]` one of them.

pub mod acceptance;
mod agentic;
pub mod batch;
pub mod bill;
pub mod correction;
pub mod drafting;
pub mod explain;
pub mod forecast;
pub mod gpu_memory;
pub mod host_memory;
pub mod kv;
pub mod limit;
pub mod notes;
mod oracle;
pub mod padding;
pub mod prefix_cache;
mod root;
pub mod sessions;
mod solver;
mod stack;
pub mod steady;
pub mod step;
pub mod system;
pub mod terms;
pub mod tiers;
pub mod weights;
pub mod work;

pub use oracle::{Assessment, Oracle};
pub use solver::MEAN_LENGTH;
pub use stack::Stack;

/// Standard deviations from the median to the 90th percentile.
pub const Z90: f64 = 1.2815515655446004;

/// The chance that a standard normal value is above `z`.
pub fn normal_tail(z: f64) -> f64 {
    0.5 * statrs::function::erf::erfc(z / std::f64::consts::SQRT_2)
}
