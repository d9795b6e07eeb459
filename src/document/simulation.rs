//! The answer of `simulate`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{PointId, RowId, SCHEMA};
use crate::cost::Assessment;
use crate::error::Result;
use crate::sim::Outcome;

/// What simulated runs measured, beside what the formulas say.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Simulations {
    /// The version of this format.
    pub schema: u32,
    /// One for each point and seed.
    pub points: Vec<SimulatedRun>,
    /// The points that could not be run.
    pub skipped: Vec<SkippedRun>,
    /// With `--set`, the answer without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Box<Simulations>>,
}

/// What was simulated.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Simulated {
    /// A point of a target.
    Point(PointId),
    /// A row of a table.
    Row(RowId),
}

/// A point that could not be run.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SkippedRun {
    /// Which it is.
    #[serde(flatten)]
    pub subject: Simulated,
    /// Why not.
    pub reason: String,
    /// Its place among the runs.
    #[serde(skip)]
    pub(crate) runs_before: usize,
}

/// One point, run with one seed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SimulatedRun {
    /// Which it is.
    #[serde(flatten)]
    pub subject: Simulated,
    /// One seed always gives the same run.
    pub seed: u64,
    /// Those that ended in the time measured.
    pub requests: u64,
    /// How often a request lost its cache and began again.
    pub preemptions: u64,
    /// Those that the formulas have too.
    #[serde(flatten)]
    pub figures: ComparedFigures,
    /// The 99th percentile of the time for an output token.
    pub tpot_p99_ms: f64,
    /// The 90th percentile of the time to the first token.
    pub ttft_p90_ms: f64,
    /// Its 99th percentile.
    pub ttft_p99_ms: f64,
    /// End to end: `1 / p90(latency / output tokens)`. The `p90_intvty` of other documents is `1 / p90 TPOT`.
    pub p90_interactivity: f64,
    /// The mean time from a request to its last token.
    pub latency_ms: f64,
    /// Requests being served, on average.
    pub in_flight: f64,
    /// The share of steps that ran a full graph.
    pub full_steps: f64,
    /// The share that ran piecewise graphs.
    pub piecewise_steps: f64,
    /// The share that ran none.
    pub eager_steps: f64,
    /// The share of decode time lost to padding and to batches without a full graph.
    pub padding_loss: f64,
    /// The share of prompt tokens found on the GPU.
    pub gpu_cache_hit: f64,
    /// The share found on the host.
    pub host_cache_hit: f64,
    /// The share that a cache which never evicts would have found.
    pub ideal_cache_hit: f64,
    /// The simulated time that the figures cover.
    pub duration_s: f64,
    /// What `predict` says of the same point.
    pub formulas: Option<ComparedFigures>,
    /// The share of decode steps with 1, 2, ... sequences on the busiest rank.
    pub batch_shares: Vec<f64>,
    /// The KV pool over time.
    pub kv: Vec<KvUse>,
    /// What was guessed.
    pub assumptions: Vec<String>,
}

/// The figures that both a simulation and the formulas give.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ComparedFigures {
    /// Input and output tokens a second for each GPU.
    pub tput_per_gpu: f64,
    /// The median time for an output token.
    pub tpot_ms: f64,
    /// Its 90th percentile.
    pub tpot_p90_ms: f64,
    /// The median time to the first token.
    pub ttft_ms: f64,
    /// The sequences in the batch that a token is decoded in.
    pub batch: f64,
}

/// The decode workers' pools at one moment, as shares of their size.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KvUse {
    /// Simulated time.
    pub time_s: f64,
    /// Held by running requests.
    pub running: f64,
    /// Prefixes kept for later.
    pub cached: f64,
}

impl Simulations {
    pub(crate) fn new(answers: Vec<(Simulated, Result<Vec<SimulatedRun>>)>) -> Self {
        let (mut points, mut skipped) = (Vec::new(), Vec::new());
        for (subject, runs) in answers {
            match runs {
                Ok(runs) => points.extend(runs),
                Err(reason) => skipped.push(SkippedRun {
                    subject,
                    reason: reason.to_string(),
                    runs_before: points.len(),
                }),
            }
        }
        Self { schema: SCHEMA, points, skipped, before: None }
    }
}

impl SimulatedRun {
    pub(crate) fn new(subject: Simulated, seed: u64, outcome: Outcome, assessment: &Assessment) -> Self {
        let Outcome { ttft, tpot, steps, hits, .. } = outcome;
        let formulas = assessment.forecast.as_ref().map(|forecast| ComparedFigures {
            tput_per_gpu: forecast.tput_per_gpu,
            tpot_ms: forecast.tpot.ms(),
            tpot_p90_ms: forecast.tpot_p90.ms(),
            ttft_ms: forecast.ttft.ms(),
            batch: forecast.typical.batch,
        });
        Self {
            subject,
            seed,
            requests: outcome.requests,
            preemptions: outcome.preemptions,
            figures: ComparedFigures {
                tput_per_gpu: outcome.tput_per_gpu,
                tpot_ms: tpot.p50.ms(),
                tpot_p90_ms: tpot.p90.ms(),
                ttft_ms: ttft.p50.ms(),
                batch: outcome.mean_batch,
            },
            tpot_p99_ms: tpot.p99.ms(),
            ttft_p90_ms: ttft.p90.ms(),
            ttft_p99_ms: ttft.p99.ms(),
            p90_interactivity: outcome.p90_interactivity,
            latency_ms: outcome.latency.ms(),
            in_flight: outcome.in_flight,
            full_steps: steps.full,
            piecewise_steps: steps.piecewise,
            eager_steps: steps.eager,
            padding_loss: outcome.padding_loss,
            gpu_cache_hit: hits.gpu,
            host_cache_hit: hits.host,
            ideal_cache_hit: hits.ideal,
            duration_s: outcome.duration.0,
            formulas,
            batch_shares: outcome.batch_shares,
            kv: outcome
                .kv
                .iter()
                .map(|at| KvUse { time_s: at.time.0, running: at.running, cached: at.cached })
                .collect(),
            assumptions: assessment.system.deployment.assumptions.clone(),
        }
    }

    /// The most that some part of the KV pools reached.
    pub(crate) fn peak_kv(&self, part: fn(&KvUse) -> f64) -> f64 {
        self.kv.iter().map(part).fold(0.0, f64::max)
    }
}
