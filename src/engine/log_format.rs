//! How an engine's start-up log is worded.

use super::registry::one_of;
use super::{Engine, Launch, Version};
use crate::error::Result;

pub struct LogFormat {
    pub sizes: &'static [SizeLine],
    /// A pattern for the rank that wrote a line, where a rank's lines for one term add up.
    pub rank: Option<&'static str>,
    /// Words that the version follows.
    pub banners: &'static [&'static str],
    /// Words that tell its log even when it stopped early.
    pub other_signs: &'static [&'static str],
    pub(super) arguments: ArgumentsLine,
}

/// A line that gives memory in GiB.
pub struct SizeLine {
    pub term: LoggedTerm,
    pub mark: &'static str,
    /// The words before each of its sizes.
    pub before: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LoggedTerm {
    Weights,
    Pool,
    Graphs,
    FreeAtStart,
}

/// The line on which it prints its arguments.
pub(super) struct ArgumentsLine {
    pub mark: &'static str,
    /// How the text after the mark may begin, each with the last version to print it so.
    pub openings: &'static [(&'static str, Option<Version>)],
    /// Undoes what the engine did to its arguments before it printed them.
    pub restore: fn(&mut Launch) -> Result<()>,
}

impl LogFormat {
    pub fn arguments_mark(&self) -> &'static str {
        self.arguments.mark
    }

    /// Any of these tells that a file is such a log.
    pub fn marks(&self) -> impl Iterator<Item = &'static str> {
        let signs = self.banners.iter().chain(self.other_signs).copied();
        self.sizes.iter().map(|line| line.mark).chain(signs).chain([self.arguments.mark])
    }
}

impl Engine {
    /// The engines whose start-up logs are read.
    pub fn log_formats() -> impl Iterator<Item = (Self, &'static LogFormat)> {
        Self::ALL.into_iter().filter_map(|engine| Some((engine, engine.0.log.as_ref()?)))
    }

    /// Their titles, as a phrase.
    pub fn with_logs() -> String {
        one_of(Self::log_formats().map(|(engine, _)| engine.title()))
    }
}
