//! The time of one engine step: dense layers, experts, attention, collectives, overhead and the drafter.

use super::Stack;
use super::batch::{Attending, Batch, Modes};
use super::bill::Price::{Microseconds, Roofline, Transfer, Wait};
use super::bill::{Bill, Part, StepTime, Term};
use super::gpu_memory::Ledger;
use super::work::{Demand, Experts, Work};
use crate::catalog::Coefficient::*;
use crate::catalog::{Coefficients, DraftMethod};
use crate::deployment::{Deployment, GraphMode, Layout, Worker};
use crate::units::{Bytes, BytesPerSec, MICROSECOND, Seconds};

/// Coefficients of collectives and of expert imbalance are stated for this many GPUs.
const USUAL_RANKS: f64 = 8.0;
/// `layer_growth` is stated for a batch of this many tokens.
const GROWN_TOKENS: f64 = 256.0;

#[derive(Clone, Debug)]
pub struct StepModel {
    target: Work,
    draft: Option<(Work, DraftMethod)>,
    draft_eager: bool,
    pub width: f64,
    states_written: f64,
    /// Share of the layers that prompt tokens pass through.
    prefill_share: f64,
    uniform_routing: bool,
    overlaps: bool,
    stream_interval: f64,
    layout: Layout,
    /// Links within a TP group, and among all GPUs of a stage.
    group: Link,
    stage: Link,
    /// `sqrt(2 ln ep)`: standard deviations from the mean rank to the busiest.
    busiest_expert_rank: f64,
    offloaded: Offloaded,
}

/// Weights that stay in host memory, and so cross the host link in every step that reads them.
#[derive(Clone, Copy, Debug)]
struct Offloaded {
    /// Read in place, so only where a token is routed.
    experts: Bytes,
    /// Dense weights, and whole layers that are fetched ahead of their turn.
    always: Bytes,
    link: BytesPerSec,
}

impl Offloaded {
    fn new(deployment: &Deployment, worker: &Worker, ledger: &Ledger) -> Self {
        let experts = ledger.weights.experts + ledger.weights.expert_padding;
        let experts = worker.budget.offloaded_weights.min(ledger.offloaded).min(experts);
        Self {
            experts,
            always: ledger.offloaded - experts,
            link: BytesPerSec(deployment.gpu.host_link_gb_s * 1e9),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Link {
    rate: BytesPerSec,
    /// The share of a buffer that is other ranks'.
    remote: f64,
    /// Latency against that among eight GPUs, of which half is fixed and half grows with `log2(ranks)`.
    hops: f64,
    crosses_network: bool,
}

impl Link {
    fn new(deployment: &Deployment, gpus: u32) -> Self {
        let ranks = f64::from(gpus);
        Self {
            rate: deployment.gpu.link(gpus),
            remote: 1.0 - 1.0 / ranks,
            hops: if gpus > 1 { (1.0 + ranks.log(USUAL_RANKS)) / 2.0 } else { 0.0 },
            crosses_network: gpus > deployment.gpu.domain,
        }
    }

    fn latency(&self, c: &Coefficients) -> f64 {
        if self.crosses_network { self.hops * c[NetworkLatency] } else { self.hops }
    }
}

/// The tokens of one forward pass.
#[derive(Clone, Copy)]
struct Pass {
    tokens: f64,
    sampled: f64,
    all_tokens: f64,
    attention: Demand,
    modes: Modes,
}

impl StepModel {
    pub fn new(deployment: &Deployment, worker: &Worker, ledger: &Ledger) -> Self {
        let layout = worker.layout;
        let work = |stack: Stack| Work::new(&stack, &deployment.gpu, layout, &worker.cache);
        let method = worker.draft.as_ref().map(|draft| draft.identity.method);
        Self {
            target: work(Stack::target(deployment)),
            draft: Stack::draft(deployment, worker).map(work).zip(method),
            draft_eager: worker.graphs.draft_eager,
            width: worker.width().into(),
            states_written: if worker.cache.draft_states { worker.width().into() } else { 1.0 },
            prefill_share: deployment.model.prefill_share,
            uniform_routing: worker.kernels.uniform_routing,
            overlaps: worker.scheduling.overlaps,
            stream_interval: worker.scheduling.stream_interval.max(1).into(),
            layout,
            group: Link::new(deployment, layout.tp),
            stage: Link::new(deployment, layout.stage_gpus()),
            busiest_expert_rank: (2.0 * f64::from(layout.ep).ln()).sqrt(),
            offloaded: Offloaded::new(deployment, worker, ledger),
        }
    }

    /// One sequence decoding with this much context.
    pub fn decoding(&self, context: f64) -> Attending {
        Attending {
            target: self.target.decode_attention(context, self.width, self.states_written),
            draft: self
                .draft
                .as_ref()
                .map(|(work, _)| work.decode_attention(context, 1.0, 1.0))
                .unwrap_or_default(),
        }
    }

    /// One prompt's new tokens. The drafter only fills its cache, which is in its dense work.
    pub fn prefilling(&self, cached: f64, new: f64) -> Attending {
        Attending {
            target: self.target.prefill_attention(cached, new) * self.prefill_share,
            draft: Demand::default(),
        }
    }

    /// A batch of decodes with the same load on every rank.
    pub fn uniform(&self, seqs: f64, each: Attending, padded: f64, mode: GraphMode) -> Batch {
        let all_tokens = seqs * self.width * f64::from(self.layout.dp);
        Batch {
            seqs,
            prefill_tokens: 0.0,
            padded,
            all_tokens,
            attention: each.times(seqs),
            modes: mode.into(),
        }
    }

    pub fn time(&self, batch: &Batch, c: &Coefficients) -> StepTime {
        let mut bill = Bill::new(c, None);
        self.price(batch, &mut bill);
        bill.time
    }

    /// The terms that add up to [`Self::time`].
    pub fn terms(&self, batch: &Batch, c: &Coefficients) -> Vec<Term> {
        let mut bill = Bill::new(c, Some(Vec::new()));
        self.price(batch, &mut bill);
        bill.terms.unwrap_or_default()
    }

    fn price(&self, batch: &Batch, bill: &mut Bill) {
        let run = 1.0 - (1.0 - self.prefill_share) * batch.prefill_tokens / batch.padded.max(1.0);
        // A simulated router also spreads the padding tokens.
        let routed = if self.uniform_routing { batch.padded.max(batch.all_tokens) } else { batch.all_tokens };
        let pass = Pass {
            tokens: batch.padded * run,
            sampled: batch.seqs * self.width,
            all_tokens: routed * run,
            attention: batch.attention.target,
            modes: batch.modes,
        };
        bill.scale = 1.0 / bill.c[SoftwareEfficiency];
        self.pass(&self.target, pass, bill);
        self.scheduling(batch, bill);
        self.drafting(batch, pass, bill);
        self.fetching(pass.all_tokens, bill);
    }

    fn scheduling(&self, batch: &Batch, bill: &mut Bill) {
        bill.add(Part::Overhead, "sampling", Microseconds(SequenceUs), batch.seqs);
        bill.add(Part::Overhead, "streaming", Microseconds(OutputUs), batch.seqs / self.stream_interval);
        if batch.prefill_tokens > 0.0 {
            bill.add(Part::Overhead, "scheduling a prefill", Microseconds(PrefillUs), 1.0);
        }
        if !self.overlaps {
            bill.add(Part::Overhead, "scheduling without overlap", Microseconds(SyncUs), 1.0);
        }
    }

    /// The host link works beside the GPU.
    fn fetching(&self, tokens: f64, bill: &mut Bill) {
        let Offloaded { experts, always, link } = self.offloaded;
        if always + experts == Bytes::ZERO {
            return;
        }
        let touched = self.target.experts.as_ref().map_or(0.0, |it| self.touched(it, tokens, bill.c));
        let other = Transfer { bytes: always + experts * touched, rate: link }.time(bill.c);
        (bill.scale, bill.drafting) = (1.0, false);
        bill.add(Part::Communication, "offloaded weights", Wait { busy: bill.time.total(), other }, 1.0);
    }

    /// A block drafter makes one wide pass and then picks tokens in turn. The others make a pass for each token.
    fn drafting(&self, batch: &Batch, verify: Pass, bill: &mut Bill) {
        let Some((work, method)) = &self.draft else { return };
        let (seqs, len, attention) = (batch.seqs, self.width - 1.0, batch.attention.draft);
        let modes = Modes::from(if self.draft_eager { GraphMode::Eager } else { GraphMode::Full });
        let wide = Pass {
            sampled: seqs,
            attention: Demand { math: attention.math * self.width, ..attention },
            modes,
            ..verify
        };
        // A long prefill runs the drafter as efficiently as the target.
        let decoding = verify.sampled / (verify.sampled + batch.prefill_tokens).max(1.0);
        bill.scale *= 1.0 + (bill.c[DraftCost] - 1.0) * decoding;
        bill.drafting = true;
        let in_one_block = matches!(method, DraftMethod::Dspark | DraftMethod::Dflash);
        self.pass(work, if in_one_block { Pass { sampled: seqs * len, ..wide } } else { wide }, bill);
        bill.add(Part::Draft, "preparing a pass", Microseconds(DraftPassUs), 1.0);
        if *method == DraftMethod::Dspark {
            bill.add(Part::Draft, "picking tokens in turn", Microseconds(LayerUs), len);
        }
        if !in_one_block && len > 1.0 && seqs > 0.0 {
            let all_tokens = (seqs * f64::from(self.layout.dp)).min(batch.all_tokens / self.width);
            bill.scale *= len - 1.0;
            self.pass(work, Pass { tokens: seqs, sampled: seqs, all_tokens, attention, modes }, bill);
            bill.add(Part::Draft, "preparing a pass", Microseconds(DraftPassUs), 1.0);
        }
    }

    fn pass(&self, work: &Work, pass: Pass, bill: &mut Bill) {
        bill.subtotal = Seconds::ZERO;
        let demand = Demand {
            memory: work.dense.memory + work.head.memory,
            math: work.dense.math * pass.tokens + work.head.math * pass.sampled,
        };
        let dense = Roofline { demand, bandwidth: DenseBandwidth, compute: DenseCompute };
        bill.add(Part::Dense, "dense layers", dense, 1.0);
        if let Some(experts) = &work.experts {
            self.experts(experts, pass.all_tokens, bill);
        }
        let attention =
            Roofline { demand: pass.attention, bandwidth: KvBandwidth, compute: AttentionCompute };
        bill.add(Part::Attention, "attention", attention, 1.0);
        self.communication(work, pass, bill);
        let layers = work.layers * (1.0 + bill.c[LayerGrowth] * growth(pass.tokens));
        bill.add(Part::Overhead, "small kernels", Microseconds(LayerUs), layers);
        launching(work, pass.modes, bill);
    }

    /// Bytes follow the experts touched, on the rank that has the most of them.
    fn experts(&self, experts: &Experts, tokens: f64, bill: &mut Bill) {
        let c = bill.c;
        let touched = self.touched(experts, tokens, c);
        let local = experts.count / f64::from(self.layout.ep);
        let busiest = local * touched + self.busiest_expert_rank * (local * touched * (1.0 - touched)).sqrt();
        let skew = 1.0 + c[ExpertImbalance] * self.busiest_expert_rank.powi(2) / (2.0 * USUAL_RANKS.ln());
        let demand = Demand {
            memory: experts.each.memory * busiest.min(local),
            math: experts.each.math * (tokens * skew),
        };
        let price = Roofline { demand, bandwidth: ExpertBandwidth, compute: ExpertCompute };
        bill.add(Part::Experts, "experts", price, 1.0 + c[HalfSpeedWidth] / experts.slice);
        if self.layout.ep > 1 {
            bill.add(Part::Experts, "routing", Microseconds(RoutingUs), experts.layers);
        }
    }

    /// The share of the experts that these tokens touch: `1 - (1 - k/E)^(tokens^spread)`.
    fn touched(&self, experts: &Experts, tokens: f64, c: &Coefficients) -> f64 {
        let tokens = tokens.max(1.0);
        let independent = if self.uniform_routing { tokens } else { tokens.powf(c[ExpertSpread]) };
        1.0 - (experts.log_miss * independent).exp()
    }

    /// TP all-reduces twice a layer. With DP attention, tokens also travel to the experts and back.
    fn communication(&self, work: &Work, pass: Pass, bill: &mut Bill) {
        let (Layout { tp, dp, pp, ep, dcp }, c) = (self.layout, bill.c);
        let part = Part::Communication;
        let mut all_reduces = 2.0 * work.layers + f64::from(pp - 1);
        if dcp > 1 {
            // Queries are gathered before attention, and its partial results merged after it.
            all_reduces += 2.0 * work.cached_layers;
        }
        if dp > 1
            && let Some(experts) = &work.experts
        {
            let routed = pass.tokens / f64::from(tp) * experts.top_k.min(ep.into());
            let sent = self.stage.remote * if ep > 1 { routed.min(pass.all_tokens) } else { pass.all_tokens };
            let exchanges = 2.0 * experts.layers;
            bill.add(part, "dispatch latency", Microseconds(DispatchUs), exchanges * self.stage.latency(c));
            bill.add(
                part,
                "dispatch",
                Transfer { bytes: experts.token * sent, rate: self.stage.rate },
                exchanges,
            );
            // The combine also does the reducing half of the layer's second all-reduce.
            all_reduces -= 0.5 * experts.layers;
        }
        if tp > 1 {
            let bytes = work.token * (2.0 * self.group.remote * pass.tokens);
            bill.add(
                part,
                "all-reduce latency",
                Microseconds(CollectiveUs),
                all_reduces * self.group.latency(c),
            );
            bill.add(part, "all-reduce", Transfer { bytes, rate: self.group.rate }, all_reduces);
        }
    }
}

/// From 0 at one token to 1 at a grown batch, in the log of the tokens.
fn growth(tokens: f64) -> f64 {
    if tokens >= GROWN_TOKENS { 1.0 } else { tokens.max(1.0).ln() / GROWN_TOKENS.ln() }
}

/// Without a full graph the host launches each layer, and the GPU waits where that is slower.
fn launching(work: &Work, modes: Modes, bill: &mut Bill) {
    let (c, busy) = (bill.c, bill.subtotal);
    let expert_layers = work.experts.as_ref().map_or(0.0, |experts| experts.layers);
    let eager = MICROSECOND * (c[EagerUs] * (work.layers + c[ExpertLaunches] * expert_layers));
    let piecewise = MICROSECOND * (c[PiecewiseUs].min(c[EagerUs]) * work.layers);
    bill.add(Part::Overhead, "piecewise launches", Wait { busy, other: piecewise }, modes.piecewise);
    bill.add(Part::Overhead, "eager launches", Wait { busy, other: eager }, modes.eager);
}
