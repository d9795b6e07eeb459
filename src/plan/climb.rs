//! Walks one layout up its concurrencies until throughput stops rising.

use super::Request;
use super::candidate::Candidate;
use crate::advise::WORTH_A_CHANGE;
use crate::deployment::Layout;

const MOST_CONCURRENCY: u32 = 16384;
/// Below this, sessions are so few that more of them hardly add throughput.
const FIRST_JUDGED: u32 = 4;

#[derive(Default)]
pub struct Climb {
    /// Up to the top, and then the loads that would be higher still if the cache cliff came late.
    pub candidates: Vec<Candidate>,
    /// The loads that were tried past the top.
    pub beyond: Vec<Candidate>,
}

impl Climb {
    /// The first load that was tried above this one.
    pub fn after(&self, conc: u32) -> Option<&Candidate> {
        let higher = self.candidates.iter().chain(&self.beyond).filter(|it| it.load.conc > conc);
        higher.min_by_key(|it| it.load.conc)
    }
}

/// The pinned ones, or 1, 2, 4, 8, 12, 16, 24, 32 and then four to each doubling; two if `coarse`.
pub fn concurrencies(request: &Request, layout: Layout, coarse: bool) -> Vec<u32> {
    if !request.space.concs.is_empty() {
        return request.space.concs.clone();
    }
    let most = if coarse { 2 } else { 4 };
    let next = |conc: &u32| {
        Some(conc + (1u32 << conc.ilog2()) / [1, 1, 1, 2, 2].get(conc.ilog2() as usize).unwrap_or(&most))
    };
    let all = std::iter::successors(Some(1), next).take_while(|conc| *conc <= MOST_CONCURRENCY);
    all.filter(|conc| *conc >= layout.dp).collect()
}

/// One concurrency of a walk.
#[derive(Clone, Copy)]
pub struct Foothold {
    conc: u32,
    throughput: f64,
}

impl Foothold {
    pub fn of(candidate: &Candidate) -> Self {
        Self { conc: candidate.load.conc, throughput: candidate.forecast().tput_per_gpu }
    }

    /// Whether `next` adds next to nothing for each doubling of the load, is past the cache cliff, or mostly queues.
    pub fn is_spent_by(self, next: &Candidate) -> bool {
        let Self { conc, throughput } = Self::of(next);
        let doublings = (f64::from(conc) / f64::from(self.conc)).log2();
        let is_flat = throughput < self.throughput * (1.0 + WORTH_A_CHANGE).powf(doublings);
        (self.conc >= FIRST_JUDGED && is_flat)
            || (next.misses_cache() && next.forecast().has_fallen())
            || next.overruns_pool()
    }
}

/// One worker that both prefills and decodes. The walk goes as far past the top as the cliff may be.
pub fn aggregated(request: &Request, layout: Layout) -> Result<Climb, String> {
    let coarse = layout.gpus() > request.tuner.site.host.gpus_per_node;
    let (free, reach) = (request.space.concs.is_empty(), request.calibration().cliff_interval());
    let Climb { mut candidates, mut beyond } = Climb::default();
    for conc in concurrencies(request, layout, coarse) {
        let near = candidates.last().filter(|_| coarse).map(Candidate::draft_len);
        let next = match Candidate::new(request, layout, None, conc, near) {
            Ok(next) => next,
            Err(reason) if candidates.is_empty() => return Err(reason),
            Err(_) => break,
        };
        let top = candidates.last().map(Foothold::of);
        if let Some(top) = top.filter(|top| free && top.conc >= FIRST_JUDGED && top.is_spent_by(&next)) {
            beyond.push(next);
            if f64::from(conc) > f64::from(top.conc) * reach {
                break;
            }
        } else {
            candidates.append(&mut beyond);
            candidates.push(next);
        }
    }
    let bets: Vec<Candidate> =
        beyond.iter().filter_map(|past| past.as_bet(candidates.last()?, request)).collect();
    candidates.extend(bets);
    Ok(Climb { candidates, beyond })
}
