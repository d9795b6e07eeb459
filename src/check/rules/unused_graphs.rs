use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::cost::gpu_memory::Ledger;
use crate::deployment::{Knob, Load, Role, Workload};
use crate::units::{Bytes, GIB};

pub const RULE: Rule = Rule {
    name: "unused-graphs",
    class: Class::Ladder,
    summary: "decode graphs that this load never reaches take GPU memory",
    why: "Every graph takes memory and capture time. No decode batch holds more sequences than there are requests \
          in flight, so the graphs above that size are never run.",
    bad: Example::Command(
        "--gpu mi355x --engine-version 0.27 --conc 4 -- vllm serve moonshotai/Kimi-K3 -tp 8 --max-num-seqs 1024 \
         --max-cudagraph-capture-size 1024",
    ),
    good: Example::Command(
        "--gpu mi355x --engine-version 0.27 --conc 4 -- vllm serve moonshotai/Kimi-K3 -tp 8 --max-num-seqs 4",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

const WORTH_FREEING: Bytes = Bytes(2.0 * GIB.0);

fn check(subject: &Subject) -> Option<Fault> {
    let (worker, graphs) = (subject.worker, &subject.worker.graphs);
    if worker.role == Role::Prefill || graphs.full_serves_prefill {
        return None;
    }
    let requests = match subject.deployment().load.as_ref()? {
        Load { conc, workload: Workload::Fixed { .. } } => *conc,
        // Subagents overlap, so a session can have more than one request in flight.
        Load { conc, workload: Workload::Agentic(_) } => 2 * conc,
    };
    let seqs = requests.min(worker.batch_limit());
    let used = graphs.full.partition_point(|size| *size < seqs * worker.width()) + 1;
    let unused = graphs.full.len().checked_sub(used).filter(|unused| *unused > 0)?;
    let mut trimmed = worker.clone();
    trimmed.graphs.full.truncate(used);
    let freed = subject.sized.ledger.graphs
        - Ledger::new(subject.deployment(), &trimmed, subject.oracle.memory).graphs;
    if freed < WORTH_FREEING {
        return None;
    }
    let message = format!("{unused} decode graphs are never used, and take about {freed}");
    let detail =
        format!("no batch has more than {seqs} sequences, and the limit is {}", worker.batch_limit());
    let limit = worker.origin(Knob::MaxSeqs);
    let fix = format!("set {} to {}", limit.name, u64::from(seqs) * u64::from(limit.scale));
    Some(Fault::new(Severity::Note, worker.place(Knob::MaxSeqs), message, fix).because(detail).harm(freed.0))
}
