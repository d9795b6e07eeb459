//! `plan PATH`: reviewing a sweep, and porting it.

use serde_json::Value;

use crate::support::{Run, assert_says, run_with};

fn master(model: &str, rows: &[(u32, &str, &str)]) -> String {
    let row = |(tp, concs, recipe): &(u32, &str, &str)| {
        format!("      - {{srt-recipe: {recipe}, conc-list: [{concs}], worker: {{tp: {tp}}}}}\n")
    };
    format!(
        "sweep:\n  model: {model}\n  runner: cluster:gb300-nv # proven\n  framework: vllm\n  multinode: true\n  \
         scenarios:\n    fixed-seq-len:\n    - isl: 1024\n      osl: 1024\n      search-space:\n{}",
        rows.iter().map(row).collect::<String>()
    )
}

fn recipe(tp: u32, more: &str) -> String {
    format!(
        "engine: vllm\nmodel: {{path: weights}}\nresources: {{gpu_type: gb300, gpus_per_node: 4}}\nroles:\n  agg:\n    \
         nodes: 1\n    workers: 1\n    gpus: {tp}\n    args:\n      tensor-parallel-size: {tp}\n      \
         max-model-len: 4096\n      not-modelled: yes-please\n      {more}\n"
    )
}

fn plan(master: &str, recipes: &[(&str, &str)], options: &str) -> Run {
    let files = [&[("configs/x-master.yaml", master)], recipes].concat();
    run_with(&files, &format!("plan . --config sweep --engine-version 0.27 --format json {options}"))
}

fn changed(port: &Value, setting: &str) -> f64 {
    let change = port["changes"].as_array().unwrap().iter().find(|change| change["setting"] == setting);
    change.unwrap_or_else(|| panic!("{port:#}"))["to"].as_str().unwrap().parse().unwrap()
}

const SMALL: &str = "Qwen/Qwen3-32B";

#[test]
fn a_point_is_dropped_only_when_it_is_beaten_beyond_the_error() {
    let master = master(SMALL, &[(2, "16", "good.yaml"), (2, "256", "capped.yaml"), (2, "16", "near.yaml")]);
    let [good, capped, near] = [64, 2, 15].map(|seqs| recipe(2, &format!("max-num-seqs: {seqs}")));
    let review =
        plan(&master, &[("good.yaml", &good), ("capped.yaml", &capped), ("near.yaml", &near)], "").json();
    let points = &review["points"];
    assert_eq!([0, 1, 2].map(|i| points[i]["drop"] == true), [false, true, false], "{review:#}");
    assert_eq!(points[2]["dominated_by"], 0);
    assert_eq!(review["gpu_hours_saved"], points[1]["gpu_hours"]);
    assert_eq!(points[1]["advice"][0]["setting"], "max-num-seqs");
    assert_eq!(points[1]["advice"][0]["value"], "256");
}

#[test]
fn a_gap_gets_a_concurrency_between_its_neighbours() {
    let recipe = recipe(2, "max-num-seqs: 256");
    let gaps = |concs| {
        plan(&master(SMALL, &[(2, concs, "r.yaml")]), &[("r.yaml", &recipe)], "").json()["gaps"].clone()
    };
    assert!((3..128).contains(&gaps("2, 128")[0]["conc"].as_u64().unwrap()));
    assert_eq!(gaps("4, 8, 16"), serde_json::json!([]));
}

#[test]
fn a_port_widens_a_worker_whose_weights_no_longer_fit_and_keeps_the_rest() {
    let master = master("deepseek-ai/DeepSeek-V4-Pro", &[(4, "8", "r.yaml")]);
    let recipe = recipe(4, "gpu-memory-utilization: 0.99 # tuned by hand");
    let run = plan(&master, &[("r.yaml", &recipe)], "--cluster gb200-nv");
    let port = run.json();
    assert_eq!(run.status, 0, "{port:#}");
    assert_eq!(
        ["tp", "tensor-parallel-size", "gpus", "nodes"].map(|key| changed(&port, key)),
        [8.0, 8.0, 8.0, 2.0]
    );
    let fraction = changed(&port, "gpu-memory-utilization");
    assert!(fraction < 0.99);
    assert_says(&port["diff"], &format!("\n+      gpu-memory-utilization: {fraction:.2} # tuned by hand\n"));
    assert_says(&port["diff"], "\n+  runner: cluster:gb200-nv # proven\n");
    assert_says(&port["diff"], "\n+      not-modelled: yes-please\n");
}

#[test]
fn a_shared_line_suits_the_busiest_point() {
    let master = master(SMALL, &[(2, "4, 60", "r.yaml")]);
    let recipe = recipe(2, "max-num-seqs: 1024\n      gpu-memory-utilization: 0.999");
    assert_eq!(
        changed(&plan(&master, &[("r.yaml", &recipe)], "--cluster gb200-nv").json(), "max-num-seqs"),
        60.0
    );
}

#[test]
fn an_unknown_cluster_and_an_existing_file_are_refused() {
    let (master, recipe) = (master(SMALL, &[(2, "4", "r.yaml")]), recipe(2, ""));
    for (options, cause) in
        [("--cluster gb200-nx", "unknown cluster"), ("--cluster gb200-nv --out .", "--force")]
    {
        let run = plan(&master, &[("r.yaml", &recipe)], options);
        assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn a_review_says_that_a_newer_version_got_the_newest_rules() {
    let (master, recipe) = (master(SMALL, &[(2, "16", "good.yaml")]), recipe(2, ""));
    let files = [("configs/x-master.yaml", master.as_str()), ("good.yaml", recipe.as_str())];
    for format in ["text", "json"] {
        let review =
            run_with(&files, &format!("plan . --config sweep --engine-version 2.0 --format {format}"));
        assert!(review.stdout.contains("vLLM 0.35, the newest known, for 2.0"), "{}", review.stderr);
    }
}
