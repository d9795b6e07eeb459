//! What one pool of workers needs of its settings on the new hardware.

use super::edits::{Value, Wish};
use crate::cost::Oracle;
use crate::cost::gpu_memory::Ledger;
use crate::cost::system::{SizedPool, System};
use crate::deployment::{Deployment, Knob, Origin, Role, Worker, nodes_needed};
use crate::engine;
use crate::recipe::{Line, Master, Point, Pool};
use crate::source::splice;
use crate::tune::ladder_choice::WORTH_FREEING;
use crate::tune::memory::{
    SAFE_RISK, highest_safe_fraction, in_own_unit, largest_host_pool, lowest_fraction_that_starts,
};
use crate::tune::point::{LARGEST_MIXED, MOST_FRACTION, ample_seqs};
use crate::units::Bytes;

pub struct Moved<'a> {
    pub oracle: Oracle<'a>,
    pub master: &'a Master,
    pub point: &'a Point,
    pub system: &'a System,
    pub index: usize,
    pub pool: &'a Pool,
    pub worker: &'a Worker,
    pub sized: &'a SizedPool,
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
            worker.graphs.cut_after(worker.max_seqs * worker.width());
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
        let needed = nodes_needed(count, gpus, per_node, self.point.declared.recipe.spreads_workers);
        let needed = u32::try_from(needed).unwrap_or(u32::MAX);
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
        let mixed = graphs.piecewise.last().map_or(0, |size| LARGEST_MIXED.min(*size));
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
            let short = ledger.kv - ledger.kv_spread < ledger.longest_request(worker);
            (short && worker.budget.fraction < safe.min(MOST_FRACTION))
                .then(|| "the KV pool may not hold the longest request".into())
        };
        vec![self.wish(worker.origin(Knob::Fraction), Value::AtMost(safe.min(MOST_FRACTION), ""), reason)]
    }

    pub fn host_pool(&self) -> Vec<Wish> {
        let host = &self.sized.host;
        let Some((pool, left)) = self.worker.host_pools.first().zip(host.left()) else { return Vec::new() };
        let reason = (host.is_tight() == Some(true))
            .then(|| format!("it leaves {left:.0} of a node, and {:.0} should stay free", host.margin));
        let size = largest_host_pool(self.sized, pool).map(|size| in_own_unit(size, pool, self.sized));
        let wish = |size| self.wish(pool.origin.clone(), Value::AtMost(size, pool.unit.suffix), reason);
        size.filter(|size| *size > 0.0).map(wish).into_iter().collect()
    }
}
