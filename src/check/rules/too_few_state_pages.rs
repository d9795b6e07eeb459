use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::deployment::Knob;

pub const RULE: Rule = Rule {
    name: "too-few-state-pages",
    class: Class::KvCapacity,
    summary: "the batch limit is more than the pool has pages for linear-attention states",
    why: "Capturing a full graph gives every sequence of the batch a state, so vLLM stops when its batch limit is \
          above the number of blocks in the pool. The default limit of 1,024 is often enough to cause this.",
    bad: Example::Command(
        "--gpu b300 --engine-version 0.27 -- vllm serve moonshotai/Kimi-K3 -tp 8 --max-model-len 8192 \
         --kv-cache-memory-bytes 8G",
    ),
    good: Example::Command(
        "--gpu b300 --engine-version 0.27 -- vllm serve moonshotai/Kimi-K3 -tp 8 --max-model-len 8192 \
         --kv-cache-memory-bytes 8G --max-num-seqs 256",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

fn check(subject: &Subject) -> Option<Fault> {
    let (worker, ledger) = (subject.worker, &subject.sized.ledger);
    let captures = worker.budget.checked_at_start && !worker.graphs.full.is_empty();
    let pages = ledger.state_pages(&subject.deployment().model).filter(|pages| captures && *pages >= 1.0)?;
    let limit = worker.origin(Knob::MaxSeqs).name;
    (f64::from(worker.max_seqs) > pages).then(|| {
        let message = format!("{limit} is {}, but the pool has about {pages} state pages", worker.max_seqs);
        let fix = format!("set {limit} to {:.0} or less", (0.9 * pages).floor().max(1.0));
        let detail = format!("{} of pool in blocks of {:.3}", ledger.kv, ledger.kv / pages);
        Fault::new(Severity::Warning, worker.place(Knob::MaxSeqs), message, fix).because(detail).harm(-pages)
    })
}
