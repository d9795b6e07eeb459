//! What pasting does to a command: typographic characters, and lines that no longer continue.

use super::machine::{Flow, Machine, Stop};
use super::state::derived;
use crate::engine::{Launch, Word};
use crate::error::Error;
use crate::source::Span;

const DASHES: [char; 8] = ['\u{2010}', '\u{2011}', '\u{2012}', '–', '—', '\u{2015}', '\u{2212}', '\u{ff0d}'];
const QUOTES: [char; 5] = ['‘', '’', '“', '”', '„'];
const SPACES: [char; 9] = [
    '\u{a0}', '\u{2002}', '\u{2003}', '\u{2007}', '\u{2009}', '\u{200b}', '\u{202f}', '\u{2060}', '\u{3000}',
];

/// Refuses a word of a command that holds a character which only looks like one of the shell's.
pub fn check_pasted(word: &Word) -> Result<(), Error> {
    let text = word.text.as_str();
    if text.is_ascii() {
        return Ok(());
    }
    let name = text.split('=').next().unwrap_or_default();
    let opens = |(index, _): (usize, &str)| index == 0 || text[..index].ends_with(['=', '{', '[']);
    // Prose, such as a prompt, may hold any of them.
    let (kind, plain) = if text.contains(SPACES) && !text.contains(' ') {
        ("a no-break or invisible space", "a plain space")
    } else if text.starts_with(DASHES) || (text.starts_with('-') && name.contains(DASHES)) {
        ("a typographic dash", "`-` or `--`")
    } else if text.match_indices(QUOTES).any(opens) {
        ("a typographic quote", "`\"` or `'`")
    } else {
        return Ok(());
    };
    let shown = text.replace(SPACES, "·");
    Err(Error::at(&word.at, format!("`{shown:.80}` has {kind} where the shell needs {plain}")))
}

/// Whether the words would start an engine if their spaces and dashes were plain.
fn was_a_launch(words: &[Word]) -> bool {
    let plain = |word: &Word| {
        let text = word.text.replace(DASHES, "-");
        text.split(SPACES).filter(|text| !text.is_empty()).map(|text| derived(word, text)).collect::<Vec<_>>()
    };
    words.iter().any(|word| !word.text.is_ascii())
        && Launch::from_command(&words.iter().flat_map(plain).collect::<Vec<_>>()).is_some()
}

fn is_flag(text: &str) -> bool {
    let name = text.trim_start_matches(|c| c == '-' || DASHES.contains(&c));
    // `--fast)` is a pattern of `case`.
    name.len() < text.len() && name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.ends_with(')')
}

impl Machine<'_> {
    pub fn damaged(&mut self, error: Error) -> Stop {
        self.is_damaged = true;
        Stop::Fail(error)
    }

    fn check_words(&mut self, words: &[Word]) -> Flow<()> {
        words.iter().try_for_each(check_pasted).map_err(|error| self.damaged(error))
    }

    /// For a command that starts no engine.
    pub fn check_other(&mut self, words: &[Word]) -> Flow<()> {
        if was_a_launch(words) {
            return self.check_words(words);
        }
        match words.first() {
            Some(first) if self.just_launched && first.unknown.is_none() && is_flag(&first.text) => {
                let cause = format!("`{:.80}` runs as a command: the launch above lacks a `\\`", first.text);
                Err(self.damaged(Error::at(&self.at, cause)))
            }
            _ => Ok(()),
        }
    }

    pub fn check_launch(&mut self, words: &[Word]) -> Flow<()> {
        self.check_words(words)?;
        if self.in_text {
            return Ok(());
        }
        match early_end(&Span::new(&self.at.file, self.command_end), words) {
            Some(error) => Err(self.damaged(error)),
            None => Ok(()),
        }
    }
}

/// Why a launch that was meant to go on ends, if it was. Its last word is on the line `end`.
fn early_end(end: &Span, words: &[Word]) -> Option<Error> {
    let mut lines = end.file.rest_from(end.line).lines().zip(end.line.max(1)..);
    let (last, number) =
        lines.find(|(line, _)| !line.ends_with('\\') || line.trim_start().starts_with('#'))?;
    let escapes = |start: &str| {
        words.iter().any(|word| word.text.trim().is_empty() || word.text.trim_start().starts_with('#'))
            && last.split('\\').skip(1).any(|rest| rest.trim_start().starts_with(start))
    };
    let mut code = lines.filter_map(|(line, _)| line.split_whitespace().next());
    let strands_flags = code.find(|first| !first.starts_with('#')).is_some_and(is_flag);
    let cause = if last.trim_end().ends_with('\\') && !last.ends_with('\\') {
        "white space after `\\`"
    } else if escapes("#") {
        "a comment after `\\`"
    } else if !strands_flags {
        return None;
    } else if last.trim().is_empty() {
        "an empty line"
    } else if last.trim_start().starts_with('#') || last.contains(" #") {
        "a comment"
    } else {
        "a missing `\\`"
    };
    let cause = format!("{cause} ends the launch on this line, and cuts off the flags below");
    Some(Error::at(&Span::new(&end.file, number), cause))
}
