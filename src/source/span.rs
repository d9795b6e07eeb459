//! A line of an input file, which every setting carries so that a finding can point at it.

use std::fmt;
use std::sync::{Arc, OnceLock};

const COMMAND_LINE: &str = "command line";

pub struct File {
    /// Relative to the target's root, with `/` between folders.
    pub path: String,
    /// UTF-8 with `\n` line ends.
    pub text: String,
    /// The offset of each line break.
    breaks: OnceLock<Vec<usize>>,
}

impl File {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text: text.into(), breaks: OnceLock::new() })
    }

    /// The text from the start of a line to the end of the file.
    pub fn rest_from(&self, line: u32) -> &str {
        let Some(before) = (line as usize).checked_sub(2) else { return &self.text };
        let breaks = self.breaks.get_or_init(|| self.text.match_indices('\n').map(|(at, _)| at).collect());
        breaks.get(before).map_or("", |at| &self.text[at + 1..])
    }
}

#[derive(Clone)]
pub struct Span {
    pub file: Arc<File>,
    /// Counted from 1.
    pub line: u32,
}

impl Span {
    pub fn new(file: &Arc<File>, line: u32) -> Self {
        Self { file: Arc::clone(file), line }
    }

    /// A place for words that were typed rather than read from a file.
    pub fn command_line(words: &str) -> Self {
        Self { file: File::new(COMMAND_LINE, words.replace('\n', " ")), line: 1 }
    }

    /// `None` for the command line.
    pub fn path(&self) -> Option<&str> {
        Some(self.file.path.as_str()).filter(|path| *path != COMMAND_LINE)
    }

    pub fn source_line(&self) -> &str {
        self.file.rest_from(self.line).lines().next().unwrap_or_default()
    }

    /// The line without its indentation and its trailing comment.
    pub fn code(&self) -> &str {
        let line = self.source_line().trim();
        line.split_once(" #").map_or(line, |(code, _)| code.trim_end())
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.line == other.line && self.file.path == other.file.path
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            Some(path) => write!(f, "{path}:{}", self.line),
            None => f.write_str(COMMAND_LINE),
        }
    }
}

impl serde::Serialize for Span {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
