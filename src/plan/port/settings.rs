//! What one pool of workers needs of its settings on the new hardware.

use super::edits::{Value, Wish};
use crate::cost::Oracle;
use crate::cost::forecast::{Sized, System};
use crate::cost::gpu_memory::Ledger;
use crate::deployment::{Deployment, HostPool, HostSize, Knob, Origin, Role, Worker, Workload};
use crate::engine;
use crate::recipe::{Line, Master, Point, Pool};
use crate::source::splice;
use crate::tune::memory::{SAFE_RISK, highest_safe_fraction, largest_host_pool, lowest_fraction_that_starts};
use crate::tune::point::MOST_FRACTION;
use crate::units::{Bytes, GIB};

const WORTH_FREEING: Bytes = Bytes(2.0 * GIB.0);
/// Mixed steps up to this many tokens gain from a piecewise graph.
const MIXED_TOKENS: u32 = 512;

pub struct Moved<'a> {
    pub oracle: Oracle<'a>,
    pub master: &'a Master,
    pub point: &'a Point,
    pub system: &'a System,
    pub index: usize,
    pub pool: &'a Pool,
    pub worker: &'a Worker,
    pub sized: &'a Sized,
}

/// A batch limit for one rank that this load does not reach, with room for uneven routing.
pub fn ample_seqs(deployment: &Deployment, worker: &Worker) -> Option<u32> {
    let load = deployment.load.as_ref()?;
    // Subagents overlap, so a session can have more than one request in flight.
    let requests = load.conc * if matches!(load.workload, Workload::Agentic(_)) { 2 } else { 1 };
    Some((requests + requests / 2).div_ceil(worker.ranks().max(1)).min(requests).next_power_of_two())
}

/// A pool's size for each GPU in its setting's own unit, rounded down.
pub fn in_own_unit(size: Bytes, pool: &HostPool, sized: &Sized) -> f64 {
    match pool.size {
        HostSize::PerGpu(_) => (size / pool.unit.0).floor(),
        HostSize::PerNode(_) => (size * f64::from(sized.host.gpus) / pool.unit.0).floor(),
        _ => (10.0 * (size / sized.ledger.kv)).floor() / 10.0,
    }
}

impl Moved<'_> {
    fn wish(&self, origin: Origin, value: Value, reason: Option<String>) -> Wish {
        let sibling = || {
            let origins = self.worker.origins.iter().map(|(_, origin)| origin);
            origins.filter_map(|origin| Some((origin.name, origin.at.clone()?))).find(|(name, at)| {
                splice::indentation(at.source_line(), name).is_some() && !name.contains('_')
            })
        };
        let (below, at) = match origin.at {
            Some(at) => (None, at),
            None => {
                sibling().map_or((Some(origin.name), self.worker.at.clone()), |(name, at)| (Some(name), at))
            }
        };
        Wish {
            below,
            ..Wish::new(Line { key: origin.name.into(), at }, Some(self.worker.role), value, reason)
        }
    }

    /// The worker without the decode batches that its load never forms.
    fn trimmed(&self) -> Worker {
        let mut worker = self.worker.clone();
        let decodes = worker.role != Role::Prefill && !worker.graphs.full_serves_prefill;
        if let Some(seqs) = ample_seqs(&self.system.deployment, &worker).filter(|_| decodes) {
            worker.max_seqs = worker.max_seqs.min(seqs);
            let tokens = worker.max_seqs * worker.width();
            worker.graphs.full.truncate(worker.graphs.full.partition_point(|size| *size < tokens) + 1);
        }
        worker
    }

    /// The highest safe fraction, if the pool then holds the longest request.
    fn workable_fraction(&self, deployment: &Deployment) -> Option<f64> {
        let safe = highest_safe_fraction(self.oracle, deployment, self.index, SAFE_RISK)?;
        let starts = !self.worker.budget.checked_at_start
            || lowest_fraction_that_starts(self.oracle, deployment, self.index)? <= safe;
        starts.then_some(safe)
    }

    /// Twice the GPUs for a worker that no fraction suits. All its lines change, or none.
    pub fn widen(&self) -> Vec<Wish> {
        let (role, gpus) = (self.worker.role, self.worker.layout.gpus());
        let deployment = self.system.deployment.with_worker(self.index, |worker| *worker = self.trimmed());
        let has_room = 2 * gpus <= deployment.host.gpus_per_node
            || (self.point.nodes(role).is_some() && self.point.declared.row.iter().all(|row| row.multinode));
        let flags = engine::spanning_flags(&self.pool.launch, gpus);
        let mut lines: Vec<Line> =
            flags.map(|flag| Line { key: flag.name.clone(), at: flag.at.clone() }).collect();
        let pinned = self.worker.budget.pinned.is_some();
        if lines.is_empty() || !has_room || pinned || self.workable_fraction(&deployment).is_some() {
            return Vec::new();
        }
        lines.extend(self.point.worker_gpus(self.pool, gpus));
        lines.extend(self.master.spanning(self.point, role, gpus));
        if lines.iter().any(|line| splice::locate(line.at.source_line(), &line.key).is_err()) {
            return Vec::new();
        }
        let Ledger { weights, total, .. } = &self.sized.ledger;
        let reason = format!("on {gpus} GPUs, weights take {:.0} of {total:.0} each", weights.total());
        let wish = |line| Wish::new(line, Some(role), Value::AtLeast(2 * gpus), Some(reason.clone()));
        lines.into_iter().map(wish).collect()
    }

    pub fn nodes(&self) -> Vec<Wish> {
        let (role, count, gpus) = (self.worker.role, self.pool.count, self.worker.layout.gpus().max(1));
        let per_node = self.system.deployment.host.gpus_per_node;
        let needed = match self.point.declared.recipe.spreads_workers || gpus > per_node {
            true => count * gpus.div_ceil(per_node),
            false => count.div_ceil(per_node / gpus),
        };
        let reason = Some(format!("{count} x {gpus} GPUs, {per_node} to a node"));
        let wish = |line| Wish::new(line, Some(role), Value::AtLeast(needed), reason);
        self.point.nodes(role).map(wish).into_iter().collect()
    }

    pub fn batches(&self) -> Vec<Wish> {
        let (trimmed, ledger) = (self.trimmed(), &self.sized.ledger);
        let freed = ledger.graphs - Ledger::new(&self.system.deployment, &trimmed, self.oracle.memory).graphs;
        let pressing = freed >= WORTH_FREEING || (freed > Bytes::ZERO && ledger.risk() > SAFE_RISK);
        let reason = pressing.then(|| format!("graphs that the load never reaches take {freed}"));
        let (limit, ladder) = (trimmed.origin(Knob::MaxSeqs), trimmed.origin(Knob::Ladder));
        let (graphs, width) = (&trimmed.graphs, trimmed.width());
        // Engines capture in steps of up to 16, and do not always add the limit itself.
        let top = (trimmed.max_seqs.saturating_add(15) / 16 * 16).saturating_mul(width);
        let mixed = graphs.piecewise.last().map_or(0, |size| MIXED_TOKENS.min(*size));
        let largest = self.worker.graphs.largest();
        let top = if trimmed.role == Role::Prefill { largest } else { top.max(mixed).min(largest) };
        let seqs = Value::AtLeast(trimmed.max_seqs.saturating_mul(limit.scale));
        let mut wishes = vec![self.wish(limit, seqs, reason.clone())];
        if ladder.at.is_some() {
            wishes.push(self.wish(ladder, Value::AtLeast(graphs.in_unit(top, width)), reason));
        }
        wishes
    }

    pub fn fraction(&self) -> Vec<Wish> {
        let (worker, ledger) = (self.worker, &self.sized.ledger);
        let safe = self.workable_fraction(&self.system.deployment).filter(|_| worker.budget.pinned.is_none());
        let Some(safe) = safe else { return Vec::new() };
        let reason = if ledger.risk() > SAFE_RISK {
            Some(format!("a {:.0}% chance of running out of memory", (100.0 * ledger.risk()).min(99.0)))
        } else {
            let short =
                ledger.kv - ledger.kv_spread < ledger.footprint.peak(worker.max_len, worker.token_budget);
            (short && worker.budget.fraction < safe.min(MOST_FRACTION))
                .then(|| "the KV pool may not hold the longest request".into())
        };
        vec![self.wish(worker.origin(Knob::Fraction), Value::AtMost(safe.min(MOST_FRACTION), ""), reason)]
    }

    pub fn host_pool(&self) -> Vec<Wish> {
        let host = &self.sized.host;
        let Some((pool, left)) = self.worker.host_pools.first().zip(host.left()) else { return Vec::new() };
        let reason = (left < host.margin.min(host.pools))
            .then(|| format!("it leaves {left:.0} of a node, and {:.0} should stay free", host.margin));
        let size = largest_host_pool(self.sized, pool).map(|size| in_own_unit(size, pool, self.sized));
        let wish = |size| self.wish(pool.origin.clone(), Value::AtMost(size, pool.unit.1), reason);
        size.filter(|size| *size > 0.0).map(wish).into_iter().collect()
    }
}
