//! What the user's own results say of one stack. It lasts for one command.

use super::{Lengths, Posterior};
use crate::units::Seconds;

#[derive(Clone, Debug)]
pub struct StackRuns {
    /// A model, precision, GPU, engine, way of serving and kind of workload.
    pub stack: String,
    /// Factors on the speed of every step, and on the room that a cached prefix takes.
    pub speed: f64,
    pub prefix_size: f64,
    /// Measured tokens a step, by draft length.
    pub accepted: Lengths,
    /// Of what those leave unexplained in throughput, TPOT and TTFT.
    pub misses: [Option<Posterior>; 3],
    pub runs: Vec<Run>,
}

/// One launch at one load, and what was measured there.
#[derive(Clone, Debug)]
pub struct Run {
    pub arm: String,
    pub conc: u32,
    /// Equal only where the model sees the same launch.
    pub settings: String,
    pub tput_per_gpu: f64,
    pub tpot: Option<Seconds>,
    pub tpot_p90: Option<Seconds>,
    pub ttft: Option<Seconds>,
    pub gpu_hit: Option<f64>,
    /// The factor within which a second run would come, four times in five.
    pub interval: f64,
    /// The throughput that was forecast without any results.
    pub unaided: Option<f64>,
}
