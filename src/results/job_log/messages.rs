//! The messages that every engine shares: those of PyTorch, CUDA, HIP, NCCL, Python, the shell and Slurm.

use crate::engine::{Engine, Fault};
use crate::units::{Bytes, GIB, KIB, MIB};

const FAULTS: &[(Fault, &[&str])] = &[
    (
        Fault::HostMemory,
        &[
            "oom-kill event",
            "oom-kill:",
            "oom_kill event",
            "OOMKilled",
            "Out of memory: Killed process",
            ": Out Of Memory",
            "Cannot allocate memory",
            "can't allocate memory",
            "std::bad_alloc",
            "node running low on memory",
        ],
    ),
    (
        Fault::GpuMemory,
        &[
            "CUDA out of memory",
            "HIP out of memory",
            "torch.OutOfMemoryError: ",
            "rror: out of memory",
            "]: out of memory",
            "): out of memory",
            "'out of memory'",
            "cudaErrorMemoryAllocation",
            "CUDA_ERROR_OUT_OF_MEMORY",
            "hipErrorOutOfMemory",
            "HSA_STATUS_ERROR_OUT_OF_RESOURCES",
            "_STATUS_ALLOC_FAILED",
            "Failed to CUDA calloc",
            "Failed to CUDA malloc",
        ],
    ),
    (
        Fault::Arguments,
        &[
            "error: unrecognized arguments",
            "error: argument ",
            "error: the following arguments",
            "No such option",
        ],
    ),
    (
        Fault::Kernel,
        &[
            "illegal memory access",
            "illegal instruction",
            "device-side assert",
            "misaligned address",
            "unspecified launch failure",
            "Memory access fault by GPU",
            "uncorrectable ECC error",
            "uncorrectable NVLink error",
            "Segmentation fault",
            "Assertion `",
        ],
    ),
    (
        Fault::Killed,
        &[
            "signal 9",
            "Signal 9",
            "exit code 137",
            "exit code: 137",
            "exit status 137",
            "exit code -9",
            "xit code: -9",
            "exitcode: -9",
            "exitcode  : -9",
            " Killed  ",
        ],
    ),
    (
        Fault::Link,
        &[
            "collective operation timeout",
            "NCCL error",
            "ncclSystemError",
            "IBV_WC_RETRY_EXC_ERR",
            "transport retry counter exceeded",
            "NIXL_ERR_",
            "No route to host",
            "DistStoreError",
        ],
    ),
    (Fault::PeerLost, &["Connection closed by peer", "Connection reset by peer", "ncclRemoteError"]),
];
/// After these, processes are killed because the job is over.
const ENDS: [&str; 4] =
    ["Serving Benchmark Result", "SIGTERM received", "DUE TO TIME LIMIT", "KeyboardInterrupt"];
const CONCURRENCY: [&str; 4] = ["Maximum request concurrency: ", "--max-concurrency ", " CONC=", " CONC: "];

/// What a line reports, with the figure that stands next to the engine's words for it.
pub fn fault(line: &str) -> Option<(Fault, Option<f64>)> {
    let own = Engine::ALL.into_iter().flat_map(|engine| engine.run_format().faults.iter().copied());
    let shared = FAULTS.iter().flat_map(|(fault, marks)| marks.iter().map(|mark| (*fault, *mark)));
    if let Some((fault, mark)) = own.chain(shared).filter(|(_, mark)| line.contains(mark)).min() {
        let (before, after) = line.split_once(mark)?;
        return Some((fault, number(after).or_else(|| number(before.rsplit_once('(')?.1))));
    }
    let ends_with = |word: &str| line.trim_end().ends_with(word);
    let fault = if ends_with("Killed") {
        Fault::Killed
    } else if line.contains("ValueError: ") || line.contains("ValidationError: ") {
        Fault::Value
    } else if line.contains("Error: ") || line.contains("Exception: ") || ends_with("AssertionError") {
        Fault::Exception
    } else {
        return None;
    };
    Some((fault, None))
}

/// A warning, a traced shell command or a traceback's line of source, which may mention a fault that did not happen.
pub fn is_remark(line: &str) -> bool {
    let has = |marks: &[&str]| marks.iter().any(|mark| line.contains(mark));
    let is_mild =
        has(&["WARNING", "Warning: ", "[W]", "[Autotuner]"]) || (has(&["INFO"]) && !has(&["Error"]));
    // After a time stamp, Slurm's number of the task, or Compose's name of the service.
    let is_traced = line.starts_with('+') || has(&["Z + ", "Z ++", ": + ", ": ++", "| + ", "| ++"]);
    (is_mild && !has(&["ERROR"])) || is_traced || has(&["  raise ", "  except "])
}

pub fn is_end(line: &str) -> bool {
    ENDS.iter().any(|mark| line.contains(mark))
}

pub fn concurrency(line: &str) -> Option<u32> {
    CONCURRENCY.iter().find_map(|mark| number_after(line, mark)).map(|conc| conc as u32)
}

fn number(text: &str) -> Option<f64> {
    let digits = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    digits.trim_end_matches('.').parse().ok().filter(|number| *number < 1e15)
}

pub fn number_after(line: &str, mark: &str) -> Option<f64> {
    if line.contains(mark) { number(line.split_once(mark)?.1) } else { None }
}

/// As PyTorch writes a size. More than any GPU has is no size.
pub fn size_after(line: &str, mark: &str) -> Option<Bytes> {
    let (count, unit) = line.split_once(mark)?.1.split_once(' ')?;
    let units = [("GiB", GIB), ("MiB", MIB), ("KiB", KIB), ("bytes", Bytes(1.0))];
    let (_, unit) = units.into_iter().find(|(name, _)| unit.starts_with(name))?;
    Some(unit * number(count)?).filter(|size| size.gib() < 1e5)
}
