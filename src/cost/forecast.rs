//! A deployment's throughput and latency under its load.

use super::sessions::Level;
use super::steady::{Request, State};
use crate::units::{Bytes, Seconds};

/// Past the cliff, a prefix is less likely than this to be cached.
const FALLEN: f64 = 0.65;
/// Before it, at least this likely.
const WELL_CACHED: f64 = 0.9;
/// From here down, what is lost outweighs the tokens that a turn has new.
const NEAR_CLIFF: f64 = 0.97;

#[derive(Clone, Debug)]
pub struct Forecast {
    /// Input and output tokens a second for each GPU, cached input included.
    pub tput_per_gpu: f64,
    /// Medians over requests.
    pub tpot: Seconds,
    pub ttft: Seconds,
    pub tpot_p90: Seconds,
    /// Mean time from a request to its last token.
    pub latency: Seconds,
    pub in_flight: f64,
    pub accepted: f64,
    pub request: Request,
    /// Chance that a prefix is on the GPU, and that it is in either tier.
    pub gpu_hit: f64,
    pub hit: f64,
    /// The share of prompt tokens that the server counts as found on a GPU.
    pub cached_on_gpu: f64,
    /// The cache that one rank needs to keep every live prefix.
    pub working_set: Bytes,
    /// The state that the median request meets.
    pub typical: State,
    pub levels: Vec<Level>,
}

impl Forecast {
    /// The least and the most throughput within this factor.
    pub fn tput_within(&self, factor: f64) -> (f64, f64) {
        (self.tput_per_gpu / factor, self.tput_per_gpu * factor)
    }

    /// Tokens a second that the median user sees.
    pub fn interactivity(&self) -> f64 {
        1.0 / self.tpot.0
    }

    /// Tokens a second that nine users in ten exceed.
    pub fn p90_interactivity(&self) -> f64 {
        1.0 / self.tpot_p90.0
    }

    /// Tokens a second over a slow request's whole life, its wait for the first token included.
    pub fn end_to_end_interactivity(&self) -> f64 {
        1.0 / (self.tpot_p90.0 + self.typical.ttft.0 / self.request.output)
    }

    pub fn is_well_cached(&self) -> bool {
        self.hit >= WELL_CACHED
    }

    /// Whether sessions lose enough prefixes for the forecast to hang on where the cache cliff is.
    pub fn is_near_cliff(&self) -> bool {
        self.working_set > Bytes::ZERO && self.hit < NEAR_CLIFF
    }

    /// Whether sessions are past the cache cliff.
    pub fn has_fallen(&self) -> bool {
        self.hit < FALLEN
    }
}
