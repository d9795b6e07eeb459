//! What a benchmark lets a submission do.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::Plan;
use crate::catalog::{line_with_key, parse};
use crate::cost::forecast::Forecast;
use crate::error::{Error, Result};
use crate::source::{File, read_file};
use crate::units::{Bytes, GB};

/// The default allows everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    #[serde(rename = "schema")]
    _schema: u32,
    pub golden_lengths_only: bool,
    most_offload_gb: Option<f64>,
}

impl Policy {
    /// `inferencex`, `none` or the path of a file.
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "none" => Ok(Self::default()),
            "inferencex" => {
                Self::read(&File::new("data/policy.yaml", include_str!("../../data/policy.yaml")))
            }
            path => Self::read(&read_file(Path::new(path))?),
        }
    }

    fn read(file: &Arc<File>) -> Result<Self> {
        let policy: Self = parse(file)?;
        match policy.most_offload_gb {
            Some(size) if !(1.0..=1e9).contains(&size) => Err(Error::at(
                &line_with_key(file, "most_offload_gb"),
                format!("most_offload_gb must be from 1 to 1e9, not {size}"),
            )),
            _ => Ok(policy),
        }
    }

    pub fn offload_per_gpu(&self, gpus_per_node: u32) -> Option<Bytes> {
        self.most_offload_gb.map(|size| GB * (size / f64::from(gpus_per_node)))
    }
}

/// Shares of the frontier's two ends that a policy gives up.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub throughput: f64,
    pub interactivity: f64,
}

impl Cost {
    pub fn between(bound: &Plan, free: &Plan) -> Self {
        let lost = |figure: fn(&Forecast) -> f64| {
            let top = |plan: &Plan| {
                plan.points.iter().map(|point| figure(&point.tuned.forecast)).fold(0.0, f64::max)
            };
            (1.0 - top(bound) / top(free)).max(0.0)
        };
        Self {
            throughput: lost(|forecast| forecast.tput_per_gpu),
            interactivity: lost(Forecast::end_to_end_interactivity),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offload_is_shared_out_by_gpu_and_a_bad_size_names_its_line() {
        assert_eq!(Policy::named("inferencex").unwrap().offload_per_gpu(8), Some(Bytes(375e9)));
        let error = Policy::read(&File::new("rules.yaml", "schema: 1\nmost_offload_gb: -1\n")).unwrap_err();
        assert!(error.to_string().contains("rules.yaml:2"), "{error}");
    }
}
