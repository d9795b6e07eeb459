//! Which of a target's points a row of results was run from.

use super::{Studied, Study, described};
use crate::catalog::Catalog;
use crate::cost::correction;
use crate::cost::system::System;
use crate::deployment::Deployment;
use crate::engine::Engine;
use crate::results::{Described, Pools, Shape};

/// The points that the row may be of. Where there are several, the row does not say which.
pub fn points<'a>(row: &Described, sweep: &'a [Studied<'a>], catalog: &Catalog) -> Vec<&'a Study<'a>> {
    let mut found = Vec::new();
    for (point, study) in sweep {
        let Ok(study) = study else { continue };
        let named = row.recipe.as_ref().zip(point.id.config.as_ref());
        let is_another = named.is_some_and(|(name, config)| {
            name.config != *config || (name.arm.is_some() && name.arm.as_ref() != point.id.layout.as_deref())
        });
        if !is_another
            && same_point(row, study.deployment())
            && same_stack(row, study.deployment(), catalog)
            && same_offload(row, &study.assessment.system)
        {
            found.push(study);
        }
    }
    // A table may leave out EP and DCP, so they only decide between points.
    let is_exact = |study: &&Study| {
        let (Pools::Aggregated(shape) | Pools::Disaggregated { decode: shape, .. }) = row.pools;
        study.decoder().is_some_and(|pool| pool.worker.layout == described::layout(shape))
    };
    if found.iter().any(is_exact) {
        found.retain(is_exact);
    }
    found.dedup_by_key(|study| correction::settings(&study.assessment.system));
    found
}

/// Whether they share a model, precision, GPU, engine and workload.
pub fn same_stack(row: &Described, deployment: &Deployment, catalog: &Catalog) -> bool {
    let same_weights = || {
        catalog.weights(&row.model, row.precision.as_deref(), deployment.gpu.vendor).is_ok_and(|weights| {
            weights.model.name == deployment.model.name
                && weights.checkpoint.precision() == deployment.checkpoint.precision()
        })
    };
    deployment.load.as_ref().is_some_and(|load| load.workload.lengths() == row.lengths)
        && row.framework.parse::<Engine>().is_ok_and(|engine| engine.name() == deployment.engine)
        && catalog.gpu(&row.gpu).is_ok_and(|gpu| gpu.name == deployment.gpu.name)
        && same_weights()
}

/// Whether both keep sessions' prefixes in host memory, or neither does.
pub fn same_offload(row: &Described, system: &System) -> bool {
    correction::offloads(system) == (row.offload.is_some() && row.lengths.is_none())
}

/// Whether they share a concurrency, a layout and drafting.
pub fn same_point(row: &Described, deployment: &Deployment) -> bool {
    let worker = |pool: Option<usize>| deployment.workers.get(pool?);
    let has = |pool: Option<usize>, shape: Shape| {
        let layout = described::layout(shape);
        worker(pool).is_some_and(|worker| {
            (worker.count, worker.layout.gpus(), worker.layout.dp > 1)
                == (shape.workers, layout.gpus(), layout.dp > 1)
                && (layout.ep == 1 || worker.layout.ep > 1)
        })
    };
    let same_pools = match (row.pools, deployment.traits().disaggregated) {
        (Pools::Aggregated(shape), false) => has(deployment.decoder(), shape),
        (Pools::Disaggregated { prefill, decode }, true) => {
            has(deployment.prefiller(), prefill) && has(deployment.decoder(), decode)
        }
        _ => false,
    };
    let same_draft = match worker(deployment.decoder()).and_then(|worker| worker.draft.as_ref()) {
        Some(draft) => row.drafts && row.draft_len.is_none_or(|len| len == draft.len),
        None => !row.drafts,
    };
    same_pools && same_draft && deployment.load.as_ref().is_some_and(|load| load.conc == row.conc)
}
