use super::weights_do_not_fit;
use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::cost::gpu_memory::Ledger;
use crate::deployment::{Budget, BudgetRule, Knob};
use crate::tune::memory::{SAFE_RISK, highest_safe_fraction, lowest_fraction_that_starts};
use crate::units::Bytes;

pub const RULE: Rule = Rule {
    name: "pool-too-small",
    class: Class::KvCapacity,
    summary: "the KV pool cannot hold one request of the longest length",
    why: "The pool is what the memory budget leaves after weights and activations. The engine learns its size \
          only after loading the model, and then stops if the longest request that it allows would not fit.",
    bad: Example::Command("--gpu h100 -- vllm serve Qwen/Qwen3-32B --gpu-memory-utilization 0.85"),
    good: Example::Command("--gpu h100 -- vllm serve Qwen/Qwen3-32B --max-model-len 8192 --max-num-seqs 64"),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

fn check(subject: &Subject) -> Option<Fault> {
    let (worker, ledger) = (subject.worker, &subject.sized.ledger);
    let longest = ledger.longest_request(worker);
    let needed = if worker.budget.checked_at_start { longest } else { Bytes::ZERO };
    let short = needed - ledger.kv;
    if short <= Bytes::ZERO || weights_do_not_fit::excess(ledger).is_some() {
        return None;
    }
    let message = match ledger.kv > Bytes::ZERO {
        true => format!("the KV pool cannot hold one request of {} tokens", worker.max_len),
        false => "the memory budget leaves nothing for the KV pool".into(),
    };
    let pool = match worker.budget.pinned {
        Some(size) => format!("the pool is pinned at {size}"),
        None => format!(
            "at {} of {}, with weights {} and activations {}, the pool is {} (give or take {})",
            worker.budget.fraction,
            ledger.total,
            ledger.weights.total(),
            ledger.activations,
            ledger.kv,
            ledger.kv_spread,
        ),
    };
    let at = worker.origin(Knob::Fraction).at.unwrap_or_else(|| worker.place(Knob::MaxLen));
    let severity = |ledger: &Ledger| Severity::of_shortfall((needed - ledger.kv).0, ledger.kv_spread.0);
    let mut detail = format!("{pool}; the request takes {longest}");
    let older = under_older_versions(subject).filter(|older| severity(older) < severity(ledger));
    if let Some(older) = &older {
        detail += &format!(
            ". The engine's version is assumed, and older ones leave {}; give `--engine-version`",
            older.kv
        );
    }
    let fault = Fault::new(severity(older.as_ref().unwrap_or(ledger)), at, message, fix(subject));
    Some(fault.because(detail).harm(short.0))
}

/// Where sizing after capture is only assumed, the ledger of the versions before it.
fn under_older_versions(subject: &Subject) -> Option<Ledger> {
    let worker = subject.worker;
    (worker.version_assumed && matches!(worker.budget.rule, BudgetRule::AfterCapture { .. })).then(|| {
        let mut older = worker.clone();
        older.budget.rule = BudgetRule::Profiled { reserves_graphs: false, margin: 0.0 };
        // Those versions do not default to the whole GPU.
        if worker.origin(Knob::Fraction).at.is_none() {
            older.budget.fraction = Budget::PROFILED_FRACTION;
        }
        Ledger::new(subject.deployment(), &older, subject.oracle.memory)
    })
}

fn fix(subject: &Subject) -> String {
    let Subject { oracle, pool, worker, sized, .. } = *subject;
    let safe = highest_safe_fraction(oracle, subject.deployment(), pool, SAFE_RISK);
    let lowest = lowest_fraction_that_starts(oracle, subject.deployment(), pool);
    if let Some((_, safe)) = lowest.zip(safe).filter(|(lowest, safe)| lowest <= safe) {
        return format!("set {} to {safe:.2}", worker.origin(Knob::Fraction).name);
    }
    let ledger = &sized.ledger;
    let fits =
        |length: &u32| ledger.footprint.peak(*length, worker.token_budget) <= ledger.kv - ledger.kv_spread;
    match (10..31).rev().map(|power| 1 << power).find(fits) {
        Some(length) => format!("set {} to {length}, or use more GPUs", worker.origin(Knob::MaxLen).name),
        None => format!("use more GPUs, or lower {}", worker.origin(Knob::TokenBudget).name),
    }
}
