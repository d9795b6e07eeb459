use crate::check::example::today;
use crate::check::rule::{Check, Class, Rule};
use crate::recipe::Subject;

pub const RULE: Rule = Rule {
    name: "invalid-recipe",
    class: Class::Recipe,
    summary: "InferenceX's launcher refuses a recipe",
    why: "A recipe needs schema 2, its entry's engine and a frontend that suits it, and may not set what \
          the launcher binds. A single-node point finds its variant by one spelling of each layout flag, \
          whatever else the engine takes.",
    bad: today!("kv-offloading: none", "tp-size: 4"),
    good: today!("kv-offloading: none", "tensor-parallel-size: 4"),
    check: Check::Breach(Subject::Recipe),
};
