//! The steady state of a closed loop with a given number of requests in flight.
//!
//! Each request queues, prefills and decodes. Prefills stall the decoders that share their worker;
//! the KV pool and the batch limit cap how many decode. Little's law closes the loop, and a request
//! sees the others as in Schweitzer's approximation to mean-value analysis.

use super::batch::{Attending, Batch, Modes};
use super::bill::StepTime;
use super::normal_tail;
use super::notes::{Notes, Pass, note};
use super::root::root;
use super::step::StepModel;
use crate::catalog::Coefficient::*;
use crate::catalog::Coefficients;
use crate::deployment::{GraphMode, Graphs, SHORTEST_LENGTH, Worker};
use crate::units::{MICROSECOND, Seconds};

/// The mean request.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub input: f64,
    /// Prompt tokens that no cache holds.
    pub new: f64,
    pub output: f64,
    /// The mean square of those tokens over their squared mean: 1 where requests are alike.
    pub unevenness: f64,
    /// Fetching what the host tier holds of the rest.
    pub fetch: Seconds,
    /// Sending the cache to a decode worker.
    pub handoff: Seconds,
}

impl Request {
    /// Mean context while decoding.
    pub fn context(&self) -> f64 {
        self.input + self.output / 2.0
    }
}

/// A pool of workers, ready to price.
#[derive(Clone, Copy)]
pub struct Station<'a> {
    pub worker: &'a Worker,
    pub steps: &'a StepModel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cap {
    BatchLimit,
    KvPool,
}

#[derive(Clone, Copy, Debug)]
pub struct State {
    /// Requests finished each second.
    pub rate: f64,
    pub ttft: Seconds,
    /// The part of `ttft` spent waiting for other prefills.
    pub queued: Seconds,
    pub tpot: Seconds,
    /// The part of `tpot` spent waiting for other requests' prefills.
    pub stall: Seconds,
    /// Sequences in a decode step on the busiest rank.
    pub batch: f64,
    pub step: StepTime,
    /// Share of the prefilling workers' time that prefills take.
    pub prefill_load: f64,
    /// Set when requests wait for a place in the batch.
    pub cap: Option<Cap>,
}

pub struct Loop<'a> {
    decode: Station<'a>,
    /// `None` when the decode workers prefill too.
    prefill: Option<Station<'a>>,
    request: Request,
    accepted: f64,
    /// Sequences that one rank can run, and what sets that.
    limit: (f64, Cap),
    decoding: Attending,
    prefilling: Attending,
    c: &'a Coefficients,
    pub notes: Option<&'a Notes>,
}

impl<'a> Loop<'a> {
    /// `accepted` is tokens a step, and `capacity` the requests that one decode rank's pool holds.
    pub fn new(
        decode: Station<'a>,
        prefill: Option<Station<'a>>,
        request: Request,
        accepted: f64,
        capacity: f64,
        c: &'a Coefficients,
    ) -> Self {
        let (slots, room) = (f64::from(decode.worker.batch_limit()), capacity.max(1.0));
        Self {
            decode,
            prefill,
            request,
            accepted,
            limit: if room < slots { (room, Cap::KvPool) } else { (slots, Cap::BatchLimit) },
            decoding: decode.steps.decoding(request.context()),
            prefilling: prefill.unwrap_or(decode).steps.prefilling(request.input - request.new, request.new),
            c,
            notes: None,
        }
    }

    pub fn solve(&self, in_flight: f64) -> State {
        let most = in_flight.min(self.limit.0 * f64::from(self.decode.worker.ranks()));
        let excess = |decoding: f64| {
            let state = self.state(decoding, in_flight);
            (decoding + state.rate * state.ttft.0 - in_flight, state)
        };
        let (over, full) = excess(most);
        let mut state = if over <= 0.0 {
            State { cap: Some(self.limit.1), ..full }
        } else {
            root(excess, -in_flight, (most, over), 1e-6 * in_flight)
        };
        // Whatever is in flight and not decoding is waiting for its first token.
        state.ttft = Seconds(in_flight / state.rate) - state.tpot * self.request.output;
        state
    }

    /// The state with `decoding` of the requests in flight past their first token.
    fn state(&self, decoding: f64, in_flight: f64) -> State {
        let Self { request, c, .. } = self;
        let others = (1.0 - 1.0 / in_flight).max(0.0);
        let neighbours = decoding * others / f64::from(self.decode.worker.count);
        let batch = self.decode_batch(neighbours);
        let dispatched = self.dispatched(batch, in_flight);
        let step = self.decode.steps.time(&dispatched, c);
        let per_token = step.total() / self.accepted;

        let (prefill, stall) = match self.prefill {
            Some(station) => (
                self.dedicated_prefill(station, decoding * others / (per_token.0 * request.output)),
                Seconds::ZERO,
            ),
            None => {
                let prefill = self.shared_prefill(&batch, step.total(), neighbours);
                (prefill, prefill.occupies * (neighbours / request.output))
            }
        };
        let tpot = per_token + stall;
        let rate = decoding / (tpot.0 * request.output);
        let servers = f64::from(self.prefill.unwrap_or(self.decode).worker.count);
        let prefill_load = rate * prefill.occupies.0 / servers;
        // Pollaczek-Khinchine, continued steeply past saturation so that the root stays bracketed.
        let seen = prefill_load * others;
        let backlog = seen / (1.0 - seen).max(1e-4) + 1e3 * in_flight * (prefill_load - 1.0).max(0.0);
        let queued = prefill.occupies * (c[Queueing] * request.unevenness * backlog);
        let front = intake(request.input, c);
        let handoff = MICROSECOND * if self.prefill.is_some() { c[HandoffUs] } else { 0.0 };
        // A prompt arrives in the middle of the steps for which prompts are held.
        let admission = c[AdmissionSteps] + held_steps(self.prefill.unwrap_or(self.decode).worker, c) / 2.0;
        let ttft = front
            + queued
            + prefill.lasts
            + request.fetch
            + request.handoff
            + handoff
            + step.total() * (admission * others);
        if let Some(notes) = self.notes {
            notes.decode.set(dispatched);
        }
        note!(self.notes, decoding, others, neighbours, backlog, admission, intake = front, parts = ttft);
        note!(self.notes, lasts = prefill.lasts, occupies = prefill.occupies);
        State { rate, ttft, queued, tpot, stall, batch: batch.seqs, step, prefill_load, cap: None }
    }

    /// The batch that a decoding request finds itself in. Pipeline stages each run a part of the requests.
    fn decode_batch(&self, neighbours: f64) -> Batch {
        let (layout, steps) = (self.decode.worker.layout, self.decode.steps);
        let all = ((1.0 + neighbours) / f64::from(layout.pp)).max(1.0);
        let seqs =
            busiest(all, layout.dp, self.c[RankImbalance]).min(self.limit.0).max(all / f64::from(layout.dp));
        Batch {
            all_tokens: all * steps.width,
            ..steps.uniform(seqs, self.decoding, seqs * steps.width, GraphMode::Full)
        }
    }

    /// A mean batch lies between two whole ones, each with its own graph.
    fn dispatched(&self, batch: Batch, in_flight: f64) -> Batch {
        let worker = self.decode.worker;
        let whole =
            |seqs: f64| worker.graphs.decode((seqs as u32).min(worker.batch_limit()) * worker.width());
        let (below, above, part) = (whole(batch.seqs), whole(batch.seqs.ceil()), batch.seqs.fract());
        let padded = f64::from(below.padded) * (1.0 - part) + f64::from(above.padded) * part;
        let modes = if worker.graphs.exact_only {
            let fullest = (in_flight / f64::from(worker.ranks())).min(self.limit.0).max(batch.seqs).ceil();
            let captured = share_captured(fullest, batch.seqs, |seqs| whole(seqs).mode == GraphMode::Full);
            Modes { piecewise: 0.0, eager: 1.0 - captured }
        } else {
            Modes::from(below.mode).mixed_with(above.mode.into(), part)
        };
        Batch { padded, modes, ..batch }
    }

    /// Prefill on a worker that also decodes. As many prompts arrive in a step as requests finish in it.
    fn shared_prefill(&self, decodes: &Batch, plain_step: Seconds, neighbours: f64) -> Prefill {
        let worker = self.decode.worker;
        let prompts = together(bunching(worker, self.c) * neighbours * self.accepted / self.request.output);
        let (lasts, steps) = self.prefill_pass(self.decode, prompts, worker.mixes_prefill.then_some(decodes));
        let decoded = if worker.mixes_prefill { plain_step * steps } else { Seconds::ZERO };
        let between =
            if worker.scheduling.spaces_chunks { worker.scheduling.prefill_interval - 1.0 } else { 0.0 };
        note!(self.notes, between);
        Prefill {
            lasts: lasts + plain_step * (between * (steps - 1.0) * neighbours.min(1.0)),
            occupies: (lasts - decoded).max(Seconds::ZERO) / (prompts * f64::from(worker.layout.pp)),
        }
    }

    /// Prefill on workers of their own, which batch whatever arrived during the last pass.
    fn dedicated_prefill(&self, station: Station, rate: f64) -> Prefill {
        let worker = station.worker;
        let on_a_rank =
            (f64::from(worker.token_budget) / self.request.new).clamp(1.0, worker.max_seqs.into());
        let full = on_a_rank * f64::from(worker.layout.dp);
        let full_pass = self.prefill_pass(station, full, None).0;
        let alone = self.prefill_pass(station, 1.0, None).0;
        // A pass of g prompts takes about `alone + (g - 1) * extra`, and g = 1 + arrivals during it.
        let extra = (full_pass - alone).max(Seconds::ZERO) / (full - 1.0).max(1.0);
        let arrivals = rate / f64::from(worker.count * worker.layout.pp);
        let lasts = (alone.0 / (1.0 - arrivals * extra.0).max(1e-3)).min(full_pass.0);
        let occupies = full_pass / (full * f64::from(worker.layout.pp));
        note!(self.notes, extra);
        Prefill { lasts: Seconds(lasts), occupies }
    }

    /// The time and the steps that `prompts` take together, in chunks of the token budget.
    fn prefill_pass(&self, station: Station, prompts: f64, decodes: Option<&Batch>) -> (Seconds, f64) {
        let Station { worker, steps } = station;
        let on_busiest = busiest(prompts, worker.layout.dp, self.c[RankImbalance]);
        let tokens = on_busiest * self.request.new;
        let of_one =
            worker.scheduling.long_prefill_limit.map_or(1.0, |limit| self.request.new / f64::from(limit));
        let count = (tokens / f64::from(worker.token_budget)).max(of_one).max(1.0);
        let (seqs, all_decodes, attending) =
            decodes.map(|batch| (batch.seqs, batch.all_tokens, batch.attention)).unwrap_or_default();
        let (padded, modes) =
            mixed_graph(&worker.graphs, tokens / count + seqs * steps.width, self.request.unevenness);
        let batch = Batch {
            seqs,
            prefill_tokens: tokens / count,
            padded,
            all_tokens: prompts * self.request.new / count + all_decodes,
            attention: self.prefilling.times(on_busiest / count).plus(attending),
            modes,
        };
        let time = steps.time(&batch, self.c).total() * count + MICROSECOND * (self.c[PromptUs] * on_busiest);
        if let Some(notes) = self.notes {
            notes.passes.borrow_mut().push(Pass { batch, prompts, on_busiest, steps: count, time });
        }
        (time, count)
    }
}

#[derive(Clone, Copy)]
struct Prefill {
    /// From the start of a prompt's pass to its end.
    lasts: Seconds,
    /// The worker's time that one prompt uses up.
    occupies: Seconds,
}

/// The time to receive and tokenise a prompt.
pub fn intake(input: f64, c: &Coefficients) -> Seconds {
    MICROSECOND * (c[RequestUs] + c[IngestUs] * input / 1e3)
}

/// Steps for which a worker that is decoding gathers prompts before it lets them in.
pub fn bunching(worker: &Worker, c: &Coefficients) -> f64 {
    c[if worker.layout.dp > 1 { RankBunching } else { Bunching }] + held_steps(worker, c)
}

/// Those of the steps that its scheduler adds on purpose. Its flags state the most.
fn held_steps(worker: &Worker, c: &Coefficients) -> f64 {
    let for_ranks = if worker.layout.dp > 1 { worker.scheduling.rank_wait } else { 0.0 };
    let unstated = if worker.layout.dp > 1 { c[RankHeldSteps] } else { 0.0 };
    c[HeldShare] * (worker.scheduling.prefill_interval - 1.0 + for_ranks) + unstated
}

/// The padded tokens and the graphs of steps that hold a prefill, whose sizes are lognormal around `tokens`.
fn mixed_graph(graphs: &Graphs, tokens: f64, unevenness: f64) -> (f64, Modes) {
    let largest = graphs.largest_mixed();
    if largest == 0 {
        return (tokens, GraphMode::Eager.into());
    }
    // Even requests of one nominal length differ, and so do the decodes beside them.
    let spread = unevenness.ln().max(0.0).sqrt().hypot(SHORTEST_LENGTH.ln());
    let padding = |z: f64| {
        let size = (tokens * (z * spread).exp()).ceil();
        f64::from(graphs.mixed(size as u32).padded) / size
    };
    let too_large = normal_tail((f64::from(largest) / tokens).ln() / spread + spread / 2.0);
    let modes = Modes::from(graphs.mixed(largest).mode).mixed_with(GraphMode::Eager.into(), too_large);
    (tokens * (padding(-1.0) + padding(0.0) + padding(1.0)) / 3.0, modes)
}

/// The share of steps whose exact size has a graph, when a Poisson number of the `fullest` batch is not decoding.
fn share_captured(fullest: f64, mean: f64, has_graph: impl Fn(f64) -> bool) -> f64 {
    // Far below its fullest, a batch varies by about its own root.
    let fullest = fullest.min((2.0 * mean).ceil());
    let away = fullest - mean;
    let reach = 4.0 * away.sqrt() + 3.0;
    let (mut weight, mut all, mut captured) = (1.0, 0.0, 0.0);
    for absent in (away - reach).max(0.0) as u32..=(away + reach).min(fullest - 1.0) as u32 {
        all += weight;
        if has_graph(fullest - f64::from(absent)) {
            captured += weight;
        }
        weight *= away / f64::from(absent + 1);
    }
    captured / all
}

/// Mean size of a Poisson group that is not empty.
fn together(mean: f64) -> f64 {
    if mean < 1e-6 { 1.0 } else { mean / -(-mean).exp_m1() }
}

/// The most that one of `ranks` gets: the mean, plus a share of the `sqrt(2 mean ln ranks)` of random routing.
fn busiest(total: f64, ranks: u32, imbalance: f64) -> f64 {
    if ranks == 1 {
        return total;
    }
    let beside = (total - 1.0).max(0.0) / f64::from(ranks);
    (beside + 1.0 + imbalance * (2.0 * beside * f64::from(ranks).ln()).sqrt() * beside / (1.0 + beside))
        .min(total)
}
