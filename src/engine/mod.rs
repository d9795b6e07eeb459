//! What each engine makes of a launch. This is the only module that names an engine's flags.

mod atom;
mod chat;
mod command;
mod config_file;
mod context;
mod flags;
mod inferencex;
mod launch;
mod lmcache;
mod mooncake;
mod printed;
mod python;
mod schedule;
mod settings;
mod sglang;
#[cfg(test)]
mod tests;
mod trtllm;
mod version;
mod vllm;
mod what_if;
mod width;

use std::str::FromStr;

pub use chat::{thinking, thinking_in, truncating_parsers};
pub use command::Command;
pub use context::Context;
pub use launch::{Attachment, Flag, Launch, Word, split_flags};
pub use mooncake::MOONCAKE_CONFIG;
pub use printed::PrintedArguments;
pub use settings::{Offload, Settings};
use version::History;
pub use version::{Clues, Release, Version};
pub use what_if::WhatIf;
pub use width::spanning_flags;

use crate::catalog::{DraftIdentity, Vendor};
use crate::deployment::{Layout, Origin, Worker};
use crate::error::{Error, Result};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    Vllm,
    Sglang,
    Trtllm,
    Atom,
}

/// What a launch says of itself without a model or a GPU: enough to match it to a master row.
#[derive(Clone, Debug)]
pub struct Outline {
    /// As a master row counts it, DP ranks included.
    pub tp: u32,
    pub pp: u32,
    pub ep: u32,
    pub dp_attention: bool,
    pub dcp: u32,
    pub pcp: u32,
    pub draft: Option<DraftRequest>,
}

#[derive(Clone, Debug)]
pub struct DraftRequest {
    pub identity: DraftIdentity,
    pub len: u32,
    /// The engine varies how much it verifies, which rules out synthetic acceptance.
    pub adaptive: bool,
    /// Tokens a step, where acceptance is synthetic.
    pub pinned: Option<f64>,
    len_origin: Origin,
    pinned_origin: Origin,
}

/// One engine's rules.
trait Rules: Sync {
    fn history(&self) -> History;
    fn image(&self, version: Version, vendor: Vendor) -> String;
    fn full_name(&self, spelled: &str) -> String;
    fn outline(&self, launch: &Launch) -> Result<Outline>;
    fn inject_acceptance(&self, launch: &mut Launch, length: f64, at: &Span) -> Result<()>;
    fn read(&self, launch: &Launch, context: Context) -> Result<Worker>;
    fn write(&self, settings: &Settings, context: Context) -> Launch;
}

impl Engine {
    pub const ALL: [Self; 4] = [Self::Vllm, Self::Sglang, Self::Trtllm, Self::Atom];

    pub fn name(self) -> &'static str {
        match self {
            Self::Vllm => "vllm",
            Self::Sglang => "sglang",
            Self::Trtllm => "trtllm",
            Self::Atom => "atom",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Vllm => "vLLM",
            Self::Sglang => "SGLang",
            Self::Trtllm => "TensorRT-LLM",
            Self::Atom => "ATOM",
        }
    }

    /// The engine in one of InferenceX's framework labels, such as `dynamo-trt` or `vllm-disagg`.
    pub fn from_framework(label: &str) -> Option<Self> {
        label.to_lowercase().split(['-', '_']).find_map(|part| match part {
            "trt" | "tensorrt" => Some(Self::Trtllm),
            part => Self::ALL.into_iter().find(|engine| engine.name() == part),
        })
    }

    /// The engine that a command starts, and how many words come before its arguments.
    fn recognise(words: &[Word]) -> Option<(Self, usize)> {
        words.iter().enumerate().find_map(|(i, word)| {
            let serves = words.get(i + 1).is_some_and(|next| next.text == "serve");
            match word.text.rsplit('/').next()? {
                "vllm" if serves => Some((Self::Vllm, i + 2)),
                "sglang" if serves => Some((Self::Sglang, i + 2)),
                "trtllm-serve" => Some((Self::Trtllm, i + 1 + usize::from(serves))),
                "vllm.entrypoints.openai.api_server" | "dynamo.vllm" => Some((Self::Vllm, i + 1)),
                "sglang.launch_server" | "dynamo.sglang" => Some((Self::Sglang, i + 1)),
                "atom.entrypoints.openai_server" => Some((Self::Atom, i + 1)),
                _ => None,
            }
        })
    }

    fn rules(self) -> &'static dyn Rules {
        match self {
            Self::Vllm => &vllm::Vllm,
            Self::Atom => &atom::Atom,
            Self::Sglang => &sglang::Sglang,
            Self::Trtllm => &trtllm::Trtllm,
        }
    }

    /// What its setting for synthetic acceptance leaves out: TensorRT-LLM counts accepted drafts only.
    pub fn uncounted_tokens(self) -> f64 {
        if self == Self::Trtllm { 1.0 } else { 0.0 }
    }

    /// Whether only other engines have had such a version.
    pub fn is_stranger_to(self, version: Version) -> bool {
        let has = |engine: Self| engine.rules().history().numbers(version);
        !has(self) && Self::ALL.into_iter().any(has)
    }

    /// Whether a launch says how its drafts are sampled.
    pub fn states_sampler(self) -> bool {
        self == Self::Vllm
    }

    pub fn runs_on(self, vendor: Vendor) -> bool {
        !matches!((self, vendor), (Self::Trtllm, Vendor::Amd) | (Self::Atom, Vendor::Nvidia))
    }

    /// Whether its prefill-to-decode connector can be written.
    pub fn disaggregates(self) -> bool {
        self != Self::Atom
    }

    /// The host tiers that can be written for it.
    pub fn offloads(self) -> &'static [Offload] {
        match self {
            Self::Vllm => &[Offload::Mooncake, Offload::Cpu],
            Self::Sglang => &[Offload::Hicache],
            Self::Trtllm => &[Offload::Cpu],
            Self::Atom => &[],
        }
    }

    /// The maker's image of a release.
    pub fn image(self, release: &Release, vendor: Vendor) -> String {
        self.rules().image(release.named.unwrap_or(release.version), vendor)
    }

    pub fn release(self, clues: Clues) -> Release {
        self.rules().history().release(self.title(), clues)
    }
}

impl FromStr for Engine {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::from_framework(name).ok_or_else(|| Error::unknown("engine", name, Self::ALL.map(Self::name)))
    }
}

pub fn outline(launch: &Launch) -> Result<Outline> {
    launch.engine.rules().outline(launch)
}

/// Makes a drafting launch accept `length` tokens a step on average.
pub fn inject_acceptance(launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
    launch.engine.rules().inject_acceptance(launch, length, at)
}

/// The worker that a launch starts.
pub fn read(launch: &Launch, context: Context) -> Result<Worker> {
    launch.engine.rules().read(launch, context)
}

/// The launch that starts a worker with these settings.
pub fn write(engine: Engine, settings: &Settings, context: Context) -> Launch {
    engine.rules().write(settings, context)
}

/// The model that a launch serves.
pub fn model_named(launch: &Launch) -> Option<&Word> {
    let named =
        |name: &str| launch.flags.iter().rfind(|flag| flag.name.replace('_', "-") == name)?.values.first();
    launch.model.as_ref().or_else(|| ["model", "model-path", "served-model-name"].into_iter().find_map(named))
}

/// Paths of the configuration files that a launch reads.
pub fn attachment_paths(launch: &Launch) -> Vec<String> {
    let flags = launch
        .flags
        .iter()
        .filter(|f| matches!(&*f.name.replace('_', "-"), "config" | "extra-llm-api-options"));
    let variables = ["MOONCAKE_CONFIG_PATH", "SGLANG_HICACHE_MOONCAKE_CONFIG_PATH", "LMCACHE_CONFIG_FILE"];
    flags
        .map(Flag::text)
        .chain(variables.iter().filter_map(|name| Some(launch.env.get(*name)?.text.clone())))
        .collect()
}

impl DraftRequest {
    /// The setting that makes acceptance synthetic.
    pub fn pinned_origin(&self) -> &Origin {
        &self.pinned_origin
    }
}

impl Outline {
    fn new(layout: Layout, draft: Option<DraftRequest>) -> Self {
        let Layout { pp, ep, dcp, dp, .. } = layout;
        Self { tp: layout.stage_gpus(), pp, ep, dp_attention: dp > 1, dcp, pcp: 1, draft }
    }
}
