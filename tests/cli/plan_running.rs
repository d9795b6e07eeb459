//! Budgets, policies and a user's own acceptance, through the real binary.

use serde_json::Value;

use crate::support::run;

const KIMI: &str = "plan --model kimi-k3 --gpu b300 --kv-offload mooncake --format json";

fn column(options: &str, field: &str) -> Vec<f64> {
    let plan: Value = run(&format!("{KIMI} {options}")).json();
    plan["points"].as_array().unwrap().iter().map(|point| point[field].as_f64().unwrap()).collect()
}

#[test]
fn a_budget_buys_whole_runs_and_a_probe_adds_one_more() {
    // Eight GPUs for an hour and a quarter are 10 GPU-hours.
    let within = column("--gpu-hours 45", "conc");
    assert_eq!(within.len(), 4);
    let probed = column("--gpu-hours 45 --probe-cliff", "conc");
    assert_eq!(probed[..4], within);
    assert!(probed[4] > within[3]);
}

#[test]
fn drafts_that_are_seldom_accepted_are_not_made() {
    assert!(column("--acceptance 1.05@3", "draft_len").iter().all(|len| *len == 0.0));
    assert!(column("--acceptance 3.9@3", "draft_len")[0] >= 6.0);
}

#[test]
fn a_named_cluster_gives_its_own_host_memory() {
    // 3,976,192 MiB a node.
    let output = run("plan --model kimi-k3 --gpu b300-dsxe --kv-offload mooncake --why");
    assert!(output.stdout.contains("3883"), "{}", output.stdout);
}

#[test]
fn a_policy_caps_the_segment() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("policy.yaml");
    std::fs::write(&path, "schema: 1\nmost_offload_gb: 400\n").unwrap();
    let segments = column(&format!("--policy {}", path.display()), "mooncake_segment_gib");
    // 50 GB for each of eight GPUs are 46.6 GiB.
    assert_eq!(segments.into_iter().fold(0.0, f64::max), 46.0);
}
