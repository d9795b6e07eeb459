//! How one point answers to one setting, with everything else held.

use super::draft::{self, BreakEven, DraftOption};
use super::memory::largest_host_pool;
use crate::cost::gpu_memory::Ledger;
use crate::cost::padding::Padding;
use crate::cost::step::StepTime;
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Deployment, Draft, Graphs, HostSize, Workload};
use crate::units::Bytes;

const FRACTION_STEP: f64 = 0.0025;
const POOL_SIZES: u32 = 48;

/// The deployment at another draft length, with a ladder that suits it. Zero drafts nothing.
pub fn redrafted(deployment: &Deployment, draft: &Draft, len: u32) -> Deployment {
    let mut copy = deployment.clone();
    let draft = (len > 0).then(|| Draft { len, pinned: None, ..draft.clone() });
    let prefill_drafts = copy.workers.iter().all(|worker| worker.draft.is_none());
    for (pool, worker) in copy.workers.iter_mut().enumerate() {
        let decodes = deployment.decoder() == Some(pool);
        if decodes {
            worker.graphs = Graphs::ideal();
        }
        if decodes || prefill_drafts || worker.draft.is_some() {
            worker.draft.clone_from(&draft);
        }
    }
    copy
}

/// Each length that leaves a KV pool, against no drafting. Without a known acceptance, only its break-even.
pub fn draft_lengths(
    oracle: Oracle,
    deployment: &Deployment,
    draft: &Draft,
    longest: u32,
) -> (Vec<DraftOption>, Vec<BreakEven>) {
    let assess = |len| oracle.assess(redrafted(deployment, draft, len));
    let plain = assess(0);
    let fits = |it: &Assessment| it.system.sized.iter().all(|sized| sized.ledger.kv > Bytes::ZERO);
    let lengths = (0..=longest).map(assess).filter(fits);
    match deployment.serves_sessions() && draft.golden.is_none() {
        true => (Vec::new(), lengths.filter_map(|it| draft::break_even(&it, &plain, None)).collect()),
        false => (lengths.filter_map(|it| draft::compare(&it, &plain, None)).collect(), Vec::new()),
    }
}

/// A decode step at each verify width from 1.
pub struct Steps {
    /// The point's typical batch, which every width runs.
    pub batch: u32,
    pub times: Vec<StepTime>,
}

pub fn verify_widths(oracle: Oracle, assessment: &Assessment, draft: &Draft, longest: u32) -> Option<Steps> {
    let (deployment, forecast) = (&assessment.system.deployment, assessment.forecast.as_ref()?);
    let batch = (forecast.typical.batch.round() as u32).max(1);
    let time = |len| {
        let system = oracle.size(redrafted(deployment, draft, len));
        let (worker, sized) = system.pool(deployment.decoder()?)?;
        Some(Padding::new(worker, &sized.steps, Some(forecast), &assessment.coefficients).ideal_parts(batch))
    };
    Some(Steps { batch, times: (0..=longest).map(time).collect::<Option<_>>()? })
}

/// The chance of running out of GPU memory at each fraction from `lowest` to 1.
pub fn fractions(oracle: Oracle, deployment: &Deployment, pool: usize, lowest: f64) -> Vec<(f64, f64)> {
    let Some(mut worker) = deployment.workers.get(pool).cloned() else { return Vec::new() };
    let fractions = (0..).map(|step| 1.0 - FRACTION_STEP * f64::from(step));
    let risk = |fraction| {
        worker.budget.fraction = fraction;
        (fraction, Ledger::new(deployment, &worker, oracle.memory).risk())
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
pub fn host_pool_sizes(oracle: Oracle, assessment: &Assessment) -> Option<Hits> {
    let deployment = &assessment.system.deployment;
    let Workload::Agentic(_) = deployment.load.as_ref()?.workload else { return None };
    let index = deployment.prefiller()?;
    let (worker, sized) = assessment.system.pool(index)?;
    let pool = worker.host_pools.first()?;
    let size = sized.host_pool(pool);
    let largest = largest_host_pool(sized, pool);
    let top = largest.unwrap_or(size * 2.0).max(size);
    let rate = |size: Bytes| {
        let resized = deployment.with_worker(index, |worker| {
            worker.host_pools.iter_mut().take(1).for_each(|pool| pool.size = HostSize::PerGpu(size));
        });
        Some((size, oracle.size(resized).forecast(&assessment.coefficients)?.hit))
    };
    let mut sizes: Vec<Bytes> =
        (0..=POOL_SIZES).map(|step| top * f64::from(step) / f64::from(POOL_SIZES)).chain([size]).collect();
    sizes.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(Hits {
        setting: pool.origin.name,
        chosen: (size, assessment.forecast.as_ref()?.hit),
        without: rate(Bytes::ZERO)?.1,
        largest,
        rates: sizes.into_iter().filter_map(rate).collect(),
    })
}

/// The same for two and four times the sessions, with the batch limit lifted to match.
pub fn host_pool_sizes_under_more_load(oracle: Oracle, deployment: &Deployment) -> Vec<(u32, Hits)> {
    let under = |factor: u32| {
        let mut heavier = deployment.clone();
        heavier
            .workers
            .iter_mut()
            .for_each(|worker| worker.max_seqs = worker.max_seqs.saturating_mul(factor));
        let load = heavier.load.as_mut()?;
        load.conc = load.conc.checked_mul(factor)?;
        Some((load.conc, host_pool_sizes(oracle, &oracle.assess(heavier))?))
    };
    [2, 4].into_iter().filter_map(under).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::deployment::Scenario;
    use crate::recipe::{Options, from_command_line};

    fn assessed(catalog: &Catalog, conc: u32, flags: &str) -> Assessment {
        let line =
            format!("python3 -m sglang.launch_server --model-path deepseek-ai/DeepSeek-R1 --tp 8 {flags}");
        let mut point = from_command_line(&shlex::split(&line).unwrap()).unwrap();
        (point.gpu, point.id.conc, point.id.scenario) =
            (Some("b200".into()), Some(conc), Some(Scenario::Agentic));
        Oracle::new(catalog).assess(point.deploy(catalog, &Options::default()).unwrap())
    }

    #[test]
    fn a_wider_step_is_slower_and_only_a_draft_costs_drafting_time() {
        let catalog = Catalog::builtin().unwrap();
        let point = assessed(
            &catalog,
            8,
            "--speculative-algorithm EAGLE --speculative-num-steps 2 --speculative-eagle-topk 1",
        );
        let draft = point.system.deployment.workers[0].draft.as_ref().unwrap();
        let times = verify_widths(Oracle::new(&catalog), &point, draft, 4).unwrap().times;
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
        let risks = fractions(Oracle::new(&catalog), &point.system.deployment, 0, 0.6);
        assert!(risks.is_sorted() && risks[0].1 < 0.01 && risks[risks.len() - 1].1 > 0.99);
        let own = risks.iter().find(|(fraction, _)| (fraction - 0.93).abs() < 1e-9).unwrap();
        assert!((own.1 - point.system.sized[0].ledger.risk()).abs() < 1e-9);
    }

    #[test]
    fn no_host_pool_hits_as_often_as_a_launch_without_one() {
        let catalog = Catalog::builtin().unwrap();
        let [plain, pooled] =
            ["", "--enable-hierarchical-cache --hicache-size 200"].map(|it| assessed(&catalog, 12, it));
        assert!(host_pool_sizes(Oracle::new(&catalog), &plain).is_none());
        let hits = host_pool_sizes(Oracle::new(&catalog), &pooled).unwrap();
        assert_eq!(hits.without, plain.forecast.unwrap().hit);
        assert!(hits.chosen.1 > hits.without && hits.rates.contains(&hits.chosen));
    }
}
