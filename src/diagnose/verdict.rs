//! A failure's class, and what it means in words.

use crate::engine::{Fault, Phase};
use crate::results::{Failure, JobLog};

/// The class of a crash that no size explains.
pub const NOT_SIZING: &str = "not-sizing";

pub fn class(failure: &Failure) -> &'static str {
    match failure.fault {
        Fault::GpuMemory | Fault::Budget => "gpu-headroom",
        Fault::Pool | Fault::StateBlocks => "kv-capacity",
        Fault::HostMemory | Fault::Killed | Fault::Vanished => "host-memory",
        Fault::Thrash => "kv-thrash",
        _ if is_refusal(failure) => "recipe",
        _ => NOT_SIZING,
    }
}

pub(super) fn is_refusal(failure: &Failure) -> bool {
    matches!(failure.fault, Fault::Arguments | Fault::Value) && failure.phase == Phase::Start
}

pub fn summary(log: &JobLog) -> String {
    let Some(failure) = &log.failure else { return without_failure(log) };
    let words = match failure.fault {
        Fault::GpuMemory => return out_of_memory(failure),
        Fault::Thrash => {
            return format!("the KV cache thrashes: {}", log.pressure.thrashing().unwrap_or_default());
        }
        Fault::Budget => {
            "less GPU memory was free at start than the engine needs; another process may hold some"
        }
        Fault::Pool => "the KV pool is too small",
        Fault::StateBlocks => "the pool has fewer blocks of state than the batch limit",
        Fault::HostMemory => "the node ran out of host memory",
        Fault::Killed | Fault::Vanished => {
            "a worker ended without a trace, which points at host memory; the node's `dmesg` can confirm it"
        }
        _ if is_refusal(failure) => "the engine refused its arguments",
        Fault::Kernel => "a kernel or the GPU failed; this is not about sizing",
        Fault::Link | Fault::PeerLost => {
            "the ranks lost touch with each other; this is not about sizing, unless another rank's log has the cause"
        }
        Fault::Arguments | Fault::Value | Fault::Exception => {
            "the job raised an error that is not about sizing"
        }
    };
    words.into()
}

fn out_of_memory(failure: &Failure) -> String {
    let doing = match failure.phase {
        Phase::Start => "loading",
        Phase::Profile => "profiling a full step",
        Phase::WarmUp => "warming up",
        Phase::Capture => "capturing graphs",
        Phase::Serving => "serving",
    };
    let sizes = failure.asked.zip(failure.free);
    let sizes =
        sizes.map(|(asked, free)| format!(": {:.2} GiB asked for, {:.2} GiB free", asked.gib(), free.gib()));
    format!("out of GPU memory while {doing}{}", sizes.unwrap_or_default())
}

fn without_failure(log: &JobLog) -> String {
    match log.pressure.peak {
        Some(peak) => format!("nothing failed, and at most {:.0}% of the KV pool was in use", 100.0 * peak),
        None if log.reached == Phase::Serving => "nothing failed".into(),
        None => "the log has no error, but ends before the server is ready; \
                 if the job died, give the scheduler's log too, which shows a kill"
            .into(),
    }
}

/// What to do where no edit of the launch helps.
pub fn last_resort(failure: &Failure) -> Option<&'static str> {
    match failure.fault {
        Fault::GpuMemory | Fault::Pool | Fault::StateBlocks => {
            Some("give each worker more GPUs, or load smaller weights")
        }
        Fault::Budget => Some("stop what else runs on these GPUs"),
        Fault::HostMemory | Fault::Killed | Fault::Vanished => {
            Some("shrink any cache in host memory, or ask the scheduler for more memory")
        }
        Fault::Thrash => Some("lower the concurrency, or add a cache in host memory"),
        _ if is_refusal(failure) => Some("correct what the quoted line names"),
        _ => None,
    }
}
