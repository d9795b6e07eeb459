//! The well-tuned deployment behind a row that has no flags.

use std::sync::Arc;

use super::point::generous;
use super::site::Site;
use crate::catalog::{Catalog, Weights};
use crate::cost::weights::WeightBytes;
use crate::deployment::{
    Deployment, Host, HostPool, Layout, Load, Origin, Role, StatePool, Worker, Workload,
};
use crate::engine::{Clues, Engine, Settings};
use crate::error::{Error, Result};
use crate::results::{Described, Pools, Shape};
use crate::units::GIB;

/// Weights that leave less than this share of a GPU leave no room to serve.
const FULLEST: f64 = 0.95;
const MOST_GPUS: u64 = 1 << 14;

pub fn deploy(point: &Described, catalog: &Catalog) -> Result<Deployment> {
    let gpu = catalog.gpu(&point.gpu)?;
    let engine: Engine = point.framework.parse()?;
    let cluster = catalog.cluster_for(&gpu.name);
    let mut site = Site {
        weights: catalog.weights(&point.model, point.precision.as_deref(), gpu.vendor)?,
        gpu: Arc::clone(gpu),
        host: Host {
            memory: cluster.map(|c| c.host_memory()),
            gpus_per_node: gpu.gpus_per_node,
            share_enforced: false,
        },
        engine,
        release: engine.release(Clues::default()),
        curves: &catalog.curves,
    };
    let workload = match point.lengths {
        Some((isl, osl)) => Workload::Fixed { isl, osl },
        None => Workload::Agentic(Arc::clone(catalog.workload(&site.weights.model.agentic_workload)?)),
    };
    let load = Load { conc: point.conc, workload };
    let pools = match point.pools {
        Pools::Aggregated(shape) => vec![(Role::Aggregated, shape)],
        Pools::Disaggregated { prefill, decode } => vec![(Role::Prefill, prefill), (Role::Decode, decode)],
    };
    if pools
        .iter()
        .any(|(_, s)| u64::from(s.workers) * u64::from(s.tp.max(s.ep)) * u64::from(s.pp) > MOST_GPUS)
    {
        return Err(Error::new(format!("at most {MOST_GPUS} GPUs are modelled")));
    }
    let as_written = Builder { site: &site, point, load: &load, catalog }.build(&pools)?;
    if fits(&as_written, catalog) {
        return Ok(as_written);
    }
    // A precision can name the arithmetic while the weights stay as their makers published them.
    let published = catalog.weights(&point.model, None, gpu.vendor)?;
    let stated = std::mem::replace(&mut site.weights, Weights { guess: None, ..published });
    let smaller = Builder { site: &site, point, load: &load, catalog }.build(&pools)?;
    if fits(&smaller, catalog) {
        return Ok(smaller);
    }
    site.weights = stated;
    Builder { site: &site, point, load: &load, catalog }.with_sizes_inferred(pools)
}

fn holds_weights(deployment: &Deployment, worker: &Worker, catalog: &Catalog) -> bool {
    WeightBytes::new(deployment, worker, catalog.memory.expert_tile).total()
        < deployment.gpu.memory() * FULLEST
}

fn fits(deployment: &Deployment, catalog: &Catalog) -> bool {
    deployment.workers.iter().all(|worker| holds_weights(deployment, worker, catalog))
}

fn layout(shape: Shape) -> Layout {
    let gpus = shape.tp.max(shape.ep);
    let tp = if shape.dp_attention { 1 } else { shape.tp };
    Layout { tp, dp: gpus / tp, pp: shape.pp, ep: shape.ep, dcp: shape.dcp.min(tp) }
}

struct Builder<'a> {
    site: &'a Site<'a>,
    point: &'a Described,
    load: &'a Load,
    catalog: &'a Catalog,
}

impl Builder<'_> {
    fn build(&self, pools: &[(Role, Shape)]) -> Result<Deployment> {
        let workers = pools.iter().map(|(role, shape)| self.worker(*role, *shape)).collect::<Result<_>>()?;
        Ok(self.site.deployment(workers, self.load))
    }

    /// Some disaggregated results write every size as 1. Prefill workers then get the fewest GPUs that
    /// hold the weights, and decode workers the rest of the total.
    fn with_sizes_inferred(&self, mut pools: Vec<(Role, Shape)>) -> Result<Deployment> {
        let unstated = pools.len() > 1 && pools.iter().all(|(_, shape)| shape.tp.max(shape.ep) == 1);
        for size in [2, 4, 8, 16, 32].into_iter().filter(|_| unstated) {
            let mut left = self.point.gpus;
            for (role, shape) in &mut pools {
                let rest = left
                    .filter(|_| *role == Role::Decode)
                    .map_or(size, |left| (left / shape.workers).max(size));
                (shape.tp, shape.ep) = (rest, rest);
                left = left.map(|left| left.saturating_sub(shape.workers * rest));
            }
            let mut deployment = self.build(&pools)?;
            if fits(&deployment, self.catalog) {
                deployment.assumptions.push("worker sizes, which the row leaves out".into());
                return Ok(deployment);
            }
        }
        Err(Error::new(format!(
            "the weights of {} do not fit this layout on {}",
            self.site.weights.model.name, self.site.gpu.name
        )))
    }

    /// Limits that never bind, a graph for every batch, and a usual memory fraction.
    fn worker(&self, role: Role, shape: Shape) -> Result<Worker> {
        let Self { site, point, load, catalog } = self;
        let layout = layout(shape);
        let usual = site.drafter().map_or(0, |drafter| point.draft_len.unwrap_or(drafter.usual_len));
        if point.drafts && usual == 0 {
            return Err(Error::new(format!("no draft of {} is known", site.weights.model.name)));
        }
        let draft_len = if point.drafts { usual } else { 0 };
        let settings = Settings {
            fraction: Some(0.9),
            ladder: Some(vec![draft_len + 1]),
            ..generous(site, layout, draft_len, shape.workers * layout.dp, load)
        };
        let mut worker = site.worker(role, shape.workers, &settings)?;
        worker.layout = layout;
        worker.graphs = crate::deployment::Graphs::ideal();
        worker.cache.state_pool = StatePool::Shared;
        if let Some(memory) = site.host.memory.filter(|_| point.offloads) {
            let size = (memory - GIB * catalog.memory.host_margin_gib) / f64::from(site.host.gpus_per_node);
            worker.host_pools.push(HostPool::per_gpu(
                "host pool",
                size,
                (GIB, ""),
                Origin::new("offload", None),
            ));
        }
        Ok(worker)
    }
}
