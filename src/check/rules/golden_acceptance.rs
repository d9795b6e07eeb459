use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};
use crate::deployment::{Knob, Role};

pub const RULE: Rule = Rule {
    name: "golden-acceptance",
    class: Class::Acceptance,
    summary: "a synthetic acceptance length is not the golden one",
    why: "Synthetic acceptance sets how many tokens each step gains, so tokens/s per user scale with it. Results \
          compare only if it is the measured value for this draft and draft length. It is easy to change the \
          length and keep the old value.",
    bad: Example::Command(
        "--gpu b300 -- vllm serve moonshotai/Kimi-K3 -tp 8 --speculative-config '{\"method\": \"dspark\", \
         \"num_speculative_tokens\": 2, \"rejection_sample_method\": \"synthetic\", \"synthetic_acceptance_length\": 2.87}'",
    ),
    good: Example::Command(
        "--gpu b300 -- vllm serve moonshotai/Kimi-K3 -tp 8 --speculative-config '{\"method\": \"dspark\", \
         \"num_speculative_tokens\": 2, \"rejection_sample_method\": \"synthetic\", \"synthetic_acceptance_length\": 2.45}'",
    ),
    check: Check::Pool(|subject| check(subject).into_iter().collect()),
};

/// Golden lengths are published to two decimals.
const ROUNDING: f64 = 0.0051;

fn check(Subject { worker, .. }: &Subject) -> Option<Fault> {
    // A prefill worker takes the length of the workers that generate.
    let draft = worker.draft.as_ref().filter(|_| worker.role != Role::Prefill)?;
    let (pinned, curve, len) = (draft.pinned?, draft.golden.as_ref()?, draft.len);
    let golden = *curve.thinking_on.get(&len)?;
    let is_pinned = |length: &f64| (length - pinned).abs() < ROUNDING;
    if is_pinned(&golden) || curve.thinking_off.get(&len).is_some_and(is_pinned) {
        return None;
    }
    let message = format!("acceptance length {pinned} is not the golden {golden:.2} for draft length {len}");
    let other = curve.thinking_on.iter().find(|(_, length)| is_pinned(length));
    let other =
        other.map(|(len, _)| format!("; {pinned} is its value for draft length {len}")).unwrap_or_default();
    let detail = format!(
        "each step gains {pinned} / {golden:.2} = {:.2} times the tokens of the curve {}{other}",
        pinned / golden,
        curve.name,
    );
    let fix = format!("set {} to {golden:.2}", worker.origin(Knob::Acceptance).name);
    Some(Fault::new(Severity::Error, worker.place(Knob::Acceptance), message, fix).because(detail))
}
