use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::cost::gpu_memory::Ledger;
use crate::deployment::{Knob, Role};
use crate::tune::ladder_choice::WORTH_FREEING;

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

fn check(subject: &Subject) -> Option<Fault> {
    let (worker, graphs) = (subject.worker, &subject.worker.graphs);
    if worker.role == Role::Prefill || graphs.full_serves_prefill {
        return None;
    }
    let seqs = subject.deployment().load.as_ref()?.most_in_flight().min(worker.batch_limit());
    let mut trimmed = worker.clone();
    trimmed.graphs.cut_after(seqs * worker.width());
    let unused = Some(graphs.full.len() - trimmed.graphs.full.len()).filter(|unused| *unused > 0)?;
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
