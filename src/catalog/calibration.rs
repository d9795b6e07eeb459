//! The values of the speed model's coefficients: a base, and a factor for each trait of a serving stack.
//!
//! A coefficient is its base times the factors that apply. For a share, factors multiply its odds,
//! `share / (1 - share)`, so it stays below 1. An unseen combination falls back on its parts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::calibration_file::spelled;
use super::{Coefficient, Coefficients, Gpu, MemoryFactors};

/// What a factor can be keyed on. Never a layout, a concurrency or a config's name.
#[derive(Clone, Copy)]
pub struct Traits<'a> {
    pub gpu: &'a Gpu,
    pub engine: &'a str,
    pub model: &'a str,
    pub precision: &'a str,
    pub disaggregated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trait {
    Vendor,
    Architecture,
    Gpu,
    Engine,
    Model,
    Precision,
    Serving,
}

impl Trait {
    const NAMES: [&str; 7] = ["vendor", "architecture", "gpu", "engine", "model", "precision", "serving"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// The combinations that have factors, from the widest to one whole stack.
pub const LEVELS: [&[Trait]; 15] = {
    use Trait::*;
    [
        &[Vendor],
        &[Architecture],
        &[Gpu],
        &[Engine],
        &[Model],
        &[Serving],
        &[Vendor, Serving],
        &[Architecture, Model],
        &[Gpu, Model],
        &[Vendor, Engine, Model],
        &[Architecture, Model, Precision],
        &[Engine, Model, Precision],
        &[Architecture, Engine, Model, Precision],
        &[Architecture, Engine, Model, Precision, Serving],
        &[Gpu, Engine, Model, Precision, Serving],
    ]
};

impl Traits<'_> {
    pub fn value(&self, name: Trait) -> &str {
        match name {
            Trait::Vendor if self.gpu.vendor == super::Vendor::Amd => "amd",
            Trait::Vendor => "nvidia",
            Trait::Architecture => &self.gpu.architecture,
            Trait::Gpu => &self.gpu.name,
            Trait::Engine => self.engine,
            Trait::Model => self.model,
            Trait::Precision => self.precision,
            Trait::Serving if self.disaggregated => "disaggregated",
            Trait::Serving => "aggregated",
        }
    }

    /// Such as `engine=vllm model=kimi-k3`.
    pub fn key(&self, level: &[Trait]) -> String {
        let mut key = String::with_capacity(96);
        for part in level {
            key.extend([if key.is_empty() { "" } else { " " }, part.name(), "=", self.value(*part)]);
        }
        key
    }

    /// One key for each of [`LEVELS`].
    pub fn keys(&self) -> [String; LEVELS.len()] {
        LEVELS.map(|level| self.key(level))
    }
}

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
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Interval {
    pub aggregated: f64,
    pub disaggregated: f64,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub schema: u32,
    pub source: String,
    pub intervals: BTreeMap<Novelty, Interval>,
    /// A coefficient that a later release adds takes its built-in value.
    pub base: BTreeMap<Coefficient, f64>,
    /// A key with no factors still records that its stack was measured.
    pub factors: BTreeMap<String, BTreeMap<Coefficient, f64>>,
    /// From start-up logs.
    #[serde(default)]
    pub memory: BTreeMap<String, MemoryFactors>,
}

impl Calibration {
    /// The coefficients on the scale where factors add.
    pub fn logs(&self, keys: &[String]) -> [f64; Coefficient::COUNT] {
        let mut product = [1.0; Coefficient::COUNT];
        for (name, factor) in keys.iter().filter_map(|key| self.factors.get(key)).flatten() {
            product[*name as usize] *= factor;
        }
        let mut logs = product.map(f64::ln);
        self.base.iter().for_each(|(name, value)| logs[*name as usize] += name.to_log(*value));
        logs
    }

    pub fn novelty(&self, keys: &[String; LEVELS.len()]) -> Novelty {
        let seen = |level: &[Trait]| {
            LEVELS.iter().zip(keys).any(|(known, key)| *known == level && self.factors.contains_key(key))
        };
        match () {
            _ if seen(LEVELS[LEVELS.len() - 1]) => Novelty::MeasuredStack,
            _ if seen(&[Trait::Gpu, Trait::Model]) => Novelty::NewStack,
            _ if seen(&[Trait::Gpu]) && seen(&[Trait::Model]) => Novelty::NewPair,
            _ => Novelty::NewModelOrGpu,
        }
    }

    pub fn interval(&self, novelty: Novelty, disaggregated: bool) -> f64 {
        let interval = self.intervals.range(novelty..).next().or(self.intervals.last_key_value());
        interval.map_or(
            2.0,
            |(_, interval)| if disaggregated { interval.disaggregated } else { interval.aggregated },
        )
    }

    /// The cache cliff is within this factor of its forecast place four times in five.
    pub fn cliff_interval(&self) -> f64 {
        1.5
    }

    /// The share by which the gain from a change of settings is usually missed. A smaller gain is a tie.
    ///
    /// Two forecasts of one stack share most of their error, so this is a third of its interval, in logarithms.
    pub fn gain_error(&self) -> f64 {
        self.interval(Novelty::MeasuredStack, false).cbrt() - 1.0
    }

    pub fn coefficients(&self, keys: &[String]) -> Coefficients {
        Coefficients::from_logs(&self.logs(keys))
    }

    /// A fault comes with the key that holds it.
    pub(super) fn validate(&self) -> Result<(), (String, String)> {
        for (name, value) in &self.base {
            if !(1e-6..if name.is_share() { 1.0 } else { 1e8 }).contains(value) {
                let name = spelled(name);
                let cause =
                    format!("the base of `{name}` is {value}; it must be above 0, and a share below 1");
                return Err((name, cause));
            }
        }
        for (key, factors) in &self.factors {
            if level_of(key).is_none() {
                return Err((
                    key.clone(),
                    format!("`{key}` is not a combination of traits that has factors"),
                ));
            }
            if !factors.values().all(|factor| (1e-4..1e4).contains(factor)) {
                return Err((key.clone(), format!("a factor of `{key}` is not between 0.0001 and 10,000")));
            }
        }
        for (key, factors) in &self.memory {
            factors.validate(key).map_err(|cause| (key.clone(), cause))?;
        }
        for (novelty, interval) in &self.intervals {
            if ![interval.aggregated, interval.disaggregated].iter().all(|width| (1.0..1e3).contains(width)) {
                return Err((novelty.name(), "an interval must be between 1 and 1,000".into()));
            }
        }
        Ok(())
    }
}

/// Which of [`LEVELS`] a factor's key belongs to.
pub(super) fn level_of(key: &str) -> Option<usize> {
    let names = key.split(' ').filter_map(|part| Some(part.split_once('=')?.0));
    LEVELS.iter().position(|level| level.iter().map(|part| part.name()).eq(names.clone()))
}
