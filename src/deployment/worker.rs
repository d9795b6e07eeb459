//! One pool of identical engine instances, and where each of its settings came from.

use serde::Serialize;

use super::{Budget, Buffers, Cache, Graphs, HostPool, Kernels, Layout, Loading, Scheduling};
use crate::catalog::{Curve, DraftIdentity, Drafter};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[serde(rename = "agg")]
    Aggregated,
    Prefill,
    Decode,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Aggregated, Self::Prefill, Self::Decode];

    pub fn name(self) -> &'static str {
        match self {
            Self::Aggregated => "agg",
            Self::Prefill => "prefill",
            Self::Decode => "decode",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Worker {
    pub role: Role,
    pub count: u32,
    pub layout: Layout,
    /// Running requests and tokens a step, both for one DP rank.
    pub max_seqs: u32,
    pub token_budget: u32,
    /// Whether the token budget also limits a batch of decodes.
    pub budget_counts_decodes: bool,
    pub max_len: u32,
    /// The longest prompt taken, where prefills are not chunked. `Knob::TokenBudget` raises it.
    pub max_prompt: Option<u32>,
    /// Whether decodes ride along in a step that prefills.
    pub mixes_prefill: bool,
    pub scheduling: Scheduling,
    pub kernels: Kernels,
    pub loads_vision: bool,
    pub buffers: Buffers,
    pub draft: Option<Draft>,
    pub graphs: Graphs,
    pub budget: Budget,
    pub loading: Loading,
    pub cache: Cache,
    pub host_pools: Vec<HostPool>,
    /// What the engine would refuse, or do differently from what was asked.
    pub objections: Vec<Objection>,
    /// The settings of its launch that play no part in any figure or finding.
    pub unread: Vec<Unread>,
    pub origins: Vec<(Knob, Origin)>,
    /// The launch itself.
    pub at: Span,
    pub version_assumed: bool,
}

/// A flag, or a key inside one, that the reading of a launch did not use.
#[derive(Clone, Debug)]
pub struct Unread {
    /// As spelled, without leading dashes. A key follows its flag after a dot.
    pub name: String,
    pub at: Span,
    /// What it is known to change.
    pub moves: Option<Effect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Memory,
    Speed,
}

impl Unread {
    pub fn new(name: impl Into<String>, at: &Span) -> Self {
        Self { name: name.into(), at: at.clone(), moves: None }
    }
}

#[derive(Clone, Debug)]
pub struct Draft {
    pub len: u32,
    pub identity: DraftIdentity,
    /// `None` when the model is not known.
    pub drafter: Option<Drafter>,
    /// Tokens a step, where acceptance is synthetic.
    pub pinned: Option<f64>,
    pub golden: Option<std::sync::Arc<Curve>>,
}

/// A setting that a finding can point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knob {
    Layout,
    MaxSeqs,
    TokenBudget,
    MaxLen,
    Fraction,
    /// Whichever of the next two the author gave.
    Ladder,
    SizeList,
    LargestSize,
    DraftLen,
    /// A second setting that must move with the draft length.
    VerifiedTokens,
    Acceptance,
}

#[derive(Clone, Debug)]
pub struct Origin {
    /// The setting's name in the engine's own words.
    pub name: &'static str,
    /// `None` for a default.
    pub at: Option<Span>,
    /// The author's number over ours: a flag may be a total where we count for one rank.
    pub scale: u32,
}

impl Origin {
    pub fn new(name: &'static str, at: Option<&Span>) -> Self {
        Self { name, at: at.cloned(), scale: 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The launch stops over its layout, batch limits, drafting or connectors.
    Refused,
    /// The launch stops over its capture sizes.
    LadderRefused,
    /// The launch stops because a rank may run no request.
    NoSlots,
    /// The launch stops over a flag that this version does not take, or cannot do without.
    FlagRefused,
    /// Graphs that were asked for are silently not captured.
    ModeLost,
    /// A flag means nothing for this model.
    FlagIgnored,
    /// A flag is nearly, but not quite, one that the engine has.
    FlagMisspelt,
    /// One spelling of a flag silently replaces what another one set.
    FlagReplaced,
    /// A value that only the host could tell was guessed.
    Guessed,
}

/// One change to a launch, as `--set SETTING=VALUE` takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// A flag, a dotted key inside one, or a variable in capitals.
    pub setting: String,
    /// Empty removes the setting.
    pub value: String,
}

impl Edit {
    pub fn new(setting: impl Into<String>, value: impl ToString) -> Self {
        Self { setting: setting.into(), value: value.to_string() }
    }
}

#[derive(Clone, Debug)]
pub struct Objection {
    pub topic: Topic,
    pub message: String,
    pub fix: String,
    /// The fix as edits, where it is certain and touches this launch alone.
    pub edits: Vec<Edit>,
    pub at: Span,
    /// Whether other versions of the engine behave differently.
    pub by_version: bool,
}

impl Objection {
    pub fn new(topic: Topic, at: &Span, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            topic,
            message: message.into(),
            fix: fix.into(),
            edits: Vec::new(),
            at: at.clone(),
            by_version: false,
        }
    }

    pub fn set(mut self, setting: impl Into<String>, value: impl ToString) -> Self {
        self.edits.push(Edit::new(setting, value));
        self
    }

    pub fn remove(self, setting: impl Into<String>) -> Self {
        self.set(setting, "")
    }

    pub fn by_version(self) -> Self {
        Self { by_version: true, ..self }
    }

    pub fn stops_launch(&self) -> bool {
        matches!(self.topic, Topic::Refused | Topic::LadderRefused | Topic::NoSlots | Topic::FlagRefused)
    }
}

impl Worker {
    pub fn draft_len(&self) -> u32 {
        self.draft.as_ref().map_or(0, |draft| draft.len)
    }

    /// Its draft, unless it only prefills.
    pub fn decoding_draft(&self) -> Option<&Draft> {
        if self.role == Role::Prefill { None } else { self.draft.as_ref() }
    }

    /// Tokens verified for each sequence in a step.
    pub fn width(&self) -> u32 {
        self.draft_len() + 1
    }

    /// The largest decode batch on one rank.
    pub fn batch_limit(&self) -> u32 {
        let by_tokens = if self.budget_counts_decodes { self.token_budget / self.width() } else { u32::MAX };
        self.max_seqs.min(by_tokens).max(1)
    }

    /// DP ranks over all copies.
    pub fn ranks(&self) -> u32 {
        self.count * self.layout.dp
    }

    /// Whether the engine has a setting for this knob.
    pub fn has(&self, knob: Knob) -> bool {
        self.origins.iter().any(|(known, _)| *known == knob)
    }

    pub fn origin(&self, knob: Knob) -> Origin {
        let found = self.origins.iter().find(|(known, _)| *known == knob);
        found.map_or(Origin::new("the setting", None), |(_, origin)| origin.clone())
    }

    /// Why an objection may not hold for the engine that really runs.
    pub fn doubt_about(&self, objection: &Objection) -> Option<&'static str> {
        (objection.by_version && self.version_assumed)
            .then_some("this depends on the engine's version, which is assumed; give `--engine-version`")
    }

    /// The line that sized a host pool, else the launch.
    pub fn place_of(&self, pool: &HostPool) -> Span {
        pool.origin.at.as_ref().unwrap_or(&self.at).clone()
    }

    /// The line that set a knob, else the launch.
    pub fn place(&self, knob: Knob) -> Span {
        self.origin(knob).at.unwrap_or_else(|| self.at.clone())
    }
}
