//! When the engines behind each model's and each stack's results were built.

use std::collections::BTreeMap;

use crate::catalog::{Day, Period, STACK, Trait, Traits};

pub fn periods<'a>(measured: impl Iterator<Item = Traits<'a>>) -> BTreeMap<String, Period> {
    let mut days: BTreeMap<String, Vec<Day>> = BTreeMap::new();
    for traits in measured {
        let Some(built) = traits.built else { continue };
        for level in [&[Trait::Model], STACK] {
            days.entry(traits.key(level)).or_default().push(built);
        }
    }
    let period = |(key, mut days): (String, Vec<Day>)| {
        days.sort_unstable();
        (key, Period { first: days[0], median: days[days.len() / 2], last: days[days.len() - 1] })
    };
    days.into_iter().map(period).collect()
}
