//! A calibration that an earlier release wrote keeps its meaning.

use crate::support::{assert_refused, run_with};

const SCHEMA_1: &str = "\
schema: 1
source: a test
intervals:
  new_model_or_gpu: {aggregated: 1.3, disaggregated: 1.6}
base: {dense_bandwidth: 0.8, expert_bandwidth: 0.7, kv_bandwidth: 0.7, dense_compute: 0.6, expert_compute: 0.4,
  attention_compute: 0.5, link_efficiency: 0.5, expert_spread: 0.8, usable_pool: 0.9, random_acceptance: 0.6, draft_skew: 0.9,
  software_efficiency: 0.8, busy_share: 0.95, layer_us: 40, layer_growth: 0.4, routing_us: 10, half_speed_width: 120,
  collective_us: 9, dispatch_us: 25, sequence_us: 5, piecewise_us: 100, eager_us: 300, prefill_us: 2000, prompt_us: 3000,
  admission_steps: 2, request_us: 10000, ingest_us: 1000, handoff_us: 100000, expert_imbalance: 0.3, rank_imbalance: 0.3,
  bunching: 4, rank_bunching: 7, queueing: 0.6, draft_cost: 1.2}
factors:
  engine=sglang: {layer_us: 1.5, expert_bandwidth: 0.5}
  vendor=amd: {collective_us: 2}
";

const TABLE: &str = "\
model,gpu,framework,precision,isl,osl,conc,tp,ep,dp_attn,draft_len,date
llama70b,h200,vllm,fp8,1024,1024,16,4,1,0,,
dsr1,b200,sglang,fp4,8192,1024,256,8,8,1,,2026-10-01
dsr1,mi355x,sglang,fp8,1024,1024,8,8,1,0,3,2025-10-01
dsr1,h100,vllm,fp8,1024,1024,32,16,1,0,,
";

/// What release 0.1.0 printed for that table and calibration.
const RELEASED: [(&str, [f64; 4]); 5] = [
    ("tput_per_gpu", [545.653, 3149.479, 159.566, 115.642]),
    ("tput_low", [419.733, 2422.676, 122.743, 88.955]),
    ("tpot_ms", [13.849, 85.845, 10.663, 32.657]),
    ("tpot_p90_ms", [14.031, 95.688, 11.941, 33.386]),
    ("ttft_ms", [112.000, 610.736, 124.603, 223.803]),
];

fn assert_as_released(calibration: &str, rows: std::ops::Range<usize>) {
    let files = [("c.yaml", calibration), ("t.csv", TABLE)];
    let answer = run_with(&files, "predict --table t.csv --calibration c.yaml --format json").json();
    for (name, released) in RELEASED {
        for row in rows.clone() {
            let now = answer["points"][row][name].as_f64().unwrap();
            assert!((now / released[row] - 1.0).abs() < 0.002, "{name} of row {row}: {now}");
        }
    }
}

#[test]
fn schema_1_gives_the_forecasts_that_it_gave_then() {
    assert_as_released(SCHEMA_1, 0..4);
}

#[test]
fn a_fit_on_top_of_it_is_written_in_the_new_schema_and_moves_no_other_stack() {
    let folder = tempfile::TempDir::new().unwrap();
    let out = folder.path().join("new.yaml");
    let results = "model,gpu,precision,isl,osl,conc,tp,tput_per_gpu\nllama70b,h200,fp8,1024,1024,16,4,400\n";
    let line = format!("calibrate r.csv --calibration c.yaml --out {}", out.display());
    assert_eq!(run_with(&[("c.yaml", SCHEMA_1), ("r.csv", results)], &line).status, 0);
    let written = std::fs::read_to_string(out).unwrap();
    assert!(written.contains("\nschema: 2\n"));
    assert_as_released(&written, 1..4);
}

#[test]
fn a_later_schema_is_refused_by_its_number() {
    let later = SCHEMA_1.replace("schema: 1", "schema: 3");
    assert_refused(&run_with(&[("c.yaml", &later)], "list gpus --calibration c.yaml"), "c.yaml:1: schema 3");
}
