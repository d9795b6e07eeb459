//! `predict --explain`: a reader can redo the figures from what is printed.

use std::collections::HashMap;

use regex_lite::Regex;
use serde_json::Value;

use crate::schema::assert_conforms;
use crate::support::{assert_refused, run, run_with};

const DENSE: &str = "--gpu h200 --conc 32 --isl 8192 --osl 1024 -- vllm serve Qwen/Qwen3-32B -tp 2";
const DRAFTING: &str = "--gpu b200 --conc 64 --isl 1024 --osl 1024 -- vllm serve deepseek-ai/DeepSeek-R1 -tp 8 \
    --speculative-config '{\"method\": \"mtp\", \"num_speculative_tokens\": 3}'";
const SESSIONS: &str = "--gpu h200 --conc 16 --workload agentic -- vllm serve MiniMaxAI/MiniMax-M2.5 -tp 4";
const APART: &str = "r.yaml --conc 32 --isl 1024 --osl 1024";
const RECIPE: &str = "engine: vllm\nmodel: {path: Qwen/Qwen3-32B}\nresources: {gpu_type: h200}\nroles:\n  \
    prefill:\n    args: {tensor-parallel-size: 2}\n  decode:\n    args: {tensor-parallel-size: 4}\n";

fn point(target: &str) -> Value {
    let document =
        run_with(&[("r.yaml", RECIPE)], &format!("predict --explain --format json {target}")).json();
    assert_conforms("predict", &document);
    assert!(document["points"][0]["tpot_ms"].is_number(), "{document}");
    document["points"][0].clone()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn of(value: &Value, field: &str) -> f64 {
    value[field].as_f64().unwrap_or_else(|| panic!("no `{field}` in {value}"))
}

/// Every figure, step and coefficient, by the name that formulas use.
fn names(explanation: &Value) -> HashMap<String, f64> {
    let lists = [("figures", "value"), ("steps", "ms"), ("coefficients", "value")];
    let named = lists.into_iter().flat_map(|(list, field)| {
        items(&explanation[list]).map(move |it| (it["name"].as_str().unwrap().to_owned(), of(it, field)))
    });
    named.collect()
}

#[track_caller]
fn assert_close(redone: f64, printed: f64, what: &dyn std::fmt::Display) {
    assert!((redone - printed).abs() <= 1e-4 * printed.abs() + 1e-9, "{redone} is not {printed}: {what}");
}

/// Evaluates tokens from the end of the list, up to an operator that binds less than `least`.
fn calculate(tokens: &mut Vec<&str>, names: &HashMap<String, f64>, least: u8) -> f64 {
    let mut value = match tokens.pop().unwrap() {
        "-" => -calculate(tokens, names, 3),
        function @ ("(" | "min" | "max" | "exp" | "ln" | "sqrt") => {
            if function != "(" {
                tokens.pop();
            }
            let mut values = vec![calculate(tokens, names, 1)];
            while tokens.pop() == Some(",") {
                values.push(calculate(tokens, names, 1));
            }
            match function {
                "min" => values[0].min(values[1]),
                "max" => values[0].max(values[1]),
                "exp" => values[0].exp(),
                "ln" => values[0].ln(),
                "sqrt" => values[0].sqrt(),
                _ => values[0],
            }
        }
        word => word.parse().unwrap_or_else(|_| *names.get(word).unwrap_or_else(|| panic!("no `{word}`"))),
    };
    loop {
        let (binds, apply): (u8, fn(f64, f64) -> f64) = match tokens.last().copied() {
            Some("+") => (1, |a, b| a + b),
            Some("-") => (1, |a, b| a - b),
            Some("*") => (2, |a, b| a * b),
            Some("/") => (2, |a, b| a / b),
            Some("^") => (3, f64::powf),
            _ => return value,
        };
        if binds < least {
            return value;
        }
        tokens.pop();
        value = apply(value, calculate(tokens, names, binds + 1));
    }
}

#[test]
fn the_terms_add_up_to_each_part_of_the_step() {
    for point in [DENSE, DRAFTING, SESSIONS, APART].map(point) {
        let terms = &point["explanation"]["steps"][0]["terms"];
        for (part, ms) in point["step_ms"].as_object().unwrap() {
            let sum = items(terms).filter(|term| term["part"] == *part).map(|term| of(term, "ms")).sum();
            assert_close(sum, ms.as_f64().unwrap(), part);
        }
    }
}

#[test]
fn every_term_follows_from_its_printed_fields() {
    let explanation = &point(DRAFTING)["explanation"];
    let names = names(explanation);
    let ms = |work: &Value| match work["coefficient"].as_str() {
        Some(share) => 1e3 * of(work, "amount") / (of(work, "peak_per_s") * names[share]),
        None => 0.0,
    };
    for term in items(&explanation["steps"]).flat_map(|step| items(&step["terms"])) {
        let each = match (term["latency"].as_str(), &term["wait"]) {
            (Some(latency), _) => names[latency] / 1e3,
            (None, Value::Null) => ms(&term["bytes"]).hypot(ms(&term["operations"])),
            (None, wait) => of(wait, "busy_ms").hypot(of(wait, "other_ms")) - of(wait, "busy_ms"),
        };
        assert_close(each * of(term, "count") * of(term, "scale"), of(term, "ms"), term);
    }
}

#[test]
fn a_dense_step_reads_its_half_of_the_weights_at_the_data_sheets_rate() {
    let bytes = &point(DENSE)["explanation"]["steps"][0]["terms"][0]["bytes"];
    // 32.8 billion parameters of two bytes, less 0.8 billion of input embeddings, on two GPUs.
    assert!((of(bytes, "amount") / 32e9 - 1.0).abs() < 0.02, "{bytes}");
    assert_close(4.8e12, of(bytes, "peak_per_s"), bytes);
}

#[test]
fn every_formula_gives_its_figure_and_they_end_at_the_forecast() {
    let token = Regex::new(r"[\w.]+|\S").unwrap();
    for point in [DENSE, DRAFTING, SESSIONS, APART].map(point) {
        let names = names(&point["explanation"]);
        for figure in items(&point["explanation"]["figures"]) {
            let Some(formula) = figure["formula"].as_str() else { continue };
            let mut tokens: Vec<_> = token.find_iter(formula).map(|found| found.as_str()).collect();
            tokens.reverse();
            assert_close(calculate(&mut tokens, &names, 1), of(figure, "value"), figure);
        }
        for (name, field) in [("tpot", "tpot_ms"), ("ttft", "ttft_ms"), ("throughput", "tput_per_gpu")] {
            assert_close(names[name], of(&point, field), &name);
        }
    }
}

#[test]
fn sessions_hit_and_finish_as_their_caches_and_loads_say() {
    use statrs::distribution::{ContinuousCDF, Normal};
    let point = point(SESSIONS);
    let (explanation, names) = (&point["explanation"], names(&point["explanation"]));
    let pool = &explanation["caches"][0];
    let fits = |it| Normal::standard().cdf((of(pool, "size") / of(it, "need")).ln() / names["spread"]);
    assert_close(
        items(&pool["needs"]).map(|it| of(it, "share") * fits(it)).sum(),
        of(&point, "gpu_cache_hit"),
        pool,
    );
    let rate = items(&explanation["loads"]).map(|it| of(it, "chance") * of(it, "rate")).sum();
    assert_close(rate, names["mean_rate"], &"the mean rate");
}

#[test]
fn coefficients_and_memory_follow_from_their_factors() {
    let point = point(DRAFTING);
    for it in items(&point["explanation"]["coefficients"]) {
        let scaled = |value: f64| if it["is_share"] == true { value / (1.0 - value) } else { value };
        let product: f64 = items(&it["factors"]).map(|it| of(it, "factor").powf(of(it, "power"))).product();
        assert_close(scaled(of(it, "base")) * product, scaled(of(it, "value")), it);
        assert!(it["name"] != "draft_cost" || it["used"] == true);
        assert!(it["name"] != "handoff_us" || it["used"] == false);
    }
    let graphs = items(&point["explanation"]["memory"]).filter(|it| it["part"] == "graphs");
    let gib = graphs.map(|it| of(it, "size_gib") * of(it, "coefficient")).sum();
    assert_close(gib, of(&point["workers"][0]["memory"], "graph_gib"), &"graphs");
}

#[test]
fn the_working_follows_the_usual_text_and_only_on_request() {
    let (plain, explained) = (run(&format!("predict {DENSE}")), run(&format!("predict --explain {DENSE}")));
    let working = explained.stdout.strip_prefix(plain.stdout.trim_end()).unwrap();
    for words in ["decode_step", "prefill_step", "GB / (4800 x ", "decode_step / accepted + stall"] {
        assert!(working.contains(words), "{working} lacks `{words}`");
    }
    assert!(run(&format!("predict --format json {DENSE}")).json()["points"][0].get("explanation").is_none());
    assert_refused(&run("predict --explain --table points.csv"), "cannot be used with");
    assert_refused(&run(&format!("predict --explain --format csv {DENSE}")), "no CSV form");
}
