//! One point of a new plan.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use crate::deployment::LadderUnit;
use crate::document::{Layout, Speed, name_of};
use crate::engine::{Command, Offload, Settings};
use crate::plan::{self, Request};
use crate::recipe::Pool;
use crate::study::extrapolation;

/// A load, the settings to run it with, and its forecast.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PlannedPoint {
    /// Its name in the catalog.
    pub gpu: String,
    /// Of all workers.
    pub gpus: u32,
    /// Open requests, or live sessions when agentic.
    pub conc: u32,
    /// The workers that decode. Without `prefill` they also prefill.
    #[serde(flatten)]
    pub decode: PlannedWorkers,
    /// A separate pool of workers that prefill.
    pub prefill: Option<PlannedWorkers>,
    /// What `capture_sizes` count: `tokens` or `requests`, as the engine's own flag does.
    pub capture_unit: String,
    /// For each GPU worker.
    pub mooncake_segment_gib: Option<f64>,
    /// The pool that keeps prefixes in host memory.
    pub offload: Option<HostTier>,
    /// That of `offload`.
    pub dram_utilization: Option<f64>,
    /// Input and output tokens both count. Null without `--price`.
    pub cost_per_million_tokens: Option<f64>,
    /// Throughput and latency.
    #[serde(flatten)]
    pub speed: Speed,
    /// Tokens a second that the median user sees: `1 / TPOT`.
    pub tokens_per_user: f64,
    /// Tokens a second over a slow request's whole life, which is what points are chosen by.
    pub end_to_end_interactivity: f64,
    /// What holds the throughput back.
    pub limit: &'static str,
    /// `measured_stack`, `new_stack`, `new_pair` or `new_model_or_gpu`.
    pub novelty: String,
    /// How the point lies outside what was measured.
    pub extrapolation: Vec<String>,
    /// The share of decode time lost to padding.
    pub padding_loss: f64,
    /// Every draft length that fits, no drafting first.
    pub drafts: Vec<DraftOption>,
    /// Given instead, where the draft has no acceptance curve.
    pub break_evens: Vec<BreakEven>,
    /// What the step costs amount to.
    pub rule_of_thumb: Option<RuleOfThumb>,
    /// How to start each role by hand, prefill first.
    pub launches: Vec<PlannedLaunch>,
}

/// The settings of one pool of workers. Null leaves one to the engine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PlannedWorkers {
    /// How many they are.
    pub workers: u32,
    /// Of each.
    pub layout: Layout,
    /// Draft tokens; 0 for no drafting.
    pub draft_len: u32,
    /// The batch limit of one DP rank.
    pub max_num_seqs: Option<u32>,
    /// The token budget of one DP rank's step.
    pub max_num_batched_tokens: Option<u32>,
    /// The decode graphs, in `capture_unit`.
    pub capture_sizes: Option<Vec<u32>>,
    /// The engine's memory fraction.
    pub gpu_memory_utilization: Option<f64>,
    /// Host memory for each GPU's prefixes.
    pub host_pool_gib: Option<f64>,
}

/// The pool that keeps prefixes in host memory.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HostTier {
    /// The setting that sizes it.
    pub setting: String,
    /// In that tool's unit.
    pub value: String,
    /// What that comes to.
    pub gib_per_gpu: f64,
    /// The share of the workers' host memory that a master row must declare.
    pub dram_utilization: Option<f64>,
}

/// What one draft length would give.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DraftOption {
    /// Draft tokens.
    pub draft_len: u32,
    /// Tokens that a sequence gains in a step.
    pub acceptance: f64,
    /// The acceptance above which it pays.
    pub break_even: f64,
    /// Tokens a second for each user, end to end, against no drafting.
    pub speedup: f64,
}

/// All that can be said of a draft length whose acceptance nobody has measured.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BreakEven {
    /// Draft tokens.
    pub draft_len: u32,
    /// The acceptance above which it pays.
    pub break_even: f64,
}

/// Recipe authors' estimate: `speedup = AL / (1 + m (K - 1) + f)`.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RuleOfThumb {
    /// The cost of each draft token after the first, in plain steps.
    pub m: f64,
    /// The cost of drafting and verifying the first one.
    pub f: f64,
}

/// What starts the workers of one role.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PlannedLaunch {
    /// `agg`, `prefill` or `decode`.
    pub role: &'static str,
    /// How many to start.
    pub workers: u32,
    /// Of each.
    pub gpus: u32,
    /// Names and contents, to be written first.
    pub files: IndexMap<String, String>,
    /// Variables to set.
    pub env: IndexMap<String, String>,
    /// The program and its arguments.
    pub command: Vec<String>,
}

impl PlannedPoint {
    pub(super) fn new(point: &plan::PlannedPoint, request: &Request) -> Self {
        let tuned = &point.tuned;
        let (forecast, assessment) = (&tuned.forecast, &tuned.assessment);
        let unit = unit(point);
        let pool = |(settings, pool): (&Settings, Option<&Pool>)| {
            PlannedWorkers::new(settings, pool.map_or(1, |pool| pool.count), unit)
        };
        let offload = tuned.prefill.as_ref().unwrap_or(&tuned.settings).offload;
        let drafts = point.drafts.iter().map(|it| DraftOption {
            draft_len: it.draft_len,
            acceptance: it.acceptance,
            break_even: it.break_even,
            speedup: it.speedup,
        });
        let break_evens = point
            .break_evens
            .iter()
            .map(|it| BreakEven { draft_len: it.draft_len, break_even: it.break_even });
        Self {
            gpu: request.tuner.site.gpu.name.clone(),
            gpus: tuned.gpus(),
            conc: point.conc,
            decode: pool((&tuned.settings, point.pools.last())),
            prefill: tuned.prefill.as_ref().map(|settings| pool((settings, point.pools.first()))),
            capture_unit: name_of(&unit),
            mooncake_segment_gib: offload
                .filter(|(tool, _)| *tool == Offload::Mooncake)
                .map(|(_, size)| size.gib()),
            offload: point.host_tier.as_ref().map(|tier| HostTier {
                setting: tier.setting.clone(),
                value: tier.value.clone(),
                gib_per_gpu: tier.gib_per_gpu,
                dram_utilization: tier.dram_utilization,
            }),
            dram_utilization: point.host_tier.as_ref().and_then(|tier| tier.dram_utilization),
            cost_per_million_tokens: request.cost_per_million(forecast.tput_per_gpu),
            speed: Speed::new(forecast, assessment.interval),
            tokens_per_user: forecast.interactivity(),
            end_to_end_interactivity: forecast.end_to_end_interactivity(),
            limit: forecast.limit().name(),
            novelty: assessment.novelty.name(),
            extrapolation: extrapolation::reasons(assessment),
            padding_loss: point.ladder.loss,
            drafts: drafts.collect(),
            break_evens: break_evens.collect(),
            rule_of_thumb: point.implied.map(|it| RuleOfThumb { m: it.m, f: it.f }),
            launches: point.pools.iter().map(PlannedLaunch::new).collect(),
        }
    }
}

/// What the engine's own list of sizes counts.
pub(super) fn unit(point: &plan::PlannedPoint) -> LadderUnit {
    point
        .tuned
        .assessment
        .system
        .deployment
        .workers
        .first()
        .map(|worker| worker.graphs.unit)
        .unwrap_or_default()
}

impl PlannedWorkers {
    fn new(settings: &Settings, workers: u32, unit: LadderUnit) -> Self {
        Self {
            workers,
            layout: Layout::new(settings.layout),
            draft_len: settings.draft_len(),
            max_num_seqs: settings.max_seqs,
            max_num_batched_tokens: settings.token_budget,
            capture_sizes: match unit {
                LadderUnit::Tokens => settings.ladder.clone(),
                LadderUnit::Requests => settings.requests_captured(),
            },
            gpu_memory_utilization: settings.fraction,
            host_pool_gib: settings.offload.map(|(_, size)| size.gib()),
        }
    }
}

impl PlannedLaunch {
    pub(super) fn new(pool: &Pool) -> Self {
        let Command { files, env, words } = Command::new(&pool.launch, pool.role);
        Self {
            role: pool.role.name(),
            workers: pool.count,
            gpus: pool.gpus.unwrap_or(1),
            files: files.into_iter().collect(),
            env: env.into_iter().collect(),
            command: words,
        }
    }
}
