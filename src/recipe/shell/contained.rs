//! Evaluates a container's command, which sees only the container's own variables.

use std::rc::Rc;

use indexmap::IndexMap;

use super::Scripts;
use super::machine::{Flow, Machine, Stop};
use super::state::{text_of, unknown};
use super::variables::Variables;
use crate::engine::{Launch, Word};
use crate::error::Result;
use crate::recipe::budget::Budget;
use crate::recipe::container::{Container, Host};

impl Scripts<'_> {
    /// The engines that a container starts, which may be none.
    pub fn contained(&self, container: &Container, budget: &Budget) -> Result<Vec<Launch>> {
        let mut machine = Machine::new(self.tree, &self.parses, &IndexMap::new(), &container.at);
        let outcome = machine.enter(container);
        budget.meter().spend(machine.steps())?;
        match outcome {
            Err(Stop::Fail(error)) => Err(error),
            Err(Stop::Exit(_, why) | Stop::Limit(why)) if machine.launches.is_empty() => Err(why),
            _ => Ok(machine.launches),
        }
    }
}

impl Machine<'_> {
    /// Whether the words run a container that starts an engine.
    pub fn start_container(&mut self, words: &[Word]) -> Flow<bool> {
        let Some(container) = Container::from_run(words, self) else { return Ok(false) };
        let (before, at) = (self.launches.len(), self.at.clone());
        let outcome = self.subshell(|machine| machine.nested(|machine| machine.enter(&container)));
        self.at = at;
        match outcome {
            Ok(_) | Err(Stop::Done) => Ok(self.launches.len() > before),
            Err(stop) => Err(stop),
        }
    }

    fn enter(&mut self, container: &Container) -> Flow {
        (self.state.variables, self.state.unread) = (Variables::default(), None);
        for (name, why) in container.unknown_variables() {
            self.state.set(&name, unknown(&why.as_str().into(), &container.at));
        }
        for (name, value) in &container.env {
            self.state.set(name, value.clone());
            self.state.entry(name).exported = true;
        }
        let (before, command) = (self.launches.len(), container.command());
        self.spend_on_words(&command)?;
        let outcome = match container.script() {
            Some((script, arguments)) => {
                self.state.arguments = Rc::new(arguments);
                self.at = script.at.clone();
                self.eval(&[script])
            }
            None => self.run(&command),
        };
        self.launches.iter_mut().skip(before).for_each(|launch| container.enclose(launch));
        outcome
    }
}

impl Host for Machine<'_> {
    fn variable(&self, name: &str) -> Option<Word> {
        self.state.variable(name)?.values.first().cloned()
    }

    fn env_file(&mut self, path: &Word) -> Option<Vec<Word>> {
        // Past the limit no file is read, and the next step stops the script.
        self.spend(1).ok()?;
        let contents = self.known_contents(&path.text)?;
        if contents.iter().any(|word| word.unknown.is_some()) {
            return None;
        }
        let lines: Vec<_> = text_of(&contents).lines().map(|line| Word::new(line, &path.at)).collect();
        self.spend_on_words(&lines).ok().map(|()| lines)
    }
}
