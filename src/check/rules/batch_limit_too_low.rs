use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::cost::steady::Cap;
use crate::deployment::{Graphs, Knob, Role};

pub const RULE: Rule = Rule {
    name: "batch-limit-too-low",
    class: Class::BatchCap,
    summary: "requests queue behind the batch limit while the KV pool has room",
    why: "Past the limit, more clients add waiting time and no throughput. At fixed lengths some recipes cap the \
          batch on purpose, to hold the time per token, so there only a large loss is a warning. An agent \
          session can have several requests in flight, so its limit should be above the concurrency.",
    bad: Example::Command("--gpu h200 --conc 128 -- vllm serve Qwen/Qwen3-32B -tp 2 --max-num-seqs 16"),
    good: Example::Command("--gpu h200 --conc 128 -- vllm serve Qwen/Qwen3-32B -tp 2 --max-num-seqs 128"),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

/// Throughput without the limit over that with it, from which the limit is reported.
const NOTICEABLE: f64 = 1.1;
/// The same ratio, from which no one is likely to have meant the limit.
const UNINTENDED: f64 = 1.5;

fn check(subject: &Subject) -> Option<Fault> {
    let (worker, load) = (subject.worker, subject.deployment().load.as_ref()?);
    let capped = subject.running_forecast()?.typical.cap == Some(Cap::BatchLimit);
    if worker.role == Role::Prefill || !capped {
        return None;
    }
    let tolerated = if subject.deployment().serves_sessions() { NOTICEABLE } else { UNINTENDED };
    let (limit, wanted) = (worker.batch_limit(), load.most_in_flight().div_ceil(worker.ranks()));
    let throughput = |seqs: u32| {
        let changed = subject.deployment().with_worker(subject.pool, |worker| {
            worker.max_seqs = seqs;
            worker.token_budget = worker.token_budget.max(seqs * worker.width());
            // Other rules judge the ladder, which would have to grow with the limit.
            worker.graphs = Graphs::ideal();
        });
        subject.forecast_of(changed).map(|forecast| forecast.tput_per_gpu)
    };
    let (now, freed) = (throughput(limit)?, throughput(wanted.max(limit))?);
    let gain = Some(freed / now).filter(|gain| *gain >= NOTICEABLE)?;
    let (knob, value) = match limit < worker.max_seqs {
        true => (Knob::TokenBudget, wanted * worker.width()),
        false => (Knob::MaxSeqs, wanted),
    };
    let origin = worker.origin(knob);
    let message = format!(
        "at concurrency {}, the batch limit costs about {:.0}% of the throughput",
        load.conc,
        100.0 * (1.0 - 1.0 / gain),
    );
    let detail = format!(
        "{limit} sequences a rank x {} = {} places; {now:.0} tokens/s per GPU, against {freed:.0} with {wanted} a rank",
        worker.ranks(),
        u64::from(limit) * u64::from(worker.ranks()),
    );
    let fix = format!("set {} to {}", origin.name, u64::from(value) * u64::from(origin.scale));
    let severity = if gain >= tolerated { Severity::Warning } else { Severity::Note };
    Some(Fault::new(severity, worker.place(knob), message, fix).because(detail).harm(gain))
}
