//! The way into the formulas: a deployment goes in, its ledgers and forecast come out.

use super::forecast::Forecast;
use super::padding::Padding;
use super::system::System;
use crate::catalog::{Calibration, Catalog, Coefficients, Day, MemoryConstants, Novelty};
use crate::deployment::Deployment;
use crate::units::Bytes;

#[derive(Clone, Copy)]
pub struct Oracle<'a> {
    pub memory: &'a MemoryConstants,
    pub calibration: &'a Calibration,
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
}

impl<'a> Oracle<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { memory: &catalog.memory, calibration: &catalog.calibration }
    }

    /// The ledgers alone.
    pub fn size(self, deployment: Deployment) -> System {
        System::new(deployment, self.memory)
    }

    pub fn assess(self, deployment: Deployment) -> Assessment {
        let assessment = self.without_forecast(self.size(deployment));
        let forecast = assessment.system.forecast(&assessment.coefficients);
        self.with_forecast(assessment, forecast)
    }

    pub fn with_forecast(self, assessment: Assessment, forecast: Option<Forecast>) -> Assessment {
        let near_cliff = forecast.as_ref().is_some_and(Forecast::is_near_cliff);
        let traits = assessment.system.deployment.traits();
        let interval = self.calibration.interval(assessment.novelty, &traits, near_cliff);
        Assessment { forecast, interval, ..assessment }
    }

    pub fn without_forecast(self, system: System) -> Assessment {
        let traits = system.deployment.traits();
        let (coefficients, novelty) =
            (self.calibration.coefficients(&traits), self.calibration.novelty(&traits));
        let interval = self.calibration.interval(novelty, &traits, false);
        let outgrown = self.calibration.outgrown(&traits);
        Assessment { forecast: None, system, coefficients, interval, novelty, outgrown }
    }
}

impl Assessment {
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
