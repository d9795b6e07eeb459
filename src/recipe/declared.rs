//! What a point's files claim beyond its launches, so that the two can be compared.

use serde::Serialize;

use crate::deployment::{Edit, Role};
use crate::engine::LineEdit;
use crate::source::Span;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Declared {
    /// `None` without a master config.
    pub row: Option<DeclaredRow>,
    pub recipe: DeclaredRecipe,
    #[serde(skip)]
    pub breaches: Vec<Breach>,
}

/// A way in which a point's files depart from what the checkout around them expects.
#[derive(Clone, Debug)]
pub struct Breach {
    pub subject: Subject,
    pub weight: Weight,
    pub at: Span,
    pub message: String,
    pub fix: String,
    /// The fix, where it is certain.
    pub edit: Option<LineEdit>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Entry,
    Recipe,
    Draft,
    Identity,
    Changelog,
    Siblings,
}

/// How sure it is that InferenceX refuses a breach.
#[derive(Clone, Copy, Debug)]
pub enum Weight {
    Certain,
    Likely,
    Remark,
}

impl Breach {
    pub(super) fn new(subject: Subject, at: &Span, message: &str, fix: &str) -> Self {
        let (message, fix) = (message.into(), fix.into());
        Self { subject, weight: Weight::Certain, at: at.clone(), message, fix, edit: None }
    }

    /// Mends it by a new value for a key of its line. An empty one removes the line.
    pub(super) fn set(&mut self, key: &str, old: String, value: &str) {
        let (edit, at) = (Edit::new(key, value), self.at.clone());
        self.edit = Some(LineEdit { edit, role: Role::Aggregated, at, old: Some(old) });
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct DeclaredRow {
    pub at: Span,
    /// As written: older rows describe aggregated workers as `prefill`, beside no decode workers.
    pub shapes: Vec<Shape>,
    pub multinode: bool,
    pub disagg: bool,
    pub drafts: bool,
    /// Where KV is offloaded to, such as `dram`; `None` for `none`.
    pub offload: Option<String>,
    pub offload_backend: Option<String>,
    /// The host memory that the row may offload to, in decimal GB.
    pub dram_budget_gb: Option<u64>,
    /// Every concurrency of the row.
    pub concs: Vec<u32>,
}

/// The workers of one role, as a row describes them.
#[derive(Clone, Debug, Serialize)]
pub struct Shape {
    pub at: Span,
    pub role: Role,
    pub workers: u32,
    /// Stated only in checkouts whose launcher sizes the job from the row.
    pub stated_gpus: Option<u32>,
    /// Data-parallel ranks included.
    pub tp: u32,
    pub pp: u32,
    pub ep: u32,
    pub dcp: u32,
    pub pcp: u32,
    pub dp_attention: bool,
}

impl Shape {
    /// Of each worker.
    pub fn gpus(&self) -> u32 {
        self.stated_gpus.unwrap_or(self.tp.saturating_mul(self.pp).saturating_mul(self.pcp))
    }
}

/// Empty for a script or a typed command.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DeclaredRecipe {
    /// For all workers of a role together. Zero means that decode shares prefill's nodes.
    pub nodes: Vec<(Role, Stated<u32>)>,
    pub gpus_per_node: Option<Stated<u32>>,
    /// `benchmark.concurrencies`.
    pub concurrencies: Option<Stated<Vec<u32>>>,
    /// `IS_MULTINODE` in the benchmark client's variables.
    pub is_multinode: Option<Stated<bool>>,
    /// Whether each worker is to have nodes of its own.
    pub spreads_workers: bool,
    /// The thinking mode that the benchmark client asks for.
    pub thinking: Option<Stated<bool>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Stated<T> {
    pub value: T,
    pub at: Span,
}

/// A key written twice in one mapping of a recipe, with different values.
#[derive(Clone, Debug, Serialize)]
pub struct RepeatedKey {
    pub name: String,
    pub dropped: Stated<String>,
    pub kept: Stated<String>,
}

impl RepeatedKey {
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.name.len() + self.dropped.value.len() + self.kept.value.len()
    }
}
