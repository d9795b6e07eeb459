//! Walks one layout up its concurrencies until throughput stops rising.

use super::Request;
use super::candidate::Candidate;
use crate::cost::forecast::Limit;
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

/// Whether a step from one concurrency and throughput to the next gains too little.
pub fn saturated(last: (u32, f64), next: (u32, f64)) -> bool {
    last.0 >= 4 && (next.1 / last.1).ln() < LEAST_ELASTICITY * (f64::from(next.0) / f64::from(last.0)).ln()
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
        let level = |candidate: &Candidate| (candidate.load.conc, candidate.forecast().tput_per_gpu);
        if let Some(last) = candidates.last().filter(|last| free && last.load.conc >= 4)
            && (saturated(level(last), level(&next)) || next.forecast().limit() == Limit::CacheMisses)
        {
            return Ok(Climb { candidates, beyond: Some(next) });
        }
        candidates.push(next);
    }
    Ok(Climb { candidates, beyond: None })
}
