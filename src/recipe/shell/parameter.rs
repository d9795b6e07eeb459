//! `$name` and the `${...}` forms.

use brush_parser::word::{
    Parameter, ParameterExpr as Form, ParameterTestType, ParameterTransformOp, SpecialParameter,
    SubstringMatchKind,
};

use super::expand::{Part, joined};
use super::machine::{Flow, Machine};
use super::parse::Glob;
use super::state::{Status, derived, first_unknown, is_opaque, unknown};
use crate::engine::Word;

/// Any shell has these, with values that belong to its host.
const HOST_VARIABLES: [&str; 14] = [
    "BASHPID",
    "BASH_VERSION",
    "EPOCHSECONDS",
    "EUID",
    "HOME",
    "HOSTNAME",
    "LINENO",
    "PATH",
    "PIPESTATUS",
    "PPID",
    "RANDOM",
    "SECONDS",
    "UID",
    "USER",
];

impl<'a> Machine<'a> {
    pub fn parameter(&mut self, form: &'a Form, quoted: bool, parts: &mut Vec<Part>) -> Flow<()> {
        // Most often a variable is only read, and has a value.
        if let Form::Parameter { parameter: Parameter::Named(name), indirect: false }
        | Form::UseDefaultValues { parameter: Parameter::Named(name), indirect: false, .. } = form
            && let Some(value) = self.state.scalar(name).filter(|value| !value.text.is_empty()).cloned()
        {
            self.spend_on_text(value.text.len())?;
            parts.push(Part::value(value, quoted));
            return Ok(());
        }
        let Some((parameter, indirect)) = subject(form) else {
            let names = match form {
                Form::MemberKeys { variable_name, .. } => self.keys(variable_name),
                _ => vec![unknown(&"the names of the host's variables".into(), &self.at)],
            };
            return self.emit(names, Some(false), quoted, parts);
        };
        let mut values = self.lookup(parameter)?;
        let mut joins = list_kind(parameter);
        if let Some(name) = values.first().filter(|name| indirect && name.unknown.is_none()) {
            let name = format!("{:.64}", name.text);
            let target = self.parses.parameter(&name).as_ref();
            let target = target.map_err(|_| self.exit(format!("`{name}` is not a variable's name")))?;
            (values, joins) = (self.lookup(target)?, list_kind(target));
        }
        let doubt = first_unknown(&values);
        let is_missing = |test: &ParameterTestType| match test {
            ParameterTestType::Unset => values.is_empty(),
            ParameterTestType::UnsetOrNull => {
                doubt.is_none() && values.iter().all(|word| word.text.is_empty())
            }
        };
        match form {
            Form::UseDefaultValues { default_value, .. } if self.may_be_set(parameter) => {
                let start = parts.len();
                self.operand(default_value, quoted, parts)?;
                if parts.iter().skip(start).any(|part| !part.word.text.is_empty()) {
                    parts.iter_mut().skip(start).for_each(|part| part.word.unknown.clone_from(&doubt));
                    return Ok(());
                }
            }
            Form::UseDefaultValues { test_type, default_value, .. } if is_missing(test_type) => {
                return self.operand(default_value, quoted, parts);
            }
            Form::AssignDefaultValues { test_type, default_value, .. } if is_missing(test_type) => {
                let mut default = Vec::new();
                self.operand(default_value, quoted, &mut default)?;
                values = vec![joined(default, &self.at)];
                self.state.set(&name_of(parameter), values[0].clone());
            }
            Form::IndicateErrorIfNullOrUnset { test_type, error_message, .. } if is_missing(test_type) => {
                let message = self.string(error_message.as_deref().unwrap_or_default())?.text;
                return Err(
                    self.exit(format!("`{}` is not set. {message:.200}", name_of(parameter)).trim_end())
                );
            }
            Form::UseAlternativeValue { test_type, .. } if is_missing(test_type) => values.clear(),
            Form::UseAlternativeValue { alternative_value, .. } => {
                let start = parts.len();
                self.operand(alternative_value, quoted, parts)?;
                // `${list[@]+"${list[@]}"}` is only a guard against an empty list.
                for part in parts.iter_mut().skip(start).filter(|_| joins.is_none()) {
                    part.word.unknown = part.word.unknown.take().or(doubt.clone());
                }
                return Ok(());
            }
            _ if values.is_empty() && joins.is_none() && self.state.exit_on_unset => {
                return Err(self.exit(format!("`{}` is not set, under `set -u`", name_of(parameter))));
            }
            Form::ParameterLength { .. } => {
                let characters = values.first().map_or(0, |word| word.text.chars().count());
                let length = if joins.is_some() { values.len() } else { characters };
                (values, joins) = (vec![Word { unknown: doubt, ..self.word(length.to_string()) }], None);
            }
            Form::Substring { offset, length, .. } => {
                if matches!(parameter, Parameter::Special(_)) && joins.is_some() {
                    values.insert(0, self.word(""));
                }
                let length = length.as_ref().map(|length| length.value.as_str());
                values = self.slice(values, joins.is_some(), &offset.value, length)?;
            }
            _ => {
                for value in &mut values {
                    self.edit(form, value)?;
                }
            }
        }
        self.emit(values, joins, quoted, parts)
    }

    /// Whether only text that could not be read can have set it.
    fn may_be_set(&self, parameter: &Parameter) -> bool {
        self.state.unread.is_some()
            && !self.state.on_cluster
            && matches!(parameter, Parameter::Named(name) if self.state.variable(name).is_none())
    }

    /// `joins` is `None` for a scalar, and true for `*` as against `@`.
    fn emit(
        &mut self,
        values: Vec<Word>,
        joins: Option<bool>,
        quoted: bool,
        parts: &mut Vec<Part>,
    ) -> Flow<()> {
        self.spend_on_words(&values)?;
        if quoted && joins == Some(true) {
            let separator: String = self.separators().into_iter().take(1).collect();
            let text = values.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(&separator);
            parts.push(Part::value(Word { unknown: first_unknown(&values), ..self.word(text) }, true));
        } else if values.is_empty() && joins.is_none() {
            parts.push(Part::value(self.word(""), quoted));
        } else {
            let part = |(index, word)| Part { starts_field: index > 0, ..Part::value(word, quoted) };
            parts.extend(values.into_iter().enumerate().map(part));
        }
        Ok(())
    }

    /// The word after `:-` or `:+`.
    fn operand(&mut self, text: &Option<String>, quoted: bool, parts: &mut Vec<Part>) -> Flow<()> {
        let text = text.as_deref().unwrap_or_default();
        let mut operand = Vec::new();
        if quoted && text.contains('\'') && !text.contains('"') {
            self.pieces(self.parsed(self.parses.document(text))?, true, &mut operand)?;
        } else {
            operand = self.parts(text)?;
        }
        parts.extend(operand.into_iter().map(|part| Part {
            quoted: quoted || part.quoted,
            expanded: true,
            ..part
        }));
        Ok(())
    }

    fn lookup(&mut self, parameter: &Parameter) -> Flow<Vec<Word>> {
        let script = || self.sources.first().map(|file| self.path_of(file));
        let value = match parameter {
            Parameter::Positional(0) | Parameter::Special(SpecialParameter::ShellName) => script(),
            Parameter::Positional(index) => self.state.arguments.get(*index as usize - 1).cloned(),
            Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => {
                return Ok(self.state.arguments.to_vec());
            }
            Parameter::Special(SpecialParameter::PositionalParameterCount) => {
                Some(self.word(self.state.arguments.len().to_string()))
            }
            Parameter::Special(SpecialParameter::LastExitStatus) => Some(match &self.status {
                Status::Known(code) => self.word(code.to_string()),
                Status::Unknown(why) => unknown(why, &self.at),
            }),
            Parameter::Special(_) => Some(unknown(&"the state of a process".into(), &self.at)),
            Parameter::Named(name) => self.element(name, 0),
            Parameter::NamedWithAllIndices { name, .. } => {
                return Ok(self
                    .state
                    .variable(name)
                    .map(|variable| variable.values.clone())
                    .unwrap_or_default());
            }
            Parameter::NamedWithIndex { name, index } => match self.subscript(name, index)? {
                key if key.unknown.is_some() => Some(key),
                key => self.position(name, &key.text).and_then(|index| self.element(name, index)),
            },
        };
        Ok(value.into_iter().collect())
    }

    pub fn element(&self, name: &str, index: usize) -> Option<Word> {
        match (self.state.variable(name), name) {
            // An unknown word may stand for any number of elements.
            (Some(variable), _) => {
                variable.values.get(index).or(variable.values.last().filter(|word| is_opaque(word))).cloned()
            }
            (_, "BASH_SOURCE") => self.sources.iter().rev().nth(index).map(|file| self.path_of(file)),
            (_, "PWD") => Some(self.word(&*self.state.folder)),
            _ if HOST_VARIABLES.contains(&name) => {
                Some(unknown(&format!("the host's `{name}`").into(), &self.at))
            }
            (_, "IFS") => None,
            _ => self.state.unread.as_ref().map(|why| unknown(why, &self.at)),
        }
    }

    pub fn subscript(&mut self, name: &str, text: &str) -> Flow<Word> {
        let is_map = self.state.variable(name).is_some_and(|variable| variable.keys.is_some());
        if is_map { self.string(text) } else { self.arithmetic(text) }
    }

    pub fn position(&self, name: &str, key: &str) -> Option<usize> {
        let variable = self.state.variable(name);
        match (variable.and_then(|variable| variable.keys.as_ref()), key.strip_prefix('-')) {
            (Some(keys), _) => keys.iter().position(|other| other == key),
            (None, Some(back)) => variable?.values.len().checked_sub(back.parse().ok()?),
            (None, None) => key.parse().ok(),
        }
    }

    fn keys(&self, name: &str) -> Vec<Word> {
        let Some(variable) = self.state.variable(name) else { return Vec::new() };
        match &variable.keys {
            Some(keys) => keys.iter().map(|key| self.word(key)).collect(),
            None => (0..variable.values.len()).map(|index| self.word(index.to_string())).collect(),
        }
    }

    fn slice(
        &mut self,
        values: Vec<Word>,
        is_list: bool,
        offset: &str,
        length: Option<&str>,
    ) -> Flow<Vec<Word>> {
        let (offset, length) =
            (self.arithmetic(offset)?, length.map(|text| self.arithmetic(text)).transpose()?);
        if let Some(why) = first_unknown([&offset].into_iter().chain(&length)) {
            return Ok(vec![unknown(&why, &self.at)]);
        }
        let bounds = |size: usize| {
            let place = |word: &Word, from: usize| match word.text.strip_prefix('-') {
                Some(back) => size.saturating_sub(back.parse().unwrap_or(size)),
                None => from.saturating_add(word.text.parse().unwrap_or(size)),
            };
            let start = place(&offset, 0);
            (start, length.as_ref().map_or(size, |length| place(length, start)).saturating_sub(start))
        };
        if is_list {
            let (start, count) = bounds(values.len());
            return Ok(values.into_iter().skip(start).take(count).collect());
        }
        let cut = |word: &Word| {
            let (start, count) = bounds(word.text.chars().count());
            derived(word, word.text.chars().skip(start).take(count).collect::<String>())
        };
        Ok(values.iter().map(cut).collect())
    }

    /// The forms that trim, replace or change case.
    fn edit(&mut self, form: &Form, value: &mut Word) -> Flow<()> {
        let text = &value.text;
        let cuts = || text.char_indices().map(|(index, _)| index).chain([text.len()]);
        let first = text.chars().next().map_or(0, char::len_utf8);
        let mut doubt = None;
        let mut glob = |machine: &mut Self, pattern: Option<&str>| -> Flow<&'a Glob> {
            let pattern = machine.pattern(pattern.unwrap_or_default())?;
            doubt = pattern.unknown;
            // Each of the text's prefixes or suffixes is tried, and most fail early.
            machine
                .spend_on_matching(text.len().saturating_mul(text.len()) / 32, pattern.text.len().max(2))?;
            machine.parsed(machine.parses.glob(&pattern.text))
        };
        let is_any = |pattern: &Option<String>| pattern.as_deref().is_none_or(str::is_empty);
        let edited = match form {
            Form::RemoveSmallestPrefixPattern { pattern, .. }
            | Form::RemoveLargestPrefixPattern { pattern, .. } => {
                let glob = glob(self, pattern.as_deref())?;
                let mut ends = cuts().filter(|end| glob.is_match(&text[..*end]));
                let is_smallest = matches!(form, Form::RemoveSmallestPrefixPattern { .. });
                text[if is_smallest { ends.next() } else { ends.next_back() }.unwrap_or(0)..].into()
            }
            Form::RemoveSmallestSuffixPattern { pattern, .. }
            | Form::RemoveLargestSuffixPattern { pattern, .. } => {
                let glob = glob(self, pattern.as_deref())?;
                let mut starts = cuts().filter(|start| glob.is_match(&text[*start..]));
                let is_smallest = matches!(form, Form::RemoveSmallestSuffixPattern { .. });
                text[..if is_smallest { starts.next_back() } else { starts.next() }.unwrap_or(text.len())]
                    .into()
            }
            Form::ReplaceSubstring { pattern, replacement, match_kind, .. } => {
                let whole = glob(self, Some(pattern))?.regex.as_str();
                let replacement = self.string(replacement.as_deref().unwrap_or_default())?;
                self.spend_on_text(text.len().saturating_mul(replacement.text.len()))?;
                doubt = doubt.or(replacement.unknown);
                let (start, end) = (1, whole.len() - 1);
                let (search, count) = match match_kind {
                    SubstringMatchKind::Prefix => (&whole[..end], 1),
                    SubstringMatchKind::Suffix => (&whole[start..], 1),
                    SubstringMatchKind::FirstOccurrence => (&whole[start..end], 1),
                    SubstringMatchKind::Anywhere => (&whole[start..end], 0),
                };
                let search = self.parsed(self.parses.regex(search))?;
                search.replacen(text, count, regex_lite::NoExpand(&replacement.text)).into()
            }
            Form::Transform { op: ParameterTransformOp::ToUpperCase, .. } => text.to_uppercase(),
            Form::Transform { op: ParameterTransformOp::ToLowerCase, .. } => text.to_lowercase(),
            Form::UppercasePattern { pattern, .. } if is_any(pattern) => text.to_uppercase(),
            Form::LowercasePattern { pattern, .. } if is_any(pattern) => text.to_lowercase(),
            Form::UppercaseFirstChar { pattern, .. } if is_any(pattern) => {
                text[..first].to_uppercase() + &text[first..]
            }
            Form::LowercaseFirstChar { pattern, .. } if is_any(pattern) => {
                text[..first].to_lowercase() + &text[first..]
            }
            Form::Parameter { .. }
            | Form::UseDefaultValues { .. }
            | Form::AssignDefaultValues { .. }
            | Form::IndicateErrorIfNullOrUnset { .. } => return Ok(()),
            _ => {
                doubt = Some("a form of `${...}` that is not evaluated".into());
                text.clone()
            }
        };
        value.text = edited;
        value.unknown = value.unknown.take().or(doubt);
        Ok(())
    }
}

fn subject(form: &Form) -> Option<(&Parameter, bool)> {
    match form {
        Form::Parameter { parameter, indirect }
        | Form::UseDefaultValues { parameter, indirect, .. }
        | Form::AssignDefaultValues { parameter, indirect, .. }
        | Form::IndicateErrorIfNullOrUnset { parameter, indirect, .. }
        | Form::UseAlternativeValue { parameter, indirect, .. }
        | Form::ParameterLength { parameter, indirect }
        | Form::RemoveSmallestSuffixPattern { parameter, indirect, .. }
        | Form::RemoveLargestSuffixPattern { parameter, indirect, .. }
        | Form::RemoveSmallestPrefixPattern { parameter, indirect, .. }
        | Form::RemoveLargestPrefixPattern { parameter, indirect, .. }
        | Form::Substring { parameter, indirect, .. }
        | Form::Transform { parameter, indirect, .. }
        | Form::UppercaseFirstChar { parameter, indirect, .. }
        | Form::UppercasePattern { parameter, indirect, .. }
        | Form::LowercaseFirstChar { parameter, indirect, .. }
        | Form::LowercasePattern { parameter, indirect, .. }
        | Form::ReplaceSubstring { parameter, indirect, .. } => Some((parameter, *indirect)),
        Form::VariableNames { .. } | Form::MemberKeys { .. } => None,
    }
}

fn list_kind(parameter: &Parameter) -> Option<bool> {
    match parameter {
        Parameter::NamedWithAllIndices { concatenate, .. }
        | Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }) => Some(*concatenate),
        _ => None,
    }
}

fn name_of(parameter: &Parameter) -> String {
    match parameter {
        Parameter::Named(name) => name.clone(),
        other => other.to_string(),
    }
}
