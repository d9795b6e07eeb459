//! The library answers what the binary prints.

use std::fs;

use serde::Serialize;
use serde_json::Value;
use sweepcast::{
    CalibrateOptions, ImportOptions, LadderOptions, Launch, PlanOptions, ReportOptions, Severity,
    SimulateOptions, Starts, Sweepcast, Target,
};

use crate::repository::{MASTER, MASTER_PATH, RECIPE, Repository};
use crate::schema::assert_conforms;
use crate::support::run;

const LAUNCH: &str = "vllm serve Qwen/Qwen3-32B -tp 2 --max-num-seqs 8 --gpu-memory-utilization 0.99";
const TABLE: &str = "model,gpu,isl,osl,conc,tp,tput_per_gpu,tpot_ms\n\
    qwen3-32b,h200,256,64,4,2,400,20\nqwen3-32b,h200,256,64,8,2,700,22\nno-such,h200,256,64,4,2,400,20\n";

fn checkout() -> Repository {
    let repository = Repository::new(&[(MASTER_PATH, MASTER), ("recipe.yaml", RECIPE), ("table.csv", TABLE)]);
    repository.commit();
    repository
}

/// Also holds the output against its command's schema.
#[track_caller]
fn assert_prints(repository: &Repository, line: &str, document: impl Serialize) {
    let (command, rest) = line.split_once(' ').unwrap();
    let printed = repository.run(&format!("{command} --format json {rest}")).json();
    assert_eq!(printed, serde_json::to_value(document).unwrap(), "{line}");
    assert_conforms(command, &printed);
}

#[test]
fn a_checkouts_ladders_are_streamed_as_the_whole_document() {
    let (sweepcast, repository) = (Sweepcast::new().unwrap(), checkout());
    let mut target = Target::path(repository.path());
    target.set = vec!["max-num-seqs=4".into()];
    let mut streamed = Vec::new();
    sweepcast.write_ladder(&target, &LadderOptions::default(), &mut streamed).unwrap();
    let whole = sweepcast.ladder(&target, &LadderOptions::default()).unwrap();
    assert!(whole.points.len() > 1 && whole.before.is_some());
    assert_eq!(serde_json::from_slice::<Value>(&streamed).unwrap(), value(whole));
}

#[test]
fn a_launch_and_its_what_if_get_the_same_answers() {
    let (sweepcast, repository) = (Sweepcast::new().unwrap(), checkout());
    let mut target = Launch::new("h200", LAUNCH).fixed_lengths(256, 64, 16).target().unwrap();
    target.set = vec!["max-num-seqs=16".into()];
    let words = format!("--gpu h200 --isl 256 --osl 64 --conc 16 --set max-num-seqs=16 -- {LAUNCH}");
    let same =
        |command: &str, document: Value| assert_prints(&repository, &format!("{command} {words}"), document);
    let predictions = sweepcast.predict_target(&target).unwrap();
    let before = predictions.before.as_ref().unwrap();
    let [old, new] = [before.as_ref(), &predictions].map(|it| it.points[0].forecast.unwrap().speed);
    assert!(new.ttft_ms < old.ttft_ms, "with room for every client, none waits");
    same("predict", value(predictions));
    same("points", value(sweepcast.points(&target).unwrap()));
    same("check", value(sweepcast.check_target(&target).unwrap()));
    same("ladder", value(sweepcast.ladder(&target, &LadderOptions::default()).unwrap()));
    same("simulate", value(sweepcast.simulate(&target, &SimulateOptions::default()).unwrap()));
}

fn value(document: impl Serialize) -> Value {
    serde_json::to_value(document).unwrap()
}

#[test]
fn a_launch_that_cannot_start_has_a_ledger_and_no_speed() {
    let (sweepcast, command) = (Sweepcast::new().unwrap(), "vllm serve meta-llama/Llama-3.3-70B-Instruct");
    let launch = Launch::new("h100", command).agentic(4);
    let prediction = sweepcast.predict(&launch).unwrap();
    assert!(
        prediction.starts == Starts::No && prediction.speed.is_none() && prediction.workers[0].kv_gib < 0.0
    );
    assert_eq!(sweepcast.check(&launch).unwrap()[0].severity, Severity::Error);
    let document = value(sweepcast.predict_target(&launch.target().unwrap()).unwrap());
    assert_eq!(document["points"][0].get("tput_per_gpu"), Some(&Value::Null));
    assert_prints(
        &checkout(),
        &format!("predict --gpu h100 --workload agentic --conc 4 -- {command}"),
        document,
    );
}

#[test]
fn a_checkout_gets_the_same_check_review_port_and_change() {
    let (sweepcast, repository) = (Sweepcast::new().unwrap(), checkout());
    let mut target = Target::path(repository.path());
    assert_prints(&repository, "points .", sweepcast.points(&target).unwrap());
    assert_prints(&repository, "check .", sweepcast.check_target(&target).unwrap());
    target.config = Some("small".into());
    assert_prints(&repository, "plan . --config small", sweepcast.review(&target).unwrap());
    assert_prints(
        &repository,
        "plan . --config small --cluster b200",
        sweepcast.port(&target, "b200").unwrap(),
    );
    fs::write(repository.path().join("recipe.yaml"), RECIPE.replace("0.9", "0.99")).unwrap();
    let check = sweepcast.check_change(&target, "main").unwrap();
    assert!(!check.change.as_ref().unwrap().changed.is_empty());
    assert_prints(&repository, "check . --config small --base main", check);
}

#[test]
fn plans_for_one_gpu_and_for_several_are_the_same() {
    let (sweepcast, repository) = (Sweepcast::new().unwrap(), checkout());
    let mut options = PlanOptions::new("qwen3-32b", "h200");
    (options.isl, options.osl, options.conc, options.tp) = (Some(1024), Some(256), vec![4, 32], Some(2));
    let line = "plan --model qwen3-32b --isl 1024 --osl 256 --conc 4,32 --tp 2 --gpu h200";
    assert_prints(&repository, line, sweepcast.plan(&options).unwrap());
    options.gpu.push("b200".into());
    let plans = sweepcast.plan(&options).unwrap();
    assert_eq!(plans.each().map(|(_, points)| points.len()).collect::<Vec<_>>(), [2, 2]);
    assert_prints(&repository, &format!("{line},b200"), plans);
}

#[test]
fn a_plans_sizes_are_those_of_its_command() {
    let line = "plan --format json --model kimi-k3 --gpu b300 --engine sglang --conc 8 --draft-len 2";
    let point = &run(line).json()["points"][0];
    let words = point["launches"][0]["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    let listed = words.skip_while(|word| !word.starts_with("--cuda-graph-bs")).skip(1);
    let listed: Vec<u32> = listed.map_while(|word| word.parse().ok()).collect();
    assert_eq!((&point["capture_sizes"], point["capture_unit"].as_str()), (&value(listed), Some("requests")));
}

#[test]
fn tables_and_lists_are_the_same() {
    let (sweepcast, repository) = (Sweepcast::new().unwrap(), checkout());
    let path = repository.path().join("table.csv");
    let (shown, simulate) = (path.display(), SimulateOptions::default());
    assert_prints(&repository, &format!("predict --table {shown}"), sweepcast.predict_table(&path).unwrap());
    assert_prints(
        &repository,
        &format!("simulate --table {shown}"),
        sweepcast.simulate_table(&path, &simulate).unwrap(),
    );
    let mut calibrate = CalibrateOptions::default();
    calibrate.results.push(path.clone());
    assert_prints(&repository, &format!("calibrate {shown}"), sweepcast.calibrate(&calibrate).unwrap());
    assert_prints(&repository, "list models", sweepcast.models());
    assert_prints(&repository, "list gpus", sweepcast.gpus());
    assert_prints(&repository, "list rules", sweepcast.rules());
    assert_prints(&repository, "explain gpu-headroom", sweepcast.explain("gpu-headroom").unwrap());
}

#[test]
fn a_page_and_an_import_are_the_same() {
    let (sweepcast, repository) = (Sweepcast::new().unwrap(), checkout());
    let mut report = ReportOptions::default();
    report.out = repository.path().join("page");
    let written = sweepcast.report(&Launch::new("h200", LAUNCH).target().unwrap(), &report).unwrap();
    assert!(written.files.iter().all(|file| fs::exists(file).unwrap()));
    assert_prints(
        &repository,
        &format!("report --force --out {} --gpu h200 -- {LAUNCH}", report.out.display()),
        written,
    );

    let mut import = ImportOptions::default();
    (import.config, import.out) = (repository.path().join("config.json"), repository.path().join("new.yaml"));
    import.name = Some("new".into());
    fs::write(&import.config, crate::manual::CONFIG).unwrap();
    let line = format!("import config.json --force --name new --out {}", import.out.display());
    assert_prints(&repository, &line, sweepcast.import(&import).unwrap());
}

#[test]
fn the_library_refuses_the_options_that_the_commands_do() {
    let sweepcast = Sweepcast::new().unwrap();
    let refusal = |change: fn(&mut PlanOptions)| {
        let mut options = PlanOptions::new("qwen3-32b", "h200");
        change(&mut options);
        sweepcast.plan(&options).unwrap_err().to_string()
    };
    assert!(refusal(|it| it.tp = Some(0)).contains("`--tp`"));
    assert!(refusal(|it| it.risk = Some(f64::NAN)).contains("`--risk`"));
    assert!(refusal(|it| it.isl = Some(1024)).contains("`--osl`"));
    assert!(refusal(|it| it.host_memory = Some("lots".into())).contains("`--host-memory`"));
    assert!(sweepcast.predict(&Launch::new("h200", LAUNCH).agentic(0)).is_err());
    assert!(sweepcast.predict(&Launch::new("h200", "")).is_err());
}
