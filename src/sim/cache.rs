//! Idle prefixes in one tier, evicted least recently used first.

use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, Debug)]
struct Entry {
    stamp: u64,
    tokens: u32,
    blocks: u32,
}

#[derive(Debug, Default)]
pub struct Lru {
    entries: HashMap<usize, Entry>,
    by_age: BTreeMap<u64, usize>,
    clock: u64,
    pub blocks: u64,
}

impl Lru {
    pub fn tokens(&self, owner: usize) -> u32 {
        self.entries.get(&owner).map_or(0, |entry| entry.tokens)
    }

    /// Removes a prefix, and returns its length.
    pub fn take(&mut self, owner: usize) -> u32 {
        let Some(entry) = self.entries.remove(&owner) else { return 0 };
        self.by_age.remove(&entry.stamp);
        self.blocks -= u64::from(entry.blocks);
        entry.tokens
    }

    /// A conversation's earlier prefix is part of its new one.
    pub fn put(&mut self, owner: usize, tokens: u32, blocks: u32) {
        self.take(owner);
        self.clock += 1;
        self.entries.insert(owner, Entry { stamp: self.clock, tokens, blocks });
        self.by_age.insert(self.clock, owner);
        self.blocks += u64::from(blocks);
    }

    /// Evicts down to `room`. A prefix loses its tail first, unless it is of no use without its last state.
    pub fn shrink_to(&mut self, room: u64, whole: bool) {
        while self.blocks > room {
            let Some((_, &owner)) = self.by_age.first_key_value() else { return };
            let excess = self.blocks - room;
            match self.entries.get_mut(&owner).filter(|entry| !whole && u64::from(entry.blocks) > excess) {
                Some(entry) => {
                    let kept = entry.blocks - excess as u32;
                    entry.tokens =
                        (u64::from(entry.tokens) * u64::from(kept) / u64::from(entry.blocks)) as u32;
                    (entry.blocks, self.blocks) = (kept, room);
                }
                None => drop(self.take(owner)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_prefix_goes_first_and_from_its_tail() {
        let mut lru = Lru::default();
        [(1, 400), (2, 400), (1, 800), (3, 400)]
            .into_iter()
            .for_each(|(owner, tokens)| lru.put(owner, tokens, tokens / 100));
        lru.shrink_to(10, false);
        assert_eq!(([1, 2, 3].map(|owner| lru.tokens(owner)), lru.blocks), ([600, 0, 400], 10));
        lru.shrink_to(9, true);
        assert_eq!(([1, 2, 3].map(|owner| lru.tokens(owner)), lru.blocks), ([0, 0, 400], 4));
    }
}
