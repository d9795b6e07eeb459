//! What a plan is asked for, and what its search may try.

use super::{LayoutPins, policy};
use crate::catalog::Calibration;
use crate::cost::acceptance::RuleOfThumb;
use crate::cost::forecast::Forecast;
use crate::deployment::Workload;
use crate::plan::tuner::Tuner;
use crate::units::Seconds;

pub struct Request<'a> {
    pub tuner: Tuner<'a>,
    pub workload: Workload,
    pub points: usize,
    /// Fewer points are taken until they cost no more than this.
    pub gpu_hours: Option<f64>,
    /// Whether to add the first load past the last point.
    pub probe_cliff: bool,
    pub policy: policy::Policy,
    /// Replaces our step costs when draft lengths are compared.
    pub rule_of_thumb: Option<RuleOfThumb>,
    pub space: Space,
    pub limits: Limits,
    /// Of one GPU for an hour.
    pub price: Option<f64>,
}

impl Request<'_> {
    pub fn calibration(&self) -> &Calibration {
        self.tuner.site.oracle().calibration
    }

    /// Input and output tokens both count.
    pub fn cost_per_million(&self, tput_per_gpu: f64) -> Option<f64> {
        self.price.map(|price| price * 1e6 / (3600.0 * tput_per_gpu))
    }
}

/// What the search may try.
#[derive(Clone)]
pub struct Space {
    pub most_gpus: u32,
    /// Whether prefill and decode may have pools of their own.
    pub separate_pools: bool,
    /// For the workers that decode.
    pub layout: LayoutPins,
    pub draft_len: Option<u32>,
    /// Rising. Empty leaves them to the search.
    pub concs: Vec<u32>,
}

/// The slowest medians that a point may have.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub tpot: Option<Seconds>,
    pub ttft: Option<Seconds>,
}

impl Limits {
    pub(super) fn breach(&self, forecast: &Forecast) -> Option<String> {
        [("TPOT", forecast.tpot, self.tpot), ("TTFT", forecast.ttft, self.ttft)].into_iter().find_map(
            |(name, time, limit)| {
                limit
                    .filter(|limit| time > *limit)
                    .map(|limit| format!("{name} is {time}, {} over the limit", time - limit))
            },
        )
    }
}
