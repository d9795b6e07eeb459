use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::deployment::{BudgetRule, Knob};
use crate::tune::memory::{LIKELY_RISK, SAFE_RISK, highest_safe_fraction};
use crate::units::Bytes;

pub const RULE: Rule = Rule {
    name: "gpu-headroom",
    class: Class::GpuHeadroom,
    summary: "too little GPU memory is left for what comes after the KV pool",
    why: "The engine sizes its pool before it has met a real request. Graphs, communicators and the workspaces \
          of long prompts come out of the rest, so a launch can start well and die an hour into its run.",
    bad: Example::Command(
        "--gpu b300 --engine-version 0.27 -- vllm serve moonshotai/Kimi-K3 -tp 8 --gpu-memory-utilization 0.985",
    ),
    good: Example::Command(
        "--gpu b300 --engine-version 0.27 -- vllm serve moonshotai/Kimi-K3 -tp 8 --gpu-memory-utilization 0.9",
    ),
    check: Check::Pool(|subject| check(subject).or_else(|| more_than_is_free(subject)).into_iter().collect()),
};

/// An engine that sizes its pool before capture first checks that its whole budget is free, even for a pinned pool.
fn more_than_is_free(subject: &Subject) -> Option<Fault> {
    let (worker, ledger) = (subject.worker, &subject.sized.ledger);
    let checks = worker.budget.checked_at_start && matches!(worker.budget.rule, BudgetRule::Profiled { .. });
    let (budget, free) = (ledger.total * worker.budget.fraction, ledger.total - ledger.context);
    let spread = ledger.context * subject.oracle.memory.outside_spread;
    if !checks || budget - free < spread {
        return None;
    }
    let safe = highest_safe_fraction(subject.oracle, subject.deployment(), subject.pool, SAFE_RISK);
    let fraction = safe.unwrap_or(1.0).min((100.0 * ((free - spread * 2.0) / ledger.total)).floor() / 100.0);
    let fix = format!("set {} to {fraction:.2}", worker.origin(Knob::Fraction).name);
    let fault = Fault::new(
        Severity::Warning,
        worker.place(Knob::Fraction),
        "the memory budget is more than is free at start",
        fix,
    );
    let detail =
        format!("{} of {} is {budget}, and the context leaves {free}", worker.budget.fraction, ledger.total);
    Some(fault.because(detail).harm(1.0))
}

fn check(subject: &Subject) -> Option<Fault> {
    let (worker, ledger) = (subject.worker, &subject.sized.ledger);
    let risk = ledger.risk();
    // A launch without a pool stops earlier, and has its own finding.
    if risk < LIKELY_RISK || ledger.kv + ledger.kv_spread <= Bytes::ZERO {
        return None;
    }
    let message = format!("about a {:.0}% chance of running out of GPU memory", (100.0 * risk).min(99.0));
    let detail = format!(
        "{:.1} - weights {:.1} - KV pool {:.1} - activations {:.1} - graphs {:.1} - context and buffers {:.1} \
         - taken under load {:.1} leaves {}, give or take {}",
        ledger.total.gib(),
        ledger.loaded().gib().max(0.0),
        ledger.kv.gib(),
        ledger.activations.gib(),
        ledger.graphs.gib(),
        (ledger.context + ledger.runtime).gib(),
        ledger.late.gib(),
        ledger.headroom,
        ledger.spread,
    );
    let fix = match highest_safe_fraction(subject.oracle, subject.deployment(), subject.pool, SAFE_RISK) {
        _ if worker.budget.pinned.is_some() => {
            format!("pin a pool that is {} smaller", ledger.spread * 2.0 - ledger.headroom)
        }
        Some(safe) => format!("set {} to {safe:.2}", worker.origin(Knob::Fraction).name),
        None => {
            format!("lower {}, capture fewer graphs, or use more GPUs", worker.origin(Knob::TokenBudget).name)
        }
    };
    Some(Fault::new(Severity::Warning, worker.place(Knob::Fraction), message, fix).because(detail).harm(risk))
}
