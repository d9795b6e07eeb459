//! `report --beside`: the merged sweep that a new plan is shown against.

use std::path::Path;

use super::{PlanOptions, Sweepcast, Target};
use crate::error::{Error, Result};
use crate::plan::Request;
use crate::plan::like::sibling::{self, Wanted, gpu_of};
use crate::plan::profile::Profile;
use crate::recipe::Point;
use crate::report::page::Merged;

impl Sweepcast {
    /// The entry that `--like` names, else the closest one on the plan's GPU. `None` where there is none.
    pub(super) fn merged(
        &self,
        checkout: &Path,
        plan: &PlanOptions,
        request: &Request,
    ) -> Result<Option<Merged>> {
        let (site, lengths) = (request.tuner.site, request.workload.lengths());
        let serves =
            |point: &Point| point.id.isl.zip(point.id.osl) == lengths && point.started().next().is_some();
        let key = match &plan.like {
            Some(key) => key.clone(),
            None => {
                let all = crate::recipe::read(&Target::path(checkout).files()?, site.catalog)?.points;
                let is_here =
                    |point: &Point| gpu_of(point, site.catalog).is_some_and(|it| it.name == site.gpu.name);
                let suitable: Vec<&Point> =
                    all.iter().filter(|point| serves(point) && is_here(point)).collect();
                let wanted = Wanted {
                    model: &site.weights.model.name,
                    engine: site.engine,
                    gpu: &site.gpu,
                    precision: Some(site.weights.checkpoint.precision()),
                    separate_pools: request.space.separate_pools,
                };
                let Some(key) = sibling::closest(&suitable, &wanted, site.catalog) else { return Ok(None) };
                key.to_owned()
            }
        };
        let target = Target { config: Some(key.clone()), ..Target::path(checkout) };
        let reader = self.reader(&target)?;
        let mut points = reader.as_written()?.points;
        points.retain(serves);
        if points.is_empty() {
            return Err(Error::new(format!("`{key}` has no readable point with the plan's workload")));
        }
        Ok(Some(Merged { key, profile: Profile::of_sweep(&reader.studies(points)?) }))
    }
}
