//! Parameters on one GPU: which are split over ranks, which every rank repeats, and what padding adds.

use super::Stack;
use crate::catalog::{Attention, Checkpoint, DraftMethod, Ffn, Format, Model, Moe};
use crate::deployment::{Deployment, Layout, Loading, Worker};
use crate::units::Bytes;

/// Matrices of one format that every token passes through, summed over layers, on one rank.
#[derive(Clone, Copy)]
pub struct Matrices {
    pub params: f64,
    pub format: Format,
    pub replicated: bool,
}

/// Attention projections, dense layers, shared experts and routers, as if on one pipeline stage.
pub fn dense_matrices(stack: &Stack, tp: u32) -> Vec<Matrices> {
    loaded_matrices(stack, tp, &Loading::default())
}

fn loaded_matrices(stack: &Stack, tp: u32, loading: &Loading) -> Vec<Matrices> {
    let [shared_ranks, dense_ranks] =
        [loading.shared_ranks, loading.dense_ranks].map(|ranks| f64::from(ranks.unwrap_or(tp)));
    let (h, tp) = (stack.hidden, f64::from(tp));
    let formats = &stack.formats;
    let mut found = Vec::with_capacity(16);
    let mut add = |layers: u32, params: f64, format: Format, replicated: bool| {
        found.push(Matrices { params: f64::from(layers) * params, format, replicated });
    };
    for group in &stack.attention {
        let Projections { sharded, output, replicated, index_input } = projections(group, h, tp);
        let own = if group.is_linear() { formats.linear } else { None };
        add(group.layers(), sharded, own.unwrap_or(formats.attention), false);
        add(group.layers(), output, own.or(formats.attention_output).unwrap_or(formats.attention), false);
        add(group.layers(), replicated, formats.attention, true);
        if let Some(indexer) = group.indexer() {
            let (heads, dim) = (f64::from(indexer.heads), f64::from(indexer.dim));
            add(
                group.indexer_layers(),
                index_input * heads * dim + h * (dim + heads),
                formats.attention,
                true,
            );
        }
        if let Some(layer) = group.compressed() {
            // Values and gates of the compressor.
            add(
                layer.compressing_layers(),
                2.0 * h * f64::from(layer.compressor_width()),
                Format::Bf16,
                true,
            );
        }
    }
    let dense_format =
        if stack.ffn.iter().any(|ffn| ffn.moe().is_some()) { formats.shared } else { formats.experts };
    for group in &stack.ffn {
        match group {
            Ffn::Dense(dense) => add(
                dense.layers,
                matrices(dense.ungated) * h * f64::from(dense.width) / dense_ranks,
                dense_format,
                dense_ranks < tp,
            ),
            Ffn::Moe(moe) => {
                add(
                    moe.layers,
                    matrices(moe.ungated) * h * f64::from(moe.shared_width) / shared_ranks,
                    formats.shared,
                    shared_ranks < tp,
                );
                let router_and_latent = h * f64::from(moe.experts + 2 * moe.latent.unwrap_or(0));
                add(moe.layers, router_and_latent, Format::Bf16, true);
            }
        }
    }
    found
}

/// Parameters of one attention layer on one rank.
struct Projections {
    sharded: f64,
    output: f64,
    replicated: f64,
    /// Width of the vector from which an indexer makes its queries.
    index_input: f64,
}

fn projections(group: &Attention, h: f64, tp: f64) -> Projections {
    let heads = f64::from(group.heads()) / tp;
    let gate = |gated: bool| if gated { 1.0 } else { 0.0 };
    match group {
        Attention::Gqa(layer) => {
            let dim = f64::from(layer.head_dim);
            let kv_heads = (f64::from(layer.kv_heads) / tp).max(1.0);
            let sharded = h * dim * (heads * (1.0 + gate(layer.output_gate)) + 2.0 * kv_heads);
            Projections { sharded, output: h * dim * heads, replicated: 0.0, index_input: h }
        }
        Attention::Mla(layer) => {
            let [q_rank, kv_rank, rope, nope, v] =
                [layer.q_rank, layer.kv_rank, layer.rope_dim, layer.nope_dim, layer.v_dim].map(f64::from);
            let query_input = if layer.q_rank > 0 { q_rank } else { h };
            Projections {
                sharded: heads
                    * (query_input * (nope + rope) + kv_rank * (nope + v) + gate(layer.output_gate) * h * v),
                output: heads * v * h,
                replicated: h * (q_rank + kv_rank + rope),
                index_input: query_input,
            }
        }
        Attention::Compressed(layer) => {
            let [dim, q_rank, groups, rank] =
                [layer.head_dim, layer.q_rank, layer.out_groups, layer.out_rank].map(f64::from);
            Projections {
                sharded: heads * dim * q_rank,
                output: heads * dim * rank + groups * rank * h / tp,
                replicated: h * (q_rank + dim),
                index_input: q_rank,
            }
        }
        Attention::Linear(layer) => {
            // Queries and keys, then values and the output gate.
            let (keys, values) = (
                f64::from(layer.key_heads) * f64::from(layer.key_dim()) / tp,
                heads * f64::from(layer.head_dim),
            );
            Projections {
                sharded: 2.0 * h * (keys + values + heads),
                output: h * values,
                replicated: 0.0,
                index_input: h,
            }
        }
    }
}

/// Up and down, and usually a gate.
fn matrices(ungated: bool) -> f64 {
    if ungated { 2.0 } else { 3.0 }
}

/// Kimi-K3 at TP16 loads 129.75 GiB, which is its 192-wide expert slices padded to 256.
const EXPERT_TILE: u32 = 128;

/// Parameters of one routed expert.
pub fn expert_params(moe: &Moe, hidden: f64) -> f64 {
    matrices(moe.ungated) * moe.latent.map_or(hidden, f64::from) * f64::from(moe.width)
}

/// What kernels for four-bit experts add by rounding each rank's slice up to whole tiles,
/// and the experts' input to a multiple of 256 (vLLM `quantization/mxfp4.py`).
fn expert_padding(moe: &Moe, hidden: f64, format: Format, layout: Layout, tile: u32) -> f64 {
    let slice = moe.width.div_ceil(layout.expert_tp());
    let four_bit = format.size() < Bytes(1.0);
    let input = moe.latent.map_or(hidden, f64::from);
    let wider = (input / 256.0).ceil() * 256.0 / input;
    if four_bit { wider * f64::from(slice.next_multiple_of(tile)) / f64::from(slice) - 1.0 } else { 0.0 }
}

/// Routed experts of one layer on one rank, whole or in slices.
fn local_experts(moe: &Moe, layout: Layout, loading: &Loading) -> f64 {
    f64::from((moe.experts + loading.redundant_experts).div_ceil(layout.ep))
}

/// Parameters on one rank of a rank-one LoRA adapter on every projection: `in + out` for each, with the
/// hidden side whole. Source: vLLM `lora/layers/`.
fn adapter_params(stack: &Stack, layout: Layout, loading: &Loading) -> f64 {
    let (h, tp) = (stack.hidden, f64::from(layout.tp));
    let attention = stack.attention.iter().map(|group| {
        let Projections { sharded, output, replicated, .. } = projections(group, h, tp);
        f64::from(group.layers()) * (4.0 * h + (sharded + output + replicated) / h)
    });
    let ffn = stack.ffn.iter().map(|group| match group {
        Ffn::Dense(dense) => {
            f64::from(dense.layers) * matrices(dense.ungated) * (h + f64::from(dense.width) / tp)
        }
        Ffn::Moe(moe) => {
            let sides =
                moe.latent.map_or(h, f64::from) + f64::from(moe.width) / f64::from(layout.expert_tp());
            f64::from(moe.layers) * matrices(moe.ungated) * local_experts(moe, layout, loading) * sides
        }
    });
    attention.chain(ffn).sum()
}

/// Weights on the fullest GPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct WeightBytes {
    pub experts: Bytes,
    pub expert_padding: Bytes,
    pub sharded: Bytes,
    pub replicated: Bytes,
    pub vision: Bytes,
    pub draft: Bytes,
}

impl WeightBytes {
    pub fn new(deployment: &Deployment, worker: &Worker) -> Self {
        let (model, layout) = (&deployment.model, worker.layout);
        let native =
            if deployment.gpu.fp4_tflops.is_some() { deployment.checkpoint.expert_tile } else { None };
        let tile = native.map_or(EXPERT_TILE, u32::from).max(EXPERT_TILE);
        let stage_share = stage_share(model.layers(), layout.pp);
        let (target, loading) = (Stack::target(deployment), &worker.loading);
        let layers = Self::of_layers(&target, layout, loading, tile);
        let value = loading.size(Format::Bf16);
        let adapters = value * (loading.adapter_ranks * adapter_params(&target, layout, loading));
        // The first stage holds the embedding and the last one the head.
        let head = f64::from(layout.tp) / f64::from(loading.head_ranks.unwrap_or(layout.tp));
        let tables = if model.tied_embeddings || layout.pp > 1 { 1.0 } else { 1.0 + head };
        let table = value * (f64::from(model.vocab) * f64::from(model.hidden) / f64::from(layout.tp));
        let drafter = worker.draft.as_ref().and_then(|draft| draft.drafter.as_ref());
        let inputs = drafter.map_or(0, |drafter| drafter.inputs);
        let draft = Stack::draft(deployment, worker).map(|stack| {
            let fusion = value * (f64::from(inputs) * stack.hidden * stack.hidden);
            // EAGLE-3 drafts and narrower models bring an embedding and a head; the others share the target's.
            let has_own = drafter.is_some_and(|it| it.method == DraftMethod::Eagle3 || it.hidden.is_some());
            let head_alone =
                drafter.and_then(|it| it.vocab).map(|vocab| f64::from(vocab) / f64::from(model.vocab));
            let own_tables = if has_own {
                head_alone.unwrap_or(2.0) * stack.hidden / f64::from(model.hidden)
            } else {
                0.0
            };
            Self::of_layers(&stack, layout, loading, tile).total() + fusion + table * own_tables
        });
        Self {
            experts: layers.experts * stage_share,
            expert_padding: layers.expert_padding * stage_share,
            sharded: layers.sharded * stage_share + table * tables + worker.budget.lookup_tables.on_gpu,
            replicated: (layers.replicated + adapters) * stage_share,
            vision: value * if worker.loads_vision { model.vision_params } else { 0.0 },
            draft: draft.unwrap_or_default(),
        }
    }

    fn of_layers(stack: &Stack, layout: Layout, loading: &Loading, tile: u32) -> Self {
        let mut bytes = Self::default();
        for Matrices { params, format, replicated } in loaded_matrices(stack, layout.tp, loading) {
            *(if replicated { &mut bytes.replicated } else { &mut bytes.sharded }) +=
                loading.size(format) * params;
        }
        for moe in stack.ffn.iter().filter_map(Ffn::moe) {
            let local = local_experts(moe, layout, loading) / f64::from(layout.expert_tp());
            let params = f64::from(moe.layers) * local * expert_params(moe, stack.hidden);
            let size = loading.size(stack.formats.experts) * params;
            if loading.keeps_fp32_scales && stack.formats.experts == Format::Mxfp4 {
                bytes.expert_padding += Bytes(4.0 / 32.0) * params;
            }
            bytes.experts += size;
            bytes.expert_padding +=
                size * expert_padding(moe, stack.hidden, stack.formats.experts, layout, tile);
        }
        bytes
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self {
            experts: self.experts * factor,
            expert_padding: self.expert_padding * factor,
            sharded: self.sharded * factor,
            replicated: self.replicated * factor,
            vision: self.vision * factor,
            draft: self.draft * factor,
        }
    }

    pub fn total(&self) -> Bytes {
        self.experts + self.expert_padding + self.sharded + self.replicated + self.vision + self.draft
    }
}

/// The share of the layers on the fullest pipeline stage.
pub fn stage_share(layers: u32, pp: u32) -> f64 {
    f64::from(layers.div_ceil(pp)) / f64::from(layers)
}

/// What a checkpoint's files hold: layers, tables, vision tower and any draft that ships inside.
pub fn checkpoint_size(model: &Model, checkpoint: &Checkpoint) -> Bytes {
    let hidden = f64::from(model.hidden);
    let size = |(attention, ffn, formats)| {
        let layers = WeightBytes::of_layers(
            &Stack { hidden, vocab: model.vocab.into(), attention, ffn, formats },
            Layout::tensor_parallel(1),
            &Loading::default(),
            1,
        );
        layers.total() - layers.expert_padding
    };
    let built_in = model.drafts.first().filter(|drafter| drafter.id.is_none());
    let tables = if model.tied_embeddings { 1.0 } else { 2.0 } * f64::from(model.vocab) * hidden;
    size((model.attention.clone(), model.ffn.clone(), checkpoint.clone()))
        + built_in.map(|drafter| size(model.draft_model(drafter, checkpoint))).unwrap_or_default()
        + Format::Bf16.size() * (tables + model.vision_params)
}
