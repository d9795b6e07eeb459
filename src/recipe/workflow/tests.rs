use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::catalog::Catalog;
use crate::engine::{self, MOONCAKE_CONFIG};
use crate::error::Result;
use crate::recipe::{self, Point, Pool, Status, Target};
use crate::source::Tree;

const MASTER: &str = ".github/configs/toy-master.yaml";
const RECIPE: &str = "benchmarks/multi_node/srt-slurm-recipes/toy/r.yaml";

const LAUNCHER: &str = r#"run "${SUB}${PREFIX}_${PRECISION}_h200_${FRAMEWORK}${SPEC_SUFFIX}.sh" _mtp
cp -rT "$GITHUB_WORKSPACE/benchmarks/multi_node/srt-slurm-recipes/toy" \
    recipes/renamed
inject_synthetic_acceptance "${EVAL_CONFIG_FILE}"
"#;

const FIRST_SCHEMA: &str = r#"base:
  resources: {gpus_per_node: 4, prefill_nodes: 3, prefill_workers: 2, decode_nodes: 0, decode_workers: 1}
  benchmark: {concurrencies: 4x32, env: {IS_MULTINODE: "true"}}
  backend:
    type: vllm
    mooncake_kv_store: {store_config: {global_segment_size: 9GB}}
    decode_environment: {A: role, B: role}
    vllm_config:
      prefill: {seed: 1, seed: 1}
      decode:
        max-num-seqs: 3
        max-num-seqs: 5
        speculative-config: '{"method":"mtp","num_speculative_tokens":2}'
  environment: {B: all}
override_wide:
  resources: {gpus_per_decode: 16}
"#;

fn write(root: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
}

/// `rest` starts on line 7 of the master config.
fn checkout(rest: &str, files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let master = format!(
        "toy:\n  model: lab/Toy\n  model-prefix: toy\n  precision: fp8\n  runner: pool\n  framework: vllm\n{rest}"
    );
    let runners = "labels: {pool: [h200-lab_3]}\n\
                   hardware: {pool: {gpus-per-node: 8, available-cpu-dram-mib: 1_000_000}}";
    let usual = [
        (MASTER, master.as_str()),
        (".github/configs/runners.yaml", runners),
        ("runners/launch_h200-lab.sh", LAUNCHER),
        (RECIPE, FIRST_SCHEMA),
    ];
    write(dir.path(), &usual);
    write(dir.path(), files);
    dir
}

fn multi_node(settings: &str, files: &[(&str, &str)]) -> TempDir {
    let rest = format!(
        "  multinode: true\n  seq-len-configs:\n  - isl: 8192\n    osl: 1024\n    search-space:\n    \
         - conc-list: [4, 32]\n      prefill: {{tp: 1, additional-settings: [{settings}]}}\n      decode: {{tp: 1}}\n"
    );
    checkout(&rest, files)
}

fn read(path: &Path, rev: Option<&str>) -> Result<Vec<Point>> {
    let target = Target { path: path.into(), rev: rev.map(String::from), ..Target::default() };
    recipe::read(&target, &Catalog::builtin().unwrap()).map(|reading| reading.points)
}

fn first(dir: &TempDir) -> Point {
    read(dir.path(), None).unwrap().remove(0)
}

fn pools(point: &Point) -> &[Pool] {
    let Status::Resolved(pools) = &point.status else { panic!("{:?}", point.status) };
    pools
}

fn pinned(pools: &[Pool]) -> Option<f64> {
    engine::outline(&pools.last().unwrap().launch).unwrap().draft.unwrap().pinned
}

fn failure(point: &Point) -> String {
    match &point.status {
        Status::Resolved(_) => panic!("the point resolved"),
        Status::Skipped(reason) => format!("skipped: {reason}"),
        Status::Broken(error) => format!("broken: {error}"),
    }
}

#[test]
fn a_first_schema_recipe_sizes_its_own_workers() {
    let sizes = |point: &Point| pools(point).iter().map(|p| (p.count, p.gpus.unwrap())).collect::<Vec<_>>();
    let point = first(&multi_node("'CONFIG_FILE=recipes/toy/r.yaml:base'", &[]));
    assert_eq!(sizes(&point), [(2, 6), (1, 6)]);
    let decode = &pools(&point)[1].launch;
    assert_eq!((decode.env["A"].text.as_str(), decode.env["B"].text.as_str()), ("role", "all"));
    assert!(decode.files[MOONCAKE_CONFIG].text.contains("9GB"));
    let renamed = first(&multi_node("'CONFIG_FILE=recipes/renamed/r.yaml:override_wide'", &[]));
    assert_eq!(sizes(&renamed), [(2, 6), (1, 16)]);
    assert_eq!(renamed.id.recipe, Some(format!("{RECIPE}:override_wide")));
}

#[test]
fn a_point_keeps_what_its_recipe_claims_and_the_values_it_drops() {
    let point = first(&multi_node("CONFIG_FILE=recipes/toy/r.yaml", &[]));
    let claims = &point.declared.recipe;
    assert_eq!(claims.nodes.iter().map(|(_, nodes)| nodes.value).collect::<Vec<_>>(), [3, 0]);
    assert_eq!(claims.concurrencies.as_ref().unwrap().value, [4, 32]);
    assert_eq!(claims.is_multinode.as_ref().map(|claim| (claim.value, claim.at.line)), Some((true, 3)));
    let [key] = &point.repeated_keys[..] else { panic!("{:?}", point.repeated_keys) };
    assert_eq!((key.dropped.at.line, key.dropped.value.as_str(), key.kept.value.as_str()), (11, "3", "5"));
}

#[test]
fn injected_acceptance_stays_out_of_the_eval_job() {
    let settings =
        "CONFIG_FILE=recipes/toy/r.yaml, SYNTHETIC_ACCEPTANCE=true, SYNTHETIC_ACCEPTANCE_LENGTH=2.5";
    let point = first(&multi_node(settings, &[]));
    assert_eq!((pinned(pools(&point)), pinned(point.eval.as_ref().unwrap())), (Some(2.5), None));
    let no_evals = [("utils/matrix_logic/generate_sweep_configs.py", "")];
    assert!(first(&multi_node(settings, &no_evals)).eval.is_none());
    let lost = first(&multi_node(&format!("{settings}, EVAL_CONFIG_FILE=recipes/toy/gone.yaml"), &[]));
    assert!(failure(&lost).contains("in the eval job"));
}

#[test]
fn a_recipe_of_another_repository_is_skipped_until_its_checkout_is_named() {
    let dir = multi_node("CONFIG_FILE=recipes/theirs/r.yaml", &[]);
    assert!(failure(&first(&dir)).starts_with("skipped: the recipe is in the srt-slurm repository"));
    let other = tempfile::tempdir().unwrap();
    write(other.path(), &[("recipes/theirs/r.yaml", FIRST_SCHEMA)]);
    let target =
        Target { path: dir.path().into(), srt_slurm: Some(other.path().into()), ..Target::default() };
    assert_eq!(pools(&recipe::read(&target, &Catalog::builtin().unwrap()).unwrap().points[0]).len(), 2);
    let gone = failure(&first(&multi_node("CONFIG_FILE=recipes/toy/gone.yaml", &[])));
    assert!(
        gone.starts_with(&format!("broken: {MASTER}:13: ")) && gone.ends_with("does not exist"),
        "{gone}"
    );
    assert!(failure(&first(&multi_node("NODES=2", &[]))).contains("starts without srt-slurm"));
}

fn agentic(row: &str, files: &[(&str, &str)]) -> Point {
    let scenario = "  scenarios:\n    agentic-coding:\n    - dram-utilization: 0.7\n      search-space:\n";
    first(&checkout(&format!("{scenario}      - {{tp: 4, conc-list: [6], {row}}}\n"), files))
}

#[test]
fn the_offload_budget_is_the_gpus_share_of_the_node_in_decimal_gb() {
    let budget = |row| agentic(row, &[]).declared.row.unwrap().dram_budget_gb;
    // 1,048.576 GB, times 0.7, for half of the GPUs.
    assert_eq!((budget("kv-offloading: dram"), budget("kv-offloading: none")), (Some(367), None));
}

#[test]
fn a_scenario_may_state_its_nodes_memory_itself() {
    let rest = "  scenarios:\n    agentic-coding:\n    - available-cpu-dram-mib: 500_000\n      \
                cpu-offload-utilization: 0.5\n      search-space: [{tp: 8, offloading: cpu, conc-list: [1]}]\n";
    let point = first(&checkout(rest, &[]));
    assert_eq!(
        (point.cluster.unwrap().host_mib, point.declared.row.unwrap().dram_budget_gb),
        (500_000, Some(262))
    );
}

#[test]
fn a_script_named_for_its_framework_wins_and_a_missing_one_breaks_the_point() {
    let [plain, tagged] =
        ["", "_vllm"].map(|tag| format!("benchmarks/single_node/agentic/toy_fp8_h200{tag}_mtp.sh"));
    let recipe = |files: &[(&str, &str)]| agentic("spec-decoding: mtp", files).id.recipe.unwrap();
    assert_eq!(recipe(&[(&plain, "")]), plain);
    assert_eq!(recipe(&[(&plain, ""), (&tagged, "")]), tagged);
    let missing = failure(&agentic("spec-decoding: mtp", &[]));
    assert_eq!(missing, format!("broken: {MASTER}:11: `{plain}` does not exist"));
}

fn git(folder: &Path, args: &str) {
    let mut git = Command::new("git");
    git.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    git.env("GIT_COMMITTER_DATE", "2026-03-09T12:00:00Z").args([
        "-c",
        "user.name=A",
        "-c",
        "user.email=a@example.org",
    ]);
    assert!(git.args(args.split(' ')).output().unwrap().status.success(), "{args}");
}

fn commit(folder: &Path) {
    for args in ["init", "add .", "commit -m first"] {
        git(folder, args);
    }
}

#[test]
fn a_revision_gives_what_was_committed_with_or_without_a_work_tree() {
    let dir = multi_node("CONFIG_FILE=recipes/toy/r.yaml", &[]);
    let root = dir.path();
    commit(root);
    git(root, "clone --bare . bare");
    fs::remove_dir_all(root.join("benchmarks")).unwrap();
    for path in ["", "bare", MASTER, RECIPE] {
        let point = read(&root.join(path), Some("HEAD")).unwrap().remove(0);
        assert_eq!((pools(&point)[1].gpus, point.date), (Some(16), Some(20_260_309)), "{path}");
    }
    for rev in ["absent", "--help", "HEAD\nHEAD", "", "HEAD~1", "HEAD:runners"] {
        assert!(read(root, Some(rev)).unwrap_err().cause.contains("names no commit"), "{rev}");
    }
}

#[cfg(unix)]
#[test]
fn a_committed_link_is_followed_only_inside_the_tree() {
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path().join("repository");
    write(dir.path(), &[("beside", "no"), ("repository/a/file", "yes")]);
    let beside = dir.path().join("beside");
    let links = [
        ("a/near", "../b/file"),
        ("b", "a"),
        ("up", "../beside"),
        ("far", beside.to_str().unwrap()),
        ("loop", "loop"),
    ];
    for (link, target) in links {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
    }
    commit(&root);
    let tree = Tree::revision(&root, "HEAD").unwrap();
    assert_eq!(tree.read("a/near").unwrap().text, "yes");
    assert_eq!(tree.list("b"), ["b/file", "b/near"]);
    for (path, cause) in
        [("up", "outside"), ("far", "outside"), ("loop", "form a loop"), ("a", "not a regular")]
    {
        assert!(tree.read(path).err().unwrap().cause.contains(cause), "{path}");
    }
}

#[test]
fn a_script_starts_with_its_rows_values_and_the_workflows_defaults() {
    let script = "vllm serve $MODEL --max-num-seqs $CONC --swap-space $TOTAL_CPU_DRAM_GB --seed ${DCP_SIZE:-9} --x $OFFLOADING";
    let template = "on: {workflow_call: {inputs: {dram: {default: '70'}}}}\n\
                    env:\n  MODEL: m\n  CONC: c\n  OFFLOADING: o\n  TOTAL_CPU_DRAM_GB: ${{ inputs.dram }}\n";
    let rest = "  scenarios:\n    agentic-coding:\n    - search-space:\n      - tp: 4\n        \
                offloading: cpu\n        conc-list: [6]\n";
    let files = [("benchmarks/single_node/agentic/toy_fp8_h200.sh", script), (super::TEMPLATE, template)];
    let point = first(&checkout(rest, &files));
    let flags = &pools(&point)[0].launch.flags;
    assert_eq!(flags.iter().map(|flag| flag.text()).collect::<Vec<_>>(), ["6", "70", "9", "cpu"]);
    assert_eq!(flags[0].value_at().to_string(), format!("{MASTER}:12"));
}

#[test]
fn a_scripts_eval_job_is_the_same_script_with_eval_only() {
    let script = r#"draft='"method":"mtp","num_speculative_tokens":2'
[ "$EVAL_ONLY" = true ] || draft+=',"rejection_sample_method":"synthetic","synthetic_acceptance_length":2.5'
vllm serve "$MODEL" --speculative-config "{$draft}"
"#;
    let point =
        agentic("spec-decoding: mtp", &[("benchmarks/single_node/agentic/toy_fp8_h200_mtp.sh", script)]);
    assert_eq!((pinned(pools(&point)), pinned(point.eval.as_ref().unwrap())), (Some(2.5), None));
}
