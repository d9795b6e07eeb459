//! Ignore comments and `sweepcast.yaml`.

use serde_json::json;

use crate::repository::{MASTER_PATH, Repository};
use crate::support::{assert_says, run, run_with};

const CHECK: &str = "check --format json";

#[test]
fn a_comment_on_a_row_silences_only_its_own_points() {
    let repository = Repository::checkout();
    repository.edit("recipe.yaml", "seqs: 64", "seqs: 8\n        max-num-seqs: 64");
    repository.edit(MASTER_PATH, "{tp: 2}}", "{tp: 2}} # sweepcast: ignore[repeated-key] on purpose");
    let verdict = repository.run(CHECK).json();
    let points = |list: &str| verdict[list][0]["points"].as_array().unwrap().len();
    assert_eq!((points("findings"), points("silenced")), (1, 2));
}

#[test]
fn a_comment_above_a_shell_command_covers_its_continued_lines() {
    let check = |comment: &str| {
        let script =
            format!("{comment}\nvllm serve Qwen/Qwen3-32B -tp 2 \\\n  --gpu-memory-utilization 0.995\n");
        let verdict =
            run_with(&[("run.sh", &script)], &format!("{CHECK} run.sh --gpu h200 --engine-version 0.27"))
                .json();
        verdict["findings"].as_array().unwrap().iter().map(|it| it["message"].to_string()).collect::<String>()
    };
    assert_eq!(check("# sweepcast: ignore[gpu-headroom] short prompts only"), "");
    assert!(check("# sweepcast: ignore[gpu-headroom]").contains("without a reason"));
    let misspelt = check("# sweepcast: ignore[gpu-hedroom] short prompts only");
    assert!(misspelt.contains("running out") && misspelt.contains("the nearest is `gpu-headroom`"));
}

#[test]
fn a_comment_for_another_config_is_not_called_unused() {
    let repository = Repository::checkout();
    repository.edit("recipe.yaml", "0.9\n", "0.995 # sweepcast: ignore[gpu-headroom] it ran\n");
    assert_eq!(repository.run(&format!("{CHECK} --config large")).json()["findings"], json!([]));
}

#[test]
fn settings_raise_a_class_and_turn_a_rule_off() {
    let repository = Repository::checkout();
    repository.edit("recipe.yaml", "seqs: 64", "seqs: 8\n        max-num-seqs: 64");
    repository.write("sweepcast.yaml", "schema: 1\nrules: {recipe: error}\n");
    assert_eq!(repository.run(CHECK).status, 1);
    repository.commit();
    repository.write("sweepcast.yaml", "schema: 1\nrules: {recipe: error, repeated-key: off}\n");
    assert_eq!(repository.run(CHECK).json()["findings"], json!([]));
    assert_eq!(repository.run(&format!("{CHECK} --rev main")).status, 1);
}

#[test]
fn stated_cluster_facts_win_over_the_checkouts_and_count_as_a_change() {
    let repository = Repository::checkout();
    repository.write(
        "configs/runners.yaml",
        "clusters: {h200: {gpus-per-node: 8, available-cpu-dram-mib: 2000000}}\n",
    );
    repository.edit("recipe.yaml", "seqs: 64", "seqs: 64\n        kv-offloading-size: 300");
    repository.commit();
    assert_eq!(repository.run(CHECK).findings("host-pool-too-large").len(), 0);
    let facts = "schema: 1\nclusters:\n- {name: h200, gpu: H200, gpus_per_node: 8, host_mib: 200000}\n";
    repository.write("sweepcast.yaml", facts);
    let run = repository.run(&format!("{CHECK} --base main"));
    assert_eq!(run.findings("host-pool-too-large")[0]["severity"], "error");
    assert_eq!(run.json()["changed"][0]["differences"][0]["name"], "cluster.host_mib");
}

#[test]
fn settings_load_a_catalog_and_a_calibration_for_every_command() {
    let calibration =
        include_str!("../../data/calibration.yaml").replacen("\nfactors:", "\nmemory: {}\nfactors:", 1);
    let (base, _) = calibration.split_once("\nmemory: {}").unwrap();
    let files = [
        ("sweepcast.yaml", "schema: 1\ncatalog: [own]\ncalibration: own.yaml\n"),
        (
            "own/labs.yaml",
            "schema: 1\nclusters: [{name: lab, gpu: h200, gpus_per_node: 4, host_mib: 500000}]\n",
        ),
        ("own.yaml", &format!("{base}\nfactors: {{}}\n")),
    ];
    assert_eq!(run_with(&files, "plan --model qwen3-32b --gpu lab --isl 1024 --osl 1024").status, 0);
    let predict = "predict --format json --gpu h200 --conc 8 -- vllm serve Qwen/Qwen3-32B";
    let tput = |answer: crate::support::Run| answer.json()["points"][0]["tput_per_gpu"].as_f64().unwrap();
    assert_ne!(tput(run_with(&files, predict)), tput(run(predict)));
}

#[test]
fn faulty_settings_name_their_line() {
    let cases = [
        ("schema: 1\nrules:\n  gpu-hedroom: off\n", "sweepcast.yaml:3: unknown rule"),
        ("schema: 1\nrules:\n  ladder: loud\n", "sweepcast.yaml:3:"),
        ("schema: 1\ncalibration: ../outside.yaml\n", "sweepcast.yaml:2: `../outside.yaml` leads outside"),
        ("schema: 1\ncatalog: [absent]\n", "sweepcast.yaml:2: `absent` does not exist"),
        ("rules: {}\n", "needs `schema: 1`"),
    ];
    for (settings, words) in cases {
        let run = run_with(&[("sweepcast.yaml", settings)], "list gpus");
        assert_eq!(run.status, 2);
        assert_says(&run.stderr.into(), words);
    }
}
