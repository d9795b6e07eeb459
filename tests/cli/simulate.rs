//! `simulate`, through the real binary.

use std::process::Command;

use crate::support::{assert_says, run, run_with};

const LAUNCH: &str = "--gpu h200 --conc 4 -- vllm serve Qwen/Qwen3-32B";
const FIXED: &str = "simulate --isl 512 --osl 64";

#[test]
fn a_run_stands_beside_what_predict_says() {
    let point = &run(&format!("{FIXED} --format json {LAUNCH}")).json()["points"][0];
    let forecast = &run(&format!("predict --isl 512 --osl 64 --format json {LAUNCH}")).json()["points"][0];
    for key in ["tput_per_gpu", "tpot_ms", "tpot_p90_ms", "ttft_ms", "batch"] {
        assert_eq!(point["formulas"][key], forecast[key], "{key}");
        assert!(point[key].as_f64().unwrap() > 0.0, "{key}");
    }
    let shares = point["batch_shares"].as_array().unwrap();
    assert!((shares.iter().map(|share| share.as_f64().unwrap()).sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_thread_count() {
    let line =
        format!("simulate --workload agentic --duration 300 --seed 5 --seeds 4 --format json {LAUNCH}");
    let [one, four] = ["1", "4"].map(|threads| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sweepcast"));
        command.args(line.split(' ')).env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    });
    assert_eq!(one, four);
    let runs = &serde_json::from_slice::<serde_json::Value>(&one).unwrap()["points"];
    assert_ne!(runs[0]["tput_per_gpu"], runs[1]["tput_per_gpu"]);
    assert_eq!(run(&line.replace("--seed 5 --seeds 4", "--seed 7")).json()["points"][0], runs[2]);
}

#[test]
fn a_bad_row_does_not_stop_the_others() {
    let files = [(
        "t.csv",
        "id,model,gpu,tp,conc,isl,osl\nbad,qwen3-32b,h20x,1,2,256,32\ngood,qwen3-32b,h200,1,2,256,32\n",
    )];
    let answer = run_with(&files, "simulate --table t.csv --format json").json();
    assert_eq!(answer["points"][0]["id"], "good");
    assert_says(&answer["skipped"][0]["reason"], "t.csv:2");
    let csv = run_with(&files, "simulate --table t.csv --format csv").stdout;
    assert!(csv.lines().map(|line| line.split(',').next().unwrap()).eq(["id", "bad", "good"]), "{csv}");
    assert!(csv.contains(",formula_tput_per_gpu,"));
}

#[test]
fn a_trace_sets_the_workload_and_its_reuse() {
    let trace = r#"{"block_size": 500, "requests": [
        {"t": 0, "in": 1000, "out": 20, "hash_ids": [1, 2]},
        {"t": 1, "in": 1500, "out": 20, "hash_ids": [1, 2, 3]}]}"#;
    let line = format!("simulate --trace traces --duration 300 --format json {LAUNCH}");
    let point = &run_with(&[("traces/a.json", trace)], &line).json()["points"][0];
    assert_eq!(point["scenario"], "agentic");
    assert!((point["ideal_cache_hit"].as_f64().unwrap() - 1000.0 / 2500.0).abs() < 0.05, "{point}");
    let broken = run_with(&[("traces/a.json", &trace.replace("1500", "-1"))], &line);
    assert!(broken.status == 2 && broken.stderr.contains("a.json:3"), "{}", broken.stderr);
}

#[test]
fn plots_replace_files_only_when_forced() {
    let dir = tempfile::tempdir().unwrap();
    let status = |flag| run(&format!("{FIXED} --plots '{}' {flag} {LAUNCH}", dir.path().display())).status;
    assert_eq!(["", "", "--force"].map(status), [0, 2, 0]);
    for name in ["batch-sizes", "kv-use", "tpot", "ttft"] {
        assert!(std::fs::read(dir.path().join(format!("{name}.png"))).unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn a_launch_without_a_load_is_unusable() {
    let answer = run("simulate --gpu h200 -- vllm serve Qwen/Qwen3-32B");
    assert_eq!((answer.status, answer.stdout.as_str()), (2, ""));
}
