//! One measured row, ready to be forecast at any coefficients.

use super::Priors;
use super::observation::{FIGURES, Misses, Observation};
use crate::catalog::{Calibration, Catalog, Coefficient, Coefficients, Novelty};
use crate::cost::forecast::Forecast;
use crate::cost::system::System;
use crate::deployment::Deployment;
use crate::error::{Error, Result};
use crate::results::{Described, Figures, Row};
use crate::source::Span;
use crate::study::described;

/// Added to a miss rate before its log is taken, since a point or two of hits is within the noise of a run.
const USUAL_MISSES: f64 = 0.1;
/// Between these hit rates, a run says where the cache cliff is.
const ON_THE_CLIFF: std::ops::Range<f64> = 0.2..0.88;

#[derive(Clone, Debug)]
pub struct Sample {
    pub at: Span,
    pub point: Described,
    pub measured: Figures,
    /// Its recipe where that is known, else a well-tuned one.
    pub system: System,
    /// Beside a recipe, the well-tuned one too: tables without flags are forecast by that.
    assumed: Option<System>,
}

/// A row with one of its systems.
pub(super) struct Route<'a> {
    sample: &'a Sample,
    system: &'a System,
}

/// How far one forecast is from its measurement.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    /// `ln(forecast / measured)` of throughput, TPOT and TTFT, where they were measured.
    pub logs: [Option<f64>; 3],
    /// Likewise of the p90 of TPOT, the miss rates on the GPU and in both tiers, and the mean prompt.
    pub stages: [Option<f64>; 4],
    pub novelty: Novelty,
    /// Whether prefixes are forecast to be lost.
    pub near_cliff: bool,
}

impl Sample {
    /// `recipe` is what the row was run from.
    pub fn new(row: &Row, recipe: Option<System>, catalog: &Catalog) -> Result<Self> {
        let point = row.point.clone()?;
        let Figures { tput_per_gpu, tpot, tpot_p90, .. } = row.measured;
        if tput_per_gpu.is_none() && tpot.or(tpot_p90).is_none() {
            return Err(Error::at(&row.at, "neither throughput nor TPOT was measured"));
        }
        let assumed = described::deploy(&point, catalog).map(|it| System::new(it, &catalog.memory));
        let (system, assumed) = match recipe {
            Some(recipe) => (recipe, assumed.ok()),
            None => (assumed.map_err(|error| error.or_at(&row.at))?, None),
        };
        Ok(Self { at: row.at.clone(), point, measured: row.measured, system, assumed })
    }

    pub fn is_disaggregated(&self) -> bool {
        self.system.deployment.traits().disaggregated
    }

    pub fn has_recipe(&self) -> bool {
        !self.system.deployment.assumed_flags
    }

    pub(super) fn routes(&self) -> impl Iterator<Item = Route<'_>> {
        std::iter::once(&self.system).chain(&self.assumed).map(|system| Route { sample: self, system })
    }

    fn misses(&self, forecast: Option<&Forecast>) -> Misses {
        let Some(forecast) = forecast else { return [None; FIGURES] };
        let measured = self.measured;
        let missed = |ours: f64, theirs: f64| (1.0 + USUAL_MISSES - ours) / (1.0 + USUAL_MISSES - theirs);
        let ratios = [
            measured.tput_per_gpu.map(|tput| forecast.tput_per_gpu / tput),
            measured.tpot.map(|tpot| forecast.tpot / tpot),
            measured.ttft.map(|ttft| forecast.ttft / ttft),
            // Over the median where there is one, so that one miss does not count twice.
            measured
                .tpot_p90
                .map(|p90| forecast.tpot_p90 / p90 * measured.tpot.map_or(1.0, |it| it / forecast.tpot)),
            measured.gpu_hit.map(|hit| missed(forecast.cached_on_gpu, hit)),
            measured.hit.map(|hit| missed(1.0 - forecast.request.new / forecast.request.input, hit)),
            measured.mean_input.map(|input| forecast.request.input / input),
        ];
        ratios.map(|ratio| ratio.map(f64::ln).filter(|log| log.is_finite()))
    }

    pub fn miss(&self, calibration: &Calibration) -> Miss {
        let traits = self.system.deployment.traits();
        let forecast = self.system.forecast(&calibration.coefficients(&traits));
        let [tput, tpot, ttft, stages @ ..] = self.misses(forecast.as_ref());
        Miss {
            logs: [tput, tpot, ttft],
            stages,
            novelty: calibration.novelty(&traits),
            near_cliff: forecast.is_some_and(|forecast| forecast.is_near_cliff()),
        }
    }

    /// The log of the factor on prefixes' size that would give the measured hit rate, for a run on the cliff.
    pub fn cliff_miss(&self, calibration: &Calibration) -> Option<f64> {
        let hit =
            self.measured.gpu_hit.filter(|hit| ON_THE_CLIFF.contains(hit) && !self.is_disaggregated())?;
        let c = calibration.coefficients(&self.system.deployment.traits());
        let (mut low, mut high) = (-3.0_f64, 3.0_f64);
        while high - low > 0.01 {
            let (middle, mut scaled) = (low.midpoint(high), c);
            scaled.0[Coefficient::PrefixSize as usize] *= middle.exp();
            if self.system.forecast(&scaled)?.cached_on_gpu > hit {
                low = middle;
            } else {
                high = middle;
            }
        }
        Some(low)
    }
}

impl Observation for Route<'_> {
    fn deployment(&self) -> &Deployment {
        &self.system.deployment
    }

    fn misses(&self, c: &Coefficients) -> Misses {
        self.sample.misses(self.system.forecast(c).as_ref())
    }

    fn noise(&self, priors: &Priors) -> [f64; FIGURES] {
        let noise = priors.noise;
        [noise.speed, noise.speed, noise.ttft, noise.tail, noise.hits, noise.hits, noise.length]
    }

    fn weight(&self, priors: &Priors) -> f64 {
        let share = if self.sample.assumed.is_some() { priors.twice_fitted_weight } else { 1.0 };
        share * if self.sample.point.lengths.is_none() { priors.agentic_weight } else { 1.0 }
    }
}
