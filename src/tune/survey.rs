//! A worker's ladder batch by batch, beside the others that it could have.

use super::ladder_choice::Comparison;
use crate::cost::padding::Padding;
use crate::deployment::{Dispatch, Role, Worker};
use crate::units::Seconds;

pub struct Survey {
    pub worker: Worker,
    pub rungs: Vec<Rung>,
    /// `None` without a model, and for workers that do not decode.
    pub comparison: Option<Comparison>,
    pub assumptions: Vec<String>,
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

impl Survey {
    pub fn new(
        worker: &Worker,
        padding: Option<&Padding>,
        comparison: Option<Comparison>,
        assumptions: &[String],
    ) -> Self {
        let padding = padding.filter(|_| worker.role != Role::Prefill);
        Self {
            worker: worker.clone(),
            rungs: rungs(worker, padding),
            comparison,
            assumptions: assumptions.to_vec(),
        }
    }
}

impl Price {
    pub fn new(padding: &Padding, seqs: u32, dispatch: Dispatch) -> Self {
        let share = padding.shares.get(seqs as usize - 1).copied().unwrap_or(0.0);
        Self { time: padding.time(seqs, dispatch), ideal: padding.ideal(seqs), share }
    }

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
        let price = padding.map(|padding| Price::new(padding, seqs, dispatch));
        Rung { seqs, tokens, dispatch, price }
    };
    (1..=worker.batch_limit()).map(rung).collect()
}
