//! The physical coefficients of the speed model. `docs/models.md` shows where each one enters.

use std::ops::Index;

use serde::{Deserialize, Serialize};

macro_rules! coefficients {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Coefficient { $($(#[$doc])* $name),* }

        impl Coefficient {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

coefficients! {
    /// Shares of peak memory bandwidth.
    DenseBandwidth,
    ExpertBandwidth,
    KvBandwidth,
    /// Shares of peak arithmetic.
    DenseCompute,
    ExpertCompute,
    AttentionCompute,
    /// Share of peak bandwidth between GPUs.
    LinkEfficiency,
    /// Routing is skewed: `t` tokens touch as many experts as `t^spread` independent ones.
    ExpertSpread,
    /// Share of the KV pool that running requests can fill.
    UsablePool,
    /// Chance that a draft token survives, where drafts are verified for real.
    RandomAcceptance,
    /// Median TPOT over the mean, where acceptance differs from request to request.
    DraftSkew,
    /// What one build of an engine keeps of the speed that the other coefficients allow.
    SoftwareEfficiency,
    /// Share of the steps that a scheduler may hold a prompt for which it does.
    HeldShare,
    /// Share of the cache look-ups that prefill workers make. Decode workers make the rest, and miss.
    PrefillLookups,
    /// Share of a fixed-length run during which every client has a request open.
    BusyShare,
    /// Small kernels of one layer.
    LayerUs,
    /// How much those kernels grow from one token to a batch of 256.
    LayerGrowth,
    /// Sorting and masking tokens in one expert-parallel layer.
    RoutingUs,
    /// The width of an expert's slice at which its kernels run at half speed.
    HalfSpeedWidth,
    /// Latency of one all-reduce among eight GPUs.
    CollectiveUs,
    /// Latency of one expert dispatch or combine among eight GPUs.
    DispatchUs,
    /// Sampling and bookkeeping for one sequence in one step.
    SequenceUs,
    /// Host time to launch one layer from piecewise graphs, and with no graph.
    PiecewiseUs,
    EagerUs,
    /// Scheduling one step that holds a prefill.
    PrefillUs,
    /// The worker's own time to take in one prompt.
    PromptUs,
    /// Decode steps that pass before a new request is scheduled.
    AdmissionSteps,
    /// Front-end time for one request, and for each thousand tokens of its prompt.
    RequestUs,
    IngestUs,
    /// Handing one request from a prefill worker to a decode worker.
    HandoffUs,
    /// Extra work on the busiest of eight expert-parallel ranks.
    ExpertImbalance,
    /// How far the busiest data-parallel rank is above the mean, against random routing.
    RankImbalance,
    /// How much more often prefills share a step than by chance, on one rank and across ranks.
    Bunching,
    RankBunching,
    /// Queueing delay against that of random arrivals and service.
    Queueing,
    /// The drafter's time against that of as many target layers.
    DraftCost,
    /// Preparing one pass of the drafter, and sampling from it.
    DraftPassUs,
    /// Sending one output to its client.
    OutputUs,
    /// Host time between two steps, where the scheduler does not work while the GPU does.
    SyncUs,
    /// What experts add to a layer's launches in an eager step, against those of a dense layer.
    ExpertLaunches,
    /// Latency of a collective that crosses the network, against one inside a domain.
    NetworkLatency,
    /// Steps for which DP ranks hold a prompt, beyond what their flags say.
    RankHeldSteps,
    /// The room that a cached prefix takes, against the mean prompt.
    PrefixSize,
    /// How far the room that many sessions need varies over a run, on the log scale.
    CacheSpread,
    /// Cached tokens that a turn prefills again, because a hit ends at a block or a kept state.
    HitSlack,
    /// The variance of a request's log TPOT, against that of the load and the contexts that it meets.
    LoadVariance,
    /// Likewise against its squared share of stalls, and what that gains with the unevenness of prompts, over the batch.
    StallVariance,
    VariedStallVariance,
}

impl Coefficient {
    pub const COUNT: usize = Self::ALL.len();

    /// Whether it can never exceed 1.
    pub fn is_share(self) -> bool {
        self <= Self::BusyShare
    }

    /// The scale on which factors add: the log, or for a share the log of its odds.
    pub fn to_log(self, value: f64) -> f64 {
        if self.is_share() { (value / (1.0 - value)).ln() } else { value.ln() }
    }

    pub fn of_log(self, log: f64) -> f64 {
        let value = log.clamp(-20.0, 20.0).exp();
        if self.is_share() { value / (1.0 + value) } else { value }
    }
}

/// One value for each coefficient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coefficients(pub [f64; Coefficient::COUNT]);

impl Coefficients {
    pub fn from_logs(logs: &[f64; Coefficient::COUNT]) -> Self {
        Self(std::array::from_fn(|i| Coefficient::ALL[i].of_log(logs[i])))
    }
}

impl Index<Coefficient> for Coefficients {
    type Output = f64;

    fn index(&self, coefficient: Coefficient) -> &f64 {
        &self.0[coefficient as usize]
    }
}
