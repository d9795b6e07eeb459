//! Lists, pipelines, branches and loops.

use std::mem;
use std::rc::Rc;

use brush_parser::ast::{
    AndOr, AndOrList, CaseItem, CaseItemPostAction, Command, CompoundCommand, CompoundList, ElseClause,
    ForClauseCommand, Pipeline, RedirectList, SeparatorOperator, UnexpandedArithmeticExpr,
};

use super::machine::{Flow, Machine, Stop, Waiting};
use super::state::{Function, Status, first_unknown};
use crate::engine::Word;
use crate::source::Span;

/// A loop that the host may end at any round is followed this far; what it changes is unknown by then.
const UNCERTAIN_ROUNDS: u32 = 2;

/// The status of two stages under `pipefail`.
fn last_failure(earlier: Status, later: Status) -> Status {
    if later == Status::OK || (earlier.failed() && !later.failed()) { earlier } else { later }
}

impl<'a> Machine<'a> {
    pub fn list(&mut self, list: &'a CompoundList) -> Flow {
        let mut status = Status::OK;
        for item in &list.0 {
            status = match item.1 {
                SeparatorOperator::Sequence => self.and_or(&item.0)?,
                SeparatorOperator::Async => {
                    let outer = mem::replace(&mut self.background, true);
                    let outcome = self.subshell(|machine| machine.and_or(&item.0));
                    self.background = outer;
                    outcome.map(|_| Status::OK)?
                }
            };
            self.status = status.clone();
        }
        Ok(status)
    }

    fn and_or(&mut self, list: &'a AndOrList) -> Flow {
        let step = |machine: &mut Self, pipeline: &'a Pipeline, is_last: bool| {
            if is_last {
                machine.checked(pipeline)
            } else {
                machine.tested(|machine| machine.pipeline(pipeline))
            }
        };
        let mut status = step(self, &list.first, list.additional.is_empty())?;
        for (count, next) in (1..).zip(&list.additional) {
            self.status = status.clone();
            let is_last = count == list.additional.len();
            status = match next {
                AndOr::And(next) => {
                    self.branch(status, |m| step(m, next, is_last), |_| Ok(Status::Known(1)))?
                }
                AndOr::Or(next) => self.branch(status, |_| Ok(Status::OK), |m| step(m, next, is_last))?,
            };
        }
        Ok(status)
    }

    fn checked(&mut self, pipeline: &'a Pipeline) -> Flow {
        let status = self.pipeline(pipeline)?;
        let is_block = matches!(
            pipeline.seq.as_slice(),
            [Command::Compound(block, _)]
                if !matches!(block, CompoundCommand::Subshell(_) | CompoundCommand::Arithmetic(_))
        );
        if status.failed() && self.state.exit_on_error && !self.testing && !pipeline.bang && !is_block {
            return Err(self.exit(format!("a command fails under `set -e`{}", self.last_words())));
        }
        Ok(status)
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline) -> Flow {
        match pipeline.seq.as_slice() {
            [only] if pipeline.bang => self.tested(|machine| machine.command(only)).map(Status::negated),
            [only] => self.command(only),
            stages => {
                let status = self.subshell(|machine| machine.stages(stages))?;
                Ok(if pipeline.bang { status.negated() } else { status })
            }
        }
    }

    fn stages(&mut self, stages: &'a [Command]) -> Flow {
        let Some((last, earlier)) = stages.split_last() else { return Ok(Status::OK) };
        let mut failure = Status::OK;
        for stage in earlier {
            let (outcome, output) =
                self.capture(|machine| machine.subshell(|machine| machine.command(stage)));
            failure = last_failure(failure, outcome?);
            self.state.input = Some(Rc::new(output));
        }
        let status = self.command(last)?;
        Ok(if self.state.pipefail { last_failure(failure, status) } else { status })
    }

    fn command(&mut self, command: &'a Command) -> Flow {
        self.nested(|machine| match command {
            Command::Simple(simple) => machine.simple(simple),
            Command::Compound(block, redirects) => machine.redirected_block(block, redirects.as_ref()),
            Command::ExtendedTest(test, _) => machine.extended_test(&test.expr),
            Command::Function(definition) => {
                let at = Span::new(&machine.at.file, machine.first_line);
                let function = Function { body: &definition.body, at };
                let functions = Rc::make_mut(&mut machine.state.functions);
                // A library defines a hundred, and growing the map for them cost more than all the rest.
                if functions.is_empty() {
                    functions.reserve(200);
                }
                functions.insert(&definition.fname.value, function);
                Ok(Status::OK)
            }
        })
    }

    pub fn redirected_block(
        &mut self,
        block: &'a CompoundCommand,
        redirects: Option<&'a RedirectList>,
    ) -> Flow {
        let redirects: Vec<_> = redirects.iter().flat_map(|list| &list.0).collect();
        self.redirected(&redirects, |machine| machine.block(block))
    }

    fn block(&mut self, block: &'a CompoundCommand) -> Flow {
        match block {
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(group) => self.subshell(|machine| machine.list(&group.list)),
            CompoundCommand::Arithmetic(command) => {
                self.go_to(Some(&command.loc));
                self.arithmetic_test(&command.expr.value)
            }
            CompoundCommand::IfClause(clause) => {
                self.conditional(&clause.condition, &clause.then, clause.elses.as_deref().unwrap_or_default())
            }
            CompoundCommand::CaseClause(clause) => {
                self.go_to(Some(&clause.loc));
                let subject = self.string(&clause.value.value)?;
                self.cases(&subject, &clause.cases)
            }
            CompoundCommand::ForClause(clause) => self.for_each(clause),
            CompoundCommand::ArithmeticForClause(clause) => {
                let part = |machine: &mut Self, part: &Option<UnexpandedArithmeticExpr>| {
                    machine.go_to(Some(&clause.loc));
                    let text = part.as_ref().map(|part| part.value.trim()).filter(|text| !text.is_empty());
                    text.map_or(Ok(Status::OK), |text| machine.arithmetic_test(text))
                };
                let mut advance = &clause.initializer;
                self.repeat(&clause.body.list, |machine| {
                    part(machine, mem::replace(&mut advance, &clause.updater))?;
                    part(machine, &clause.condition)
                })
            }
            CompoundCommand::WhileClause(clause) => self.repeat(&clause.1.list, |m| m.list(&clause.0)),
            CompoundCommand::UntilClause(clause) => {
                self.repeat(&clause.1.list, |machine| machine.list(&clause.0).map(Status::negated))
            }
            CompoundCommand::Coprocess(_) => Err(self.unsupported("`coproc`")),
        }
    }

    fn conditional(
        &mut self,
        condition: &'a CompoundList,
        then: &'a CompoundList,
        rest: &'a [ElseClause],
    ) -> Flow {
        let status = self.tested(|machine| machine.list(condition))?;
        let otherwise = |machine: &mut Self| match rest {
            [] => Ok(Status::OK),
            [ElseClause { condition: None, body }, ..] => machine.list(body),
            [ElseClause { condition: Some(condition), body }, rest @ ..] => {
                machine.nested(|machine| machine.conditional(condition, body, rest))
            }
        };
        self.branch(status, |machine| machine.list(then), otherwise)
    }

    fn cases(&mut self, subject: &Word, mut items: &'a [CaseItem]) -> Flow {
        while let Some((item, rest)) = items.split_first() {
            let mut status = Status::Known(1);
            for pattern in &item.patterns {
                if status.failed() {
                    status = self.matches(subject, &pattern.value)?;
                }
            }
            if !status.failed() {
                return self.branch(status, |m| m.case_body(subject, item, rest), |m| m.cases(subject, rest));
            }
            items = rest;
        }
        Ok(Status::OK)
    }

    fn case_body(&mut self, subject: &Word, item: &'a CaseItem, rest: &'a [CaseItem]) -> Flow {
        let status = item.cmd.as_ref().map_or(Ok(Status::OK), |list| self.list(list))?;
        match (&item.post_action, rest) {
            (CaseItemPostAction::UnconditionallyExecuteNextCaseItem, [next, rest @ ..]) => {
                self.nested(|machine| machine.case_body(subject, next, rest))
            }
            (CaseItemPostAction::ContinueEvaluatingCases, _) => {
                self.nested(|machine| machine.cases(subject, rest))
            }
            _ => Ok(status),
        }
    }

    fn for_each(&mut self, clause: &'a ForClauseCommand) -> Flow {
        self.go_to(Some(&clause.loc));
        let mut values = if clause.values.is_some() { Vec::new() } else { self.state.arguments.to_vec() };
        for word in clause.values.iter().flatten() {
            self.fields(word, &mut values)?;
        }
        // An unknown word may stand for any number of rounds.
        let mut doubt = first_unknown(&values).map(Status::Unknown);
        let mut values = values.into_iter();
        self.repeat(&clause.body.list, |machine| {
            let Some(value) = values.next() else { return Ok(Status::Known(1)) };
            let status = doubt.take_if(|_| value.unknown.is_some()).unwrap_or(Status::OK);
            machine.state.set(&clause.variable_name, value);
            Ok(status)
        })
    }

    fn repeat(&mut self, body: &'a CompoundList, mut goes_on: impl FnMut(&mut Self) -> Flow) -> Flow {
        let start = self.waiting.len();
        let mut uncertain_rounds = 0;
        self.loops += 1;
        let outcome = loop {
            let round = self.spend(1).and_then(|()| self.tested(&mut goes_on)).and_then(|status| {
                self.branch(status, |machine| machine.list(body), |_| Err(Stop::Break(1)))
            });
            let round = if let Err(Stop::Continue(1)) = round { Ok(Status::OK) } else { round };
            match self.gather(start, round, |stop| matches!(stop, Stop::Continue(1))) {
                Ok(_) => uncertain_rounds += u32::from(self.waiting.len() > start),
                Err(Stop::Break(1)) => break Ok(Status::OK),
                stop => break stop,
            }
            if uncertain_rounds == UNCERTAIN_ROUNDS {
                break Ok(Status::OK);
            }
        };
        self.loops -= 1;
        let mut outcome = self.gather(start, outcome, |stop| matches!(stop, Stop::Break(1)));
        let stops = self.waiting.iter_mut().skip(start).map(|path| &mut path.stop);
        for stop in stops.chain(outcome.as_mut().err()) {
            if let Stop::Break(levels) | Stop::Continue(levels) = stop {
                *levels = levels.saturating_sub(1);
            }
        }
        outcome
    }

    /// Joins the paths that were waiting for this place.
    fn gather(&mut self, start: usize, mut outcome: Flow, arrives: fn(&Stop) -> bool) -> Flow {
        let start = start.min(self.waiting.len());
        let arrived: Vec<_> = self.waiting.extract_if(start.., |path| arrives(&path.stop)).collect();
        for Waiting { state, why, .. } in arrived {
            outcome = self.join(outcome, Ok(Status::OK), state, &why);
        }
        outcome
    }
}
