//! From a list that interleaves several contexts to one conversation with its subagents.

use super::{Entry, Request, subagents};
use crate::results::{Conversation, Turn};

/// A request is compared with this many of the most recently used chains.
const OPEN_CHAINS: usize = 64;
/// Times may be rounded to whole seconds.
const ROUNDING: f64 = 1.0;

/// Requests of one context, in order of time.
type Chain<'a> = Vec<&'a Request>;

/// A conversation, and the time of its first request.
type Started = (f64, Conversation);

/// `None` when the list has no request outside its subagents.
pub(super) fn conversation(entries: &[Entry], block_size: u32) -> Option<Conversation> {
    requests(entries).next()?;
    let builder = Builder { block_size, relative: has_relative_times(entries) };
    builder.conversations(entries, 0.0).pop().map(|(_, conversation)| conversation)
}

fn requests(entries: &[Entry]) -> impl Iterator<Item = &Request> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Request(request) => Some(request),
        Entry::Subagent { .. } => None,
    })
}

/// On an absolute clock, no request would come before its subagent's start.
fn has_relative_times(entries: &[Entry]) -> bool {
    subagents(entries).any(|(start, nested)| {
        requests(nested).any(|request| request.start + ROUNDING < start) || has_relative_times(nested)
    })
}

fn shared_blocks(a: &Request, b: &Request) -> usize {
    a.hashes.iter().zip(&b.hashes).take_while(|(a, b)| a == b).count()
}

fn end(request: &Request) -> f64 {
    request.start + request.duration
}

/// A request joins the chain whose last prompt it shares most of, if that is over half of that prompt.
fn chains(entries: &[Entry]) -> Vec<Chain<'_>> {
    let mut requests: Vec<&Request> = requests(entries).collect();
    requests.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut chains: Vec<(usize, Chain)> = Vec::new();
    for request in requests {
        let open = chains.iter().enumerate().skip(chains.len().saturating_sub(OPEN_CHAINS));
        let continued = open.filter_map(|(index, (_, chain))| {
            let last = chain.last()?;
            let shared = shared_blocks(last, request);
            (2 * shared > last.hashes.len()).then_some((shared, index))
        });
        let (number, mut chain) = match continued.max() {
            Some((_, index)) => chains.remove(index),
            None => (chains.len(), Vec::new()),
        };
        chain.push(request);
        chains.push((number, chain));
    }
    chains.sort_by_key(|(number, _)| *number);
    chains.into_iter().map(|(_, chain)| chain).collect()
}

struct Builder {
    block_size: u32,
    relative: bool,
}

impl Builder {
    /// One conversation, unless the list has only subagents. Its times count from `origin`.
    fn conversations(&self, entries: &[Entry], origin: f64) -> Vec<Started> {
        let (mut main, mut sides): (Chain, Vec<Started>) = Default::default();
        for chain in chains(entries) {
            let Some(first) = chain.first() else { continue };
            // A context that begins after the main one's last request replaces it, as after a compaction.
            if main.last().is_none_or(|last| first.start + ROUNDING >= end(last) && first.start >= last.start)
            {
                main.extend(chain);
            } else {
                sides.push((origin + first.start, self.turns(&chain)));
            }
        }
        for (start, nested) in subagents(entries) {
            sides.extend(self.conversations(nested, if self.relative { origin + start } else { 0.0 }));
        }
        let Some(first) = main.first() else { return sides };
        sides.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut conversation = self.turns(&main);
        for (start, mut side) in sides {
            let index = main.partition_point(|request| origin + request.start <= start).saturating_sub(1);
            if let Some((parent, turn)) = main.get(index).zip(conversation.turns.get_mut(index)) {
                if let Some(opening) = side.turns.first_mut() {
                    opening.gap = (start - origin - end(parent)).max(0.0);
                }
                turn.subagents.push(side);
            }
        }
        vec![(origin + first.start, conversation)]
    }

    fn turns(&self, chain: &[&Request]) -> Conversation {
        let earlier = std::iter::once(None).chain(chain.iter().map(Some));
        let turn = |(request, previous): (&&Request, Option<&&Request>)| Turn {
            gap: previous.map_or(0.0, |previous| (request.start - end(previous)).max(0.0)),
            input: request.input,
            reused: previous.map_or(0, |previous| {
                let blocks = u32::try_from(shared_blocks(previous, request)).unwrap_or(u32::MAX);
                blocks.saturating_mul(self.block_size).min(request.input).min(previous.input)
            }),
            output: request.output,
            subagents: Vec::new(),
        };
        Conversation { turns: chain.iter().zip(earlier).map(turn).collect() }
    }
}
