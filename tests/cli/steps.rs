//! What offloading and exact-size graphs do to a step.

use crate::support::{run, run_with};

fn figure(name: &str, line: &str) -> f64 {
    run(&format!("predict --format json {line}")).json()["points"][0][name].as_f64().unwrap()
}

#[test]
fn offloaded_dense_weights_cross_the_host_link_in_every_step() {
    let tpot = |gib: u32| {
        figure(
            "tpot_ms",
            &format!(
                "--gpu h100 --conc 1 -- vllm serve Qwen/Qwen3-32B --max-model-len 4096 --cpu-offload-gb {gib}"
            ),
        )
    };
    // 20 GiB cannot cross PCIe 5's 64 GB/s in less than 335 ms.
    assert!(tpot(20) > 335.0 && tpot(0) < 60.0);
    assert!((tpot(40) / tpot(20) - 2.0).abs() < 0.05);
}

#[test]
fn offloaded_experts_cross_it_only_where_touched() {
    let line =
        "--gpu h100 --conc 1 -- vllm serve Qwen/Qwen3-30B-A3B --max-model-len 4096 --cpu-offload-gb 20";
    // One token touches 8 of 128 experts: 1.25 GiB, or 21 ms at the link's peak.
    assert!((21.0..80.0).contains(&figure("tpot_ms", line)));
}

#[test]
fn one_more_client_moves_throughput_little_where_only_exact_sizes_have_graphs() {
    let throughputs: Vec<f64> = (60..70)
        .map(|conc| {
            let load = format!("--gpu h200 --conc {conc} --isl 1024 --osl 256");
            figure(
                "tput_per_gpu",
                &format!("{load} -- trtllm-serve deepseek-ai/DeepSeek-R1-0528 --tp_size 8"),
            )
        })
        .collect();
    assert!(
        throughputs.windows(2).all(|pair| (0.75..1.35).contains(&(pair[1] / pair[0]))),
        "{throughputs:?}"
    );
}

#[test]
fn a_default_ladder_that_ends_below_the_usual_batch_is_reported() {
    let holes = |conc: u32| {
        let launch = "vllm serve Qwen/Qwen3-235B-A22B-FP8 -tp 4 --max-num-seqs 100";
        run(&format!("check --format json --gpu b200 --engine-version 0.28 --conc {conc} --isl 1024 --osl 2000 -- {launch}"))
            .findings("ladder-hole")
    };
    // Full graphs end at 96, the last multiple of 8 within the limit.
    assert!(holes(100)[0]["message"].as_str().unwrap().contains("97, 98, 99, 100"));
    assert!(holes(64).is_empty());
}

#[test]
fn a_tables_acceptance_length_divides_the_time_of_a_step() {
    let row = |accepted: f64| format!("dsr1,b200,1024,1024,1,8,3,{accepted}\n");
    let table =
        format!("model,gpu,isl,osl,conc,tp,draft_len,accept_len\n{}{}{}", row(1.5), row(3.0), row(4.5));
    let rows = run_with(&[("t.csv", &table)], "predict --table t.csv --format json").json()["points"].clone();
    let tpot = |row: usize| rows[row]["tpot_ms"].as_f64().unwrap();
    assert!((tpot(0) / tpot(1) - 2.0).abs() < 0.01);
    assert!(rows[2]["error"].as_str().unwrap().contains("from 1 to 4"));
}

#[test]
fn uniform_routing_touches_more_experts_than_real_routing() {
    let tpot = |variable: &str| {
        figure(
            "tpot_ms",
            &format!("--gpu h200 --conc 16 --isl 64 --osl 512 -- {variable} vllm serve Qwen/Qwen3-30B-A3B"),
        )
    };
    assert!(tpot("VLLM_MOE_ROUTING_SIMULATION_STRATEGY=uniform_random") > 1.1 * tpot(""));
}

#[test]
fn states_set_aside_for_the_batch_limit_serve_all_of_it() {
    let launch = "trtllm-serve qwen3.5-397b --tp_size 8 --max_batch_size 2 --max_seq_len 4096";
    let point = &run(&format!("predict --format json --gpu b200 --conc 2 --isl 1024 --osl 1024 -- {launch}"))
        .json()["points"][0];
    assert!(point["batch"].as_f64().unwrap() > 1.9, "{point}");
}
