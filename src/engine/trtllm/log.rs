//! What TensorRT-LLM logs as it runs and fails. Source: `_torch/pyexecutor/` and `executor/`.

use crate::engine::run_format::{Fault, Phase, RunFormat};

pub(super) const RUN: RunFormat = RunFormat {
    signs: &["[TRT-LLM]", "[TensorRT-LLM]", "tensorrt_llm/"],
    banners: &["TensorRT LLM version: ", "TensorRT-LLM version: "],
    faults: &[
        (Fault::GpuMemory, "Executor creation failed due to insufficient GPU memory"),
        (Fault::Pool, "Impossible to fit in any sequence in kvCache"),
        (Fault::Pool, "must be large enough to process at least 1 sequence"),
        (Fault::Pool, "No free blocks left"),
        (Fault::Pool, "No free block found"),
        (Fault::Vanished, "Executor worker returned error"),
        (Fault::Vanished, "Executor worker died"),
    ],
    frames: &[
        (Phase::Capture, "in _run_cuda_graph_warmup"),
        (Phase::Capture, "in capture"),
        (Phase::Profile, "in configure_kv_cache_capacity"),
        (Phase::WarmUp, "in warmup"),
        (Phase::WarmUp, "in _run_autotuner_warmup"),
        (Phase::Start, "in load"),
        (Phase::Serving, "in _executor_loop"),
    ],
    progress: &[
        (Phase::WarmUp, "Autotuning process starts"),
        (Phase::Capture, "Creating CUDA graph instances"),
        (Phase::Capture, "CUDA graph warmup for batch size"),
    ],
    fatal: &["Error in event loop", "Encountered an error in forward function"],
    statistics: None,
};
