//! What a simulation must conserve, whatever the point.

use proptest::prelude::*;

use super::events::Simulation;
use super::*;
use crate::catalog::Catalog;
use crate::cost::Oracle;
use crate::results::{Described, Pools, Shape};
use crate::units::GIB;

static CATALOG: std::sync::LazyLock<Catalog> = std::sync::LazyLock::new(|| Catalog::builtin().unwrap());

fn point(
    lengths: Option<(u32, u32)>,
    conc: u32,
    drafts: bool,
    split: bool,
    dp_attention: bool,
    pool_gib: f64,
) -> Assessment {
    let shape = Shape { workers: 1, tp: 8, pp: 1, ep: 8, dcp: 1, dp_attention };
    let described = Described {
        model: "deepseek-r1".into(),
        gpu: "b200".into(),
        framework: if split { "sglang" } else { "vllm" }.into(),
        precision: None,
        lengths,
        conc,
        drafts,
        draft_len: None,
        accept_len: None,
        pools: if split {
            Pools::Disaggregated { prefill: shape, decode: Shape { workers: 2, ..shape } }
        } else {
            Pools::Aggregated(shape)
        },
        gpus: None,
        offload: None,
        date: None,
        image: None,
        recipe: None,
    };
    let mut deployment = crate::study::described::deploy(&described, &CATALOG).unwrap();
    deployment.workers.iter_mut().for_each(|worker| worker.budget.pinned = Some(GIB * pool_gib));
    Oracle::new(&CATALOG).assess(deployment)
}

fn options(seed: u64) -> Options<'static> {
    Options { seed, duration: Seconds(900.0), traces: &[] }
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]

    #[test]
    fn every_request_ends_and_tokens_blocks_and_time_balance(
        conc in 1u32..48, drafts: bool, split: bool, dp: bool, pool in 0.05..0.6f64, seed in 0u64..100,
    ) {
        let assessment = point(Some((500, 200)), conc, drafts, split, dp, pool);
        let mut simulation = Simulation::new(&assessment, &options(seed)).unwrap();
        simulation.run().unwrap();
        let (outcome, requests) = (simulation.outcome(), u64::from(10 * conc));
        prop_assert_eq!((outcome.requests, simulation.clients.in_flight), (requests, 0));
        prop_assert!((400 * requests..=500 * requests).contains(&simulation.tally.input));
        prop_assert!((160 * requests..=200 * requests).contains(&simulation.tally.output));
        for rank in simulation.pools.iter().flat_map(|(_, instances)| instances).flat_map(|instance| &instance.ranks) {
            prop_assert!(rank.used == 0 && rank.load == 0 && rank.running.is_empty() && rank.waiting.is_empty());
        }
        // Little's law is exact for a run that drains.
        let rate = requests as f64 / outcome.duration.0;
        prop_assert!((rate * outcome.latency.0 / outcome.in_flight - 1.0).abs() < 1e-6);
    }

    #[test]
    fn blocks_stay_within_the_pool_and_hits_within_the_ideal(conc in 2u32..24, split: bool, pool in 12.0..60.0f64, seed in 0u64..100) {
        let assessment = point(None, conc, true, split, false, pool);
        let mut simulation = Simulation::new(&assessment, &options(seed)).unwrap();
        simulation.run().unwrap();
        for (spec, instances) in &simulation.pools {
            for rank in instances.iter().flat_map(|instance| &instance.ranks) {
                prop_assert_eq!(rank.used, rank.running.iter().map(|request| u64::from(request.blocks)).sum::<u64>());
                prop_assert!(rank.used + rank.idle.blocks <= spec.pool);
            }
        }
        let hits = simulation.outcome().hits;
        prop_assert!(hits.gpu + hits.host <= hits.ideal + 1e-12);
    }
}

#[test]
fn a_seed_repeats_and_another_differs() {
    let assessment = point(None, 8, true, false, false, 40.0);
    let outcome = |seed| run(&assessment, &options(seed)).unwrap();
    assert!(outcome(1) == outcome(1) && outcome(1) != outcome(2));
}

#[test]
fn a_tight_pool_preempts_and_a_roomy_one_does_not() {
    let preemptions =
        |pool| run(&point(Some((100, 800)), 32, false, false, false, pool), &options(1)).unwrap().preemptions;
    assert!(preemptions(0.3) > 0 && preemptions(5.0) == 0);
}

#[test]
fn formulas_and_simulation_agree_away_from_the_cliff() {
    for (conc, drafts, split, dp) in
        [(1, false, false, false), (32, true, false, false), (128, false, true, true)]
    {
        let assessment = point(Some((1024, 1024)), conc, drafts, split, dp, 40.0);
        let ratio =
            run(&assessment, &options(1)).unwrap().tput_per_gpu / assessment.forecast.unwrap().tput_per_gpu;
        assert!((ratio - 1.0).abs() < 0.1, "concurrency {conc}: {ratio}");
    }
}
