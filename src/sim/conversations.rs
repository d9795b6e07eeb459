//! Agent conversations drawn from a workload's distributions.
//!
//! A context grows by each turn's new tokens until it reaches a limit drawn for that conversation. The mean
//! prompt is then `E[limit^2] / (2 E[limit])`, and every token is new exactly once.

use rand::RngExt;
use rand::distr::Distribution;
use rand::rngs::StdRng;
use statrs::distribution::LogNormal;

use crate::catalog::Sessions;
use crate::cost::prefix_cache::Pause;
use crate::cost::steady::Request;
use crate::error::{Error, Result};
use crate::results::{Conversation, Turn};

/// Gives prompts the published ratio of 90th percentile to mean, 2.2.
const LIMIT_SIGMA: f64 = 0.55;
/// A subagent's mean prompt against the mean of all. Published medians are 64,000 and 142,000 tokens.
const SUBAGENT_PROMPT: f64 = 0.5;
/// Subagents start in groups of 1 to this many.
const LARGEST_GROUP: u32 = 3;

pub struct Author {
    new: LogNormal,
    output: LogNormal,
    pause: LogNormal,
    longest_pause: f64,
    /// Median limits.
    main: f64,
    subagent: f64,
    spread: LogNormal,
    /// Chance that a main turn starts a group.
    spawning: f64,
    longest: f64,
}

fn lognormal(median: f64, sigma: f64) -> Result<LogNormal> {
    LogNormal::new(median.ln(), sigma.max(1e-6))
        .map_err(|cause| Error::new(format!("the workload cannot be drawn: {cause}")))
}

impl Author {
    /// `mean` is the turn that the formulas settled on: how deep a run gets into its traces is part of the load.
    pub fn new(sessions: &Sessions, mean: &Request, max_len: u32) -> Result<Self> {
        let sigma = |mean: f64, median: f64| (2.0 * (mean / median).max(1.0).ln()).sqrt();
        let pause = Pause::of(sessions);
        let beside = sessions.streams - 1.0;
        // Overshooting a limit by the last turn's tokens makes up for starting at the first turn's.
        let limit = |prompt: f64| {
            2.0 * (prompt - sessions.mean_new_input).max(1.0) * (-1.5 * LIMIT_SIGMA * LIMIT_SIGMA).exp()
        };
        let subagent = limit(SUBAGENT_PROMPT * mean.input);
        let overshoot = 0.5 * (sessions.mean_new_input / sessions.median_new_input).powi(2);
        let subagent_turns =
            subagent * (0.5 * LIMIT_SIGMA * LIMIT_SIGMA).exp() / sessions.mean_new_input + overshoot;
        let output_sigma = sigma(sessions.mean_output, sessions.median_output);
        Ok(Self {
            new: lognormal(
                sessions.median_new_input,
                sigma(sessions.mean_new_input, sessions.median_new_input),
            )?,
            output: lognormal(sessions.median_output * mean.output / sessions.mean_output, output_sigma)?,
            pause: lognormal(pause.median, pause.sigma)?,
            longest_pause: pause.longest,
            main: limit(mean.input * (sessions.streams - beside * SUBAGENT_PROMPT)),
            subagent,
            spread: lognormal(1.0, LIMIT_SIGMA)?,
            spawning: beside / (subagent_turns * f64::from(1 + LARGEST_GROUP) / 2.0),
            longest: f64::from(max_len.min(sessions.longest_input.saturating_mul(4))) * 0.9,
        })
    }

    pub fn session(&self, random: &mut StdRng) -> Conversation {
        self.conversation(self.main, self.spawning, random)
    }

    /// A run begins amid its conversations, and is likelier to begin amid a long one.
    pub fn first_session(&self, random: &mut StdRng) -> Conversation {
        self.conversation(self.main * (LIMIT_SIGMA * LIMIT_SIGMA).exp(), self.spawning, random)
    }

    fn conversation(&self, median_limit: f64, spawning: f64, random: &mut StdRng) -> Conversation {
        let limit = (median_limit * self.spread.sample(random)).min(self.longest);
        let (mut turns, mut context) = (Vec::new(), 0.0);
        while context < limit {
            let reused = context as u32;
            context = (context + self.new.sample(random).ceil()).min(self.longest);
            let group =
                if random.random::<f64>() < spawning { random.random_range(1..=LARGEST_GROUP) } else { 0 };
            turns.push(Turn {
                gap: self.pause.sample(random).min(self.longest_pause),
                input: (context as u32).max(1),
                reused,
                output: self.output.sample(random).ceil().min(self.longest) as u32,
                subagents: (0..group).map(|_| self.conversation(self.subagent, 0.0, random)).collect(),
            });
        }
        Conversation { turns }
    }
}
