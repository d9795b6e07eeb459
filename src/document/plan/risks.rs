//! What could make a sweep go otherwise than forecast, the gravest first.

use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::Novelty;
use crate::cost::Assessment;
use crate::plan::{Plan, Request, running};
use crate::study::{Site, Study, extrapolation};
use crate::wording::counted;

/// Chances of running out of memory: one worth naming, and one that comes before all else.
const THIN: f64 = 0.005;
const LIKELY: f64 = 0.05;

/// One way in which a sweep could go otherwise than forecast.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanRisk {
    /// `memory`, `model`, `forecast`, `cache`, `draft` or `version`.
    pub kind: &'static str,
    /// The risk and what to do about it, in plain words.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stake {
    /// A job may die, or every figure may be off.
    Sweep,
    /// Some figures may be far off.
    Figures,
    /// A setting may not be the best.
    Setting,
    /// The forecast's interval allows for it.
    Covered,
}

type Found = Option<(Stake, PlanRisk)>;
type Points<'a> = [(&'a Site<'a>, &'a Assessment)];

fn found(stake: Stake, kind: &'static str, text: String) -> Found {
    Some((stake, PlanRisk { kind, text }))
}

pub(super) fn of_plan(plan: &Plan, request: &Request) -> Vec<PlanRisk> {
    let site = &request.tuner.site;
    let points: Vec<(&Site, &Assessment)> =
        plan.points.iter().map(|point| (*site, &point.tuned.assessment)).collect();
    ranked(&points, no_draft(plan).or_else(|| tie(plan, request)))
}

/// Points that have run, and those that have no forecast, add no risk.
pub(in crate::document) fn of_studies<'a>(studies: impl Iterator<Item = &'a Study<'a>>) -> Vec<PlanRisk> {
    let open = studies.filter(|study| study.forecast().is_some() && !study.assessment.is_measured());
    ranked(&Vec::from_iter(open.map(|study| (&study.site, &study.assessment))), None)
}

fn ranked(points: &Points, draft: Found) -> Vec<PlanRisk> {
    let all = [memory(points), model(points), forecast(points), cliff(points), draft, version(points)];
    let mut all: Vec<(Stake, PlanRisk)> = all.into_iter().flatten().collect();
    all.sort_by_key(|(stake, _)| *stake);
    all.into_iter().map(|(_, risk)| risk).collect()
}

fn conc(assessment: &Assessment) -> u32 {
    assessment.system.deployment.load.as_ref().map_or(0, |load| load.conc)
}

fn memory(points: &Points) -> Found {
    let pools = points.iter().filter(|(_, it)| !it.is_measured()).flat_map(|(_, assessment)| {
        assessment.system.pools().map(move |(worker, sized)| (conc(assessment), worker.layout, &sized.ledger))
    });
    let (conc, layout, ledger) = pools.min_by(|a, b| a.2.safety().total_cmp(&b.2.safety()))?;
    let (risk, spare) = (ledger.risk(), ledger.headroom.gib());
    if risk < THIN {
        return None;
    }
    let room = if spare < 0.0 {
        format!("is {:.1} GiB short", -spare)
    } else {
        format!("has {spare:.1} GiB to spare")
    };
    let (stake, advice) = if risk < LIKELY {
        (Stake::Setting, "Run it first.")
    } else {
        (Stake::Sweep, "`check` has the fix.")
    };
    let text = format!(
        "{layout} at concurrency {conc} {room} on each GPU: a {:.0}% chance of running out. {advice}",
        (100.0 * risk).max(1.0)
    );
    found(stake, "memory", text)
}

fn model(points: &Points) -> Found {
    let doubt = points.iter().find_map(|(site, _)| site.weights.doubt.as_ref())?;
    let text =
        format!("Memory and speed may both be far off, since {doubt}. Start one point before the rest.");
    found(Stake::Sweep, "model", text)
}

fn forecast(points: &Points) -> Found {
    let doubted =
        points.iter().filter_map(|(_, it)| Some((*it, extrapolation::reasons(it).into_iter().next()?)));
    let (assessment, reason) = doubted.min_by(|(a, _), (b, _)| b.interval.total_cmp(&a.interval))?;
    if matches!(assessment.novelty, Novelty::MeasuredStack) {
        return found(Stake::Covered, "forecast", format!("The speeds are extrapolated: {reason}."));
    }
    let text = format!(
        "The speeds are extrapolated: {reason}. Run two or three points, then plan again with --results."
    );
    found(Stake::Figures, "forecast", text)
}

fn cliff(points: &Points) -> Found {
    let near = points.iter().filter(|(_, it)| {
        !it.is_measured() && it.forecast.as_ref().is_some_and(|forecast| forecast.is_near_cliff())
    });
    let (site, first) = near.min_by_key(|(_, it)| conc(it))?;
    let text = format!(
        "From concurrency {}, sessions begin to outgrow the prefix cache, and throughput can collapse. The load at \
         which it does is known only to a factor of {:.1}.",
        conc(first),
        site.catalog.calibration.cliff_interval()
    );
    found(Stake::Figures, "cache", text)
}

fn version(points: &Points) -> Found {
    let (site, _) = points.iter().find(|(site, _)| site.release.is_guess())?;
    let guess = site.release.assumed.as_ref()?;
    found(
        Stake::Setting,
        "version",
        format!("Assumed {guess}. Memory use depends on it: give --engine-version."),
    )
}

fn no_draft(plan: &Plan) -> Found {
    plan.points.iter().find(|point| !point.break_evens.is_empty())?;
    let text = "No point drafts, since nobody has measured how often this model's drafts are accepted. Drafting may \
                be much faster: measure it, and give --acceptance.";
    found(Stake::Figures, "draft", text.into())
}

fn tie(plan: &Plan, request: &Request) -> Found {
    let (point, rival) = running::deciding_pair(&plan.points, request.calibration().gain_error())?;
    let text = format!(
        "The forecast cannot tell {} from {rival}. Running both on {} at concurrency {} takes {:.0} GPU-hours.",
        counted(point.draft_len() as usize, "draft token"),
        point.tuned.settings.layout,
        point.conc,
        running::gpu_hours_of_pair(point).ceil()
    );
    found(Stake::Setting, "draft", text)
}
