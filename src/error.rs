//! The one error type: a cause in words, and the place in the input that it is about.

use std::fmt;

use crate::source::Span;

pub type Result<T> = std::result::Result<T, Error>;

/// Input that sweepcast cannot use. Displays as `file:line: cause`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    pub(crate) cause: String,
    pub(crate) at: Option<Span>,
    /// What a value should have been, where the engine could not read it either.
    pub(crate) expected: Option<&'static str>,
}

impl Error {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), at: None, expected: None }
    }

    pub(crate) fn at(span: &Span, cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), at: Some(span.clone()), expected: None }
    }

    pub(crate) fn expecting(self, expected: &'static str) -> Self {
        Self { expected: Some(expected), ..self }
    }

    /// Places an error that does not know its place yet.
    pub(crate) fn or_at(mut self, span: &Span) -> Self {
        self.at.get_or_insert_with(|| span.clone());
        self
    }

    /// "unknown GPU `b30`", with the nearest of the valid names.
    pub(crate) fn unknown<'a>(kind: &str, name: &str, valid: impl IntoIterator<Item = &'a str>) -> Self {
        let wanted = name.chars().take(80).collect::<String>();
        let likeness = |other: &str| strsim::jaro_winkler(&wanted.to_lowercase(), &other.to_lowercase());
        let nearest = valid.into_iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a)));
        let hint = nearest
            .filter(|name| likeness(name) > 0.6)
            .map(|name| format!("; the nearest is `{name}`"))
            .unwrap_or_default();
        Self::new(format!("unknown {kind} `{wanted}`{hint}"))
    }
}

/// The name that a word is a slip of the keyboard away from. Names that differ in a digit are different names.
pub fn near_miss<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let most = match word.len() {
        4..12 => 1,
        12..80 => 2,
        _ => return None,
    };
    let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
    // A slip brings in one new character at most, which is far quicker to test than the distance.
    let characters = |name: &str| name.chars().fold(0_u64, |set, c| set | (1 << (u32::from(c) % 64)));
    let own = characters(word);
    let close = names.into_iter().filter(|name| {
        name.len().abs_diff(word.len()) <= most && (own & !characters(name)).count_ones() as usize <= most
    });
    let slips = close.map(|name| (strsim::osa_distance(word, name), name));
    slips.filter(|(count, name)| *count <= most && digits(name) == digits(word)).min().map(|(_, name)| name)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.at {
            Some(span) => write!(f, "{span}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Error {}
