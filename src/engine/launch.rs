//! How an engine is started: flags, environment and the files they name, each with its source line.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Enclosure, Engine, interface};
use crate::source::Span;

/// One argument or variable value, and the line that set it.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub at: Span,
    /// Why part of the text cannot be known without running something.
    pub unknown: Option<Arc<str>>,
}

impl Word {
    pub fn new(text: impl Into<String>, at: &Span) -> Self {
        Self { text: text.into(), at: at.clone(), unknown: None }
    }
}

#[derive(Clone, Debug)]
pub struct Flag {
    /// As spelled, without its leading dashes.
    pub name: String,
    /// Empty for a bare switch. A nested map is one word of JSON.
    pub values: Vec<Word>,
    pub at: Span,
    /// Lines of the keys inside a nested map, by dotted path below the flag.
    pub inner: Vec<(String, Span)>,
    /// Whether it is a key of the launch's configuration file.
    pub in_file: bool,
}

impl Flag {
    pub fn new(name: impl Into<String>, values: Vec<Word>, at: &Span) -> Self {
        Self { name: name.into(), values, at: at.clone(), inner: Vec::new(), in_file: false }
    }

    /// The values joined by spaces.
    pub fn text(&self) -> String {
        self.values.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The line to change for another value.
    pub fn value_at(&self) -> &Span {
        self.values.first().map_or(&self.at, |word| &word.at)
    }
}

/// A configuration file that the launch reads.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub text: String,
    /// For each line of `text`, the line that set it.
    pub lines: Vec<Span>,
    /// Why part of the text cannot be known, by line index.
    pub unknown: Vec<(usize, Arc<str>)>,
}

impl Attachment {
    /// Text that stands in a file from this line on.
    pub fn starting_at(text: &str, at: &Span) -> Self {
        let lines = (at.line..).zip(text.lines()).map(|(line, _)| Span::new(&at.file, line)).collect();
        Self { text: text.into(), lines, unknown: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub engine: Engine,
    /// The model, where it is a positional argument.
    pub model: Option<Word>,
    pub flags: Vec<Flag>,
    pub env: IndexMap<String, Word>,
    /// By file name, without folders.
    pub files: IndexMap<String, Attachment>,
    /// Other programs started beside the engine, such as a cache server.
    pub companions: Vec<Vec<Word>>,
    pub container: Enclosure,
    pub at: Span,
}

impl Launch {
    pub fn new(engine: Engine, at: &Span) -> Self {
        Self {
            engine,
            model: None,
            flags: Vec::new(),
            env: IndexMap::new(),
            files: IndexMap::new(),
            companions: Vec::new(),
            container: Enclosure::default(),
            at: at.clone(),
        }
    }

    /// Reads a command that starts an engine, behind any wrapper such as `mpirun -n 1`.
    pub fn from_command(words: &[Word]) -> Option<Self> {
        let (engine, skip) = Engine::recognise(words)?;
        let mut launch = Self::new(engine, &words[skip - 1].at);
        let (positional, flags) = split_flags(&words[skip..]);
        launch.model = positional.into_iter().next();
        launch.flags = flags;
        if launch.model.is_none() {
            launch.model = interface::take_late_model(&mut launch);
        }
        Some(launch)
    }

    /// Every line that sets part of the launch.
    pub fn places(&self) -> impl Iterator<Item = &Span> {
        let values = self.flags.iter().flat_map(|flag| &flag.values).chain(self.env.values());
        let attached = self.files.values().flat_map(|file| &file.lines);
        let flags = self.flags.iter().map(|flag| &flag.at);
        flags.chain(values.map(|word| &word.at)).chain(attached).chain([&self.at])
    }

    /// Adds a flag, if there is a value for it.
    pub(super) fn set(&mut self, name: &str, value: Option<impl ToString>) {
        let words = value.map(|value| vec![Word::new(value.to_string(), &self.at)]);
        self.flags.extend(words.map(|words| Flag::new(name, words, &self.at)));
    }

    pub(super) fn set_list(&mut self, name: &str, values: Option<Vec<u32>>) {
        let words =
            values.map(|values| values.iter().map(|value| Word::new(value.to_string(), &self.at)).collect());
        self.flags.extend(words.map(|words| Flag::new(name, words, &self.at)));
    }

    pub(super) fn switch(&mut self, name: &str, on: bool) {
        self.flags.extend(on.then(|| Flag::new(name, Vec::new(), &self.at)));
    }
}

/// The words before the first flag, and the flags with the words that follow each.
pub fn split_flags(words: &[Word]) -> (Vec<Word>, Vec<Flag>) {
    let (mut positional, mut flags) = (Vec::new(), Vec::<Flag>::new());
    for word in words {
        let name = word.text.trim_start_matches('-');
        if name.len() < word.text.len() && name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            let (name, value) =
                name.split_once('=').map_or((name, None), |(name, value)| (name, Some(value)));
            let values = value.map(|text| Word { text: text.into(), ..word.clone() });
            flags.push(Flag::new(name, values.map_or_else(Vec::new, |word| vec![word]), &word.at));
        } else {
            let values = flags.last_mut().map_or(&mut positional, |flag| &mut flag.values);
            // Most flags have one value, and a checkout has a hundred thousand.
            if values.is_empty() {
                values.reserve_exact(1);
            }
            values.push(word.clone());
        }
    }
    (positional, flags)
}
