//! A worker's ladder batch by batch, beside the best one with as many graphs.

use super::ladder;
use crate::cost::padding::Padding;
use crate::deployment::{Dispatch, Graphs, Role, Worker};
use crate::units::Seconds;

/// A ladder with fewer full graphs than this is compared with one that has this many.
const FEWEST_GRAPHS: usize = 16;

pub struct Survey {
    pub worker: Worker,
    pub rungs: Vec<Rung>,
    /// `None` without a model, and for workers that do not decode.
    pub comparison: Option<Comparison>,
}

/// One size of decode batch.
pub struct Rung {
    pub seqs: u32,
    pub tokens: u32,
    pub dispatch: Dispatch,
    pub price: Option<Price>,
}

#[derive(Clone, Copy)]
pub struct Price {
    pub time: Seconds,
    /// With a full graph of exactly this size.
    pub ideal: Seconds,
    /// Of all decode steps.
    pub share: f64,
}

/// Losses are shares of the ideal decode time.
pub struct Comparison {
    pub loss: f64,
    /// In the engine's unit.
    pub best: Vec<u32>,
    pub best_loss: f64,
}

impl Survey {
    pub fn new(worker: &Worker, padding: Option<&Padding>) -> Self {
        let padding = padding.filter(|_| worker.role != Role::Prefill);
        let comparison = padding.map(|padding| Comparison::new(worker, padding));
        Self { worker: worker.clone(), rungs: rungs(worker, padding), comparison }
    }
}

impl Comparison {
    pub fn new(worker: &Worker, padding: &Padding) -> Self {
        let graphs = &worker.graphs;
        let best = Graphs {
            full: ladder::best(padding, worker, graphs.full.len().max(FEWEST_GRAPHS)),
            unit: graphs.unit,
            ..Graphs::default()
        };
        Self { loss: padding.loss(graphs), best: best.sizes(worker.width()), best_loss: padding.loss(&best) }
    }
}

impl Price {
    /// The step's extra time, as a share of the ideal.
    pub fn excess(&self) -> f64 {
        self.time / self.ideal - 1.0
    }
}

/// Every batch from one sequence to the worker's limit.
pub fn rungs(worker: &Worker, padding: Option<&Padding>) -> Vec<Rung> {
    let rung = |seqs: u32| {
        let tokens = seqs * worker.width();
        let dispatch = worker.graphs.decode(tokens);
        let price = padding.map(|padding| Price {
            time: padding.time(seqs, dispatch),
            ideal: padding.ideal(seqs),
            share: padding.shares.get(seqs as usize - 1).copied().unwrap_or(0.0),
        });
        Rung { seqs, tokens, dispatch, price }
    };
    (1..=worker.batch_limit()).map(rung).collect()
}
