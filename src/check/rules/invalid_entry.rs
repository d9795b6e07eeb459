use crate::check::example::today;
use crate::check::rule::{Check, Class, Rule};
use crate::recipe::Subject;

pub const RULE: Rule = Rule {
    name: "invalid-entry",
    class: Class::Recipe,
    summary: "InferenceX's validator refuses a master entry",
    why: "The validator holds every entry, scenario, row and worker to a list of keys, and to rules on \
          disaggregation, offloading, runner labels and whole nodes. One fault stops every sweep of the \
          pull request. Like the other `invalid-` rules, this one runs only in a checkout of today's \
          layout, and drops a demand that most of a file's entries break.",
    bad: today!("kv-offloading: dram", "tensor-parallel-size: 4"),
    good: today!("kv-offloading: none", "tensor-parallel-size: 4"),
    check: Check::Breach(Subject::Entry),
};
