//! Whether a point starts. This is the only place that decides.

pub mod gpu;
pub mod host;
mod requests;

use serde::Serialize;

use crate::cost::Oracle;
use crate::cost::system::System;
use crate::deployment::{Edit, Effect, Objection, Topic, Worker};
use crate::source::Span;

/// Whether a launch starts and serves its requests, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Starts {
    /// Nothing that is known stands in its way.
    Yes,
    /// Something may: a figure is short by less than its error, the engine's version is assumed, or a flag
    /// that moves memory is not modelled.
    Doubtful,
    /// It does not.
    No,
}

#[derive(Clone, Debug, Default)]
pub struct Start {
    pub obstacles: Vec<Obstacle>,
}

#[derive(Clone, Debug)]
pub struct Obstacle {
    /// The index of the workers that meet it.
    pub pool: usize,
    pub cause: Cause,
    pub certainty: Certainty,
    pub at: Span,
    pub message: String,
    /// The arithmetic behind the message.
    pub detail: Option<String>,
    /// How far it is from starting, where that is a matter of degree.
    pub size: Option<f64>,
    /// What the engine asks for instead, in words and as edits.
    pub remedy: Option<(String, Vec<Edit>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Refusal(Topic),
    Weights,
    /// The budget is more than is free.
    Budget,
    KvPool,
    StatePages,
    HostMemory,
    /// The workload's requests are longer than the launch takes.
    Requests,
    /// A flag moves memory, and the ledger leaves it out.
    Unmodelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Possible,
    Likely,
    Certain,
}

impl Cause {
    /// Whether it rests on a ledger, which a run disproves.
    pub fn is_memory(self) -> bool {
        !matches!(self, Self::Refusal(_) | Self::Requests)
    }
}

impl Start {
    /// `doubt` says why the sizes of the weights or the cache may be wrong.
    pub fn of(system: &System, oracle: Oracle, doubt: Option<&str>) -> Self {
        let deployment = &system.deployment;
        let mut start = Self::of_flags(&deployment.workers);
        for (pool, (worker, sized)) in system.pools().enumerate() {
            let ledger = &sized.ledger;
            let by_size = [
                gpu::weights(deployment, worker, ledger)
                    .or_else(|| gpu::kv_pool(oracle, deployment, worker, ledger)),
                gpu::state_pages(deployment, worker, ledger),
            ];
            let others = [
                gpu::budget(worker, ledger),
                host::pools(worker, sized),
                requests::too_long(deployment, worker),
            ];
            let by_size = by_size.into_iter().flatten().map(|obstacle| obstacle.doubted(doubt));
            let found = by_size.chain(others.into_iter().flatten()).chain(unmodelled(worker));
            start.obstacles.extend(found.map(|obstacle| Obstacle { pool, ..obstacle }));
        }
        start
    }

    /// What can be told without a model: the engine's own refusals.
    pub fn of_flags(workers: &[Worker]) -> Self {
        let mut obstacles = Vec::new();
        for (pool, worker) in workers.iter().enumerate() {
            let refusals = worker.objections.iter().filter(|objection| objection.stops_launch());
            obstacles
                .extend(refusals.map(|refusal| Obstacle { pool, ..Obstacle::of_refusal(refusal, worker) }));
        }
        Self { obstacles }
    }

    /// The surest obstacle, and of those the first.
    pub fn worst(&self) -> Option<&Obstacle> {
        self.obstacles.iter().rev().max_by_key(|obstacle| obstacle.certainty)
    }

    pub fn verdict(&self) -> Starts {
        match self.worst().map(|obstacle| obstacle.certainty) {
            None => Starts::Yes,
            Some(Certainty::Possible | Certainty::Likely) => Starts::Doubtful,
            Some(Certainty::Certain) => Starts::No,
        }
    }

    /// Whether it may start once the flags that the engine refuses, or misses, are put right.
    pub fn is_mendable(&self) -> bool {
        let is_a_flag = |obstacle: &Obstacle| obstacle.cause == Cause::Refusal(Topic::FlagRefused);
        self.obstacles.iter().all(|obstacle| obstacle.certainty < Certainty::Certain || is_a_flag(obstacle))
    }

    /// Why the verdict is not yes.
    pub fn reason(&self) -> Option<&str> {
        self.worst().map(|obstacle| obstacle.message.as_str())
    }
}

impl Obstacle {
    fn new(cause: Cause, certainty: Certainty, at: Span, message: String) -> Self {
        Self { pool: 0, cause, certainty, at, message, detail: None, size: None, remedy: None }
    }

    fn short_by(self, size: f64, detail: String) -> Self {
        Self { size: Some(size), detail: Some(detail), ..self }
    }

    /// One step less certain, if it rests on a guess.
    fn doubted(self, doubt: Option<&str>) -> Self {
        let Some(doubt) = doubt else { return self };
        let certainty =
            if self.certainty == Certainty::Certain { Certainty::Likely } else { Certainty::Possible };
        Self { certainty, message: format!("{}, but {doubt}", self.message), ..self }
    }

    fn of_refusal(refusal: &Objection, worker: &Worker) -> Self {
        let doubt = worker.doubt_about(refusal);
        let certainty = if doubt.is_some() { Certainty::Possible } else { Certainty::Certain };
        Self {
            detail: doubt.map(String::from),
            remedy: Some((refusal.fix.clone(), refusal.edits.clone())),
            ..Self::new(Cause::Refusal(refusal.topic), certainty, refusal.at.clone(), refusal.message.clone())
        }
    }
}

fn unmodelled(worker: &Worker) -> impl Iterator<Item = Obstacle> {
    worker.unread.iter().filter(|flag| flag.moves == Some(Effect::Memory)).map(|flag| {
        let message = format!("`{}` moves memory, and is not modelled", flag.name);
        Obstacle::new(Cause::Unmodelled, Certainty::Possible, flag.at.clone(), message)
    })
}

impl Starts {
    /// `yes`, `doubtful` or `no`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::Doubtful => "doubtful",
            Self::No => "no",
        }
    }
}
