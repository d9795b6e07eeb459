//! A deployment's throughput and latency under its load.

use serde::Serialize;

use super::Z90;
use super::acceptance::{self, Survival};
use super::gpu_memory::Ledger;
use super::host_memory::HostLedger;
use super::prefix_cache::{Demand, Pause};
use super::sessions::{Chain, Level};
use super::steady::{Cap, Loop, Request, State, Station};
use super::step::{StepModel, StepTime};
use crate::catalog::Coefficient::*;
use crate::catalog::{Coefficients, MemoryConstants, Sessions};
use crate::deployment::{Deployment, Load, Worker, Workload};
use crate::units::{Bytes, BytesPerSec, Seconds};

/// Past the cliff, a prefix is less likely than this to be cached.
const FALLEN: f64 = 0.65;

/// Fixed-length requests are 0.8 to 1.0 times their nominal length.
pub const MEAN_LENGTH: f64 = 0.9;
const SETTLING_ROUNDS: usize = 14;

/// One pool of workers with everything that does not depend on the speed coefficients.
#[derive(Clone, Debug)]
pub struct Sized {
    pub ledger: Ledger,
    pub host: HostLedger,
    pub steps: StepModel,
}

#[derive(Clone, Debug)]
pub struct System {
    pub deployment: Deployment,
    /// One for each of the deployment's pools.
    pub sized: Vec<Sized>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    #[serde(rename = "batch-limit")]
    Batch,
    KvPool,
    CacheMisses,
    Prefill,
    Experts,
    Dense,
    Attention,
    Communication,
    Overhead,
    Draft,
}

impl Limit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Batch => "batch limit",
            Self::KvPool => "KV pool",
            Self::CacheMisses => "cache misses",
            Self::Prefill => "prefill",
            Self::Experts => "experts",
            Self::Dense => "dense layers",
            Self::Attention => "attention",
            Self::Communication => "collectives",
            Self::Overhead => "overhead",
            Self::Draft => "drafting",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Forecast {
    /// Input and output tokens a second for each GPU, cached input included.
    pub tput_per_gpu: f64,
    /// Medians over requests.
    pub tpot: Seconds,
    pub ttft: Seconds,
    pub tpot_p90: Seconds,
    /// Mean time from a request to its last token.
    pub latency: Seconds,
    pub in_flight: f64,
    pub accepted: f64,
    pub request: Request,
    /// Chance that a prefix is on the GPU, and that it is in either tier.
    pub gpu_hit: f64,
    pub hit: f64,
    /// The cache that one rank needs to keep every live prefix.
    pub working_set: Bytes,
    /// The state that the median request meets.
    pub typical: State,
    pub levels: Vec<Level>,
}

impl System {
    pub fn new(deployment: Deployment, constants: &MemoryConstants) -> Self {
        let size = |worker: &Worker| {
            let ledger = Ledger::new(&deployment, worker, constants);
            let host = HostLedger::new(&deployment, worker, &ledger, constants);
            Sized { ledger, host, steps: StepModel::new(&deployment, worker) }
        };
        Self { sized: deployment.workers.iter().map(size).collect(), deployment }
    }

    pub fn pools(&self) -> impl Iterator<Item = (&Worker, &Sized)> {
        self.deployment.workers.iter().zip(&self.sized)
    }

    pub fn pool(&self, index: usize) -> Option<(&Worker, &Sized)> {
        self.pools().nth(index)
    }

    pub fn host_link(&self, c: &Coefficients) -> BytesPerSec {
        BytesPerSec(self.deployment.gpu.host_link_gb_s * 1e9 * c[LinkEfficiency])
    }

    /// Sending a prompt's cache to its decode worker, where that is another one.
    pub fn handoff(&self, input: f64, c: &Coefficients) -> Seconds {
        let deployment = &self.deployment;
        let decoder = deployment.decoder().filter(|decoder| Some(*decoder) != deployment.prefiller());
        let link = deployment.gpu.link(deployment.gpus()) * c[LinkEfficiency];
        decoder.map_or(Seconds::ZERO, |decoder| self.sized[decoder].ledger.footprint.idle(input) / link)
    }

    /// `None` without a load, or without workers for both phases.
    pub fn forecast(&self, c: &Coefficients) -> Option<Forecast> {
        let Load { conc, workload } = self.deployment.load.as_ref()?;
        let (decode, prefill) = (self.deployment.decoder()?, self.deployment.prefiller()?);
        let (decoder, prefiller) = (self.pool(decode)?, self.pool(prefill)?);
        let accepted = accepted(decoder.0, workload, c);
        let solver =
            Solver { system: self, decoder, prefiller, apart: decode != prefill, accepted, conc: *conc, c };
        Some(match workload {
            Workload::Fixed { isl, osl } => solver.fixed(*isl, *osl),
            Workload::Agentic(sessions) => solver.agentic(sessions),
        })
    }
}

/// Tokens a step: the pinned value, else golden on real conversations, else that of random prompts.
pub fn accepted(worker: &Worker, workload: &Workload, c: &Coefficients) -> f64 {
    let Some(draft) = &worker.draft else { return 1.0 };
    let golden = draft.golden.as_ref().filter(|_| matches!(workload, Workload::Agentic(_)));
    let length =
        draft.pinned.or_else(|| golden.map(|curve| acceptance::length(&curve.thinking_on, draft.len).0));
    length
        .unwrap_or_else(|| Survival::constant(c[RandomAcceptance]).length(draft.len))
        .clamp(1.0, worker.width().into())
}

/// The chance that each draft token is accepted, which sums to [`accepted`] less one.
///
/// A pinned length gives the engines' synthetic schedule: every step gains its floor or its ceiling.
pub fn survival(worker: &Worker, workload: &Workload, c: &Coefficients) -> Vec<f64> {
    let Some(draft) = &worker.draft else { return Vec::new() };
    let gained = accepted(worker, workload, c) - 1.0;
    if draft.pinned.is_some() {
        return (0..draft.len).map(|before| (gained - f64::from(before)).clamp(0.0, 1.0)).collect();
    }
    let golden = draft.golden.as_ref().filter(|_| matches!(workload, Workload::Agentic(_)));
    let curve =
        golden.map_or(Survival::constant(c[RandomAcceptance]), |curve| Survival::fit(&curve.thinking_on));
    let scale = gained / (curve.length(draft.len) - 1.0).max(1e-9);
    (0..draft.len).map(|before| (curve.length(before + 1) - curve.length(before)) * scale).collect()
}

struct Solver<'a> {
    system: &'a System,
    decoder: (&'a Worker, &'a Sized),
    prefiller: (&'a Worker, &'a Sized),
    apart: bool,
    accepted: f64,
    conc: u32,
    c: &'a Coefficients,
}

impl<'a> Solver<'a> {
    fn server(&self, request: Request) -> Loop<'a> {
        let station = |(worker, sized): (&'a Worker, &'a Sized)| Station { worker, steps: &sized.steps };
        let capacity = self.decoder.1.ledger.capacity(self.decoder.0, request.context());
        let prefill = self.apart.then(|| station(self.prefiller));
        Loop::new(station(self.decoder), prefill, request, self.accepted, capacity, self.c)
    }

    fn fixed(&self, isl: u32, osl: u32) -> Forecast {
        let (input, output) = (MEAN_LENGTH * f64::from(isl), MEAN_LENGTH * f64::from(osl));
        let request = Request { input, new: input, output, transfer: self.system.handoff(input, self.c) };
        let in_flight = f64::from(self.conc);
        let state = self.server(request).solve(in_flight);
        // The last requests of a run finish with some clients already idle.
        let busy = 1.0 - (1.0 - self.c[BusyShare]) * (1.0 - 1.0 / in_flight);
        let forecast = self.summarise(request, vec![Level { in_flight, chance: 1.0, state }], state, 0.0);
        let skew = if self.decoder.0.draft.as_ref().is_some_and(|draft| draft.pinned.is_none()) {
            self.c[DraftSkew]
        } else {
            1.0
        };
        Forecast { tput_per_gpu: forecast.tput_per_gpu * busy, tpot: forecast.tpot * skew, ..forecast }
    }

    /// Prompt length, cache hits and speed depend on each other, so they are settled in turn.
    fn agentic(&self, sessions: &Sessions) -> Forecast {
        let lanes = f64::from(self.conc);
        // A context that grows until the model's limit is under half as long on average.
        let deepest = 0.42 * f64::from(self.decoder.0.max_len);
        let output = sessions.mean_output * (1.0 + sessions.first_lane_excess / lanes);
        let usual_input = sessions.mean_input * (1.0 + sessions.first_lane_depth / lanes);
        let pause = Pause::of(sessions);
        let (mut input, mut gpu_hit, mut hit) = (usual_input.min(deepest), 1.0, 1.0);
        let (mut working_set, mut usual_load) = (Bytes::ZERO, 1.0);
        // From a warm cache, as after a run's warm-up. Past the cliff, each round loses more hits.
        for _ in 0..SETTLING_ROUNDS {
            let request = self.turn(sessions, input, output, gpu_hit, hit);
            let server = self.server(request);
            let (in_flight, state) = Chain { sessions, conc: self.conc, server: &server }.balance(usual_load);
            usual_load = in_flight;
            let latency = in_flight / state.rate;
            let think = sessions.think_s.min(sessions.idle_cap_s * sessions.streams * lanes);
            let turn = (latency + think) / sessions.streams;
            let before = (input, hit);
            (gpu_hit, hit, working_set) = self.hits(sessions, pause, &request, &state, lanes / turn);
            let depth = (sessions.reference_turn_s / turn).max(0.35).powf(sessions.depth_exponent);
            input = (input * (usual_input * depth).min(deepest).powi(2)).cbrt();
            if (input / before.0 - 1.0).abs() < 0.004 && (hit - before.1).abs() < 0.001 {
                break;
            }
        }
        let request = self.turn(sessions, input, output, gpu_hit, hit);
        let server = self.server(request);
        let levels = Chain { sessions, conc: self.conc, server: &server }.levels(usual_load);
        let finished: f64 = levels.iter().map(|level| level.chance * level.state.rate).sum();
        let met: f64 = levels.iter().map(|level| level.chance * level.state.rate * level.in_flight).sum();
        let forecast = self.summarise(request, levels, server.solve(met / finished), 1.0);

        // The median turn has a shorter prompt and far less that is new.
        let shrink = sessions.median_input / sessions.mean_input;
        let new = request.new * (sessions.median_new_input / sessions.mean_new_input).max(1.0 - hit);
        let median = Request {
            input: input * shrink,
            new: new.min(input * shrink),
            transfer: request.transfer * shrink,
            output,
        };
        let alone = |request| self.server(request).solve(1.0).ttft;
        let ttft = (forecast.ttft - alone(request)).max(Seconds::ZERO) + alone(median);
        Forecast { gpu_hit, hit, working_set, ttft, ..forecast }
    }

    /// The mean turn, given the chances that its prefix is on the GPU and in either tier.
    fn turn(&self, sessions: &Sessions, input: f64, output: f64, gpu_hit: f64, hit: f64) -> Request {
        let fresh = sessions.mean_new_input.min(input);
        let fetched = self.prefiller.1.ledger.footprint.idle(input) * (hit - gpu_hit);
        let transfer = fetched / self.system.host_link(self.c) + self.system.handoff(input, self.c);
        Request { input, new: fresh + (input - fresh) * (1.0 - hit), output, transfer }
    }

    /// Those two chances at `rate` turns a second, and the cache that one rank would need to miss nothing.
    fn hits(
        &self,
        sessions: &Sessions,
        pause: Pause,
        request: &Request,
        state: &State,
        rate: f64,
    ) -> (f64, f64, Bytes) {
        let (worker, Sized { ledger, host, .. }) = self.prefiller;
        let footprint = &ledger.footprint;
        let (prefix, held) = match ledger.state_slots {
            Some(_) => (footprint.per_token * request.input + footprint.windows, 1.0),
            None => (
                footprint.idle(request.input),
                footprint.running(request.context()) / footprint.idle(request.input),
            ),
        };
        let (rate, decoding) = (rate / f64::from(worker.ranks()), state.tpot.0 * request.output);
        let demand = Demand {
            pause,
            rate,
            running: if self.apart { 0.0 } else { rate * decoding * held },
            away: state.ttft.0 + if self.apart { decoding } else { 0.0 },
            turnover: (sessions.mean_new_input / request.input).min(1.0),
        };
        let survival = |cache: Bytes| {
            if worker.cache.prefix_caching && cache.0 > 0.0 { demand.survival(cache / prefix) } else { 0.0 }
        };
        // The host tier holds copies of what is on the GPU, so the two do not add up.
        let on_gpu = survival(ledger.token_pool(worker));
        (on_gpu, on_gpu.max(survival(host.cache)), prefix * demand.comfortable())
    }

    /// `variety` is how much requests differ in length: 0 when fixed, 1 when agentic.
    fn summarise(&self, request: Request, levels: Vec<Level>, typical: State, variety: f64) -> Forecast {
        let mean = |value: &dyn Fn(&Level) -> f64| {
            levels.iter().map(|level| level.chance * value(level)).sum::<f64>()
        };
        let (rate, in_flight) = (mean(&|level| level.state.rate), mean(&|level| level.in_flight));
        // TPOT varies with the load that a request meets, with the contexts beside it, and with its luck in prefills.
        // The weights give the p90 over median of published runs; a request averages over its own life.
        let by_load = mean(&|level| level.state.rate * (level.state.tpot / typical.tpot).ln().powi(2)) / rate;
        let by_context = variety * (typical.step.attention / typical.step.total()).powi(2) / typical.batch;
        let by_stalls = (typical.stall / typical.tpot).powi(2) * (0.02 + 0.1 * variety);
        let sigma = (0.3 * (by_load + by_context) + by_stalls).sqrt();
        let tpot = typical.tpot * (-0.5 * sigma * sigma).exp();
        // The median request finds the prefill queue empty until that is busy most of the time.
        let spared = 1.0 - typical.prefill_load.min(1.0);
        Forecast {
            tput_per_gpu: rate * (request.input + request.output) / f64::from(self.system.deployment.gpus()),
            tpot,
            ttft: typical.ttft - Seconds(typical.queued.0.min(typical.ttft.0)) * spared,
            tpot_p90: tpot * (Z90 * sigma).exp(),
            latency: Seconds(in_flight / rate),
            in_flight,
            accepted: self.accepted,
            request,
            gpu_hit: 0.0,
            hit: 0.0,
            working_set: Bytes::ZERO,
            typical,
            levels,
        }
    }
}

impl Forecast {
    /// The least and the most throughput within this factor.
    pub fn tput_within(&self, factor: f64) -> (f64, f64) {
        (self.tput_per_gpu / factor, self.tput_per_gpu * factor)
    }

    /// Tokens a second that the median user sees.
    pub fn interactivity(&self) -> f64 {
        1.0 / self.tpot.0
    }

    /// Tokens a second over a slow request's whole life, its wait for the first token included.
    pub fn end_to_end_interactivity(&self) -> f64 {
        1.0 / (self.tpot_p90.0 + self.typical.ttft.0 / self.request.output)
    }

    /// Whether sessions are past the cache cliff.
    pub fn has_fallen(&self) -> bool {
        self.hit < FALLEN
    }

    /// What holds the point back most.
    pub fn limit(&self) -> Limit {
        let State { step, stall, tpot, cap, prefill_load, .. } = self.typical;
        let StepTime { dense, experts, attention, communication, draft, overhead } = step;
        let parts = [
            (Limit::Experts, experts),
            (Limit::Dense, dense),
            (Limit::Attention, attention),
            (Limit::Communication, communication),
            (Limit::Draft, draft),
            (Limit::Overhead, overhead),
            (Limit::Prefill, stall * self.accepted),
        ];
        let missing = self.working_set > Bytes::ZERO && self.hit < 0.9;
        match cap {
            _ if missing && (self.has_fallen() || stall / tpot > 0.3 || prefill_load > 0.5) => {
                Limit::CacheMisses
            }
            Some(Cap::BatchLimit) => Limit::Batch,
            Some(Cap::KvPool) => Limit::KvPool,
            None if prefill_load > 0.9 => Limit::Prefill,
            None => parts
                .into_iter()
                .max_by(|a, b| a.1.0.total_cmp(&b.1.0))
                .map_or(Limit::Overhead, |part| part.0),
        }
    }
}
