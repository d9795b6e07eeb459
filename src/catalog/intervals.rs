//! How far a forecast may be from the truth, by how new its stack is.

use serde::{Deserialize, Serialize};

use super::Traits;
use super::calibration_file::spelled;

/// How far a stack is from anything that was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Novelty {
    MeasuredStack,
    /// The model ran on this GPU, but not with this engine, precision or serving mode.
    NewStack,
    /// The model and the GPU were both measured, but not together.
    NewPair,
    NewModelOrGpu,
}

impl Novelty {
    pub fn name(self) -> String {
        spelled(&self)
    }

    /// Why a forecast is an extrapolation.
    pub fn caveat(self) -> Option<&'static str> {
        match self {
            Self::MeasuredStack => None,
            Self::NewStack => {
                Some("this engine, precision and serving mode were not measured for this model and GPU")
            }
            Self::NewPair => Some("this model was not measured on this GPU"),
            Self::NewModelOrGpu => Some("this model or this GPU was never measured"),
        }
    }
}

/// Throughput is within this factor of the forecast four times in five.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interval {
    pub aggregated: f64,
    pub disaggregated: f64,
    /// Where it is left out, sessions take the other two.
    #[serde(default)]
    pub agentic: Option<f64>,
}

impl Interval {
    pub fn of(&self, traits: &Traits) -> f64 {
        match self.agentic {
            Some(width) if traits.agentic => width,
            _ if traits.disaggregated => self.disaggregated,
            _ => self.aggregated,
        }
    }
}

/// Factors that hold four times in five around the cache cliff.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cliff {
    /// Of the cache size at which prefixes are lost.
    pub place: f64,
    /// Of the throughput, where some are forecast to be.
    pub throughput: f64,
}
