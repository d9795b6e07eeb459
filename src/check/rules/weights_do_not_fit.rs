use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::cost::gpu_memory::Ledger;
use crate::deployment::{Knob, Layout, Worker};
use crate::units::Bytes;

pub const RULE: Rule = Rule {
    name: "weights-do-not-fit",
    class: Class::KvCapacity,
    summary: "one GPU's part of the weights is larger than the GPU",
    why: "The launch runs out of memory while it loads, whatever the memory fraction. Experts are padded and \
          some matrices are repeated on every rank, so a GPU holds more than its share of the checkpoint.",
    bad: Example::Command("--gpu b300 -- vllm serve moonshotai/Kimi-K3 -tp 4"),
    good: Example::Command("--gpu b300 -- vllm serve moonshotai/Kimi-K3 -tp 8"),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

/// What the weights take beyond the GPU, if anything.
pub fn excess(ledger: &Ledger) -> Option<Bytes> {
    Some(ledger.loaded() + ledger.context - ledger.total).filter(|excess| *excess > Bytes::ZERO)
}

fn check(subject: &Subject) -> Option<Fault> {
    let (worker, ledger, deployment) = (subject.worker, &subject.sized.ledger, subject.deployment());
    let excess = excess(ledger)?;
    let message =
        format!("{} does not fit on {} at {}", deployment.model.name, deployment.gpu.name, worker.layout);
    let detail = format!(
        "weights {} + context {} is {excess} more than the GPU's {}",
        ledger.loaded(),
        ledger.context,
        ledger.total,
    );
    let fix = match wider_layout(subject) {
        Some(layout) => format!("use {} GPUs a worker, as in {layout}", layout.gpus()),
        None => "use a smaller checkpoint, or GPUs with more memory".into(),
    };
    Some(Fault::new(Severity::Error, worker.place(Knob::Layout), message, fix).because(detail).harm(excess.0))
}

/// The first doubling of TP that leaves room for a KV pool.
fn wider_layout(subject: &Subject) -> Option<Layout> {
    let layout = subject.worker.layout;
    let widened = |times: u32| Layout {
        tp: layout.tp * times,
        ep: if layout.ep > 1 { layout.ep * times } else { 1 },
        ..layout
    };
    [2, 4, 8, 16, 32].into_iter().map(widened).find(|layout| {
        let worker = Worker { layout: *layout, ..subject.worker.clone() };
        Ledger::new(subject.deployment(), &worker, subject.oracle.memory).kv > Bytes::ZERO
    })
}
