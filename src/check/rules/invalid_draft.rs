use crate::check::example::today;
use crate::check::rule::{Check, Class, Rule};
use crate::recipe::Subject;

pub const RULE: Rule = Rule {
    name: "invalid-draft",
    class: Class::Recipe,
    summary: "the launcher cannot force the acceptance of an agentic point's draft",
    why: "The launcher takes the acceptance length from the golden curve that matches the model, the method \
          and the sampler, and stops without one. For some models and engines it also needs the draft to be \
          one chain, with one more token than steps.",
    bad: today!(
        "kv-offloading: none, spec-decoding: mtp",
        "tensor-parallel-size: 4, speculative-algorithm: NEXTN, speculative-num-steps: 3, \
         speculative-eagle-topk: 1, speculative-num-draft-tokens: 6"
    ),
    good: today!(
        "kv-offloading: none, spec-decoding: mtp",
        "tensor-parallel-size: 4, speculative-algorithm: NEXTN, speculative-num-steps: 3, \
         speculative-eagle-topk: 1, speculative-num-draft-tokens: 4"
    ),
    check: Check::Breach(Subject::Draft),
};
