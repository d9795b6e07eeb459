//! `calibrate` on start-up logs.

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{assert_says, run, run_with};

const VLLM: &str = "\
(APIServer pid=7) INFO 03-02 10:00:00 [utils.py:1] non-default args: {'model_tag': 'meta-llama/Llama-3.3-70B-Instruct', \
'tensor_parallel_size': 2, 'gpu_memory_utilization': 0.9, 'enable_prefix_caching': False, 'served_model_name': ['a, b'], \
'compilation_config': {'mode': None, 'cudagraph_mode': <CUDAGraphMode.FULL_AND_PIECEWISE: (2, 1)>, 'custom_ops': []}}
(EngineCore pid=8) INFO 03-02 10:00:05 [core.py:1] Initializing a V1 LLM engine (v0.27.1) with config: model='x'
\x1b[0;36m(Worker_TP0 pid=1)\x1b[0;0m INFO 03-02 10:01:00 Model loading took 66.10 GiB memory and 41.5 seconds
(Worker_TP1 pid=2) INFO 03-02 10:01:00 Model loading took \x1b[1m67.25\x1b[0m GiB and 41.9 seconds
(Worker_TP0 pid=1) INFO 03-02 10:02:00 Available KV cache memory: 86.00 GiB
(Worker_TP1 pid=2) INFO 03-02 10:02:00 Available KV cache memory: 84.50 GiB
(Worker_TP0 pid=1) INFO 03-02 10:03:00 Graph capturing finished in 19 secs, took 1.75 GiB
";
const VLLM_LAUNCH: &str = "vllm serve meta-llama/Llama-3.3-70B-Instruct -tp 2 --gpu-memory-utilization 0.9 --no-enable-prefix-caching";

const SGLANG: &str = "\
[2026-03-02 10:00:00] server_args=ServerArgs(model_path='meta-llama/Llama-3.3-70B-Instruct', tp_size=2, dp_size=1, \
mem_fraction_static=0.85, chunked_prefill_size=16384, max_total_tokens=None, enable_dp_attention=False, lora_paths=[])
[2026-03-02 10:00:09 TP0] Load weight begin. avail mem=175.00 GB
[2026-03-02 10:01:00 TP0] Load weight end. elapsed=50.00 s, type=LlamaForCausalLM, avail mem=108.50 GB, mem usage=66.50 GB.
[2026-03-02 10:01:01 TP1] Load weight end. elapsed=51.00 s, type=LlamaForCausalLM, avail mem=108.60 GB, mem usage=66.40 GB.
[2026-03-02 10:01:02 TP0] KV Cache is allocated. dtype: torch.bfloat16, #tokens: 538000, K size: 41.10 GB, V size: 41.10 GB
[2026-03-02 10:01:02 TP1] KV Cache is allocated. dtype: torch.bfloat16, #tokens: 538000, K size: 41.10 GB, V size: 41.10 GB
[2026-03-02 10:01:30 TP0] Capture target decode CUDA graph end. elapsed=9.00 s, mem usage=1.20 GB, avail mem=24.00 GB.
[2026-03-02 10:01:30 TP1] Capture target decode CUDA graph end. elapsed=9.00 s, mem usage=1.10 GB, avail mem=24.00 GB.
[2026-03-02 10:01:50 TP0] Capture target prefill CUDA graph end. elapsed=9.00 s, mem usage=0.90 GB, avail mem=23.10 GB.
";
const SGLANG_LAUNCH: &str =
    "sglang serve --model-path meta-llama/Llama-3.3-70B-Instruct --tp 2 --mem-fraction-static 0.85";

/// The report, and the file that was written.
fn calibrate(files: &[(&str, &str)], rest: &str) -> (Value, String) {
    let dir = TempDir::new().unwrap();
    let out = dir.path().join("c.yaml");
    let line = format!("calibrate --gpu b200 --format json --out '{}' {rest}", out.display());
    (run_with(files, &line).json(), std::fs::read_to_string(out).unwrap())
}

fn memory(calibration: Option<&str>, rest: &str) -> Value {
    let run = match calibration {
        Some(text) => {
            run_with(&[("c.yaml", text)], &format!("predict --calibration c.yaml --format json {rest}"))
        }
        None => run(&format!("predict --format json {rest}")),
    };
    run.json()["points"][0]["workers"][0]["memory"].clone()
}

#[track_caller]
fn assert_repeats(memory: &Value, logged: [f64; 3]) {
    for (key, gib) in ["weights_gib", "kv_gib", "graph_gib"].into_iter().zip(logged) {
        assert!((memory[key].as_f64().unwrap() - gib).abs() < 0.01, "{key} of {memory}");
    }
    assert_eq!(memory["corrected"], true);
}

#[test]
fn predict_repeats_the_fullest_rank_of_a_vllm_log() {
    for rest in ["s.log".into(), format!("s.log -- {VLLM_LAUNCH}")] {
        let (report, file) = calibrate(&[("s.log", VLLM)], &rest);
        let target = format!("--gpu b200 --engine-version 0.27.1 -- {VLLM_LAUNCH}");
        assert_repeats(&memory(Some(&file), &target), [67.25, 84.5, 1.75]);
        let spread = |when: &str| report["memory"][0][when]["kv_spread_gib"].as_f64().unwrap();
        assert!(spread("after") < 0.6 * spread("before"));
        let text = run_with(&[("c.yaml", &file)], &format!("predict --calibration c.yaml {target}")).stdout;
        assert!(text.contains("corrected by a start-up log"), "{text}");
    }
}

#[test]
fn predict_repeats_an_sglang_log_with_each_ranks_lines_summed() {
    let as_map = "server_args={'model_path': 'meta-llama/Llama-3.3-70B-Instruct', 'tp_size': 2, 'mem_fraction_static': 0.85}\n";
    let newer = as_map.to_owned() + SGLANG.split_once('\n').unwrap().1;
    for (log, version) in [(SGLANG, "0.5.17"), (&newer, "1.0.1")] {
        let (_, file) = calibrate(&[("s.log", log)], "s.log");
        let target = format!("--gpu b200 --engine-version {version} -- {SGLANG_LAUNCH}");
        assert_repeats(&memory(Some(&file), &target), [66.5, 82.2, 2.1]);
    }
}

#[test]
fn other_layouts_move_in_proportion_and_other_stacks_stay() {
    let (_, file) = calibrate(&[("s.log", VLLM)], "s.log");
    let ratio = |tp: u32| {
        let target = format!("--gpu b200 -- {VLLM_LAUNCH} -tp {tp}");
        let [after, before] =
            [Some(&*file), None].map(|file| memory(file, &target)["weights_gib"].as_f64().unwrap());
        after / before
    };
    assert!(ratio(2) > 1.001 && (ratio(8) - ratio(2)).abs() < 1e-9);
    for target in [
        format!("--gpu h200 -- {VLLM_LAUNCH}"),
        format!("--gpu b200 -- {SGLANG_LAUNCH}"),
        "--gpu b200 -- vllm serve meta-llama/Llama-3.1-8B-Instruct".into(),
        "--gpu b200 -- vllm serve nvidia/Llama-3.3-70B-Instruct-FP8".into(),
    ] {
        assert_eq!(memory(Some(&file), &target), memory(None, &target));
    }
}

#[test]
fn logs_and_results_mix() {
    let rows = "model,gpu,conc,tp,isl,osl,tput_per_gpu\nllama-8b,b200,8,1,1024,1024,3000\n";
    let (report, file) = calibrate(&[("a", VLLM), ("b", SGLANG), ("c", rows)], "a b c");
    assert_eq!(report["rows"], 1);
    assert_says(&report["memory"][1]["key"], "engine=sglang");
    assert_eq!(file.split_once("\nmemory:\n").unwrap().1.lines().count(), 2);
}

#[test]
fn a_log_that_cannot_correct_the_launch_is_refused_at_its_line() {
    let (arguments, figures) = VLLM.split_once('\n').unwrap();
    for (log, rest, words) in [
        (VLLM.into(), format!("--gpu b200 -- {VLLM_LAUNCH} -tp 4"), ["s.log:4", "GiB of weights"]),
        (VLLM.into(), "--gpu h100".into(), ["s.log:6", "GiB of KV pool"]),
        (VLLM.into(), format!("--gpu b200 -- {SGLANG_LAUNCH}"), ["s.log:1", "is vLLM's"]),
        (VLLM.into(), String::new(), ["s.log:1", "--gpu"]),
        (arguments.into(), "--gpu b200".into(), ["s.log:1", "no memory figures"]),
        (figures.into(), "--gpu b200".into(), ["s.log:1", "does not print its arguments"]),
        (VLLM.replace("[]}}", "["), "--gpu b200".into(), ["s.log:1", "cannot be read"]),
        (VLLM.replace("84.50", "nan"), "--gpu b200".into(), ["s.log:6", "no size in GiB"]),
        (VLLM.repeat(2), "--gpu b200".into(), ["s.log:8", "a second launch"]),
    ] {
        let run = run_with(&[("s.log", &log)], &format!("calibrate s.log {rest}"));
        assert!(
            run.status != 0 && words.iter().all(|part| run.stderr.contains(part)),
            "{words:?}: {}",
            run.stderr
        );
    }
}
