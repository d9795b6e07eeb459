//! `--results`: going by the first results, and what to run next.

use serde_json::Value;

use crate::schema::assert_conforms;
use crate::support::{RECIPE, Run, assert_refused, assert_says, master, run_with};

const COLUMNS: &str = "model,gpu,isl,osl,conc,tp,tput_per_gpu,tpot_ms\n";

/// On a sweep of the concurrencies from 1 to 8.
fn on_sweep(command: &str, rows: &str) -> Run {
    let (master, results) = (master("k", 1, 8), format!("{COLUMNS}{rows}"));
    let files = [("configs/a-master.yaml", &*master), ("r.yaml", RECIPE), ("rows.csv", &*results)];
    run_with(&files, &format!("{command} . --config k --format json"))
}

fn figure(document: &Value, point: usize, name: &str) -> f64 {
    document["points"][point][name].as_f64().unwrap()
}

/// The row of a point, as a build that is half as fast again would give it.
fn faster(before: &Value, point: usize) -> String {
    let (tput, tpot) = (figure(before, point, "tput_per_gpu") * 1.5, figure(before, point, "tpot_ms") / 1.5);
    format!("qwen3-32b,h200,1024,1024,{},2,{tput},{tpot}\n", point + 1)
}

#[test]
fn a_measured_point_shows_its_row_and_its_neighbours_follow_with_narrower_intervals() {
    let before = on_sweep("predict", "").json();
    let after = on_sweep("predict --results rows.csv", &faster(&before, 6)).json();
    assert_conforms("predict", &after);
    let gain = |point| figure(&after, point, "tput_per_gpu") / figure(&before, point, "tput_per_gpu");
    assert!((gain(6) - 1.5).abs() < 1e-9 && (gain(7) - 1.5).abs() < 0.03 && (gain(0) - 1.5).abs() < 0.1);
    assert!(after["points"][6]["measured"] == true && after["points"][7]["measured"] == false);
    assert_eq!(after["results"]["joined"], 1);
    let width = |of: &Value, point| figure(of, point, "tput_high") / figure(of, point, "tput_low");
    assert!(width(&after, 7) < width(&after, 2) && width(&after, 2) < width(&before, 2));

    let edited = on_sweep("predict --results rows.csv --set max-num-seqs=4", &faster(&before, 6)).json();
    assert_eq!(edited["points"][6]["measured"], false);
}

#[test]
fn a_new_plan_goes_by_results_too() {
    let (master, rows) = (master("k", 1, 8), format!("{COLUMNS}qwen3-32b,h200,1024,1024,4,2,900,4\n"));
    let files = [("configs/a-master.yaml", &*master), ("r.yaml", RECIPE), ("rows.csv", &*rows)];
    let plan = |options: &str| {
        let load = "--model qwen3-32b --gpu h200 --isl 1024 --osl 1024 --tp 2 --conc 8";
        run_with(&files, &format!("plan {load} {options} --format json")).json()
    };
    assert!(
        figure(&plan("--results rows.csv"), 0, "tput_per_gpu") > 2.0 * figure(&plan(""), 0, "tput_per_gpu")
    );
}

#[test]
fn every_row_is_joined_fitted_without_flags_or_listed() {
    let rows = "qwen3-32b,h200,1024,1024,4,2,300,13\nqwen3-32b,h200,1024,1024,4,2,310,13\n\
                qwen3-32b,h200,1024,1024,4,4,200,10\nqwen3-32b,b200,1024,1024,4,2,400,10\n";
    let answer = on_sweep("predict --results rows.csv", rows).json();
    let results = &answer["results"];
    assert!(results["joined"] == 1 && results["flagless"] == 1, "{results}");
    assert_says(&results["unused"][0]["reason"], "rows.csv:5");
    assert_says(&results["unused"][1]["reason"], "a later row");
    assert_eq!(figure(&answer, 3, "tput_per_gpu"), 310.0);
    assert_refused(&on_sweep("predict --results rows.csv", ""), "rows.csv");
}

#[test]
fn a_launch_that_ran_gets_no_memory_or_cliff_warning() {
    let rows = "model,gpu,scenario,conc,tp,tput_per_gpu,tpot_ms\nkimi-k3,b300,agentic,64,8,9000,40\n";
    let warnings = |results: &str| {
        let launch =
            "vllm serve moonshotai/Kimi-K3 -tp 8 --gpu-memory-utilization 0.985 --enable-prefix-caching";
        let load = "--gpu b300 --engine-version 0.27 --workload agentic --conc 64";
        let run =
            run_with(&[("rows.csv", rows)], &format!("check --format json {results} {load} -- {launch}"));
        ["gpu-headroom", "cache-cliff"].map(|rule| run.findings(rule).len())
    };
    assert_eq!((warnings(""), warnings("--results rows.csv")), ([1, 1], [0, 0]));
}

#[test]
fn measured_hit_rates_move_the_cliff() {
    let table = "model,gpu,scenario,conc,tp\nkimi-k3,b300,agentic,20,8\n";
    let hit_given = |hit: f64| {
        let rows = format!(
            "model,gpu,scenario,conc,tp,tput_per_gpu,gpu_cache_hit\nkimi-k3,b300,agentic,16,8,5000,{hit}\n"
        );
        let files = [("table.csv", table), ("rows.csv", &*rows)];
        figure(
            &run_with(&files, "predict --table table.csv --results rows.csv --format json").json(),
            0,
            "gpu_cache_hit",
        )
    };
    assert!(hit_given(0.2) < 0.3 && hit_given(0.92) > 0.6, "{} {}", hit_given(0.2), hit_given(0.92));
}

#[test]
fn measured_acceptance_replaces_the_curve() {
    let rows = "model,gpu,framework,isl,osl,conc,tp,spec_method,draft_len,accept_len,tput_per_gpu\n\
                deepseek-ai/DeepSeek-R1-0528,h200,vllm,1024,1024,4,8,mtp,2,1.3,100\n";
    let line = "predict --format json --results rows.csv --gpu h200 --conc 16 --isl 1024 --osl 1024 -- vllm serve \
                deepseek-ai/DeepSeek-R1-0528 -tp 8 --max-model-len 4096 \
                --speculative-config '{\"method\":\"mtp\",\"num_speculative_tokens\":2}'";
    assert_eq!(figure(&run_with(&[("rows.csv", rows)], line).json(), 0, "acceptance_length"), 1.3);
}

#[test]
fn a_row_that_ran_at_the_golden_acceptance_leaves_the_curve_alone() {
    let rows = "model,gpu,scenario,conc,tp,spec_method,draft_len,accept_len,tput_per_gpu\n\
                kimi-k3,b300,agentic,4,8,mtp,7,3.84,3000\n";
    let line = "plan --model kimi-k3 --gpu b300 --conc 8 --draft-len 3 --results rows.csv --why";
    let words = run_with(&[("rows.csv", rows)], line).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("a step gains 3.00 tokens") && words.contains("1 fitted"), "{words}");
}

#[test]
fn the_point_that_measured_better_is_kept() {
    let rows = "qwen3-32b,h200,1024,1024,2,2,400,5\nqwen3-32b,h200,1024,1024,3,2,200,15\n";
    let review = on_sweep("plan --results rows.csv", rows).json();
    assert!(review["points"][1]["drop"] == false && review["points"][2]["drop"] == true, "{review}");
}

#[test]
fn the_next_runs_are_unmeasured_and_within_the_budget() {
    let before = on_sweep("predict", "").json();
    let rows = faster(&before, 0) + &faster(&before, 7);
    let next = |budget: &str| {
        let review = on_sweep(&format!("plan --results rows.csv {budget}"), &rows).json();
        assert_conforms("plan", &review);
        review["next"].as_array().unwrap().clone()
    };
    let two = next("--points 2");
    assert!(two.len() == 2 && two.iter().all(|run| run["conc"] != 1 && run["conc"] != 8));
    // So light a load gains most by doubling.
    assert!(two[0]["conc"] == 16 && two[0]["is_new"] == true, "{two:?}");
    let hours: f64 = next("--gpu-hours 1").iter().map(|run| run["gpu_hours"].as_f64().unwrap()).sum();
    assert!(hours > 0.0 && hours <= 1.0 && next("--gpu-hours 0.01").is_empty());
    assert_refused(&on_sweep("plan --points 2", ""), "--results");
}

#[test]
fn a_staged_plan_leaves_out_its_probes() {
    let line =
        "plan --model qwen3-32b --gpu h200 --isl 1024 --osl 1024 --tp 2 --dp 1 --points 3 --format json";
    let concs = |plan: &Value| Vec::from_iter((0..3).map(|point| figure(plan, point, "conc")));
    let probes = run_with(&[], line).json();
    let row = |point| {
        let [conc, tput, tpot] = ["conc", "tput_per_gpu", "tpot_ms"].map(|name| figure(&probes, point, name));
        format!("qwen3-32b,h200,1024,1024,{conc},2,{tput},{tpot}\n")
    };
    let rows = COLUMNS.to_owned() + &String::from_iter((0..3).map(row));
    let rest = run_with(&[("rows.csv", &rows)], &format!("{line} --results rows.csv")).json();
    assert!(concs(&rest).iter().all(|conc| !concs(&probes).contains(conc)), "{rest}");
}
