//! `plan`, through the real binary.

use serde_json::Value;

use crate::support::run;

const KIMI: &str = "plan --model kimi-k3 --gpu b300 --workload agentic --kv-offload mooncake";

fn json(line: &str) -> Value {
    run(&format!("{line} --format json")).json()
}

fn points(plan: &Value) -> &Vec<Value> {
    plan["points"].as_array().unwrap()
}

#[test]
fn the_main_plan_fits_on_one_screen() {
    let output = run(KIMI);
    assert_eq!(output.status, 0);
    assert!(output.stdout.lines().count() <= 36, "{}", output.stdout);
    assert!(output.stdout.lines().all(|line| line.chars().count() <= 120), "{}", output.stdout);
}

#[test]
fn every_ladder_holds_its_fullest_batch() {
    let plan = json(KIMI);
    assert!(points(&plan).len() >= 6);
    for point in points(&plan) {
        let fullest = point["max_num_seqs"].as_u64().unwrap() * (point["draft_len"].as_u64().unwrap() + 1);
        assert!(point["capture_sizes"].as_array().unwrap().contains(&fullest.into()));
        assert!(8.0 * (point["mooncake_segment_gib"].as_f64().unwrap() + 4.0) <= 2895.0 - 200.0);
    }
}

#[test]
fn written_recipes_pass_check_and_repeat_the_plans_forecast() {
    let dir = tempfile::tempdir().unwrap();
    let out = dir.path().to_str().unwrap();
    let write = format!("{KIMI} --out {out}");
    let plan = json(&write);
    let (check, predict) = (json(&format!("check {out}")), json(&format!("predict {out}")));
    assert_eq!(check["checked"].as_array().unwrap().len(), points(&plan).len());
    assert!(
        check["findings"].as_array().unwrap().iter().all(|finding| finding["severity"] == "note"),
        "{check}"
    );
    for planned in points(&plan) {
        let tput = planned["tput_per_gpu"].as_f64().unwrap();
        let repeats = |read: &Value| {
            read["conc"] == planned["conc"]
                && (read["tput_per_gpu"].as_f64().unwrap() / tput - 1.0).abs() < 1e-3
        };
        assert!(points(&predict).iter().any(repeats), "{planned}");
    }
    let again = run(&write);
    assert!(again.status == 2 && again.stderr.contains("--force"));
}

#[test]
fn a_rule_of_thumb_replaces_the_step_costs() {
    let plan = json(&format!("{KIMI} --rule-of-thumb m=1,f=0.1"));
    let drafts = points(&plan)[0]["drafts"].as_array().unwrap();
    let speedup = |len: u32| {
        drafts.iter().find(|option| option["draft_len"] == len).unwrap()["speedup"].as_f64().unwrap()
    };
    // 2.51 / 2.1, 3.00 / 3.1 and 3.84 / 7.1.
    assert_eq!([2, 3, 7].map(|len| format!("{:.2}", speedup(len))), ["1.20", "0.97", "0.54"]);
    assert_eq!(points(&plan)[0]["draft_len"], 1);
}

#[test]
fn a_model_that_fits_no_layout_says_what_is_short() {
    let output = run("plan --model kimi-k3 --gpu h100");
    assert_eq!(output.status, 1);
    assert!(output.stdout.contains("of a GPU's 79.2 GiB"), "{}", output.stdout);
}

#[test]
fn a_misspelt_model_gets_the_nearest_name() {
    let output = run("plan --model kimmi-k3 --gpu b300");
    assert!(output.status == 2 && output.stderr.contains("`kimi-k3`"), "{}", output.stderr);
}

#[test]
fn each_figure_is_drawn_in_both_formats() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(run(&format!("{KIMI} --plots {}", dir.path().display())).status, 0);
    for name in ["frontier", "draft-speedup", "memory-ledger", "padding"] {
        assert!(std::fs::read_to_string(dir.path().join(format!("{name}.svg"))).unwrap().contains("kimi-k3"));
        assert!(std::fs::read(dir.path().join(format!("{name}.png"))).unwrap().starts_with(b"\x89PNG"));
    }
}
