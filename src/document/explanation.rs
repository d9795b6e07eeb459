//! What `predict --explain` adds to a point: enough to redo its figures with a calculator.

use schemars::JsonSchema;
use serde::Serialize;

use super::name_of;
use crate::catalog::{self, Calibration, Coefficient, Coefficients, Key};
use crate::cost::bill::{Part, Price, Term};
use crate::cost::notes::Cache;
use crate::cost::{Assessment, explain, terms};
use crate::study::Study;
use crate::units::{Bytes, BytesPerSec, GIB};

/// How a point's figures come about. Without a forecast, only `memory` has entries.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Derivation {
    /// The fitted terms of each role's GPU memory.
    pub memory: Vec<MemoryTerm>,
    /// The steps that the typical request meets.
    pub steps: Vec<ExplainedStep>,
    /// From those steps to TPOT, TTFT and throughput.
    pub figures: Vec<ExplainedFigure>,
    /// For sessions, the caches of one rank that a prefix has to survive in.
    pub caches: Vec<ExplainedCache>,
    /// For sessions, the distribution of the requests in flight. The rest of the time the server is idle.
    pub loads: Vec<LoadLevel>,
    /// Every coefficient of the speed model.
    pub coefficients: Vec<ExplainedCoefficient>,
    /// The build day that trends were taken at. Null where none applies.
    pub trend_day: Option<String>,
}

/// Memory that is neither weights nor cache: `size_gib x coefficient`, before any start-up log corrects it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryTerm {
    /// `agg`, `prefill` or `decode`.
    pub role: &'static str,
    /// Where it counts. The activations are the larger of `pass` and `sampler`, plus `reserved`.
    pub part: &'static str,
    /// Its name in the catalog's memory constants.
    pub name: String,
    /// What its formula gives.
    pub size_gib: f64,
    /// What was fitted for this stack.
    pub coefficient: f64,
}

/// One engine step on the busiest rank. Its batch is a mean, so counts need not be whole.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ExplainedStep {
    /// `decode_step`, `prefill_step` or `full_prefill_step`, as formulas call its time.
    pub name: &'static str,
    /// Sequences that decode.
    pub sequences: f64,
    /// Prompt tokens beside them.
    pub prefill_tokens: f64,
    /// All its tokens, after padding to a graph.
    pub padded_tokens: f64,
    /// Real tokens on all DP ranks, which share the experts.
    pub all_tokens: f64,
    /// The sum of its terms.
    pub ms: f64,
    /// In the order in which they are priced.
    pub terms: Vec<StepTerm>,
}

/// `ms = each_ms x count x scale`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StepTerm {
    /// The field of `step_ms` that it counts in.
    pub part: &'static str,
    /// What takes the time.
    pub name: &'static str,
    /// Bytes read or sent.
    pub bytes: Option<TermWork>,
    /// Arithmetic. Where formats differ, the peak is their blend.
    pub operations: Option<TermWork>,
    /// The coefficient that gives `each_ms`, in microseconds.
    pub latency: Option<String>,
    /// Work that runs beside the GPU's.
    pub wait: Option<TermWait>,
    /// That latency or wait, or else `hypot` of the times for the bytes and the operations.
    pub each_ms: f64,
    /// Layers, sequences or exchanges, with any factor for their size; for launches, the share of steps.
    pub count: f64,
    /// `1 / software_efficiency`, and for the drafter its passes and `draft_cost`.
    pub scale: f64,
    /// What it adds to the step.
    pub ms: f64,
}

/// It takes `amount / (peak_per_s x share)` seconds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TermWork {
    /// Bytes or operations.
    pub amount: f64,
    /// The hardware's rate for them.
    pub peak_per_s: f64,
    /// The coefficient that says how much of that is reached.
    pub coefficient: String,
    /// Its value.
    pub share: f64,
}

/// It adds `hypot(busy_ms, other_ms) - busy_ms`.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TermWait {
    /// The GPU's own time.
    pub busy_ms: f64,
    /// The host's time to launch the layers, or the link's to fetch weights.
    pub other_ms: f64,
}

/// One line of the working. Times are in milliseconds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ExplainedFigure {
    /// As formulas call it. The names follow the model, and may change with it.
    pub name: &'static str,
    /// What the forecast used.
    pub value: f64,
    /// In the names of figures, steps and coefficients. Null for an input, and for what is solved for.
    pub formula: Option<String>,
    /// In a few words.
    pub meaning: &'static str,
}

/// `hit` is the sum over `needs` of `share x Phi(ln(size / need) / spread)`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ExplainedCache {
    /// `gpu_pool`, `state_pool` or `host_pool`.
    pub name: &'static str,
    /// `GiB` or `states`.
    pub unit: &'static str,
    /// What it holds.
    pub size: f64,
    /// From the shortest pauses to the longest.
    pub needs: Vec<CacheNeed>,
    /// The chance that a prefix survives in it.
    pub hit: f64,
}

/// What a cache must hold for a prefix to outlast some of the pauses.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CacheNeed {
    /// Of all pauses.
    pub share: f64,
    /// In the cache's unit.
    pub need: f64,
}

/// One number of requests in flight, which stands for its neighbours too.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LoadLevel {
    /// Requests being served.
    pub in_flight: f64,
    /// The share of the time.
    pub chance: f64,
    /// Requests finished each second.
    pub rate: f64,
    /// The mean time for an output token.
    pub tpot_ms: f64,
}

/// A base times its factors.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ExplainedCoefficient {
    /// As in a calibration file.
    pub name: String,
    /// For this point.
    pub value: f64,
    /// Before any factor.
    pub base: f64,
    /// Whether factors multiply its odds, `value / (1 - value)`.
    pub is_share: bool,
    /// Whether the forecast depends on it, or a formula names it.
    pub used: bool,
    /// The strongest first.
    pub factors: Vec<AppliedFactor>,
}

/// It multiplies by `factor ^ power`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AppliedFactor {
    /// As in a calibration file.
    pub key: String,
    /// Its value there.
    pub factor: f64,
    /// 1, or for a trend the months from the model's usual build to `trend_day`.
    pub power: f64,
}

impl Derivation {
    pub(crate) fn new(study: &Study) -> Self {
        let Assessment { system, coefficients: c, .. } = &study.assessment;
        let (deployment, memory) = (study.deployment(), MemoryTerm::all(study));
        let Some((forecast, working)) =
            study.forecast().and_then(|it| Some((it, explain::working(system, c)?)))
        else {
            return Self { memory, ..Self::default() };
        };
        let (calibration, traits) = (study.site.oracle().calibration, deployment.traits());
        let keys = calibration.keys(&traits);
        let coefficient = |name: &Coefficient| {
            let spelled = name_of(name);
            let used = working.lines.iter().any(|line| line.formula.contains(&spelled))
                || explain::depends_on(system, c, forecast, *name);
            ExplainedCoefficient::new(*name, c, used, calibration, &keys)
        };
        let figure = |line: &explain::Line| ExplainedFigure {
            name: line.name,
            value: line.value,
            formula: (!line.formula.is_empty()).then(|| line.formula.clone()),
            meaning: line.meaning,
        };
        let loads = forecast.levels.iter().map(|level| LoadLevel {
            in_flight: level.in_flight,
            chance: level.chance,
            rate: level.state.rate,
            tpot_ms: level.state.tpot.ms(),
        });
        let bandwidth = deployment.gpu.bandwidth();
        Self {
            memory,
            steps: working.steps.iter().map(|step| ExplainedStep::new(step, bandwidth, c)).collect(),
            figures: working.lines.iter().map(figure).collect(),
            caches: working.caches.iter().map(|(name, cache)| ExplainedCache::new(name, cache)).collect(),
            loads: if deployment.serves_sessions() { loads.collect() } else { Vec::new() },
            coefficients: Coefficient::ALL.iter().map(coefficient).collect(),
            trend_day: calibration.trend_day(&traits).map(|day| day.to_string()),
        }
    }
}

impl MemoryTerm {
    fn all(study: &Study) -> Vec<Self> {
        let mut all = Vec::new();
        for (worker, sized) in study.assessment.system.pools() {
            let sizes = terms::sizes(study.deployment(), worker);
            all.extend(catalog::Term::ALL.iter().filter(|term| sizes[**term] > 0.0).map(|term| Self {
                role: worker.role.name(),
                part: match term.part() {
                    catalog::Part::Context => "context",
                    catalog::Part::Runtime => "runtime",
                    catalog::Part::Pass => "pass",
                    catalog::Part::Sampler => "sampler",
                    catalog::Part::Reserved => "reserved",
                    catalog::Part::Graphs => "graphs",
                    catalog::Part::Workspace => "workspace",
                    catalog::Part::LongContext => "long_context",
                    catalog::Part::Scores => "scores",
                    catalog::Part::Host => "host",
                },
                name: name_of(term),
                size_gib: Bytes(sizes[*term]).gib(),
                coefficient: sized.ledger.coefficients[*term],
            }));
        }
        all
    }
}

impl ExplainedStep {
    fn new(
        explain::Step { name, batch, terms }: &explain::Step,
        bandwidth: BytesPerSec,
        c: &Coefficients,
    ) -> Self {
        Self {
            name,
            sequences: batch.seqs,
            prefill_tokens: batch.prefill_tokens,
            padded_tokens: batch.padded,
            all_tokens: batch.all_tokens,
            ms: terms.iter().map(|term| term.time.ms()).sum(),
            terms: terms.iter().map(|term| StepTerm::new(term, bandwidth, c)).collect(),
        }
    }
}

impl StepTerm {
    fn new(term: &Term, peak: BytesPerSec, c: &Coefficients) -> Self {
        let work = |amount: f64, peak_per_s: f64, name: Coefficient| {
            (amount > 0.0).then(|| TermWork {
                amount,
                peak_per_s,
                coefficient: name_of(&name),
                share: c[name],
            })
        };
        let (mut bytes, mut operations, mut latency, mut wait) = (None, None, None, None);
        match term.price {
            Price::Roofline { demand, bandwidth, compute } => {
                bytes = work(demand.memory.0 * peak.0, peak.0, bandwidth);
                operations = work(demand.math.flops, demand.math.flops / demand.math.time.0, compute);
            }
            Price::Transfer { bytes: sent, rate } => {
                bytes = work(sent.0, rate.0, Coefficient::LinkEfficiency)
            }
            Price::Microseconds(name) => latency = Some(name_of(&name)),
            Price::Wait { busy, other } => wait = Some(TermWait { busy_ms: busy.ms(), other_ms: other.ms() }),
        }
        Self {
            part: match term.part {
                Part::Dense => "dense",
                Part::Experts => "experts",
                Part::Attention => "attention",
                Part::Communication => "collectives",
                Part::Draft => "draft",
                Part::Overhead => "overhead",
            },
            name: term.name,
            bytes,
            operations,
            latency,
            wait,
            each_ms: term.price.time(c).ms(),
            count: term.count,
            scale: term.scale,
            ms: term.time.ms(),
        }
    }
}

impl ExplainedCache {
    fn new(name: &'static str, cache: &Cache) -> Self {
        let (unit, each) = if name == Cache::STATES { ("states", 1.0) } else { ("GiB", GIB.0) };
        let needs = cache.needs.iter().map(|&(share, need)| CacheNeed { share, need: need / each });
        Self { name, unit, size: cache.size / each, needs: needs.collect(), hit: cache.hit }
    }
}

impl ExplainedCoefficient {
    fn new(name: Coefficient, c: &Coefficients, used: bool, calibration: &Calibration, keys: &[Key]) -> Self {
        let applied = |key: &Key| {
            let factor = *calibration.factors.get(&key.name)?.get(&name)?;
            Some(AppliedFactor { key: key.name.clone(), factor, power: key.power })
        };
        let strength = |it: &AppliedFactor| (it.factor.ln() * it.power).abs();
        let mut factors: Vec<_> = keys.iter().filter_map(applied).collect();
        factors.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
        let base = calibration.base.get(&name).copied().unwrap_or(name.of_log(0.0));
        Self { name: name_of(&name), value: c[name], base, is_share: name.is_share(), used, factors }
    }
}
