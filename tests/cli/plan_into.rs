//! `plan --into` with no entry to start from, and `--out` beside a checkout.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::schema::assert_conforms;
use crate::support::{Run, assert_refused, run_in};

const MASTER: &str = "inferencex-e2e/configs/nvidia-master.yaml";
const CHANGELOG: &str = "inferencex-e2e/perf-changelog.yaml";
const CURVES: &str = "inferencex-e2e/infx/golden_al_distribution";
const SMALL: &str = "plan --model qwen3-32b --gpu h200 --isl 1024 --osl 1024 --tp 2 --conc 4,8";
const SESSIONS: &str = "plan --model qwen3.5 --gpu h200 --tp 8 --conc 4";

const ENTRY: &str = "\
# Another model's entry.
llama8b-bf16-h200-vllm:
  image: vllm/vllm-openai:v0.31.0-cu130
  model: meta-llama/Llama-3.1-8B-Instruct
  model-prefix: llama8b
  runner: cluster:h200-lab
  precision: bf16
  framework: vllm
  multinode: false
  srt-recipe-dir: llama8b/vllm/h200-bf16
  scenarios:
    fixed-seq-len:
    - isl: 1024
      osl: 1024
      search-space:
      - { gpus-per-worker: 1, tp: 1, conc-list: [4], srt-recipe: 1k1k.yaml }
";
const RUNNERS: &str = "\
labels: {'cluster:h200-lab': [h200-lab_00], 'cluster:mi355x-lab': [mi355x-lab_00]}
clusters:
  h200-lab: {gpus-per-node: 8, available-cpu-dram-mib: 600_000}
  mi355x-lab: {gpus-per-node: 8, available-cpu-dram-mib: 900_000}
";
const LOG: &str =
    "- config-keys:\n    - llama8b-bf16-h200-vllm\n  description:\n    - First.\n  pr-link: XXX\n";

struct Checkout(TempDir);

impl Checkout {
    fn new() -> Self {
        let checkout = Self(TempDir::new().unwrap());
        for (path, text) in
            [(MASTER, ENTRY), ("inferencex-e2e/configs/runners.yaml", RUNNERS), (CHANGELOG, LOG)]
        {
            checkout.put(path, text);
        }
        checkout
    }

    fn put(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Adds a golden curve. A sampler other than `default` is one that a recipe must state.
    fn curve(&self, prefix: &str, method: &str, sampler: &str, lengths: &str) {
        let name = format!("model__{method}__native__{sampler}-default");
        let mut select = json!({"model_prefixes": [prefix], "method": method});
        if sampler != "default" {
            select["draft_sample"] = sampler.into();
        }
        let mut collection = json!({"engine": "vllm", "draft": "native"});
        for key in "draft_sample verify adaptive topology draft_precision draft_kv_cache_dtype kv_cache_dtype"
            .split(' ')
        {
            collection[key] = json!({"value": null, "source": "default"});
        }
        let index = format!("{CURVES}/identities.yaml");
        let earlier = fs::read_to_string(self.0.path().join(&index)).unwrap_or_default();
        self.put(
            &index,
            &format!("{earlier}{name}: {}\n", json!({"select": select, "collection": collection})),
        );
        self.put(&format!("{CURVES}/{name}.yaml"), &format!("model: {{thinking_on: {lengths}}}\n"));
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    fn run(&self, line: &str) -> Run {
        run_in(self.0.path(), line)
    }

    /// The answer, and the first new entry.
    fn add(&self, plan: &str) -> (Value, Value) {
        let answer = self.run(&format!("{plan} --into . --format json")).json();
        assert_eq!(answer["submission"]["written"], true, "{}", answer["submission"]);
        let master = self.read(answer["submission"]["files"][0].as_str().unwrap());
        let master: Value = serde_yaml::from_str(master.trim_start_matches('\u{feff}')).unwrap();
        let entry = master[answer["configs"][0].as_str().unwrap()].clone();
        (answer, entry)
    }

    /// Every file's bytes, and every folder.
    fn contents(&self) -> BTreeMap<String, Vec<u8>> {
        fn walk(path: &Path, found: &mut BTreeMap<String, Vec<u8>>) {
            found.insert(path.display().to_string(), fs::read(path).unwrap_or_default());
            path.read_dir().into_iter().flatten().for_each(|entry| walk(&entry.unwrap().path(), found));
        }
        let mut found = BTreeMap::new();
        walk(self.0.path(), &mut found);
        found
    }
}

#[test]
fn a_plan_adds_an_entry_a_recipe_and_a_changelog_entry_that_repeat_its_forecast() {
    let checkout = Checkout::new();
    let before = checkout.contents();
    let dry = checkout.run(&format!("{SMALL} --into . --dry-run --format json")).json();
    assert_eq!(checkout.contents(), before);

    let (answer, entry) = checkout.add(SMALL);
    assert_conforms("plan", &answer);
    assert_eq!(answer["submission"]["diff"], dry["submission"]["diff"]);
    assert_eq!(
        [&entry["runner"], &entry["image"], &entry["model"]],
        ["cluster:h200-lab", "vllm/vllm-openai:v0.31.0-cu130", "Qwen/Qwen3-32B"]
    );
    assert_eq!(answer["engine_version"], "0.31");
    let key = answer["configs"][0].as_str().unwrap();
    assert!(checkout.read(MASTER).starts_with(&format!("{ENTRY}\n{key}:\n")));
    assert!(checkout.read(CHANGELOG).starts_with(&format!("{LOG}\n- config-keys:\n    - {key}\n")));
    let predicted = checkout.run(&format!("predict . --config {key} --format json")).json();
    let tput = |answer: &Value| answer["points"][0]["tput_per_gpu"].as_f64().unwrap();
    assert!((tput(&predicted) / tput(&answer) - 1.0).abs() < 1e-6);

    let recipe = answer["submission"]["files"][1].as_str().unwrap();
    assert!(recipe.contains("single_node/srt-slurm-recipes/") && recipe.ends_with("/1k1k.yaml"), "{recipe}");
    // With `--policy` it searches afresh, and does not start from the first entry.
    let (again, _) = checkout.add(&format!("{SMALL} --policy inferencex"));
    assert_eq!(again["configs"][0], format!("{key}-2"));
    assert_eq!(again["submission"]["files"][1], recipe.replace("1k1k.yaml", "1k1k-2.yaml"));
}

#[test]
fn saved_files_keep_their_mark_their_line_ends_and_their_permissions() {
    let checkout = Checkout::new();
    let saved = format!("\u{feff}{}", ENTRY.trim_end().replace('\n', "\r\n"));
    checkout.put(MASTER, &saved);
    let path = checkout.0.path().join(MASTER);
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o640)).unwrap();
    let permissions = path.metadata().unwrap().permissions();
    checkout.add(SMALL);
    let grown = checkout.read(MASTER);
    assert!(grown.starts_with(&format!("{saved}\r\n\r\n")));
    assert_eq!(grown.matches('\n').count(), grown.matches("\r\n").count());
    assert_eq!(path.metadata().unwrap().permissions(), permissions);
}

#[test]
fn an_entry_takes_the_form_and_the_host_memory_of_its_checkout() {
    let offloading = format!("{SESSIONS} --kv-offload mooncake");
    let (answer, entry) = Checkout::new().add(&offloading);
    let block = &entry["scenarios"]["agentic-coding"][0];
    assert_eq!(
        (block.get("dram-utilization"), &block["search-space"][0]["gpus-per-worker"]),
        (None, &json!(8))
    );
    assert!(8.0 * answer["points"][0]["mooncake_segment_gib"].as_f64().unwrap() < 600_000.0 / 1024.0);

    let older = Checkout::new();
    older.put(MASTER, &ENTRY.replace("gpus-per-worker: 1, ", ""));
    let (_, entry) = older.add(&offloading);
    let block = &entry["scenarios"]["agentic-coding"][0];
    assert!(
        block["dram-utilization"].is_number() && block["search-space"][0].get("gpus-per-worker").is_none()
    );
}

#[test]
fn sessions_draft_only_at_lengths_that_the_checkouts_curve_has() {
    let checkout = Checkout::new();
    let (answer, _) = checkout.add(SESSIONS);
    assert_eq!(answer["points"][0]["draft_len"], 0);
    assert!(answer["submission"]["remarks"].to_string().contains("no point drafts"));

    let checkout = Checkout::new();
    checkout.curve("qwen3.5", "mtp", "default", "{2: 2.9}");
    assert_eq!(checkout.add(SESSIONS).0["points"][0]["draft_len"], 2);
}

#[test]
fn an_engine_drafts_by_the_method_whose_curve_its_recipe_can_select() {
    // SGLang cannot state a sampler, and the launcher takes only MTP on TokenSpeed.
    for (engine, end) in [("vllm", "-dspark"), ("sglang", "-dflash"), ("tokenspeed", "-agentic")] {
        let checkout = Checkout::new();
        checkout.put("inferencex-e2e/configs/runners.yaml", &RUNNERS.replace("mi355x", "b300"));
        for (method, sampler) in [("dspark", "probabilistic"), ("dflash", "default")] {
            checkout.curve("kimik3.1", method, sampler, "{3: 3.5, 7: 6.5}");
        }
        let (answer, _) =
            checkout.add(&format!("plan --model kimik3.1 --gpu b300 --engine {engine} --tp 8 --conc 2"));
        assert!(answer["configs"][0].as_str().unwrap().ends_with(end), "{}", answer["configs"]);
    }
}

#[test]
fn a_layout_that_the_single_node_launcher_cannot_match_gets_a_multi_node_entry() {
    let plan =
        "plan --model qwen3-30b-a3b --gpu h200 --engine sglang --isl 1024 --osl 1024 --tp 1 --dp 2 --conc 64";
    for (image, multinode) in [("lmsysorg/sglang:v0.5.22", false), ("lmsysorg/sglang:v1.0.1", true)] {
        let (_, entry) = Checkout::new().add(&format!("{plan} --image {image}"));
        assert_eq!((&entry["image"], &entry["multinode"]), (&json!(image), &json!(multinode)));
    }
}

#[test]
fn what_is_not_known_to_exist_is_asked_for_and_nothing_is_written() {
    let checkout = Checkout::new();
    let before = checkout.contents();
    for (options, words) in [
        ("--model qwen3-32b --gpu mi355x --engine sglang --engine-version 1.0.1", "pass `--image`"),
        ("--model qwen3-32b --gpu h200 --engine-version 0.99", "pass `--image`"),
        ("--model qwen3-32b --gpu h200 --precision int4", "Hugging Face id"),
        ("--model qwen3-32b --gpu b300", "it has h200-lab, mi355x-lab"),
        ("--model qwen3-32b --gpu h200 --image 'a b'", "is not an image"),
    ] {
        assert_refused(&checkout.run(&format!("plan {options} --into .")), words);
    }
    assert_eq!(checkout.contents(), before);
}

#[test]
fn a_file_that_cannot_be_written_leaves_the_checkout_as_it_was() {
    let checkout = Checkout::new();
    checkout.put("inferencex-e2e/benchmarks/single_node", "a file where a folder must go");
    let before = checkout.contents();
    assert_refused(&checkout.run(&format!("{SMALL} --into .")), "cannot write");
    assert_eq!(checkout.contents(), before);
}

#[test]
fn out_never_replaces_other_entries_and_points_to_into() {
    let checkout = Checkout::new();
    let before = checkout.contents();
    for options in ["--out .", "--out . --force", "--out inferencex-e2e --force"] {
        let run = checkout.run(&format!("{SMALL} {options}"));
        assert_refused(&run, "--into");
        assert!(!run.stderr.contains("--force"));
    }
    assert_eq!(checkout.contents(), before);
    for options in ["--out own", "--out own --force"] {
        assert_eq!(checkout.run(&format!("{SMALL} {options}")).status, 0);
    }
}
