//! How one point answers to one setting, with everything else held.

use crate::advise::draft::{self, BreakEven, DraftOption};
use crate::advise::host_pool;
use crate::cost::bill::StepTime;
use crate::cost::gpu_memory::Ledger;
use crate::cost::padding::Padding;
use crate::deployment::Draft;
use crate::study::{PoolStudy, Study, Vary};
use crate::units::Bytes;

const FRACTION_STEP: f64 = 0.0025;
const POOL_SIZES: u32 = 48;

/// Each length that starts, against no drafting. Without a known acceptance, only its break-even.
pub fn draft_lengths(study: &Study, draft: &Draft, longest: u32) -> (Vec<DraftOption>, Vec<BreakEven>) {
    let assess = |len| study.with(Vary::DraftLen(draft, len)).assessment;
    let plain = assess(0);
    let lengths = (0..=longest).map(assess).filter(|it| it.forecast.is_some());
    if study.deployment().serves_sessions() && draft.golden.is_none() {
        (Vec::new(), lengths.filter_map(|it| draft::break_even(&it, &plain, None)).collect())
    } else {
        (lengths.filter_map(|it| draft::compare(&it, &plain, None)).collect(), Vec::new())
    }
}

/// A decode step at each verify width from 1.
pub struct Steps {
    /// The point's typical batch, which every width runs.
    pub batch: u32,
    pub times: Vec<StepTime>,
}

pub fn verify_widths(study: &Study, draft: &Draft, longest: u32) -> Option<Steps> {
    let forecast = study.forecast()?;
    let batch = (forecast.typical.batch.round() as u32).max(1);
    let time = |len| {
        let system = study.sized_with(Vary::DraftLen(draft, len));
        let (worker, sized) = system.pool(system.deployment.decoder()?)?;
        Some(
            Padding::new(worker, &sized.steps, Some(forecast), &study.assessment.coefficients)
                .ideal_parts(batch),
        )
    };
    Some(Steps { batch, times: (0..=longest).map(time).collect::<Option<_>>()? })
}

/// The chance of running out of GPU memory at each fraction from `lowest` to 1.
pub fn fractions(pool: PoolStudy, lowest: f64) -> Vec<(f64, f64)> {
    let mut worker = pool.worker.clone();
    let fractions = (0..).map(|step| 1.0 - FRACTION_STEP * f64::from(step));
    let risk = |fraction| {
        worker.budget.fraction = fraction;
        (fraction, Ledger::new(pool.deployment(), &worker, pool.oracle().memory).risk())
    };
    let mut risks: Vec<_> = fractions.take_while(|it| *it >= lowest.max(0.0)).map(risk).collect();
    risks.reverse();
    risks
}

/// Hit rates by the size of one GPU's host pool.
pub struct Hits {
    /// The setting that sizes the pool.
    pub setting: &'static str,
    pub chosen: (Bytes, f64),
    /// With the GPU's own cache alone.
    pub without: f64,
    /// The most that leaves the node its margin.
    pub largest: Option<Bytes>,
    pub rates: Vec<(Bytes, f64)>,
}

/// `None` without sessions or without a host pool.
pub fn host_pool_sizes(study: &Study) -> Option<Hits> {
    let deployment = study.deployment();
    if !deployment.serves_sessions() {
        return None;
    }
    let PoolStudy { index, worker, sized, .. } = study.pool(deployment.prefiller()?)?;
    let pool = worker.host_pools.first()?;
    let size = sized.host_pool(pool);
    let largest = host_pool::most(pool, sized, deployment.host.memory);
    let top = largest.unwrap_or(size * 2.0).max(size);
    let rate = |size: Bytes| Some((size, study.with(Vary::HostPool(index, size)).forecast()?.hit));
    let mut sizes: Vec<Bytes> =
        (0..=POOL_SIZES).map(|step| top * f64::from(step) / f64::from(POOL_SIZES)).chain([size]).collect();
    sizes.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(Hits {
        setting: pool.origin.name,
        chosen: (size, study.forecast()?.hit),
        without: rate(Bytes::ZERO)?.1,
        largest,
        rates: sizes.into_iter().filter_map(rate).collect(),
    })
}

/// The same for two and four times the sessions, with the batch limit lifted to match.
pub fn host_pool_sizes_under_more_load(study: &Study) -> Vec<(u32, Hits)> {
    let under = |factor: u32| {
        let (conc, decoder) = (study.conc()?.checked_mul(factor)?, study.decoder()?);
        let seqs = decoder.worker.max_seqs.saturating_mul(factor);
        Some((
            conc,
            host_pool_sizes(&study.with(Vary::BatchLimit(decoder.index, seqs)).with(Vary::Conc(conc)))?,
        ))
    };
    [2, 4].into_iter().filter_map(under).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::deployment::Scenario;
    use crate::recipe::{Options, from_command_line};

    fn assessed<'a>(catalog: &'a Catalog, conc: u32, flags: &str) -> Study<'a> {
        let line =
            format!("python3 -m sglang.launch_server --model-path deepseek-ai/DeepSeek-R1 --tp 8 {flags}");
        let mut point = from_command_line(&shlex::split(&line).unwrap()).unwrap();
        (point.gpu, point.id.conc, point.id.scenario) =
            (Some("b200".into()), Some(conc), Some(Scenario::Agentic));
        Study::of(&point, catalog, &Options::default()).unwrap()
    }

    #[test]
    fn a_wider_step_is_slower_and_only_a_draft_costs_drafting_time() {
        let catalog = Catalog::builtin().unwrap();
        let point = assessed(
            &catalog,
            8,
            "--speculative-algorithm EAGLE --speculative-num-steps 2 --speculative-eagle-topk 1",
        );
        let draft = point.assessment.system.deployment.workers[0].draft.as_ref().unwrap();
        let times = verify_widths(&point, draft, 4).unwrap().times;
        assert_eq!(
            times.iter().map(|step| step.draft.0 > 0.0).collect::<Vec<_>>(),
            [false, true, true, true, true]
        );
        assert!(times.is_sorted_by(|a, b| a.total() < b.total()));
    }

    #[test]
    fn risk_rises_from_none_to_certain_and_passes_through_the_launchs_own() {
        let catalog = Catalog::builtin().unwrap();
        let point = assessed(&catalog, 8, "--mem-fraction-static 0.93");
        let risks = fractions(point.pool(0).unwrap(), 0.6);
        assert!(risks.is_sorted() && risks[0].1 < 0.01 && risks[risks.len() - 1].1 > 0.99);
        let own = risks.iter().find(|(fraction, _)| (fraction - 0.93).abs() < 1e-9).unwrap();
        assert!((own.1 - point.assessment.system.sized[0].ledger.risk()).abs() < 1e-9);
    }

    #[test]
    fn no_host_pool_hits_as_often_as_a_launch_without_one() {
        let catalog = Catalog::builtin().unwrap();
        let [plain, pooled] =
            ["", "--enable-hierarchical-cache --hicache-size 200"].map(|it| assessed(&catalog, 12, it));
        assert!(host_pool_sizes(&plain).is_none());
        let hits = host_pool_sizes(&pooled).unwrap();
        assert_eq!(hits.without, plain.forecast().unwrap().hit);
        assert!(hits.chosen.1 > hits.without && hits.rates.contains(&hits.chosen));
    }
}
