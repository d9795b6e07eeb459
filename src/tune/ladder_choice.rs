//! A launch's ladder beside the engine's default and the best one within a budget.

use super::ladder;
use crate::cost::padding::Padding;
use crate::cost::transients::Transients;
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Graphs, Role, Worker};
use crate::units::{Bytes, GIB, Seconds};

/// Unused graphs that take less than this are left alone.
pub const WORTH_FREEING: Bytes = Bytes(2.0 * GIB.0);

/// Without a budget, the best ladder has as many decode graphs as the launch's own, and at least this many.
const FEWEST_GRAPHS: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Budget {
    pub graphs: Option<usize>,
    pub memory: Option<Bytes>,
}

pub struct Comparison {
    pub written: Priced,
    pub default: Priced,
    /// `None` where the budget holds no graph. It keeps the launch's piecewise graphs.
    pub best: Option<Priced>,
}

pub struct Priced {
    /// Decode sizes, in the engine's unit.
    pub sizes: Vec<u32>,
    pub graphs: usize,
    /// Share of decode time lost to padding and to batches without a full graph.
    pub loss: f64,
    pub memory: Bytes,
    pub capture: Seconds,
}

/// The best decode sizes with as many graphs as the launch has, in the engine's unit.
pub fn best_sizes(worker: &Worker, padding: &Padding) -> Vec<u32> {
    decode_sizes(&best(worker, padding, usual_count(worker)), worker)
}

fn usual_count(worker: &Worker) -> usize {
    worker.graphs.full.len().max(FEWEST_GRAPHS)
}

fn best(worker: &Worker, padding: &Padding, count: usize) -> Graphs {
    let full = ladder::best(padding, worker, count);
    Graphs { full, exact_only: false, nearest_wins: false, ..worker.graphs.clone() }
}

fn decode_sizes(graphs: &Graphs, worker: &Worker) -> Vec<u32> {
    Graphs { full: graphs.full.clone(), unit: graphs.unit, ..Graphs::default() }.sizes(worker.width())
}

/// `None` for a worker that does not decode.
pub fn compare(
    oracle: Oracle,
    assessment: &Assessment,
    pool: usize,
    default: Graphs,
    budget: Budget,
) -> Option<Comparison> {
    let (worker, _) = assessment.system.pool(pool).filter(|(worker, _)| worker.role != Role::Prefill)?;
    let padding = assessment.padding(pool)?;
    let price = |graphs: Graphs| {
        let worker = &Worker { graphs, ..worker.clone() };
        let terms =
            Transients { deployment: &assessment.system.deployment, worker, constants: oracle.memory };
        Priced {
            sizes: decode_sizes(&worker.graphs, worker),
            graphs: worker.graphs.count(),
            loss: padding.loss(&worker.graphs),
            memory: terms.graphs(),
            capture: terms.capture_time(),
        }
    };
    let with = |count: usize| price(best(worker, &padding, count));
    let unstated = if budget.memory.is_some() { usize::MAX } else { usual_count(worker) };
    let counts: Vec<usize> = (1..=budget.graphs.unwrap_or(unstated).min(padding.shares.len())).collect();
    let affordable = budget
        .memory
        .map_or(counts.len(), |most| counts.partition_point(|count| with(*count).memory <= most));
    Some(Comparison {
        written: price(worker.graphs.clone()),
        default: price(default),
        best: (affordable > 0).then(|| with(affordable)),
    })
}
