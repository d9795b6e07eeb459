//! What a launch runs on, and what every engine's reading starts from.

use super::{DraftRequest, Engine, Launch, Release, Word};
use crate::catalog::{Gpu, Model, Weights};
use crate::deployment::{
    Budget, BudgetRule, Buffers, Cache, Draft, Graphs, Kernels, Knob, KvFormat, Layout, Loading, Role,
    Scheduling, Worker,
};
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// `None` when only the ladder is asked for.
    pub weights: Option<&'a Weights>,
    pub gpu: &'a Gpu,
    pub release: &'a Release,
    pub role: Role,
}

impl Context<'_> {
    pub(super) fn model(&self) -> Option<&Model> {
        self.weights.map(|weights| &*weights.model)
    }

    pub(super) fn model_is(&self, model_types: &[&str]) -> bool {
        self.model().is_some_and(|model| model_types.contains(&model.model_type.as_str()))
    }

    /// A cache type by any engine's name for it. `auto` follows the checkpoint.
    pub(super) fn kv_format(&self, name: Option<&str>) -> KvFormat {
        match name.map(str::to_lowercase) {
            Some(name) if ["fp4", "int4", "4bit"].iter().any(|width| name.contains(width)) => KvFormat::Fp4,
            Some(name) if name.contains("fp8") || name.contains("int8") => KvFormat::Fp8,
            Some(name) if name.contains("16") => KvFormat::Bf16,
            _ if self.weights.is_some_and(|weights| weights.checkpoint.fp8_kv) => KvFormat::Fp8,
            _ => KvFormat::Bf16,
        }
    }

    /// The same for an engine whose unquantised cache has the type of `--dtype`.
    pub(super) fn kv_format_beside(&self, name: Option<&str>, float32: bool) -> KvFormat {
        let format = self.kv_format(name);
        let follows = format == KvFormat::Bf16 && name.is_none_or(|name| name == "auto");
        if float32 && follows { KvFormat::Fp32 } else { format }
    }

    /// A launch of the model with no flags yet.
    pub(super) fn launch(&self, engine: Engine) -> Launch {
        let at = Span::command_line(engine.name());
        Launch {
            model: self.weights.map(|weights| Word::new(&weights.checkpoint.id, &at)),
            ..Launch::new(engine, &at)
        }
    }

    /// A worker with this layout and drafting. Its engine fills in limits, graphs and memory.
    pub(super) fn worker(&self, launch: &Launch, layout: Layout, request: Option<DraftRequest>) -> Worker {
        let mut origins = Vec::with_capacity(8);
        let draft =
            request.map(|DraftRequest { identity, len, pinned, len_origin, pinned_origin, .. }| {
                origins.extend([(Knob::DraftLen, len_origin), (Knob::Acceptance, pinned_origin)]);
                let drafter =
                    self.weights.map(|weights| weights.drafter(identity.method, identity.model.as_deref()));
                Draft { len, identity, drafter, pinned, golden: None }
            });
        Worker {
            role: self.role,
            count: 1,
            layout,
            max_seqs: 1,
            token_budget: 1,
            budget_counts_decodes: true,
            max_len: self.model().map_or(1 << 20, |model| model.context),
            max_prompt: None,
            mixes_prefill: true,
            scheduling: Scheduling::default(),
            kernels: Kernels::default(),
            loads_vision: true,
            buffers: Buffers { expands_segments: expands_segments(launch), ..Buffers::usual(layout) },
            draft,
            graphs: Graphs::default(),
            budget: Budget::new(BudgetRule::Static, 1.0),
            loading: Loading::default(),
            cache: Cache::new(self.kv_format(None)),
            host_pools: Vec::new(),
            objections: Vec::new(),
            unread: Vec::new(),
            origins,
            at: launch.at.clone(),
            version_assumed: self.release.may_differ(),
        }
    }
}

fn expands_segments(launch: &Launch) -> bool {
    let is_pytorchs = |name: &str| name.starts_with("PYTORCH_") && name.ends_with("ALLOC_CONF");
    launch.env.iter().any(|(name, word)| is_pytorchs(name) && word.text.contains("expandable_segments:True"))
}
