//! Every entry of a checkout's master configs, so that those which were asked for can be held against the rest.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::checkout::Checkout;
use super::{Point, master};
use crate::source::yaml::{Document, Entry};

pub struct Entries<'a> {
    /// In the order of the files.
    pub all: Vec<Listed<'a>>,
    /// Whether every master config could be read.
    pub is_whole: bool,
}

pub struct Listed<'a> {
    pub key: &'a str,
    pub entry: &'a Entry,
    /// Its place among the points that were asked for. Empty if it has none there.
    pub read: Range<usize>,
    sample: OnceLock<Vec<Point>>,
}

impl<'a> Entries<'a> {
    pub fn new(masters: &'a [Arc<Document>], is_whole: bool, points: &[Point]) -> Self {
        let place = |entry: &'a Entry, key: &'a str| (entry.key_at.file.path.as_str(), key);
        let mut ranges: HashMap<(&str, &str), Range<usize>> = HashMap::new();
        for (index, point) in points.iter().enumerate() {
            let (Some(at), Some(key)) = (&point.entry_at, &point.id.config) else { continue };
            ranges.entry((&at.file.path, key)).or_insert(index..index).end = index + 1;
        }
        let entries = masters.iter().filter_map(|master| master.root.as_map()).flatten();
        let listed = entries.map(|(key, entry)| Listed {
            key,
            entry,
            read: ranges.get(&place(entry, key)).cloned().unwrap_or_default(),
            sample: OnceLock::new(),
        });
        Self { all: listed.collect(), is_whole }
    }
}

impl Listed<'_> {
    /// Its points among those that were asked for, or else the first of each row.
    pub fn points<'s>(&'s self, checkout: &Checkout, asked: &'s [Point]) -> &'s [Point] {
        if self.read.is_empty() {
            return self.sample.get_or_init(|| master::first_points(checkout, self.key, self.entry));
        }
        asked.get(self.read.clone()).unwrap_or_default()
    }
}
