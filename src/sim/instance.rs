//! One engine instance: DP ranks in lockstep, each with continuous batching over a paged pool.

use std::collections::VecDeque;

use rand::RngExt;
use rand::rngs::StdRng;

use super::cache::Lru;
use super::request::Request;
use super::tally::Tally;
use crate::catalog::{Coefficient, Coefficients};
use crate::cost::batch::{Attending, Batch};
use crate::cost::drafting::survival;
use crate::cost::steady::bunching;
use crate::cost::step::StepModel;
use crate::cost::system::SizedPool;
use crate::cost::tiers::hit_slack;
use crate::deployment::{GraphMode, Role, Worker, Workload};
use crate::units::{Bytes, BytesPerSec, MICROSECOND};

const BLOCK_TOKENS: u32 = 64;

/// What all instances of a pool share. Pipeline stages are as many instances, each with its part of the limits.
pub struct Spec<'a> {
    pub worker: &'a Worker,
    steps: &'a StepModel,
    c: &'a Coefficients,
    block: Bytes,
    /// Blocks for windows and states: of a running request, and of an idle prefix.
    running_extra: u32,
    idle_extra: u32,
    /// For each rank: the pool, what running requests may fill of it, and the host tier.
    pub pool: u64,
    usable: u64,
    host: u64,
    slots: usize,
    host_link: BytesPerSec,
    /// The cached tokens that a turn prefills again, and the share of a prompt that other requests keep cached.
    hit_slack: u32,
    shared_prefix: f64,
    /// Chance that each draft token is accepted along with those before it.
    survival: Vec<f64>,
}

impl<'a> Spec<'a> {
    pub fn new(
        worker: &'a Worker,
        sized: &'a SizedPool,
        c: &'a Coefficients,
        host_link: BytesPerSec,
        workload: &Workload,
    ) -> Self {
        let (ledger, stages) = (&sized.ledger, f64::from(worker.layout.pp));
        let (prefix_size, shared_prefix) = match workload {
            Workload::Agentic(sessions) if worker.cache.prefix_caching => {
                (c[Coefficient::PrefixSize], sessions.shared_prefix)
            }
            _ => (1.0, 0.0),
        };
        let footprint = &ledger.footprint;
        let block = (footprint.per_token * f64::from(BLOCK_TOKENS)).max(Bytes(4096.0));
        let set_aside = ledger.state_slots.map(|_| footprint.windows);
        let blocks = |size: Bytes| (size / block / prefix_size).ceil() as u32;
        let pool = ledger.token_pool(worker) / block / prefix_size / stages;
        let states = ledger.state_capacity(worker);
        Self {
            worker,
            steps: &sized.steps,
            c,
            block,
            running_extra: blocks(set_aside.unwrap_or(footprint.running(0.0))),
            idle_extra: blocks(set_aside.unwrap_or(footprint.idle(0.0))),
            pool: pool as u64,
            usable: (pool * c[Coefficient::UsablePool]) as u64,
            host: (sized.host.cache / block / prefix_size / stages) as u64,
            slots: (f64::from(worker.batch_limit()).min(states) / stages).ceil().max(1.0) as usize,
            host_link,
            hit_slack: hit_slack(worker, c) as u32,
            shared_prefix,
            survival: survival(worker, workload, c),
        }
    }

    fn blocks(&self, request: &Request) -> u32 {
        (request.context() + self.worker.width()).div_ceil(BLOCK_TOKENS) + self.running_extra
    }
}

#[derive(Default)]
pub struct Rank {
    pub waiting: VecDeque<Request>,
    pub running: Vec<Request>,
    /// Blocks of the running requests.
    pub used: u64,
    pub idle: Lru,
    host: Lru,
    /// Requests routed here that have not left yet.
    pub load: u32,
    /// The step under way: prompt tokens for each running request.
    chunks: Vec<u32>,
}

impl Rank {
    /// Keeps a finished prompt for its conversation's next turn, in both tiers.
    pub fn remember(&mut self, spec: &Spec, owner: usize, tokens: u32) {
        if spec.worker.cache.prefix_caching && spec.worker.role != Role::Decode {
            let blocks = tokens.div_ceil(BLOCK_TOKENS) + spec.idle_extra;
            self.idle.put(owner, tokens, blocks);
            self.host.put(owner, tokens, blocks);
            self.host.shrink_to(spec.host, spec.idle_extra > 0);
            self.evict(spec);
        }
    }

    fn evict(&mut self, spec: &Spec) {
        self.idle.shrink_to(spec.pool.saturating_sub(self.used), spec.idle_extra > 0);
    }

    /// Gives decodes the blocks for this step. When there are none, the newest request starts over.
    fn grow(&mut self, spec: &Spec, tally: &mut Tally) {
        for request in &mut self.running {
            let blocks = spec.blocks(request);
            self.used += u64::from(blocks - request.blocks);
            request.blocks = blocks;
        }
        while self.used > spec.usable && self.running.len() > 1 {
            let Some(request) = self.running.pop() else { break };
            self.used -= u64::from(request.blocks);
            self.remember(spec, request.sender, request.input - request.to_prefill.min(request.input));
            self.waiting.push_front(Request { blocks: 0, ..request });
            tally.preemptions += 1;
        }
    }

    /// Takes in waiting requests while there are slots, blocks and prompt tokens to spare. Returns how many.
    fn admit(&mut self, spec: &Spec, now: f64, tally: &mut Tally) -> u32 {
        let mut backlog: u64 = self
            .running
            .iter()
            .filter(|request| request.ready <= now)
            .map(|request| u64::from(request.to_prefill))
            .sum();
        let mut admitted = 0;
        while let Some(mut request) = self.waiting.front().copied() {
            request.blocks = spec.blocks(&request);
            // A block to spare for each running request keeps it from being preempted at once.
            let full = self.used + u64::from(request.blocks) + self.running.len() as u64 > spec.usable;
            if self.running.len() >= spec.slots
                || backlog >= spec.worker.token_budget.into()
                || (full && !self.running.is_empty())
            {
                break;
            }
            self.waiting.pop_front();
            let again = request.ready > 0.0;
            request.ready = now.max(f64::MIN_POSITIVE);
            if spec.worker.role == Role::Decode {
                request.first_token.get_or_insert(now);
            } else {
                let reusable =
                    if again { request.input - 1 } else { request.reused.saturating_sub(spec.hit_slack) };
                let shared = (f64::from(reusable) * spec.shared_prefix) as u32;
                let on_gpu = self.idle.take(request.sender).clamp(shared, reusable);
                let from_host = self.host.tokens(request.sender).min(reusable).saturating_sub(on_gpu);
                request.to_prefill = request.context() - on_gpu - from_host;
                request.ready +=
                    (spec.block * (f64::from(from_host) / f64::from(BLOCK_TOKENS)) / spec.host_link).0;
                if !again {
                    tally.prompt(&request, on_gpu, from_host);
                }
                backlog += u64::from(request.to_prefill);
                admitted += 1;
            }
            self.used += u64::from(request.blocks);
            self.running.push(request);
        }
        admitted
    }

    /// Shares the token budget among the prompts, and returns their tokens and attention work.
    fn chunk(&mut self, spec: &Spec, decode_tokens: u32, now: f64) -> (u32, Attending) {
        let budget = spec.worker.token_budget.saturating_sub(decode_tokens).max(1);
        let (mut tokens, mut attending) = (0, Attending::default());
        self.chunks.clear();
        for request in &self.running {
            let chunk = if request.ready <= now { request.to_prefill.min(budget - tokens) } else { 0 };
            if chunk > 0 {
                let done = request.context() - request.to_prefill;
                attending = attending.plus(spec.steps.prefilling(done.into(), chunk.into()));
            }
            tokens += chunk;
            self.chunks.push(chunk);
        }
        (tokens, attending)
    }
}

pub struct Instance {
    pub ranks: Vec<Rank>,
    pub busy: bool,
    /// How long the last step of decodes took.
    pub pace: f64,
    decodes: bool,
    /// Steps since waiting prompts were last let in.
    held: f64,
}

impl Instance {
    pub fn new(spec: &Spec) -> Self {
        let ranks = (0..spec.worker.layout.dp).map(|_| Rank::default()).collect();
        Self { ranks, busy: false, pace: 0.0, decodes: false, held: 0.0 }
    }

    /// Schedulers let prompts in every few steps while they decode, so that prompts share a step.
    pub fn admission_interval(spec: &Spec) -> f64 {
        match spec.worker.role {
            Role::Aggregated => bunching(spec.worker, spec.c),
            Role::Prefill | Role::Decode => 1.0,
        }
    }

    /// Schedules a step, and returns when it ends. `None` when there is nothing to wait for.
    pub fn begin(&mut self, spec: &Spec, now: f64, tally: &mut Tally) -> Option<f64> {
        let (worker, width) = (spec.worker, spec.worker.width());
        let running = || self.ranks.iter().flat_map(|rank| &rank.running);
        self.held += 1.0;
        let open = self.held >= Self::admission_interval(spec)
            || !self.decodes
            || running().any(|request| request.to_prefill > 0)
            || running().next().is_none();
        self.held %= Self::admission_interval(spec).max(1.0);

        let mut batch = Batch::default();
        let (mut admitted, mut all_seqs, mut decode_attention, mut prompt_attention) =
            (0, 0, Attending::default(), Attending::default());
        let (mut seqs, mut prompt_tokens, mut all_prompt_tokens, mut mixed_tokens) = (0, 0, 0, 0);
        for rank in &mut self.ranks {
            rank.grow(spec, tally);
            admitted = admitted.max(if open { rank.admit(spec, now, tally) } else { 0 });
            rank.evict(spec);
            let decoding = rank.running.iter().filter(|request| request.to_prefill == 0);
            let (count, context) =
                decoding.fold((0, 0.0), |(n, sum), request| (n + 1, sum + f64::from(request.context())));
            let riding = if worker.mixes_prefill { count * width } else { 0 };
            let (tokens, prompts) = rank.chunk(spec, riding, now);
            // Ranks wait for the slowest, so each part of the step is the largest rank's.
            if count > 0 {
                decode_attention = decode_attention
                    .heavier(spec.steps.decoding(context / f64::from(count)).times(count.into()));
            }
            prompt_attention = prompt_attention.heavier(prompts);
            (seqs, prompt_tokens, mixed_tokens) =
                (seqs.max(count), prompt_tokens.max(tokens), mixed_tokens.max(tokens + riding));
            (all_seqs, all_prompt_tokens) = (all_seqs + count, all_prompt_tokens + tokens);
        }
        self.decodes = seqs > 0 && (prompt_tokens == 0 || worker.mixes_prefill);
        if !self.decodes && prompt_tokens == 0 {
            let loading = self.ranks.iter().flat_map(|rank| &rank.running).map(|request| request.ready);
            return loading.min_by(f64::total_cmp);
        }

        let dispatch = if prompt_tokens > 0 {
            worker.graphs.mixed(mixed_tokens)
        } else {
            worker.graphs.decode(seqs * width)
        };
        if self.decodes {
            (batch.seqs, batch.all_tokens, batch.attention) =
                (seqs.into(), (all_seqs * width).into(), decode_attention);
        }
        batch.prefill_tokens = prompt_tokens.into();
        batch.all_tokens += f64::from(all_prompt_tokens);
        batch.attention = batch.attention.plus(prompt_attention);
        (batch.padded, batch.modes) = (dispatch.padded.into(), dispatch.mode.into());
        let time = spec.steps.time(&batch, spec.c).total()
            + MICROSECOND * (spec.c[Coefficient::PromptUs] * f64::from(admitted));
        tally.step(dispatch.mode, if self.decodes { seqs } else { 0 }, all_seqs);
        if prompt_tokens == 0 {
            let exact = Batch { padded: (seqs * width).into(), modes: GraphMode::Full.into(), ..batch };
            let as_is = batch.padded == exact.padded && batch.modes == exact.modes;
            tally.decode_time(time, if as_is { time } else { spec.steps.time(&exact, spec.c).total() });
            self.pace = time.0;
        }
        Some(now + time.0)
    }

    /// Ends the step under way, and returns the requests that leave this instance.
    pub fn end(&mut self, spec: &Spec, now: f64, random: &mut StdRng) -> Vec<Request> {
        let mut leaving = Vec::new();
        let hands_over = spec.worker.role == Role::Prefill;
        for rank in &mut self.ranks {
            for (request, chunk) in rank.running.iter_mut().zip(rank.chunks.drain(..)) {
                let gained = match request.to_prefill {
                    0 if self.decodes && spec.survival.is_empty() => 1,
                    0 if self.decodes => {
                        let luck: f64 = random.random();
                        1 + spec.survival.iter().take_while(|chance| luck < **chance).count() as u32
                    }
                    left => u32::from(chunk > 0 && chunk == left),
                };
                request.to_prefill -= chunk;
                request.generated = (request.generated + gained).min(request.output);
                if gained > 0 && !hands_over {
                    request.first_token.get_or_insert(now);
                }
            }
            let first = leaving.len();
            leaving.extend(rank.running.extract_if(.., |request| {
                request.to_prefill == 0 && (hands_over || request.generated == request.output)
            }));
            for request in &leaving[first..] {
                rank.used -= u64::from(request.blocks);
                rank.load -= 1;
                rank.remember(spec, request.sender, request.input);
            }
        }
        leaving
    }
}
