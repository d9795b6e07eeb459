//! One evaluation: where it is, what it may still spend, and how it follows two paths at once.

use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use brush_parser::SourceSpan;
use brush_parser::ast::Program;
use indexmap::{IndexMap, IndexSet};

use super::files::ROOT;
use super::parse::{Fault, Parses};
use super::state::{Reason, State, Status, Stream};
use super::variables::{Variable, Variables};
use crate::engine::{Launch, Word};
use crate::error::Error;
use crate::recipe::budget::BYTES_PER_STEP;
use crate::source::{File, Span, Tree};

pub const TOO_MANY_STEPS: &str = "takes too many steps";
const MAX_STEPS: usize = 300_000;
const MAX_DEPTH: usize = 100;

/// Why evaluation does not go on to the next command.
pub enum Stop {
    Break(u32),
    Continue(u32),
    Return(Status),
    /// The shell would end here.
    Exit(Status, Error),
    Limit(Error),
    /// The script cannot be read faithfully.
    Fail(Error),
    /// No further launch can follow.
    Done,
}

pub type Flow<T = Status> = Result<T, Stop>;

/// A path that left by `break`, `continue` or `return`, and waits for the others at its destination.
pub struct Waiting<'a> {
    pub stop: Stop,
    pub state: State<'a>,
    pub why: Reason,
}

pub struct Machine<'a> {
    pub tree: &'a Tree,
    pub parses: &'a Parses,
    /// The variables that the script started with.
    pub given: Variables,
    pub state: State<'a>,
    pub status: Status,
    pub at: Span,
    /// The line on which the text being evaluated starts.
    pub first_line: u32,
    /// The script, then each file or function entered from it.
    pub sources: Vec<Arc<File>>,
    pub waiting: Vec<Waiting<'a>>,
    pub loops: u32,
    /// Inside a condition, where `set -e` does not apply.
    pub testing: bool,
    pub background: bool,
    /// What the latest run of `echo` commands printed, to explain an `exit`.
    pub said: String,
    pub launches: Vec<Launch>,
    pub companions: Vec<Vec<Word>>,
    /// Set once a path has launched and left, so that any later launch is its alternative.
    pub rival: Option<Reason>,
    pub guesses: IndexSet<String>,
    pub looked_up: Vec<(String, Word)>,
    /// The innermost unknown condition that evaluation is under.
    pub condition: Option<Reason>,
    /// The line of the last word of the running command.
    pub command_end: u32,
    /// Inside the text of `eval` or `bash -c`, whose lines need not be the file's.
    pub in_text: bool,
    /// Whether the latest program was an engine.
    pub just_launched: bool,
    /// How many shells deep evaluation is.
    pub children: u32,
    /// Why a shell that was handed over to stopped, and how deep it was.
    pub child_stop: Option<(u32, Error)>,
    pub is_damaged: bool,
    pub hides_flags: bool,
    steps: usize,
    depth: usize,
}

impl<'a> Machine<'a> {
    pub fn new(tree: &'a Tree, parses: &'a Parses, env: &IndexMap<String, Word>, at: &Span) -> Self {
        let exported =
            |word: &Word| Variable { values: vec![word.clone()], exported: true, ..Variable::default() };
        let variables: Variables =
            env.iter().map(|(name, word)| (Rc::from(name.as_str()), Rc::new(exported(word)))).collect();
        Self {
            tree,
            parses,
            given: variables.clone(),
            state: State { variables, folder: ROOT.into(), ..State::default() },
            status: Status::OK,
            at: at.clone(),
            first_line: 1,
            sources: Vec::new(),
            waiting: Vec::new(),
            loops: 0,
            testing: false,
            background: false,
            said: String::new(),
            launches: Vec::new(),
            companions: Vec::new(),
            rival: None,
            guesses: IndexSet::new(),
            looked_up: Vec::new(),
            condition: None,
            command_end: 0,
            in_text: false,
            just_launched: false,
            children: 0,
            child_stop: None,
            is_damaged: false,
            hides_flags: false,
            steps: 0,
            depth: 0,
        }
    }

    pub fn word(&self, text: impl Into<String>) -> Word {
        Word::new(text, &self.at)
    }

    pub fn go_to(&mut self, place: Option<&SourceSpan>) {
        if let Some(place) = place {
            self.go_to_line(place.start.line);
        }
    }

    /// A line of the text being evaluated.
    pub fn go_to_line(&mut self, line: usize) {
        // A launcher builds its commands from many lines, so only the line that runs one is certain.
        if !(self.in_text && self.state.on_cluster) {
            self.at.line = line_after(self.first_line, line.saturating_sub(1));
        }
    }

    pub fn spend(&mut self, steps: usize) -> Flow<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS { Err(self.limit(TOO_MANY_STEPS)) } else { Ok(()) }
    }

    pub fn steps(&self) -> usize {
        self.steps.min(MAX_STEPS)
    }

    pub fn spend_on_text(&mut self, bytes: usize) -> Flow<()> {
        self.spend(1 + bytes / BYTES_PER_STEP)
    }

    pub fn spend_on_words(&mut self, words: &[Word]) -> Flow<()> {
        self.spend(steps_of(words))
    }

    pub fn limit(&self, what: &str) -> Stop {
        Stop::Limit(Error::at(&self.at, format!("the script {what} to evaluate")))
    }

    pub fn exit(&self, cause: impl std::fmt::Display) -> Stop {
        Stop::Exit(Status::Known(1), Error::at(&self.at, format!("the script stops here: {cause}")))
    }

    pub fn unsupported(&self, what: &str) -> Stop {
        Stop::Limit(Error::at(&self.at, format!("{what} cannot be evaluated")))
    }

    /// What was parsed from text that starts on the current line.
    pub fn parsed<T>(&self, outcome: &'a Result<T, Fault>) -> Flow<&'a T> {
        outcome.as_ref().map_err(|fault| {
            let at = Span::new(&self.at.file, line_after(self.at.line, fault.line.saturating_sub(1)));
            Stop::Limit(Error::at(&at, format!("cannot parse the script: {}", fault.cause)))
        })
    }

    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.spend(1)?;
        if self.depth == MAX_DEPTH {
            return Err(self.limit("nests too deeply"));
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    pub fn tested(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = mem::replace(&mut self.testing, true);
        let outcome = work(self);
        self.testing = outer;
        outcome
    }

    /// Evaluates text that starts on the current line.
    pub fn evaluate(&mut self, text: &str) -> Flow {
        self.run_program(self.parses.program(text))
    }

    fn run_program(&mut self, program: &'a Result<Program, Fault>) -> Flow {
        let program = self.parsed(program)?;
        let (at, outer) = (self.at.clone(), mem::replace(&mut self.first_line, self.at.line));
        let outcome = self.nested(|machine| {
            program.complete_commands.iter().try_fold(Status::OK, |_, list| machine.list(list))
        });
        (self.at, self.first_line) = (at, outer);
        outcome
    }

    pub fn source(&mut self, file: &Arc<File>) -> Flow {
        self.spend(file.text.len() / 1024)?;
        self.frame(Span::new(file, 1), |machine| machine.run_program(machine.parses.script(file)))
    }

    /// Enters a function or a sourced file, and gathers the paths that `return` from it.
    pub fn frame(&mut self, start: Span, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.sources.push(start.file.clone());
        let first_line = mem::replace(&mut self.first_line, start.line);
        let caller = (mem::replace(&mut self.at, start), first_line, mem::take(&mut self.loops));
        let outer = mem::take(&mut self.waiting);
        let in_text = mem::take(&mut self.in_text);
        let mut outcome = match body(self) {
            Err(Stop::Return(status)) => Ok(status),
            other => other,
        };
        self.in_text = in_text;
        let fatal = self.state.exit_on_error && !self.testing;
        for Waiting { stop, state, why } in mem::replace(&mut self.waiting, outer) {
            match stop {
                Stop::Return(status) if !(fatal && status.failed()) => {
                    if fatal && outcome.as_ref().is_ok_and(Status::failed) {
                        outcome = Err(self.exit("a command fails under `set -e`"));
                    }
                    outcome = self.join(outcome, Ok(status), state, &why);
                }
                _ => {}
            }
        }
        self.sources.pop();
        (self.at, self.first_line, self.loops) = caller;
        outcome
    }

    /// Nothing but output and files outlives a subshell.
    pub fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.spend(self.state.variables.count() / 16)?;
        let (saved, outer) = (self.state.clone(), mem::take(&mut self.waiting));
        let mut outcome = body(self);
        for Waiting { state, why, .. } in mem::replace(&mut self.waiting, outer) {
            self.state.merge(&state, &why);
            outcome = outcome.map(|_| Status::Unknown(why));
        }
        let inner = mem::replace(&mut self.state, saved);
        (self.state.files, self.state.output) = (inner.files, inner.output);
        match outcome {
            Err(Stop::Exit(status, _) | Stop::Return(status)) => Ok(status),
            Err(Stop::Break(_) | Stop::Continue(_)) => Ok(Status::OK),
            other => other,
        }
    }

    pub fn capture(&mut self, body: impl FnOnce(&mut Self) -> Flow) -> (Flow, Stream) {
        let outer = self.state.output.replace(Rc::default());
        let waiting = self.waiting.len();
        let outcome = body(self);
        for path in self.waiting.iter_mut().skip(waiting) {
            path.state.output.clone_from(&outer);
        }
        (outcome, mem::replace(&mut self.state.output, outer).map(Rc::unwrap_or_clone).unwrap_or_default())
    }

    pub fn print(&mut self, stream: Stream) -> Flow {
        self.spend_on_words(&stream)?;
        if let Some(output) = &mut self.state.output {
            Rc::make_mut(output).extend(stream);
        }
        Ok(Status::OK)
    }

    /// Takes `then` on success and `otherwise` on failure; both, if the status is unknown.
    pub fn branch(
        &mut self,
        status: Status,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let why = match status {
            Status::Known(0) => return then(self),
            Status::Known(_) => return otherwise(self),
            Status::Unknown(why) => why,
        };
        self.spend(self.state.variables.count() / 8)?;
        let (start, at, before) = (self.state.clone(), self.at.clone(), self.launches.len());
        let first = match self.supposing(&why, then) {
            Err(Stop::Done) => Err(self.exit("after its launch")),
            Err(stop @ (Stop::Fail(_) | Stop::Limit(_))) => return Err(stop),
            other => other,
        };
        let (first_state, first_launches) =
            (mem::replace(&mut self.state, start), self.launches.split_off(before));
        let second = self.supposing(&why, otherwise);
        let launched = (!first_launches.is_empty(), self.launches.len() > before);
        // A side that only stops the script is a check of the host, and no other way to run it.
        if (launched == (true, false) && second.is_ok()) || (launched == (false, true) && first.is_ok()) {
            self.guess_launch(&why, &at);
        }
        self.choose_launches(before, first_launches, first.is_err(), &why, &at)?;
        self.join(second, first, first_state, &why)
    }

    fn supposing(&mut self, why: &Reason, side: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = self.condition.replace(why.clone());
        let outcome = self.nested(side);
        self.condition = outer;
        outcome
    }

    pub fn guess_launch(&mut self, why: &Reason, at: &Span) {
        self.guesses.insert(format!("the branch at {at} that starts the engine, which depends on {why}"));
    }

    /// From here on, a variable that seems unset may have any value.
    pub fn miss_variables(&mut self, why: Reason) {
        self.guesses.insert(format!("no change to a variable already set by {why} at {}", self.at));
        self.state.unread = Some(why);
    }

    /// Brings another path's end together with the current one. A path that exits gives way.
    pub fn join(&mut self, ours: Flow, theirs: Flow, mut state: State<'a>, why: &Reason) -> Flow {
        match (ours, theirs) {
            (ours @ Err(Stop::Fail(_) | Stop::Limit(_) | Stop::Done), _) | (ours, Err(Stop::Exit(..))) => {
                ours
            }
            (Err(Stop::Exit(..)), theirs) => {
                self.state = state;
                theirs
            }
            (Ok(ours), Ok(theirs)) => {
                self.merge(&state, why)?;
                Ok(ours.either(&theirs, why))
            }
            (Err(stop), theirs @ Ok(_)) => {
                mem::swap(&mut self.state, &mut state);
                self.waiting.push(Waiting { stop, state, why: why.clone() });
                theirs
            }
            (ours, Err(stop)) => {
                self.waiting.push(Waiting { stop, state, why: why.clone() });
                ours
            }
        }
    }

    fn merge(&mut self, other: &State<'a>, why: &Reason) -> Flow<()> {
        for name in self.state.merge(other, why) {
            self.spend(self.state.variable(&name).map_or(0, |variable| steps_of(&variable.values)))?;
        }
        let streams = self.state.files.values().chain(&self.state.output).chain([&self.state.arguments]);
        self.spend(streams.map(|stream| stream.len()).sum::<usize>() / 8)
    }
}

fn steps_of(words: &[Word]) -> usize {
    words.iter().map(|word| 1 + word.text.len() / BYTES_PER_STEP).sum()
}

pub fn line_after(line: u32, lines: usize) -> u32 {
    line.saturating_add(u32::try_from(lines).unwrap_or(u32::MAX))
}
