//! The caches that a prefix has to survive in: a GPU's tokens, windows and states, and the host tier behind them.

use super::notes::{Cache, Notes};
use super::prefix_cache::{Taken, Turns};
use super::steady::Request;
use super::system::SizedPool;
use crate::catalog::Coefficient::*;
use crate::catalog::Coefficients;
use crate::deployment::Worker;
use crate::units::Bytes;

/// The chances that a turn finds its own prefix.
#[derive(Clone, Copy, Debug)]
pub struct Hits {
    pub on_gpu: f64,
    pub in_either: f64,
    /// The cache that one rank would need to miss next to nothing.
    pub working_set: Bytes,
}

impl Hits {
    pub const WARM: Self = Self { on_gpu: 1.0, in_either: 1.0, working_set: Bytes::ZERO };
}

/// The cached tokens that a turn prefills again. A hit ends, on average, in the middle of a block.
pub fn hit_slack(worker: &Worker, c: &Coefficients) -> f64 {
    c[HitSlack] + f64::from(worker.cache.hit_granularity) / 2.0
}

pub struct Tiers<'a> {
    pub worker: &'a Worker,
    pub sized: &'a SizedPool,
    pub turns: Turns<'a>,
    pub request: &'a Request,
    /// The tokens of a turn that no earlier one had.
    pub fresh: f64,
    /// Those that the GPU lacks, and so computes or fetches.
    pub written: f64,
    pub c: &'a Coefficients,
    pub notes: Option<&'a Notes>,
}

impl Tiers<'_> {
    pub fn hits(&self) -> Hits {
        let Self { worker, sized: SizedPool { ledger, host, .. }, turns, .. } = self;
        let stored = self.stored();
        let working_set = Bytes(turns.comfortable(stored));
        if !worker.cache.prefix_caching {
            return Hits { on_gpu: 0.0, in_either: 0.0, working_set };
        }
        let pool = ledger.token_pool(worker).0;
        // A hit needs the prefix's tokens, and its last window or state too.
        let mut on_gpu = self.survival(Cache::GPU, self.in_token_pool(), pool);
        if let Some(slots) = ledger.state_slots {
            on_gpu = on_gpu.min(self.survival(Cache::STATES, self.states(), slots));
        }
        // A tier that is written through holds copies of what is on the GPU, so the two do not add up.
        let beside = if worker.host_pools.iter().any(|pool| pool.writes_back) { pool } else { 0.0 };
        let on_host =
            if host.cache.0 > 0.0 { self.survival(Cache::HOST, stored, host.cache.0 + beside) } else { 0.0 };
        Hits { on_gpu, in_either: on_gpu.max(on_host), working_set }
    }

    fn survival(&self, name: &'static str, taken: Taken, size: f64) -> f64 {
        let hit = self.turns.survival(taken, size);
        if let Some(notes) = self.notes {
            notes.caches.borrow_mut().insert(name, Cache { size, needs: self.turns.needs(taken), hit });
        }
        hit
    }

    /// Sessions with long contexts pause for longer, so a cached prefix is not the mean prompt.
    fn tokens(&self) -> Taken {
        let per_token = self.sized.ledger.footprint.per_token.0 * self.c[PrefixSize];
        Taken {
            running: per_token * self.request.context(),
            idle: per_token * self.request.input,
            abandoned: per_token * self.fresh,
        }
    }

    /// In states. Each turn leaves its last one behind, and some from the middle of its prompt.
    fn states(&self) -> Taken {
        Taken {
            running: self.worker.cache.states_per_request.into(),
            idle: 1.0,
            abandoned: 1.0 + self.checkpoints(),
        }
    }

    /// The windows or states that stay cached from the middle of one turn's prompt.
    fn checkpoints(&self) -> f64 {
        self.worker
            .cache
            .checkpoint_interval
            .map_or(0.0, |interval| self.written / f64::from(interval.max(1)))
    }

    fn in_token_pool(&self) -> Taken {
        let ledger = &self.sized.ledger;
        let (footprint, tokens) = (&ledger.footprint, self.tokens());
        let state = if ledger.state_slots.is_some() { 0.0 } else { footprint.state.0 };
        // Windows that overlap share their blocks, so a turn leaves no more than it wrote.
        let old_windows = (footprint.windows * (1.0 + self.checkpoints()))
            .min(footprint.windows + footprint.per_prefill_token * self.written);
        Taken {
            running: tokens.running + footprint.windows.0 + state * footprint.states,
            idle: tokens.idle + footprint.windows.0 + state,
            abandoned: tokens.abandoned + old_windows.0 + state * self.states().abandoned,
        }
    }

    /// In the host tier, which gets one window and one state a turn.
    fn stored(&self) -> Taken {
        let (footprint, tokens) = (&self.sized.ledger.footprint, self.tokens());
        let end = (footprint.windows + footprint.state).0;
        Taken { running: tokens.running + end, idle: tokens.idle + end, abandoned: tokens.abandoned + end }
    }
}
