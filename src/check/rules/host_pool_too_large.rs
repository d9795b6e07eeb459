use crate::check::fault::{Fault, Severity};
use crate::check::host_pools::Pool;
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::tune::memory::largest_host_pool;
use crate::units::Bytes;

pub const RULE: Rule = Rule {
    name: "host-pool-too-large",
    class: Class::HostMemory,
    summary: "cache pools take more host memory than the node can spare",
    why: "Most pool sizes are for each GPU worker, so a node holds several, and Mooncake reads GB as GiB. The \
          engine's processes and the page cache need the rest. Pools above the node's memory are an error; \
          with less than about 200 GiB left, some runs survive and some are killed under load. \
          Less than a third of the weights, which pass through the page cache as they load, is a note.",
    bad: Example::Command(
        "--gpu h200 --host-memory 1000GiB -- vllm serve Qwen/Qwen3-32B -tp 8 --kv-offloading-size 900",
    ),
    good: Example::Command(
        "--gpu h200 --host-memory 1000GiB -- vllm serve Qwen/Qwen3-32B -tp 8 --kv-offloading-size 700",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

/// How far a pool that is a multiple of the GPU's may be from our figure. Published runs passed at 1.24 times the node.
const ESTIMATE_ERROR: f64 = 0.3;
/// Loads have died with less than this share of the node's weights free, though others have not.
const PAGE_CACHE_SHARE: f64 = 1.0 / 3.0;

fn check(subject: &Subject) -> Option<Fault> {
    let host = &subject.sized.host;
    let largest = Pool::largest(subject, |_| true)?;
    let (tool, gpus) = (largest.pool.tool, f64::from(host.gpus));
    let (limit, left) = host.limit.zip(host.left())?;
    let weights = subject.sized.ledger.weights.total() * gpus;
    // On a small machine, a small pool is not what makes memory scarce.
    let short_of = |left: Bytes, need: Bytes| left < need.min(host.pools);
    let doubt = if largest.is_estimated() { largest.size * gpus * ESTIMATE_ERROR } else { Bytes::ZERO };
    let severity = match left + doubt {
        at_best if at_best < Bytes::ZERO => Severity::Error,
        at_best if short_of(at_best, host.margin) => Severity::Warning,
        _ if short_of(left, host.margin.max(weights * PAGE_CACHE_SHARE)) => Severity::Note,
        _ => return None,
    };
    let message = if left < Bytes::ZERO {
        format!("{tool} takes {:.0} more host memory than there is", left * -1.0)
    } else if left < host.margin {
        format!("{tool} leaves only {left:.0} of host memory, which is marginal")
    } else {
        format!("{tool} leaves {left:.0} of host memory, and {weights:.0} of weights load through it")
    };
    let free = if left < host.margin { host.margin } else { weights * PAGE_CACHE_SHARE };
    let detail = format!(
        "{gpus} GPU workers on a node x ({}{:.0} + {:.0} of buffers and other pools) = {:.0} of {limit:.0}; \
         about {free:.0} should stay free",
        if largest.is_estimated() { "an estimated " } else { "" },
        largest.size,
        host.pools / gpus - largest.size,
        host.pools,
    );
    let fits = largest_host_pool(subject.sized, largest.pool).map(|size| size - (free - host.margin) / gpus);
    let fix = match fits.filter(|size| *size > Bytes::ZERO) {
        Some(size) => format!("{} or less", largest.set_to(size)),
        None => "use nodes with more memory, or do not offload".into(),
    };
    Some(largest.fault(severity, message, fix).because(detail).harm(-left.0))
}
