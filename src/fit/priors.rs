//! What is believed before any measurement: `data/priors.yaml`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::catalog::{Coefficient, LEVELS, Trait, parse};
use crate::error::Result;
use crate::source::File;

#[derive(Clone, Debug, Deserialize)]
pub struct Priors {
    pub coefficients: BTreeMap<Coefficient, Belief>,
    levels: Vec<Level>,
    pub noise: Noise,
    /// A stack with this many rows has rows of weight 1.
    pub usual_rows: f64,
    pub agentic_weight: f64,
    /// Of each fit of a row that is fitted both with and without its recipe.
    pub twice_fitted_weight: f64,
    pub first_results: FirstResults,
}

/// How far the rows of `--results` move a forecast.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct FirstResults {
    pub kernel: crate::catalog::Kernel,
    pub prefix_size: f64,
    pub hit_rate: f64,
}

/// The misses, on the log scale, at which a figure counts half.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Noise {
    pub speed: f64,
    pub ttft: f64,
    pub tail: f64,
    pub hits: f64,
    pub length: f64,
    pub step: f64,
    pub eager_step: f64,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Belief {
    pub typical: f64,
    /// Standard deviations, on the log scale: of the base, and of a factor at a level of scale 1.
    pub base: f64,
    pub factor: f64,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Level {
    traits: Vec<Trait>,
    scale: f64,
    /// The coefficients that have factors at this level, if not all do.
    #[serde(default)]
    only: Vec<Coefficient>,
}

impl Level {
    /// One that is not listed hardly varies.
    pub(super) fn scale_of(levels: &[Self], traits: &[Trait]) -> f64 {
        levels.iter().find(|level| level.traits == traits).map_or(1e-3, |level| level.scale)
    }
}

impl Priors {
    pub fn builtin() -> Result<Self> {
        parse(&File::new("data/priors.yaml", include_str!("../../data/priors.yaml")))
    }

    /// The standard deviation of a coefficient's factors at one of [`LEVELS`].
    pub fn spread(&self, level: usize, coefficient: Coefficient) -> f64 {
        let listed = self.levels.iter().filter(|it| it.traits == LEVELS[level]);
        let scale =
            listed.filter(|it| it.only.is_empty() || it.only.contains(&coefficient)).map(|it| it.scale);
        scale.fold(0.0, f64::max) * self.coefficients.get(&coefficient).map_or(0.0, |belief| belief.factor)
    }
}
