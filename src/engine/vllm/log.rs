//! vLLM's start-up log. Source: `log_non_default_args` and `v1/worker/`.

use crate::engine::Launch;
use crate::engine::log_format::{ArgumentsLine, LogFormat, LoggedTerm, SizeLine};
use crate::engine::run_format::{Fault, Phase, RunFormat, Statistics};
use crate::error::Result;

pub(super) const FORMAT: LogFormat = LogFormat {
    sizes: &[
        SizeLine { term: LoggedTerm::Weights, mark: "Model loading took", before: "loading took " },
        SizeLine { term: LoggedTerm::Pool, mark: "Available KV cache memory:", before: "cache memory: " },
        SizeLine { term: LoggedTerm::Graphs, mark: "Graph capturing finished", before: ", took " },
    ],
    rank: None,
    banners: &["LLM engine (v", "vLLM API server version ", "vLLM server version "],
    other_signs: &["(APIServer pid=", "(EngineCore"],
    arguments: ArgumentsLine { mark: "non-default args: ", openings: &[("{", None)], restore },
};

/// The positional model is printed under a name.
fn restore(launch: &mut Launch) -> Result<()> {
    if let Some(index) = launch.flags.iter().position(|flag| flag.name == "model-tag") {
        launch.model = launch.flags.remove(index).values.into_iter().next();
    }
    Ok(())
}

/// Source: `v1/core/kv_cache_utils.py`, `v1/worker/`, `v1/executor/` and `v1/metrics/loggers.py`.
pub(super) const RUN: RunFormat = RunFormat {
    signs: &["vllm/v1/", "vllm serve: error", "vllm: error", "GPU KV cache usage"],
    banners: &[],
    faults: &[
        (Fault::GpuMemory, "Failed to load model - not enough GPU memory"),
        (Fault::Budget, " GiB) on startup is less than"),
        (Fault::Pool, "No available memory for the cache blocks"),
        (Fault::Pool, "larger than the available KV cache memory"),
        (Fault::Pool, "larger than the maximum number of tokens that can be stored"),
        (Fault::StateBlocks, "exceeds available Mamba cache blocks ("),
        (Fault::Vanished, "died unexpectedly"),
        (Fault::Vanished, "Engine core initialization failed"),
        (Fault::Vanished, "WorkerProc initialization failed"),
        (Fault::Vanished, "EngineDeadError"),
    ],
    frames: &[
        (Phase::Capture, "in capture_model"),
        (Phase::Capture, "in profile_cudagraph_memory"),
        (Phase::Profile, "in profile_run"),
        (Phase::WarmUp, "in compile_or_warm_up_model"),
        (Phase::WarmUp, "in kernel_warmup"),
        (Phase::WarmUp, "in _dummy_sampler_run"),
        (Phase::WarmUp, "when warming up"),
        (Phase::Start, "in load_model"),
        (Phase::Start, "in initialize_kv_cache"),
        (Phase::Serving, "in execute_model"),
        (Phase::Serving, "in sample_tokens"),
    ],
    progress: &[
        (Phase::Profile, "Model loading took"),
        (Phase::WarmUp, "Available KV cache memory"),
        (Phase::Capture, "Capturing CUDA graphs"),
        (Phase::WarmUp, "Graph capturing finished"),
        (Phase::Serving, "init engine (profile"),
    ],
    fatal: &["encountered a fatal error", "WorkerProc hit an exception"],
    statistics: Some(Statistics {
        usage: "GPU KV cache usage: ",
        full: 100.0,
        waiting: "Waiting: ",
        hit_rate: Some(", Prefix cache hit rate: "),
        eviction: "Preemptions: ",
    }),
};
