use crate::support::{run, run_with};

#[test]
fn the_ledger_adds_up_and_the_forecast_is_inside_its_interval() {
    let answer =
        run("predict --format json --gpu h200 --conc 8 --isl 1024 --osl 256 -- vllm serve Qwen/Qwen3-32B")
            .json();
    let point = &answer["points"][0];
    let gib = |term: &str| point["workers"][0]["memory"][format!("{term}_gib")].as_f64().unwrap();
    let terms = ["weights", "activations", "runtime", "graph", "kv", "context", "late", "headroom"];
    assert!((terms.map(gib).iter().sum::<f64>() - gib("total")).abs() < 1e-6);
    let [low, tput, high] = ["tput_low", "tput_per_gpu", "tput_high"].map(|key| point[key].as_f64().unwrap());
    assert!(0.0 < low && low < tput && tput < high);
}

#[test]
fn a_ladder_needs_no_model_and_fails_when_the_engine_would() {
    let line = "ladder --format json --gpu h100 -- vllm serve --max-num-seqs 4 --cudagraph-capture-sizes 1 4";
    let answer = run(line).json();
    let third = &answer["points"][0]["workers"][0]["dispatch"][2];
    assert_eq!((third["padded"].as_u64(), third["step_ms"].as_f64()), (Some(4), None));
    assert_eq!(run(&format!("{line} --max-cudagraph-capture-size 8")).status, 1);
}

#[test]
fn a_tighter_budget_of_graphs_loses_more_time_and_is_kept() {
    let best = |budget: &str| {
        let launch = "--gpu b200 --conc 48 -- vllm serve openai/gpt-oss-120b --max-num-seqs 64";
        run(&format!("ladder --format json {budget} {launch}")).json()["points"][0]["workers"][0]["best"]
            .clone()
    };
    let (few, many) = (best("--graphs 2"), best("--graphs 20"));
    assert_eq!((few["sizes"].as_array().unwrap().len(), few["sizes"][1].as_u64()), (2, Some(64)));
    assert!(few["loss"].as_f64() > many["loss"].as_f64());
    let between = (few["memory_gib"].as_f64().unwrap() + many["memory_gib"].as_f64().unwrap()) / 2.0;
    let within = best(&format!("--graph-memory {between:.3}GiB"));
    assert!((3..20).contains(&within["sizes"].as_array().unwrap().len()));
    assert!(best("--graph-memory 1MiB").is_null());
}

#[test]
fn unusable_input_exits_with_two_and_names_the_cause() {
    for (line, cause) in [
        ("check --gpu b30 -- vllm serve kimi-k3", "the nearest is `b300`"),
        ("predict --gpu b300 -- vllm serve kimi-k4", "unknown model `kimi-k4`"),
        ("predict --gpu b300 --conc 4000000000 -- vllm serve kimi-k3", "not in 1..=131072"),
        ("check --gpu b300 -- vllm serve kimi-k3 -tp 1024 -dp 1024 -pp 1024", "GPUs; at most"),
        ("explain ladder-hol", "the nearest is `ladder-hole`"),
        ("points absent.yaml", "does not exist"),
    ] {
        let answer = run(line);
        assert_eq!((answer.status, answer.stdout.as_str()), (2, ""), "{line}");
        assert!(answer.stderr.contains(cause), "{line}: {}", answer.stderr);
    }
}

#[test]
fn recipe_text_stays_text() {
    let files =
        [("=r.yaml", "engine: {type: vllm}\nroles: {agg: {args: {served-model-name: \"a\\e[2Jb\"}}}\n")];
    assert!(run_with(&files, "points =r.yaml").stdout.contains(r"a\u{1b}[2Jb"));
    assert!(run_with(&files, "points --format csv =r.yaml").stdout.contains(",'=r.yaml"));
}
