//! The options that describe a new plan, and those that narrow or widen its search.

use super::options::{invalid, lengths, within};
use crate::advise::fraction::SAFE_RISK;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::plan::tuner::Pins;
use crate::plan::{LayoutPins, Limits, Space};
use crate::units::Seconds;

const USUAL_POINTS: u16 = 10;
const MOST_POINTS: u16 = 64;
const MOST_GPUS: u32 = 1024;

/// What a new sweep is for. Each field is the option of `plan` with that name.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct PlanOptions {
    /// A catalog name, an InferenceX prefix, a Hugging Face id or the path of a config.json
    #[cfg_attr(feature = "cli", arg(long, default_value = "", hide_default_value = true))]
    pub model: String,
    /// The GPU or catalog cluster to plan for, or several to compare
    #[cfg_attr(feature = "cli", arg(long, value_delimiter = ',', value_name = "GPU,..."))]
    pub gpu: Vec<String>,
    /// Start from this entry of the checkout: its model, GPU, engine, image and flags
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY"))]
    pub like: Option<String>,
    /// The engine to plan for
    #[cfg_attr(feature = "cli", arg(long, help = format!("{}. By default, {}", Engine::names(), Engine::default().name())))]
    pub engine: Option<String>,
    /// The price of a GPU-hour, or one for each GPU; adds the cost of a million tokens
    #[cfg_attr(feature = "cli", arg(long, value_delimiter = ',', value_name = "PRICE,..."))]
    pub price: Vec<f64>,
    /// bf16, fp8, fp4 or int4. By default, that of the model's own checkpoint
    #[cfg_attr(feature = "cli", arg(long))]
    pub precision: Option<String>,
    /// `agentic`, or a workload of the catalog. By default agentic, unless --isl is given
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "isl"))]
    pub workload: Option<String>,
    /// Input tokens of a fixed-length run
    #[cfg_attr(feature = "cli", arg(long, requires = "osl"))]
    pub isl: Option<u32>,
    /// Output tokens of a fixed-length run
    #[cfg_attr(feature = "cli", arg(long, requires = "isl"))]
    pub osl: Option<u32>,
    /// Keep prefixes that no longer fit on the GPU in host memory: mooncake, hicache, cpu or none
    #[cfg_attr(feature = "cli", arg(long, value_name = "TOOL", conflicts_with = "isl"))]
    pub kv_offload: Option<String>,
    /// Host memory of one node, such as 2895GiB. By default, that of the GPU's usual cluster
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE"))]
    pub host_memory: Option<String>,
    /// The engine's version, such as 0.27. By default, the newest known
    #[cfg_attr(feature = "cli", arg(long, value_name = "VERSION"))]
    pub engine_version: Option<String>,
    /// The most points in the sweep. By default, 10
    #[cfg_attr(feature = "cli", arg(long))]
    pub points: Option<u16>,
    /// As many points as this many GPU-hours pay for
    #[cfg_attr(feature = "cli", arg(long, value_name = "H", conflicts_with_all = ["points", "conc"]))]
    pub gpu_hours: Option<f64>,
    /// Add the first load past the last useful one
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "conc"))]
    pub probe_cliff: bool,
    /// Tokens a step: `golden` (the default), a measurement such as 2.4@3 for 3 draft tokens, or a curve file
    #[cfg_attr(feature = "cli", arg(long, value_name = "SOURCE"))]
    pub acceptance: Option<String>,
    /// Submission rules: `inferencex` (the default), `none` or a file; also shows what they cost
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULES"))]
    pub policy: Option<String>,
    /// Compare draft lengths by AL / (1 + m (K - 1) + f) instead of our step model
    #[cfg_attr(feature = "cli", arg(long, value_name = "m=M,f=F"))]
    pub rule_of_thumb: Option<String>,
    /// Also try several nodes, and separate prefill and decode pools. By default, one node
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Search"))]
    pub max_gpus: Option<u32>,
    /// The longest median time for each output token
    #[cfg_attr(feature = "cli", arg(long, value_name = "MS", help_heading = "Search"))]
    pub max_tpot: Option<f64>,
    /// The longest median time to the first token
    #[cfg_attr(feature = "cli", arg(long, value_name = "MS", help_heading = "Search"))]
    pub max_ttft: Option<f64>,
    /// The chance of running out of GPU memory to accept
    #[cfg_attr(feature = "cli", arg(long, value_name = "CHANCE", help_heading = "Search", help = format!("The chance of running out of GPU memory to accept. By default, {SAFE_RISK}")))]
    pub risk: Option<f64>,
    /// GPUs that share each attention layer
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Pins"))]
    pub tp: Option<u32>,
    /// Pipeline stages
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Pins"))]
    pub pp: Option<u32>,
    /// Groups that hold whole experts
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Pins"))]
    pub ep: Option<u32>,
    /// Ranks of DP attention
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Pins"))]
    pub dp: Option<u32>,
    /// Ranks that split each sequence's cache
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Pins"))]
    pub dcp: Option<u32>,
    /// Draft tokens; 0 for no drafting
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Pins"))]
    pub draft_len: Option<u32>,
    /// Plan exactly these concurrencies
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "N,...", help_heading = "Pins", value_delimiter = ',')
    )]
    pub conc: Vec<u32>,
    /// The batch limit of one DP rank
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Pins"))]
    pub max_num_seqs: Option<u32>,
    /// The token budget of one DP rank's step
    #[cfg_attr(feature = "cli", arg(long, alias = "token-budget", value_name = "N", help_heading = "Pins"))]
    pub max_num_batched_tokens: Option<u32>,
    /// The engine's memory fraction
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARE", help_heading = "Pins"))]
    pub gpu_memory_utilization: Option<f64>,
    /// The image that the plan will run in, whose tag may tell the engine's version.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub(super) image: Option<String>,
    /// The day on which the checkout got that image, as yyyymmdd.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub(super) image_date: Option<u32>,
}

impl PlanOptions {
    /// An agentic sweep of a model on one node of a GPU.
    pub fn new(model: impl Into<String>, gpu: impl Into<String>) -> Self {
        Self { model: model.into(), gpu: vec![gpu.into()], ..Self::default() }
    }

    pub(super) fn validate(&self) -> Result<()> {
        if self.like.is_none() && (self.model.is_empty() || self.gpu.is_empty()) {
            return Err(Error::new("a new plan needs `--model` and `--gpu`"));
        }
        if self.price.len() > 1 && self.price.len() != self.gpu.len() {
            return Err(Error::new("--price takes one figure, or one for each GPU"));
        }
        if self.isl.is_some() && self.kv_offload.is_some() {
            return Err(Error::new(
                "`--kv-offload` is for sessions, and `--isl` asks for requests of one length",
            ));
        }
        lengths(self.isl, self.osl, self.workload.as_deref(), 1 << 24)?;
        within("points", self.points, 2..=MOST_POINTS)?;
        within("conc", self.conc.iter().copied(), 1..=65536)?;
        let counts = [
            ("max-gpus", self.max_gpus, 1..=MOST_GPUS),
            ("tp", self.tp, 1..=256),
            ("pp", self.pp, 1..=64),
            ("ep", self.ep, 1..=256),
            ("dp", self.dp, 1..=256),
            ("dcp", self.dcp, 1..=256),
            ("draft-len", self.draft_len, 0..=16),
            ("max-num-seqs", self.max_num_seqs, 1..=4096),
            ("max-num-batched-tokens", self.max_num_batched_tokens, 64..=1 << 20),
        ];
        counts.into_iter().try_for_each(|(option, value, range)| within(option, value, range))?;
        let amounts =
            [("gpu-hours", self.gpu_hours), ("max-tpot", self.max_tpot), ("max-ttft", self.max_ttft)];
        for (option, value) in
            amounts.into_iter().chain(self.price.iter().map(|price| ("price", Some(*price))))
        {
            below(option, value, 1e12, "expected a number above 0")?;
        }
        let shares = [("risk", self.risk), ("gpu-memory-utilization", self.gpu_memory_utilization)];
        shares
            .into_iter()
            .try_for_each(|(option, value)| below(option, value, 1.0, "expected a number between 0 and 1"))
    }

    pub(super) fn most_points(&self) -> usize {
        if self.gpu_hours.is_some() { MOST_POINTS } else { self.points.unwrap_or(USUAL_POINTS) }.into()
    }

    pub(super) fn space(&self, gpus_per_node: u32) -> Space {
        let layout = LayoutPins { tp: self.tp, dp: self.dp, pp: self.pp, ep: self.ep, dcp: self.dcp };
        let mut concs = self.conc.clone();
        concs.sort_unstable();
        concs.dedup();
        let most_gpus = self.max_gpus.unwrap_or(gpus_per_node.max(layout.least_gpus().min(MOST_GPUS)));
        Space { most_gpus, separate_pools: self.max_gpus.is_some(), layout, draft_len: self.draft_len, concs }
    }

    pub(super) fn limits(&self) -> Limits {
        let seconds = |ms: f64| Seconds(ms / 1e3);
        Limits { tpot: self.max_tpot.map(seconds), ttft: self.max_ttft.map(seconds) }
    }

    pub(super) fn pins(&self) -> Pins {
        Pins {
            max_seqs: self.max_num_seqs,
            token_budget: self.max_num_batched_tokens,
            fraction: self.gpu_memory_utilization,
        }
    }
}

/// Refuses a number that is not above zero and below `limit`.
fn below(option: &str, value: Option<f64>, limit: f64, expected: &str) -> Result<()> {
    match value {
        Some(value) if !(1e-9..limit).contains(&value) => Err(invalid(option, value, expected)),
        _ => Ok(()),
    }
}
