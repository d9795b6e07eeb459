//! Inline Python that turns a YAML file into shell text. A program that does anything else has unknown output.

mod library;
mod syntax;

use std::mem;
use std::sync::Arc;

use foldhash::HashMap;

use self::library::{items, shown, truth};
use self::syntax::{Expression, Statement};
use super::machine::{Flow, Machine, Stop};
use super::state::{PLACEHOLDER, Status, first_unknown, text_of};
use crate::engine::Word;
use crate::source::yaml::{Entry, Map, Node, Value};

const MODULES: [&str; 3] = ["os", "sys", "yaml"];
const MAX_DEPTH: usize = 60;

/// Why the program does not go on to its next statement.
enum Halt {
    /// It does something that is not evaluated.
    Unread,
    /// `int` was given no number, which is the one exception that can be caught.
    NotANumber,
    Break,
    Continue,
    Return(Node),
    Exit(i64),
    Shell(Stop),
}

type Run<T = Node> = Result<T, Halt>;

struct Python<'p, 'a> {
    machine: &'p mut Machine<'a>,
    names: HashMap<String, Node>,
    functions: HashMap<&'p str, (&'p [Expression], &'p [Statement])>,
    output: String,
    depth: usize,
}

impl Machine<'_> {
    /// The program is the argument after `-c`, or else standard input.
    pub fn python(&mut self, arguments: &[Word]) -> Flow<Option<Status>> {
        let source = if let [_, text] = arguments { vec![text.clone()] } else { self.input()? };
        let text = text_of(&source);
        if first_unknown(&source).is_some() || !text.contains("yaml") {
            return Ok(None);
        }
        self.spend_on_text(text.len())?;
        let Some(program) = syntax::program(&text) else { return Ok(None) };
        let (names, functions) = Default::default();
        let mut python = Python { machine: self, names, functions, output: String::new(), depth: 0 };
        let code = match python.block(&program) {
            Ok(()) => 0,
            Err(Halt::Exit(code)) => code,
            Err(Halt::Shell(stop)) => return Err(stop),
            Err(_) => return Ok(None),
        };
        let output = python.output;
        self.print(vec![self.word(output)])?;
        Ok(Some(Status::Known(code)))
    }
}

impl<'p> Python<'p, '_> {
    fn node(&self, value: Value) -> Node {
        Node { value, at: self.machine.at.clone() }
    }

    fn spend(&mut self, bytes: usize) -> Run<()> {
        self.machine.spend_on_text(bytes).map_err(Halt::Shell)
    }

    fn text(&mut self, text: &str) -> Run {
        self.spend(text.len())?;
        Ok(self.node(Value::Text(text.into())))
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        self.depth += 1;
        let outcome = if self.depth > MAX_DEPTH { Err(Halt::Unread) } else { work(self) };
        self.depth -= 1;
        outcome
    }

    fn block(&mut self, statements: &'p [Statement]) -> Run<()> {
        self.deeper(|python| statements.iter().try_for_each(|statement| python.statement(statement)))
    }

    fn statement(&mut self, statement: &'p Statement) -> Run<()> {
        self.spend(0)?;
        match statement {
            Statement::Do(expression) => self.value(expression).map(drop),
            Statement::Assign(target, value) => {
                self.value(value).and_then(|value| self.assign(target, value))
            }
            Statement::Import(modules) if modules.iter().all(|name| MODULES.contains(&name.as_str())) => {
                Ok(())
            }
            Statement::Import(_) => Err(Halt::Unread),
            Statement::Return(value) => Err(Halt::Return(self.value(value)?)),
            Statement::Leave(keyword) => Err(if keyword == "break" { Halt::Break } else { Halt::Continue }),
            Statement::If(condition, then, otherwise) => {
                let holds = truth(&self.value(condition)?);
                self.block(if holds { then } else { otherwise })
            }
            Statement::For(target, list, body) => {
                for item in items(&self.value(list)?)? {
                    self.assign(target, item.clone())?;
                    match self.block(body) {
                        Ok(()) | Err(Halt::Continue) => {}
                        Err(Halt::Break) => break,
                        halt => return halt,
                    }
                }
                Ok(())
            }
            Statement::Try(body, handler) => match self.block(body) {
                Err(Halt::NotANumber) => self.block(handler),
                other => other,
            },
            Statement::Define(name, parameters, body) => {
                self.functions.insert(name, (parameters, body));
                Ok(())
            }
        }
    }

    fn assign(&mut self, target: &Expression, value: Node) -> Run<()> {
        match target {
            Expression::Name(name) => _ = self.names.insert(name.clone(), value),
            Expression::List(targets) if targets.len() == items(&value)?.len() => {
                for (target, item) in targets.iter().zip(items(&value)?) {
                    self.assign(target, item.clone())?;
                }
            }
            // Maps are copied here and shared in Python, and only scalars keep the two alike.
            Expression::Operation(operator, operands) if operator == "[]" && shown(&value).is_ok() => {
                let [Expression::Name(name), key] = operands.as_slice() else { return Err(Halt::Unread) };
                let key = shown(&self.value(key)?)?;
                let Some(Node { value: Value::Map(map), .. }) = self.names.get_mut(name) else {
                    return Err(Halt::Unread);
                };
                let map = Arc::get_mut(map).ok_or(Halt::Unread)?;
                map.insert(key, Entry { key_at: value.at.clone(), node: value });
            }
            _ => return Err(Halt::Unread),
        }
        Ok(())
    }

    fn values(&mut self, expressions: &[Expression]) -> Run<Vec<Node>> {
        self.spend(expressions.len() * 8)?;
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    fn value(&mut self, expression: &Expression) -> Run {
        self.deeper(|python| match expression {
            Expression::Constant(value) => Ok(python.node(value.clone())),
            Expression::Name(name) => python.names.get(name).cloned().ok_or(Halt::Unread),
            Expression::Joined(pieces) => {
                let text = python.values(pieces)?.iter().map(shown).collect::<Run<String>>()?;
                python.text(&text)
            }
            Expression::List(list) => {
                let list = python.values(list)?;
                // Nesting could otherwise grow without bound.
                list.iter().try_for_each(|item| shown(item).map(drop))?;
                Ok(python.node(Value::List(list.into())))
            }
            Expression::Map(entries) if entries.is_empty() => {
                Ok(python.node(Value::Map(Map::default().into())))
            }
            Expression::Operation(operator, operands) => python.operate(operator, operands),
            Expression::Map(_) | Expression::Attribute(..) => Err(Halt::Unread),
        })
    }

    fn operate(&mut self, operator: &str, operands: &[Expression]) -> Run {
        match (operator, operands) {
            ("()", [callee, arguments @ ..]) => self.call(callee, arguments),
            ("if", [condition, then, otherwise]) => {
                let holds = truth(&self.value(condition)?);
                self.value(if holds { then } else { otherwise })
            }
            ("and" | "or", [left, right]) => {
                let left = self.value(left)?;
                if truth(&left) == (operator == "or") { Ok(left) } else { self.value(right) }
            }
            _ => {
                let operands = self.values(operands)?;
                self.apply(operator, &operands)
            }
        }
    }

    fn call_own(
        &mut self,
        (parameters, body): (&[Expression], &'p [Statement]),
        arguments: Vec<Node>,
    ) -> Run {
        if parameters.len() != arguments.len() {
            return Err(Halt::Unread);
        }
        self.spend(self.names.len() * 8)?;
        let outer = self.names.clone();
        parameters.iter().zip(arguments).try_for_each(|(name, value)| self.assign(name, value))?;
        let outcome = self.block(body);
        self.names = outer;
        match outcome {
            Err(Halt::Return(value)) => Ok(value),
            other => other.map(|()| self.node(Value::Null)),
        }
    }

    /// `eval` of a formula, which sees only the names of a map.
    fn formula(&mut self, text: &Node, names: &Node) -> Run {
        let text = shown(text)?;
        self.spend(text.len())?;
        let formula = syntax::expression(&text, 0).ok_or(Halt::Unread)?;
        let names = names.as_map().ok_or(Halt::Unread)?.iter();
        let names = names.map(|(name, entry)| (name.clone(), entry.node.clone())).collect();
        let outer = mem::replace(&mut self.names, names);
        let outcome = self.value(&formula);
        self.names = outer;
        match outcome {
            // Only this value is lost, and the launch may not need it.
            Err(Halt::Unread) if self.machine.state.on_cluster => self.text(PLACEHOLDER),
            other => other,
        }
    }
}
