//! The answer of `plan` for a new sweep.

mod like;
mod point;
mod reasons;
pub(super) mod risks;
mod running;

use schemars::JsonSchema;
use serde::Serialize;

pub use like::{Departure, LikePoint, Likeness, Precedent, SiblingPoint};
pub use point::*;
pub use risks::PlanRisk;
pub use running::{DecidingPair, NamedPoint, PolicyCost, Running};

use super::{Layout, SCHEMA};
use crate::plan::{self, Request};

/// A new sweep for one GPU, or one for each of several.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Plans {
    /// The version of this format.
    pub schema: u32,
    /// GPU by GPU, by rising concurrency. Empty when nothing fits.
    pub points: Vec<PlannedPoint>,
    /// The plan, where one GPU was named.
    #[serde(flatten)]
    pub only: Option<Plan>,
    /// The plans, where several were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plans: Option<Vec<Plan>>,
    /// Those plans side by side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// The merged entry that the plan starts from, and how it differs. Such a plan has no other choices to list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub like: Option<Likeness>,
    /// The keys of the entries that `--into` adds.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    pub configs: Vec<String>,
    /// What `--into` adds to the checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submission: Option<super::Submission>,
    /// With `--results`, what became of their rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<super::ResultsUsed>,
}

/// The choices for one GPU, apart from its points.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Plan {
    /// Its name in the catalog.
    pub model: String,
    /// Its name in the catalog.
    pub gpu: String,
    /// As `--engine` takes it.
    pub engine: &'static str,
    /// The version that the launches are written for.
    pub engine_version: String,
    /// What the plan is for, in one line.
    pub subject: String,
    /// What was guessed.
    pub assumptions: Vec<String>,
    /// What could make it go otherwise than forecast, the gravest first.
    pub risks: Vec<PlanRisk>,
    /// The layouts that lost.
    pub rejected: Vec<Rejection>,
    /// When nothing fits: the fewest GPUs that would work.
    pub smallest_setup: Option<Setup>,
    /// Pinned concurrencies that nothing can serve.
    pub unserved: Vec<u32>,
    /// What it takes to run, and which runs say the most.
    pub running: Running,
    /// Why it looks as it does, or why nothing fits.
    pub reasons: Vec<String>,
    /// One for each reason of a plan that has points.
    #[serde(skip)]
    pub(crate) headings: Vec<&'static str>,
    /// Of its cluster.
    #[serde(skip)]
    pub(crate) gpus_per_node: u32,
}

/// A layout that is not in the plan.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rejection {
    /// Of each worker.
    pub layout: Layout,
    /// `agg`, `prefill` or `decode`.
    pub role: &'static str,
    /// The prefill workers that a decode layout was tried with.
    pub prefill_layout: Option<Layout>,
    /// Whether it could run, and only lost to other layouts.
    pub runs: bool,
    /// Why it lost.
    pub reason: String,
}

/// A layout and its size.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Setup {
    /// Of one worker.
    pub gpus: u32,
    /// Of that worker.
    pub layout: Layout,
}

/// Plans for several GPUs, at one speed for each user.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// The middle, on a log scale, of the speeds that every plan covers.
    pub tokens_per_user: f64,
    /// Those that have a plan.
    pub gpus: Vec<Standing>,
}

/// One GPU's plan in a comparison.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Standing {
    /// Its name in the catalog.
    pub gpu: String,
    /// At the heaviest point.
    pub most_tput_per_gpu: f64,
    /// At the lightest.
    pub most_tokens_per_user: f64,
    /// At the common speed.
    pub tput_per_gpu: f64,
    /// At the common speed. Null without `--price`.
    pub cost_per_million_tokens: Option<f64>,
    /// Four times in five, throughput is within this factor of the forecast: the median over the plan's points.
    pub interval: f64,
}

impl Plans {
    pub(crate) fn new(plans: &[(plan::Plan, Request)]) -> Self {
        let points = plans
            .iter()
            .flat_map(|(plan, request)| plan.points.iter().map(move |it| PlannedPoint::new(it, request)));
        let mut document = Self::of_points(points.collect());
        if let [(plan, request)] = plans {
            document.only = Some(Plan::new(plan, request));
        } else {
            document.plans = Some(plans.iter().map(|(plan, request)| Plan::new(plan, request)).collect());
            document.comparison = Some(Comparison::new(plans));
        }
        document
    }

    fn of_points(points: Vec<PlannedPoint>) -> Self {
        Self {
            schema: SCHEMA,
            points,
            only: None,
            results: None,
            plans: None,
            comparison: None,
            like: None,
            configs: Vec::new(),
            submission: None,
        }
    }

    /// Each GPU's plan, with its points.
    pub fn each(&self) -> impl Iterator<Item = (&Plan, Vec<&PlannedPoint>)> {
        let plans = self.only.iter().chain(self.plans.iter().flatten());
        plans.map(|plan| (plan, self.points.iter().filter(|point| point.gpu == plan.gpu).collect()))
    }
}

impl Plan {
    fn new(plan: &plan::Plan, request: &Request) -> Self {
        let site = request.tuner.site;
        let (headings, mut reasons): (_, Vec<_>) = reasons::reasons(plan, request).into_iter().unzip();
        if plan.points.is_empty() {
            reasons.push(reasons::nothing_fits(plan, request));
        }
        Self {
            model: site.weights.model.name.clone(),
            gpu: site.gpu.name.clone(),
            engine: site.engine.name(),
            engine_version: site.release.version.to_string(),
            subject: reasons::subject(request),
            assumptions: site.assumptions(),
            risks: risks::of_plan(plan, request),
            rejected: plan.rejected.iter().map(Rejection::new).collect(),
            smallest_setup: plan
                .smallest
                .map(|layout| Setup { gpus: layout.gpus(), layout: Layout::new(layout) }),
            unserved: plan.unserved.clone(),
            running: Running::new(plan, request),
            reasons,
            headings,
            gpus_per_node: site.host.gpus_per_node,
        }
    }

    /// Each reason under its heading. None where nothing fits.
    pub(crate) fn headed_reasons(&self) -> impl Iterator<Item = (&'static str, &String)> {
        self.headings.iter().copied().zip(&self.reasons)
    }
}

impl Rejection {
    fn new(lost: &plan::Rejection) -> Self {
        Self {
            layout: Layout::new(lost.layout),
            role: lost.role.name(),
            prefill_layout: lost.prefill.map(Layout::new),
            runs: lost.runs,
            reason: lost.reason.clone(),
        }
    }

    pub(crate) fn name(&self) -> String {
        match (self.role, self.prefill_layout) {
            (_, Some(prefill)) => format!("{} decode + {prefill} prefill", self.layout),
            ("prefill", None) => format!("{} prefill", self.layout),
            _ => self.layout.to_string(),
        }
    }
}

impl Comparison {
    fn new(plans: &[(plan::Plan, Request)]) -> Self {
        let interval = |gpu: &str| {
            let own = plans.iter().filter(|(_, request)| request.tuner.site.gpu.name == gpu);
            let mut all: Vec<f64> =
                own.flat_map(|(plan, _)| &plan.points).map(|it| it.tuned.assessment.interval).collect();
            all.sort_by(f64::total_cmp);
            all.get(all.len() / 2).copied().unwrap_or(1.0)
        };
        let comparison = plan::compare(plans);
        let gpus = comparison.gpus.into_iter().map(|it| Standing {
            interval: interval(&it.gpu),
            gpu: it.gpu,
            most_tput_per_gpu: it.most_tput_per_gpu,
            most_tokens_per_user: it.most_tokens_per_user,
            tput_per_gpu: it.tput_per_gpu,
            cost_per_million_tokens: it.cost_per_million_tokens,
        });
        Self { tokens_per_user: comparison.tokens_per_user, gpus: gpus.collect() }
    }

    /// The cheapest GPU where there are prices, else the one with most throughput.
    pub fn best(&self) -> Option<&Standing> {
        self.gpus.iter().max_by(|a, b| a.merit().total_cmp(&b.merit()))
    }

    pub(crate) fn runner_up(&self) -> Option<&Standing> {
        let best = self.best()?;
        self.gpus.iter().filter(|it| it.gpu != best.gpu).max_by(|a, b| a.merit().total_cmp(&b.merit()))
    }

    /// Whether the best leads by more than the two forecasts' errors can explain.
    pub(crate) fn has_clear_lead(&self) -> bool {
        self.best().zip(self.runner_up()).is_none_or(|(best, second)| {
            (best.merit() / second.merit()).ln() > best.interval.ln().hypot(second.interval.ln())
        })
    }
}

impl Standing {
    fn merit(&self) -> f64 {
        self.cost_per_million_tokens.map_or(self.tput_per_gpu, f64::recip)
    }
}
