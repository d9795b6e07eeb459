//! What each engine makes of a launch. Only an engine's own folder knows which engine it is.

mod atom;
mod backends;
mod chat;
mod command;
mod config_file;
mod context;
mod demands;
mod enclosure;
mod facts;
mod flags;
mod inferencex;
mod interface;
mod launch;
mod lmcache;
mod log_format;
mod mooncake;
mod needs;
mod portable;
mod printed;
mod python;
mod quantization;
mod refusals;
mod registry;
mod run_format;
mod setting;
mod settings;
mod sglang;
mod sizing;
mod submission;
#[cfg(test)]
mod tests;
mod tokenspeed;
mod trtllm;
mod unmodelled;
mod unread;
mod version;
mod vllm;
mod what_if;
mod written;

pub use chat::{thinking, thinking_in, truncating_parsers};
pub use command::Command;
pub use context::Context;
pub use enclosure::{Enclosure, GpuLimit};
pub use facts::ExpertSetting;
pub use interface::{attachment_paths, model_named, models_named, spanning_flags};
pub use launch::{Attachment, Flag, Launch, Word, split_flags};
pub use log_format::{LogFormat, LoggedTerm};
pub use mooncake::MOONCAKE_CONFIG;
pub use needs::usable_drafter;
pub use portable::left_out;
pub use printed::PrintedArguments;
pub use quantization::as_loaded;
pub use registry::Engine;
pub use run_format::{Fault, Phase, RunFormat, Statistics};
pub use setting::is_variable;
pub use settings::{Offload, Settings};
pub use sizing::{Sizing, renamed};
pub use version::{Clues, Named, Release, Version, image_date, names_version};
pub use what_if::WhatIf;
pub use written::{LineEdit, same_key, written};

use crate::catalog::DraftIdentity;
use crate::deployment::{Layout, Origin, Worker};
use crate::error::Result;
use crate::source::Span;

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

/// How one engine reads and writes a launch. What needs no working out is in its `Facts`.
trait Rules: Sync {
    fn outline(&self, launch: &Launch) -> Result<Outline>;
    fn inject_acceptance(&self, launch: &mut Launch, length: f64, at: &Span) -> Result<()>;
    fn read(&self, launch: &Launch, context: Context) -> Result<Worker>;
    fn write(&self, settings: &Settings, context: Context) -> Launch;
}

pub fn outline(launch: &Launch) -> Result<Outline> {
    launch.engine.0.rules.outline(launch)
}

/// Makes a drafting launch accept `length` tokens a step on average.
pub fn inject_acceptance(launch: &mut Launch, length: f64, at: &Span) -> Result<()> {
    launch.engine.0.rules.inject_acceptance(launch, length, at)
}

/// The worker that a launch starts.
pub fn read(launch: &Launch, context: Context) -> Result<Worker> {
    let mut worker = launch.engine.0.rules.read(launch, context)?;
    let mut found = refusals::find(launch, context, &worker)?;
    found.extend(needs::objections(launch, context, &worker)?);
    found.extend(enclosure::too_few_gpus(launch, &worker));
    worker.objections.splice(0..0, found);
    unmodelled::weigh(launch, &mut worker);
    Ok(worker)
}

/// The launch that starts a worker with these settings.
pub fn write(engine: Engine, settings: &Settings, context: Context) -> Launch {
    let mut launch = engine.0.rules.write(settings, context);
    // A need that cannot be written is an objection when the launch is read back.
    needs::write(&mut launch, settings, context).ok();
    launch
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
