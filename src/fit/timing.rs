//! One measured step of an engine, ready to be priced at any coefficients.

use super::Priors;
use super::observation::{FIGURES, Misses, Observation};
use crate::catalog::{Catalog, Coefficients};
use crate::cost::batch::Batch;
use crate::cost::system::System;
use crate::deployment::Deployment;
use crate::error::{Error, Result};
use crate::recipe::{self, Options};
use crate::results::TimedStep;
use crate::units::Seconds;

pub struct Timing {
    system: System,
    batch: Batch,
    measured: Seconds,
}

impl Timing {
    pub fn new(step: &TimedStep, catalog: &Catalog) -> Result<Self> {
        Self::deploy(step, catalog).map_err(|error| Error::at(&step.at, error.cause))
    }

    fn deploy(step: &TimedStep, catalog: &Catalog) -> Result<Self> {
        let mut point = recipe::from_command_line(std::slice::from_ref(&step.command))?;
        (point.model, point.gpu) = (Some(step.model.clone()), Some(step.gpu.clone()));
        let engine_version =
            step.engine_version.as_deref().map(str::parse).transpose().map_err(Error::new)?;
        let deployment = point.deploy(catalog, &Options { engine_version, ..Options::default() })?;
        let system = System::new(deployment, &catalog.memory);
        let (worker, sized) = system.pool(0).ok_or_else(|| Error::new("the launch starts no worker"))?;
        if step.seqs > worker.batch_limit() {
            return Err(Error::new(format!("the launch runs at most {} sequences", worker.batch_limit())));
        }
        let dispatch = worker.graphs.decode(step.seqs * worker.width());
        let each = sized.steps.decoding(step.context.into());
        let batch = sized.steps.uniform(step.seqs.into(), each, dispatch.padded.into(), dispatch.mode);
        Ok(Self { system, batch, measured: step.time })
    }

    /// `ln(forecast / measured)`.
    pub fn miss(&self, c: &Coefficients) -> f64 {
        (self.system.sized[0].steps.time(&self.batch, c).total() / self.measured).ln()
    }
}

impl Observation for Timing {
    fn deployment(&self) -> &Deployment {
        &self.system.deployment
    }

    fn misses(&self, c: &Coefficients) -> Misses {
        let mut misses = [None; FIGURES];
        misses[0] = Some(self.miss(c));
        misses
    }

    /// A step without a full graph waits on the host, whose pace varies.
    fn noise(&self, priors: &Priors) -> [f64; FIGURES] {
        [if self.batch.modes.eager > 0.0 { priors.noise.eager_step } else { priors.noise.step }; FIGURES]
    }

    fn weight(&self, _: &Priors) -> f64 {
        1.0
    }
}
