//! Agent conversations drawn from a workload's distributions.
//!
//! A context grows by each turn's new tokens until it reaches a limit drawn for that conversation.
//! Every token is thus new exactly once.

use rand::distr::Distribution;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use statrs::distribution::{ContinuousCDF, LogNormal, Normal};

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
const TRIALS: usize = 8;
const TRIAL_CONVERSATIONS: u32 = 233;
const MOST_TURNS: usize = 2000;

pub struct Author {
    new: LogNormal,
    output: LogNormal,
    pause: LogNormal,
    longest_pause: f64,
    main: Kind,
    subagent: Kind,
    /// Chance that a main turn starts a group.
    spawning: f64,
    longest: f64,
}

/// The limits of one kind of conversation. They are dealt by the golden ratio rather than drawn, because a run
/// has few conversations and their lengths would otherwise decide its throughput.
#[derive(Clone, Copy)]
struct Kind {
    median: f64,
    position: f64,
}

impl Kind {
    fn next_limit(&mut self) -> f64 {
        self.position = (self.position + 0.618_033_988_749_895).fract();
        self.median
            * (LIMIT_SIGMA * Normal::standard().inverse_cdf(self.position.clamp(1e-4, 1.0 - 1e-4))).exp()
    }
}

fn lognormal(median: f64, sigma: f64) -> Result<LogNormal> {
    LogNormal::new(median.ln(), sigma.max(1e-6))
        .map_err(|cause| Error::new(format!("the workload cannot be drawn: {cause}")))
}

impl Author {
    /// `mean` is the turn that the formulas settled on: how deep a run gets into its traces is part of the load.
    pub fn new(
        sessions: &Sessions,
        lanes: u32,
        mean: &Request,
        max_len: u32,
        random: &mut StdRng,
    ) -> Result<Self> {
        let sigma = |mean: f64, median: f64| (2.0 * (mean / median).max(1.0).ln()).sqrt();
        let (pause, beside) = (Pause::of(sessions), sessions.streams - 1.0);
        let longer = sessions.mix(lanes).pause;
        let output_sigma = sigma(sessions.mean_output, sessions.median_output);
        let kind = |prompt: f64, position| Kind { median: 1.3 * prompt, position };
        let mut author = Self {
            new: lognormal(
                sessions.median_new_input,
                sigma(sessions.mean_new_input, sessions.median_new_input),
            )?,
            output: lognormal(sessions.median_output * mean.output / sessions.mean_output, output_sigma)?,
            pause: lognormal(pause.median * longer, pause.sigma)?,
            longest_pause: pause.longest * longer,
            main: kind(mean.input * (sessions.streams - beside * SUBAGENT_PROMPT), random.random()),
            subagent: kind(mean.input * SUBAGENT_PROMPT, random.random()),
            spawning: 0.0,
            longest: f64::from(max_len) * 0.95,
        };
        // The model's context cuts conversations short, so the limits that give the mean prompt are found by trial.
        for _ in 0..TRIALS {
            let ((main, _), (subagent, turns)) = (author.trial(author.main), author.trial(author.subagent));
            let correction = mean.input * sessions.streams / (main + beside * subagent);
            author.main.median *= correction;
            author.subagent.median *= correction;
            author.spawning = beside / (turns * f64::from(1 + LARGEST_GROUP) / 2.0);
        }
        Ok(author)
    }

    /// The mean prompt, and the mean number of turns.
    fn trial(&self, kind: Kind) -> (f64, f64) {
        let (mut kind, mut random) = (Kind { position: 0.0, ..kind }, StdRng::seed_from_u64(0));
        let prompts: Vec<u32> =
            (0..TRIAL_CONVERSATIONS).flat_map(|_| self.prompts(kind.next_limit(), &mut random)).collect();
        let turns = prompts.len() as f64;
        (prompts.into_iter().map(f64::from).sum::<f64>() / turns, turns / f64::from(TRIAL_CONVERSATIONS))
    }

    fn prompts(&self, limit: f64, random: &mut StdRng) -> Vec<u32> {
        let (mut prompts, mut context) = (Vec::new(), 0.0);
        while prompts.is_empty() || (context < limit.min(self.longest) && prompts.len() < MOST_TURNS) {
            context = (context + self.new.sample(random).ceil()).min(self.longest);
            prompts.push((context as u32).max(1));
        }
        prompts
    }

    pub fn session(&mut self, random: &mut StdRng) -> Conversation {
        let limit = self.main.next_limit();
        self.conversation(limit, self.spawning, random)
    }

    /// A run begins amid its conversations, and is likelier to begin amid a long one.
    pub fn first_session(&mut self, random: &mut StdRng) -> Conversation {
        let limit = self.main.next_limit() * (LIMIT_SIGMA * LIMIT_SIGMA).exp();
        self.conversation(limit, self.spawning, random)
    }

    fn conversation(&mut self, limit: f64, spawning: f64, random: &mut StdRng) -> Conversation {
        let mut turns: Vec<Turn> = Vec::new();
        for input in self.prompts(limit, random) {
            let group =
                if random.random::<f64>() < spawning { random.random_range(1..=LARGEST_GROUP) } else { 0 };
            let limits: Vec<f64> = (0..group).map(|_| self.subagent.next_limit()).collect();
            turns.push(Turn {
                gap: self.pause.sample(random).min(self.longest_pause),
                input,
                reused: turns.last().map_or(0, |turn| turn.input),
                output: self.output.sample(random).ceil().min(self.longest) as u32,
                subagents: limits.into_iter().map(|limit| self.conversation(limit, 0.0, random)).collect(),
            });
        }
        Conversation { turns }
    }
}
