//! One benchmark point as results describe it: a stack, a layout and a load, but no engine flags.

use crate::catalog::Day;
use crate::error::Result;
use crate::source::Span;
use crate::units::{Bytes, Seconds};

#[derive(Clone, Debug)]
pub struct Row {
    pub id: String,
    pub at: Span,
    /// A row that cannot be read says why, and does not stop the others.
    pub point: Result<Described>,
    pub measured: Figures,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Described {
    pub model: String,
    pub gpu: String,
    pub framework: String,
    pub precision: Option<String>,
    /// Input and output tokens; `None` when agentic.
    pub lengths: Option<(u32, u32)>,
    pub conc: u32,
    pub drafts: bool,
    pub draft_len: Option<u32>,
    /// Tokens a step, where the run pinned or measured them.
    pub accept_len: Option<f64>,
    pub pools: Pools,
    /// Over all workers.
    pub gpus: Option<u32>,
    pub offload: Option<Offloading>,
    pub date: Option<Day>,
    pub image: Option<String>,
    pub recipe: Option<RecipeName>,
}

/// A tier of prefixes in host memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Offloading {
    pub backend: Option<String>,
    /// What the workers of one node were allowed.
    pub memory: Option<Bytes>,
}

/// Where a checkout has the recipe of a row.
#[derive(Clone, Debug, PartialEq)]
pub struct RecipeName {
    /// Without one, the files on disk.
    pub rev: Option<String>,
    pub config: String,
    /// The entry's search-space row, without its concurrencies.
    pub arm: Option<serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pools {
    Aggregated(Shape),
    Disaggregated { prefill: Shape, decode: Shape },
}

/// Workers as InferenceX writes them: each has `max(tp, ep)` GPUs a stage, DP ranks included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    pub workers: u32,
    pub tp: u32,
    pub pp: u32,
    pub ep: u32,
    pub dcp: u32,
    pub dp_attention: bool,
}

/// What was measured. Latencies are medians over requests.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    pub tput_per_gpu: Option<f64>,
    pub tpot: Option<Seconds>,
    pub tpot_p90: Option<Seconds>,
    pub ttft: Option<Seconds>,
    /// Shares of the prompt tokens that were found on a GPU, and in either tier.
    pub gpu_hit: Option<f64>,
    pub hit: Option<f64>,
    pub mean_input: Option<f64>,
}
