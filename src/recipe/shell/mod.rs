//! Finds the engine launches of a shell script without running anything.
//!
//! What only the host could tell is unknown. Both sides of an unknown condition are followed, and
//! whatever they disagree on is unknown from there on.

mod arithmetic;
mod awk;
mod builtins;
mod child;
mod command;
mod condition;
mod contained;
mod control;
mod damage;
mod expand;
mod files;
mod launch;
mod lone;
mod machine;
mod parameter;
mod parse;
mod patterns;
mod python;
mod state;
#[cfg(test)]
mod tests;
mod tools;
mod variables;

use indexmap::IndexMap;

use super::Status;
use super::budget::Budget;
use crate::engine::{Launch, Word};
use crate::error::Error;
use crate::source::{Span, Tree};
pub use damage::check_pasted;
pub use lone::{is_script, lone_points};
pub use machine::TOO_MANY_STEPS;
use machine::{Machine, Stop};
use parse::Parses;
pub use state::PLACEHOLDER;

/// A launcher goes through a chain of scripts, so it may take this many times the steps of an ordinary point.
const LAUNCHER_ALLOWANCE: usize = 3;

/// The scripts of one tree. Each piece of text is parsed once.
pub struct Scripts<'a> {
    tree: &'a Tree,
    parses: Parses,
}

/// What a script starts.
pub struct Evaluation {
    /// In order. There is at least one.
    pub launches: Vec<Launch>,
    /// What had to be assumed to get there.
    pub guesses: Vec<String>,
    /// The values that it took from YAML files, each with its key.
    pub looked_up: Vec<(String, Word)>,
}

/// Why a script gives no launch.
#[derive(Debug)]
pub enum Failure {
    /// It would fail, or lose flags, wherever it ran.
    Damaged(Error),
    /// Text that only the host knows could hold flags.
    Hidden(Error),
    Unread(Error),
}

impl From<Failure> for Status {
    /// A script that gives no launch here may still give one on its cluster.
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Damaged(error) => Self::Broken(error),
            Failure::Hidden(error) | Failure::Unread(error) => Self::Skipped(error.to_string()),
        }
    }
}

impl<'a> Scripts<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, parses: Parses::default() }
    }

    /// The engines that the script starts.
    pub fn launches(
        &self,
        path: &str,
        env: &IndexMap<String, Word>,
        budget: &Budget,
    ) -> Result<Evaluation, Failure> {
        self.evaluate(path, env, budget, false)
    }

    /// The first engine that a cluster's launcher starts on the node whose rank is `SLURM_PROCID`.
    pub fn launch_on_node(
        &self,
        path: &str,
        env: &IndexMap<String, Word>,
        budget: &Budget,
    ) -> Result<Evaluation, Failure> {
        self.evaluate(path, env, budget, true)
    }

    fn evaluate(
        &self,
        path: &str,
        env: &IndexMap<String, Word>,
        budget: &Budget,
        on_cluster: bool,
    ) -> Result<Evaluation, Failure> {
        let file = self.tree.read(path).map_err(Failure::Unread)?;
        let start = Span::new(&file, 1);
        let mut machine = Machine::new(self.tree, &self.parses, env, &start);
        machine.state.on_cluster = on_cluster;
        let outcome = machine.source(&file);
        let steps = if on_cluster { machine.steps() / LAUNCHER_ALLOWANCE } else { machine.steps() };
        budget.meter().spend(steps).and_then(|()| self.tree.check_total()).map_err(Failure::Unread)?;
        let Machine { launches, guesses, looked_up, child_stop, is_damaged, hides_flags, .. } = machine;
        match (outcome, child_stop) {
            (Err(Stop::Fail(error)), _) if is_damaged => Err(Failure::Damaged(error)),
            (Err(Stop::Fail(error)), _) if hides_flags => Err(Failure::Hidden(error)),
            (Err(Stop::Fail(error)), _) => Err(Failure::Unread(error)),
            _ if !launches.is_empty() => {
                Ok(Evaluation { launches, guesses: guesses.into_iter().collect(), looked_up })
            }
            (_, Some((_, why))) | (Err(Stop::Exit(_, why) | Stop::Limit(why)), _) => {
                Err(Failure::Unread(why))
            }
            _ => Err(Failure::Unread(Error::at(&start, "the script ends without starting a known engine"))),
        }
    }
}
