//! Python's operators, functions and methods, on values that keep their line of YAML.

use super::syntax::Expression;
use super::{Halt, Python, Run};
use crate::engine::Word;
use crate::recipe::shell::PLACEHOLDER;
use crate::source::yaml::{Node, Value};

pub fn truth(node: &Node) -> bool {
    match &node.value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Int(value) => *value != 0,
        Value::Float(value) => *value != 0.0,
        Value::Text(text) => !text.is_empty(),
        Value::List(list) => !list.is_empty(),
        Value::Map(map) => !map.is_empty(),
    }
}

/// A scalar as `str` gives it.
pub fn shown(node: &Node) -> Run<String> {
    Ok(match &node.value {
        Value::Null => "None".into(),
        Value::Bool(value) => if *value { "True" } else { "False" }.into(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) => format!("{value:?}"),
        Value::Text(text) => text.to_string(),
        Value::List(_) | Value::Map(_) => return Err(Halt::Unread),
    })
}

pub fn items(node: &Node) -> Run<&[Node]> {
    node.as_list().ok_or(Halt::Unread)
}

fn equal(a: &Node, b: &Node) -> Run<bool> {
    Ok(a.as_str().is_some() == b.as_str().is_some() && shown(a)? == shown(b)?)
}

/// Such as `os.environ.items`; empty for anything but names and dots.
fn dotted(expression: &Expression) -> String {
    match expression {
        Expression::Name(name) => name.clone(),
        Expression::Attribute(owner, name) => format!("{}.{name}", dotted(owner)),
        _ => String::new(),
    }
}

fn is_instance(node: &Node, kind: &Expression) -> Run<bool> {
    Ok(match (dotted(kind).as_str(), kind) {
        (_, Expression::List(kinds)) => {
            kinds.iter().map(|kind| is_instance(node, kind)).collect::<Run<Vec<_>>>()?.contains(&true)
        }
        ("int", _) => matches!(node.value, Value::Int(_) | Value::Bool(_)),
        ("float", _) => matches!(node.value, Value::Float(_)),
        ("str", _) => node.as_str().is_some(),
        _ => return Err(Halt::Unread),
    })
}

impl Python<'_, '_> {
    pub(super) fn apply(&mut self, operator: &str, operands: &[Node]) -> Run {
        let whole = |value: Option<i64>| value.map(Value::Int).ok_or(Halt::Unread);
        let (a, b) = match operands {
            [only] if operator == "not" => return Ok(self.node(Value::Bool(!truth(only)))),
            [a, b] => (a, b),
            _ => return Err(Halt::Unread),
        };
        self.spend(operands.iter().map(size).sum())?;
        let value = match (operator, &a.value, &b.value) {
            ("[]", Value::Map(_), Value::Text(key)) => return self.entry(a, key).ok_or(Halt::Unread),
            ("is", _, Value::Null) => Value::Bool(a.is_null()),
            ("==" | "!=", ..) => Value::Bool(equal(a, b)? == (operator == "==")),
            ("in", Value::Text(part), Value::Text(text)) => Value::Bool(text.contains(&**part)),
            ("in", Value::Text(key), Value::Map(map)) => Value::Bool(map.contains_key(&**key)),
            ("in", _, Value::List(list)) => {
                Value::Bool(list.iter().map(|item| equal(a, item)).collect::<Run<Vec<_>>>()?.contains(&true))
            }
            ("+", Value::Text(a), Value::Text(b)) => Value::Text(format!("{a}{b}").into()),
            ("+", Value::Int(a), Value::Int(b)) => whole(a.checked_add(*b))?,
            ("-", Value::Int(a), Value::Int(b)) => whole(a.checked_sub(*b))?,
            ("*", Value::Int(a), Value::Int(b)) => whole(a.checked_mul(*b))?,
            ("//", Value::Int(a), Value::Int(b @ 1..)) => Value::Int(a.div_euclid(*b)),
            ("%", Value::Int(a), Value::Int(b @ 1..)) => Value::Int(a.rem_euclid(*b)),
            _ => return Err(Halt::Unread),
        };
        Ok(self.node(value))
    }

    fn entry(&mut self, map: &Node, key: &str) -> Option<Node> {
        let node = map.as_map()?.get(key)?.node.clone();
        if let Ok(text) = shown(&node) {
            self.machine.looked_up.push((key.into(), Word::new(text, &node.at)));
        }
        Some(node)
    }

    pub(super) fn call(&mut self, callee: &Expression, arguments: &[Expression]) -> Run {
        let name = dotted(callee);
        match (name.as_str(), arguments) {
            ("isinstance", [value, kind]) => {
                let value = self.value(value)?;
                return Ok(self.node(Value::Bool(is_instance(&value, kind)?)));
            }
            ("eval", [text, _, names]) => {
                let (text, names) = (self.value(text)?, self.value(names)?);
                return self.formula(&text, &names);
            }
            _ => {}
        }
        let arguments = self.values(arguments)?;
        self.spend(arguments.iter().map(size).sum())?;
        if let Some(function) = self.functions.get(name.as_str()).copied() {
            return self.call_own(function, arguments);
        }
        match (name.as_str(), arguments.as_slice(), callee) {
            ("print", [value], _) => {
                self.output += &(shown(value)? + "\n");
                Ok(self.node(Value::Null))
            }
            ("sys.exit", [Node { value: Value::Int(code), .. }], _) => Err(Halt::Exit(*code)),
            ("str", [value], _) => self.text(&shown(value)?),
            ("repr", [Node { value: Value::Text(text), .. }], _) => self.text(&quoted(text)),
            ("repr", [value], _) => self.text(&shown(value)?),
            ("int", [Node { value: Value::Float(_) | Value::Bool(_), .. }], _) => Err(Halt::Unread),
            ("int", [value], _) if value.as_str() == Some(PLACEHOLDER) => Ok(value.clone()),
            ("int", [value], _) => {
                Ok(self.node(Value::Int(shown(value)?.trim().parse().map_err(|_| Halt::NotANumber)?)))
            }
            // An open file is its path, in a list so that it cannot pass for text.
            ("open", [path], _) => Ok(self.node(Value::List([path.clone()].into()))),
            ("yaml.safe_load", [file], _) => self.load(&shown(items(file)?.first().ok_or(Halt::Unread)?)?),
            ("os.environ.items", [], _) => self.environment(),
            (_, _, Expression::Attribute(owner, method)) => {
                let owner = self.value(owner)?;
                self.method(&owner, method, &arguments)
            }
            _ => Err(Halt::Unread),
        }
    }

    fn method(&mut self, owner: &Node, name: &str, arguments: &[Node]) -> Run {
        self.spend(size(owner))?;
        let texts: Option<Vec<&str>> = arguments.iter().map(Node::as_str).collect();
        match (&owner.value, name, texts.as_deref()) {
            (Value::Map(_), "get", _) => {
                let key = arguments.first().and_then(Node::as_str).ok_or(Halt::Unread)?;
                Ok(self.entry(owner, key).or(arguments.get(1).cloned()).unwrap_or(self.node(Value::Null)))
            }
            (Value::Map(map), "items", Some([])) => {
                self.pairs(map.iter().map(|(key, entry)| (key.clone(), entry.node.clone())).collect())
            }
            (Value::Text(text), "strip", Some([])) => self.text(text.trim()),
            (Value::Text(text), "lower", Some([])) => self.text(&text.to_lowercase()),
            (Value::Text(text), "replace", Some([from, to])) => {
                self.spend(text.len().saturating_mul(to.len()))?;
                self.text(&text.replace(from, to))
            }
            (Value::Text(text), "split", Some([separator])) => {
                let parts = text.split(separator).map(|part| self.text(part)).collect::<Run<Vec<_>>>()?;
                Ok(self.node(Value::List(parts.into())))
            }
            _ => Err(Halt::Unread),
        }
    }

    fn pairs(&mut self, pairs: Vec<(String, Node)>) -> Run {
        let mut list = Vec::new();
        for (key, value) in pairs {
            let key = self.text(&key)?;
            list.push(self.node(Value::List([key, value].into())));
        }
        Ok(self.node(Value::List(list.into())))
    }

    /// Without what is unknown, so that a formula which needs it cannot be evaluated.
    fn environment(&mut self) -> Run {
        let exported = self.machine.state.variables.exported();
        let known = exported.filter_map(|(name, variable)| {
            let word = variable.values.first().filter(|word| word.unknown.is_none())?;
            Some((name.to_string(), self.node(Value::Text(word.text.as_str().into()))))
        });
        let mut pairs: Vec<_> = known.collect();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        self.pairs(pairs)
    }

    fn load(&mut self, path: &str) -> Run {
        let file = self.machine.script(path).ok_or(Halt::Unread)?;
        self.spend(file.text.len())?;
        self.machine.yaml(path, &file).ok_or(Halt::Unread)
    }
}

/// What it costs to go through a value, in bytes.
fn size(node: &Node) -> usize {
    node.as_str().map_or(0, str::len) + node.as_list().map_or(0, |list| list.len() * 8)
}

/// Text as `repr` gives it.
fn quoted(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('\n', "\\n");
    if text.contains('\'') && !text.contains('"') {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', "\\'"))
    }
}
