//! Why a plan looks as it does, in a sentence or two for each choice.

use super::Rejection;
use crate::advise::draft::DraftOption;
use crate::cost::acceptance::RuleOfThumb;
use crate::plan::{HostTier, Plan, PlannedPoint, Request};
use crate::study::extrapolation;
use crate::wording::{counted, tally};

/// Each under its heading.
pub fn reasons(plan: &Plan, request: &Request) -> Vec<(&'static str, String)> {
    let heavy = plan.points.iter().rfind(|point| point.if_cliff_is_late.is_none());
    let (Some(light), Some(heavy)) = (plan.points.first(), heavy) else { return Vec::new() };
    let reasons = [
        ("Layout", layouts(plan)),
        ("Draft", break_evens(plan).or_else(|| drafting(light, heavy, request.rule_of_thumb))),
        ("Graphs", Some(ladder(heavy))),
        ("Memory", memory(heavy)),
        ("Offload", offload(heavy)),
        ("Cliff", cliff(plan, request)),
        ("Range", range(plan).or_else(|| unserved(plan))),
        ("Error", Some(error(heavy))),
        ("Caution", caution(plan)),
    ];
    let reasons = reasons.into_iter().filter_map(|(heading, text)| Some((heading, text?)));
    reasons.chain(super::running::reasons(plan, request)).collect()
}

fn layouts(plan: &Plan) -> Option<String> {
    let cannot_run = plan
        .rejected
        .iter()
        .filter(|rejection| !rejection.runs)
        .min_by_key(|rejection| std::cmp::Reverse(rejection.layout.tp));
    let beaten = plan.rejected.iter().find(|rejection| rejection.runs);
    let lines: Vec<String> = cannot_run
        .into_iter()
        .chain(beaten)
        .map(|lost| format!("{}: {}.", Rejection::new(lost).name(), lost.reason))
        .collect();
    (!lines.is_empty()).then(|| lines.join(" "))
}

fn break_evens(plan: &Plan) -> Option<String> {
    let mut points = plan.points.iter().filter(|point| !point.break_evens.is_empty());
    let describe = |point: &PlannedPoint| {
        let lengths: Vec<String> = point
            .break_evens
            .iter()
            .map(|one| format!("{:.2} for {}", one.break_even, one.draft_len))
            .collect();
        format!(" At concurrency {}: {} draft tokens.", point.conc, lengths.join(", "))
    };
    let ends: String = [points.next()?].into_iter().chain(points.next_back()).map(describe).collect();
    Some(format!(
        "None is chosen, as no acceptance curve is known. Drafting pays if a step gains more tokens than this.{ends}"
    ))
}

fn drafting(light: &PlannedPoint, heavy: &PlannedPoint, rule: Option<RuleOfThumb>) -> Option<String> {
    let describe = |point: &PlannedPoint| {
        let drafted = point.drafts.iter().filter(|option| option.draft_len > 0);
        let best = drafted.clone().max_by(|a, b| a.speedup.total_cmp(&b.speedup));
        let DraftOption { draft_len, acceptance, break_even, speedup, .. } =
            *drafted.clone().find(|option| option.draft_len == point.draft_len()).or(best)?;
        let (conc, tokens) = (point.conc, counted(draft_len as usize, "token"));
        Some(format!(
            "At concurrency {conc}, drafting {tokens} gives {speedup:.2} times the speed end to end: a step gains \
             {acceptance:.2} tokens, and needs {break_even:.2} to pay for the draft."
        ))
    };
    let source = if rule.is_some() { "By your rule of thumb" } else { "There" };
    let rule = heavy.implied.map(|RuleOfThumb { m, f }| {
        format!(
            "{source}, the first draft token costs {f:.2} of a plain step (f in --rule-of-thumb), and each \
             further one {m:.2} (m)."
        )
    });
    let mut sentences: Vec<String> = [describe(light), describe(heavy), rule].into_iter().flatten().collect();
    sentences.dedup();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn ladder(point: &PlannedPoint) -> String {
    format!(
        "The capture sizes count {}, and reach each point's fullest batch. At concurrency {}, padding batches up to \
         them costs {:.1}% of decode time.",
        crate::document::name_of(&super::point::unit(point)),
        point.conc,
        100.0 * point.ladder.loss
    )
}

fn memory(point: &PlannedPoint) -> Option<String> {
    let ledger = &point.tuned.assessment.system.sized.first()?.ledger;
    Some(format!(
        "At concurrency {}, each GPU holds {:.0} of weights and {:.0} of cache, with {} free at the peak.",
        point.conc,
        ledger.weights.total(),
        ledger.kv,
        ledger.headroom
    ))
}

fn offload(point: &PlannedPoint) -> Option<String> {
    let HostTier { setting, value, gib_per_gpu, dram_utilization } = point.host_tier.as_ref()?;
    let host = &point.tuned.assessment.system.sized.last()?.host;
    Some(format!(
        "At concurrency {}, {setting} is {value}, which is {gib_per_gpu:.0} GiB of host memory for each GPU. With \
         their buffers, {} such caches leave {:.0} of the node's {:.0}. The master config declares that share as \
         dram-utilization {:.2}.",
        point.conc,
        host.gpus,
        host.left()?,
        host.limit?,
        (*dram_utilization)?
    ))
}

fn unserved(plan: &Plan) -> Option<String> {
    let concs: Vec<String> = plan.unserved.iter().map(u32::to_string).collect();
    (!concs.is_empty()).then(|| {
        format!("No layout serves concurrency {} within its memory and the limits.", concs.join(", "))
    })
}

fn cliff(plan: &Plan, request: &Request) -> Option<String> {
    let bet = |point: &PlannedPoint| {
        let (layout, late) = (point.tuned.settings.layout, point.if_cliff_is_late?);
        Some(format!("{layout} at concurrency {} gives {late:.0} tok/s/GPU", point.conc))
    };
    let bets: Vec<String> = plan.points.iter().filter_map(bet).collect();
    (!bets.is_empty()).then(|| {
        format!(
            "Throughput collapses once the sessions outgrow the cache. That load is uncertain by a factor of {:.1}, so \
             the plan goes past it. If it comes late, {}.",
            request.calibration().cliff_interval(),
            bets.join(", and ")
        )
    })
}

fn range(plan: &Plan) -> Option<String> {
    let (conc, forecast) = plan.beyond.as_ref()?;
    Some(format!(
        "The plan stops before concurrency {conc}, which would give {:.0} tok/s/GPU with a first token after {}; the limit there is {}.",
        forecast.tput_per_gpu,
        forecast.ttft,
        forecast.limit().name()
    ))
}

fn error(point: &PlannedPoint) -> String {
    let assessment = &point.tuned.assessment;
    let assumed: String =
        assessment.system.deployment.assumptions.iter().map(|guess| format!(" Assumed: {guess}.")).collect();
    format!(
        "Four times in five, throughput is within a factor of {:.2} of the forecast.{assumed}",
        assessment.interval
    )
}

fn caution(plan: &Plan) -> Option<String> {
    let reasons = plan.points.iter().flat_map(|point| extrapolation::reasons(&point.tuned.assessment));
    let reasons: Vec<String> = tally(reasons).into_keys().collect();
    (!reasons.is_empty()).then(|| format!("This is an extrapolation: {}.", reasons.join("; ")))
}

/// What the plan is for, in one line.
pub fn subject(request: &Request) -> String {
    let site = request.tuner.site;
    let workload =
        request.workload.lengths().map_or("agentic".into(), |(isl, osl)| format!("{isl} in, {osl} out"));
    let offload = request.tuner.offload.map(|tool| format!(", {} offload", tool.name())).unwrap_or_default();
    let (model, precision) = (&site.weights.model.name, site.weights.checkpoint.precision());
    let gpu = site.gpu.name.to_uppercase();
    format!(
        "{model} ({precision}) on {gpu}, {} {}, {workload}{offload}",
        site.engine.title(),
        site.release.version
    )
}

pub fn nothing_fits(plan: &Plan, request: &Request) -> String {
    let (site, most) = (request.tuner.site, request.space.most_gpus);
    let room =
        if most == site.host.gpus_per_node { "one node".into() } else { counted(most as usize, "GPU") };
    let verdict = if plan.rejected.is_empty() {
        format!("{} has no layout of this model with the pinned sizes on {room}.", site.engine.title())
    } else {
        format!("Nothing fits on {room}.")
    };
    let advice = plan.smallest.map_or("No other layout would work either.".into(), |layout| {
        let option =
            if layout.gpus() > most { format!(" (--max-gpus {})", layout.gpus()) } else { String::new() };
        format!(
            "The smallest setup that works is {layout} on {}{option}.",
            counted(layout.gpus() as usize, "GPU")
        )
    });
    format!("{verdict} {advice}")
}
