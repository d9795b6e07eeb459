//! Laws that the cost models must keep, on deployments built the way a plan builds them.

use proptest::prelude::*;

use super::site::Site;
use crate::catalog::{Catalog, Vendor};
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Host, Layout, Load, Role, Workload};
use crate::engine::Engine;

static CATALOG: std::sync::LazyLock<Catalog> = std::sync::LazyLock::new(|| Catalog::builtin().unwrap());
const FIXED: Workload = Workload::Fixed { isl: 1024, osl: 1024 };
const TP8: Layout = Layout::tensor_parallel(8);

fn assess(model: &str, layout: Layout, draft_len: u32, conc: u32, workload: Workload) -> Assessment {
    let weights = CATALOG.weights(model, None, Vendor::Nvidia).unwrap();
    let host = Host { memory: None, gpus_per_node: 8, share_enforced: false };
    let engine: Engine = "vllm".parse().unwrap();
    let release = engine.release(Default::default());
    let site = Site::new(&CATALOG, weights, CATALOG.gpu("b300").unwrap(), host, engine, release);
    let load = Load { conc, workload };
    let pool = site.pool(Role::Aggregated, 1, &site.generous(layout, draft_len, layout.dp, &load));
    Oracle::new(&CATALOG).assess(site.deploy(&[pool], Some(load)).unwrap())
}

fn agentic() -> Workload {
    Workload::Agentic(CATALOG.workload("agentx").unwrap().clone())
}

#[test]
fn shapes_add_up_to_the_published_checkpoint_sizes() {
    for model in &CATALOG.models {
        for checkpoint in &model.checkpoints {
            let Some(published) = checkpoint.size_gib else { continue };
            // A checkpoint holds its own draft layer, if it has one, and its vision tower.
            let built_in = model.drafts.first().is_some_and(|drafter| drafter.id.is_none());
            let one_gpu = assess(&checkpoint.id, Layout::tensor_parallel(1), built_in.into(), 1, FIXED);
            let weights = one_gpu.system.sized[0].ledger.weights;
            let total =
                (weights.total() - weights.expert_padding).gib() + 2.0 * model.vision_params / 2f64.powi(30);
            assert!((total / published - 1.0).abs() < 0.03, "{}: {total} against {published}", checkpoint.id);
        }
    }
}

#[test]
fn cache_bytes_match_arithmetic_done_by_hand() {
    let per_token =
        |model, layout| assess(model, layout, 0, 1, FIXED).system.sized[0].ledger.footprint.per_token.0;
    // fp8 MLA: 61 layers x (512 + 64), whatever the TP.
    assert_eq!(per_token("deepseek-r1", TP8), 35_136.0);
    assert_eq!(per_token("deepseek-r1", Layout { dcp: 8, ..TP8 }), 35_136.0 / 8.0);
    // fp8 GQA: 80 layers x 2 x 128 for each of a rank's KV heads, and never less than one head.
    assert_eq!(per_token("llama-70b", Layout::tensor_parallel(4)), 40_960.0);
    assert_eq!(per_token("llama-70b", Layout::tensor_parallel(16)), 20_480.0);
    // 30 x (584 + 132) / 4 + 31 x 584 / 128.
    assert_eq!(per_token("deepseek-v4-pro", TP8), 5511.4375);
}

#[test]
fn dp_attention_repeats_dense_weights_and_pipeline_stages_split_them() {
    let weights = |layout| assess("deepseek-r1", layout, 0, 8, FIXED).system.sized[0].ledger.weights;
    let (tp, dp) = (weights(TP8), weights(Layout { tp: 1, dp: 8, ep: 8, ..TP8 }));
    assert_eq!(tp.experts, dp.experts);
    assert!((dp.sharded / tp.sharded - 8.0).abs() < 1e-9);
    assert!((weights(Layout { pp: 2, ..TP8 }).experts / tp.experts - 31.0 / 61.0).abs() < 1e-9);
}

#[test]
fn verifying_is_dear_at_small_batches_only_where_it_touches_more_experts() {
    let cost = |model| {
        let step = |width| assess(model, TP8, 0, 8, FIXED).padding(0).unwrap().ideal(width);
        step(8) / step(1)
    };
    assert!(cost("llama-70b") < 1.1 && cost("deepseek-r1") > cost("llama-70b") + 0.1);
}

#[test]
fn prefix_hits_fall_off_a_cliff_once_sessions_outgrow_the_pool() {
    let hit = |conc| assess("deepseek-r1", TP8, 0, conc, agentic()).forecast.unwrap().hit;
    assert!(hit(4) > 0.97 && hit(256) < 0.05);
}

proptest! {
    #![proptest_config(crate::testing::seeded(48))]

    #[test]
    fn doubling_the_batch_costs_between_nothing_and_double(model in 0..CATALOG.models.len(), seqs in 1u32..512) {
        let assessment = assess(&CATALOG.models[model].name, TP8, 0, 1, FIXED);
        let padding = assessment.padding(0).unwrap();
        prop_assert!((1.0..=2.0).contains(&(padding.ideal(2 * seqs) / padding.ideal(seqs))));
    }

    #[test]
    fn the_ledger_adds_up_and_littles_law_holds(
        model in 0..CATALOG.models.len(),
        conc in 1u32..300,
        draft_len in 0u32..5,
        sessions in any::<bool>(),
    ) {
        let workload = if sessions { agentic() } else { FIXED };
        let assessment = assess(&CATALOG.models[model].name, TP8, draft_len, conc, workload);
        let l = &assessment.system.sized[0].ledger;
        let used = l.weights.total() + l.activations + l.runtime + l.graphs + l.context + l.late + l.headroom;
        prop_assert!((used.gib() + l.kv.gib().max(0.0) - l.total.gib()).abs() < 1e-6);

        let forecast = assessment.forecast.as_ref().unwrap();
        prop_assert!(forecast.tput_per_gpu > 0.0 && forecast.ttft.0 > 0.0 && forecast.tpot_p90 >= forecast.tpot);
        prop_assert!(forecast.in_flight <= 1.5 * f64::from(conc) + 1.0);
        for level in &forecast.levels {
            let life = level.state.ttft + level.state.tpot * forecast.request.output;
            prop_assert!((level.state.rate * life.0 / level.in_flight - 1.0).abs() < 1e-6);
        }
        prop_assert!((assessment.padding(0).unwrap().shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }
}
