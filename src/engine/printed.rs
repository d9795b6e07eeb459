//! The arguments that an engine prints as it starts, read back as a launch.

use serde_json::Value;

use super::flags::text_of;
use super::{Engine, Flag, Launch, Version, Word, python};
use crate::error::{Error, Result};
use crate::source::Span;

/// One log line's arguments, as Python printed them.
#[derive(Clone, Debug)]
pub struct PrintedArguments {
    engine: Engine,
    text: String,
    at: Span,
    latest_version: Option<Version>,
    restore: fn(&mut Launch) -> Result<()>,
}

impl PrintedArguments {
    pub fn find(line: &str, at: &Span) -> Option<Self> {
        Engine::log_formats().find_map(|(engine, format)| {
            let form = &format.arguments;
            let text = line.split_once(form.mark)?.1;
            let &(_, latest_version) = form.openings.iter().find(|(opening, _)| text.starts_with(opening))?;
            Some(Self { engine, text: text.into(), at: at.clone(), latest_version, restore: form.restore })
        })
    }

    /// The last version to print them in this form, if later ones do not.
    pub fn latest_version(&self) -> Option<Version> {
        self.latest_version
    }

    pub fn launch(&self) -> Result<Launch> {
        let Some(Value::Object(arguments)) = python::parse(&self.text) else {
            return Err(Error::at(&self.at, "these arguments cannot be read; give the launch after `--`"));
        };
        let mut launch = Launch::new(self.engine, &self.at);
        let word = |value: &Value| Word::new(text_of(value), &self.at);
        for (name, value) in &arguments {
            let name = name.replace('_', "-");
            let words =
                value.as_array().map_or_else(|| vec![word(value)], |list| list.iter().map(word).collect());
            // A file's settings are among the others already.
            if !self.engine.0.interface.file_flags.contains(&name.as_str()) {
                launch.flags.push(Flag::new(name, words, &self.at));
            }
        }
        (self.restore)(&mut launch)?;
        Ok(launch)
    }
}
