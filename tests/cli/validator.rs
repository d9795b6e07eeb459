//! InferenceX's validator and the habits of siblings, in a checkout of today's layout.

use serde_json::Value;

use crate::repository::Repository;
use crate::support::{Run, assert_says, run_with};

const MASTER: &str = "inferencex-e2e/configs/test-master.yaml";
const RUNNERS: &str = "inferencex-e2e/configs/runners.yaml";
const CHANGELOG: &str = "inferencex-e2e/perf-changelog.yaml";
const NEW: &str = "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes/new/r.yaml";
const MERGED: &str = "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes/merged/r.yaml";

const RECIPE: &str = "\
schema: 2
engine: vllm
frontend: {type: vllm}
roles:
  agg:
    nodes: 1
    args:
      tensor-parallel-size: 2
      max-num-seqs: 64
      reasoning-parser: qwen3
    env: {VLLM_USE_DEEP_GEMM: '0', NCCL_DEBUG: WARN}
benchmark:
  env:
    RETRIES: '2'
";

fn entry(key: &str, folder: &str) -> String {
    format!(
        "{key}:\n  image: vllm/vllm-openai:v0.27.0\n  model: Qwen/Qwen3-32B\n  model-prefix: qwen3\n  \
         precision: bf16\n  framework: vllm\n  runner: cluster:h200-lab\n  multinode: false\n  \
         srt-recipe-dir: {folder}\n  scenarios:\n    agentic-coding:\n    - search-space:\n      \
         - {{gpus-per-worker: 2, tp: 2, kv-offloading: none, conc-list: [1, 2], srt-recipe: r.yaml}}\n"
    )
}

/// The entry `new` comes first, before three that share another recipe.
fn files() -> Vec<(&'static str, String)> {
    let master = entry("new", "new") + &["a", "b", "c"].map(|key| entry(key, "merged")).concat();
    let runners = "labels: {h200: [lab_0], 'cluster:h200-lab': [lab_0]}\n\
                   clusters: {h200-lab: {gpus-per-node: 8, available-cpu-dram-mib: 1000000}}\n";
    let log = "- config-keys: [gone]\n  description: [Old.]\n  pr-link: https://github.com/o/r/pull/1\n\n\
               - config-keys: [new]\n  description: [New.]\n  pr-link: XXX\n";
    let rest = [(RUNNERS, runners), (CHANGELOG, log), (NEW, RECIPE), (MERGED, RECIPE)];
    rest.map(|(path, text)| (path, text.to_owned())).into_iter().chain([(MASTER, master)]).collect()
}

fn borrowed<'a>(files: &'a [(&'static str, String)]) -> Vec<(&'static str, &'a str)> {
    files.iter().map(|(path, text)| (*path, text.as_str())).collect()
}

/// With the first `times` copies of a text replaced in one file.
fn edited(path: &str, old: &str, new: &str, times: usize, line: &str) -> Run {
    let mut files = files();
    let (_, text) = files.iter_mut().find(|file| file.0 == path).unwrap();
    assert!(text.contains(old), "{old}");
    *text = text.replacen(old, new, times);
    run_with(&borrowed(&files), line)
}

fn about_files(run: &Run) -> Vec<Value> {
    run.findings("recipe")
}

#[test]
fn each_fault_is_one_finding_at_its_line() {
    assert!(about_files(&run_with(&borrowed(&files()), "check --format json")).is_empty());
    for (path, old, new, rule, line, words) in [
        (MASTER, "  precision: bf16\n", "", "invalid-entry", 2, "lacks `precision`"),
        (MASTER, "gpus-per-worker: 2, ", "", "invalid-entry", 13, "lacks `gpus-per-worker`"),
        (MASTER, "tp: 2,", "tp: 2, colour: red,", "invalid-entry", 13, "may not have `colour`"),
        (MASTER, "kv-offloading", "kv-ofloading", "misspelt-key", 13, "kv-ofloading"),
        (MASTER, "  framework: vllm\n", "", "broken-recipe", 2, "`framework` is missing"),
        (MASTER, "offloading: none", "offloading: dram", "invalid-entry", 13, "no back end"),
        (MASTER, "cluster:h200-lab", "h200", "invalid-entry", 7, "`cluster:` label"),
        (MASTER, "cluster:h200-lab", "cluster:h200-old", "invalid-entry", 7, "no label"),
        (MASTER, "worker: 2", "worker: 16", "invalid-entry", 13, "16 GPUs, and a node has 8"),
        (
            MASTER,
            "multinode: false",
            "multinode: false\n  disagg: true",
            "invalid-entry",
            9,
            "needs `multinode",
        ),
        (NEW, "schema: 2", "schema: 1", "invalid-recipe", 1, "schema 2"),
        (NEW, "frontend: {type: vllm}\n", "", "invalid-recipe", 1, "frontend"),
        (NEW, "nodes: 1", "nodes: 2", "invalid-recipe", 6, "several nodes"),
        (NEW, "tensor-parallel-size", "tp", "invalid-recipe", 8, "does not read `tp`"),
        (NEW, "RETRIES", "MODEL", "invalid-recipe", 14, "`benchmark.env.MODEL`"),
        (CHANGELOG, "1\n\n", "1\n", "invalid-changelog", 4, "one empty line"),
        (CHANGELOG, "XXX\n", "XXX\n  notes: none\n", "invalid-changelog", 8, "may not have `notes`"),
        (CHANGELOG, "[new]", "[newer]", "invalid-changelog", 5, "`newer` matches no entry"),
        (CHANGELOG, "XXX\n", "XXX", "invalid-changelog", 7, "one newline"),
        (
            CHANGELOG,
            "XXX\n",
            "XXX\n  no-evals: true\n  all-evals: true\n",
            "invalid-changelog",
            8,
            "excludes",
        ),
    ] {
        let found = about_files(&edited(path, old, new, 1, "check --format json --config new"));
        assert_eq!(found.len(), 1, "{new}: {found:?}");
        let place = (found[0]["rule"].as_str(), found[0]["file"].as_str(), found[0]["line"].as_u64());
        assert_eq!(place, (Some(rule), Some(path), Some(line)), "{new}");
        assert_says(&found[0]["message"], words);
    }
}

#[test]
fn the_checkouts_own_entries_overrule_the_schema() {
    for line in ["check --format json", "check --format json --config new"] {
        for (old, new) in [("tp: 2,", "tp: 2, colour: red,"), ("  precision: bf16\n", "")] {
            assert!(!about_files(&edited(MASTER, old, new, 2, line)).is_empty(), "{old}");
            assert!(about_files(&edited(MASTER, old, new, 3, line)).is_empty(), "{old}");
        }
    }
}

#[test]
fn an_earlier_layout_is_not_validated() {
    let mut files = files();
    files.retain(|file| file.0 != RUNNERS);
    files
        .iter_mut()
        .for_each(|(_, text)| *text = text.replace("schema: 2", "schema: 1").replacen("XXX", "?", 1));
    assert!(about_files(&run_with(&borrowed(&files), "check --format json")).is_empty());
}

#[test]
fn a_certain_fix_is_made_and_a_change_to_the_changelog_alone_is_judged() {
    let repository = Repository::new(&borrowed(&files()));
    repository.edit(CHANGELOG, "XXX", "soon");
    assert_eq!(repository.run("check --base main --format json").findings("invalid-changelog").len(), 1);
    repository.write(NEW, &(RECIPE.replace("nodes: 1", "nodes: 2") + "    IMAGE: mine\n"));
    assert_eq!(repository.run("check --format json").findings("invalid-recipe").len(), 2);
    repository.run("check --fix");
    assert!(repository.run("check --format json").findings("invalid-recipe").is_empty());
}

#[test]
fn one_note_lists_what_all_siblings_set_but_for_sizes_and_site_settings() {
    let tail = &RECIPE[RECIPE.find("      max-num-seqs").unwrap()..RECIPE.find("benchmark").unwrap()];
    for line in ["check --format json", "check --format json --config new"] {
        let found = about_files(&edited(NEW, tail, "", 1, line));
        assert_eq!(found.len(), 1, "{found:?}");
        assert_eq!((found[0]["severity"].as_str(), found[0]["file"].as_str()), (Some("note"), Some(NEW)));
        let message = found[0]["message"].as_str().unwrap();
        assert!(message.ends_with("set: `reasoning-parser`, `VLLM_USE_DEEP_GEMM`"), "{message}");
    }
    // One entry is no habit.
    assert!(about_files(&edited(MERGED, tail, "", 1, "check --format json")).is_empty());
}
