//! `check --base`.

use serde_json::{Value, json};

use crate::repository::{MASTER, MASTER_PATH, RECIPE, Repository};
use crate::support::{assert_says, run_in};

const CHECK: &str = "check --base main --format json";

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn comments_order_and_moved_lines_change_no_point() {
    let repository = Repository::checkout();
    let (limit, seqs) = ("        max-model-len: 4096\n", "        max-num-seqs: 64\n");
    repository.edit("recipe.yaml", &format!("{limit}{seqs}"), &format!("# why\n{seqs}\n{limit}"));
    let change = repository.run(CHECK).json();
    assert_eq!(
        (&change["unchanged"], &change["checked"], &change["gpu_hours"]),
        (&json!(3), &json!([]), &json!(0.0))
    );
}

#[test]
fn an_edit_touches_the_points_that_read_it() {
    let repository = Repository::checkout();
    repository.starve();
    let run = repository.run(&format!("{CHECK} --fail-on warning"));
    let change = run.json();
    assert_eq!((run.status, column(&change["checked"], "conc")), (1, json!([4, 8])));
    assert_eq!(column(&change["findings"], "trend"), json!(["new"]));
    let point = &change["changed"][0];
    assert_eq!(
        point["differences"],
        json!([{"name": "--gpu-memory-utilization", "before": "0.9", "after": "0.995"}])
    );
    // 9.5% of an H200's 140 GiB.
    let lost =
        point["before"]["headroom_gib"].as_f64().unwrap() - point["after"]["headroom_gib"].as_f64().unwrap();
    assert!((lost - 13.3).abs() < 0.2, "{lost}");
    // Two points on two GPUs, each a quarter of an hour to start and some minutes to run.
    assert!((1.0..1.5).contains(&change["gpu_hours"].as_f64().unwrap()));

    repository.edit("recipe.yaml", "seqs: 64", "seqs: 32");
    assert_eq!(column(&repository.run(CHECK).json()["changed"], "conc"), json!([4, 8, 16]));
}

#[test]
fn a_shared_script_changes_the_script_that_sources_it() {
    let script = "source ./lib.sh\nvllm serve Qwen/Qwen3-32B -tp 2 --gpu-memory-utilization $SHARE\n";
    let repository = Repository::new(&[("run.sh", script), ("lib.sh", "SHARE=0.9\n")]);
    repository.write("lib.sh", "\nSHARE=0.995\n");
    let found =
        repository.run(&format!("{CHECK} run.sh --gpu h200 --engine-version 0.27")).findings("gpu-headroom");
    assert_eq!((&found[0]["file"], &found[0]["line"]), (&json!("lib.sh"), &json!(2)));
}

#[test]
fn an_old_finding_returns_only_when_it_grows_and_its_end_is_reported() {
    let repository = Repository::checkout();
    repository.starve();
    repository.commit();
    let trends = || {
        let change = repository.run(CHECK).json();
        json!([
            column(&change["findings"], "trend"),
            column(&change["fixed"], "trend"),
            column(&change["known"], "rule")
        ])
    };
    repository.edit(MASTER_PATH, "[4, 8]", "[4, 6]");
    repository.edit("recipe.yaml", "base:", "# moves every line\nbase:");
    assert_eq!(trends(), json!([[], [], ["gpu-headroom"]]));
    let change = repository.run(CHECK).json();
    assert_eq!(
        [column(&change["added"], "conc"), column(&change["removed"], "conc")],
        [json!([6]), json!([8])]
    );
    repository.edit("recipe.yaml", "0.995", "0.999");
    assert_eq!(trends(), json!([["worse"], [], []]));
    repository.edit("recipe.yaml", "0.999", "0.994");
    assert_eq!(trends(), json!([[], ["eased"], ["gpu-headroom"]]));
    repository.edit("recipe.yaml", "0.994", "0.9");
    assert_eq!(trends(), json!([[], ["fixed"], []]));
}

#[test]
fn the_base_is_where_the_branches_parted() {
    let repository = Repository::checkout();
    repository.git("branch topic");
    repository.edit(MASTER_PATH, "[16]", "[16, 32]");
    repository.commit();
    repository.git("checkout -q topic");
    repository.starve();
    repository.commit();
    repository.git("checkout -q main");
    let change = repository.run(&format!("{CHECK} --rev topic")).json();
    assert_eq!((&change["removed"], column(&change["changed"], "conc")), (&json!([]), json!([4, 8])));

    let source = format!("file://{}", repository.path().display());
    repository.git(&format!("clone -q --depth 1 --no-single-branch {source} shallow"));
    for base in ["origin/topic", "HEAD~1"] {
        let run = run_in(&repository.path().join("shallow"), &format!("check --base {base}"));
        assert!(run.status == 2 && run.stderr.contains("fetch-depth: 0"), "{}", run.stderr);
    }
    let run = repository.run("check --base=--output=taken");
    assert!(run.stderr.contains("names no commit") && !repository.path().join("taken").exists());
}

#[test]
fn a_target_that_the_base_lacks_is_all_added() {
    let repository = Repository::new(&[]);
    repository.write(MASTER_PATH, MASTER);
    repository.write("recipe.yaml", RECIPE);
    let change = repository.run(CHECK).json();
    assert_eq!(column(&change["added"], "conc"), json!([4, 8, 16]));
    assert_says(&change["base"]["unread"], "no master config");
}

#[test]
fn only_new_changelog_entries_name_a_change() {
    let old = "- config-keys: [small]\n";
    let repository =
        Repository::new(&[(MASTER_PATH, MASTER), ("recipe.yaml", RECIPE), ("perf-changelog.yaml", old)]);
    repository.edit(MASTER_PATH, "{tp: 2}}", "{tp: 2}, kv-offloading: none}");
    assert_eq!(repository.run(CHECK).findings("unlogged-change").len(), 0, "a label needs no run");
    repository.edit(MASTER_PATH, ", kv-offloading: none", "");
    repository.edit("recipe.yaml", "seqs: 64", "seqs: 32");
    let lines = |new: &str, rule| {
        repository.write("perf-changelog.yaml", &format!("{old}{new}"));
        column(&repository.run(CHECK).findings(rule).into(), "line")
    };
    assert_eq!(lines("- config-keys: [large]\n", "unlogged-change"), json!([1]));
    assert_eq!(lines(old, "unlogged-change"), json!([13]));
    assert_eq!(lines("- config-keys: ['*']\n", "unlogged-change"), json!([]));
    assert_eq!(
        lines("- {config-keys: ['*'], scenario-type: [agentic-coding]}\n", "unlogged-change"),
        json!([1, 13])
    );
    assert_eq!(lines("- config-keys: ['*']\n  append-only: true\n", "append-only"), json!([3]));
}

#[test]
fn taking_a_comment_away_brings_its_finding_and_a_cure_leaves_it_unused() {
    let repository = Repository::checkout();
    let comment = " # sweepcast: ignore[gpu-headroom] it ran for an hour";
    repository.edit("recipe.yaml", "0.9\n", &format!("0.995{comment}\n"));
    repository.commit();
    repository.edit("recipe.yaml", comment, "");
    assert_eq!(column(&repository.run(CHECK).json()["findings"], "rule"), json!(["gpu-headroom"]));
    repository.edit("recipe.yaml", "0.995", &format!("0.9{comment}"));
    assert_eq!(column(&repository.run(CHECK).json()["findings"], "rule"), json!(["unused-ignore"]));
}

#[test]
fn an_edit_that_no_figure_uses_is_not_modelled_and_one_that_does_not_bind_is_no_change() {
    let repository = Repository::checkout();
    repository.edit("recipe.yaml", "seqs: 64", "seqs: 63");
    let text = repository.run("check --base main").stdout;
    assert!(text.contains("tok/s/GPU ±0%") && !text.contains("not modelled"), "{text}");

    repository.edit("recipe.yaml", "0.9\n", "0.8\n        api-server-count: 2\n");
    repository.edit(MASTER_PATH, "vllm/vllm-openai", "mirror/vllm-openai");
    let point = &repository.run(CHECK).json()["changed"][0];
    assert_eq!(point["modelled"], json!(["--gpu-memory-utilization", "--max-num-seqs"]));
    assert_eq!(point["unmodelled"], json!(["--api-server-count", "image"]));
    for format in ["text", "markdown"] {
        let text = repository.run(&format!("check --base main --format {format}")).stdout;
        assert!(text.contains("(not modelled)") && !text.contains("±0%"), "{text}");
        assert!(text.find("--gpu-memory-utilization") < text.find("--api-server-count"), "{text}");
    }
}
