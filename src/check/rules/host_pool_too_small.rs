use crate::check::fault::{Fault, Severity};
use crate::check::host_pools::Pool;
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::cost::host_memory::cached_per_byte;
use crate::deployment::Role;
use crate::tune::memory::largest_host_pool;

pub const RULE: Rule = Rule {
    name: "host-pool-too-small",
    class: Class::HostMemory,
    summary: "a host pool holds less than the GPUs already do",
    why: "A host tier keeps copies of what the GPUs cache, and both evict the oldest first. Until it is the larger \
          of the two, it seldom has a prefix that the GPUs have lost.",
    bad: Example::Command("--gpu h200 -- vllm serve Qwen/Qwen3-32B -tp 2 --kv-offloading-size 40"),
    good: Example::Command("--gpu h200 -- vllm serve Qwen/Qwen3-32B -tp 2 --kv-offloading-size 400"),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

/// The size to advise, in GPU pools.
const WORTH_HAVING: f64 = 2.0;

fn check(subject: &Subject) -> Option<Fault> {
    let (worker, ledger, host) = (subject.worker, &subject.sized.ledger, &subject.sized.host);
    let largest = Pool::largest(subject, |_| true).filter(|largest| largest.size.0 > 0.0)?;
    let on_gpu = ledger.token_pool(worker);
    if worker.role == Role::Decode || host.cache >= on_gpu {
        return None;
    }
    let share = host.cache / on_gpu;
    let message = format!("{} holds only {:.0}% of what the GPUs cache", largest.pool.tool, 100.0 * share);
    let detail = format!("it stands for {} of each GPU's pool of {on_gpu}", host.cache);
    let per_byte = cached_per_byte(largest.pool, ledger);
    let wanted = on_gpu * WORTH_HAVING / per_byte;
    let size = largest_host_pool(subject.sized, largest.pool).map_or(wanted, |fits| fits.min(wanted));
    let fix = match size * per_byte > on_gpu {
        true => format!("{}, or do not offload", largest.set_to(size)),
        false => "use nodes with more memory, or do not offload".into(),
    };
    Some(largest.fault(Severity::Note, message, fix).because(detail).harm(1.0 - share))
}
