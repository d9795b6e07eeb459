//! The answers of `predict` and `predict --table`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Derivation, GpuMemory, HostMemory, Layout, PointId, RowId, SCHEMA, Skipped, Start, point};
use crate::cost::Assessment;
use crate::cost::forecast;
use crate::error::Result;
use crate::results::Row;
use crate::study::{Starts, Studied, Study, extrapolation};

/// The memory and the speed of every point.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Predictions {
    /// The version of this format.
    pub schema: u32,
    /// In the order of the files.
    pub points: Vec<PredictedPoint>,
    /// The points that could not be deployed.
    pub skipped: Vec<Skipped>,
    /// With `--set`, the answer without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Box<Predictions>>,
    /// With `--results`, what became of their rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<super::ResultsUsed>,
}

/// Where a point's memory goes, and how fast it serves.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PredictedPoint {
    /// Which point it is.
    #[serde(flatten)]
    pub id: PointId,
    /// Its name in the catalog.
    pub model: String,
    /// The Hugging Face id of its weights.
    pub checkpoint: String,
    /// Its name in the catalog.
    pub gpu: String,
    /// Of all workers.
    pub gpus: u32,
    /// As `plan --engine` takes it.
    pub engine: &'static str,
    /// The version whose rules were applied.
    pub engine_version: String,
    /// Whether it starts.
    #[serde(flatten)]
    pub start: Start,
    /// Whether its figures are those of a row of `--results`. What the row lacks is still a forecast.
    pub measured: bool,
    /// The flags that no figure used.
    pub unread: Vec<String>,
    /// `measured_stack`, `new_stack`, `new_pair` or `new_model_or_gpu`.
    pub novelty: String,
    /// How the point lies outside what was measured.
    pub extrapolation: Vec<String>,
    /// What was guessed, such as the engine's version.
    pub assumptions: Vec<String>,
    /// One for each role.
    pub workers: Vec<PredictedWorkers>,
    /// Absent without a load, and where the point does not start.
    #[serde(flatten)]
    pub forecast: Option<Forecast>,
    /// With `--explain`, how the figures come about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Derivation>,
    #[serde(flatten)]
    #[schemars(skip)]
    no_speed: Option<NoSpeed>,
}

/// The fields of a [`Speed`], as nulls, for a point that does not start.
#[derive(Clone, Debug, Default, Serialize)]
struct NoSpeed {
    tput_per_gpu: (),
    tput_low: (),
    tput_high: (),
    tpot_ms: (),
    tpot_p90_ms: (),
    p90_intvty: (),
    ttft_ms: (),
}

/// The workers of one role.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PredictedWorkers {
    /// `agg`, `prefill` or `decode`.
    pub role: &'static str,
    /// How many they are.
    pub count: u32,
    /// Of each.
    pub layout: Layout,
    /// Of each GPU.
    pub memory: GpuMemory,
    /// Of each node.
    pub host: HostMemory,
}

/// Throughput and latency in the steady state.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Speed {
    /// Input and output tokens a second for each GPU.
    #[schemars(with = "Option<f64>")]
    pub tput_per_gpu: f64,
    /// The lower end of its 80% interval.
    #[schemars(with = "Option<f64>")]
    pub tput_low: f64,
    /// The upper end of its 80% interval.
    #[schemars(with = "Option<f64>")]
    pub tput_high: f64,
    /// The median time for an output token.
    #[schemars(with = "Option<f64>")]
    pub tpot_ms: f64,
    /// The time for an output token that nine requests in ten keep within.
    #[schemars(with = "Option<f64>")]
    pub tpot_p90_ms: f64,
    /// The p90 interactivity, as InferenceX's results name it: `1 / p90 TPOT`, in tokens a second.
    #[schemars(with = "Option<f64>")]
    pub p90_intvty: f64,
    /// The median time to the first token.
    #[schemars(with = "Option<f64>")]
    pub ttft_ms: f64,
}

/// A speed, and what makes it so.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Forecast {
    /// Throughput and latency.
    #[serde(flatten)]
    pub speed: Speed,
    /// Tokens a second that the median user sees: `1 / TPOT`.
    pub interactivity: f64,
    /// Tokens a second over a slow request's whole life, its wait for the first token included.
    pub end_to_end_interactivity: f64,
    /// Requests being served, on average.
    pub in_flight: f64,
    /// Sequences in the decode batch that the median request meets.
    pub batch: f64,
    /// Tokens that a sequence gains in a step.
    pub acceptance_length: f64,
    /// The chance that a prefix is cached, on the GPU or the host.
    pub cache_hit: f64,
    /// What holds the throughput back.
    pub limit: &'static str,
    /// The parts of a decode step.
    pub step_ms: StepTime,
    /// The chance that a prefix is on the GPU.
    pub gpu_cache_hit: f64,
    /// The mean time from a request to its last token.
    pub latency_ms: f64,
    /// What prefills add to each output token.
    pub stall_ms: f64,
}

/// The parts of a decode step, in milliseconds.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StepTime {
    /// Layers that every token passes.
    pub dense: f64,
    /// Routed experts.
    pub experts: f64,
    /// Reading the cache and attending to it.
    pub attention: f64,
    /// Communication between GPUs.
    pub collectives: f64,
    /// The drafter's passes.
    pub draft: f64,
    /// Launches and scheduling.
    pub overhead: f64,
}

/// The forecasts for a table of points, each as a well-tuned recipe would run it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RowForecasts {
    /// The version of this format.
    pub schema: u32,
    /// One for each row, in order.
    pub points: Vec<RowForecast>,
    /// The table's columns that no forecast used.
    pub unread_columns: Vec<String>,
    /// With `--results`, what became of their rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<super::ResultsUsed>,
}

/// One row's forecast, or why it has none.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RowForecast {
    /// Which row it is.
    #[serde(flatten)]
    pub row: RowId,
    /// Absent with an error.
    #[serde(flatten)]
    pub answer: Option<RowAnswer>,
    /// Why there is no forecast.
    pub error: Option<String>,
}

/// A speed, and what it rests on.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RowAnswer {
    /// Throughput and latency.
    #[serde(flatten)]
    pub speed: Speed,
    /// `measured_stack`, `new_stack`, `new_pair` or `new_model_or_gpu`.
    pub novelty: String,
    /// The share of prompt tokens found on a GPU, as the server counts it. Null for fixed lengths.
    pub gpu_cache_hit: Option<f64>,
    /// How the row lies outside what was measured.
    pub extrapolation: Vec<String>,
    /// What was guessed.
    pub assumptions: Vec<String>,
    /// Whether its figures are those of a row of `--results`. What the row lacks is still a forecast.
    pub measured: bool,
}

impl Predictions {
    pub(crate) fn new(answers: &[Studied]) -> Self {
        let (points, skipped) = point::split(answers, PredictedPoint::new);
        Self { schema: SCHEMA, points, skipped, before: None, results: None }
    }

    pub(crate) fn explained(answers: &[Studied]) -> Self {
        let (points, skipped) = point::split(answers, |id, study| PredictedPoint {
            explanation: Some(Derivation::new(study)),
            ..PredictedPoint::new(id, study)
        });
        Self { schema: SCHEMA, points, skipped, before: None, results: None }
    }
}

impl PredictedPoint {
    fn new(id: PointId, study: &Study) -> Self {
        let (assessment, deployment) = (&study.assessment, study.deployment());
        let unread =
            deployment.workers.iter().flat_map(|worker| &worker.unread).map(|flag| flag.name.clone());
        let workers = assessment.system.pools().map(|(worker, sized)| PredictedWorkers {
            role: worker.role.name(),
            count: worker.count,
            layout: Layout::new(worker.layout),
            memory: GpuMemory::new(&sized.ledger, worker),
            host: HostMemory::new(&sized.host),
        });
        Self {
            id,
            model: deployment.model.name.clone(),
            checkpoint: deployment.checkpoint.id.clone(),
            gpu: deployment.gpu.name.clone(),
            gpus: deployment.gpus(),
            engine: deployment.engine,
            engine_version: study.site.release.version.to_string(),
            start: Start::new(&study.start),
            unread: unread.collect::<indexmap::IndexSet<_>>().into_iter().collect(),
            no_speed: (study.start.verdict() == Starts::No).then(NoSpeed::default),
            novelty: assessment.novelty.name(),
            extrapolation: extrapolation::reasons(assessment),
            assumptions: deployment.assumptions.clone(),
            workers: workers.collect(),
            explanation: None,
            measured: assessment.is_measured(),
            forecast: assessment.forecast.as_ref().map(|it| Forecast::new(it, assessment.interval)),
        }
    }
}

impl Speed {
    pub(crate) fn new(forecast: &forecast::Forecast, interval: f64) -> Self {
        let (tput_low, tput_high) = forecast.tput_within(interval);
        Self {
            tput_per_gpu: forecast.tput_per_gpu,
            tput_low,
            tput_high,
            tpot_ms: forecast.tpot.ms(),
            tpot_p90_ms: forecast.tpot_p90.ms(),
            p90_intvty: forecast.p90_interactivity(),
            ttft_ms: forecast.ttft.ms(),
        }
    }
}

impl Forecast {
    fn new(forecast: &forecast::Forecast, interval: f64) -> Self {
        let step = &forecast.typical.step;
        Self {
            speed: Speed::new(forecast, interval),
            interactivity: forecast.interactivity(),
            end_to_end_interactivity: forecast.end_to_end_interactivity(),
            in_flight: forecast.in_flight,
            batch: forecast.typical.batch,
            acceptance_length: forecast.accepted,
            cache_hit: forecast.hit,
            limit: forecast.limit().name(),
            step_ms: StepTime {
                dense: step.dense.ms(),
                experts: step.experts.ms(),
                attention: step.attention.ms(),
                collectives: step.communication.ms(),
                draft: step.draft.ms(),
                overhead: step.overhead.ms(),
            },
            gpu_cache_hit: forecast.gpu_hit,
            latency_ms: forecast.latency.ms(),
            stall_ms: forecast.typical.stall.ms(),
        }
    }
}

impl RowForecast {
    pub(crate) fn new(row: &Row, answer: Result<RowAnswer>) -> Self {
        let error = answer.as_ref().err().map(|error| error.clone().or_at(&row.at).to_string());
        Self { row: RowId::new(row), answer: answer.ok(), error }
    }
}

impl RowAnswer {
    /// `None` without a forecast.
    pub(crate) fn new(assessment: &Assessment) -> Option<Self> {
        let forecast = assessment.forecast.as_ref()?;
        Some(Self {
            speed: Speed::new(forecast, assessment.interval),
            measured: assessment.is_measured(),
            gpu_cache_hit: assessment.system.deployment.serves_sessions().then_some(forecast.cached_on_gpu),
            novelty: assessment.novelty.name(),
            extrapolation: extrapolation::reasons(assessment),
            assumptions: assessment.system.deployment.assumptions.clone(),
        })
    }
}
