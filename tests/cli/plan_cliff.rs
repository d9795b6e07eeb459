//! The top of the frontier, and a cache cliff whose place is uncertain.

use serde_json::Value;

use crate::support::{run, run_with};

/// With no host tier, its sessions outgrow the cache long before the GPUs are busy.
const SMALL_CACHE: &str = "plan --model kimi-k3 --gpu b300 --tp 8 --dcp 1 --ep 1 --draft-len 0";

fn points(line: &str) -> Vec<Value> {
    run(&format!("{line} --format json")).json()["points"].as_array().unwrap().clone()
}

fn most(points: &[Value], field: &str) -> f64 {
    points.iter().map(|point| point[field].as_f64().unwrap()).fold(0.0, f64::max)
}

#[test]
fn twice_the_heaviest_load_adds_next_to_nothing() {
    for line in [
        "plan --model kimi-k3 --gpu b300 --kv-offload mooncake --tp 8 --dcp 8 --ep 1",
        "plan --model qwen3-32b --gpu h200 --isl 8192 --osl 1024 --tp 2",
    ] {
        let plan = points(line);
        let doubled = points(&format!("{line} --conc {}", 2.0 * most(&plan, "conc")));
        assert!(most(&doubled, "tput_per_gpu") < 1.04 * most(&plan, "tput_per_gpu"), "{line}");
    }
}

#[test]
fn a_plan_has_points_on_both_sides_of_the_cliff_and_check_allows_them() {
    let dir = tempfile::tempdir().unwrap();
    let out = dir.path().display();
    let plan = points(&format!("{SMALL_CACHE} --out {out}"));
    let heaviest = plan.last().unwrap();
    assert_eq!(heaviest["limit"], "cache misses");
    assert!(plan.iter().filter(|point| point["limit"] != "cache misses").count() >= 2);
    assert!(run(&format!("{SMALL_CACHE} --format json")).stdout.contains("If it comes late"));
    assert_eq!(run(&format!("check {out} --fail-on warning")).status, 0);
}

#[test]
fn a_review_drops_no_point_for_a_forecast_cliff_alone() {
    let master = "sweep:\n  model: moonshotai/Kimi-K3\n  runner: b300\n  framework: vllm\n  scenarios:\n    \
         agentic-coding:\n    - search-space:\n      - {srt-recipe: r.yaml, tp: 8, conc-list: [4, 8, 16, 64, 128]}\n";
    let recipe = "engine: vllm\nmodel: {path: moonshotai/Kimi-K3}\nresources: {gpu_type: b300}\n\
         roles: {agg: {args: {tensor-parallel-size: 8, enable-prefix-caching: true}}}\n";
    let files = [("configs/x-master.yaml", master), ("r.yaml", recipe)];
    let review = run_with(&files, "plan . --config sweep --format json").json();
    let points = review["points"].as_array().unwrap();
    assert!(points.iter().any(|it| it["past_cliff"] == true && !it["dominated_by"].is_null()), "{review:#}");
    assert!(points.iter().all(|point| point["drop"] == false), "{review:#}");
}

#[test]
fn a_host_tier_has_room_for_more_sessions_than_were_planned() {
    let line =
        "plan --model qwen3-32b --gpu h200 --tp 2 --kv-offload cpu --host-memory 16000GiB --policy none";
    let launch = run(&format!("{line} --conc 160 --format commands")).stdout;
    let launch = launch.lines().last().unwrap();
    let check = run(&format!("check --format json --gpu h200 --workload agentic --conc 200 -- {launch}"));
    assert_eq!(check.findings("cache-cliff"), Vec::<Value>::new());
}

#[test]
fn a_larger_error_on_gains_makes_more_ties() {
    let ties = |error: f64| {
        let calibration = format!(
            "schema: 2\nsource: a test\nbase: {{}}\nfactors: {{}}\nintervals: {{}}\ngain_error: {error}\n"
        );
        let line = "plan --model kimi-k3 --gpu b300 --conc 4 --calibration c.yaml --format json";
        !run_with(&[("c.yaml", &calibration)], line).json()["running"]["deciding_pair"].is_null()
    };
    assert_eq!([0.0, 0.3].map(ties), [false, true]);
}
