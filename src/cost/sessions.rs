//! How many requests are in flight under agent sessions: a birth-death chain.
//!
//! Each session has `streams` chains of turns, and a chain pauses for `think` between turns. With `m`
//! in flight, requests arrive at `(chains - m) / think` and finish at the closed loop's rate for `m`.

use super::root::secant;
use super::steady::{Loop, State};
use crate::catalog::Sessions;

/// States rarer than this, against the likeliest, are left out.
const NEGLIGIBLE: f64 = 1e-4;
/// The relative gap between arrivals and departures at which they count as equal.
const BALANCED: f64 = 1e-4;

pub struct Chain<'a> {
    pub sessions: &'a Sessions,
    pub conc: u32,
    /// The mean pause of these sessions' chains.
    pub think: f64,
    pub server: &'a Loop<'a>,
}

/// One number of requests in flight, standing for its neighbours too when the chain is long.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub in_flight: f64,
    pub chance: f64,
    pub state: State,
}

impl Chain<'_> {
    fn chains(&self) -> f64 {
        f64::from(self.conc) * self.sessions.streams
    }

    fn arrivals(&self, in_flight: f64) -> f64 {
        let rate = (self.chains() - in_flight).max(0.0) / self.think;
        // The client cuts a wait short when nothing is in flight.
        if in_flight == 0.0 { rate / -(-rate * self.sessions.idle_cap_s).exp_m1() } else { rate }
    }

    /// Where arrivals and departures balance: `m = chains E / (E + think)` at latency `E`. The search starts `near`.
    pub fn balance(&self, near: f64) -> (f64, State) {
        // All in logs of the requests in flight.
        let (mut low, mut high) = (0.0, self.chains().max(1.0).ln());
        let (mut guess, mut earlier) = (near.ln().clamp(low, high), None);
        for _ in 0..40 {
            let state = self.server.solve(guess.exp());
            let latency = guess.exp() / state.rate;
            let wanted = (self.chains() * latency / (latency + self.think)).ln();
            // Latency never falls with load, so `wanted` is a bound on the same side as `guess`.
            let bound = wanted.clamp(low, high);
            if (bound - guess).abs() < BALANCED {
                return (guess.exp(), state);
            }
            *(if wanted > guess { &mut low } else { &mut high }) = bound;
            let here = (guess, wanted - guess);
            let next = earlier.replace(here).map_or(bound, |earlier| secant(earlier, here));
            guess = if (low..=high).contains(&next) { next } else { low.midpoint(high) };
        }
        (guess.exp(), self.server.solve(guess.exp()))
    }

    /// The distribution of requests in flight. The chances sum to 1 less that of an idle server.
    pub fn levels(&self, near: f64) -> Vec<Level> {
        let start = self.balance(near).0.round();
        let stride = (start.sqrt() / 3.0).floor().max(1.0);
        let level = |in_flight, chance| Level { in_flight, chance, state: self.server.solve(in_flight) };
        // p(m + 1) / p(m) = arrivals(m) / departures(m + 1), taken at the middle of a stride.
        let ratio = |lower: &Level, upper: &Level| {
            let departures =
                upper.state.rate - (upper.state.rate - lower.state.rate) * (stride - 1.0) / (2.0 * stride);
            (self.arrivals(lower.in_flight + (stride - 1.0) / 2.0) / departures).powf(stride)
        };
        let mut levels = vec![level(start, 1.0)];
        while let Some(upper) =
            levels.last().filter(|last| last.in_flight - stride >= 1.0 && last.chance > NEGLIGIBLE)
        {
            let lower = level(upper.in_flight - stride, 0.0);
            levels.push(Level { chance: (upper.chance / ratio(&lower, upper)).min(1e100), ..lower });
        }
        levels.reverse();
        while let Some(lower) = levels
            .last()
            .filter(|last| last.in_flight + stride < self.chains() + 1.0 && last.chance > NEGLIGIBLE)
        {
            let upper = level(lower.in_flight + stride, 0.0);
            levels.push(Level { chance: (lower.chance * ratio(lower, &upper)).min(1e100), ..upper });
        }
        let single = levels.first().filter(|level| level.in_flight == 1.0);
        let idle = single.map_or(0.0, |level| level.chance * level.state.rate / self.arrivals(0.0));
        let total = idle + levels.iter().map(|level| level.chance).sum::<f64>();
        levels.iter_mut().for_each(|level| level.chance /= total);
        levels
    }
}
