//! What a request keeps on one GPU: cache that grows with its length, windows, and recurrent state.
//!
//! Source: vLLM `v1/kv_cache_interface.py` and `mamba_utils.py`; SGLang `pool_configurator.py`.

use super::Stack;
use super::weights::stage_share;
use crate::catalog::Attention;
pub use crate::deployment::entries::{entry, index_entry, state};
use crate::deployment::{Cache, Deployment, Records, Windows, Worker};
use crate::units::Bytes;

/// `padded = block / 2^floor(log2(block / bytes))`: a block holds a power of two of tokens, and the rest is lost.
fn padded(per_token: Bytes, block: Option<Bytes>) -> Bytes {
    match block {
        Some(block) if per_token > Bytes::ZERO => block / (block / per_token).log2().floor().exp2(),
        _ => per_token,
    }
}

/// Bytes on one GPU, over all its layers and the drafter's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// For each token of context.
    pub per_token: Bytes,
    /// The part of `per_token` that the other ranks of the TP group hold too.
    pub per_token_repeated: Bytes,
    /// Full windows of one request.
    pub windows: Bytes,
    /// A pool of fixed size that holds the windows of all requests.
    pub window_pool: Bytes,
    /// What the windows grow by for each token that is being prefilled.
    pub per_prefill_token: Bytes,
    /// One state of every linear-attention layer.
    pub state: Bytes,
    /// States that a running request holds.
    pub states: f64,
}

impl Footprint {
    pub fn new(deployment: &Deployment, worker: &Worker) -> Self {
        let share = stage_share(deployment.model.layers(), worker.layout.pp);
        let draft_states = if worker.cache.draft_states { worker.draft_len() } else { 0 };
        let mut footprint =
            Self { states: f64::from(worker.cache.states_per_request + draft_states), ..Self::default() };
        let draft = Stack::draft(deployment, worker).map(|stack| stack.attention).unwrap_or_default();
        deployment
            .model
            .attention
            .iter()
            .for_each(|group| footprint.add(group, worker, &worker.cache, share, worker.layout.dcp));
        let format = worker.cache.draft_format.unwrap_or(worker.cache.format);
        let draft_cache = Cache { format, ..worker.cache.clone() };
        let dcp = if worker.cache.splits_draft { worker.layout.dcp } else { 1 };
        draft.iter().for_each(|group| footprint.add(group, worker, &draft_cache, 1.0, dcp));
        footprint
    }

    fn add(&mut self, group: &Attention, worker: &Worker, cache: &Cache, share: f64, dcp: u32) {
        let layout = worker.layout;
        let layers = f64::from(group.layers()) * share;
        let entry = entry(group, cache, layout.tp);
        let index_layers =
            if cache.index_every_layer { layers } else { f64::from(group.indexer_layers()) * share };
        let key = index_entry(group, cache);
        let (entries, index, copies) = match group {
            Attention::Linear(layer) => {
                self.state += state(layer, cache, layout.tp, worker.draft_len()) * layers;
                return;
            }
            Attention::Gqa(layer) => {
                if let Some(window) = layer.window {
                    return self.add_window(entry * layers, window, cache.windows);
                }
                (entry * layers, key * index_layers, (layout.tp / layer.kv_heads).max(1))
            }
            Attention::Mla(_) => (entry * layers, key * index_layers, layout.tp),
            Attention::Compressed(layer) => {
                let Records { window, pooled } =
                    cache.records.unwrap_or(Records { window: entry, pooled: entry });
                let block = cache.shared_block.map(|block| block * share);
                self.add_window(padded(window * layers, block), layer.window, cache.windows);
                let Some(ratio) = layer.ratio else { return };
                let owners = f64::from(layer.compressing_layers()) * share;
                // The compressor keeps fp32 values and gates of the tokens that it has not pooled yet.
                let (pending, tokens) =
                    (Bytes(8.0) * f64::from(layer.compressor_width()) * owners, ratio * layer.overlap());
                match cache.windows {
                    // A ring of pending tokens comes with each page of 256 in the window pool.
                    Windows::Reserved(_) | Windows::Slots(_) => {
                        self.add_window(pending * (f64::from(tokens) / 256.0), 0, cache.windows)
                    }
                    _ => self.add_window(padded(pending, block), tokens, cache.windows),
                }
                // A layer that reads another's entries scores that layer's keys too.
                let ratio = f64::from(ratio);
                (pooled * owners / ratio, key * index_layers.min(owners) / ratio, layout.tp)
            }
        };
        self.add_growing(entries, dcp, copies);
        self.add_growing(index, if cache.splits_index { dcp } else { 1 }, copies);
    }

    /// What `copies` ranks would hold alike, if `dcp` of them did not split it.
    fn add_growing(&mut self, per_token: Bytes, dcp: u32, copies: u32) {
        let local = per_token / f64::from(dcp);
        self.per_token += local;
        self.per_token_repeated += local * (1.0 - (f64::from(dcp) / f64::from(copies)).min(1.0));
    }

    fn add_window(&mut self, per_token: Bytes, window: u32, kept: Windows) {
        match kept {
            Windows::Paged { batches_in_flight } => {
                self.windows += per_token * f64::from(window);
                self.per_prefill_token += per_token * f64::from(batches_in_flight);
            }
            Windows::Reserved(share) => self.per_token += per_token * share,
            Windows::Slots(slots) => self.window_pool += per_token * slots,
            Windows::Whole => self.per_token += per_token,
        }
    }

    /// A request that is decoding with this much context.
    pub fn running(&self, context: f64) -> Bytes {
        self.per_token * context + self.windows + self.state * self.states
    }

    /// A prefix that is kept for later.
    pub fn idle(&self, context: f64) -> Bytes {
        self.per_token * context + self.windows + self.state
    }

    /// The most that a request of this length holds, which is while it prefills.
    pub fn peak(&self, length: u32, token_budget: u32) -> Bytes {
        self.running(length.into()) + self.per_prefill_token * f64::from(length.min(token_budget))
    }
}
