//! Schedules, kernels and cache policies.

use super::*;

fn read_on(version: &str, command: &str) -> Worker {
    worker("b200", version, &parse(command))
}

#[test]
fn vllm_heeds_a_prefill_interval_without_dp_only_from_0_35() {
    let interval = |version, layout| {
        let command = format!("vllm serve dsr1 {layout} --prefill-schedule-interval 8");
        read_on(version, &command).scheduling.prefill_interval
    };
    assert_eq!(
        [interval("0.30", "-tp 8"), interval("0.30", "-dp 8"), interval("0.35", "-tp 8")],
        [1.0, 8.0, 8.0]
    );
}

#[test]
fn sglang_overlaps_drafts_only_with_spec_v2() {
    let mut launch = parse("sglang serve --model-path dsr1 --tp 8 --speculative-algorithm EAGLE");
    let overlaps = |version, launch: &Launch| worker("b200", version, launch).scheduling.overlaps;
    assert!(!overlaps("0.5.10", &launch) && overlaps("0.5.12", &launch));
    launch.env.insert("SGLANG_ENABLE_SPEC_V2".into(), Word::new("1", &launch.at));
    assert!(overlaps("0.5.10", &launch));
}

#[test]
fn sglangs_continuous_steps_change_nothing() {
    let flags = "--num-continuous-decode-steps 40 --scheduler-recv-interval 10";
    let read = read_on("0.5.17", &format!("sglang serve --model-path dsr1 --tp 8 {flags}"));
    assert_eq!((read.scheduling.prefill_interval, read.unread.len()), (10.0, 0));
}

#[test]
fn trtllm_balances_only_dp_ranks() {
    let balance = r#"trtllm-serve dsr1 --tp_size 8 --attention_dp_config {"enable_balance":true}"#;
    assert_eq!(read_on("", balance).scheduling.rank_wait, 0.0);
    let ranks = read_on("", &format!("{balance} --enable_attention_dp")).scheduling;
    assert_eq!((ranks.rank_wait, ranks.prefill_interval), (50.0, 10.0));
}

#[test]
fn one_backend_has_one_name_in_every_engine() {
    for command in [
        "vllm serve dsr1 --moe-backend flashinfer-trtllm",
        "sglang serve --model-path dsr1 --moe-runner-backend flashinfer_trtllm_routed",
        r#"trtllm-serve dsr1 --moe_config {"backend":"TRTLLM"}"#,
    ] {
        assert_eq!(read_on("", command).kernels.experts.as_deref(), Some("trtllm"), "{command}");
    }
    assert_eq!(read_on("", "vllm serve dsr1 --moe-backend auto").kernels.experts, None);
}

#[test]
fn vllm_keeps_every_window_before_0_29_and_then_only_the_last() {
    let interval = |version| read_on(version, "vllm serve dsv4 -tp 8").cache.checkpoint_interval;
    assert_eq!([interval("0.28"), interval("0.29")], [Some(256), None]);
}

#[test]
fn a_hybrids_block_holds_as_much_as_a_state() {
    // At TP8 a state takes 9,216 + 524,288 bytes and a token 1,024: 521 tokens, rounded up to 16.
    let hybrid = "vllm serve qwen3.5 -tp 8 --kv-cache-dtype bfloat16";
    assert_eq!(read_on("0.30", hybrid).cache.hit_granularity, 528);
    assert_eq!(read_on("0.30", &format!("{hybrid} --prefix-match-unit 16")).cache.hit_granularity, 16);
}

#[test]
fn hicache_holds_copies_unless_it_writes_back() {
    let pool = "sglang serve --model-path dsr1 --tp 8 --enable-hierarchical-cache";
    assert!(!read_on("0.5.17", pool).host_pools[0].writes_back);
    assert!(
        read_on("0.5.17", &format!("{pool} --hicache-write-policy write_back")).host_pools[0].writes_back
    );
}

#[test]
fn deepseek_v4s_block_is_a_padded_page_of_each_kind_for_each_tuple() {
    // Pages of 64 entries, 64 index keys and 2 entries, each rounded up to 576 bytes.
    let block = read_on("0.26", "vllm serve dsv4 -dp 8 --kv-cache-dtype fp8").cache.shared_block;
    assert_eq!(block.map(|bytes| bytes.0), Some(31.0 * (37_440.0 + 8_640.0 + 1_728.0)));
}
