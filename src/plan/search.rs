//! Walks each layout up its concurrencies until throughput stops rising, then picks points from the frontier.

use rayon::prelude::*;

use super::frontier::{self, Spot};
use super::{LadderCost, Plan, PlannedPoint, Rejection, Request, layouts};
use crate::cost::acceptance::RuleOfThumb;
use crate::cost::forecast::{Forecast, Limit};
use crate::deployment::{Layout, Load, Role, Worker, Workload};
use crate::engine::Settings;
use crate::tune::draft::{self, BreakEven, DraftOption};
use crate::tune::point::Tuned;

const LONGEST_DRAFT: u32 = 8;
const MOST_CONCURRENCY: u32 = 16384;
/// A draft length is kept across neighbouring points while it loses less than this.
const ARM_TOLERANCE: f64 = 0.02;
/// More load is not worth a run once throughput grows by less than this power of it.
const LEAST_ELASTICITY: f64 = 0.15;

/// One layout at one load, with each draft length that fits.
struct Candidate {
    load: Load,
    sketches: Vec<Tuned>,
    drafts: Vec<DraftOption>,
    best: usize,
}

impl Candidate {
    fn forecast(&self) -> &Forecast {
        &self.sketches[self.best].forecast
    }

    fn layout(&self) -> Layout {
        self.sketches[self.best].settings.layout
    }

    fn spot(&self) -> Spot {
        (self.forecast().end_to_end_interactivity(), self.forecast().tput_per_gpu)
    }
}

struct Climb {
    candidates: Vec<Candidate>,
    beyond: Option<Candidate>,
}

pub fn plan(request: &Request) -> Plan {
    let site = request.tuner.site;
    let layouts = layouts::candidates(&site.weights.model, site.host.gpus_per_node);
    let climbs: Vec<_> = layouts.par_iter().map(|layout| climb(request, *layout)).collect();
    let all: Vec<&Candidate> = climbs.iter().flatten().flat_map(|climb| &climb.candidates).collect();
    // Two layouts of one size at one load would tell nearly the same story, so only the better one competes.
    let twins =
        |a: &Candidate, b: &Candidate| a.load.conc == b.load.conc && a.layout().gpus() == b.layout().gpus();
    let beaten = |a: &Candidate| {
        all.iter().any(|b| twins(a, b) && draft::merit(b.forecast()) > draft::merit(a.forecast()))
    };
    let all: Vec<&Candidate> = all.iter().copied().filter(|candidate| !beaten(candidate)).collect();
    let spots: Vec<Spot> = all.iter().map(|candidate| candidate.spot()).collect();
    let mut chosen: Vec<&Candidate> =
        frontier::cover(&spots, request.points).into_iter().map(|i| all[i]).collect();
    chosen.sort_by_key(|candidate| (candidate.load.conc, candidate.layout().gpus()));

    let mut plan = Plan::default();
    for (layout, climb) in layouts.iter().zip(&climbs) {
        let arm: Vec<&Candidate> =
            chosen.iter().copied().filter(|candidate| candidate.layout() == *layout).collect();
        let lengths =
            draft::arms(&arm.iter().map(|c| c.drafts.as_slice()).collect::<Vec<_>>(), ARM_TOLERANCE);
        plan.points
            .extend(arm.iter().zip(lengths).filter_map(|(candidate, len)| finish(request, candidate, len)));
        match climb {
            Err(reason) => {
                plan.rejected.push(Rejection { layout: *layout, runs: false, reason: reason.clone() })
            }
            Ok(climb) if arm.is_empty() => plan.rejected.push(Rejection {
                layout: *layout,
                runs: true,
                reason: why_beaten(climb, &spots),
            }),
            Ok(climb) if chosen.last().is_some_and(|last| last.layout() == *layout) => {
                plan.beyond = climb.beyond.as_ref().map(|past| (past.load.conc, past.forecast().clone()));
            }
            Ok(_) => {}
        }
    }
    plan.points.sort_by_key(|point| (point.conc, point.tuned.settings.layout.gpus()));
    plan
}

/// 1, 2, 4, 8, 12, 16, 24, 32, then four to each doubling.
fn concurrencies() -> impl Iterator<Item = u32> {
    let next = |conc: &u32| {
        Some(conc + (1u32 << conc.ilog2()) / [1, 1, 1, 2, 2].get(conc.ilog2() as usize).unwrap_or(&4))
    };
    std::iter::successors(Some(1), next).take_while(|conc| *conc <= MOST_CONCURRENCY)
}

fn climb(request: &Request, layout: Layout) -> Result<Climb, String> {
    let mut candidates: Vec<Candidate> = Vec::new();
    for conc in concurrencies().filter(|conc| *conc >= layout.dp) {
        let next = match (candidate(request, layout, conc), candidates.is_empty()) {
            (Ok(next), _) => next,
            (Err(reason), true) => return Err(reason),
            (Err(_), false) => break,
        };
        if let Some(last) = candidates.last().filter(|last| last.load.conc >= 4) {
            let growth = (next.forecast().tput_per_gpu / last.forecast().tput_per_gpu).ln();
            let saturated = growth < LEAST_ELASTICITY * (f64::from(conc) / f64::from(last.load.conc)).ln();
            if saturated || next.forecast().limit() == Limit::CacheMisses {
                return Ok(Climb { candidates, beyond: Some(next) });
            }
        }
        candidates.push(next);
    }
    Ok(Climb { candidates, beyond: None })
}

fn candidate(request: &Request, layout: Layout, conc: u32) -> Result<Candidate, String> {
    let Request { tuner, workload, rule_of_thumb, .. } = request;
    let load = Load { conc, workload: workload.clone() };
    let plain = tuner.sketch(layout, 0, &load)?;
    let longest = tuner.site.drafter().map_or(0, |_| LONGEST_DRAFT);
    let drafted = (1..=longest).filter_map(|len| tuner.sketch(layout, len, &load).ok());
    // An agentic run pins the golden acceptance, so a length without one cannot be run.
    let runnable = |sketch: &Tuned| {
        let draft =
            sketch.assessment.system.deployment.workers.iter().find_map(|worker| worker.draft.as_ref());
        let golden = draft
            .is_some_and(|d| d.golden.as_ref().is_some_and(|curve| curve.thinking_on.contains_key(&d.len)));
        golden || matches!(workload, Workload::Fixed { .. })
    };
    let sketches: Vec<Tuned> = std::iter::once(plain).chain(drafted.filter(runnable)).collect();
    let compare =
        |sketch: &Tuned| draft::compare(&sketch.assessment, &sketches[0].assessment, *rule_of_thumb);
    let drafts: Vec<DraftOption> = sketches.iter().filter_map(compare).collect();
    let best = (0..drafts.len()).max_by(|a, b| drafts[*a].merit.total_cmp(&drafts[*b].merit)).unwrap_or(0);
    Ok(Candidate { load, sketches, drafts, best })
}

fn finish(request: &Request, candidate: &Candidate, draft_len: u32) -> Option<PlannedPoint> {
    let tuner = &request.tuner;
    let sketch =
        candidate.sketches.iter().zip(&candidate.drafts).find(|(_, option)| option.draft_len == draft_len)?.0;
    let tuned = tuner.refine(sketch, &candidate.load).unwrap_or_else(|_| sketch.clone());
    let default =
        tuner.site.worker(Role::Aggregated, 1, &Settings { ladder: None, ..tuned.settings.clone() }).ok()?;
    let padding = tuned.assessment.padding(0)?;
    let cost = |worker: &Worker| LadderCost {
        loss: padding.loss(&worker.graphs),
        padded: (1..=worker.batch_limit())
            .map(|seqs| worker.graphs.decode(seqs * worker.width()).padded)
            .collect(),
    };
    Some(PlannedPoint {
        conc: candidate.load.conc,
        launch: tuner.site.launch(Role::Aggregated, &tuned.settings),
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
    let ([plain], Some(_)) = (candidate.sketches.as_slice(), request.tuner.site.drafter()) else {
        return Vec::new();
    };
    let drafted = (1..=LONGEST_DRAFT)
        .filter_map(|len| request.tuner.sketch(candidate.layout(), len, &candidate.load).ok());
    drafted
        .filter_map(|sketch| draft::break_even(&sketch.assessment, &plain.assessment, request.rule_of_thumb))
        .collect()
}

/// How close a layout comes to the best throughput at the same interactivity.
fn why_beaten(climb: &Climb, spots: &[Spot]) -> String {
    let share = |candidate: &Candidate| {
        let (speed, throughput) = candidate.spot();
        throughput / spots.iter().filter(|spot| spot.0 >= speed).map(|spot| spot.1).fold(0.0, f64::max)
    };
    match climb.candidates.iter().max_by(|a, b| share(a).total_cmp(&share(b))) {
        Some(closest) if share(closest) < 0.995 => {
            format!(
                "at best {:.0}% of the frontier's throughput, at concurrency {}",
                100.0 * share(closest),
                closest.load.conc
            )
        }
        _ => "touches the frontier, but other points cover it better".into(),
    }
}
