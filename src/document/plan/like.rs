//! How a plan stands to the merged entry that it starts from.

use schemars::JsonSchema;
use serde::Serialize;

use super::{HostTier, PlanRisk, PlannedLaunch, PlannedPoint, PlannedWorkers, Plans, risks};
use crate::deployment::Role;
use crate::document::{Layout, Speed, name_of};
use crate::engine;
use crate::plan::like::{Frontier, Like, Trial, precedent};
use crate::recipe::Point;
use crate::study::{PoolStudy, Study, extrapolation, gpu_hours};

/// A plan beside its sibling, the merged entry whose recipe it starts from.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Likeness {
    /// The sibling's key.
    pub config: String,
    /// What the plan is for, in one line.
    pub subject: String,
    /// One for each of the plan's points, in their order.
    pub points: Vec<LikePoint>,
    /// The plan's values of each knob, and those of merged entries.
    pub precedents: Vec<Precedent>,
    /// The sibling's own points, as they are forecast.
    pub sibling: Vec<SiblingPoint>,
    /// The share by which the area under the frontier grows. Null with several workloads, or without a forecast.
    pub frontier_gain: Option<f64>,
    /// Merged or pinned loads that the plan lacks, each with the reason.
    pub dropped: Vec<String>,
    /// What was guessed.
    pub assumptions: Vec<String>,
    /// To run all its points.
    pub gpu_hours: f64,
    /// What could make it go otherwise than forecast, the gravest first.
    pub risks: Vec<PlanRisk>,
    /// Of its cluster.
    #[serde(skip)]
    pub(crate) gpus_per_node: u32,
}

/// Where one planned point comes from.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LikePoint {
    /// Its load and workers, in a few words.
    pub name: String,
    /// The concurrency of the sibling's point whose settings it starts from.
    pub from_conc: u32,
    /// Whether the sibling lacks this load on these workers.
    pub is_new: bool,
    /// How its settings differ from that point's.
    pub departures: Vec<Departure>,
}

/// A setting that is not the sibling's.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Departure {
    /// `agg`, `prefill` or `decode`.
    pub role: &'static str,
    /// As `--set` takes it.
    pub setting: String,
    /// Null for a default.
    pub from: Option<String>,
    /// Empty where it is removed.
    pub to: String,
    /// The settings that move with it, as `SETTING=VALUE`.
    pub with: Vec<String>,
    /// Why it differs.
    pub reason: String,
    /// The share by which throughput grows. Null where the sibling's value has no forecast.
    pub tput_gain: Option<f64>,
    /// The same for the median user's speed.
    pub interactivity_gain: Option<f64>,
    /// All of that, in words.
    #[serde(skip)]
    pub(crate) sentence: String,
}

/// One knob of one role. `default` stands for a value that is left to the engine.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Precedent {
    /// `agg`, `prefill` or `decode`.
    pub role: &'static str,
    /// In the engine's own words.
    pub setting: &'static str,
    /// The plan's values.
    pub planned: Vec<String>,
    /// The sibling's.
    pub sibling: Vec<String>,
    /// Those of the other merged entries of the model and engine.
    pub others: Vec<String>,
}

/// A point of the sibling, and what the plan offers in its place.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SiblingPoint {
    /// Its load and workers, in a few words.
    pub name: String,
    /// Open requests, or live sessions when agentic.
    pub conc: u32,
    /// Input and output tokens a second for each GPU.
    pub tput_per_gpu: f64,
    /// Tokens a second that the median user sees.
    pub tokens_per_user: f64,
    /// On the plan's frontier at that speed. Null where no planned point is as fast.
    pub planned_tput_per_gpu: Option<f64>,
}

/// `c16 on 2 x TP4 + 1 x TP8`.
fn name(point: &Point, conc: u32) -> String {
    let pools = point.started().map(|pool| {
        let width = engine::outline(&pool.launch).map_or(String::new(), |it| {
            let split = if it.ep > 1 { "TEP" } else { "TP" };
            format!("{}{}", if it.dp_attention { "DEP" } else { split }, it.tp)
        });
        if pool.role == Role::Aggregated && pool.count == 1 {
            width
        } else {
            format!("{} x {width}", pool.count)
        }
    });
    let offloads = point.declared.row.as_ref().is_some_and(|row| row.offload.is_some());
    let lengths = point.id.isl.zip(point.id.osl).map(|(isl, osl)| format!(" at {isl}/{osl}"));
    let (pools, offload) =
        (pools.collect::<Vec<_>>().join(" + "), if offloads { " with offload" } else { "" });
    format!("c{conc} on {pools}{offload}{}", lengths.unwrap_or_default())
}

impl Plans {
    /// `read` has each chosen point as it is read back. `sibling` and `others` are merged points.
    pub(crate) fn like(
        key: &str,
        like: &Like,
        read: &[(&Point, &Study)],
        sibling: &[(&Point, &Study)],
        others: &[(&Point, &Study)],
        price: Option<f64>,
    ) -> Self {
        let lengths = |point: &Point| (point.id.isl, point.id.osl);
        let frontier = |points: &[(&Point, &Study)], of: &Point| {
            Frontier::of(points.iter().filter(|(point, _)| lengths(point) == lengths(of)).map(|(_, it)| *it))
        };
        let values = |points: &[(&Point, &Study)]| precedent::values(points.iter().map(|(_, study)| *study));
        let (of_sibling, of_others) = (values(sibling), values(others));
        let precedents = values(read).into_iter().map(|(knob @ (role, setting), planned)| Precedent {
            role,
            setting,
            planned,
            sibling: of_sibling.get(&knob).cloned().unwrap_or_default(),
            others: of_others.get(&knob).cloned().unwrap_or_default(),
        });
        let rivals = sibling.iter().filter_map(|(point, study)| {
            let (forecast, conc) = (study.expected()?, study.conc()?);
            Some(SiblingPoint {
                name: name(point, conc),
                conc,
                tput_per_gpu: forecast.tput_per_gpu,
                tokens_per_user: forecast.interactivity(),
                planned_tput_per_gpu: frontier(read, point).throughput_at(forecast.interactivity()),
            })
        });
        let gain = read.first().and_then(|(first, _)| {
            let is_one_workload =
                read.iter().chain(sibling).all(|(point, _)| lengths(point) == lengths(first));
            let (new, old) = (frontier(read, first).area(), frontier(sibling, first).area());
            (is_one_workload && old > 0.0).then(|| new / old - 1.0)
        });
        let site = read.first().or(sibling.first()).map(|(_, study)| &study.site);
        let subject = site.map(|it| {
            format!(
                "{} on {} with {}, ",
                it.weights.model.name,
                it.gpu.name.to_uppercase(),
                it.engine.title()
            )
        });
        let likeness = Likeness {
            config: key.into(),
            subject: format!("{}like {key}", subject.unwrap_or_default()),
            points: like.chosen.iter().map(LikePoint::new).collect(),
            precedents: precedents.collect(),
            sibling: rivals.collect(),
            frontier_gain: gain,
            dropped: like
                .dropped
                .iter()
                .map(|(from, conc, why)| format!("{}: {why}", name(from, *conc)))
                .collect(),
            assumptions: site.map(|site| site.assumptions()).unwrap_or_default(),
            gpu_hours: read.iter().map(|(_, study)| gpu_hours(&study.assessment)).sum(),
            risks: risks::of_studies(read.iter().map(|(_, study)| *study)),
            gpus_per_node: site.map_or(1, |site| site.host.gpus_per_node),
        };
        let points = read.iter().filter_map(|(point, study)| planned(point, study, price));
        Self { like: Some(likeness), ..Self::of_points(points.collect()) }
    }
}

impl LikePoint {
    fn new(trial: &Trial) -> Self {
        let departures = trial.changes.iter().filter_map(|change| {
            let (first, rest) = change.edits.split_first()?;
            Some(Departure {
                role: first.role.name(),
                setting: first.edit.setting.clone(),
                from: first.old.clone(),
                to: first.edit.value.clone(),
                with: rest.iter().map(|it| format!("{}={}", it.edit.setting, it.edit.value)).collect(),
                reason: change.reason.clone(),
                tput_gain: change.gains.map(|[tput, _]| tput),
                interactivity_gain: change.gains.map(|[_, speed]| speed),
                sentence: change.sentence(),
            })
        });
        Self {
            name: name(&trial.point, trial.conc()),
            from_conc: trial.from.id.conc.unwrap_or(1),
            is_new: !trial.is_merged_load(),
            departures: departures.collect(),
        }
    }
}

fn planned(point: &Point, study: &Study, price: Option<f64>) -> Option<PlannedPoint> {
    let (forecast, decoder) = (study.forecast()?, study.decoder()?);
    let tier = study.pools().find_map(|pool| {
        let first = pool.worker.host_pools.first()?;
        Some(HostTier {
            setting: first.origin.name.into(),
            value: engine::written(pool.launch, first.origin.name).map(|it| it.value).unwrap_or_default(),
            gib_per_gpu: pool.sized.host_pool(first).gib(),
            dram_utilization: None,
        })
    });
    // The throughput job's acceptance is synthetic, which nobody wants in a launch by hand.
    let pools = point.eval.clone().unwrap_or_else(|| point.started().cloned().collect());
    Some(PlannedPoint {
        gpu: study.site.gpu.name.clone(),
        gpus: study.deployment().gpus(),
        conc: study.conc()?,
        decode: workers(decoder),
        prefill: study.pools().find(|pool| pool.worker.role == Role::Prefill).map(workers),
        capture_unit: name_of(&decoder.worker.graphs.unit),
        mooncake_segment_gib: None,
        offload: tier,
        dram_utilization: None,
        cost_per_million_tokens: price.map(|price| price * 1e6 / (3600.0 * forecast.tput_per_gpu)),
        speed: Speed::new(forecast, study.assessment.interval),
        tokens_per_user: forecast.interactivity(),
        end_to_end_interactivity: forecast.end_to_end_interactivity(),
        limit: forecast.limit().name(),
        novelty: study.assessment.novelty.name(),
        extrapolation: extrapolation::reasons(&study.assessment),
        padding_loss: decoder.padding().loss(&decoder.worker.graphs),
        drafts: Vec::new(),
        break_evens: Vec::new(),
        rule_of_thumb: None,
        launches: pools.iter().map(PlannedLaunch::new).collect(),
    })
}

fn workers(PoolStudy { worker, sized, .. }: PoolStudy) -> PlannedWorkers {
    PlannedWorkers {
        workers: worker.count,
        layout: Layout::new(worker.layout),
        draft_len: worker.draft_len(),
        max_num_seqs: Some(worker.max_seqs),
        max_num_batched_tokens: Some(worker.token_budget),
        capture_sizes: Some(worker.graphs.sizes(worker.width())).filter(|sizes| !sizes.is_empty()),
        gpu_memory_utilization: Some(worker.budget.fraction),
        host_pool_gib: worker.host_pools.first().map(|pool| sized.host_pool(pool).gib()),
    }
}
