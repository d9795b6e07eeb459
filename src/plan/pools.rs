//! Separate prefill and decode pools, each of whole nodes, with worker counts that keep both busy.

use rayon::prelude::*;

use super::candidate::Candidate;
use super::climb::{Climb, Foothold, concurrencies};
use super::{Request, layouts};
use crate::deployment::{Layout, Load};
use crate::plan::tuner::{Split, Tuner};

/// Prefill layouts that are paired with every decode layout.
const PREFILLERS: usize = 2;
/// Above this share of their time, queues at the prefill workers grow fast.
const BUSIEST_PREFILL: f64 = 0.85;
/// A larger job must serve this much more for each GPU to be worth its size.
const WORTH_GROWING: f64 = 1.05;

/// The fewest workers that fill whole nodes, if any do.
fn unit(request: &Request, layout: Layout) -> Option<u32> {
    let node = request.tuner.site.host.gpus_per_node;
    (1..=node).find(|count| (count * layout.gpus()).is_multiple_of(node))
}

/// Prefill and decode layouts worth a walk, and the prefill layouts that lost, with the reason.
#[derive(Default)]
pub struct Pairings {
    pub pairs: Vec<(Layout, Layout)>,
    pub slower: Vec<(Layout, String)>,
}

/// Pairs each of `decoders` with the layouts that prefill the most prompts a GPU-second, one of each size.
pub fn pairings(request: &Request, decoders: &[Layout]) -> Pairings {
    let (site, most) = (request.tuner.site, request.space.most_gpus);
    let room = most.saturating_sub(site.host.gpus_per_node);
    if !site.engine.disaggregates() || room < site.host.gpus_per_node {
        return Pairings::default();
    }
    let speed = |prefill: Layout| {
        let tuner = Tuner { split: Some(Split { prefill, prefillers: 1, decoders: 1 }), ..request.tuner };
        let load = Load { conc: 2 * prefill.gpus(), workload: request.workload.clone() };
        let state = tuner.sketch(prefill, 0, &load).ok()?.forecast.typical;
        Some((prefill, state.rate / state.prefill_load / f64::from(prefill.gpus())))
    };
    let all = layouts::candidates(site, room, Default::default());
    let mut ranked: Vec<(Layout, f64)> = all.into_par_iter().filter_map(speed).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    // Handing a cache over from pipeline stages is not something that every connector can do.
    let unpiped = ranked.iter().find(|(layout, _)| layout.pp == 1).copied();
    let fastest = unpiped.or(ranked.first().copied()).map_or(1.0, |best| best.1);
    let (mut kept, mut slower) = (Vec::<Layout>::new(), Vec::new());
    for (layout, speed) in ranked {
        if layout.pp > 1 && unpiped.is_some() {
            slower.push((layout, "a pipeline prefills only where no other layout fits".into()));
        } else if kept.len() < PREFILLERS && kept.iter().all(|other| other.gpus() != layout.gpus()) {
            kept.push(layout);
        } else {
            let share = 100.0 * speed / fastest;
            slower.push((
                layout,
                format!("prefills {share:.0}% as many prompts a GPU-second as the best layout"),
            ));
        }
    }
    let pairs = kept.iter().flat_map(|prefill| decoders.iter().map(|decode| (*prefill, *decode)));
    let fits = |(prefill, decode): &(Layout, Layout)| {
        decode.pp == 1 && !splits(request, *prefill, *decode).is_empty()
    };
    Pairings { pairs: pairs.filter(fits).collect(), slower }
}

/// Every pair of worker counts within the budget, by rising decoders and then prefillers.
fn splits(request: &Request, prefill: Layout, decode: Layout) -> Vec<Split> {
    let most = request.space.most_gpus;
    let counts = |layout: Layout| {
        unit(request, layout)
            .into_iter()
            .flat_map(move |unit| (unit..=most / layout.gpus()).step_by(unit as usize))
    };
    let all = counts(decode)
        .flat_map(|decoders| counts(prefill).map(move |prefillers| Split { prefill, prefillers, decoders }));
    all.filter(|split| split.gpus(decode) <= most).collect()
}

/// Raises the load on the smallest decode pool, and at each step scales the two pools to match.
pub fn climb(request: &Request, prefill: Layout, decode: Layout) -> Result<Climb, String> {
    let splits = splits(request, prefill, decode);
    let fewest = splits.first().map_or(1, |split| split.decoders);
    // With all the prefill workers there is room for, the decoders alone set the pace.
    let ample =
        *splits.iter().rfind(|split| split.decoders == fewest).ok_or("the two pools need more GPUs")?;
    let free = request.space.concs.is_empty();
    let (mut candidates, mut last) = (Vec::<Candidate>::new(), None);
    let loads = concurrencies(request, Layout { dp: decode.dp * fewest, ..decode }, true);
    for conc in loads {
        let near = candidates.last().map(Candidate::draft_len);
        let probe = match Candidate::new(request, decode, Some(ample), conc, near) {
            Ok(probe) => probe,
            Err(reason) if candidates.is_empty() => return Err(reason),
            Err(_) => break,
        };
        if free && last.replace(Foothold::of(&probe)).is_some_and(|last| last.is_spent_by(&probe)) {
            break;
        }
        let mut demand =
            probe.forecast().typical.prefill_load * f64::from(ample.prefillers) / f64::from(fewest);
        let offered: Vec<Split> =
            splits.iter().copied().filter(|split| free || split.decoders == fewest).collect();
        let chosen = loop {
            let Some(split) = balanced(&offered, decode, demand) else { break probe };
            match Candidate::new(
                request,
                decode,
                Some(split),
                conc * (split.decoders / fewest),
                Some(probe.draft_len()),
            ) {
                Ok(next) if !next.misses_cache() => break next,
                // Fewer prefill workers also hold fewer prefixes, and answer later.
                _ => demand = 1.5 * BUSIEST_PREFILL * f64::from(split.prefillers) / f64::from(split.decoders),
            }
        };
        candidates.push(chosen);
    }
    Ok(Climb { candidates, beyond: Vec::new() })
}

/// The smallest job with nearly the most decoders a GPU, where each decoder keeps `demand` prefill workers busy.
fn balanced(splits: &[Split], decode: Layout, demand: f64) -> Option<Split> {
    let keeps_up =
        |split: &&Split| demand * f64::from(split.decoders) <= BUSIEST_PREFILL * f64::from(split.prefillers);
    let density = |split: &Split| f64::from(split.decoders) / f64::from(split.gpus(decode));
    let best = splits.iter().filter(keeps_up).map(density).fold(0.0, f64::max);
    let good = splits.iter().filter(keeps_up).filter(|split| density(split) * WORTH_GROWING >= best);
    good.min_by_key(|split| split.gpus(decode)).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worker_counts_follow_the_demand_for_prefill() {
        let layout = Layout::tensor_parallel(8);
        let all = (1..6).flat_map(|decoders| {
            (1..=6 - decoders).map(move |prefillers| Split { prefill: layout, prefillers, decoders })
        });
        let splits: Vec<Split> = all.collect();
        let counts =
            |demand| balanced(&splits, layout, demand).map(|split| (split.prefillers, split.decoders));
        assert_eq!([0.25, 0.8, 1.6, 5.0].map(counts), [Some((1, 3)), Some((1, 1)), Some((2, 1)), None]);
    }
}
