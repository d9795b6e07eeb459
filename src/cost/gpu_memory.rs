//! The memory ledger of one GPU: what the engine's budget covers, what falls outside it, and the risk.

use super::kv::Footprint;
use super::normal_tail;
use super::terms;
use super::weights::WeightBytes;
use crate::catalog::{MemoryConstants, MemoryFactors, Model, Part, Spreads, Term, Terms};
use crate::deployment::{Budget, BudgetRule, Deployment, StatePool, Worker};
use crate::units::{Bytes, GIB};

/// The chance of running out from which a warning is more use than nuisance, and a remedy is worth any cost.
pub const LIKELY_RISK: f64 = 0.25;
/// How far weights are from their formula, as a share: half of the logs are nearer than this.
const WEIGHTS_SPREAD: f64 = 0.01;

#[derive(Clone, Debug)]
pub struct Ledger {
    pub total: Bytes,
    pub weights: WeightBytes,
    /// The part of the weights that stays in host memory.
    pub offloaded: Bytes,
    /// Peak of one forward pass at the full token budget.
    pub activations: Bytes,
    /// Buffers that libraries allocate while the model loads.
    pub runtime: Bytes,
    pub graphs: Bytes,
    /// KV and state. Negative when the budget is overshot.
    pub kv: Bytes,
    /// What is in use before the engine measures anything.
    pub context: Bytes,
    /// What is first allocated under real traffic.
    pub late: Bytes,
    pub late_parts: Late,
    /// What is left at the peak, and its standard deviation.
    pub headroom: Bytes,
    pub spread: Bytes,
    /// Standard deviation of `kv`.
    pub kv_spread: Bytes,
    /// Whether a start-up log has corrected the terms.
    pub corrected: bool,
    pub footprint: Footprint,
    /// States set aside at start, where the engine does that.
    pub state_slots: Option<f64>,
    /// What was fitted for this stack.
    pub coefficients: Terms,
    pub spreads: Spreads,
}

/// Memory that is first allocated after the pool is sized.
#[derive(Clone, Copy, Debug)]
pub struct Late {
    /// Kernels compiled on first use, their workspaces, and buffers that flags ask for.
    pub workspace: Bytes,
    /// What prefills behind a long cached prefix take beyond the profiled pass, fragmentation included.
    pub long_context: Bytes,
    /// An indexer's score for every pair of a query and a position, where a prefill makes them all at once.
    pub scores: Bytes,
}

/// All of a ledger that formulas alone decide.
#[derive(Clone, Debug)]
pub struct Basis {
    weights: WeightBytes,
    footprint: Footprint,
    pub sizes: Terms,
}

/// What takes memory besides the pool, as any start-up log has corrected it.
struct Uses {
    loaded: Bytes,
    activations: Bytes,
    runtime: Bytes,
    graphs: Bytes,
    context: Bytes,
    late: Bytes,
}

impl Uses {
    /// What is in use at the peak of the engine's trial pass.
    fn profiled(&self) -> Bytes {
        self.loaded + self.activations + self.runtime
    }

    /// The pool that the engine's rule leaves, and the uncertain terms that it measured before it chose that size.
    fn pool_under(&self, budget: &Budget, total: Bytes) -> (Bytes, Bytes) {
        let Self { loaded, activations, runtime, graphs, context, late } = *self;
        let (fraction, profiled) = (budget.fraction * budget.scale, self.profiled());
        match budget.rule {
            BudgetRule::Profiled { reserves_graphs, margin } => {
                let reserved = if reserves_graphs { graphs } else { Bytes::ZERO };
                (total * (fraction - margin) - profiled - reserved, activations + runtime + reserved)
            }
            BudgetRule::AfterCapture { least_margin } => {
                // Its warm-up has a long context, so what others meet only under load is inside the budget.
                let usable = (total * fraction).min(total - context - least_margin.max(activations * 0.75));
                (usable - profiled - graphs - late, activations + runtime + graphs + late)
            }
            BudgetRule::Static => ((total - context) * fraction - loaded, context),
            BudgetRule::ShareOfRest => {
                ((total - context - profiled - graphs) * fraction, context + activations + runtime + graphs)
            }
        }
    }
}

impl Basis {
    pub fn new(deployment: &Deployment, worker: &Worker) -> Self {
        Self {
            weights: WeightBytes::new(deployment, worker),
            footprint: Footprint::new(deployment, worker),
            sizes: terms::sizes(deployment, worker),
        }
    }

    pub fn ledger(
        &self,
        deployment: &Deployment,
        worker: &Worker,
        (coefficients, spreads): (Terms, Spreads),
        correction: Option<MemoryFactors>,
    ) -> Ledger {
        let mut parts = [Bytes::ZERO; Part::COUNT];
        for term in Term::ALL {
            parts[term.part() as usize] += Bytes(self.sizes[*term] * coefficients[*term]);
        }
        let part = |part: Part| parts[part as usize];
        let (total, budget) = (deployment.gpu.memory(), &worker.budget);
        let factors = correction.unwrap_or_default();
        let weights = self.weights.scaled(factors.weights);
        let offloaded =
            (budget.offloaded_weights + weights.total() * budget.offloaded_layers).min(weights.total());
        let late_parts = Late {
            workspace: part(Part::Workspace) + budget.extra_buffers,
            long_context: part(Part::LongContext),
            scores: part(Part::Scores),
        };
        let uses = Uses {
            loaded: weights.total() - offloaded,
            activations: (part(Part::Pass).max(part(Part::Sampler)) + part(Part::Reserved))
                * factors.profiled,
            runtime: part(Part::Runtime) * factors.profiled,
            graphs: part(Part::Graphs) * factors.graphs,
            context: part(Part::Context) * factors.context,
            late: late_parts.workspace + late_parts.long_context + late_parts.scores,
        };
        let (by_rule, measured) = uses.pool_under(budget, total);
        let fixed = fixed_pool(budget, &self.footprint, by_rule);
        let (kv, measured) = fixed.map_or((by_rule, measured), |size| (size, Bytes::ZERO));

        let Uses { loaded, activations, runtime, graphs, context, late } = uses;
        let uncertain = activations + runtime + graphs + late + context;
        // Buffers that flags ask for are exact, whichever side of the budget they are on.
        let (mut measured, mut unmeasured) = (measured, uncertain - measured);
        if fixed.is_none() && matches!(budget.rule, BudgetRule::AfterCapture { .. }) {
            measured = measured - budget.extra_buffers;
        } else {
            unmeasured = unmeasured - budget.extra_buffers;
        }
        let kv_spread = (measured * spreads.measured).0.hypot(WEIGHTS_SPREAD * loaded.0);
        // No engine's rule saw this coming, so it never shrinks the pool.
        let unforeseen = GIB * factors.unforeseen_gib;
        let late = late + unforeseen;
        Ledger {
            total,
            weights,
            offloaded,
            activations,
            runtime,
            graphs,
            kv,
            context,
            late,
            late_parts: Late { workspace: late_parts.workspace + unforeseen, ..late_parts },
            headroom: total - context - uses.profiled() - graphs - late - kv.max(Bytes::ZERO),
            spread: unmeasured * spreads.unmeasured,
            kv_spread: Bytes(if fixed.is_some() { 0.0 } else { kv_spread * factors.remaining_spread() }),
            corrected: correction.is_some(),
            state_slots: state_slots(worker, &self.footprint, kv),
            footprint: self.footprint,
            coefficients,
            spreads,
        }
    }
}

impl Ledger {
    pub fn new(deployment: &Deployment, worker: &Worker, constants: &MemoryConstants) -> Self {
        let traits = deployment.traits();
        let fitted = (constants.coefficients(traits), constants.spreads());
        Basis::new(deployment, worker).ledger(deployment, worker, fitted, constants.correction(traits))
    }

    /// The chance of running out of memory at capture or under load.
    pub fn risk(&self) -> f64 {
        normal_tail(self.safety())
    }

    /// The headroom in standard deviations.
    pub fn safety(&self) -> f64 {
        self.headroom / self.spread
    }

    /// What one request of the longest length takes of the pool.
    pub fn longest_request(&self, worker: &Worker) -> Bytes {
        self.footprint.peak(worker.max_len, worker.token_budget)
    }

    /// The weights that are on the GPU.
    pub fn loaded(&self) -> Bytes {
        self.weights.total() - self.offloaded
    }

    /// Those of the routed experts, and the target model's others. Experts are the first to stay on the host.
    pub fn loaded_parts(&self) -> (Bytes, Bytes) {
        let WeightBytes { experts, expert_padding, sharded, replicated, vision, .. } = self.weights;
        let experts = experts + expert_padding;
        let others = sharded + replicated + vision - (self.offloaded - experts).max(Bytes::ZERO);
        ((experts - self.offloaded).max(Bytes::ZERO), others.max(Bytes::ZERO))
    }

    /// How many requests the states set aside can serve at once.
    pub fn state_capacity(&self, worker: &Worker) -> f64 {
        self.state_slots.map_or(f64::INFINITY, |slots| slots / f64::from(worker.cache.states_per_request))
    }

    /// Blocks in a pool that states share with KV. A block has one page, the size of a layer's state, for each
    /// layer of a group, and a group is as large as the rarest kind of layer. Source: vLLM `kv_cache_utils.py`.
    pub fn state_pages(&self, model: &Model) -> Option<f64> {
        let count = |linear: bool| {
            model
                .attention
                .iter()
                .filter(|group| group.is_linear() == linear)
                .map(|group| f64::from(group.layers()))
                .sum::<f64>()
        };
        let (linear, cached) = (count(true), count(false));
        let block = self.footprint.state * (linear.min(cached.max(1.0)) / linear);
        (linear > 0.0 && self.state_slots.is_none()).then(|| (self.kv / block).floor())
    }

    /// The part of the pool that tokens can use.
    pub fn token_pool(&self, worker: &Worker) -> Bytes {
        let states =
            self.state_slots.map_or(0.0, |slots| slots + draft_slots(worker, &self.footprint, slots));
        (self.kv - self.footprint.state * states - self.footprint.window_pool).max(Bytes::ZERO)
    }

    /// The pool in tokens of full-length requests, which is how engines log it.
    pub fn kv_tokens(&self, worker: &Worker) -> f64 {
        let length = f64::from(worker.max_len);
        match self.state_slots {
            Some(_) => self.token_pool(worker) / self.footprint.per_token.max(Bytes(1.0)),
            None => self.token_pool(worker) / self.longest_request(worker) * length,
        }
    }

    /// How many requests with this much context one rank can run at once, in this share of its pool.
    pub fn capacity(&self, worker: &Worker, context: f64, share: f64) -> f64 {
        let (footprint, pool) = (&self.footprint, self.token_pool(worker) * share);
        match self.state_slots {
            Some(_) => {
                (pool / (footprint.per_token * context + footprint.windows)).min(self.state_capacity(worker))
            }
            None => pool / footprint.running(context),
        }
    }
}

/// A size that the launch states, in bytes or as a limit on tokens that binds.
fn fixed_pool(budget: &Budget, footprint: &Footprint, by_rule: Bytes) -> Option<Bytes> {
    if budget.pinned.is_some() || footprint.state.0 != 0.0 {
        return budget.pinned;
    }
    let cap = footprint.per_token * f64::from(budget.max_tokens?) + footprint.window_pool;
    (cap < by_rule).then_some(cap)
}

fn state_slots(worker: &Worker, footprint: &Footprint, pool: Bytes) -> Option<f64> {
    match worker.cache.state_pool {
        _ if footprint.state.0 == 0.0 => None,
        StatePool::Shared => None,
        StatePool::Slots(slots) => Some(slots.into()),
        StatePool::Ratio(ratio) => {
            let rest = pool / footprint.state - draft_slots(worker, footprint, f64::INFINITY);
            Some((rest * ratio / (1.0 + ratio)).max(0.0))
        }
    }
}

/// With states set aside, every request that can run also gets one for each token it verifies.
fn draft_slots(worker: &Worker, footprint: &Footprint, slots: f64) -> f64 {
    let per_request = f64::from(worker.cache.states_per_request);
    let requests = f64::from(worker.max_seqs).min(slots / per_request);
    if footprint.states > per_request { requests * f64::from(worker.width()) } else { 0.0 }
}
