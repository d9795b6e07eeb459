//! The closed loop of clients: who sends what, and when.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Options;
use super::conversations::Author;
use super::request::Request;
use crate::cost::forecast::Forecast;
use crate::deployment::{Load, REQUESTS_A_CLIENT, Workload};
use crate::error::Result;
use crate::results::{Conversation, Turn};

enum Source<'a> {
    Fixed { isl: u32, osl: u32, left: u32 },
    Drawn(Box<Author>),
    Recorded { traces: &'a [Conversation], next: usize },
}

/// A conversation in progress.
struct Speaker {
    turns: VecDeque<Turn>,
    /// When a lane's main conversation ends, the lane starts another.
    is_main: bool,
}

pub struct Clients<'a> {
    source: Source<'a>,
    random: StdRng,
    speakers: BTreeMap<usize, Speaker>,
    started: usize,
    /// Next turns by their time, in nanoseconds on a clock that runs `skipped` ahead.
    due: BTreeSet<(u64, usize)>,
    skipped: f64,
    idle_cap: f64,
    longest_gap: f64,
    max_len: u32,
    pub in_flight: u32,
}

impl<'a> Clients<'a> {
    pub fn new(load: &Load, forecast: &Forecast, max_len: u32, options: &Options<'a>) -> Result<Self> {
        // The load has a random stream of its own, so that a change of settings meets the same requests.
        let mut random = StdRng::seed_from_u64(options.seed.wrapping_mul(2));
        let (source, idle_cap, longest_gap) = match &load.workload {
            Workload::Fixed { isl, osl } => {
                (Source::Fixed { isl: *isl, osl: *osl, left: load.conc * REQUESTS_A_CLIENT }, 0.0, 0.0)
            }
            Workload::Agentic(sessions) => {
                let source = match options.traces {
                    [] => Source::Drawn(
                        Author::new(sessions, load.conc, &forecast.request, max_len, &mut random)?.into(),
                    ),
                    traces => Source::Recorded { traces, next: 0 },
                };
                // Drawn pauses are cut as they are drawn.
                let longest =
                    if options.traces.is_empty() { f64::INFINITY } else { sessions.longest_think_s };
                (source, sessions.idle_cap_s, longest)
            }
        };
        let (speakers, due) = Default::default();
        Ok(Self {
            source,
            random,
            speakers,
            started: 0,
            due,
            skipped: 0.0,
            idle_cap,
            longest_gap,
            max_len,
            in_flight: 0,
        })
    }

    /// Starts a lane part of the way through a conversation. Returns the prefixes that its warm-up leaves cached.
    pub fn warm_up(&mut self) -> Vec<(usize, u32)> {
        let (mut turns, share) = match &mut self.source {
            Source::Drawn(author) => {
                (author.first_session(&mut self.random).turns, self.random.random::<f64>())
            }
            _ => (self.next_session().turns, self.random.random_range(0.25..0.75)),
        };
        let past: Vec<Turn> = turns.drain(..(share * turns.len() as f64) as usize).collect();
        let mut live = vec![(turns, true)];
        // Subagents turn at about the main conversation's pace.
        for (turns_ago, turn) in past.into_iter().rev().enumerate() {
            live.extend(
                turn.subagents
                    .into_iter()
                    .map(|sub| (sub.turns.into_iter().skip(turns_ago).collect(), false)),
            );
        }
        let start = |(turns, is_main): (Vec<Turn>, bool)| {
            let cached = turns.first()?.reused.min(self.max_len);
            Some((self.start(Conversation { turns }, is_main, 0.0), cached))
        };
        live.into_iter().filter_map(start).filter(|(_, cached)| *cached > 0).collect()
    }

    fn next_session(&mut self) -> Conversation {
        match &mut self.source {
            Source::Fixed { left: 0, .. } => Conversation::default(),
            Source::Fixed { isl, osl, left } => {
                *left -= 1;
                let mut length = |nominal: u32| self.random.random_range((nominal - nominal / 5)..=nominal);
                Conversation {
                    turns: vec![Turn { input: length(*isl), output: length(*osl), ..Turn::default() }],
                }
            }
            Source::Drawn(author) => author.session(&mut self.random),
            Source::Recorded { traces, next } => {
                *next += 1;
                traces[(*next - 1) % traces.len()].clone()
            }
        }
    }

    fn start(&mut self, conversation: Conversation, is_main: bool, now: f64) -> usize {
        self.started += 1;
        self.schedule(self.started, Speaker { turns: conversation.turns.into(), is_main }, now);
        self.started
    }

    fn schedule(&mut self, id: usize, speaker: Speaker, now: f64) {
        if let Some(turn) = speaker.turns.front() {
            self.due
                .insert((((now + self.skipped + turn.gap.min(self.longest_gap)) * 1e9).ceil() as u64, id));
            self.speakers.insert(id, speaker);
        }
    }

    pub fn next_time(&self) -> Option<f64> {
        self.due.first().map(|(nanoseconds, _)| *nanoseconds as f64 / 1e9 - self.skipped)
    }

    pub fn send(&mut self, now: f64) -> Option<Request> {
        let (_, sender) = self.due.pop_first()?;
        let turn = self.speakers.get(&sender)?.turns.front()?;
        self.in_flight += 1;
        // A recorded turn that the server would refuse is cut to fit.
        let output = turn.output.clamp(1, (self.max_len / 2).max(1));
        let input = turn.input.min(self.max_len.saturating_sub(output)).max(1);
        Some(Request {
            sender,
            input,
            reused: turn.reused.min(input - 1),
            output,
            sent: now,
            ..Request::default()
        })
    }

    pub fn receive(&mut self, sender: usize, now: f64) {
        self.in_flight -= 1;
        let Some(mut speaker) = self.speakers.remove(&sender) else { return };
        for subagent in speaker.turns.pop_front().into_iter().flat_map(|turn| turn.subagents) {
            self.start(subagent, false, now);
        }
        if speaker.turns.is_empty() && speaker.is_main {
            let session = self.next_session();
            self.start(session, true, now);
        }
        self.schedule(sender, speaker, now);
        if let Some(next) = self.next_time().filter(|_| self.in_flight == 0) {
            self.skipped += (next - now - self.idle_cap).max(0.0);
        }
    }
}
