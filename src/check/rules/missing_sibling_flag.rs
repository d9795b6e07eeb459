use crate::check::example::family;
use crate::check::rule::{Check, Class, Rule};
use crate::recipe::Subject;

pub const RULE: Rule = Rule {
    name: "missing-sibling-flag",
    class: Class::Recipe,
    summary: "a recipe lacks a flag or variable that all its siblings set",
    why: "Siblings are the other entries of the model, engine, vendor and scenario, if there are two or \
          more. What they all set is often a parser or a kernel that the model needs. Sizes, site settings \
          and flags of a layout, a role, a draft or an offload are left out.",
    bad: family!("tensor-parallel-size: 2"),
    good: family!("tensor-parallel-size: 2, reasoning-parser: qwen3"),
    check: Check::Breach(Subject::Siblings),
};
