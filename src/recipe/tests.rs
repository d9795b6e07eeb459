use std::fs;

use tempfile::TempDir;

use super::*;
use crate::catalog::Catalog;
use crate::engine::{Flag, MOONCAKE_CONFIG};
use crate::error::Result;

const SINGLE: &str = "benchmarks/single_node/srt-slurm-recipes/toy/r.yaml";
const MULTI: &str = "benchmarks/multi_node/srt-slurm-recipes/toy/r.yaml";
const CURVE: &str = "toy-model:\n  thinking_on: {1: 1.5, 2: 2.25}\n";

const BUNDLE: &str = r#"base:
  engine: {type: vllm}
  resources: {gpu_type: h200}
  services:
    - type: mooncake-master
      options:
        store_config:
          protocol: tcp
          global_segment_size: 9GB
  roles:
    agg:
      args:
        tensor_parallel_size: 2
        enforce-eager: true
        trust-remote-code: false
zip_override_small:
  roles:
    agg:
      args:
        enforce-eager: null
        max-num-seqs: [3, 5]
        cudagraph-capture-sizes: [[1, 2]]
  benchmark: {env: {CONC: ['2', '4']}}
override_wide:
  roles: {agg: {args: {tensor_parallel_size: 4}}}
override_draft:
  roles: {agg: {args: {speculative-config: '{"method":"mtp","num_speculative_tokens":2}'}}}
"#;

/// An entry of ten lines, followed by its rows.
fn entry(key: &str, framework: &str, multinode: bool, rows: &[&str]) -> String {
    let rows: String = rows.iter().map(|row| format!("      - {{{row}}}\n")).collect();
    format!(
        "{key}:\n  model: lab/Toy\n  model-prefix: toy\n  runner: h200\n  framework: {framework}\n  \
         multinode: {multinode}\n  srt-recipe-dir: toy\n  scenarios:\n    agentic-coding:\n    \
         - search-space:\n{rows}"
    )
}

fn checkout(master: &str, files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (path, text) in [("configs/toy-master.yaml", master), (SINGLE, BUNDLE)].iter().chain(files) {
        let path = dir.path().join("inferencex-e2e").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    dir
}

fn read_at(dir: &TempDir, path: &str, config: Option<&str>) -> Result<Vec<Point>> {
    let target =
        Target { path: dir.path().join(path), config: config.map(String::from), ..Target::default() };
    read(&target, &Catalog::builtin().unwrap()).map(|reading| reading.points)
}

fn single_node(rows: &[&str], files: &[(&str, &str)]) -> Vec<Point> {
    read_at(&checkout(&entry("a", "vllm", false, rows), files), "", None).unwrap()
}

fn pools(point: &Point) -> &[Pool] {
    let Status::Resolved(pools) = &point.status else { panic!("{:?}", point.status) };
    pools
}

fn flag<'a>(point: &'a Point, name: &str) -> &'a Flag {
    pools(point)[0].launch.flags.iter().find(|flag| flag.name == name).unwrap()
}

fn outcome(point: &Point) -> String {
    match &point.status {
        Status::Resolved(_) => point.id.recipe.as_ref().unwrap().rsplit(':').next().unwrap().into(),
        Status::Skipped(reason) => format!("skipped: {reason}"),
        Status::Broken(error) => format!("broken: {error}"),
    }
}

#[test]
fn each_concurrency_gets_the_variant_with_its_label_and_layout() {
    let rows = [
        "tp: 2, conc-list: [4, 2], srt-recipe: r.yaml",
        "tp: 4, conc-start: 2, conc-end: 7, srt-recipe: r.yaml",
    ];
    let points = single_node(&rows, &[]);
    assert_eq!(points.iter().filter_map(|point| point.id.conc).collect::<Vec<_>>(), [4, 2, 2, 4, 7]);
    let variants: Vec<_> = points.iter().take(3).map(outcome).collect();
    assert_eq!(variants, ["zip_override_small[1]", "zip_override_small[0]", "override_wide"]);
    let flags = pools(&points[0])[0].launch.flags.iter();
    let flags: Vec<_> =
        flags.map(|flag| format!("{}: {} {}", flag.at.line, flag.name, flag.text())).collect();
    assert_eq!(
        flags,
        ["13: tensor-parallel-size 2", "21: max-num-seqs 5", "22: cudagraph-capture-sizes 1 2"]
    );
}

#[test]
fn a_broken_row_names_its_line_and_spares_the_others() {
    let cases = [
        ("tp: 8, conc-list: [2], srt-recipe: r.yaml", "has tp 4 where the row has 8"),
        ("tp: 2, conc-list: [2], srt-recipe: gone.yaml", "gone.yaml` does not exist"),
        ("tp: 2, conc-list: [2], srt-recipe: 'r.yaml:override_wid'", "nearest is `override_wide`"),
        ("tp: 2, conc-list: [2], srt-recipe: 'r.yaml:zip_override_small[2]'", "has 2"),
        ("tp: 2, conc-list: [2], srt-recipe: ../../../../../../r.yaml", "outside the target"),
        ("tp: 2, conc-start: 0, conc-end: 4, srt-recipe: r.yaml", "`conc-start` must be"),
        ("tp: two, conc-list: [2], srt-recipe: r.yaml", "`tp` must be"),
    ];
    for (row, cause) in cases {
        let points = single_node(&[row, "tp: 4, conc-list: [1], srt-recipe: r.yaml"], &[]);
        let broken = outcome(&points[0]);
        assert!(broken.starts_with("broken: inferencex-e2e/configs/toy-master.yaml:11: "), "{broken}");
        assert!(broken.contains(cause), "{broken}");
        assert_eq!(outcome(&points[1]), "override_wide");
    }
}

#[test]
fn an_ambiguous_or_uneven_bundle_is_broken() {
    let with = |block: &str| {
        let recipe = format!("{BUNDLE}{block}");
        outcome(&single_node(&["tp: 2, conc-list: [2], srt-recipe: r.yaml"], &[(SINGLE, &recipe)])[0])
    };
    assert!(with("override_any: {}\n").ends_with("`override_any`, `zip_override_small[0]`"));
    assert!(
        with("zip_override_z:\n  a: [1, 2]\n  b: [1, 2, 3]\n").contains("r.yaml:30: this list has 3 items")
    );
    assert!(
        with(&format!("zip_override_z: {{a: [{}]}}", "1, ".repeat(1001))).ends_with("at most 1000 variants")
    );
}

#[test]
fn what_is_not_modelled_is_skipped_with_its_reason() {
    let row = ["tp: 2, conc-list: [2], srt-recipe: r.yaml"];
    let video = entry("b", "vllm", false, &row).replace("agentic-coding", "video-generation");
    let points = read_at(&checkout(&(entry("a", "abacus", false, &row) + &video), &[]), "", None).unwrap();
    assert_eq!(outcome(&points[0]), "skipped: the `abacus` engine is not modelled");
    assert_eq!(outcome(&points[1]), "skipped: the `video-generation` scenario is not modelled");
}

#[test]
fn acceptance_comes_from_the_checkouts_curve_under_either_naming() {
    let row = ["tp: 2, spec-decoding: mtp, conc-list: [9], srt-recipe: r.yaml"];
    let index =
        ("infx/golden_al_distribution/identities.yaml", "c: {select: {model_prefixes: [toy], method: mtp}}");
    let indexed = [index, ("infx/golden_al_distribution/c.yaml", CURVE)];
    for files in [&indexed[..], &[("golden_al_distribution/toy_mtp.yaml", CURVE)]] {
        let config = flag(&single_node(&row, files)[0], "speculative-config").text();
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&config).unwrap()["synthetic_acceptance_length"],
            2.25
        );
    }
    let short = [("golden_al_distribution/toy_mtp.yaml", "toy: {thinking_on: {1: 1.5}}")];
    assert!(outcome(&single_node(&row, &short)[0]).ends_with("has no draft length 2; it has 1"));
    let unrelated = [("golden_al_distribution/other_mtp.yaml", "[")];
    assert_eq!(outcome(&single_node(&row, &unrelated)[0]), "override_draft");
}

#[test]
fn the_row_sizes_multi_node_workers_and_nested_keys_keep_their_lines() {
    let recipe = "engine: trtllm\nroles:\n  decode: {workers: 9}\n  prefill:\n    args:\n      \
                  enable_attention_dp: false\n      kv_cache_config:\n        dtype: fp8\n";
    let row = "conc-list: [8], srt-recipe: r.yaml, prefill: {num-worker: 3, gpus-per-worker: 4, tp: 4}, \
               decode: {num-worker: 1, gpus-per-worker: 16, tp: 16}";
    let points =
        read_at(&checkout(&entry("a", "dynamo-trt", true, &[row]), &[(MULTI, recipe)]), "", None).unwrap();
    let sizes: Vec<_> =
        pools(&points[0]).iter().map(|pool| (pool.role.name(), pool.count, pool.gpus)).collect();
    assert_eq!(sizes, [("prefill", 3, Some(4)), ("decode", 1, Some(16))]);
    assert!(points[0].host_share_enforced);
    assert_eq!(flag(&points[0], "enable_attention_dp").text(), "false");
    let cache = flag(&points[0], "kv_cache_config");
    assert_eq!((cache.text().as_str(), cache.inner[0].1.line), (r#"{"dtype":"fp8"}"#, 8));
}

#[test]
fn a_label_reaches_the_checkouts_cluster_through_its_machines() {
    let runners = "labels: {h200: [m1], 'cluster:h200-lab': [m1]}\n\
                   clusters: {h200-lab: {gpus-per-node: 6, available-cpu-dram-mib: 1_000}}";
    let points =
        single_node(&["tp: 4, conc-list: [1], srt-recipe: r.yaml"], &[("configs/runners.yaml", runners)]);
    let cluster = points[0].cluster.as_ref().unwrap();
    assert_eq!((cluster.name.as_str(), cluster.gpus_per_node, cluster.host_mib), ("h200-lab", 6, 1000));
}

#[test]
fn every_way_to_name_a_checkout_gives_the_same_points() {
    let row = ["tp: 4, conc-list: [1], srt-recipe: r.yaml"];
    let dir = checkout(&(entry("toy-a", "vllm", false, &row) + &entry("toy-b", "vllm", false, &row)), &[]);
    for path in ["", "inferencex-e2e", "inferencex-e2e/configs/toy-master.yaml"] {
        let ids: Vec<_> =
            read_at(&dir, path, Some("*-b")).unwrap().into_iter().map(|p| p.id.recipe).collect();
        assert_eq!(ids, [Some(format!("inferencex-e2e/{SINGLE}:override_wide"))]);
    }
    assert!(read_at(&dir, "", Some("toy-aa")).unwrap_err().cause.ends_with("the nearest is `toy-a`"));
    assert!(read_at(&dir, "inferencex-e2e/benchmarks", None).unwrap_err().cause.contains("no master config"));
}

#[test]
fn a_lone_recipe_gives_a_point_for_each_variant_with_its_store_config() {
    let points = read_at(&checkout("", &[]), &format!("inferencex-e2e/{SINGLE}"), None).unwrap();
    assert_eq!(points.iter().map(|point| point.id.conc).collect::<Vec<_>>(), [None, None, Some(2), Some(4)]);
    assert_eq!((points[0].gpu.as_deref(), points[0].model_prefix.as_deref()), (Some("h200"), Some("toy")));
    let store = &pools(&points[0])[0].launch.files[MOONCAKE_CONFIG];
    assert_eq!(store.text, "{\n  \"protocol\": \"tcp\",\n  \"global_segment_size\": \"9GB\"\n}\n");
    assert_eq!(store.lines[2].source_line().trim(), "global_segment_size: 9GB");
}

#[test]
fn a_typed_flag_is_quoted_with_its_values() {
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    let point = from_command_line(&words("A_B=x=y vllm serve lab/Toy --seed -1 --enforce-eager")).unwrap();
    assert_eq!(flag(&point, "seed").at.source_line(), "--seed -1");
    let launch = &pools(&point)[0].launch;
    assert_eq!(
        (launch.env["A_B"].text.as_str(), launch.model.as_ref().unwrap().text.as_str()),
        ("x=y", "lab/Toy")
    );
    assert!(from_command_line(&words("A=1 ls -l")).unwrap_err().cause.contains("no known engine"));
}
