//! Words to fields: quotes, substitutions, braces and splitting.

use std::mem;
use std::sync::Arc;

use brush_parser::word::{WordPiece, WordPieceWithSource};
use brush_parser::{SourceSpan, ast};

use super::machine::{Flow, Machine, line_after};
use super::state::{PLACEHOLDER, derived, first_unknown, text_of, unknown};
use super::tools::unescape;
use crate::engine::Word;
use crate::source::Span;

const MAX_BRACE_WORDS: usize = 4096;
const MAX_SEPARATORS: usize = 64;

/// A stretch of a word after expansion.
pub struct Part {
    pub word: Word,
    pub quoted: bool,
    /// The value of a variable or a substitution, not text written in the word.
    pub expanded: bool,
    /// An array element after the first.
    pub starts_field: bool,
}

impl Part {
    pub fn value(word: Word, quoted: bool) -> Self {
        Self { word, quoted, expanded: true, starts_field: false }
    }

    fn splits(&self) -> bool {
        self.expanded && !self.quoted
    }
}

/// The parts as one word. Its line is that of a variable set in this file, else of any variable, else `at`.
pub fn joined(mut parts: Vec<Part>, at: &Span) -> Word {
    let is_origin = |part: &Part| part.expanded && !part.word.text.is_empty();
    if parts.len() == 1
        && let Some(only) = parts.pop_if(|part| !part.starts_field)
    {
        return if is_origin(&only) { only.word } else { Word { at: at.clone(), ..only.word } };
    }
    let mut text = String::with_capacity(parts.iter().map(|part| 1 + part.word.text.len()).sum());
    for part in &parts {
        if part.starts_field {
            text.push(' ');
        }
        text.push_str(&part.word.text);
    }
    let origins = parts.iter().filter(|part| is_origin(part)).map(|part| &part.word.at);
    let origin = origins.min_by_key(|origin| !Arc::ptr_eq(&origin.file, &at.file));
    Word {
        text,
        at: origin.unwrap_or(at).clone(),
        unknown: first_unknown(parts.iter().map(|part| &part.word)),
    }
}

impl<'a> Machine<'a> {
    /// Adds the fields that a word expands to.
    pub fn fields(&mut self, word: &ast::Word, fields: &mut Vec<Word>) -> Flow<()> {
        if let Some(SourceSpan { start, end, .. }) = &word.loc {
            // The parser starts a word at the line continuation before it.
            let starts_early = start.line != end.line && end.column > 1 && !word.value.contains('\n');
            self.go_to_line(if starts_early { end.line } else { start.line });
        }
        self.fields_of(&word.value, fields)
    }

    pub fn fields_of(&mut self, text: &str, fields: &mut Vec<Word>) -> Flow<()> {
        if is_plain(text) {
            fields.push(self.string(text)?);
            return Ok(());
        }
        if let Some((before, choices, after)) = self.braces(text)? {
            for choice in choices {
                self.nested(|machine| machine.fields_of(&format!("{before}{choice}{after}"), fields))?;
            }
            return Ok(());
        }
        let (parts, before) = (self.parts(text)?, fields.len());
        if parts.iter().any(|part| part.starts_field || part.splits()) {
            self.split(parts, fields);
        } else if !parts.is_empty() {
            fields.push(joined(parts, &self.at));
        }
        self.spend(fields.len() - before)
    }

    fn split(&self, parts: Vec<Part>, fields: &mut Vec<Word>) {
        let (separators, mut field) = (self.separators(), Vec::new());
        let mut close = |field: &mut Vec<Part>, even_if_empty: bool| {
            if even_if_empty || !field.is_empty() {
                fields.push(joined(mem::take(field), &self.at));
            }
        };
        for mut part in parts {
            if mem::take(&mut part.starts_field) {
                close(&mut field, false);
            }
            if !part.splits() {
                field.push(part);
                continue;
            }
            for piece in part.word.text.split_inclusive(&separators[..]) {
                let text = piece.trim_end_matches(&separators[..]);
                field.extend((!text.is_empty()).then(|| Part::value(derived(&part.word, text), true)));
                if text.len() < piece.len() {
                    close(&mut field, !piece.ends_with(char::is_whitespace));
                }
            }
        }
        close(&mut field, false);
    }

    /// Text as written, unless it stands for something that was unknown before it was parsed.
    fn literal(&self, text: &str) -> Word {
        let is_unknown = self.state.on_cluster && text.contains(PLACEHOLDER);
        Word { unknown: is_unknown.then(|| "what only the cluster knows".into()), ..self.word(text) }
    }

    pub fn separators(&self) -> Vec<char> {
        self.state.scalar("IFS").map_or(" \t\n", |word| &word.text).chars().take(MAX_SEPARATORS).collect()
    }

    /// The first unquoted `{a,b}` or `{1..8}`, and the text around it.
    fn braces<'t>(&mut self, text: &'t str) -> Flow<Option<(&'t str, Vec<String>, &'t str)>> {
        if !text.contains('{') || !(text.contains(',') || text.contains("..")) {
            return Ok(None);
        }
        for piece in self.parsed(self.parses.word(text))? {
            let WordPiece::Text(plain) = &piece.piece else { continue };
            let Some((close, open)) = plain.find('}').and_then(|end| Some((end, plain[..end].rfind('{')?)))
            else {
                continue;
            };
            let inside = &plain[open + 1..close];
            let bounds: Option<Vec<i64>> = inside.split("..").map(|bound| bound.parse().ok()).collect();
            let choices: Vec<String> = match bounds.as_deref() {
                Some(&[first, last]) => self.range(first, 1, last)?,
                Some(&[first, last, step]) => self.range(first, step.unsigned_abs(), last)?,
                _ if inside.contains(',') => inside.split(',').map(String::from).collect(),
                _ => continue,
            };
            let around = text.get(..piece.start_index + open).zip(text.get(piece.start_index + close + 1..));
            return Ok(around.map(|(before, after)| (before, choices, after)));
        }
        Ok(None)
    }

    fn range(&self, first: i64, step: u64, last: i64) -> Flow<Vec<String>> {
        let count = first.abs_diff(last) / step.max(1);
        if count >= MAX_BRACE_WORDS as u64 {
            return Err(self.limit("makes a list too long"));
        }
        let step = i128::from(step.max(1)) * if last < first { -1 } else { 1 };
        Ok((0..=i128::from(count)).map(|index| (i128::from(first) + index * step).to_string()).collect())
    }

    /// A word expanded without splitting.
    pub fn string(&mut self, text: &str) -> Flow<Word> {
        if is_plain(text) {
            self.spend_on_text(text.len())?;
            return Ok(self.literal(text));
        }
        let parts = self.parts(text)?;
        Ok(joined(parts, &self.at))
    }

    pub fn parts(&mut self, text: &str) -> Flow<Vec<Part>> {
        self.spend_on_text(text.len())?;
        if is_plain(text) {
            return Ok(vec![Part { expanded: false, ..Part::value(self.literal(text), false) }]);
        }
        let mut parts = Vec::with_capacity(4);
        self.pieces(self.parsed(self.parses.word(text))?, false, &mut parts)?;
        Ok(parts)
    }

    /// A here-document that starts on the current line. Each piece keeps its own line.
    pub fn document(&mut self, text: &str, expands: bool) -> Flow<Vec<Word>> {
        let start = self.at.line;
        let write = |machine: &mut Self, text: &str| {
            let mut stream = Vec::new();
            for line in text.split_inclusive('\n') {
                stream.push(machine.word(line));
                machine.at.line = line_after(machine.at.line, usize::from(line.ends_with('\n')));
            }
            stream
        };
        let mut document = Vec::new();
        if expands {
            for piece in self.parsed(self.parses.document(text))? {
                if let WordPiece::Text(text) = &piece.piece {
                    document.extend(write(self, text));
                } else {
                    let mut parts = Vec::new();
                    self.pieces(std::slice::from_ref(piece), true, &mut parts)?;
                    document.push(joined(parts, &self.at));
                    let source = text.get(piece.start_index..piece.end_index).unwrap_or_default();
                    self.at.line = line_after(self.at.line, source.matches('\n').count());
                }
            }
        } else {
            document = write(self, text);
        }
        self.at.line = start;
        self.spend_on_words(&document)?;
        Ok(document)
    }

    pub fn pieces(
        &mut self,
        pieces: &'a [WordPieceWithSource],
        quoted: bool,
        parts: &mut Vec<Part>,
    ) -> Flow<()> {
        for piece in pieces {
            let literal =
                |text: &str, quoted| Part { expanded: false, ..Part::value(self.literal(text), quoted) };
            let part = match &piece.piece {
                WordPiece::Text(text) => literal(text, quoted),
                WordPiece::SingleQuotedText(text) => literal(text, true),
                WordPiece::AnsiCQuotedText(text) => literal(&unescape(text), true),
                WordPiece::EscapeSequence(text) if text == "\\\n" => continue,
                WordPiece::EscapeSequence(text) => literal(text.get(1..).unwrap_or_default(), true),
                WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    parts.extend(inner.is_empty().then(|| literal("", true)));
                    self.pieces(inner, true, parts)?;
                    continue;
                }
                WordPiece::TildeExpansion(_) => {
                    Part::value(unknown(&"the home folder".into(), &self.at), true)
                }
                WordPiece::ParameterExpansion(expression) => {
                    self.nested(|machine| machine.parameter(expression, quoted, parts))?;
                    continue;
                }
                WordPiece::CommandSubstitution(text) | WordPiece::BackquotedCommandSubstitution(text) => {
                    Part::value(self.substitute(text)?, quoted)
                }
                WordPiece::ArithmeticExpression(expression) => {
                    Part::value(self.arithmetic(&expression.value)?, quoted)
                }
            };
            self.spend_on_text(part.word.text.len())?;
            parts.push(part);
        }
        Ok(())
    }

    fn substitute(&mut self, text: &str) -> Flow<Word> {
        let reads_file = text.trim_start().starts_with('<').then(|| format!("cat {text}"));
        let (outcome, output) = self.capture(|machine| {
            machine.subshell(|machine| {
                machine.state.exit_on_error = false;
                machine.evaluate(reads_file.as_deref().unwrap_or(text))
            })
        });
        self.status = outcome?;
        Ok(Word { unknown: first_unknown(&output), ..self.word(text_of(&output).trim_end_matches('\n')) })
    }
}

/// Whether a word stands for itself.
pub fn is_plain(text: &str) -> bool {
    !text.bytes().any(|byte| matches!(byte, b'$' | b'`' | b'"' | b'\'' | b'\\' | b'{' | b'~'))
}
