//! Walks every layout and pair of pools, then picks points from the frontier.

use rayon::prelude::*;

use super::candidate::{Arm, Candidate};
use super::choice::{self, Budget};
use super::climb::{self, Climb};
use super::frontier::Spot;
use super::{HostTier, LadderCost, Plan, PlannedPoint, Rejection, Request, layouts, pools};
use crate::advise::draft::{self, BreakEven, LONGEST_TRIED};
use crate::cost::acceptance::RuleOfThumb;
use crate::deployment::{HostSize, Layout, Role, Worker};
use crate::engine::Settings;
use crate::plan::tuner::{Tuned, Tuner};
use crate::recipe::OFFLOAD_CEILING_MIB;
use crate::units::MIB;

/// Points share a draft length only to be easier to read, which is worth no more than this.
const SHARED_DRAFT_LOSS: f64 = 0.005;

/// How far to look for a setup that would work, when nothing fits.
const LARGEST_SUGGESTION: u32 = 128;

pub fn plan(request: &Request) -> Plan {
    let layouts = layouts::candidates(request.tuner.site, request.space.most_gpus, request.space.layout);
    let mut climbs: Vec<(Arm, Result<Climb, String>)> =
        layouts.par_iter().map(|layout| ((*layout, None), climb::aggregated(request, *layout))).collect();
    let mut plan = Plan::default();
    if request.space.separate_pools {
        let pools::Pairings { pairs, slower } = pools::pairings(request, &layouts);
        let walk = |(prefill, decode)| ((decode, Some(prefill)), pools::climb(request, prefill, decode));
        climbs.par_extend(pairs.into_par_iter().map(walk));
        let lost =
            |(layout, reason)| Rejection { layout, role: Role::Prefill, prefill: None, runs: true, reason };
        plan.rejected.extend(slower.into_iter().map(lost));
    }
    let all = contenders(climbs.iter().filter_map(|(_, climb)| climb.as_ref().ok()), request);
    let spots: Vec<Spot> = all.iter().map(|candidate| candidate.spot()).collect();
    let mut chosen = if request.space.concs.is_empty() { affordable(&all, request) } else { all };
    chosen.sort_by_key(|candidate| (candidate.load.conc, candidate.gpus()));

    for (arm @ (layout, prefill), climb) in &climbs {
        let mut members: Vec<&Candidate> = chosen.iter().copied().filter(|it| it.arm() == *arm).collect();
        let heaviest = chosen.last().filter(|last| last.arm() == *arm && prefill.is_none());
        let next = heaviest.zip(climb.as_ref().ok()).and_then(|(last, climb)| climb.after(last.load.conc));
        if request.probe_cliff {
            members.extend(next);
        } else if let Some(next) = next {
            plan.beyond = Some((next.load.conc, next.forecast().clone()));
        }
        plan.points.extend(finish_arm(request, &members));
        let role = if prefill.is_some() { Role::Decode } else { Role::Aggregated };
        let rejection = |runs, reason| Rejection { layout: *layout, role, prefill: *prefill, runs, reason };
        match climb {
            Err(reason) => plan.rejected.push(rejection(false, reason.clone())),
            Ok(climb) if members.is_empty() => {
                let reason = why_beaten(climb, &spots, request.calibration().gain_error());
                plan.rejected.push(rejection(true, reason));
            }
            Ok(_) => {}
        }
    }
    plan.rejected.sort_by_key(|rejection| rejection.role != Role::Aggregated);
    plan.points.sort_by_key(|point| (point.conc, point.tuned.gpus()));
    let unserved = |conc: &u32| plan.points.iter().all(|point| point.conc != *conc);
    plan.unserved = request.space.concs.iter().copied().filter(unserved).collect();
    plan.smallest = plan.points.is_empty().then(|| smallest(request)).flatten();
    plan
}

/// The best choice within the budget, else the cheapest point alone.
fn affordable<'a>(all: &[&'a Candidate], request: &Request) -> Vec<&'a Candidate> {
    let prospects: Vec<_> = all.par_iter().map(|candidate| candidate.prospect(request)).collect();
    let cheapest = prospects.iter().map(|prospect| prospect.cost).fold(f64::INFINITY, f64::min);
    let cost = request.gpu_hours.map_or(f64::INFINITY, |hours| hours.max(cheapest));
    let done: Vec<usize> = (0..all.len())
        .filter(|i| all[*i].sketches.iter().any(|it| it.assessment.correction.ran_alike))
        .collect();
    if !done.is_empty() && request.space.concs.is_empty() {
        let rest = choice::after(
            &prospects,
            &done,
            Budget { points: request.points, cost },
            super::next::LEAST_GAIN,
        );
        if !rest.is_empty() {
            return rest.into_iter().map(|(i, _)| all[i]).collect();
        }
    }
    let chosen = choice::choose(
        &prospects,
        Budget { points: request.points, cost },
        request.calibration().gain_error(),
    );
    chosen.into_iter().map(|i| all[i]).collect()
}

/// Two layouts of one size at one load would tell nearly the same story, so only the better one competes.
/// A pinned concurrency gets one point, whatever its size.
fn contenders<'a>(climbs: impl Iterator<Item = &'a Climb>, request: &Request) -> Vec<&'a Candidate> {
    let mut best = indexmap::IndexMap::new();
    for candidate in climbs.flat_map(|climb| &climb.candidates) {
        let size = request.space.concs.is_empty().then(|| candidate.gpus());
        let rival = best.entry((candidate.load.conc, size)).or_insert(candidate);
        if draft::merit(candidate.forecast()) > draft::merit(rival.forecast()) {
            *rival = candidate;
        }
    }
    best.into_values().collect()
}

fn smallest(request: &Request) -> Option<Layout> {
    let layouts = layouts::candidates(request.tuner.site, LARGEST_SUGGESTION, Default::default());
    layouts.into_iter().find(|layout| {
        let conc = request.space.concs.first().unwrap_or(&layout.dp);
        Candidate::new(request, *layout, None, *conc, None).is_ok()
    })
}

/// A coarse walk tries few draft lengths, so the chosen points get them all before they share one.
fn finish_arm(request: &Request, members: &[&Candidate]) -> Vec<PlannedPoint> {
    let widen = |it: &&Candidate| {
        if it.if_cliff_is_late.is_some() {
            return (*it).clone();
        }
        Candidate::new(request, it.layout(), it.split, it.load.conc, None).unwrap_or_else(|_| (*it).clone())
    };
    let arm: Vec<Candidate> = members.iter().map(widen).collect();
    let lengths =
        draft::arms(&arm.iter().map(|it| it.allowed.as_slice()).collect::<Vec<_>>(), SHARED_DRAFT_LOSS);
    arm.iter().zip(lengths).filter_map(|(candidate, len)| finish(request, candidate, len)).collect()
}

fn host_tier(tuned: &Tuned) -> Option<HostTier> {
    let system = &tuned.assessment.system;
    let (worker, sized) = system.pool(system.deployment.prefiller()?)?;
    let (pool, host, node) = (worker.host_pools.first()?, &sized.host, system.deployment.host);
    let size = sized.host_pool(pool);
    let value = match pool.size {
        HostSize::TimesGpuPool(ratio) => ratio.to_string(),
        _ => format!("{:.0}{}", size / pool.unit.size, pool.unit.suffix),
    };
    let on_a_node = host.pools * (f64::from(node.gpus_per_node) / f64::from(host.gpus));
    let share = node.memory.map(|memory| on_a_node / memory.min(MIB * OFFLOAD_CEILING_MIB as f64));
    Some(HostTier {
        setting: pool.origin.name.to_string(),
        value,
        gib_per_gpu: size.gib(),
        dram_utilization: share.map(|share| ((100.0 * share).ceil() / 100.0).min(1.0)),
    })
}

fn finish(request: &Request, candidate: &Candidate, draft_len: u32) -> Option<PlannedPoint> {
    let mut tuner = Tuner { split: candidate.split, ..request.tuner };
    let sketch =
        candidate.sketches.iter().zip(&candidate.drafts).find(|(_, option)| option.draft_len == draft_len)?.0;
    if candidate.if_cliff_is_late.is_some() {
        // Its forecast may show no use for the memory that it needs to come off.
        tuner.pins.fraction = sketch.settings.fraction;
    }
    // Near the cache cliff, a tighter setting can tip a point over.
    let holds_up = |refined: &Tuned| {
        let kept = draft::merit(&refined.forecast) / draft::merit(&sketch.forecast);
        kept * (1.0 + request.calibration().gain_error()) >= 1.0
            && request.limits.breach(&refined.forecast).is_none()
    };
    let tuned = tuner.refine(sketch, &candidate.load).ok().filter(holds_up).unwrap_or_else(|| sketch.clone());
    let (role, count) = tuner.decoders();
    let unlisted = tuner.site.pool(role, count, &Settings { ladder: None, ..tuned.settings.clone() });
    let default = tuner.site.worker(&unlisted).ok()?;
    let padding = tuned.assessment.padding(0)?;
    let cost = |worker: &Worker| LadderCost::new(&padding, worker);
    Some(PlannedPoint {
        conc: candidate.load.conc,
        pools: tuner.pools(&tuned.settings, tuned.prefill.as_ref()).into_iter().rev().collect(),
        host_tier: host_tier(&tuned),
        if_cliff_is_late: candidate.if_cliff_is_late,
        drafts: candidate.drafts.clone(),
        break_evens: break_evens(request, candidate),
        implied: RuleOfThumb::implied(
            candidate.drafts.iter().map(|option| (option.draft_len, option.break_even)),
        ),
        ladder: cost(tuned.assessment.system.pool(0)?.0),
        default_ladder: cost(&default),
        batch_shares: padding.shares,
        tuned,
    })
}

/// What each length would have to accept, where a draft fits but none could be ranked.
fn break_evens(request: &Request, candidate: &Candidate) -> Vec<BreakEven> {
    let tuner = Tuner { split: candidate.split, ..request.tuner };
    let ([plain], Some(_), None) =
        (candidate.sketches.as_slice(), tuner.site.drafter(), request.space.draft_len)
    else {
        return Vec::new();
    };
    let drafted =
        (1..=LONGEST_TRIED).filter_map(|len| tuner.sketch(candidate.layout(), len, &candidate.load).ok());
    drafted
        .filter_map(|sketch| draft::break_even(&sketch.assessment, &plain.assessment, request.rule_of_thumb))
        .collect()
}

/// How close a layout comes to the best throughput at the same interactivity.
fn why_beaten(climb: &Climb, spots: &[Spot], tie: f64) -> String {
    let share = |candidate: &Candidate| {
        let Spot { speed, throughput } = candidate.spot();
        throughput
            / spots.iter().filter(|spot| spot.speed >= speed).map(|spot| spot.throughput).fold(0.0, f64::max)
    };
    match climb.candidates.iter().max_by(|a, b| share(a).total_cmp(&share(b))) {
        Some(closest) if share(closest) * (1.0 + tie) < 1.0 => {
            format!(
                "at best {:.0}% of the throughput of an equally fast layout, at concurrency {}",
                100.0 * share(closest),
                closest.load.conc
            )
        }
        _ => "about as good as the chosen points, but adds little to them".into(),
    }
}
