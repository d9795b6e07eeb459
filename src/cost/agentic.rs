//! The forecast for agent sessions, whose prompts, cache hits and speed depend on each other.

use super::forecast::Forecast;
use super::notes::note;
use super::prefix_cache::{Pause, Turns};
use super::sessions::{Chain, Level};
use super::solver::Solver;
use super::steady::{Request, State};
use super::tiers::{Hits, Tiers, hit_slack};
use crate::catalog::Coefficient::*;
use crate::catalog::Sessions;
use crate::units::Seconds;

/// Misses slow requests, and slow requests take the room. A run starts warm and lasts an hour, so that feedback goes
/// round a few times and not to its end. A fixed count also keeps the forecast continuous across the cliff.
const ROUNDS: usize = 4;
/// A context that grows until the model's limit is this share of the limit on average.
const DEEPEST: f64 = 0.42;

/// Traffic after those rounds.
struct Settled {
    request: Request,
    hits: Hits,
    /// Requests in flight where arrivals and departures balance.
    usual_load: f64,
}

impl Solver<'_> {
    pub fn agentic(&self, sessions: &Sessions) -> Forecast {
        let think = sessions.think_s * sessions.mix(self.conc).pause;
        let Settled { request, hits, usual_load } = self.settle(sessions, think);
        let server = self.server(request);
        let levels = Chain { sessions, conc: self.conc, think, server: &server }.levels(usual_load);
        let typical = server.solve(load_met(&levels));
        let forecast = self.summarise(request, levels, typical);
        // The median turn waits as long as the mean one, and then has less to prefill.
        let alone = |request| self.server(request).solve(1.0).ttft;
        let waiting = (forecast.ttft - alone(request)).max(Seconds::ZERO);
        note!(self.notes, waiting, mean_alone = alone(request));
        note!(self.notes, median_alone = alone(median_turn(sessions, request, hits.in_either)));
        let lookups = if self.apart { self.c[PrefillLookups] } else { 1.0 };
        Forecast {
            ttft: waiting + alone(median_turn(sessions, request, hits.in_either)),
            gpu_hit: hits.on_gpu,
            hit: hits.in_either,
            cached_on_gpu: lookups * self.cached(sessions, request.input, hits.on_gpu) / request.input,
            working_set: hits.working_set,
            ..forecast
        }
    }

    fn settle(&self, sessions: &Sessions, think: f64) -> Settled {
        let (lanes, mix) = (f64::from(self.conc), sessions.mix(self.conc));
        let turn_at = |pace: f64, hits: Hits| {
            let depth = pace.powf(sessions.depth_exponent * mix.depth);
            let input =
                (sessions.mean_input * mix.input * depth).min(DEEPEST * f64::from(self.decoder.0.max_len));
            let output = sessions.mean_output * mix.output * pace.powf(sessions.output_exponent);
            self.turn(sessions, input, output, hits)
        };
        let pauses = Pause::of(sessions).quantiles();
        let live = lanes * sessions.streams / f64::from(self.prefiller.0.ranks());
        // Prompts are lognormal, so a sum of `n` has the relative variance `((mean / median)^2 - 1) / n`.
        let unevenness =
            ((sessions.mean_input / sessions.median_input).powi(2) - 1.0).max(0.0) / live.max(1.0);
        let spread = (unevenness.ln_1p() + self.c[CacheSpread].powi(2)).sqrt();
        let (mut pace, mut hits, mut usual_load) = (1.0, Hits::WARM, 1.0);
        for _ in 0..ROUNDS {
            let request = turn_at(pace, hits);
            let server = self.server(request);
            let state: State;
            (usual_load, state) =
                Chain { sessions, conc: self.conc, think, server: &server }.balance(usual_load);
            let idle = think.min(sessions.idle_cap_s * sessions.streams * lanes);
            let turn = (usual_load / state.rate + idle) / sessions.streams;
            let decoding = state.tpot.0 * request.output;
            let turns = Turns {
                pauses: &pauses,
                rate: lanes / turn / f64::from(self.prefiller.0.ranks()),
                running: if self.apart { 0.0 } else { decoding },
                away: state.ttft.0.max(0.0) + if self.apart { decoding } else { 0.0 },
                spread,
            };
            let (worker, sized) = self.prefiller;
            let fresh = sessions.mean_new_input.min(request.input);
            let written = request.input - self.cached(sessions, request.input, hits.on_gpu);
            hits = Tiers {
                worker,
                sized,
                turns,
                request: &request,
                fresh,
                written,
                c: self.c,
                notes: self.notes,
            }
            .hits();
            // Two thirds of the way there, in logarithms, since deeper contexts slow the turns again.
            pace = (pace * sessions.pace(turn).powi(2)).cbrt();
        }
        note!(self.notes, pace, spread, deepest = DEEPEST * f64::from(self.decoder.0.max_len));
        Settled { request: turn_at(pace, hits), hits, usual_load }
    }

    /// The tokens of a prompt that a cache has, given the chance that it has the session's own prefix.
    fn cached(&self, sessions: &Sessions, input: f64, chance: f64) -> f64 {
        if !self.prefiller.0.cache.prefix_caching {
            return 0.0;
        }
        let slack = hit_slack(self.prefiller.0, self.c);
        let reusable = (input - sessions.mean_new_input - slack).max(0.0);
        // What other live requests share stays cached whatever else is lost.
        reusable * (chance + (1.0 - chance) * sessions.shared_prefix)
    }

    fn turn(&self, sessions: &Sessions, input: f64, output: f64, hits: Hits) -> Request {
        let fetched = self.prefiller.1.ledger.footprint.idle(input) * (hits.in_either - hits.on_gpu);
        let new = |chance| input - self.cached(sessions, input, chance);
        // A lognormal length has the mean square `(mean^2 / median)^2`.
        let hit = new(1.0) * (sessions.mean_new_input / sessions.median_new_input).max(1.0);
        let missed = new(0.0) * (sessions.mean_input / sessions.median_input).max(1.0);
        let mean_square = hits.in_either * hit.powi(2) + (1.0 - hits.in_either) * missed.powi(2);
        Request {
            input,
            new: new(hits.in_either),
            unevenness: mean_square / new(hits.in_either).powi(2),
            output,
            fetch: fetched / self.system.host_link(self.c),
            handoff: self.system.handoff(input, self.c),
        }
    }
}

/// Requests in flight, averaged over requests and not over time.
pub(super) fn load_met(levels: &[Level]) -> f64 {
    let finished: f64 = levels.iter().map(|level| level.chance * level.state.rate).sum();
    let met: f64 = levels.iter().map(|level| level.chance * level.state.rate * level.in_flight).sum();
    met / finished
}

/// The median turn has a shorter prompt than the mean one, and far less that is new.
fn median_turn(sessions: &Sessions, mean: Request, hit: f64) -> Request {
    let shrink = sessions.median_input / sessions.mean_input;
    let input = mean.input * shrink;
    let new = mean.new * (sessions.median_new_input / sessions.mean_new_input).max(1.0 - hit);
    Request { input, new: new.min(input), fetch: mean.fetch * shrink, handoff: mean.handoff * shrink, ..mean }
}
