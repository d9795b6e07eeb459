//! The answers of `plan PATH`: a review of an existing sweep, or its port to another cluster.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::plan::risks;
use super::{Check, Finding, PlanRisk, PointId, SCHEMA, Skipped};
use crate::check::Severity;
use crate::plan::{port, review};
use crate::recipe::write::Addition;
use crate::study::{Starts, Studied};

/// The classes of warning that stop a port even where the entry itself has them.
const MEMORY: [&str; 4] = ["kv-capacity", "gpu-headroom", "host-memory", "kv-thrash"];

/// What an existing sweep would gain by other points and settings.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Review {
    /// The version of this format.
    pub schema: u32,
    /// Those that have a forecast. Others refer to them by index.
    pub points: Vec<ReviewedPoint>,
    /// Loads that are worth adding.
    pub gaps: Vec<Gap>,
    /// The points that have none.
    pub skipped: Vec<Skipped>,
    /// To run the sweep as it is.
    pub gpu_hours: f64,
    /// By leaving out the points to drop.
    pub gpu_hours_saved: f64,
    /// By filling the gaps.
    pub gpu_hours_added: f64,
    /// What was guessed.
    pub assumptions: Vec<String>,
    /// What could make the points that have not run go otherwise than forecast, the gravest first.
    pub risks: Vec<PlanRisk>,
    /// With `--results`, what became of their rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<super::ResultsUsed>,
    /// With `--results`, what to run next. The first is the one whose result would say most about the rest. Empty where nothing is worth its cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Vec<super::NextRun>>,
}

/// One point's place in its sweep.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReviewedPoint {
    /// Which point it is.
    #[serde(flatten)]
    pub id: PointId,
    /// Its forecast.
    #[serde(flatten)]
    pub figures: ReviewFigures,
    /// Throughput is within this factor of the forecast four times in five.
    pub interval: f64,
    /// `yes` or `doubtful`.
    #[schemars(with = "String")]
    pub starts: Starts,
    /// Whether its sessions no longer fit in the cache.
    pub past_cliff: bool,
    /// The index of the point that beats this one most clearly on both axes.
    pub dominated_by: Option<usize>,
    /// Whether it is beaten by more than the two forecasts' errors can explain, wherever the cache cliff is.
    pub drop: bool,
    /// Settings that would serve it better.
    pub advice: Vec<Advice>,
    /// Whether its figures are those of a row of `--results`. What the row lacks is still a forecast.
    pub measured: bool,
}

/// What points are compared by.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReviewFigures {
    /// Of all workers.
    pub gpus: u32,
    /// Input and output tokens a second for each GPU.
    pub tput_per_gpu: f64,
    /// Tokens a second that the median user sees: `1 / TPOT`.
    pub interactivity: f64,
    /// The p90 interactivity, as InferenceX's results name it: `1 / p90 TPOT`.
    pub p90_intvty: f64,
    /// Tokens a second over a slow request's whole life, which is what points are compared by.
    pub end_to_end_interactivity: f64,
    /// To run it.
    pub gpu_hours: f64,
}

/// A better value for a setting.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Advice {
    /// `agg`, `prefill` or `decode`.
    pub role: &'static str,
    /// As `--set` takes it.
    pub setting: String,
    /// The file and line that set it now.
    pub at: Option<String>,
    /// What to set it to.
    pub value: String,
    /// The settings that move with it.
    pub with: Vec<Setting>,
    /// The share by which throughput grows.
    pub tput_gain: f64,
    /// The share by which the median user's speed grows.
    pub interactivity_gain: f64,
    /// Advised so that the run survives, not for its gain.
    pub for_safety: bool,
}

/// A setting and its value, as `--set` takes them.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Setting {
    /// A flag, a dotted key inside one, or a variable.
    pub setting: String,
    /// Empty removes the setting.
    pub value: String,
}

/// A load that would fill a hole in the frontier.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Gap {
    /// The indices of its neighbours on the frontier.
    pub between: [usize; 2],
    /// The index of the point whose recipe is to run it.
    pub like: usize,
    /// The concurrency to add.
    pub conc: u32,
    /// Its forecast.
    #[serde(flatten)]
    pub figures: ReviewFigures,
}

/// A copy of a sweep, planned again for another cluster.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Port {
    /// The version of this format.
    pub schema: u32,
    /// Where it goes.
    pub cluster: Cluster,
    /// All edits, as a unified diff.
    pub diff: String,
    /// Each with its reason.
    pub changes: Vec<PortedSetting>,
    /// What the author has to do or to know.
    pub unported: Vec<String>,
    /// Why the copy could not run. If there is anything here, nothing is written.
    pub short: Vec<String>,
    /// What `check` finds in the copy.
    pub check: Check,
    /// The keys of the entries that `--into` adds.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    pub configs: Vec<String>,
    /// What `--into` adds to the checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submission: Option<super::Submission>,
    /// The new and the changed files, whole.
    #[serde(skip)]
    pub(crate) files: Vec<(String, Vec<u8>)>,
}

/// A cluster's nodes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cluster {
    /// As a master config's `runner` names it.
    pub name: String,
    /// Its name in the catalog.
    pub gpu: String,
    /// Of each node.
    pub gpus_per_node: u32,
    /// The memory of a node that jobs may use.
    pub host_mib: u64,
}

/// One setting that a port changes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PortedSetting {
    /// From the checkout's root.
    pub file: String,
    /// `agg`, `prefill` or `decode`. Null where it holds for all.
    pub role: Option<&'static str>,
    /// The flag or key.
    pub setting: String,
    /// Null for a default.
    pub from: Option<String>,
    /// The new value. Empty where it is left out.
    pub to: String,
    /// Why it changes.
    pub reason: String,
}

impl Review {
    pub(crate) fn new(review: &review::Review, sweep: &[Studied]) -> Self {
        let gaps = review.gaps.iter().map(|it| Gap {
            between: it.between,
            like: it.like,
            conc: it.conc,
            figures: ReviewFigures::new(it.figures),
        });
        Self {
            schema: SCHEMA,
            points: review.points.iter().map(ReviewedPoint::new).collect(),
            gaps: gaps.collect(),
            results: None,
            next: None,
            skipped: review.skipped.iter().map(|(id, reason)| Skipped::new(id, reason)).collect(),
            gpu_hours: review.gpu_hours,
            gpu_hours_saved: review.gpu_hours_saved,
            gpu_hours_added: review.gpu_hours_added,
            assumptions: review.assumptions.iter().cloned().collect(),
            risks: risks::of_studies(sweep.iter().filter_map(|(_, study)| study.as_ref().ok())),
        }
    }
}

impl ReviewedPoint {
    fn new(point: &review::Reviewed) -> Self {
        Self {
            id: PointId::new(&point.id),
            figures: ReviewFigures::new(point.figures),
            interval: point.interval,
            starts: point.starts,
            measured: point.measured,
            past_cliff: point.past_cliff,
            dominated_by: point.dominated_by,
            drop: point.drop,
            advice: point.advice.iter().map(Advice::new).collect(),
        }
    }
}

impl ReviewFigures {
    pub(super) fn new(figures: review::Figures) -> Self {
        Self {
            gpus: figures.gpus,
            tput_per_gpu: figures.tput_per_gpu,
            interactivity: figures.interactivity,
            p90_intvty: figures.p90_interactivity,
            end_to_end_interactivity: figures.end_to_end_interactivity,
            gpu_hours: figures.gpu_hours,
        }
    }
}

impl Advice {
    fn new(advice: &review::Advice) -> Self {
        Self {
            role: advice.role.name(),
            setting: advice.setting.clone(),
            at: advice.at.as_ref().map(ToString::to_string),
            value: advice.value.clone(),
            with: advice
                .with
                .iter()
                .cloned()
                .map(|it| Setting { setting: it.setting, value: it.value })
                .collect(),
            tput_gain: advice.tput_gain,
            interactivity_gain: advice.interactivity_gain,
            for_safety: advice.for_safety,
        }
    }
}

impl Port {
    pub(crate) fn new(port: port::Port, checkout: &Addition, check: Check) -> Self {
        let changes =
            port.changes.into_iter().map(|port::Change { file, role, setting, from, to, reason }| {
                PortedSetting { file, role: role.map(|role| role.name()), setting, from, to, reason }
            });
        let stops = |finding: &&Finding| {
            let is_excused = port.inherited.contains(&finding.rule) && !MEMORY.contains(&finding.class);
            finding.severity == Severity::Error || (finding.severity == Severity::Warning && !is_excused)
        };
        let said = |finding: &Finding| match &finding.detail {
            Some(detail) => format!("{}: {detail}", finding.message),
            None => finding.message.clone(),
        };
        let mut short: IndexSet<String> = port.refusal.into_iter().collect();
        short.extend(check.findings.iter().filter(stops).map(said));
        short.extend(
            check.skipped.iter().map(|skipped| format!("a point cannot be read: {}", skipped.reason)),
        );
        let crate::catalog::Cluster { name, gpu, gpus_per_node, host_mib } = port.cluster;
        Self {
            schema: SCHEMA,
            cluster: Cluster { name, gpu, gpus_per_node, host_mib },
            diff: checkout.diff(),
            changes: changes.collect(),
            unported: port.unported,
            short: short.into_iter().collect(),
            configs: Vec::new(),
            submission: None,
            check,
            files: checkout
                .files()
                .iter()
                .map(|file| (file.path.clone(), file.text.clone().into_bytes()))
                .collect(),
        }
    }

    /// Whether nothing is short. Otherwise the port is not written.
    pub fn can_run(&self) -> bool {
        self.short.is_empty()
    }
}
