//! `plan --into` where the checkout has an entry to start from.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Run, assert_refused, assert_says, run_in};

const KEY: &str = "qwen32-bf16-b200-sglang";
const MASTER_PATH: &str = "inferencex-e2e/configs/nvidia-master.yaml";
const RECIPES: &str = "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes";

const MASTER: &str = "\
qwen32-bf16-b200-sglang:
  image: lmsysorg/sglang:v0.5.22
  model: Qwen/Qwen3-32B
  model-prefix: qwen32
  runner: cluster:b200-lab
  precision: bf16
  framework: sglang
  multinode: false
  srt-recipe-dir: qwen32/sglang/b200-bf16
  scenarios:
    fixed-seq-len:
    - isl: 1024
      osl: 1024
      search-space:
      - { gpus-per-worker: 2, tp: 2, conc-list: [4, 64], srt-recipe: 1k1k.yaml }
";

const RUNNERS: &str = "\
clusters:
  b200-lab: {gpus-per-node: 8, available-cpu-dram-mib: 2000000}
  h200-lab: {gpus-per-node: 8, available-cpu-dram-mib: 2000000}
";

const RECIPE: &str = "\
base:
  schema: 2
  name: first
  resources: {gpu_type: b200, gpus_per_node: 8}
  frontend:
    type: sglang
  engine: sglang
  roles:
    agg:
      args:
        tensor-parallel-size: 2
        # The only parser that keeps the tags.
        reasoning-parser: qwen3
        attention-backend: trtllm_mha
        context-length: 4096
        mem-fraction-static: 0.80
      env:
        QUIET: &quiet 'on'
        ALSO_QUIET: *quiet
zip_override_loads:
  roles:
    agg:
      args:
        max-running-requests: [8, 128]
  benchmark:
    env:
      CONC: ['4', '64']
";

struct Checkout(TempDir);

impl Checkout {
    fn new(recipe: &str) -> Self {
        let dir = TempDir::new().unwrap();
        let recipe_path = format!("{RECIPES}/qwen32/sglang/b200-bf16/1k1k.yaml");
        for (path, text) in
            [(MASTER_PATH, MASTER), ("inferencex-e2e/configs/runners.yaml", RUNNERS), (&recipe_path, recipe)]
        {
            let path = dir.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(dir)
    }

    fn run(&self, line: &str) -> Run {
        run_in(self.0.path(), line)
    }

    fn plan(&self, options: &str) -> Value {
        self.run(&format!("plan --into . --format json {options}")).json()
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    /// The flags of each point that a plan added, with its load.
    fn added(&self, plan: &Value) -> Vec<(u64, Value)> {
        let key = plan["configs"][0].as_str().unwrap_or_else(|| panic!("{plan}"));
        let found = self.run(&format!("check . --config {key} --format json")).json();
        assert!(found["findings"].as_array().unwrap().iter().all(|it| it["severity"] == "note"), "{found}");
        let points = self.run(&format!("points . --config {key} --format json")).json();
        let described = |it: &Value| (it["conc"].as_u64().unwrap(), it["workers"][0]["flags"].clone());
        points["points"].as_array().unwrap().iter().map(described).collect()
    }
}

#[test]
fn a_plan_like_an_entry_keeps_its_flags_and_comments_and_adds_loads() {
    let checkout = Checkout::new(RECIPE);
    let plan = checkout.plan(&format!("--like {KEY}"));
    let added = checkout.added(&plan);
    assert!(added.iter().any(|(conc, _)| ![4, 64].contains(conc)), "{added:?}");
    for (_, flags) in &added {
        assert_eq!(
            (&flags["reasoning-parser"], &flags["attention-backend"]),
            (&"qwen3".into(), &"trtllm_mha".into())
        );
    }
    let recipe = checkout.read(&format!("{RECIPES}/qwen32/sglang/b200-bf16/1k1k-planned.yaml"));
    assert!(
        recipe.contains("        # The only parser that keeps the tags.\n        reasoning-parser: qwen3\n")
    );
    assert!(recipe.contains("ALSO_QUIET: 'on'"), "{recipe}");
    assert_eq!(recipe.matches("mem-fraction-static").count(), 1, "{recipe}");
    assert!(checkout.read(MASTER_PATH).starts_with(MASTER));
    assert!(plan["like"]["frontier_gain"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_new_load_starts_from_the_next_heavier_one_and_a_limit_that_holds_it_back_is_raised() {
    let checkout = Checkout::new(RECIPE);
    let plan = checkout.plan(&format!("--like {KEY} --conc 4,16,256"));
    let limits: Vec<u64> =
        plan["points"].as_array().unwrap().iter().map(|it| it["max_num_seqs"].as_u64().unwrap()).collect();
    assert!(limits[..2] == [8, 128] && limits[2] > 200, "{limits:?}");
    let departure = &plan["like"]["points"][2]["departures"][0];
    assert_eq!((&departure["setting"], &departure["from"]), (&"max-running-requests".into(), &"128".into()));
    assert!(departure["tput_gain"].as_f64().unwrap() > 0.05, "{departure}");
}

#[test]
fn a_renamed_flag_and_a_fraction_that_cannot_last_are_mended_and_said() {
    let recipe = RECIPE.replace("static: 0.80", "static: 0.995\n        cuda-graph-max-bs: 128");
    let checkout = Checkout::new(&recipe);
    let plan = checkout.plan(&format!("--like {KEY} --conc 64"));
    let flags = &checkout.added(&plan)[0].1;
    assert!(
        flags.get("cuda-graph-max-bs").is_none() && flags.get("cuda-graph-max-bs-decode").is_some(),
        "{flags}"
    );
    assert!(plan["points"][0]["gpu_memory_utilization"].as_f64().unwrap() < 0.96);
    assert_says(&plan["like"]["points"][0]["departures"][0]["reason"], "refuses --cuda-graph-max-bs");
}

#[test]
fn the_closest_entry_is_named_and_loses_what_is_tied_to_its_gpu() {
    let checkout = Checkout::new(RECIPE);
    let plan =
        checkout.plan("--model Qwen/Qwen3-32B --gpu h200-lab --engine sglang --isl 1024 --osl 1024 --conc 4");
    assert_eq!(
        (&plan["like"]["config"], &plan["configs"][0]),
        (&KEY.into(), &"qwen32-bf16-h200-sglang".into())
    );
    assert_says(&plan["submission"]["left_out"][0], "attention-backend: it is for Blackwell");
    let flags = &checkout.added(&plan)[0].1;
    assert!(flags.get("attention-backend").is_none() && flags["reasoning-parser"] == "qwen3", "{flags}");
    assert!(
        checkout.read(&format!("{RECIPES}/qwen32/sglang/h200-bf16/1k1k.yaml")).contains("gpu_type: h200")
    );
}

#[test]
fn another_width_reaches_both_the_row_and_the_recipe() {
    let checkout = Checkout::new(RECIPE);
    let plan = checkout.plan(&format!("--like {KEY} --tp 4 --conc 4"));
    assert_eq!((checkout.added(&plan).len(), &plan["points"][0]["gpus"]), (1, &4.into()));
    assert!(checkout.read(MASTER_PATH).contains("{ gpus-per-worker: 4, tp: 4, conc-list: [4],"));
}

#[test]
fn nothing_is_written_where_no_point_is_sound_or_the_request_cannot_be_met() {
    let checkout = Checkout::new(RECIPE);
    let run = checkout.run(&format!("plan --into . --like {KEY} --conc 4 --gpu-memory-utilization 0.05"));
    assert!(run.status == 1 && run.stdout.contains("dropped: c4 on TP2"), "{}{}", run.stdout, run.stderr);
    assert_refused(
        &checkout.run("plan --into . --like qwen32-bf16-b200"),
        &format!("the nearest is `{KEY}`"),
    );
    assert_refused(&checkout.run(&format!("plan --into . --like {KEY} --engine vllm")), "runs SGLang");
    assert_refused(&checkout.run(&format!("plan --like {KEY}")), "--into");
    assert_eq!(checkout.read(MASTER_PATH), MASTER);
}
