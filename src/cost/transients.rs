//! GPU memory that is neither weights nor cache: activations, graphs, workspaces and the runtime's own.

use super::Stack;
use super::weights::stage_share;
use crate::catalog::{Attention, MemoryConstants};
use crate::deployment::{Deployment, Role, Worker};
use crate::units::{Bytes, GIB, KIB};

/// Past this length, a prefill's cached context is gathered in pieces.
const GATHERED_CONTEXT: f64 = 131_072.0;

pub struct Transients<'a> {
    pub deployment: &'a Deployment,
    pub worker: &'a Worker,
    pub constants: &'a MemoryConstants,
}

impl Transients<'_> {
    /// One token's hidden state in bf16.
    fn hidden_state(&self) -> Bytes {
        Bytes(2.0) * f64::from(self.deployment.model.hidden)
    }

    /// One token's copies on their way through the experts of this GPU.
    fn routed(&self) -> Bytes {
        let (model, layout) = (&self.deployment.model, self.worker.layout);
        let Some(moe) = model.moe() else { return Bytes::ZERO };
        let width =
            f64::from(moe.latent.unwrap_or(model.hidden)) + 2.0 * f64::from(moe.width / layout.expert_tp());
        Bytes(2.0) * (width * f64::from(moe.top_k) * f64::from(layout.dp).sqrt())
    }

    pub fn context(&self) -> Bytes {
        let vendor = self.deployment.gpu.vendor;
        let linked =
            if self.worker.layout.gpus() > 1 { self.constants.communicator_gib.of(vendor) } else { 0.0 };
        GIB * (self.constants.context_gib.of(vendor) + linked)
    }

    pub fn runtime(&self) -> Bytes {
        let linked = if self.worker.layout.gpus() > 1 { self.constants.collective_buffers_gib } else { 0.0 };
        GIB * (self.constants.runtime_gib + linked)
    }

    /// `max(forward pass of T tokens, sampler over S q logit rows)`, and an indexer's gather buffer.
    pub fn activations(&self) -> Bytes {
        let Self { deployment, worker, constants } = self;
        let model = &deployment.model;
        let streams = f64::from(model.residual_streams.unwrap_or(1));
        let per_token = self.hidden_state() * (constants.activation_copies + 2.0 * streams) + self.routed();
        let rows = f64::from(worker.batch_limit() * worker.width());
        let sampler = Bytes(constants.sampler_bytes_per_logit) * (rows * f64::from(model.vocab));
        let indexed = model.attention.iter().any(|group| group.indexer().is_some());
        let gather =
            if indexed { constants.indexer_bytes_per_position * f64::from(worker.max_len) } else { 0.0 };
        (per_token * f64::from(worker.token_budget)).max(sampler) + Bytes(gather)
    }

    /// One pool that the largest graph sets, and the driver's record of each graph's kernels.
    pub fn graphs(&self) -> Bytes {
        let Self { deployment, worker, constants } = self;
        let model = &deployment.model;
        let draft = Stack::draft(deployment, worker).map_or(0.0, |stack| stack.layers());
        let layers = f64::from(model.layers()) * stage_share(model.layers(), worker.layout.pp) + draft;
        let records = KIB * constants.graph_kib_per_layer.of(deployment.gpu.vendor) * layers;
        let pool = self.hidden_state() * constants.graph_pool_copies * f64::from(worker.graphs.largest());
        pool + records * worker.graphs.count() as f64
    }

    /// Kernel workspaces, expert buffers under real routing, and a long prefix expanded for prefill.
    pub fn late(&self) -> Bytes {
        let Self { deployment, worker, constants } = self;
        let longest = deployment.load.as_ref().map_or(worker.max_len, |load| load.workload.longest());
        let context = f64::from(longest.min(worker.max_len)).min(GATHERED_CONTEXT);
        let expanded = deployment.model.attention.iter().map(|group| match group {
            Attention::Mla(m) if m.sparse.is_none() => {
                f64::from(m.heads) * f64::from(m.nope_dim + m.rope_dim + m.v_dim)
            }
            _ => 0.0,
        });
        let prefix = Bytes(2.0) * (context * expanded.fold(0.0, f64::max) / f64::from(worker.layout.tp));
        let (tokens, prefix) = match worker.role {
            Role::Decode => (worker.batch_limit() * worker.width(), Bytes::ZERO),
            _ => (worker.token_budget, prefix),
        };
        GIB * constants.late_workspace_gib
            + worker.budget.extra_buffers
            + self.routed() * constants.late_expert_copies * f64::from(tokens)
            + prefix * constants.long_context_copies
    }
}
