//! The well-tuned deployment behind a row that has no flags.

use std::sync::Arc;

use super::site::Site;
use crate::catalog::{Catalog, Drafter, Weights};
use crate::cost::gpu_memory::Ledger;
use crate::cost::weights::WeightBytes;
use crate::deployment::{
    Deployment, Host, HostPool, Layout, Load, Origin, Role, StatePool, Windows, Worker, Workload,
};
use crate::engine::{Clues, Engine, Offload, Settings};
use crate::error::{Error, Result};
use crate::recipe::MOST_GPUS;
use crate::results::{Described, Pools, Shape};
use crate::units::{Bytes, GIB};

/// What a row that offloads is taken to leave of its node.
const LEFT_ON_A_NODE: Bytes = Bytes(200.0 * GIB.0);

/// Weights that leave less than this share of a GPU leave no room to serve.
const FULLEST: f64 = 0.95;
const ROOMY: f64 = 0.75;
const LEAST_POOL: f64 = 0.05;
/// Some rows state the memory of one GPU's pool. Read as a node's, it would be below this share of the GPU's own.
const LEAST_HOST_POOL: f64 = 0.25;

pub fn deploy(point: &Described, catalog: &Catalog) -> Result<Deployment> {
    let gpu = catalog.gpu(&point.gpu)?;
    let engine: Engine = point.framework.parse()?;
    let cluster = catalog.cluster_for(&gpu.name);
    let host = Host {
        memory: cluster.map(|cluster| cluster.host_memory()),
        gpus_per_node: gpu.gpus_per_node,
        share_enforced: false,
    };
    let weights = catalog.weights(&point.model, point.precision.as_deref(), gpu.vendor)?;
    let mut site = Site::new(catalog, weights, gpu, host, engine, engine.release(Clues::default()));
    let workload = match point.lengths {
        Some((isl, osl)) => Workload::Fixed { isl, osl },
        None => Workload::Agentic(Arc::clone(catalog.workload(&site.weights.model.agentic_workload)?)),
    };
    let load = Load { conc: point.conc, workload };
    let pools = match point.pools {
        Pools::Aggregated(shape) => vec![(Role::Aggregated, shape)],
        Pools::Disaggregated { prefill, decode } => vec![(Role::Prefill, prefill), (Role::Decode, decode)],
    };
    if pools.iter().any(|(_, shape)| {
        u64::from(shape.workers) * u64::from(shape.tp.max(shape.ep)) * u64::from(shape.pp)
            > u64::from(MOST_GPUS)
    }) {
        return Err(Error::new(format!("at most {MOST_GPUS} GPUs are modelled")));
    }
    let as_written = Builder { site: &site, point, load: &load, catalog }.build(&pools)?;
    if fits(&as_written, FULLEST) {
        return Ok(as_written);
    }
    // A precision can name the arithmetic while the weights stay as their makers published them.
    let published = catalog.weights(&point.model, None, gpu.vendor)?;
    let stated = std::mem::replace(&mut site.weights, Weights { guess: None, ..published });
    let smaller = Builder { site: &site, point, load: &load, catalog }.build(&pools)?;
    if fits(&smaller, FULLEST) {
        return Ok(smaller);
    }
    site.weights = stated;
    Builder { site: &site, point, load: &load, catalog }.with_sizes_inferred(&pools)
}

/// Whether every worker's weights take less than this share of a GPU.
fn fits(deployment: &Deployment, share: f64) -> bool {
    let weights = |worker| WeightBytes::new(deployment, worker).total();
    deployment.workers.iter().all(|worker| weights(worker) < deployment.gpu.memory() * share)
}

pub fn layout(shape: Shape) -> Layout {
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
        let mut deployment = self.site.deployment(workers, Some(self.load.clone()));
        let clues = Clues {
            stated: None,
            image: self.point.image.as_deref(),
            date: self.point.date.map(|day| day.0),
        };
        (deployment.built, deployment.assumed_flags) = (self.site.engine.release(clues).built, true);
        // Without a total, each disaggregated worker is taken to hold whole nodes.
        let held = |worker: &Worker| {
            worker.count * worker.layout.gpus().next_multiple_of(self.site.host.gpus_per_node)
        };
        let whole_nodes = (pools.len() > 1).then(|| deployment.workers.iter().map(held).sum());
        deployment.idle_gpus = self.point.gpus.or(whole_nodes).unwrap_or(0).saturating_sub(deployment.gpus());
        // A recipe that ran found room for a pool, by trading away whatever it had to.
        let least = deployment.gpu.memory() * LEAST_POOL;
        for pool in 0..pools.len() {
            if Ledger::new(&deployment, &deployment.workers[pool], &self.catalog.memory).kv < least {
                deployment.workers[pool].budget.pinned = Some(least);
            }
        }
        Ok(deployment)
    }

    /// Some disaggregated results write every size as 1. Prefill workers then get the fewest GPUs that hold the
    /// weights with room to spare, and decode workers the rest of the total, or else as many as prefill has.
    fn with_sizes_inferred(&self, pools: &[(Role, Shape)]) -> Result<Deployment> {
        let (model, gpu) = (&self.site.weights.model.name, &self.site.gpu.name);
        let too_large = || Error::new(format!("the weights of {model} do not fit this layout on {gpu}"));
        let [(_, prefill), (_, decode)] = *pools else { return Err(too_large()) };
        let unstated = [prefill, decode].iter().all(|shape| shape.tp.max(shape.ep) == 1);
        for size in [2, 4, 8, 16].into_iter().filter(|_| unstated) {
            let prefilling = prefill.workers * size;
            let rest = self.point.gpus.map_or(prefilling.min(32), |total| total.saturating_sub(prefilling));
            let sized = |shape: Shape, gpus: u32| Shape { tp: gpus, ep: gpus, ..shape };
            let decode = sized(decode, (rest / decode.workers).max(size));
            let mut deployment =
                self.build(&[(Role::Prefill, sized(prefill, size)), (Role::Decode, decode)])?;
            if fits(&deployment, ROOMY) {
                deployment.assumptions.push("worker sizes, which the row leaves out".into());
                return Ok(deployment);
            }
        }
        Err(too_large())
    }

    /// Limits that never bind, a graph for every batch, and a usual memory fraction.
    fn worker(&self, role: Role, shape: Shape) -> Result<Worker> {
        let Self { site, point, load, .. } = self;
        let layout = layout(shape);
        let drafter = self.drafter();
        let usual = drafter.map_or(0, |drafter| point.draft_len.unwrap_or(drafter.usual_len));
        if point.drafts && usual == 0 {
            return Err(Error::new(format!("no draft of {} is known", site.weights.model.name)));
        }
        let draft_len = if point.drafts { usual } else { 0 };
        let host_pool = self.host_pool(shape.workers * layout.gpus());
        let backend = point.offload.as_ref().and_then(|offload| offload.backend.as_deref());
        // Mooncake's segments form one store. The other tools keep a copy for each GPU.
        let is_mooncake =
            backend == Some(Offload::Mooncake.name()) && site.engine.offloads().contains(&Offload::Mooncake);
        let settings = Settings {
            draft: drafter.cloned().zip(point.drafts.then_some(draft_len)),
            offload: is_mooncake.then_some(Offload::Mooncake).zip(host_pool),
            fraction: Some(0.93),
            ladder: Some(vec![draft_len + 1]),
            ..site.generous(layout, draft_len, shape.workers * layout.dp, load)
        };
        let mut worker = site.worker(&site.pool(role, shape.workers, &settings))?;
        if let (Some(draft), Some(accepted)) = (&mut worker.draft, point.accept_len) {
            if !(1.0..=f64::from(draft_len + 1)).contains(&accepted) {
                let cause = format!(
                    "`accept_len` is {accepted}, but {draft_len} draft tokens give from 1 to {}",
                    draft_len + 1
                );
                return Err(Error::new(cause));
            }
            draft.pinned = Some(accepted);
        }
        worker.layout = layout;
        worker.graphs = crate::deployment::Graphs::ideal();
        worker.cache.index_format = None;
        worker.cache.state_pool = StatePool::Shared;
        worker.cache.windows = Windows::Paged { batches_in_flight: 1 };
        if let Some(size) = host_pool
            && worker.host_pools.is_empty()
        {
            worker.host_pools.push(HostPool::per_gpu(
                "host pool",
                size,
                (GIB, ""),
                Origin::new("offload", None),
            ));
        }
        Ok(worker)
    }

    /// The engine's usual one, unless the row's draft is longer than that and another's usual length is nearer.
    fn drafter(&self) -> Option<&Drafter> {
        let usual = self.site.drafter()?;
        let Some(len) = self.point.draft_len.filter(|len| *len > usual.usual_len + 1) else {
            return Some(usual);
        };
        let all = std::iter::once(usual).chain(&self.site.weights.model.drafts);
        all.min_by_key(|drafter| drafter.usual_len.abs_diff(len))
    }

    /// For each GPU, where the row has a host tier.
    fn host_pool(&self, gpus: u32) -> Option<Bytes> {
        let host = self.site.host;
        let Some(stated) = self.point.offload.as_ref()?.memory else {
            return Some((host.memory? - LEFT_ON_A_NODE) / f64::from(host.gpus_per_node));
        };
        let shared = stated / f64::from(gpus.min(host.gpus_per_node));
        Some(if shared < self.site.gpu.memory() * LEAST_HOST_POOL { stated } else { shared })
    }
}
