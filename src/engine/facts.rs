//! What is plainly true of an engine. Its folder states every field, so nothing has a default.

use super::demands::Demands;
use super::flags::Spelling;
use super::refusals::Leeway;
use super::run_format::RunFormat;
use super::submission::Submitting;
use super::version::History;
use super::{Flag, Launch, LogFormat, Named, Offload, Rules, Version};
use crate::catalog::{Gpu, Vendor};
use crate::deployment::Layout;
use crate::error::Result;

pub(super) struct Facts {
    /// As typed after `--engine`, and as calibrations store it.
    pub name: &'static str,
    pub title: &'static str,
    pub rules: &'static dyn Rules,
    pub history: History,
    /// The maker's image of a release.
    pub image: fn(Named, &Gpu) -> String,
    pub vendors: &'static [Vendor],
    pub leeway: Leeway,
    pub interface: Interface,
    pub drafting: Drafting,
    /// Whether its prefill-to-decode connector can be written.
    pub disaggregates: bool,
    /// The host tiers that can be written for it, the best first.
    pub offloads: &'static [Offload],
    pub inferencex: InInferenceX,
    /// `None` if its start-up log is not read.
    pub log: Option<LogFormat>,
    pub run: RunFormat,
}

/// How it is started. Flags go by their full names, with `-` for `_`.
pub(super) struct Interface {
    /// The words that its arguments follow, the usual ones first.
    pub entry_points: &'static [&'static [&'static str]],
    /// What a written command has before the model.
    pub program: &'static [&'static str],
    pub spelling: &'static Spelling,
    pub options: Options,
    /// Flags that name the model, the surest first.
    pub model_flags: &'static [&'static str],
    /// Flags and variables that name a configuration file.
    pub file_flags: &'static [&'static str],
    pub file_variables: &'static [&'static str],
    /// Flags that count a worker's GPUs or ranks.
    pub size_flags: &'static [&'static str],
    /// Settings that a move to other hardware must work out again.
    pub sizing: &'static [(super::Sizing, &'static str)],
    /// Parts of the names of images whose own entry point is `program`.
    pub images: &'static [&'static str],
    /// Flags, or `flag=value`, by which a launch reaches the GPUs of other nodes.
    pub node_flags: &'static [&'static str],
    /// The flag that tells a prefill or decode worker its role, which srt-slurm adds to a recipe.
    pub role_flag: Option<&'static str>,
}

pub(super) enum Options {
    Flags,
    /// Nested YAML, in a file.
    Nested {
        /// The flag by which a written command names the file.
        file_flag: &'static str,
        /// Turns the file's settings into flags.
        inline: fn(&mut Launch) -> Result<()>,
    },
}

pub(super) struct Drafting {
    /// Tokens a step that its setting for synthetic acceptance leaves out.
    pub uncounted_tokens: f64,
    /// Whether a launch says how its drafts are sampled.
    pub states_sampler: bool,
    /// The setting that takes a draft length for each range of batch sizes, where one works.
    pub schedule_setting: fn(Version, Layout) -> Option<&'static str>,
    /// Whether a flag turns on a parser that cuts garbled responses short, as synthetic ones are.
    pub truncates: fn(&Flag) -> bool,
}

/// How InferenceX and its launcher, srt-slurm, treat it.
pub(super) struct InInferenceX {
    /// Its name in a master config's `framework`.
    pub framework: &'static str,
    /// What else stands for it there, besides its own name.
    pub other_labels: &'static [&'static str],
    /// Whether a recipe's arguments state the worker's width. If not, srt-slurm takes it from the GPUs.
    pub states_width: bool,
    pub experts: ExpertSetting,
    /// Whether synthetic acceptance goes to every role, drafting or not.
    pub pins_every_role: bool,
    /// Whether srt-slurm's first schema means it when a recipe names no engine.
    pub is_implied: bool,
    /// srt-slurm's `frontend` for serving without Dynamo.
    pub frontend: &'static str,
    /// Whether srt-slurm adds a KV connector unless the recipe sets `connector` to null.
    pub gets_connector: bool,
    pub submitting: Submitting,
    pub demands: Demands,
}

/// How a launch asks for expert parallelism.
#[derive(Clone, Copy)]
pub enum ExpertSetting {
    /// By a number of ranks.
    Width,
    /// On or off, over all ranks.
    Switch,
}
