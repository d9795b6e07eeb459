use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::check::sessions::agentic;
use crate::cost::acceptance;
use crate::cost::steady::Cap;
use crate::cost::system::System;
use crate::deployment::{Draft, Graphs, Knob, Role};
use crate::tune::draft::merit;

pub const RULE: Rule = Rule {
    name: "draft-length",
    class: Class::DraftLength,
    summary: "another draft length, or none, is clearly better at this load",
    why: "Each further draft token is accepted less often, and costs more as the batch grows. A length is reported \
          only if another gives both more throughput and more tokens/s per user, by more than the forecast's \
          own interval. Both are priced with a graph for every batch.",
    bad: Example::Command(
        "--gpu b200 --conc 512 -- vllm serve deepseek-ai/DeepSeek-R1-0528 -tp 8 \
         --speculative-config '{\"method\": \"mtp\", \"num_speculative_tokens\": 15}'",
    ),
    good: Example::Command(
        "--gpu b200 --conc 512 -- vllm serve deepseek-ai/DeepSeek-R1-0528 -tp 8 \
         --speculative-config '{\"method\": \"mtp\", \"num_speculative_tokens\": 2}'",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

/// The optimum is flat, so a length between these is never clearly better than both its neighbours.
const CANDIDATES: [u32; 6] = [0, 1, 2, 3, 5, 7];
const MORE_HITS: f64 = 0.05;
/// From this chance of a hit, more cache changes nothing.
const ALL_HITS: f64 = 0.99;

fn check(subject: &Subject) -> Option<Fault> {
    let worker = subject.worker;
    let draft = worker.draft.as_ref().filter(|_| worker.role != Role::Prefill)?;
    let traffic = subject.running_forecast()?;
    // Nothing says how well a longer draft than any measured one is accepted.
    let measured = draft.golden.as_ref().and_then(|curve| curve.thinking_on.keys().max().copied());
    let longest = measured.unwrap_or(draft.len);
    let (c, interval) = (&subject.assessment.coefficients, subject.assessment.interval);
    let own = at_length(subject, draft.len);
    let rivals: Vec<(u32, System)> = (CANDIDATES.into_iter())
        .filter(|len| *len != draft.len && *len <= longest)
        .filter(|len| *len == 0 || draft.pinned.is_none() || measured.is_some())
        .map(|len| (len, at_length(subject, len)))
        .collect();
    // Forecasts of sessions are dear. A clear gain needs a quicker pace or more cache hits, so most points need none.
    let promising = own.pace(traffic, c)? * interval.sqrt();
    let misses = agentic(subject).is_some() && traffic.hit < ALL_HITS;
    if !misses && rivals.iter().all(|(_, rival)| rival.pace(traffic, c) < Some(promising)) {
        return None;
    }
    let now = own.forecast(c)?;
    let (len, best) = (rivals.iter().filter_map(|(len, rival)| Some((*len, rival.forecast(c)?))))
        .max_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1)))?;
    let throughput = best.tput_per_gpu / now.tput_per_gpu;
    let speed = best.end_to_end_interactivity() / now.end_to_end_interactivity();
    if throughput.min(speed) <= interval {
        return None;
    }
    let (better, fix) = match len {
        0 => ("no drafting".into(), "do not draft at this load".into()),
        _ => (format!("draft length {len}"), format!("set {} to {len}", worker.origin(Knob::DraftLen).name)),
    };
    let conc = subject.deployment().load.as_ref()?.conc;
    let message = format!("at concurrency {conc}, {better} is clearly better than length {}", draft.len);
    let detail = format!(
        "with {:.2} tokens a step instead of {:.2}, throughput is {throughput:.2} times and tokens/s per user \
         {speed:.2} times as high; the forecast is good to a factor of {interval:.2}",
        best.accepted, now.accepted,
    );
    // A gain that comes from the KV that drafting takes is only as sure as the pool's size.
    let by_memory = now.typical.cap == Some(Cap::KvPool) || best.hit - now.hit > MORE_HITS;
    let severity = if by_memory { Severity::Note } else { Severity::Warning };
    let fault = Fault::new(severity, worker.place(Knob::DraftLen), message, fix);
    Some(fault.because(detail).harm(throughput * speed))
}

/// A pinned acceptance moves to the golden value of each length, the present one included.
fn at_length(subject: &Subject, len: u32) -> System {
    let mut deployment = subject.deployment().clone();
    for worker in &mut deployment.workers {
        worker.graphs = Graphs::ideal();
        worker.draft = worker.draft.take().filter(|_| len > 0).map(|draft| {
            let golden = draft.golden.as_ref().map(|curve| acceptance::length(&curve.thinking_on, len).0);
            Draft { len, pinned: draft.pinned.map(|pinned| golden.unwrap_or(pinned)), ..draft }
        });
    }
    subject.oracle.size(deployment)
}
