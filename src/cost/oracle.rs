//! The way into the formulas: a deployment goes in, its ledgers and forecast come out.

use super::correction::{self, Correction};
use super::forecast::Forecast;
use super::padding::Padding;
use super::system::System;
use crate::catalog::{
    Calibration, Catalog, Coefficient, Coefficients, Day, MemoryConstants, Novelty, StackRuns,
};
use crate::deployment::Deployment;
use crate::units::Bytes;

#[derive(Clone, Copy)]
pub struct Oracle<'a> {
    pub memory: &'a MemoryConstants,
    pub calibration: &'a Calibration,
    pub runs: &'a [StackRuns],
}

#[derive(Clone, Debug)]
pub struct Assessment {
    pub system: System,
    pub coefficients: Coefficients,
    /// `None` without a load.
    pub forecast: Option<Forecast>,
    /// Throughput is within this factor of the forecast four times in five.
    pub interval: f64,
    pub novelty: Novelty,
    /// See [`Calibration::outgrown`].
    pub outgrown: Option<Day>,
    pub correction: Correction,
}

impl<'a> Oracle<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { memory: &catalog.memory, calibration: &catalog.calibration, runs: &catalog.runs }
    }

    /// The ledgers alone.
    pub fn size(self, deployment: Deployment) -> System {
        System::new(deployment, self.memory)
    }

    pub fn assess(self, deployment: Deployment) -> Assessment {
        self.assess_sized(self.size(deployment))
    }

    pub fn assess_sized(self, system: System) -> Assessment {
        let assessment = self.without_forecast(system);
        let forecast = assessment.physical();
        self.with_forecast(assessment, forecast)
    }

    fn runs_of(self, deployment: &Deployment) -> Option<&'a StackRuns> {
        self.runs.iter().find(|known| known.stack == correction::stack(deployment))
    }

    /// `forecast` is the physical one, which results then correct.
    pub fn with_forecast(self, mut assessment: Assessment, forecast: Option<Forecast>) -> Assessment {
        let near_cliff = forecast.as_ref().is_some_and(Forecast::is_near_cliff);
        let traits = assessment.system.deployment.traits();
        let interval = self.calibration.interval(assessment.novelty, &traits, near_cliff);
        if let Some(known) = self.runs_of(&assessment.system.deployment)
            && let Some(place) = correction::place(&assessment.system, interval)
            && let Some(physical) = &forecast
        {
            let interval = assessment.correction.settle(known, &place, physical);
            let forecast = forecast.map(|physical| assessment.correction.shown(physical));
            return Assessment { forecast, interval, ..assessment };
        }
        Assessment { forecast, interval, ..assessment }
    }

    pub fn without_forecast(self, system: System) -> Assessment {
        let traits = system.deployment.traits();
        let (mut coefficients, novelty) =
            (self.calibration.coefficients(&traits), self.calibration.novelty(&traits));
        let interval = self.calibration.interval(novelty, &traits, false);
        let outgrown = self.calibration.outgrown(&traits);
        let mut correction = Correction::default();
        if let Some(known) = self.runs_of(&system.deployment) {
            coefficients.0[Coefficient::SoftwareEfficiency as usize] *= known.speed;
            coefficients.0[Coefficient::PrefixSize as usize] *= known.prefix_size;
            correction = Correction::new(known, &system);
        }
        Assessment { forecast: None, system, coefficients, interval, novelty, outgrown, correction }
    }
}

impl Assessment {
    /// What the formulas give, before the misses of measured points correct it.
    pub fn physical(&self) -> Option<Forecast> {
        self.correction.solve(&self.system, &self.coefficients)
    }

    /// Whether this very launch ran at this load.
    pub fn is_measured(&self) -> bool {
        self.correction.run.is_some()
    }

    /// GPU memory left at the peak, on the worker with the least.
    pub fn headroom(&self) -> Option<Bytes> {
        self.system.sized.iter().map(|sized| sized.ledger.headroom).reduce(Bytes::min)
    }

    /// The price of one pool's decode steps.
    pub fn padding(&self, pool: usize) -> Option<Padding<'_>> {
        let (worker, sized) = self.system.pool(pool)?;
        Some(Padding::new(worker, &sized.steps, self.forecast.as_ref(), &self.coefficients))
    }
}
