use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::cost::host_memory::per_gpu;
use crate::deployment::{HostPool, HostSize};
use crate::tune::memory::largest_host_pool;
use crate::units::Bytes;

pub const RULE: Rule = Rule {
    name: "host-pool-too-large",
    class: Class::HostMemory,
    summary: "cache pools take more host memory than the node can spare",
    why: "Most pool sizes are for each GPU worker, so a node holds several, and Mooncake reads GB as GiB. The \
          engine's processes and the page cache need the rest. Pools above the node's memory are an error; \
          with less than about 200 GiB left, some runs survive and some are killed under load.",
    bad: Example::Command(
        "--gpu h200 --host-memory 1000GiB -- vllm serve Qwen/Qwen3-32B -tp 8 --kv-offloading-size 900",
    ),
    good: Example::Command(
        "--gpu h200 --host-memory 1000GiB -- vllm serve Qwen/Qwen3-32B -tp 8 --kv-offloading-size 700",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

fn check(subject: &Subject) -> Option<Fault> {
    let (worker, host) = (subject.worker, &subject.sized.host);
    let size = |pool: &HostPool| per_gpu(pool, &subject.sized.ledger, host.gpus, host.limit);
    let pool = worker.host_pools.iter().max_by(|a, b| size(a).0.total_cmp(&size(b).0))?;
    let (limit, left) = host.limit.zip(host.left())?;
    // On a small machine, a small pool is not what makes memory scarce.
    if left >= host.margin.min(host.pools) {
        return None;
    }
    let (severity, message) = match left < Bytes::ZERO {
        true => (
            Severity::Error,
            format!("{} takes {:.0} more host memory than there is", pool.tool, left * -1.0),
        ),
        false => (
            Severity::Warning,
            format!("{} leaves only {left:.0} of host memory, which is marginal", pool.tool),
        ),
    };
    let rest = host.pools / f64::from(host.gpus) - size(pool);
    let detail = format!(
        "{} GPU workers on a node x ({:.0} + {rest:.0} of buffers and other pools) = {:.0} of {limit:.0}; \
         about {:.0} should stay free",
        host.gpus,
        size(pool),
        host.pools,
        host.margin,
    );
    let fix = match largest_host_pool(subject.sized, pool) {
        Some(largest) => format!("set {} to {} or less", pool.origin.name, setting(subject, pool, largest)),
        None => "use nodes with more memory, or do not offload".into(),
    };
    let at = pool.origin.at.clone().unwrap_or_else(|| worker.at.clone());
    Some(Fault::new(severity, at, message, fix).because(detail).harm(-left.0))
}

/// A size for each GPU, as the pool's own setting would say it.
fn setting(subject: &Subject, pool: &HostPool, size: Bytes) -> String {
    let (unit, suffix) = pool.unit;
    match pool.size {
        HostSize::PerGpu(_) => format!("{}{suffix}", (size / unit).floor()),
        HostSize::PerNode(_) => {
            format!("{}{suffix}", (size * f64::from(subject.sized.host.gpus) / unit).floor())
        }
        HostSize::TimesGpuPool(_) | HostSize::TimesGpuPoolWithin(..) => {
            format!("{}", (10.0 * (size / subject.sized.ledger.kv)).floor() / 10.0)
        }
    }
}
