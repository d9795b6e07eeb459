//! One point's layout and settings, in no engine's terms. An engine's behaviour arrives here as data.

mod buffers;
pub mod entries;
mod graphs;
mod kernels;
mod layout;
mod load;
mod loading;
mod memory;
mod scheduling;
mod worker;

use std::sync::Arc;

pub use buffers::{Buffers, Exchange, PrefillScores};
pub use graphs::{Dispatch, GraphMode, Graphs, LadderUnit};
pub use kernels::Kernels;
pub use layout::{Layout, nodes_needed};
pub use load::{Load, REQUESTS_A_CLIENT, SHORTEST_LENGTH, Scenario, Workload};
pub use loading::Loading;
pub use memory::{
    Budget, BudgetRule, Cache, HostPool, HostSize, KvFormat, LookupTables, Mirror, Records, StatePool,
    Windows,
};
pub use scheduling::Scheduling;
pub use worker::{Draft, Edit, Effect, Knob, Objection, Origin, Role, Topic, Unread, Worker};

use crate::catalog::{Checkpoint, Day, Gpu, Model, Traits};
use crate::units::Bytes;

#[derive(Clone, Debug)]
pub struct Deployment {
    pub model: Arc<Model>,
    pub checkpoint: Checkpoint,
    pub gpu: Arc<Gpu>,
    pub host: Host,
    /// Only a key into the calibration; no formula reads it.
    pub engine: &'static str,
    /// When that engine was built, where known. It too is only a key.
    pub built: Option<Day>,
    /// Whether a well-tuned recipe stands in for one that is not known.
    pub assumed_flags: bool,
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

impl Deployment {
    pub fn traits(&self) -> Traits<'_> {
        let (model, precision) = (&self.model.name, self.checkpoint.precision());
        let kernels = self.decoder().map(|pool| &self.workers[pool].kernels);
        Traits {
            gpu: &self.gpu,
            engine: self.engine,
            model,
            precision,
            disaggregated: self.decoder() != self.prefiller(),
            agentic: self.serves_sessions(),
            assumed_flags: self.assumed_flags,
            attention: kernels.and_then(|kernels| kernels.attention.as_deref()),
            experts: kernels.and_then(|kernels| kernels.experts.as_deref()),
            exchange: kernels.and_then(|kernels| kernels.exchange.as_deref()),
            built: self.built,
        }
    }

    pub fn gpus(&self) -> u32 {
        self.workers.iter().map(|worker| worker.count * worker.layout.gpus()).sum::<u32>() + self.idle_gpus
    }

    pub fn serves_sessions(&self) -> bool {
        self.load.as_ref().is_some_and(|load| matches!(load.workload, Workload::Agentic(_)))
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
