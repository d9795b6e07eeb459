//! The answers of `list rules` and `explain`.

use schemars::JsonSchema;
use serde::Serialize;

use super::SCHEMA;
use crate::check::{self, RULES};

/// Every rule of `check`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rules {
    /// The version of this format.
    pub schema: u32,
    /// In the order of the manual.
    pub rules: Vec<Rule>,
}

/// Why one rule exists.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    /// The version of this format.
    pub schema: u32,
    /// The rule that was asked for.
    #[serde(flatten)]
    pub rule: Rule,
}

/// One rule of `check`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rule {
    /// As findings, settings and ignore comments name it.
    pub name: &'static str,
    /// The kind of fault, such as `gpu-headroom`.
    pub class: &'static str,
    /// What it finds.
    pub summary: &'static str,
    /// Why that matters.
    pub why: &'static str,
    /// An input that it reports.
    pub bad: Example,
    /// A like input that it does not.
    pub good: Example,
}

/// An input for `check`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Example {
    /// The arguments of `check`, as a shell would read them.
    Command(&'static str),
    /// An srt-slurm recipe.
    Recipe(&'static str),
    /// The files of a checkout.
    #[non_exhaustive]
    Checkout {
        /// The master config.
        master: &'static str,
        /// The `recipe.yaml` that its rows name.
        recipe: &'static str,
    },
    /// A change to a checkout.
    #[non_exhaustive]
    Change {
        /// The master config before it.
        master: &'static str,
        /// The `recipe.yaml` that its rows name.
        recipe: &'static str,
        /// Text of the master config, and what replaces it.
        edit: [&'static str; 2],
        /// What it adds to the changelog.
        changelog: &'static str,
    },
    /// The paths and texts of a checkout's files.
    Files(&'static [[&'static str; 2]]),
}

impl Rules {
    pub(crate) fn all() -> Self {
        Self { schema: SCHEMA, rules: RULES.iter().map(Rule::new).collect() }
    }
}

impl Explanation {
    pub(crate) fn new(rule: &check::Rule) -> Self {
        Self { schema: SCHEMA, rule: Rule::new(rule) }
    }
}

impl Rule {
    fn new(rule: &check::Rule) -> Self {
        let (bad, good) = (Example::new(&rule.bad), Example::new(&rule.good));
        Self { name: rule.name, class: rule.class.name(), summary: rule.summary, why: rule.why, bad, good }
    }
}

impl Example {
    fn new(example: &check::Example) -> Self {
        match *example {
            check::Example::Command(words) => Self::Command(words),
            check::Example::Recipe(text) => Self::Recipe(text),
            check::Example::Checkout { master, recipe } => Self::Checkout { master, recipe },
            check::Example::Files(files) => Self::Files(files),
            check::Example::Change { master, recipe, edit, changelog } => {
                Self::Change { master, recipe, edit, changelog }
            }
        }
    }
}
