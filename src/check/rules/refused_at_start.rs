use crate::check::fault::{Fault, Severity};
use crate::check::rule::{Check, Class, Example, Rule, Subject};

pub const RULE: Rule = Rule {
    name: "refused-at-start",
    class: Class::KvCapacity,
    summary: "the engine rejects this layout, these batch limits or these capture sizes",
    why: "Engines check their settings against each other and against the model when they start. On a cluster \
          that is after the job has queued and its image has been pulled.",
    bad: Example::Command("--gpu h200 -- vllm serve Qwen/Qwen3-32B -tp 3"),
    good: Example::Command("--gpu h200 -- vllm serve Qwen/Qwen3-32B -tp 4"),
    check: Check::Pool(check),
};

fn check(Subject { worker, .. }: &Subject) -> Vec<Fault> {
    let refusals = worker.objections.iter().filter(|objection| objection.stops_launch());
    refusals.map(|objection| Fault::from_objection(objection, worker, Severity::Error)).collect()
}
