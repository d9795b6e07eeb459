//! Walks one layout up its concurrencies until throughput stops rising.

use super::Request;
use super::candidate::Candidate;
use crate::cost::limit::Limit;
use crate::deployment::Layout;

const MOST_CONCURRENCY: u32 = 16384;
/// More load is not worth a run once throughput grows by less than this power of it.
const LEAST_ELASTICITY: f64 = 0.15;

#[derive(Default)]
pub struct Climb {
    pub candidates: Vec<Candidate>,
    pub beyond: Option<Candidate>,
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

    /// Whether the step from here to `next` gains too little, or misses the cache.
    pub fn is_spent_by(self, next: &Candidate) -> bool {
        let Self { conc, throughput } = Self::of(next);
        let (gain, load) = (throughput / self.throughput, f64::from(conc) / f64::from(self.conc));
        (self.conc >= 4 && gain.ln() < LEAST_ELASTICITY * load.ln())
            || next.forecast().limit() == Limit::CacheMisses
    }
}

/// One worker that both prefills and decodes.
pub fn aggregated(request: &Request, layout: Layout) -> Result<Climb, String> {
    let coarse = layout.gpus() > request.tuner.site.host.gpus_per_node;
    let free = request.space.concs.is_empty();
    let mut candidates: Vec<Candidate> = Vec::new();
    for conc in concurrencies(request, layout, coarse) {
        let near = candidates.last().filter(|_| coarse).map(Candidate::draft_len);
        let next = match Candidate::new(request, layout, None, conc, near) {
            Ok(next) => next,
            Err(reason) if candidates.is_empty() => return Err(reason),
            Err(_) => break,
        };
        if candidates
            .last()
            .is_some_and(|last| free && last.load.conc >= 4 && Foothold::of(last).is_spent_by(&next))
        {
            return Ok(Climb { candidates, beyond: Some(next) });
        }
        candidates.push(next);
    }
    Ok(Climb { candidates, beyond: None })
}
