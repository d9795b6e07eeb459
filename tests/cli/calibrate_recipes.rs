//! What `calibrate` learns from recipes, dates and step times.

use serde_json::Value;

use crate::repository::Repository;
use crate::support::{RECIPE, assert_refused, assert_says, master, run_with};

const HEADER: &str = "model,gpu,isl,osl,conc,tp,config,rev,tput_per_gpu";

/// Its first commit runs at most two requests at once.
fn checkout() -> Repository {
    let recipe = format!("{RECIPE}      max-num-seqs: 2\n");
    let repository =
        Repository::new(&[("configs/a-master.yaml", &master("capped", 1, 16)), ("r.yaml", &recipe)]);
    repository.edit("r.yaml", "seqs: 2", "seqs: 64");
    repository.commit();
    repository
}

fn median(report: &Value, when: &str) -> f64 {
    report[when]["throughput"]["median"].as_f64().unwrap()
}

#[test]
fn a_row_is_fitted_as_the_recipe_of_its_own_commit() {
    let repository = checkout();
    let points = repository.run("predict . --rev main~1 --format json").json()["points"].clone();
    let row = |it: &Value| {
        format!("qwen3-32b,h200,1024,1024,{},2,capped,main~1,{}\n", it["conc"], it["tput_per_gpu"])
    };
    let rows: String = points.as_array().unwrap().iter().map(row).collect();
    repository
        .write("results.csv", &format!("{HEADER}\n{rows}qwen3-32b,h200,1024,1024,99,2,capped,main~1,300\n"));

    let report = repository.run("calibrate results.csv --checkout . --format json").json();
    assert!(report["with_recipe"] == 16 && median(&report, "before") < 1e-6, "{report}");
    assert_says(&report["without_recipe"][0]["reason"], "no such point");
    // Without its flags, the cap looks like a slow engine.
    assert!(median(&repository.run("calibrate results.csv --format json").json(), "before") > 1.0);
}

#[test]
fn a_checkout_that_has_none_of_the_recipes_is_an_error() {
    let repository = checkout();
    repository.write("results.csv", &format!("{HEADER}\nqwen3-32b,h200,1024,1024,4,2,caped,main,300\n"));
    assert_refused(&repository.run("calibrate results.csv --checkout ."), "results.csv:2: unknown config");
}

#[test]
fn a_trend_applies_by_the_month_and_only_within_the_models_results() {
    let calibration = "schema: 2\nsource: a test\nintervals: {}\nbase: {software_efficiency: 0.5}\n\
        factors:\n  per=month: {software_efficiency: 2}\n\
        periods:\n  model=qwen3-32b: {first: 2026-01-10, median: 2026-02-10, last: 2026-04-10}\n";
    let dates = ["2025-06-01", "2026-01-10", "", "2026-04-10", "2027-01-01", "yesterday"];
    let rows: String = dates.iter().map(|date| format!("qwen3-32b,h200,64,1024,1,1,{date}\n")).collect();
    let files = [("c.yaml", calibration), ("t.csv", &format!("model,gpu,isl,osl,conc,tp,date\n{rows}"))];
    let answer = run_with(&files, "predict --table t.csv --calibration c.yaml --format json").json();
    let tpot = |row: usize| answer["points"][row]["tpot_ms"].as_f64().unwrap();
    // Odds of 1/2, 1 and 4 are efficiencies of 1/3, 1/2 and 4/5.
    for (row, efficiency) in [1.0 / 3.0, 1.0 / 3.0, 0.5, 0.8, 0.8].into_iter().enumerate() {
        assert!((tpot(row) * efficiency / (tpot(2) * 0.5) - 1.0).abs() < 1e-6, "row {row}");
    }
    assert_says(&answer["points"][5]["error"], "t.csv:7: `date` is `yesterday`");
}

#[test]
fn step_times_mend_the_steps_of_their_stack() {
    let row = |seqs: u32, ms: f64| {
        format!("qwen3-32b,b200,{seqs},1000,{ms},vllm serve qwen3-32b --max-num-seqs 64\n")
    };
    let table =
        format!("model,gpu,seqs,context,step_ms,command\n{}{}{}", row(1, 21.0), row(8, 22.0), row(32, 25.0));
    let report = run_with(&[("steps.csv", &table)], "calibrate steps.csv --format json").json();
    assert!(report["rows"] == 3 && report["stages"]["step"]["p90"].as_f64().unwrap() < 0.05, "{report}");
    let beyond = format!("{table}{}", row(65, 30.0));
    assert_refused(
        &run_with(&[("steps.csv", &beyond)], "calibrate steps.csv"),
        "steps.csv:5: the launch runs at most 64",
    );
}

#[test]
fn the_built_in_calibration_repeats_the_measured_step_times() {
    let evidence = concat!(env!("CARGO_MANIFEST_DIR"), "/data/evidence");
    let line = format!("calibrate {evidence}/steps.csv --catalog {evidence}/models --format json");
    let before = &run_with(&[], &line).json()["stages_before"]["step"];
    assert!(before["rows"] == 198 && before["median"].as_f64().unwrap() < 0.05, "{before}");
}
