//! SGLang's start-up log, whose `GB` are GiB. Source: `entrypoints/engine.py` and `model_runner.py`.

use super::{SPELLING, layout, v};
use crate::engine::Launch;
use crate::engine::flags::Flags;
use crate::engine::log_format::{ArgumentsLine, LogFormat, LoggedTerm, SizeLine};
use crate::engine::run_format::{Fault, Phase, RunFormat, Statistics};
use crate::error::Result;

pub(super) const FORMAT: LogFormat = LogFormat {
    sizes: &[
        SizeLine { term: LoggedTerm::FreeAtStart, mark: "Load weight begin.", before: "avail mem=" },
        SizeLine { term: LoggedTerm::Weights, mark: "Load weight end.", before: "mem usage=" },
        SizeLine { term: LoggedTerm::Pool, mark: "Cache is allocated.", before: " size: " },
        SizeLine { term: LoggedTerm::Graphs, mark: "graph end.", before: "mem usage=" },
    ],
    // A rank logs its drafter, and each pool and kind of graph, on a line of its own.
    rank: Some(r"( [A-Z_]+P\d+)+\]"),
    banners: &[],
    other_signs: &["Init torch distributed"],
    arguments: ArgumentsLine {
        mark: "server_args=",
        // It prints no version, but from 1.0 it prints a map in place of the class.
        openings: &[("{", None), ("ServerArgs(", Some(v(17)))],
        restore,
    },
};

/// The chunk has been divided among the DP ranks by now, and the flag is their total.
fn restore(launch: &mut Launch) -> Result<()> {
    const CHUNK: &str = "chunked-prefill-size";
    let flags = Flags::new(launch, &SPELLING);
    if let Some(chunk) = flags.text(CHUNK)?.and_then(|text| text.parse::<i64>().ok()) {
        let ranks = layout(&flags)?.dp;
        launch.set(CHUNK, Some(chunk.saturating_mul(ranks.into())));
    }
    Ok(())
}

/// Source: `model_executor/`, `mem_cache/` and `managers/scheduler.py`.
pub(super) const RUN: RunFormat = RunFormat {
    signs: &["sglang/srt/", "launch_server.py: error", "sglang serve: error", "#running-req"],
    banners: &[],
    faults: &[
        (Fault::Pool, "Not enough memory. Please try to increase"),
        (Fault::Pool, "Loaded weights leave no GPU memory"),
        (Fault::Pool, "Not enough GPU memory for hybrid"),
        (Fault::Pool, "Prefill out of memory"),
        (Fault::Pool, "Decode out of memory. Try"),
        (Fault::Budget, "The memory capacity is unbalanced"),
        (Fault::HostMemory, "Not enough host memory"),
        (Fault::Vanished, "scheduler is dead"),
        (Fault::Vanished, "Received sigquit from a child process"),
    ],
    frames: &[
        (Phase::Capture, "in capture"),
        (Phase::Capture, "Capture cuda graph failed"),
        (Phase::WarmUp, "in kernel_warmup"),
        (Phase::WarmUp, "in _flashinfer_autotune"),
        (Phase::Start, "in load_model"),
        (Phase::Start, "in init_memory_pool"),
        (Phase::Serving, "in event_loop"),
    ],
    progress: &[
        (Phase::Start, "Load weight end."),
        (Phase::WarmUp, "Memory pool end."),
        (Phase::Capture, "graph begin."),
        (Phase::WarmUp, "graph end."),
        (Phase::Serving, "The server is fired up"),
    ],
    fatal: &["Scheduler hit an exception"],
    statistics: Some(Statistics {
        usage: "token usage: ",
        full: 1.0,
        waiting: "#queue-req: ",
        hit_rate: None,
        eviction: "Retract requests",
    }),
};
