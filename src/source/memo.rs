//! Values that are made once for each text, and that threads look up without taking a lock.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::RandomState;

const BRANCHES: usize = 16;

/// A tree that only grows. The digits of a text's hash lead to its place.
pub struct Memo<T> {
    root: Branches<T>,
    hasher: RandomState,
}

type Branches<T> = [OnceLock<Box<Known<T>>>; BRANCHES];

struct Known<T> {
    hash: u64,
    text: String,
    value: OnceLock<T>,
    next: Branches<T>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { root: Default::default(), hasher: RandomState::default() }
    }
}

impl<T> Memo<T> {
    /// Threads that want the same text wait for one `make`; the others go on.
    pub fn get(&self, text: &str, make: impl FnOnce() -> T) -> &T {
        let hash = self.hasher.hash_one(text);
        let new =
            || Box::new(Known { hash, text: text.into(), value: OnceLock::new(), next: Default::default() });
        let (mut branches, mut digits) = (&self.root, hash);
        loop {
            let known = branches[digits as usize % BRANCHES].get_or_init(new);
            if known.hash == hash && known.text == text {
                return known.value.get_or_init(make);
            }
            (branches, digits) = (&known.next, digits.rotate_right(BRANCHES.ilog2()));
        }
    }
}

#[test]
fn each_text_keeps_its_first_value() {
    let memo = Memo::default();
    for round in 0..2 {
        for number in 0..5000 {
            assert_eq!(*memo.get(&number.to_string(), || (round, number)), (0, number));
        }
    }
}
