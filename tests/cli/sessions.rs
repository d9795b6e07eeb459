//! Laws of the agentic forecast.

use serde_json::Value;

use crate::support::run_with;

/// The forecasts of rows that end in `conc,kv_offload,dram_gb`.
fn forecasts(stack: &str, rows: impl Iterator<Item = String>) -> Vec<Value> {
    let rows: String = rows.map(|row| format!("agentic,{stack},{row}\n")).collect();
    let table = format!("scenario,model,gpu,framework,tp,spec_method,conc,kv_offload,dram_gb\n{rows}");
    let answer = run_with(&[("t.csv", &table)], "predict --table t.csv --format json").json();
    answer["points"].as_array().unwrap().clone()
}

fn column(forecasts: &[Value], name: &str) -> Vec<f64> {
    forecasts.iter().map(|forecast| forecast[name].as_f64().unwrap()).collect()
}

const STACKS: [&str; 3] =
    ["glm5.2,b300,sglang,8,mtp", "kimik3,b300,vllm,8,none", "dsv41flash,h200,vllm,4,mtp"];

#[test]
fn one_more_session_moves_throughput_by_little_even_on_the_cliff() {
    for stack in STACKS {
        let all = forecasts(stack, (24..400).map(|conc| format!("{conc},0,")));
        assert!(*column(&all, "gpu_cache_hit").last().unwrap() < 0.3, "{stack} never reaches the cliff");
        for (conc, pair) in (24..).zip(column(&all, "tput_per_gpu").windows(2)) {
            // A tenth more sessions may halve it, and no more.
            let elasticity = (pair[1] / pair[0]).ln() * f64::from(conc);
            assert!((-10.0..2.0).contains(&elasticity), "{stack} at {conc}: {pair:?}");
        }
    }
}

#[test]
fn a_larger_host_tier_never_makes_a_forecast_worse() {
    for stack in STACKS {
        let sizes = (6..60).map(|hundreds| format!("96,1,{hundreds}00"));
        let throughputs = column(&forecasts(stack, sizes), "tput_per_gpu");
        assert!(throughputs.windows(2).all(|pair| pair[1] > 0.999 * pair[0]), "{stack}: {throughputs:?}");
        assert!(throughputs[throughputs.len() - 1] > throughputs[0], "{stack}");
    }
}

#[test]
fn a_larger_gpu_pool_never_makes_a_forecast_worse() {
    let throughput = |gib: u32| {
        let launch = format!("vllm serve deepseek-r1 -tp 8 --kv-cache-memory-bytes {}", u64::from(gib) << 30);
        let line = format!("predict --format json --gpu b300 --workload agentic --conc 24 -- {launch}");
        run_with(&[], &line).json()["points"][0]["tput_per_gpu"].as_f64().unwrap()
    };
    let throughputs: Vec<f64> = (20..=160).step_by(10).map(throughput).collect();
    assert!(throughputs.windows(2).all(|pair| pair[1] > 0.999 * pair[0]), "{throughputs:?}");
    assert!(throughputs[14] > 2.0 * throughputs[0], "{throughputs:?}");
}

#[test]
fn sessions_that_lose_every_prefix_still_hit_what_they_share() {
    let lost = &forecasts(STACKS[0], ["2000,0,".to_owned()].into_iter())[0];
    assert!((0.1..0.15).contains(&lost["gpu_cache_hit"].as_f64().unwrap()), "{lost}");
}

#[test]
fn the_interval_is_wider_on_the_cliff_than_before_it() {
    let both = forecasts(STACKS[0], ["2,0,", "48,0,"].into_iter().map(String::from));
    let width = |row: usize| column(&both, "tput_high")[row] / column(&both, "tput_per_gpu")[row];
    assert!(width(1) > 1.5 * width(0));
}
