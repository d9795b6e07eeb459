//! The edges of the acceptance, topology and recipe rules, beyond their own examples.

use crate::support::{Run, assert_says, run, run_with};

const AGG: &str = "roles: {agg: {args: {tensor-parallel-size: 8}}}";

/// One multi-node agentic row and its recipe, among other files.
fn check(model: &str, framework: &str, row: &str, recipe: &str, others: &[(&str, &str)]) -> Run {
    let master = format!(
        "a:\n  model: {model}\n  model-prefix: {model}\n  runner: b300\n  framework: {framework}\n  \
         multinode: true\n  scenarios:\n    agentic-coding:\n    - search-space:\n      - {{{row}}}\n"
    );
    let recipe = format!("engine: {framework}\n{recipe}\n");
    let files = [("configs/a-master.yaml", master.as_str()), ("r.yaml", &recipe)];
    let answer = run_with(&[&files, others].concat(), "check --format json");
    assert_eq!(answer.json()["skipped"], serde_json::json!([]));
    answer
}

fn vllm(model: &str, row: &str, recipe: &str) -> Run {
    check(model, "vllm", &format!("srt-recipe: r.yaml, conc-list: [4], {row}"), recipe, &[])
}

fn forced(tokens: f64) -> String {
    format!(
        "roles: {{agg: {{env: {{TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS: {tokens}}}, args: \
         {{tensor_parallel_size: 8, speculative_config: {{decoding_type: MTP, max_draft_len: 3}}}}}}}}"
    )
}

fn launched_by(launcher: &str, recipe: &str) -> Run {
    let row =
        "conc-list: [4, 32], spec-decoding: mtp, prefill: {tp: 8, additional-settings: [CONFIG_FILE=r.yaml]}";
    check("dsv4", "trtllm", row, recipe, &[("runners/launch_b300-a.sh", launcher)])
}

#[test]
fn a_fix_quotes_the_length_as_the_engine_counts_it() {
    let found = launched_by("srtctl apply", &forced(0.7)).findings("golden-acceptance");
    assert_says(&found[0]["fix"], "to 1.49");
    assert!(launched_by("srtctl apply", &forced(2.49)).findings("golden-acceptance").is_empty());
}

#[test]
fn an_eval_job_is_judged_once_a_layout_and_after_its_launchers_edits() {
    let found = launched_by("srtctl apply", &forced(1.49)).findings("synthetic-eval");
    assert_eq!(found[0]["points"].as_array().unwrap().len(), 1);
    assert_eq!(found[0]["points"][0]["conc"], 32);
    let strips = "sed -i '/TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS/d' r.yaml\nsrtctl apply";
    assert!(launched_by(strips, &forced(1.49)).findings("synthetic-eval").is_empty());
}

#[test]
fn a_model_that_thinks_only_when_asked_must_be_asked() {
    let roles = "roles: {agg: {args: {tensor-parallel-size: 8, \
                 speculative-config: {method: eagle3, num_speculative_tokens: 3}}}}";
    let found = |client: &str| {
        vllm("minimaxm3", "spec-decoding: mtp, worker: {tp: 8}", &format!("{roles}\n{client}"))
            .findings("thinking-mode")
    };
    assert_says(&found("")[0]["fix"], "2.93");
    assert!(found("benchmark: {env: {AIPERF_EXTRA_INPUTS: 'thinking:true'}}").is_empty());
}

#[test]
fn only_an_engine_that_states_its_sampler_is_held_to_that_curve() {
    let sglang = "check --format json --gpu b300 -- SGLANG_SIMULATE_ACC_LEN=2.51 sglang serve --model-path \
                  moonshotai/Kimi-K3 --tp 8 --speculative-algorithm DSPARK --speculative-dspark-block-size 2";
    assert!(run(sglang).findings("golden-acceptance").is_empty());
    let vllm = "check --format json --gpu b300 -- vllm serve moonshotai/Kimi-K3 -tp 8 -sc.method dspark \
                -sc.num_speculative_tokens 2 -sc.rejection_sample_method synthetic -sc.synthetic_acceptance_length 2.51";
    assert_says(&run(vllm).findings("golden-acceptance")[0]["fix"], "2.45");
}

#[test]
fn data_parallel_ranks_may_be_counted_in_any_field_of_a_row() {
    let roles = "roles: {agg: {args: {tensor-parallel-size: 4, data-parallel-size: 2, enable-expert-parallel: true}}}";
    let found = |fields: &str| {
        vllm("dsv4", &format!("worker: {{{fields}, ep: 8, dp-attn: true}}"), roles).findings("topology")
    };
    for fields in ["tp: 8", "tp: 4", "tp: 4, num-worker: 2"] {
        assert!(found(fields).is_empty(), "{fields}");
    }
    assert_eq!(found("tp: 8, num-worker: 2")[0]["rule"], "worker-count");
}

#[test]
fn spread_workers_need_a_node_each() {
    let found = |spread: bool| {
        let recipe = format!(
            "resources: {{gpus_per_node: 8, spread_workers: {spread}}}\n\
             roles: {{agg: {{nodes: 1, workers: 2, gpus: 4, args: {{tensor-parallel-size: 4}}}}}}"
        );
        vllm("dsv4", "worker: {num-worker: 2, tp: 4}", &recipe).findings("node-count")
    };
    assert_says(&found(true)[0]["fix"], "to 2");
    assert!(found(false).is_empty());
}

#[test]
fn a_repeated_key_of_a_master_config_is_found_too() {
    let found = vllm("dsv4", "worker: {tp: 4, tp: 8}", AGG).findings("repeated-key");
    assert_eq!(
        (found[0]["file"].as_str(), found[0]["line"].as_u64()),
        (Some("configs/a-master.yaml"), Some(10))
    );
}

#[test]
fn a_value_that_only_the_host_knows_is_skipped_and_is_no_finding() {
    let check = |value: &str| {
        let script = format!("vllm serve Qwen/Qwen3-32B --max-num-seqs {value}\n");
        run_with(&[("s.sh", &script)], "check --format json --gpu h200 s.sh")
    };
    let unknown = check("$(nproc)");
    assert_eq!(unknown.json()["skipped"].as_array().unwrap().len(), 1);
    assert!(unknown.findings("recipe").is_empty());
    assert_eq!(check("many").findings("unreadable-value").len(), 1);
}

#[test]
fn leaving_out_a_vision_tower_that_exists_is_not_remarked_on() {
    let answer =
        run("check --format json --gpu b300 -- vllm serve moonshotai/Kimi-K3 -tp 8 --language-model-only");
    assert!(answer.findings("ignored-flag").is_empty());
}

#[test]
fn a_cache_server_sized_by_the_host_is_a_stated_guess_and_hides_no_other_finding() {
    let script = "lmcache server --l1-size-gb $(df /dev/shm) &\nvllm serve Qwen/Qwen3-32B -tp 3 \
                  --kv-transfer-config '{\"kv_connector\": \"LMCacheMPConnector\"}'\n";
    let answer = run_with(&[("s.sh", script)], "check --format json --gpu h200 s.sh");
    assert_eq!(answer.findings("refused-at-start").len(), 1);
    assert!(answer.stdout.contains("an LMCache pool of 45% of host memory"), "{}", answer.stdout);
}
