//! The bytes and arithmetic in one forward pass on one GPU, before any efficiency is applied.
//!
//! With pipeline stages, a pass goes through all of them in turn, so every layer is counted here.

use std::ops::{Add, Mul};

use super::weights::{dense_matrices, expert_params};
use super::{Stack, kv};
use crate::catalog::{Attention, Ffn, Format, Gpu};
use crate::deployment::{Cache, Layout};
use crate::units::{Bytes, Flops, Seconds};

/// Memory traffic, as its time at the peak bandwidth, and arithmetic.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    pub memory: Seconds,
    pub math: Math,
}

/// Operations, and their time at the peak rates of their formats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Math {
    pub flops: f64,
    pub time: Seconds,
}

impl Math {
    fn new(flops: f64, gpu: &Gpu, format: Format) -> Self {
        Self { flops, time: Flops(flops) / gpu.peak(format) }
    }
}

impl Add for Math {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { flops: self.flops + other.flops, time: self.time + other.time }
    }
}

impl Mul<f64> for Math {
    type Output = Self;
    fn mul(self, count: f64) -> Self {
        Self { flops: self.flops * count, time: self.time * count }
    }
}

impl Demand {
    /// `t = hypot(memory / bandwidth share, math / compute share)`: the two overlap, but not fully.
    pub fn time(self, bandwidth_share: f64, compute_share: f64) -> Seconds {
        let (memory, math) = (self.memory.0 / bandwidth_share, self.math.time.0 / compute_share);
        Seconds((memory * memory + math * math).sqrt())
    }
}

impl Add for Demand {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { memory: self.memory + other.memory, math: self.math + other.math }
    }
}

impl Mul<f64> for Demand {
    type Output = Self;
    fn mul(self, count: f64) -> Self {
        Self { memory: self.memory * count, math: self.math * count }
    }
}

#[derive(Clone, Debug)]
pub struct Experts {
    pub layers: f64,
    pub count: f64,
    /// `ln(1 - top_k / count)`: the log chance that a token misses a given expert.
    pub log_miss: f64,
    pub top_k: f64,
    /// Width of this GPU's slice of an expert.
    pub slice: f64,
    /// Reading this GPU's slice of one expert in every layer, and one token's share of this GPU's arithmetic.
    pub each: Demand,
    /// One token's vector as the experts see it, in bf16.
    pub token: Bytes,
}

/// Attention work that grows with context up to a limit: everything, a window or an indexer's choice.
#[derive(Clone, Copy, Debug)]
struct Reach {
    limit: f64,
    /// For each token of context: read once a sequence, computed once a query token.
    decode: Demand,
    prefill_math: Math,
}

#[derive(Clone, Debug)]
pub struct Work {
    pub layers: f64,
    /// Layers whose cache DCP splits.
    pub cached_layers: f64,
    /// Reading the dense weights once, and computing one token.
    pub dense: Demand,
    /// Likewise for the output head.
    pub head: Demand,
    pub experts: Option<Experts>,
    /// One token's hidden state in bf16.
    pub token: Bytes,
    reaches: Vec<Reach>,
    /// Reading or writing one state of every linear layer, and updating it for one token.
    state: Demand,
}

impl Work {
    pub fn new(stack: &Stack, gpu: &Gpu, layout: Layout, cache: &Cache) -> Self {
        let matmul = |params: f64, format: Format| Demand {
            memory: format.size() * params / gpu.bandwidth(),
            math: Math::new(2.0 * params, gpu, format),
        };
        let matrices = dense_matrices(stack, layout.tp);
        let experts = stack.ffn.iter().find_map(Ffn::moe).map(|moe| {
            let [layers, count, top_k] = [moe.layers, moe.experts, moe.top_k].map(f64::from);
            let whole = matmul(layers * expert_params(moe, stack.hidden), stack.formats.experts);
            let each = Demand {
                memory: whole.memory / f64::from(layout.expert_tp()),
                math: whole.math * (top_k / f64::from(layout.stage_gpus())),
            };
            let token = Bytes(2.0) * moe.latent.map_or(stack.hidden, f64::from);
            Experts {
                layers,
                count,
                log_miss: (1.0 - top_k / count).ln(),
                top_k,
                slice: f64::from(moe.width) / f64::from(layout.expert_tp()),
                each,
                token,
            }
        });
        let mut work = Self {
            layers: stack.layers(),
            cached_layers: 0.0,
            dense: matrices
                .iter()
                .map(|matrix| matmul(matrix.params, matrix.format))
                .fold(Demand::default(), Add::add),
            head: matmul(stack.vocab * stack.hidden / f64::from(layout.tp), Format::Bf16),
            experts,
            token: Bytes(2.0) * stack.hidden,
            reaches: Vec::with_capacity(6),
            state: Demand::default(),
        };
        stack.attention.iter().for_each(|group| work.add_attention(group, gpu, layout, cache));
        work
    }

    fn add_attention(&mut self, group: &Attention, gpu: &Gpu, layout: Layout, cache: &Cache) {
        let layers = f64::from(group.layers());
        let heads = f64::from(group.heads()) / f64::from(layout.tp);
        let math = |flops: f64| Math::new(flops, gpu, Format::Bf16);
        let read = |bytes: Bytes| bytes / f64::from(layout.dcp) / gpu.bandwidth();
        let entry = read(kv::entry(group, cache, layout.tp));
        // `dims` are the widths of a key and a value together, in decode and in prefill.
        let mut attend = |limit: f64, entries_a_token: f64, dims: (u32, u32)| {
            let scale = layers * entries_a_token;
            let decode = Demand { memory: entry, math: math(2.0 * heads * f64::from(dims.0)) } * scale;
            self.reaches.push(Reach {
                limit,
                decode,
                prefill_math: math(2.0 * heads * f64::from(dims.1)) * scale,
            });
        };
        let chosen = group.indexer().map_or(f64::INFINITY, |indexer| indexer.top_k.into());
        let mut pooling = 1.0;
        match group {
            Attention::Gqa(layer) => {
                attend(layer.window.map_or(chosen, f64::from), 1.0, (2 * layer.head_dim, 2 * layer.head_dim))
            }
            Attention::Mla(layer) => {
                // Decode works on the latent vector. Dense prefill expands it to heads first.
                let latent = 2 * layer.kv_rank + layer.rope_dim;
                attend(
                    chosen,
                    1.0,
                    (
                        latent,
                        if layer.sparse.is_some() {
                            latent
                        } else {
                            layer.nope_dim + layer.rope_dim + layer.v_dim
                        },
                    ),
                );
            }
            Attention::Compressed(layer) => {
                let dims = (2 * layer.head_dim, 2 * layer.head_dim);
                attend(layer.window.into(), 1.0, dims);
                if let Some(ratio) = layer.ratio {
                    pooling = ratio.into();
                    attend(chosen * pooling, 1.0 / pooling, dims);
                }
            }
            Attention::Linear(layer) => {
                let update = math(8.0 * heads * f64::from(layer.head_dim) * f64::from(layer.key_dim()));
                let memory = kv::state(layer, cache, layout.tp, 0) / gpu.bandwidth();
                self.state = self.state + Demand { memory, math: update } * layers;
                return;
            }
        }
        self.cached_layers += layers;
        if let Some(indexer) = group.indexer() {
            // Every rank scores with all of the indexer's heads, in fp8.
            let scoring =
                Math::new(2.0 * f64::from(indexer.heads) * f64::from(indexer.dim), gpu, Format::Fp8);
            let decode = Demand {
                memory: read(kv::index_entry(group, cache)),
                math: scoring * (1.0 / f64::from(layout.dcp)),
            } * (f64::from(group.indexer_layers()) / pooling);
            self.reaches.push(Reach { limit: f64::INFINITY, decode, prefill_math: decode.math });
        }
    }

    /// One sequence verifying `width` tokens. Its cache and its state are read once, whatever the width.
    pub fn decode_attention(&self, context: f64, width: f64, states_written: f64) -> Demand {
        let reads = self.reaches.iter().map(|reach| reach.decode * context.min(reach.limit));
        let cached = reads.fold(Demand::default(), Add::add);
        Demand {
            memory: cached.memory + self.state.memory * (1.0 + states_written),
            math: (cached.math + self.state.math) * width,
        }
    }

    /// Prefilling `new` tokens after `cached` ones: each attends to what is before it, up to the limit.
    pub fn prefill_attention(&self, cached: f64, new: f64) -> Demand {
        let each = self.reaches.iter().map(|reach| {
            let pairs = |end: f64| end.min(reach.limit) * (end - end.min(reach.limit) / 2.0);
            Demand {
                memory: reach.decode.memory * (cached + new),
                math: reach.prefill_math * (pairs(cached + new) - pairs(cached)),
            }
        });
        each.fold(Demand { memory: self.state.memory, math: self.state.math * new }, Add::add)
    }
}
