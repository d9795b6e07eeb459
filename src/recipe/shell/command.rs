//! Simple commands: assignments, function calls and the choice of who answers a command.

use std::mem;
use std::rc::Rc;

use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item, SimpleCommand,
};

use super::damage::check_pasted;
use super::expand::{is_plain, joined};
use super::machine::{Flow, Machine, line_after};
use super::state::{Function, Reason, Status, program, unknown};
use super::variables::Variable;
use crate::engine::Word;

impl<'a> Machine<'a> {
    pub fn simple(&mut self, command: &'a SimpleCommand) -> Flow {
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0);
        let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0);
        let count = command.suffix.as_ref().map_or(0, |suffix| suffix.0.len());
        let mut words = Vec::with_capacity(usize::from(command.word_or_name.is_some()) + count);
        if let Some(name) = &command.word_or_name {
            self.fields(name, &mut words)?;
        }
        if let Some("export" | "local" | "declare" | "typeset" | "readonly") = words.first().map(|w| &*w.text)
        {
            return self.declare(&words[0].text, suffix);
        }
        let (mut last_line, mut last_word) = (self.at.line, "");
        for item in suffix.clone() {
            match item {
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    self.fields(word, &mut words)?;
                    (last_line, last_word) = (self.at.line, word.value.as_str());
                }
                Item::ProcessSubstitution(..) => {
                    words.push(unknown(&"a process substitution".into(), &self.at))
                }
                Item::IoRedirect(_) => {}
            }
        }
        let redirects = prefix.clone().chain(suffix).filter_map(|item| match item {
            Item::IoRedirect(redirect) => Some(redirect),
            _ => None,
        });
        let redirects: Vec<_> = redirects.collect();
        let (mut shadowed, mut status) = (Vec::new(), Status::OK);
        for item in prefix {
            let Item::AssignmentWord(assignment, _) = item else { continue };
            let name = name_of(assignment);
            if !words.is_empty() {
                shadowed.push((Rc::from(name), self.state.variables.get(name).cloned()));
                self.state.entry(name).exported = true;
            }
            self.assign(assignment)?;
            // `FLAGS=“--a 1”` runs `1”` as a command.
            if words.last().is_some_and(|word| word.text.ends_with(['”', '’']))
                && let Some(Err(error)) = self.state.scalar(name).map(check_pasted)
            {
                return Err(self.damaged(error));
            }
            if matches!(&assignment.value, AssignmentValue::Scalar(word) if substitutes(&word.value)) {
                status = self.status.clone();
            }
        }
        self.go_to(command.word_or_name.as_ref().and_then(|name| name.loc.as_ref()));
        self.command_end = line_after(last_line, last_word.bytes().filter(|byte| *byte == b'\n').count());
        let outcome =
            self.redirected(
                &redirects,
                |machine| if words.is_empty() { Ok(status) } else { machine.run(&words) },
            );
        for (name, variable) in shadowed.into_iter().rev() {
            self.state.variables.put(name, variable);
        }
        outcome
    }

    pub fn run(&mut self, words: &[Word]) -> Flow {
        let Some((name, arguments)) = words.split_first() else { return Ok(Status::OK) };
        if name.unknown.is_none() {
            if let Some(function) = self.state.functions.get(name.text.as_str()).cloned() {
                return self.call(function, arguments);
            }
            if let Some(outcome) = self.builtin(&name.text, arguments) {
                return outcome;
            }
        }
        let program = program(name);
        if !matches!(program, "echo" | "printf") {
            self.said.clear();
        }
        if let Some(status) = self.tool(program, arguments)? {
            return Ok(status);
        }
        if let Some(status) = self.hand_over(words)? {
            return Ok(status);
        }
        self.start(program, words)?;
        self.unknown_result(&format!("the output of `{program:.40}`").into())
    }

    pub fn unknown_result(&mut self, why: &Reason) -> Flow {
        self.print(vec![unknown(why, &self.at)])?;
        Ok(Status::Unknown(why.clone()))
    }

    fn call(&mut self, function: Function<'a>, arguments: &[Word]) -> Flow {
        let arguments = mem::replace(&mut self.state.arguments, Rc::new(arguments.to_vec()));
        let (hidden, variables) = (mem::take(&mut self.state.hidden), self.state.variables.count());
        let body = function.body;
        let outcome = self.frame(function.at, |machine| {
            let outcome = machine.redirected_block(&body.0, body.1.as_ref());
            for state in machine.waiting.iter_mut().map(|path| &mut path.state).chain([&mut machine.state]) {
                for (name, variable) in mem::take(&mut state.hidden).into_iter().rev() {
                    state.variables.put(name, variable);
                }
            }
            outcome
        });
        self.spend(variables / 16)?;
        (self.state.arguments, self.state.hidden) = (arguments, hidden);
        outcome
    }

    fn declare(&mut self, command: &str, items: impl Iterator<Item = &'a Item>) -> Flow {
        let mut options = String::from(if command == "export" { "x" } else { "" });
        let is_local = self.sources.len() > 1 && matches!(command, "local" | "declare" | "typeset");
        for item in items {
            match item {
                Item::AssignmentWord(assignment, _) => {
                    // The value may read the variable that is about to be hidden.
                    self.prepare(name_of(assignment), &options, is_local, !assignment.append)?;
                    self.assign(assignment)?;
                }
                Item::Word(word) => {
                    let mut words = Vec::new();
                    self.fields(word, &mut words)?;
                    for word in words {
                        if let Some(letters) = word.text.strip_prefix('-') {
                            options.push_str(letters);
                        } else if let Some((name, value)) = word.text.split_once('=') {
                            self.prepare(name, &options, is_local, true)?;
                            self.state.set(name, Word { text: value.into(), ..word.clone() });
                        } else if let Some(why) = word.unknown {
                            self.miss_variables(why);
                        } else if !options.contains(['f', 'F', 'p']) {
                            self.prepare(&word.text, &options, is_local, false)?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(if options.contains(['F', 'p']) { Status::Unknown("`declare`".into()) } else { Status::OK })
    }

    fn prepare(&mut self, name: &str, options: &str, is_local: bool, keeps_value: bool) -> Flow<()> {
        if options.contains(['n', 'l', 'u']) && options != "xn" {
            return Err(self.unsupported(&format!("`declare -{options}`")));
        }
        self.spend(self.state.hidden.len() / 16)?;
        if is_local
            && !options.contains('g')
            && !self.state.hidden.iter().any(|(hidden, _)| **hidden == *name)
        {
            self.state.hidden.push((name.into(), self.state.variables.get(name).cloned()));
            if !keeps_value {
                *self.state.entry(name) = Variable::default();
            }
        }
        let variable = self.state.entry(name);
        variable.exported = (variable.exported || options.contains('x')) && options != "xn";
        variable.integer |= options.contains('i');
        if options.contains('A') {
            variable.keys.get_or_insert_default();
        }
        Ok(())
    }

    fn assign(&mut self, assignment: &'a Assignment) -> Flow<()> {
        self.go_to(Some(&assignment.loc));
        let name = name_of(assignment);
        self.spend(self.state.variable(name).map_or(0, |variable| variable.values.len() / 64))?;
        match (&assignment.value, &assignment.name) {
            (AssignmentValue::Scalar(value), AssignmentName::VariableName(_)) => {
                self.assign_element(name, 0, &value.value, assignment.append)
            }
            (AssignmentValue::Scalar(value), AssignmentName::ArrayElementName(_, key)) => {
                let index = self.slot(name, key)?;
                self.assign_element(name, index, &value.value, assignment.append)
            }
            (AssignmentValue::Array(elements), _) => {
                let (mut values, mut offset) = (Vec::new(), 0);
                for (_, word) in elements.iter().filter(|(key, _)| key.is_none()) {
                    offset = self.find_element(assignment, &word.value, offset);
                    self.fields_of(&word.value, &mut values)?;
                }
                let variable = self.state.entry(name);
                if !assignment.append {
                    variable.values.clear();
                    variable.keys.iter_mut().for_each(Vec::clear);
                }
                variable.values.extend(values);
                for (key, value) in elements {
                    if let Some(key) = key {
                        let index = self.slot(name, &key.value)?;
                        self.assign_element(name, index, &value.value, false)?;
                    }
                }
                Ok(())
            }
        }
    }

    /// The parser keeps no place for an array's elements, so each is looked up in the source.
    /// `from` and the result are byte offsets in the file; 0 starts at the assignment.
    fn find_element(&mut self, assignment: &Assignment, element: &str, from: usize) -> usize {
        let (file, lines) =
            (self.at.file.clone(), assignment.loc.end.line.saturating_sub(assignment.loc.start.line));
        if lines == 0 {
            return from;
        }
        let mut offset = if from == 0 { file.text.len() - file.rest_from(self.at.line).len() } else { from };
        let rest = file.text.get(offset..).unwrap_or_default();
        for (skipped, line) in (0..).zip(rest.split_inclusive('\n').take(lines + 1)) {
            if let Some(column) = column_of(element, line) {
                self.at.line = self.at.line.saturating_add(skipped);
                return offset + column + element.len();
            }
            offset += line.len();
        }
        from
    }

    /// Where an element is to be stored.
    fn slot(&mut self, name: &str, key: &str) -> Flow<usize> {
        let key = self.subscript(name, key)?;
        if key.unknown.is_some() {
            return Err(self.unsupported("an unknown subscript"));
        }
        let index = self.position(name, &key.text);
        let variable = self.state.entry(name);
        match (index, &mut variable.keys) {
            (Some(index), _) if index <= variable.values.len() => Ok(index),
            (_, Some(keys)) => {
                keys.push(key.text);
                Ok(variable.values.len())
            }
            _ => Err(self.unsupported("an array with gaps")),
        }
    }

    fn assign_element(&mut self, name: &str, index: usize, text: &str, append: bool) -> Flow<()> {
        let mut value = if self.state.variable(name).is_some_and(|variable| variable.integer) {
            self.arithmetic(&if append { format!("{name}+({text})") } else { text.into() })?
        } else if is_plain(text) {
            self.string(text)?
        } else {
            // A plain copy keeps the line of the original.
            let parts = self.parts(text)?;
            let is_copy = parts.iter().filter(|part| !part.word.text.is_empty()).count() == 1;
            let value = joined(parts, &self.at);
            if is_copy { value } else { Word { at: self.at.clone(), ..value } }
        };
        let variable = self.state.entry(name);
        match variable.values.get_mut(index) {
            Some(old) => {
                if append && !variable.integer {
                    value.text = mem::take(&mut old.text) + &value.text;
                    value.unknown = old.unknown.take().or(value.unknown);
                }
                *old = value;
                let bytes = old.text.len();
                self.spend_on_text(bytes / 8)
            }
            None => {
                variable.values.push(value);
                Ok(())
            }
        }
    }
}

fn name_of(assignment: &Assignment) -> &str {
    let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) = &assignment.name;
    name
}

/// Where a word stands in a line that is no comment. Most lines start with it, which saves a search.
fn column_of(word: &str, line: &str) -> Option<usize> {
    match line.trim_start() {
        code if code.starts_with('#') || line.len() < word.len() => None,
        code if code.starts_with(word) => Some(line.len() - code.len()),
        _ => line.find(word),
    }
}

fn substitutes(word: &str) -> bool {
    let bytes = word.as_bytes();
    (0..bytes.len()).any(|start| match bytes[start..] {
        [b'$', b'(', b'(', ..] => false,
        [b'$', b'(', ..] | [b'`', ..] => true,
        _ => false,
    })
}
