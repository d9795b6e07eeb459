use std::collections::BTreeMap;

use serde_json::json;

use super::*;
use crate::catalog::{Catalog, DraftMethod, Vendor};
use crate::deployment::Layout;
use crate::deployment::Role;
use crate::engine::{self, Context, Launch, MOONCAKE_CONFIG, Offload, Settings, Word};
use crate::recipe::{self, Status};
use crate::units::GIB;

/// Role, tensor-parallel width and draft length.
type Workers<'a> = &'a [(Role, u32, Option<u32>)];

fn point(catalog: &Catalog, conc: u32, workers: Workers, offload: Option<Offload>) -> SweepPoint {
    let weights = catalog.weights("kimik3", None, Vendor::Nvidia).unwrap();
    let (gpu, release) = (catalog.gpu("b300").unwrap(), Engine::VLLM.release(Default::default()));
    let pools = workers.iter().map(|&(role, tp, draft)| {
        let settings = Settings {
            draft: draft.map(|len| (weights.model.drafter(DraftMethod::Dspark, None), len)),
            max_seqs: Some(2 * conc),
            fraction: Some(0.92),
            ladder: Some(vec![conc, 2 * conc]),
            offload: offload.map(|kind| (kind, GIB * f64::from(100 + conc))),
            ..Settings::new(Layout::tensor_parallel(tp))
        };
        let mut launch = engine::write(
            Engine::VLLM,
            &settings,
            Context { weights: Some(&weights), gpu, release: &release, role },
        );
        for (name, text) in [("SWITCH", "off"), ("SIZE", "1_000"), ("NOTE", "a: b # c"), ("BLANK", "")] {
            launch.env.insert(name.into(), Word::new(text, &launch.at));
        }
        Pool { role, count: 1, gpus: Some(tp), launch }
    });
    let comment = format!("point {conc}\nbase: broken");
    SweepPoint {
        conc,
        lengths: None,
        dram_utilization: None,
        offload: offload.map(Offload::name),
        pools: pools.collect(),
        comment,
    }
}

fn sweep(points: Vec<SweepPoint>) -> Sweep {
    let curve =
        "{name: trial, models: [kimi-k3], method: dspark, thinking_on: {2: 2.25, 4: 3.5}, source: made up}";
    Sweep {
        draft_model: None,
        image: "vllm/vllm-openai:v0.26.0".into(),
        model: "moonshotai/Kimi-K3".into(),
        model_prefix: "kimik3".into(),
        precision: "fp4".into(),
        vendor: Vendor::Nvidia,
        cluster: Cluster {
            name: "b300-lab".into(),
            gpu: "b300".into(),
            gpus_per_node: 8,
            host_mib: 2_000_000,
        },
        curve: Some(serde_yaml::from_str(curve).unwrap()),
        points,
    }
}

fn contents(launch: &Launch) -> (BTreeMap<String, String>, Option<Value>) {
    let flags = launch
        .flags
        .iter()
        .filter(|flag| flag.name != "served-model-name")
        .map(|flag| (flag.name.clone(), flag.text()));
    let env = launch.env.iter().map(|(name, word)| (name.clone(), word.text.clone()));
    let store = launch.files.get(MOONCAKE_CONFIG).map(|file| serde_json::from_str(&file.text).unwrap());
    (flags.chain(env).collect(), store)
}

#[test]
fn a_written_sweep_reads_back_as_the_same_launches_with_golden_acceptance() {
    let catalog = Catalog::builtin().unwrap();
    let (agg, mooncake) = (Role::Aggregated, Some(Offload::Mooncake));
    let at = |conc, workers, offload| point(&catalog, conc, workers, offload);
    let (k4, k2) = ([(agg, 8, Some(4))], [(agg, 8, Some(2))]);
    let split = [(Role::Prefill, 8, Some(2)), (Role::Decode, 16, Some(2))];
    let (plain, wide) = ([(agg, 8, None)], [(agg, 16, None)]);
    // In the order of the files: by entry, workload and row.
    let sweep = sweep(vec![
        at(1, &k4, None),
        at(4, &k2, None),
        at(4, &k4, mooncake),
        at(16, &k4, mooncake),
        at(24, &k4, mooncake),
        at(24, &k2, mooncake),
        SweepPoint { lengths: Some((1024, 512)), ..at(8, &k4, None) },
        at(70, &plain, mooncake),
        at(96, &wide, None),
        at(128, &split, mooncake),
        at(256, &split, mooncake),
    ]);
    let read = recipe::read_files(files(&sweep).unwrap(), &catalog).unwrap();

    let mut configs: Vec<_> = read.iter().filter_map(|point| point.id.config.as_deref()).collect();
    configs.dedup();
    let ends =
        ["vllm-agentic-dspark", "vllm-agentic", "vllm-agentic-agg", "dynamo-vllm-agentic-dspark-disagg"];
    assert_eq!(configs, ends.map(|end| format!("kimik3-fp4-b300-{end}")));
    assert_eq!(read.len(), sweep.points.len());
    for (read, written) in read.iter().zip(&sweep.points) {
        let Status::Resolved(pools) = &read.status else { panic!("{:?}", read.status) };
        assert_eq!((read.id.conc, read.id.isl.zip(read.id.osl)), (Some(written.conc), written.lengths));
        assert_eq!((read.cluster.as_ref(), pools.len()), (Some(&sweep.cluster), written.pools.len()));
        for (pool, given) in pools.iter().zip(&written.pools) {
            let mut expected = given.launch.clone();
            if let Some(draft) =
                engine::outline(&expected).unwrap().draft.filter(|_| written.lengths.is_none())
            {
                engine::inject_acceptance(&mut expected, if draft.len == 2 { 2.25 } else { 3.5 }, &read.at)
                    .unwrap();
            }
            assert_eq!((pool.role, pool.count, pool.gpus), (given.role, given.count, given.gpus));
            assert_eq!(contents(&pool.launch), contents(&expected));
        }
    }
}

#[test]
fn points_of_one_arm_share_a_row_and_state_common_flags_once() {
    let catalog = Catalog::builtin().unwrap();
    let mut sweep =
        sweep([1, 2].map(|conc| point(&catalog, conc, &[(Role::Aggregated, 8, None)], None)).into());
    (sweep.vendor, sweep.cluster.gpu, sweep.model_prefix) = (Vendor::Amd, "mi355x".into(), "../up".into());
    let files: BTreeMap<_, _> = files(&sweep).unwrap().into_iter().collect();
    let text = |path: &str| String::from_utf8_lossy(&files[&format!("{PROJECT_FOLDER}/{path}")]);
    let master: Value = serde_yaml::from_str(&text("configs/amd-master.yaml")).unwrap();
    assert_eq!(
        master["../up-fp4-mi355x-vllm-agentic"]["scenarios"]["agentic-coding"][0]["search-space"][0]["conc-list"],
        json!([1, 2])
    );
    let recipe = text("benchmarks/single_node/srt-slurm-recipes/..-up/vllm/mi355x-fp4/agentic.yaml");
    assert_eq!([": 0.92\n", "\noverride_tp8_c"].map(|part| recipe.matches(part).count()), [1, 2]);
}

#[test]
fn only_separate_pools_are_left_to_dynamo_and_its_connector() {
    let catalog = Catalog::builtin().unwrap();
    let base = |workers| {
        let files = files(&sweep(vec![point(&catalog, 8, workers, None)])).unwrap();
        let (_, recipe) = files.iter().find(|(path, _)| path.contains("srt-slurm-recipes")).unwrap();
        serde_yaml::from_slice::<Value>(recipe).unwrap()["base"].clone()
    };
    let alone = base(&[(Role::Aggregated, 8, None)]);
    assert_eq!(alone["frontend"]["type"], "vllm");
    assert_eq!(alone["engine"].get("connector"), Some(&Value::Null));
    assert_eq!(alone["roles"]["agg"]["env"]["SWITCH"], "off");
    let apart = base(&[(Role::Prefill, 8, None), (Role::Decode, 8, None)]);
    assert_eq!((&apart["frontend"]["type"], &apart["engine"]), (&json!("dynamo"), &json!("vllm")));
}
