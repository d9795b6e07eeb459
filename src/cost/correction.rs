//! How the user's results change one point's forecast.

use super::forecast::Forecast;
use super::system::System;
use super::{Z90, acceptance};
use crate::catalog::{Coefficients, Lengths, Place, Run, STACK, StackRuns};
use crate::deployment::Deployment;
use crate::units::Bytes;

/// The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Correction {
    /// The run of this very launch and load.
    pub run: Option<Run>,
    /// Whether its layout and drafting ran at this load, with any settings.
    pub ran_alike: bool,
    accepted: Lengths,
    /// Logs of the factors on throughput, TPOT and TTFT.
    logs: [f64; 3],
}

/// The results of one stack say nothing of another.
pub fn stack(deployment: &Deployment) -> String {
    let traits = deployment.traits();
    format!("{} {}", traits.key(STACK), traits.agentic)
}

/// Its layout and lengths, and whether it drafts and offloads.
pub fn arm(system: &System) -> String {
    let deployment = &system.deployment;
    let pools = [deployment.prefiller(), deployment.decoder()].map(|pool| {
        let worker = deployment.workers.get(pool?)?;
        Some((worker.count, worker.layout))
    });
    let drafts = deployment.workers.iter().any(|worker| worker.draft.is_some());
    let lengths = deployment.load.as_ref().and_then(|load| load.workload.lengths());
    format!("{:?}", (pools, drafts, offloads(system), lengths))
}

pub fn offloads(system: &System) -> bool {
    system.deployment.serves_sessions() && system.sized.iter().any(|sized| sized.host.cache > Bytes::ZERO)
}

/// What tells a launch from an edit of it, so that a what-if is never shown as measured.
pub fn settings(system: &System) -> String {
    let pools = system.pools().map(|(worker, sized)| {
        let limits = (worker.max_seqs, worker.token_budget, worker.max_len, worker.cache.prefix_caching);
        let ledger = &sized.ledger;
        let memory = (ledger.kv, ledger.headroom, ledger.footprint.per_token, sized.host.cache);
        let draft = worker.draft.as_ref().map(|draft| (draft.len, draft.pinned));
        (limits, memory, draft, &worker.graphs, &worker.kernels, &worker.scheduling)
    });
    format!("{:?}", (system.deployment.assumed_flags, system.deployment.built, Vec::from_iter(pools)))
}

/// `interval` is that of its forecast without results.
pub fn place(system: &System, interval: f64) -> Option<Place> {
    Some(Place { arm: arm(system), conc: system.deployment.load.as_ref()?.conc, spread: interval.ln() / Z90 })
}

impl Correction {
    pub(super) fn new(known: &StackRuns, system: &System) -> Self {
        let (arm, conc) = (arm(system), system.deployment.load.as_ref().map(|load| load.conc));
        let mut alike = known.runs.iter().filter(|run| Some(run.conc) == conc && run.arm == arm).peekable();
        Self {
            ran_alike: alike.peek().is_some(),
            run: alike.find(|run| run.settings == settings(system)).cloned(),
            accepted: known.accepted.clone(),
            logs: [0.0; 3],
        }
    }

    /// The physical forecast, with measured acceptance wherever the launch pins none.
    pub fn solve(&self, system: &System, c: &Coefficients) -> Option<Forecast> {
        if self.accepted.is_empty() {
            return system.forecast(c);
        }
        let mut system = system.clone();
        for draft in system.deployment.workers.iter_mut().filter_map(|worker| worker.draft.as_mut()) {
            draft.pinned = draft.pinned.or(Some(acceptance::length(&self.accepted, draft.len).0));
        }
        system.forecast(c)
    }

    /// Takes its factors from its own run, else from those near it, and returns the interval that is left.
    pub(super) fn settle(&mut self, known: &StackRuns, place: &Place, physical: &Forecast) -> f64 {
        let near = known.misses.each_ref().map(|misses| misses.as_ref().map(|it| it.at(place)));
        self.logs = near.map(|it| it.map_or(0.0, |(mean, _)| mean));
        let Some(run) = &self.run else {
            return (Z90 * near[0].map_or(place.spread, |(_, spread)| spread)).exp();
        };
        for (log, own) in self.logs.iter_mut().zip(misses(run, physical)) {
            *log = own.unwrap_or(*log);
        }
        run.interval
    }

    pub fn apply(&self, mut forecast: Forecast) -> Forecast {
        let [tput, tpot, ttft] = self.logs.map(f64::exp);
        forecast.tput_per_gpu *= tput;
        forecast.tpot = forecast.tpot * tpot;
        forecast.tpot_p90 = forecast.tpot_p90 * tpot;
        forecast.latency = forecast.latency * tpot;
        forecast.ttft = forecast.ttft * ttft;
        forecast.typical.ttft = forecast.typical.ttft * ttft;
        forecast
    }

    /// The same, with each measured figure exactly as it was given.
    pub(super) fn shown(&self, physical: Forecast) -> Forecast {
        let forecast = self.apply(physical);
        let Some(run) = &self.run else { return forecast };
        Forecast {
            tput_per_gpu: run.tput_per_gpu,
            tpot: run.tpot.unwrap_or(forecast.tpot),
            tpot_p90: run.tpot_p90.unwrap_or(forecast.tpot_p90),
            ttft: run.ttft.unwrap_or(forecast.ttft),
            cached_on_gpu: run.gpu_hit.unwrap_or(forecast.cached_on_gpu),
            ..forecast
        }
    }
}

/// `ln(measured / forecast)` of throughput, TPOT and TTFT.
pub fn misses(run: &Run, forecast: &Forecast) -> [Option<f64>; 3] {
    let ratios = [
        Some(run.tput_per_gpu / forecast.tput_per_gpu),
        run.tpot.map(|tpot| tpot / forecast.tpot),
        run.ttft.map(|ttft| ttft / forecast.ttft),
    ];
    ratios.map(|ratio| ratio.map(f64::ln).filter(|log| log.is_finite()))
}
