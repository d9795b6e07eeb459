use crate::check::fault::{Fault, Severity};
use crate::check::host_pools::Pool;
use crate::check::rule::{Check, Class, Example, Rule, Subject};

pub const RULE: Rule = Rule {
    name: "host-pool-in-shared-memory",
    class: Class::HostMemory,
    summary: "a cache pool fills /dev/shm",
    why: "vLLM's native offload and LMCache's server keep their pool in /dev/shm. Linux limits that mount to half \
          of the node's memory unless it is raised, and the engine's own queues need part of it.",
    bad: Example::Command(
        "--gpu h200 --host-memory 2000GiB -- vllm serve Qwen/Qwen3-32B -tp 8 --kv-offloading-size 1200",
    ),
    good: Example::Command(
        "--gpu h200 --host-memory 2000GiB -- vllm serve Qwen/Qwen3-32B -tp 8 --kv-offloading-size 900",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

/// The share of the mount that a pool can take.
const USABLE: f64 = 0.9;

fn check(subject: &Subject) -> Option<Fault> {
    let largest = Pool::largest(subject, |pool| pool.shared_memory)?;
    let (memory, gpus) = (subject.deployment().host.memory?, f64::from(subject.sized.host.gpus));
    let (mount, taken) = (memory / 2.0, largest.size * gpus);
    if taken.gib().round() <= (mount * USABLE).gib().round() {
        return None;
    }
    let message =
        format!("{} takes {taken:.0} of /dev/shm, which usually holds {mount:.0}", largest.pool.tool);
    let detail = format!("the mount is half of {memory:.0}, and a tenth of it should stay free");
    let fix = format!("{} or less, or enlarge the mount", largest.set_to(mount * USABLE / gpus));
    Some(largest.fault(Severity::Warning, message, fix).because(detail).harm(taken / mount))
}
