use crate::check::example::today;
use crate::check::rule::{Check, Class, Rule};
use crate::recipe::Subject;

pub const RULE: Rule = Rule {
    name: "invalid-identity",
    class: Class::Recipe,
    summary: "an identity of a golden curve is incomplete or wrongly named",
    why: "Every look-up of a golden curve reads all of `identities.yaml`, so one bad identity stops every \
          agentic point that drafts.",
    bad: today!(
        "kv-offloading: none", "tensor-parallel-size: 4",
        "infx/golden_al_distribution/qwen__mtp__native__default-default.yaml" => "qwen: {thinking_on: {1: 1.8}}\n",
        "infx/golden_al_distribution/identities.yaml" =>
        "qwen__mtp__native__default-default:\n  select: {model_prefixes: [qwen3.5], method: mtp}\n"
    ),
    good: today!(
        "kv-offloading: none", "tensor-parallel-size: 4",
        "infx/golden_al_distribution/qwen__mtp__native__default-default.yaml" => "qwen: {thinking_on: {1: 1.8}}\n",
        "infx/golden_al_distribution/identities.yaml" =>
        "qwen__mtp__native__default-default:\n  select: {model_prefixes: [qwen3.5], method: mtp}\n\
         \x20 collection:\n    engine: vllm\n    draft: native\n    \
         draft_sample: &unset {value: null, source: default}\n    verify: *unset\n    adaptive: *unset\n    \
         topology: *unset\n    draft_precision: *unset\n    draft_kv_cache_dtype: *unset\n    \
         kv_cache_dtype: *unset\n"
    ),
    check: Check::Breach(Subject::Identity),
};
