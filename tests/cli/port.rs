//! `plan PATH --cluster --into`: a copy of an entry, planned again for other hardware.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Run, assert_says, run_in};

const MASTER: &str = "inferencex-e2e/configs/nvidia-master.yaml";
const CHANGELOG: &str = "inferencex-e2e/perf-changelog.yaml";
const SINGLE: &str = "inferencex-e2e/benchmarks/single_node/srt-slurm-recipes";
const OLD_CHANGELOG: &str = "- config-keys:\n    - old\n  description:\n    - \"First.\"\n  pr-link: XXX\n";
const SMALL: &str = "Qwen/Qwen3-32B";
/// Its weights need more than four GPUs of 180 GiB, and fit four of 270.
const LARGE: &str = "deepseek-ai/DeepSeek-V4-Pro";
const IMAGE: &str = "vllm/vllm-openai:v0.27.0";

struct Checkout(TempDir);

/// A row with its TP and concurrencies.
type Row<'a> = (u32, &'a [u32]);

fn entry(model: &str, cluster: &str, image: &str, rows: &[Row]) -> String {
    let gpu = cluster.split('-').next().unwrap();
    let precision = if model == LARGE { "fp4" } else { "bf16" };
    let row = |(tp, concs): &Row| {
        format!(
            "      - {{ gpus-per-worker: {tp}, tp: {tp}, conc-list: {concs:?}, srt-recipe: 1k1k.yaml }}\n"
        )
    };
    format!(
        "m-{gpu}-vllm:\n  image: {image}\n  model: {model}\n  model-prefix: m\n  runner: cluster:{cluster}\n  \
         precision: {precision}\n  framework: vllm\n  multinode: false\n  srt-recipe-dir: m/vllm/{gpu}-{precision}\n  \
         scenarios:\n    fixed-seq-len:\n    - isl: 1024\n      osl: 1024\n      search-space:\n      # Why these rows.\n{}",
        rows.iter().map(row).collect::<String>()
    )
}

/// One zip block for each row. `more` is a further line of the base's arguments.
fn recipe(gpu: &str, rows: &[Row], more: &str) -> String {
    let block = |(tp, concs): &Row| {
        let labels: Vec<String> = concs.iter().map(u32::to_string).collect();
        format!(
            "\nzip_override_tp{tp}:\n  roles:\n    agg:\n      args:\n        tensor-parallel-size: {tp}\n        \
             max-num-seqs: {concs:?}\n  benchmark:\n    env:\n      CONC: {labels:?}\n"
        )
    };
    format!(
        "base:\n  schema: 2\n  name: m-{gpu}\n  resources:\n    gpu_type: {gpu}\n    gpus_per_node: 8\n  frontend:\n    \
         type: vllm\n  engine: vllm\n  roles:\n    agg:\n      nodes: 1\n      args:\n        # Tuned by hand.\n        \
         max-model-len: 4096\n        kv-cache-dtype: fp8\n        gpu-memory-utilization: 0.9\n        {more}\n{}",
        rows.iter().map(block).collect::<String>()
    )
}

impl Checkout {
    fn of(files: &[(&str, &str)]) -> Self {
        let dir = TempDir::new().unwrap();
        for (name, text) in files {
            fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
            fs::write(dir.path().join(name), text).unwrap();
        }
        Self(dir)
    }

    /// One entry on B300.
    fn new(model: &str, rows: &[Row], more: &str) -> Self {
        Self::with_master(&entry(model, "b300-dsxe", IMAGE, rows), model, &recipe("b300", rows, more))
    }

    fn with_master(master: &str, model: &str, recipe: &str) -> Self {
        let precision = if model == LARGE { "fp4" } else { "bf16" };
        let path = format!("{SINGLE}/m/vllm/b300-{precision}/1k1k.yaml");
        Self::of(&[(MASTER, master), (CHANGELOG, OLD_CHANGELOG), (&path, recipe)])
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    fn run(&self, line: &str) -> Run {
        run_in(self.0.path(), &format!("{line} --format json"))
    }

    fn port(&self, options: &str) -> Run {
        self.run(&format!("plan . --config m-b300-vllm --cluster {options}"))
    }

    /// Ports it, and gives the points of the new entry as they are then read from the disk.
    fn ported(&self, cluster: &str) -> Vec<Value> {
        let port = self.port(&format!("{cluster} --into ."));
        assert_eq!(port.status, 0, "{}{}", port.stdout, port.stderr);
        let key = port.json()["configs"][0].as_str().unwrap().to_owned();
        assert_eq!(self.run(&format!("check . --config {key} --fail-on warning")).status, 0);
        self.run(&format!("points . --config {key}")).json()["points"].as_array().unwrap().clone()
    }
}

fn concs(points: &[Value]) -> Vec<u64> {
    let mut concs: Vec<u64> = points.iter().map(|point| point["conc"].as_u64().unwrap()).collect();
    concs.sort_unstable();
    concs
}

#[test]
fn a_port_adds_a_copy_and_changes_no_other_byte() {
    let rows: &[Row] = &[(2, &[4, 16])];
    let checkout = Checkout::new(SMALL, rows, "");
    let master = checkout.read(MASTER);
    assert_eq!(checkout.port("b200-nscale --into . --dry-run").status, 0);
    assert_eq!(checkout.read(MASTER), master);

    assert_eq!(concs(&checkout.ported("b200-nscale")), [4, 16]);
    let added = checkout.read(MASTER).strip_prefix(&master).unwrap().to_owned();
    assert!(added.ends_with(&entry(SMALL, "b200-nscale", IMAGE, rows)), "{added}");
    assert_eq!(checkout.read(&format!("{SINGLE}/m/vllm/b300-bf16/1k1k.yaml")), recipe("b300", rows, ""));
    assert!(
        checkout.read(&format!("{SINGLE}/m/vllm/b200-bf16/1k1k.yaml")).ends_with(&recipe("b200", rows, ""))
    );
    assert!(checkout.read(CHANGELOG).strip_prefix(OLD_CHANGELOG).unwrap().contains("- m-b200-vllm\n"));
}

#[test]
fn a_widened_row_gives_way_to_the_row_that_had_the_width() {
    let checkout = Checkout::new(LARGE, &[(4, &[2, 8]), (8, &[8, 16])], "");
    let points = checkout.ported("b200-nscale");
    assert_eq!(concs(&points), [2, 8, 16]);
    assert!(points.iter().all(|point| point["layout"]["tp"] == 8));
    assert!(!checkout.read(&format!("{SINGLE}/m/vllm/b200-fp4/1k1k.yaml")).contains("tp4"));
}

#[test]
fn a_worker_that_outgrows_its_node_makes_the_entry_a_multi_node_one() {
    let checkout = Checkout::new(LARGE, &[(8, &[4, 16])], "");
    let points = checkout.ported("gb300-nv");
    assert_eq!(concs(&points)[..2], [4, 16]);
    let path =
        "inferencex-e2e/benchmarks/multi_node/srt-slurm-recipes/m/vllm/gb300-fp4/1k1k/agg-variants.yaml";
    assert_eq!(points[0]["recipe"], format!("{path}:override_tp8_c4"));
    let recipe = checkout.read(path);
    assert!(
        recipe.contains("nodes: 2\n") && recipe.contains("# Tuned by hand.") && !recipe.contains("CONC"),
        "{recipe}"
    );
}

#[test]
fn a_pinned_pool_shrinks_to_what_the_smaller_gpu_has() {
    // 31 GiB of weights and a pool of 200 GiB fit 268 GiB, and not 179.
    let checkout = Checkout::new(SMALL, &[(2, &[4])], &format!("kv-cache-memory-bytes: {}", 200_u64 << 30));
    let points = checkout.ported("b200-nscale");
    let pinned = points[0]["workers"][0]["flags"]["kv-cache-memory-bytes"].to_string();
    let gib = pinned.trim_matches('"').parse::<u64>().unwrap() >> 30;
    assert!((100..179 - 31).contains(&gib), "{gib}");
}

#[test]
fn a_port_that_cannot_run_writes_nothing_and_says_what_is_short() {
    let checkout = Checkout::new(LARGE, &[(8, &[4])], "");
    let master = checkout.read(MASTER);
    for options in ["h200-dgxc --into .", "h200-dgxc", "h200-dgxc --out elsewhere"] {
        let port = checkout.port(options);
        assert_eq!(port.status, 1);
        assert_says(&port.json()["short"][0], "H200 has no FP4");
    }
    assert_eq!((checkout.read(MASTER), checkout.read(CHANGELOG)), (master, OLD_CHANGELOG.into()));
    assert!(!checkout.0.path().join("elsewhere").exists());
}

#[test]
fn an_image_for_another_cpu_is_replaced_by_a_known_one_or_asked_for() {
    let rows: &[Row] = &[(2, &[4])];
    let own = entry(SMALL, "b300-dsxe", "vllm/vllm-openai:v0.27.0-x86_64", rows);
    let alone = Checkout::with_master(&own, SMALL, &recipe("b300", rows, ""));
    assert_says(&alone.port("gb300-nv").json()["short"][0], "--image");
    assert_says(
        &alone.port("gb300-nv --image mine/vllm:v0.27.0").json()["diff"],
        "+  image: mine/vllm:v0.27.0\n",
    );

    let both = format!("{own}\n{}", entry(SMALL, "gb200-nv", "vllm/vllm-openai:v0.27.0-aarch64", rows));
    let port = Checkout::with_master(&both, SMALL, &recipe("b300", rows, "")).port("gb300-nv").json();
    assert_says(&port["diff"], "+  image: vllm/vllm-openai:v0.27.0-aarch64\n");
    assert_says(&port["changes"][1]["reason"], "m-gb200-vllm");
}

#[test]
fn sessions_stop_earlier_where_the_cache_is_smaller() {
    let rows: &[Row] = &[(1, &[1, 2, 4, 8, 12, 16, 24])];
    let master = entry(SMALL, "b300-dsxe", IMAGE, rows)
        .replace("fixed-seq-len:\n    - isl: 1024\n      osl: 1024\n      ", "agentic-coding:\n    - ")
        .replace(" tp: 1,", " tp: 1, kv-offloading: none,")
        .replace(SMALL, "openai/gpt-oss-120b");
    let recipe =
        recipe("b300", rows, "enable-prefix-caching: true").replace("        max-model-len: 4096\n", "");
    let checkout = Checkout::with_master(
        &master,
        SMALL,
        &recipe.replace("max-num-seqs: [1, 2, 4, 8, 12, 16, 24]", "max-num-seqs: 64"),
    );
    let kept = concs(&checkout.ported("h100-dsxe"));
    assert!(kept[0] == 1 && kept.last() < Some(&24), "{kept:?}");
}

#[test]
fn a_script_is_copied_under_the_name_that_the_new_launcher_picks() {
    let master = format!(
        "m-b300-vllm:\n  image: {IMAGE}\n  model: {SMALL}\n  model-prefix: m\n  runner: b300\n  precision: bf16\n  \
         framework: vllm\n  multinode: false\n  scenarios:\n    fixed-seq-len:\n    - isl: 1024\n      osl: 1024\n      \
         search-space:\n      - {{ tp: 2, conc-start: 4, conc-end: 8 }}\n"
    );
    let script = "#!/bin/bash\nSHARE=0.999\nvllm serve $MODEL --tensor-parallel-size $TP --max-model-len 4096 --gpu-memory-utilization $SHARE\n";
    let launcher =
        |gpu: &str| format!("bash benchmarks/single_node/${{EXP_NAME%%_*}}_${{PRECISION}}_{gpu}.sh\n");
    let checkout = Checkout::of(&[
        ("configs/nvidia-master.yaml", &master),
        ("runners/launch_b300-dsxe.sh", &launcher("b300")),
        ("runners/launch_b200-nscale.sh", &launcher("b200")),
        ("benchmarks/single_node/m_bf16_b300.sh", script),
    ]);
    assert_eq!(concs(&checkout.ported("b200-nscale")), [4, 8]);
    let copy = checkout.read("benchmarks/single_node/m_bf16_b200.sh");
    assert!(
        copy.starts_with("#!/bin/bash\n") && copy.contains("$SHARE") && !copy.contains("0.999"),
        "{copy}"
    );
    assert_eq!(checkout.read("benchmarks/single_node/m_bf16_b300.sh"), script);
}

#[test]
fn a_host_pool_gets_its_margin_on_a_smaller_node() {
    // Eight GPUs share 3,883 GiB on the old cluster, and 1,999 GiB on the new.
    let checkout = Checkout::new(SMALL, &[(8, &[4])], "kv-offloading-size: 3000");
    let master = checkout.read(MASTER).replace(" tp: 8,", " tp: 8, kv-offloading: dram,");
    fs::write(checkout.0.path().join(MASTER), master).unwrap();
    let port = checkout.port("b200-nscale").json();
    let change = port["changes"].as_array().unwrap().iter().find(|it| it["setting"] == "kv-offloading-size");
    assert!(change.unwrap()["to"].as_str().unwrap().parse::<f64>().unwrap() < 1950.0, "{port:#}");
}

#[test]
fn a_flag_gets_the_name_that_the_new_image_has_for_it() {
    let rows: &[Row] = &[(2, &[4])];
    let master = entry(SMALL, "b300-dsxe", "lmsysorg/sglang:v0.5.12", rows)
        .replace("framework: vllm", "framework: sglang");
    let recipe = recipe("b300", rows, "cuda-graph-max-bs: 8")
        .replace(": vllm", ": sglang")
        .replace("max-model-len", "context-length")
        .replace("max-num-seqs", "max-running-requests")
        .replace("kv-cache-dtype: fp8", "kv-cache-dtype: fp8_e4m3")
        .replace("gpu-memory-utilization: 0.9", "mem-fraction-static: 0.8");
    let port =
        Checkout::with_master(&master, SMALL, &recipe).port("b200-nscale --image lmsysorg/sglang:v0.5.22");
    assert_says(&port.json()["diff"], "+        cuda-graph-max-bs-decode: 8\n");
}
