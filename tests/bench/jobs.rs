//! Logs and manifests of any size.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

/// A job that serves this many requests and then runs out of memory.
pub fn log(path: &Path, requests: usize) {
    let start = "INFO non-default args: {'model_tag': 'Qwen/Qwen3-32B', 'tensor_parallel_size': 2}\n\
        INFO Model loading took 30.6 GiB\nINFO init engine (profile, create kv cache, warmup model) took 9 s\n";
    // Held whole, it would raise this process's peak memory, which every child then reports as its own.
    let mut log = BufWriter::new(fs::File::create(path).unwrap());
    log.write_all(start.as_bytes()).unwrap();
    for n in 0..requests {
        writeln!(log, "\x1b[36m(APIServer pid=1)\x1b[0m INFO request {n}: POST /v1/completions 200 OK")
            .unwrap();
    }
    writeln!(log, "CUDA out of memory. Tried to allocate 4.00 GiB.").unwrap();
    log.into_inner().unwrap().sync_all().unwrap();
}

/// One file of Kubernetes pods that all ask for this share of their GPUs' memory.
pub fn pods(path: &Path, count: usize, share: f64) {
    let pod = |n: usize| {
        format!(
            "---\napiVersion: v1\nkind: Pod\nmetadata: {{name: chat-{n}}}\nspec:\n  containers:\n  \
             - image: vllm/vllm-openai:v0.26.0\n    command: [bash, -c]\n    args:\n    - |\n      \
             vllm serve Qwen/Qwen3-32B -tp 2 \\\n        --max-num-seqs {} \\\n        \
             --gpu-memory-utilization {share}\n",
            64 + n % 64
        )
    };
    fs::write(path, (0..count).map(pod).collect::<String>()).unwrap();
}
