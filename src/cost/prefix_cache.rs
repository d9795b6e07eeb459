//! Whether a session's prefix is still cached when its next turn arrives.
//!
//! Che's approximation for LRU: a prefix survives an idle time if all that was running, pausing or abandoned in that
//! time fits the cache. Most pauses are seconds, so hits hold up long after the sessions together outgrow the cache.

use statrs::distribution::{ContinuousCDF, Normal};

use super::normal_tail;
use super::root::root;
use crate::catalog::Sessions;

/// The shares of the pauses that one quantile stands for. The long ones decide the first misses, so they are finer.
const SHARES: [f64; 7] = [0.25, 0.25, 0.2, 0.13, 0.08, 0.05, 0.04];

/// The pause between turns: lognormal, cut off at the longest that the client allows.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    pub median: f64,
    pub sigma: f64,
    pub longest: f64,
}

/// Some of the pauses.
#[derive(Clone, Copy, Debug)]
pub struct Quantile {
    share: f64,
    pause: f64,
    /// `E[min(any pause, this one)]`.
    mean_within: f64,
}

impl Pause {
    /// The spread is the one that gives the workload's mean.
    pub fn of(sessions: &Sessions) -> Self {
        const WIDEST: f64 = 6.0;
        let with = |sigma| Self { median: sessions.median_think_s, sigma, longest: sessions.longest_think_s };
        let gap = |sigma| (with(sigma).mean_within(f64::INFINITY) / sessions.think_s).ln();
        let at_zero = (sessions.median_think_s / sessions.think_s).ln();
        with(root(|sigma| (gap(sigma), sigma), at_zero, (WIDEST, gap(WIDEST)), 1e-6))
    }

    /// `E[min(pause, time)]`.
    fn mean_within(&self, time: f64) -> f64 {
        let time = time.min(self.longest);
        let z = (time / self.median).ln() / self.sigma;
        self.median * (0.5 * self.sigma * self.sigma).exp() * normal_tail(self.sigma - z)
            + time * normal_tail(z)
    }

    pub fn quantiles(&self) -> Quantiles {
        let mut below = 0.0;
        SHARES.map(|share| {
            let z = Normal::standard().inverse_cdf(below + share / 2.0);
            below += share;
            let pause = (self.median * (self.sigma * z).exp()).min(self.longest);
            Quantile { share, pause, mean_within: self.mean_within(pause) }
        })
    }
}

pub type Quantiles = [Quantile; SHARES.len()];

/// The turns that pass through one rank's cache.
#[derive(Clone, Copy, Debug)]
pub struct Turns<'a> {
    pub pauses: &'a Quantiles,
    /// In a second.
    pub rate: f64,
    /// Seconds for which a request runs on this rank.
    pub running: f64,
    /// Seconds that a prefix lies idle beside the pause: in a queue, or while another worker decodes.
    pub away: f64,
    /// Of the log of what the cache must hold, over a run.
    pub spread: f64,
}

/// What one turn takes of a cache, in that cache's unit.
#[derive(Clone, Copy, Debug)]
pub struct Taken {
    pub running: f64,
    pub idle: f64,
    /// Left behind and never read again: the ends of finished sessions, and outdated windows and states.
    pub abandoned: f64,
}

impl Turns<'_> {
    /// All that is touched while a prefix lies idle for `t`:
    /// `rate (running time x running + E[min(idle time, t)] x idle + t x abandoned)`.
    fn touched(&self, taken: Taken, pause: &Quantile) -> f64 {
        self.rate
            * (self.running * taken.running
                + (self.away + pause.mean_within) * taken.idle
                + (self.away + pause.pause) * taken.abandoned)
    }

    /// The chance that a prefix survives in a cache of this size.
    pub fn survival(&self, taken: Taken, size: f64) -> f64 {
        if size <= 0.0 {
            return 0.0;
        }
        let fits = |pause: &Quantile| normal_tail((self.touched(taken, pause) / size).ln() / self.spread);
        self.pauses.iter().map(|pause| pause.share * fits(pause)).sum()
    }

    /// Each share of the pauses, with what a cache must hold for a prefix to outlast them.
    pub fn needs(&self, taken: Taken) -> Vec<(f64, f64)> {
        self.pauses.iter().map(|pause| (pause.share, self.touched(taken, pause))).collect()
    }

    /// A cache in which five in six prefixes outlast even the longest pause.
    pub fn comfortable(&self, taken: Taken) -> f64 {
        self.touched(taken, &self.pauses[SHARES.len() - 1]) * self.spread.exp()
    }
}
