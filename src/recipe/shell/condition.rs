//! `[ ]`, `[[ ]]` and patterns.

use brush_parser::ast::{BinaryPredicate as Binary, ExtendedTestExpr as Test, UnaryPredicate as Unary};

use super::expand::is_plain;
use super::machine::{Flow, Machine};
use super::state::{Status, derived, first_unknown};
use crate::engine::Word;

/// What `[` returns for arguments it cannot use.
const MALFORMED: Status = Status::Known(2);
/// What a short pattern with a count, such as `x{999}`, may compile to.
const MOST_STATES: usize = 2000;

impl<'a> Machine<'a> {
    pub fn extended_test(&mut self, test: &'a Test) -> Flow {
        self.nested(|machine| match test {
            Test::And(left, right) => match machine.extended_test(left)? {
                left if left.failed() => Ok(left),
                left => Ok(both(left, machine.extended_test(right)?)),
            },
            Test::Or(left, right) => match machine.extended_test(left)? {
                Status::Known(0) => Ok(Status::OK),
                left => Ok(any(left, machine.extended_test(right)?)),
            },
            Test::Not(inner) => machine.extended_test(inner).map(Status::negated),
            Test::Parenthesized(inner) => machine.extended_test(inner),
            Test::UnaryTest(predicate, word) => {
                machine.go_to(word.loc.as_ref());
                let operator = match predicate {
                    Unary::StringHasZeroLength => "-z",
                    Unary::StringHasNonZeroLength => "-n",
                    other => &other.to_string(),
                };
                let operand = machine.string(&word.value)?;
                Ok(machine.unary(operator, &operand))
            }
            Test::BinaryTest(predicate, left, right) => {
                machine.go_to(left.loc.as_ref());
                let left = machine.string(&left.value)?;
                machine.compare(predicate, &left, &right.value)
            }
        })
    }

    fn compare(&mut self, predicate: &Binary, left: &Word, right: &str) -> Flow {
        match predicate {
            Binary::StringExactlyMatchesPattern | Binary::StringExactlyMatchesString => {
                self.matches(left, right)
            }
            Binary::StringDoesNotExactlyMatchPattern | Binary::StringDoesNotExactlyMatchString => {
                self.matches(left, right).map(Status::negated)
            }
            Binary::StringMatchesRegex | Binary::StringContainsSubstring => self.search(left, right),
            Binary::ArithmeticEqualTo
            | Binary::ArithmeticNotEqualTo
            | Binary::ArithmeticLessThan
            | Binary::ArithmeticLessThanOrEqualTo
            | Binary::ArithmeticGreaterThan
            | Binary::ArithmeticGreaterThanOrEqualTo => {
                Ok(match (self.value_of(left)?, self.number(right)?) {
                    (Ok(a), Ok(b)) => integers(a, &predicate.to_string(), b),
                    (Err(why), _) | (_, Err(why)) => Status::Unknown(why),
                })
            }
            _ => Ok(binary(left, &predicate.to_string(), &self.string(right)?)),
        }
    }

    /// A word as a pattern, in which quoted characters stand for themselves.
    pub fn pattern(&mut self, text: &str) -> Flow<Word> {
        self.escaped(text, "\\*?[]()|")
    }

    fn escaped(&mut self, text: &str, special: &str) -> Flow<Word> {
        if is_plain(text) {
            return self.string(text);
        }
        let parts = self.parts(text)?;
        let mut pattern = String::with_capacity(parts.iter().map(|part| part.word.text.len()).sum());
        for part in &parts {
            for c in part.word.text.chars() {
                if part.quoted && c.is_ascii_punctuation() && special.contains(c) {
                    pattern.push('\\');
                }
                pattern.push(c);
            }
        }
        Ok(Word { unknown: first_unknown(parts.iter().map(|part| &part.word)), ..self.word(pattern) })
    }

    pub fn matches(&mut self, subject: &Word, pattern: &str) -> Flow {
        let pattern = self.pattern(pattern)?;
        self.spend_on_text(subject.text.len())?;
        Ok(match first_unknown([subject, &pattern]) {
            _ if pattern.text == "*" => Status::OK,
            Some(why) => Status::Unknown(why),
            None if !pattern.text.contains(['\\', '*', '?', '[', '(']) => {
                Status::of(subject.text == pattern.text)
            }
            None => {
                self.spend_on_matching(subject.text.len(), pattern.text.len())?;
                Status::of(self.parsed(self.parses.glob(&pattern.text))?.is_match(&subject.text))
            }
        })
    }

    /// For building a pattern of this many states, and for running it over text.
    pub fn spend_on_matching(&mut self, bytes: usize, states: usize) -> Flow<()> {
        self.spend(states / 2 + bytes.saturating_mul(states) / 32)
    }

    fn search(&mut self, subject: &Word, pattern: &str) -> Flow {
        let pattern = self.escaped(pattern, "\\.+*?()|[]{}^$")?;
        let repeats =
            pattern.text.split('{').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        self.spend_on_matching(subject.text.len(), if repeats { MOST_STATES } else { pattern.text.len() })?;
        if let Some(why) = first_unknown([subject, &pattern]) {
            self.state.entry("BASH_REMATCH").values = vec![super::state::unknown(&why, &self.at); 10];
            return Ok(Status::Unknown(why));
        }
        let groups = self.parsed(self.parses.regex(&pattern.text))?.captures(&subject.text);
        let texts =
            groups.iter().flat_map(|groups| groups.iter()).map(|group| group.map_or("", |m| m.as_str()));
        self.state.entry("BASH_REMATCH").values = texts.map(|text| derived(subject, text)).collect();
        Ok(Status::of(groups.is_some()))
    }

    /// The arguments of `test`, or of `[` without the closing bracket.
    pub fn test(&mut self, words: &[Word]) -> Flow {
        let find =
            |operator: &str| words.iter().skip(1).position(|word| word.text == operator).map(|i| i + 1);
        self.nested(|machine| match words {
            [] => Ok(Status::Known(1)),
            [only] => Ok(machine.unary("-n", only)),
            [left, operator, right] if binary(left, &operator.text, right) != MALFORMED => {
                Ok(binary(left, &operator.text, right))
            }
            [not, rest @ ..] if not.text == "!" && words.len() <= 4 => {
                machine.test(rest).map(Status::negated)
            }
            [operator, operand] => Ok(machine.unary(&operator.text, operand)),
            _ if words.iter().any(|word| word.text == "(") => {
                Ok(Status::Unknown("a test in parentheses".into()))
            }
            _ => match (find("-o"), find("-a")) {
                (Some(at), _) => Ok(any(machine.test(&words[..at])?, machine.test(&words[at + 1..])?)),
                (_, Some(at)) => Ok(both(machine.test(&words[..at])?, machine.test(&words[at + 1..])?)),
                _ => Ok(first_unknown(words).map_or(MALFORMED, Status::Unknown)),
            },
        })
    }

    fn unary(&self, operator: &str, operand: &Word) -> Status {
        match (operator, &operand.unknown) {
            (_, Some(why)) => Status::Unknown(why.clone()),
            ("-z", _) => Status::of(operand.text.is_empty()),
            ("-n", _) => Status::of(!operand.text.is_empty()),
            ("-v", _) => Status::of(self.element(&operand.text, 0).is_some()),
            _ if operator.len() != 2 || !operator.starts_with('-') => MALFORMED,
            _ if operand.text.is_empty() => Status::Known(1),
            ("-e" | "-f" | "-r", _) if self.has_file(&operand.text) => Status::OK,
            _ => Status::Unknown(format!("whether the host has `{:.80}`", operand.text).into()),
        }
    }
}

fn both(left: Status, right: Status) -> Status {
    if left == Status::OK || right.failed() { right } else { left }
}

fn any(left: Status, right: Status) -> Status {
    both(left.negated(), right.negated()).negated()
}

fn binary(left: &Word, operator: &str, right: &Word) -> Status {
    let (a, b) = (left.text.as_str(), right.text.as_str());
    match (operator, first_unknown([left, right])) {
        ("-a" | "-o", _) => MALFORMED,
        (_, Some(why)) => Status::Unknown(why),
        ("=" | "==", _) => Status::of(a == b),
        ("!=", _) => Status::of(a != b),
        ("<", _) => Status::of(a < b),
        (">", _) => Status::of(a > b),
        ("-nt" | "-ot" | "-ef", _) => Status::Unknown("the host's files".into()),
        _ => a
            .trim()
            .parse()
            .ok()
            .zip(b.trim().parse().ok())
            .map_or(MALFORMED, |(a, b)| integers(a, operator, b)),
    }
}

fn integers(a: i64, operator: &str, b: i64) -> Status {
    match operator {
        "-eq" => Status::of(a == b),
        "-ne" => Status::of(a != b),
        "-lt" => Status::of(a < b),
        "-le" => Status::of(a <= b),
        "-gt" => Status::of(a > b),
        "-ge" => Status::of(a >= b),
        _ => MALFORMED,
    }
}
