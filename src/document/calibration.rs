//! The answer of `calibrate`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{LedgerTerms, name_of};
use crate::cost::gpu_memory::Ledger;
use crate::error::Error;
use crate::fit::memory::Correction;
use crate::fit::{Measured, Miss, Sample, study};
use crate::plan::backtest;
use crate::results::Pools;

/// What benchmark results and start-up logs changed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Calibration {
    /// The version of this format.
    pub schema: u32,
    /// The results that were fitted.
    pub rows: usize,
    /// Where they came from.
    pub source: String,
    /// The file that was written.
    pub out: Option<String>,
    /// Absent where there were only logs.
    #[serde(flatten)]
    pub fit: Option<Fit>,
    /// One for each start-up log.
    pub memory: Vec<MemoryCorrection>,
    /// Null without a table of evidence on memory.
    pub ledger: Option<super::LedgerFit>,
    /// The tables' columns that the fit did not use.
    pub unread_columns: Vec<String>,
}

/// How well the speed model fits the results.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fit {
    /// With the calibration in use until now.
    pub before: Accuracy,
    /// With the new one.
    pub after: Accuracy,
    /// By how new a stack is.
    pub intervals: IndexMap<String, Interval>,
    /// One for each kind of group that was held out.
    pub cross_validation: Vec<Validation>,
    /// How a plan's choices would have done on these results.
    pub backtest: Backtest,
    /// Kinds of group that were asked for, but all rows are of one.
    pub not_held_out: Vec<String>,
    /// The rows that it misses most.
    pub worst: Vec<WorstRow>,
    /// The rows that could not be fitted.
    pub dropped: Vec<DroppedRow>,
    /// With the calibration in use until now.
    pub stages_before: Stages,
    /// With the new one.
    pub stages: Stages,
    /// The rows that were fitted as their recipes.
    pub with_recipe: usize,
    /// Those that name a recipe, but were fitted without it.
    pub without_recipe: Vec<DroppedRow>,
}

/// The errors of what the speed follows from. Null where no row measured it.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stages {
    /// Of the mean prompt of sessions.
    pub mean_input: Option<Errors>,
    /// Of the share of prompt tokens that the GPU's cache lacks, plus 0.1.
    pub gpu_misses: Option<Errors>,
    /// Of the time of one decode step.
    pub step: Option<Errors>,
}

/// The errors of each figure. Null where no row measured it.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Accuracy {
    /// Of tokens a second for each GPU.
    pub throughput: Option<Errors>,
    /// Of the median time for an output token.
    pub tpot: Option<Errors>,
    /// Of the median time to the first token.
    pub ttft: Option<Errors>,
}

/// Quantiles of `|forecast / measured - 1|`.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Errors {
    /// The rows that measured the figure.
    pub rows: usize,
    /// Half of them are within this.
    pub median: f64,
    /// Nine in ten are within this.
    pub p90: f64,
}

/// Throughput is within this factor of the forecast four times in five.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Interval {
    /// Where workers both prefill and decode.
    pub aggregated: f64,
    /// With separate pools.
    pub disaggregated: f64,
    /// For sessions. Null where they take the other two.
    pub agentic: Option<f64>,
}

/// Forecasts of groups of rows, each from the other rows alone.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Validation {
    /// `layout` or `model_and_gpu`.
    pub holdout: String,
    /// Of all rows.
    pub overall: Score,
    /// Likewise.
    pub stages: Stages,
    /// By GPU, engine, serving mode, workload and whether the flags are known.
    pub by: IndexMap<&'static str, IndexMap<String, Score>>,
}

/// The errors of some held-out rows.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Score {
    /// How many they are.
    pub rows: usize,
    /// The share of throughputs inside their 80% interval.
    pub inside_interval: Option<f64>,
    /// By figure.
    #[serde(flatten)]
    pub accuracy: Accuracy,
}

/// Choices made by held-out forecasts, scored by the measurements.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Backtest {
    /// Null without a sweep that is large enough.
    pub coverage: Option<Coverage>,
    /// The same for the sweeps of fixed lengths alone.
    pub fixed_coverage: Option<Coverage>,
    /// The same for the agentic sweeps alone.
    pub agentic_coverage: Option<Coverage>,
    /// Null without a point that ran both with and without drafting.
    pub drafting: Option<DraftingLoss>,
}

/// The mean share of the area under the measured frontier that a third of the points keeps.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Coverage {
    /// The sweeps that were scored.
    pub sweeps: usize,
    /// When the forecast chooses them.
    pub by_forecast: f64,
    /// When each is chosen after the results of those before it.
    pub one_at_a_time: f64,
    /// When every third is taken.
    pub every_third: f64,
    /// When the measurements choose them.
    pub with_hindsight: f64,
}

/// The mean share of throughput lost against the better choice.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DraftingLoss {
    /// The points that ran both ways.
    pub pairs: usize,
    /// When the forecast says whether to draft.
    pub by_forecast: f64,
    /// When every point drafts.
    pub always_drafting: f64,
}

/// A row that the fit misses.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WorstRow {
    /// The file that has it.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: u32,
    /// Its model, GPUs, engine and load.
    pub point: String,
    /// Above 1 where the forecast is the larger.
    pub forecast_over_measured: Ratios,
}

/// A ratio for each figure. Null where it was not measured.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ratios {
    /// Of tokens a second for each GPU.
    pub throughput: Option<f64>,
    /// Of the median time for an output token.
    pub tpot: Option<f64>,
    /// Of the median time to the first token.
    pub ttft: Option<f64>,
}

/// A row that could not be fitted.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DroppedRow {
    /// The file that has it.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// Why not.
    pub reason: String,
}

/// The memory ledger before and after one start-up log corrected it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryCorrection {
    /// The log.
    pub file: Option<String>,
    /// The GPU, engine, model and precision that the factors hold for.
    pub key: String,
    /// Each multiplies the term that it names.
    pub factors: IndexMap<&'static str, f64>,
    /// What was guessed.
    pub assumptions: Vec<String>,
    /// With the factors in use until now.
    pub before: CorrectedLedger,
    /// What the log says.
    pub logged: LoggedTerms,
    /// With the new factors.
    pub after: CorrectedLedger,
    /// How the logged job failed, where the factors take no account of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// A ledger, and how sure its pool is.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CorrectedLedger {
    /// In GiB.
    #[serde(flatten)]
    pub terms: LedgerTerms,
    /// The standard deviation of the KV pool.
    pub kv_spread_gib: f64,
}

/// The terms that a log prints, in GiB.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LoggedTerms {
    /// The model and its draft.
    pub weights_gib: f64,
    /// Captured graphs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graph_gib: Option<f64>,
    /// The KV pool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kv_gib: Option<f64>,
}

impl Fit {
    pub(crate) fn new(
        study: &study::Study,
        backtest: backtest::Backtest,
        not_held_out: &[crate::fit::validation::Holdout],
        measured: &Measured,
    ) -> Self {
        let intervals = study.calibration.intervals.iter().map(|(novelty, it)| {
            (
                novelty.name(),
                Interval { aggregated: it.aggregated, disaggregated: it.disaggregated, agentic: it.agentic },
            )
        });
        let listed = |Error { cause, at, .. }: &Error| DroppedRow {
            file: at.as_ref().and_then(|at| at.path()).map(String::from),
            line: at.as_ref().map(|at| at.line),
            reason: cause.clone(),
        };
        Self {
            before: Accuracy::new(study.before),
            after: Accuracy::new(study.after),
            intervals: intervals.collect(),
            cross_validation: study.validations.iter().map(Validation::new).collect(),
            backtest: Backtest::new(backtest),
            not_held_out: not_held_out.iter().map(name_of).collect(),
            worst: study.worst.iter().map(|(sample, miss)| WorstRow::new(sample, miss)).collect(),
            dropped: measured.dropped.iter().map(listed).collect(),
            stages_before: Stages::new(study.stages_before),
            stages: Stages::new(study.stages),
            with_recipe: measured.samples.iter().filter(|sample| sample.has_recipe()).count(),
            without_recipe: measured.without_recipe.iter().map(listed).collect(),
        }
    }
}

impl Accuracy {
    pub(crate) fn new(errors: study::Accuracy) -> Self {
        let [throughput, tpot, ttft] = errors.map(Errors::new);
        Self { throughput, tpot, ttft }
    }
}

impl Errors {
    fn new(errors: Option<study::Errors>) -> Option<Self> {
        errors.map(|study::Errors { rows, median, p90 }| Self { rows, median, p90 })
    }
}

impl Stages {
    fn new(study::Stages { mean_input, gpu_misses, step }: study::Stages) -> Self {
        let [mean_input, gpu_misses, step] = [mean_input, gpu_misses, step].map(Errors::new);
        Self { mean_input, gpu_misses, step }
    }
}

impl Validation {
    fn new(validation: &study::Validation) -> Self {
        let score = |it: &study::Score| Score {
            rows: it.rows,
            inside_interval: it.inside,
            accuracy: Accuracy::new(it.accuracy),
        };
        let by = validation.slices.iter().map(|(facet, scores)| {
            (*facet, scores.iter().map(|(name, one)| (name.to_string(), score(one))).collect())
        });
        Self {
            holdout: name_of(&validation.holdout),
            overall: score(&validation.overall),
            stages: Stages::new(validation.stages),
            by: by.collect(),
        }
    }
}

impl Backtest {
    fn new(
        backtest::Backtest { coverage, fixed_coverage, agentic_coverage, drafting }: backtest::Backtest,
    ) -> Self {
        let kept =
            |backtest::Coverage { sweeps, by_forecast, one_at_a_time, every_third, with_hindsight }| {
                Coverage { sweeps, by_forecast, one_at_a_time, every_third, with_hindsight }
            };
        Self {
            coverage: coverage.map(kept),
            fixed_coverage: fixed_coverage.map(kept),
            agentic_coverage: agentic_coverage.map(kept),
            drafting: drafting.map(|backtest::Drafting { pairs, by_forecast, always_drafting }| {
                DraftingLoss { pairs, by_forecast, always_drafting }
            }),
        }
    }
}

impl WorstRow {
    fn new(Sample { point, system, at, .. }: &Sample, miss: &Miss) -> Self {
        let deployment = &system.deployment;
        let apart = if matches!(point.pools, Pools::Disaggregated { .. }) { " disagg" } else { "" };
        let load = point.lengths.map_or("agentic".into(), |(isl, osl)| format!("{isl}/{osl}"));
        let (model, gpu, engine) = (&deployment.model.name, &deployment.gpu.name, deployment.engine);
        let [throughput, tpot, ttft] = miss.logs.map(|log| log.map(f64::exp));
        Self {
            file: at.path().map(String::from),
            line: at.line,
            point: format!("{model} {}x{gpu} {engine}{apart} {load} c{}", deployment.gpus(), point.conc),
            forecast_over_measured: Ratios { throughput, tpot, ttft },
        }
    }
}

impl MemoryCorrection {
    pub(crate) fn new(
        Correction { log, deployment, key, factors, before, after, failure }: &Correction,
    ) -> Self {
        let ledger =
            |it: &Ledger| CorrectedLedger { terms: LedgerTerms::new(it), kv_spread_gib: it.kv_spread.gib() };
        Self {
            file: log.at.path().map(String::from),
            key: key.clone(),
            factors: factors.named().into_iter().collect(),
            assumptions: deployment.assumptions.clone(),
            before: ledger(before),
            logged: LoggedTerms {
                weights_gib: log.weights.size.gib(),
                graph_gib: log.graphs.as_ref().map(|logged| logged.size.gib()),
                kv_gib: log.pool.as_ref().map(|logged| logged.size.gib()),
            },
            after: ledger(after),
            failure: failure.clone(),
        }
    }
}
