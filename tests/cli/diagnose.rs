//! `diagnose` on logs of each kind of failure.

use std::fs;
use std::io::Write;

use serde_json::Value;
use tempfile::TempDir;

use crate::schema::assert_conforms;
use crate::support::{RECIPE, assert_refused, assert_says, master, run, run_in, run_with};

const START: &str = "\
INFO non-default args: {'model_tag': 'Qwen/Qwen3-32B', 'tensor_parallel_size': 2, 'gpu_memory_utilization': 0.93}
INFO Initializing a V1 LLM engine (v0.26.0) with config
INFO Model loading took 30.6 GiB and 9 seconds
";
const READY: &str = "INFO init engine (profile, create kv cache, warmup model) took 9 s\n";
const OOM: &str = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 4.00 GiB. \
    GPU 0 has a total capacity of 139.80 GiB of which 1.50 GiB is free.\n";
const SGLANG: &str = "[TP0] Init torch distributed begin.\n";

pub fn died_serving() -> String {
    format!("{START}{READY}{OOM}")
}

fn diagnose(log: &str, rest: &str) -> Value {
    run_with(&[("job.log", log)], &format!("diagnose job.log --format json {rest}")).json()
}

fn verdict(answer: &Value) -> String {
    ["class", "phase"].map(|field| answer[field].as_str().unwrap_or("-")).join(" ")
}

#[test]
fn each_kind_of_end_gets_its_class_and_phase() {
    let frame = |name: &str| format!("ERROR   File \"x.py\", line 1, in {name}\n");
    let (warm, capture) = (frame("compile_or_warm_up_model"), frame("capture_model"));
    let full = "INFO Running: 9 reqs, Waiting: 40 reqs, GPU KV cache usage: 99.1%\n";
    let echo = "RuntimeError: Connection closed by peer\n";
    for (log, wanted) in [
        (format!("{START}{}{OOM}", frame("load_model")), "gpu-headroom start"),
        (format!("{START}{}{OOM}", frame("profile_run")), "gpu-headroom warm-up"),
        (format!("{START}{warm}{capture}{warm}{OOM}"), "gpu-headroom capture"),
        (format!("{START}{READY}{echo}RuntimeError: CUBLAS_STATUS_ALLOC_FAILED\n"), "gpu-headroom serving"),
        (format!("{START}ValueError: No available memory for the cache blocks.\n"), "kv-capacity start"),
        (
            format!("{SGLANG}RuntimeError: Not enough memory. Please try to increase it\n"),
            "kv-capacity start",
        ),
        (format!("{SGLANG}Capture cuda graph begin.\nHIP out of memory.\n"), "gpu-headroom capture"),
        (format!("[TRT-LLM] [I] up\n{}{OOM}", frame("_run_autotuner_warmup")), "gpu-headroom warm-up"),
        ("vllm: error: unrecognized arguments: --fast\n".into(), "recipe start"),
        (format!("{SGLANG}{echo}Rank 0 scheduler is dead.\nExit code: -9\n"), "host-memory start"),
        (format!("{START}{READY}slurmstepd: error: Detected 1 oom_kill event\n"), "host-memory serving"),
        (format!("{START}{READY}{}", full.repeat(8)), "kv-thrash serving"),
        (format!("{START}{READY}CUDA error: an illegal memory access\n{OOM}"), "not-sizing serving"),
        (
            format!("{START}{READY}Watchdog caught collective operation timeout\nKilled\n"),
            "not-sizing serving",
        ),
        (format!("{START}WARNING CUDA out of memory, skipping a tactic\n{READY}{full}"), "- -"),
        (format!("{START}{READY}ERROR ValueError: the prompt is too long\n"), "- -"),
        (format!("{START}{READY}== Serving Benchmark Result ==\nKilled\n"), "- -"),
    ] {
        let answer = diagnose(&log, "--gpu h200");
        assert_eq!(verdict(&answer), wanted, "{log}");
        if wanted.starts_with(['n', '-']) {
            assert_eq!(answer["edits"], serde_json::json!([]), "{log}");
        }
    }
}

#[test]
fn a_failed_allocation_gets_an_edit_that_frees_at_least_its_size() {
    let answer = diagnose(&died_serving(), "");
    assert_conforms("diagnose", &answer);
    assert_eq!(answer["edits"][0]["setting"], "gpu-memory-utilization");
    let fraction: f64 = answer["edits"][0]["value"].as_str().unwrap().parse().unwrap();
    assert!((4.0..20.0).contains(&((0.93 - fraction) * 139.8)), "{fraction}");
    assert_eq!(answer["quote"]["line"], 5);
}

#[test]
fn a_budget_is_brought_within_what_was_free() {
    let refusal =
        "ValueError: Free memory on device cuda:0 (100.0/139.8 GiB) on startup is less than desired\n";
    let answer = diagnose(&format!("{START}{refusal}"), "--gpu h200");
    let fraction: f64 = answer["edits"][0]["value"].as_str().unwrap().parse().unwrap();
    assert!((90.0..100.0).contains(&(fraction * 139.8)), "{fraction}");
}

#[test]
fn a_pool_that_no_fraction_can_bring_above_zero_gets_no_fraction() {
    let refusal =
        "INFO Available KV cache memory: -60.0 GiB\nValueError: No available memory for the cache blocks.\n";
    let answer = diagnose(&format!("{START}{refusal}"), "--gpu h200");
    assert_eq!((verdict(&answer).as_str(), &answer["edits"]), ("kv-capacity start", &serde_json::json!([])));
    assert_says(&answer["advice"], "more GPUs");
}

#[test]
fn the_version_of_an_engine_that_prints_no_arguments_is_still_read() {
    let answer = diagnose(&format!("[TensorRT-LLM] TensorRT LLM version: 1.2.1\n{OOM}"), "");
    assert_eq!((&answer["engine"], &answer["engine_version"]), (&"trtllm".into(), &"1.2.1".into()));
}

#[test]
fn what_is_learnt_makes_check_warn_until_the_fix_is_made() {
    let dir = TempDir::new().unwrap();
    let recipe = format!("{RECIPE}      gpu-memory-utilization: 0.93\n");
    let log = format!("{START}{READY}Maximum request concurrency: 2\n{OOM}");
    for (name, text) in [("job.log", log), ("r.yaml", recipe), ("m.yaml", master("small", 1, 3))] {
        fs::write(dir.path().join(name), text).unwrap();
    }
    let answer = run_in(dir.path(), "diagnose job.log m.yaml --out c.yaml --format json").json();
    assert_eq!((&answer["point"]["conc"], answer["also_failing"].as_array().unwrap().len()), (&2.into(), 2));
    let warnings = |options: &str| {
        let line = format!("check m.yaml --engine-version 0.26 --format json {options}");
        run_in(dir.path(), &line).findings("gpu-headroom").len()
    };
    assert_eq!([warnings(""), warnings("--calibration c.yaml")], [0, 1]);
    assert_eq!(run_in(dir.path(), "diagnose job.log m.yaml --fix").status, 1);
    assert_eq!(warnings("--calibration c.yaml"), 0);
}

#[test]
fn a_folder_of_coloured_and_packed_logs_gives_the_cause_and_not_its_echo() {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("a.log"), format!("{START}Worker proc 1 died unexpectedly\n")).unwrap();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    for line in died_serving().lines() {
        write!(packed, "2026-03-02T10:00:00Z 3: \x1b[36m(Worker pid=1)\x1b[0m {line}\x1b[2J\r\n").unwrap();
    }
    fs::write(dir.path().join("b.log.gz"), packed.finish().unwrap()).unwrap();
    let answer = run_in(dir.path(), "diagnose . --format json").json();
    assert_eq!(verdict(&answer), "gpu-headroom serving");
    assert_says(&answer["quote"]["text"], "3: (Worker pid=1) torch.OutOfMemoryError");
    assert_eq!(answer["quote"]["line"], 5);
}

#[test]
fn other_commands_point_to_diagnose_and_it_refuses_what_is_no_log() {
    let log = died_serving();
    let files = [("job.log", log.as_str()), ("notes.txt", "hello\n")];
    assert_refused(&run_with(&files, "check job.log"), "sweepcast diagnose");
    assert!(run_with(&files, "calibrate job.log --gpu h200").stdout.contains("diagnose"));
    assert_refused(&run_with(&files, "diagnose notes.txt"), "neither an engine's log nor an error");
    assert_refused(&run("diagnose absent.log"), "cannot read `absent.log`");
}

#[test]
fn what_is_not_text_is_refused_alone_and_passed_over_in_a_folder() {
    let program = format!("\x7fELF\x02\x01\x01\0\x03\x01\x04\0{OOM}");
    let sound = format!("{START}\0\0\0\0{READY}");
    let files = [("core", &*program), ("job.log", &*sound), ("RESULT.JSON", OOM)];
    assert_refused(&run_with(&files, "diagnose core"), "cannot read `core`: it is not text");
    assert_eq!(verdict(&run_with(&files, "diagnose . --format json").json()), "- -");
    #[cfg(unix)]
    assert_refused(&run("diagnose /dev/null"), "it is a device");
}

#[test]
fn a_packed_log_that_is_cut_short_is_not_taken_for_a_sound_job() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    packed.write_all(died_serving().as_bytes()).unwrap();
    let (dir, bytes) = (TempDir::new().unwrap(), packed.finish().unwrap());
    fs::write(dir.path().join("job.gz"), &bytes[..bytes.len() - OOM.len()]).unwrap();
    for log in ["job.gz", "."] {
        assert_refused(
            &run_in(dir.path(), &format!("diagnose {log}")),
            "job.gz`: its gzip data is cut short",
        );
    }
}
