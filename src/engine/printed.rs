//! The arguments that an engine prints as it starts, read back as a launch.
//!
//! Source: vLLM's `log_non_default_args` and SGLang's `entrypoints/engine.py`.

use serde_json::Value;

use super::{Engine, Flag, Launch, Version, Word, python};
use crate::error::{Error, Result};
use crate::source::Span;

const MARKS: [(Engine, &str); 2] = [(Engine::Vllm, "non-default args: "), (Engine::Sglang, "server_args=")];

/// One log line's arguments, as Python printed them.
#[derive(Clone, Debug)]
pub struct PrintedArguments {
    engine: Engine,
    text: String,
    at: Span,
}

impl PrintedArguments {
    pub fn marks() -> [&'static str; 2] {
        MARKS.map(|(_, mark)| mark)
    }

    pub fn find(line: &str, at: &Span) -> Option<Self> {
        MARKS.into_iter().find_map(|(engine, mark)| {
            let text = line.split_once(mark)?.1;
            (text.starts_with('{') || text.starts_with("ServerArgs(")).then(|| Self {
                engine,
                text: text.into(),
                at: at.clone(),
            })
        })
    }

    /// SGLang prints no version, but from 1.0 it prints a map in place of the class.
    pub fn latest_version(&self) -> Option<Version> {
        self.text.starts_with("ServerArgs(").then_some(Version(0, 5, 17))
    }

    pub fn launch(&self) -> Result<Launch> {
        let Some(Value::Object(arguments)) = python::parse(&self.text) else {
            return Err(Error::at(&self.at, "these arguments cannot be read; give the launch after `--`"));
        };
        let mut launch = Launch::new(self.engine, &self.at);
        let word = |value: &Value| Word::new(python::text(value), &self.at);
        for (name, value) in &arguments {
            let words =
                value.as_array().map_or_else(|| vec![word(value)], |list| list.iter().map(word).collect());
            match name.as_str() {
                "model_tag" => launch.model = words.into_iter().next(),
                // The file's settings are among the others already.
                "config" => {}
                _ => launch.flags.push(Flag::new(name.replace('_', "-"), words, &self.at)),
            }
        }
        // SGLang has divided its chunk among the DP ranks by now, and the flag is their total.
        if let Some(chunk) = arguments.get("chunked_prefill_size").and_then(Value::as_i64) {
            let ranks = super::sglang::attention_ranks(&launch)?;
            launch.set("chunked-prefill-size", Some(chunk.saturating_mul(ranks.into())));
        }
        Ok(launch)
    }
}
