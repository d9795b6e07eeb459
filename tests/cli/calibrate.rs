use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{assert_says, run_with};

const HEADER: &str = "model,gpu,framework,precision,isl,osl,conc,tp";

/// A dozen points of one stack, in two layouts.
fn points(stack: &str) -> Vec<String> {
    let layout = |tp| [1, 2, 4, 8, 16, 32].map(|conc| format!("{stack},1024,1024,{conc},{tp}"));
    [layout(2), layout(4)].concat()
}

fn forecasts(points: &[String], calibration: Option<&str>) -> Vec<Value> {
    let table = format!("{HEADER}\n{}", points.join("\n"));
    let files = [("t.csv", table.as_str()), ("c.yaml", calibration.unwrap_or_default())];
    let option = if calibration.is_some() { "--calibration c.yaml" } else { "" };
    let answer = run_with(&files, &format!("predict --table t.csv --format json {option}"));
    answer.json()["points"].as_array().unwrap().clone()
}

fn figure(forecast: &Value, name: &str) -> f64 {
    forecast[name].as_f64().unwrap()
}

/// Results of a system that runs at 0.8 times the forecast speed.
fn slow_results(points: &[String]) -> String {
    let row = |(point, forecast): (&String, Value)| {
        format!(
            "{point},{},{}\n",
            0.8 * figure(&forecast, "tput_per_gpu"),
            figure(&forecast, "tpot_ms") / 0.8
        )
    };
    let rows: String = points.iter().zip(forecasts(points, None)).map(row).collect();
    format!("{HEADER},tput_per_gpu,tpot_ms\n{rows}")
}

/// The report, the calibration, and the folder that it was written to.
fn calibrate(results: &str, options: &str, threads: &str) -> (Value, String, TempDir) {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("results.csv");
    fs::write(&path, results).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sweepcast"));
    command
        .arg("calibrate")
        .arg(path)
        .args(["--out", "c.yaml", "--format", "json"])
        .args(options.split_whitespace());
    let output = command.current_dir(&dir).env("RAYON_NUM_THREADS", threads).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let file = fs::read_to_string(dir.path().join("c.yaml")).unwrap();
    (serde_json::from_slice(&output.stdout).unwrap(), file, dir)
}

#[test]
fn a_dozen_rows_mend_their_stack_and_disturb_no_other() {
    let (ours, other) = (points("llama70b,h200,vllm,fp8"), points("llama70b,h200,sglang,fp8"));
    let (report, file, _) = calibrate(&slow_results(&ours), "", "2");
    assert!((figure(&report["before"]["throughput"], "median") - 0.25).abs() < 1e-6);
    assert_eq!(report["source"], "12 rows of results.csv");
    for (old, new) in forecasts(&ours, None).iter().zip(forecasts(&ours, Some(&file))) {
        let ratio = figure(&new, "tput_per_gpu") / figure(old, "tput_per_gpu");
        assert!((ratio / 0.8 - 1.0).abs() < 0.05, "{ratio}");
        assert_eq!(new["novelty"], "measured_stack");
    }
    assert_eq!(forecasts(&other, Some(&file)), forecasts(&other, None));
}

#[test]
fn the_file_does_not_depend_on_threads_or_folders() {
    let results =
        slow_results(&[points("llama70b,h200,vllm,fp8"), points("qwen3-32b,b200,sglang,fp8")].concat());
    for options in ["", "--from-scratch"] {
        assert_eq!(calibrate(&results, options, "1").1, calibrate(&results, options, "5").1);
    }
}

#[test]
fn cross_validation_holds_out_only_what_leaves_rows_to_fit() {
    let results = slow_results(&points("llama70b,h200,vllm,fp8"));
    let (report, _, dir) = calibrate(&results, "--cross-validate --plots plots", "2");
    assert_eq!(report["not_held_out"][0], "model_and_gpu");
    let (backtest, kept) = (&report["backtest"], &report["backtest"]["fixed_coverage"]);
    assert!(backtest["coverage"] == *kept && backtest["agentic_coverage"].is_null(), "{backtest}");
    assert!(figure(kept, "by_forecast") > figure(kept, "every_third"), "{backtest}");
    let held = &report["cross_validation"][0]["by"]["gpu"]["h200"];
    let error = |of: &Value| figure(&of["throughput"], "median");
    assert!(
        held["rows"] == 12 && error(&report["after"]) < error(held) && error(held) < error(&report["before"])
    );
    assert!(
        fs::read_to_string(dir.path().join("plots/accuracy.svg")).unwrap().contains("without its layout")
    );
}

#[test]
fn a_bad_row_is_named_and_the_rest_go_on() {
    let table = format!(
        "{HEADER},tput_per_gpu\nllama70b,h20o,vllm,fp8,64,64,4,4,90\nllama70b,h200,vllm,fp8,64,64,4,4,90\nllama70b,h200,vllm,fp8,64,64,8,4,failed\n"
    );
    let files = [("t.csv", table.as_str())];
    let csv = run_with(&files, "predict --table t.csv --format csv").stdout;
    let lines: Vec<&str> = csv.lines().collect();
    assert!(
        lines[1].contains("t.csv:2: unknown GPU") && lines[2].ends_with(',') && lines[3].ends_with(','),
        "{csv}"
    );
    let report = run_with(&files, "calibrate t.csv --format json").json();
    assert!(report["rows"] == 1 && report["worst"][0]["line"] == 3 && report["dropped"][1]["line"] == 4);
    assert_says(&report["dropped"][1]["reason"], "`tput_per_gpu` is `failed`");
}

#[test]
fn unusable_input_stops_before_any_fit() {
    let table = format!("{HEADER}\nllama70b,h200,vllm,fp8,64,64,4,4\n");
    for (line, cause) in [
        ("calibrate t.csv", "t.csv:2: neither throughput nor TPOT was measured; no row"),
        ("calibrate t.csv --out c.yaml", "pass --force"),
        ("list gpus --calibration c.yaml", "c.yaml:2: "),
    ] {
        let answer = run_with(&[("t.csv", &table), ("c.yaml", "schema: 1\nbass: {}\n")], line);
        assert!(answer.status == 2 && answer.stderr.contains(cause), "{line}: {}", answer.stderr);
    }
}

#[test]
fn a_forecast_says_when_it_is_an_extrapolation() {
    let files = [("c.yaml", "schema: 1\nsource: none\nintervals: {}\nbase: {}\nfactors: {}\n")];
    for line in [
        "predict --calibration c.yaml --gpu h200 --conc 4 --isl 64 --osl 64 -- vllm serve qwen3-8b",
        "plan --calibration c.yaml --model qwen3-8b --gpu h200 --isl 64 --osl 64",
    ] {
        assert!(run_with(&files, line).stdout.contains(": this model or this GPU was never"), "{line}");
    }
    let table =
        "model,gpu,scenario,conc,tp,draft_len\nkimik3,b300,agentic,4,8,3\nkimik3,b300,agentic,4,8,30\n";
    let answer = run_with(&[("t.csv", table)], "predict --table t.csv --format json").json();
    let says = |row: usize| answer["points"][row]["extrapolation"].to_string().contains("beyond golden");
    assert_eq!((says(0), says(1)), (false, true), "{answer}");
}
