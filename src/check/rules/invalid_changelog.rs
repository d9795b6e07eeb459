use crate::check::example::today;
use crate::check::rule::{Check, Class, Rule};
use crate::recipe::Subject;

pub const RULE: Rule = Rule {
    name: "invalid-changelog",
    class: Class::Recipe,
    summary: "InferenceX refuses the changelog's newest entry",
    why: "A new entry follows one empty line and has `config-keys` first, a `description` and a `pr-link`. \
          Each key must match a config, and some options exclude each other. The last entry is judged, with \
          those before it whose link is still `XXX`.",
    bad: today!(
        "kv-offloading: none", "tensor-parallel-size: 4",
        "perf-changelog.yaml" => "- config-keys: [example]\n  description: [Add a sweep.]\n"
    ),
    good: today!(
        "kv-offloading: none", "tensor-parallel-size: 4",
        "perf-changelog.yaml" => "- config-keys: [example]\n  description: [Add a sweep.]\n  pr-link: XXX\n"
    ),
    check: Check::Breach(Subject::Changelog),
};
