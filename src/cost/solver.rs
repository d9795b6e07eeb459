//! From a system and its load to a forecast.

use super::Z90;
use super::drafting::accepted;
use super::forecast::Forecast;
use super::notes::{Notes, note};
use super::sessions::Level;
use super::steady::{Loop, Request, State, Station};
use super::system::{SizedPool, System};
use crate::catalog::Coefficient::*;
use crate::catalog::Coefficients;
use crate::deployment::{Load, Worker, Workload};
use crate::units::{Bytes, Seconds};

/// Fixed-length requests are 0.8 to 1.0 times their nominal length.
pub const MEAN_LENGTH: f64 = 0.9;

pub fn solve(system: &System, c: &Coefficients) -> Option<Forecast> {
    Solver::new(system, c)?.forecast()
}

/// Requests finished each second under another forecast's traffic, without settling the load and the caches anew.
pub fn pace(system: &System, traffic: &Forecast, c: &Coefficients) -> Option<f64> {
    Some(Solver::new(system, c)?.server(traffic.request).solve(traffic.in_flight.max(1.0)).rate)
}

pub(super) struct Solver<'a> {
    pub system: &'a System,
    pub decoder: (&'a Worker, &'a SizedPool),
    pub prefiller: (&'a Worker, &'a SizedPool),
    /// Whether those are two pools.
    pub apart: bool,
    accepted: f64,
    pub conc: u32,
    pub c: &'a Coefficients,
    pub notes: Option<&'a Notes>,
}

impl<'a> Solver<'a> {
    pub fn new(system: &'a System, c: &'a Coefficients) -> Option<Self> {
        let Load { conc, workload } = system.deployment.load.as_ref()?;
        let (decode, prefill) = (system.deployment.decoder()?, system.deployment.prefiller()?);
        let (decoder, prefiller) = (system.pool(decode)?, system.pool(prefill)?);
        let accepted = accepted(decoder.0, workload, c);
        Some(Self {
            system,
            decoder,
            prefiller,
            apart: decode != prefill,
            accepted,
            conc: *conc,
            c,
            notes: None,
        })
    }

    pub fn forecast(&self) -> Option<Forecast> {
        Some(match &self.system.deployment.load.as_ref()?.workload {
            Workload::Fixed { isl, osl } => self.fixed(*isl, *osl),
            Workload::Agentic(sessions) => self.agentic(sessions),
        })
    }

    pub fn server(&self, request: Request) -> Loop<'a> {
        let station = |(worker, sized): (&'a Worker, &'a SizedPool)| Station { worker, steps: &sized.steps };
        let (worker, SizedPool { ledger, .. }) = self.decoder;
        let size = if self.system.deployment.serves_sessions() { self.c[PrefixSize] } else { 1.0 };
        let capacity = ledger.capacity(worker, request.context() * size, self.c[UsablePool]);
        let prefill = self.apart.then(|| station(self.prefiller));
        Loop::new(station(self.decoder), prefill, request, self.accepted, capacity, self.c)
    }

    fn fixed(&self, isl: u32, osl: u32) -> Forecast {
        let (input, output) = (MEAN_LENGTH * f64::from(isl), MEAN_LENGTH * f64::from(osl));
        let request = Request {
            input,
            new: input,
            unevenness: 1.0,
            output,
            fetch: Seconds::ZERO,
            handoff: self.system.handoff(input, self.c),
        };
        let in_flight = f64::from(self.conc);
        let state = self.server(request).solve(in_flight);
        // The last requests of a run finish with some clients already idle.
        let busy = 1.0 - (1.0 - self.c[BusyShare]) * (1.0 - 1.0 / in_flight);
        let forecast = self.summarise(request, vec![Level { in_flight, chance: 1.0, state }], state);
        let skew = if self.decoder.0.draft.as_ref().is_some_and(|draft| draft.pinned.is_none()) {
            self.c[DraftSkew]
        } else {
            1.0
        };
        note!(self.notes, busy, skew);
        Forecast { tput_per_gpu: forecast.tput_per_gpu * busy, tpot: forecast.tpot * skew, ..forecast }
    }

    pub fn summarise(&self, request: Request, levels: Vec<Level>, typical: State) -> Forecast {
        let mean = |value: &dyn Fn(&Level) -> f64| {
            levels.iter().map(|level| level.chance * value(level)).sum::<f64>()
        };
        let (rate, in_flight) = (mean(&|level| level.state.rate), mean(&|level| level.in_flight));
        // TPOT varies with the load that a request meets, with the contexts beside it, and with its luck in prefills.
        let by_load = mean(&|level| level.state.rate * (level.state.tpot / typical.tpot).ln().powi(2)) / rate;
        let variety = if self.system.deployment.serves_sessions() { 1.0 } else { 0.0 };
        let by_context = variety * (typical.step.attention / typical.step.total()).powi(2) / typical.batch;
        let stalls = self.c[StallVariance]
            + self.c[VariedStallVariance] * variety * request.unevenness / typical.batch;
        let by_stalls = ((typical.stall / typical.tpot).powi(2) * stalls).ln_1p();
        let sigma = (self.c[LoadVariance] * (by_load + by_context) + by_stalls).sqrt();
        let tpot = typical.tpot * (-0.5 * sigma * sigma).exp();
        // The median request finds the prefill queue empty until that is busy most of the time.
        let spared = 1.0 - typical.prefill_load.min(1.0);
        note!(self.notes, by_load, by_context, by_stalls, sigma, mean_rate = rate);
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
            cached_on_gpu: 0.0,
            working_set: Bytes::ZERO,
            typical,
            levels,
        }
    }
}
