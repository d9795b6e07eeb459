//! TensorRT-LLM's options by dotted path, whether they came as flags or in a file. Source: `commands/serve.py`.

use std::borrow::Cow;

use crate::engine::flags::{Flags, Given, Spelling};
use crate::engine::{Launch, config_file};
use crate::error::Result;

const FILE_FLAGS: [&str; 2] = ["config", "extra-llm-api-options"];

pub static SPELLING: Spelling = Spelling {
    known: &[],
    aliases: &[
        ("tp-size", "tensor-parallel-size"),
        ("pp-size", "pipeline-parallel-size"),
        ("ep-size", "moe-expert-parallel-size"),
        ("kv-cache-free-gpu-memory-fraction", "free-gpu-memory-fraction"),
    ],
    underscores: true,
    suffixes: &[],
};

/// The file's settings go last. They replace the command line's, in all but the latest revisions.
pub fn with_config_file(launch: &Launch) -> Result<Cow<'_, Launch>> {
    Ok(match config_file::flags(launch, &FILE_FLAGS)? {
        Some(from_file) => {
            Cow::Owned(Launch { flags: [launch.flags.clone(), from_file].concat(), ..launch.clone() })
        }
        None => Cow::Borrowed(launch),
    })
}

/// Turns the file's settings into flags for good, so that they can be changed.
pub fn inline_config_file(launch: &mut Launch) -> Result<()> {
    *launch = with_config_file(launch)?.into_owned();
    launch.flags.retain(|flag| !FILE_FLAGS.contains(&flag.name.replace('_', "-").as_str()));
    Ok(())
}

pub struct Options<'a> {
    pub flags: Flags<'a>,
}

impl<'a> Options<'a> {
    pub fn new(launch: &'a Launch) -> Self {
        Self { flags: Flags::new(launch, &SPELLING) }
    }

    /// A value such as `kv_cache_config.dtype`, at its own line. Null counts as absent.
    pub fn get(&self, path: &str) -> Result<Option<Given>> {
        let (top, rest) = path.split_once('.').unwrap_or((path, ""));
        let flag = self.flags.all(&top.replace('_', "-")).next_back().filter(|flag| flag.text() != "null");
        let Some(flag) = flag else { return Ok(None) };
        if rest.is_empty() {
            return self.flags.given(flag).map(Some);
        }
        let line = flag.inner.iter().find(|(name, _)| name == rest).map(|(_, at)| at);
        Ok(self
            .flags
            .json(flag)?
            .key(rest)
            .map(|given| Given { at: line.unwrap_or(&given.at).clone(), ..given }))
    }

    pub fn is_on(&self, path: &str) -> Result<bool> {
        Ok(self.get(path)?.is_some_and(|given| given.is_true()))
    }
}
