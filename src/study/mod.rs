//! A point, assessed once: its ledgers, its forecast, and whether it starts. Every command reads these.

pub mod described;
pub mod extrapolation;
mod gpu_hours;
pub mod join;
pub mod own_acceptance;
mod resolve;
pub mod rungs;
mod site;
pub mod start;
#[cfg(test)]
mod tests;
mod vary;

use std::sync::Arc;

use rayon::prelude::*;

pub use gpu_hours::gpu_hours;
pub use site::Site;
pub use start::{Start, Starts};
pub use vary::Vary;

use crate::catalog::Catalog;
use crate::cost::forecast::Forecast;
use crate::cost::padding::Padding;
use crate::cost::system::SizedPool;
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Deployment, Graphs, Load, Worker};
use crate::engine::Launch;
use crate::error::{Error, Result};
use crate::recipe::{Options, Point, Pool};
use crate::units::Bytes;

/// A point with its study, or with the reason why it has none.
pub type Studied<'a> = (Point, Result<Study<'a>>);

#[derive(Clone)]
pub struct Study<'a> {
    pub site: Site<'a>,
    /// What starts each of the deployment's pools.
    launches: Arc<[Pool]>,
    /// It has no forecast where the point cannot start.
    pub assessment: Assessment,
    pub start: Start,
    /// The forecast of a point that only a wrong or missing flag stops.
    once_mended: Option<Forecast>,
}

/// One pool of workers in its study.
#[derive(Clone, Copy)]
pub struct PoolStudy<'a> {
    pub study: &'a Study<'a>,
    pub index: usize,
    pub launch: &'a Launch,
    pub worker: &'a Worker,
    pub sized: &'a SizedPool,
}

/// Each point with its study, in order.
pub fn all<'a>(points: Vec<Point>, catalog: &'a Catalog, options: &Options) -> Vec<Studied<'a>> {
    let with_study = |point| {
        let study = Study::of(&point, catalog, options);
        (point, study)
    };
    points.into_par_iter().map(with_study).collect()
}

impl<'a> Study<'a> {
    /// Fails for a point whose launches, model or GPU cannot be read.
    pub fn of(point: &Point, catalog: &'a Catalog, options: &Options) -> Result<Self> {
        let (site, launches, deployment) = point.resolve(catalog, options)?;
        Ok(Self::assess(site, launches.into(), deployment))
    }

    pub fn new(site: &Site<'a>, launches: Vec<Pool>, load: &Load) -> Result<Self> {
        let deployment = site.deploy(&launches, Some(load.clone()))?;
        Ok(Self::assess(site.clone(), launches.into(), deployment))
    }

    fn assess(site: Site<'a>, launches: Arc<[Pool]>, deployment: Deployment) -> Self {
        let oracle = site.oracle();
        let system = oracle.size(deployment);
        let mut start = Start::of(&system, oracle, site.doubt());
        let has_pools = system.sized.iter().all(|sized| sized.ledger.kv > Bytes::ZERO);
        let assessment = oracle.without_forecast(system);
        if assessment.is_measured() {
            start.obstacles.retain(|obstacle| !obstacle.cause.is_memory());
        }
        let forecast = if start.is_mendable() && has_pools { assessment.physical() } else { None };
        if start.verdict() == Starts::No {
            return Self { site, launches, assessment, start, once_mended: forecast };
        }
        Self {
            site,
            launches,
            assessment: oracle.with_forecast(assessment, forecast),
            start,
            once_mended: None,
        }
    }

    pub fn deployment(&self) -> &Deployment {
        &self.assessment.system.deployment
    }

    /// `None` without a load, and where the point cannot start.
    pub fn forecast(&self) -> Option<&Forecast> {
        self.assessment.forecast.as_ref()
    }

    /// What rules and advisers go by, so that one wrong flag does not hide every other finding.
    pub fn expected(&self) -> Option<&Forecast> {
        self.forecast().or(self.once_mended.as_ref())
    }

    /// The assessment, unless the point cannot start.
    pub fn started(self) -> Result<Assessment> {
        match self.start.worst() {
            Some(worst) if self.start.verdict() == Starts::No => {
                Err(Error::at(&worst.at, format!("it does not start: {}", worst.message)))
            }
            _ => Ok(self.assessment),
        }
    }

    pub fn conc(&self) -> Option<u32> {
        self.deployment().load.as_ref().map(|load| load.conc)
    }

    pub fn pools(&self) -> impl Iterator<Item = PoolStudy<'_>> {
        let pools = self.assessment.system.pools().zip(self.launches.iter()).enumerate();
        pools.map(|(index, ((worker, sized), pool))| PoolStudy {
            study: self,
            index,
            launch: &pool.launch,
            worker,
            sized,
        })
    }

    pub fn pool(&self, index: usize) -> Option<PoolStudy<'_>> {
        self.pools().nth(index)
    }

    /// The workers that decode.
    pub fn decoder(&self) -> Option<PoolStudy<'_>> {
        self.pool(self.deployment().decoder()?)
    }
}

impl<'a> PoolStudy<'a> {
    pub fn deployment(&self) -> &'a Deployment {
        self.study.deployment()
    }

    pub fn oracle(&self) -> Oracle<'a> {
        self.study.site.oracle()
    }

    pub fn padding(&self) -> Padding<'a> {
        Padding::new(
            self.worker,
            &self.sized.steps,
            self.study.expected(),
            &self.study.assessment.coefficients,
        )
    }

    /// What it would capture if its launch named no sizes.
    pub fn default_graphs(&self) -> Result<Graphs> {
        self.study.site.default_graphs(self.worker)
    }
}
