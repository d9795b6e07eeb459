//! One point's layout and settings, in no engine's terms. An engine's behaviour arrives here as data.

mod graphs;
mod layout;
mod memory;
mod worker;

use std::sync::Arc;

use serde::Serialize;

pub use graphs::{Dispatch, GraphMode, Graphs, LadderUnit};
pub use layout::Layout;
pub use memory::{Budget, BudgetRule, Cache, HostPool, HostSize, KvFormat, StatePool, Windows};
pub use worker::{Draft, Knob, Objection, Origin, Role, Topic, Worker};

use crate::catalog::{Checkpoint, Gpu, Model, Sessions, Traits};
use crate::units::Bytes;

#[derive(Clone, Debug)]
pub struct Deployment {
    pub model: Arc<Model>,
    pub checkpoint: Checkpoint,
    pub gpu: Arc<Gpu>,
    pub host: Host,
    /// Only a key into the calibration; no formula reads it.
    pub engine: &'static str,
    /// One aggregated pool, or prefill and decode.
    pub workers: Vec<Worker>,
    /// GPUs that count toward the total but that no worker uses.
    pub idle_gpus: u32,
    pub load: Option<Load>,
    /// What was guessed on the way here.
    pub assumptions: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Host {
    pub memory: Option<Bytes>,
    pub gpus_per_node: u32,
    /// Whether the scheduler limits a worker to its GPUs' share of the memory.
    pub share_enforced: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    /// Open requests at fixed lengths; live sessions when agentic.
    pub conc: u32,
    pub workload: Workload,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Workload {
    /// Nominal lengths. Each request is 0.8 to 1.0 times as long.
    Fixed {
        isl: u32,
        osl: u32,
    },
    Agentic(Arc<Sessions>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scenario {
    Fixed,
    Agentic,
}

impl Workload {
    pub fn lengths(&self) -> Option<(u32, u32)> {
        match self {
            Self::Fixed { isl, osl } => Some((*isl, *osl)),
            Self::Agentic(_) => None,
        }
    }

    /// Tokens in the longest request.
    pub fn longest(&self) -> u32 {
        match self {
            Self::Fixed { isl, osl } => isl.saturating_add(*osl),
            Self::Agentic(sessions) => sessions.longest_input,
        }
    }
}

impl Deployment {
    pub fn traits(&self) -> Traits<'_> {
        let (model, precision) = (&self.model.name, self.checkpoint.precision());
        Traits {
            gpu: &self.gpu,
            engine: self.engine,
            model,
            precision,
            disaggregated: self.decoder() != self.prefiller(),
        }
    }

    pub fn gpus(&self) -> u32 {
        self.workers.iter().map(|worker| worker.count * worker.layout.gpus()).sum::<u32>() + self.idle_gpus
    }

    /// The index of the workers that decode.
    pub fn decoder(&self) -> Option<usize> {
        self.workers.iter().position(|worker| worker.role != Role::Prefill)
    }

    /// The index of the workers that prefill.
    pub fn prefiller(&self) -> Option<usize> {
        self.workers.iter().position(|worker| worker.role != Role::Decode)
    }

    /// A copy with one pool of workers changed.
    pub fn with_worker(&self, index: usize, change: impl FnOnce(&mut Worker)) -> Self {
        let mut copy = self.clone();
        if let Some(worker) = copy.workers.get_mut(index) {
            change(worker);
        }
        copy
    }
}
