//! A copy of a master entry and its recipes, edited as text so that comments and order stay.

pub mod names;
mod relocate;
mod rows;
mod spread;
mod variants;

use std::sync::Arc;

use indexmap::IndexMap;

pub use relocate::Destination;

use super::checkout::Checkout;
use super::{Point, Target, master};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::source::blocks::{self, Lines};
use crate::source::{File, Span};

pub struct EntryCopy {
    pub key: String,
    /// The path of the master config that it is for. Until it is added, it is read as all of that file.
    pub master: String,
    pub entry: String,
    /// The texts of its own recipes, by path.
    pub files: IndexMap<String, String>,
    /// What the author should know about the files.
    pub remarks: Vec<String>,
    /// Earlier paths, each with the one that took its place.
    successors: Vec<(String, String)>,
    checkout: Target,
}

impl EntryCopy {
    /// Its points, in the checkout as it would be.
    pub fn points(&self, catalog: &Catalog) -> Result<Vec<Point>> {
        let (tree, _) = self.checkout.masters()?;
        for (path, text) in self.files.iter().chain([(&self.master, &self.entry)]) {
            tree.replace(&File::new(path, text))?;
        }
        master::points(&Checkout::open(&tree, None, catalog), std::slice::from_ref(&self.master), None)
    }

    /// Whether a file is the copy's own, which no other entry reads.
    pub fn owns(&self, path: &str) -> bool {
        path == self.master || self.files.contains_key(path)
    }

    /// Takes edited texts for its own files.
    pub fn update(&mut self, edited: Vec<Arc<File>>) {
        for file in edited {
            if file.path == self.master {
                self.entry.clone_from(&file.text);
            } else if let Some(text) = self.files.get_mut(&file.path) {
                text.clone_from(&file.text);
            }
        }
    }

    /// Where the text of a file is now. `None` if no point needs it any more.
    pub fn successor(&self, path: &str) -> Option<String> {
        let mut path = path;
        for (old, new) in &self.successors {
            if old == path && !self.owns(path) {
                path = new;
            }
        }
        self.owns(path).then(|| path.to_owned())
    }

    /// Gives a flag another name on one line. False if the line is not the copy's, or has the new name already.
    pub fn respell(&mut self, at: &Span, old: &str, new: &str) -> bool {
        let change = |lines: &mut Lines| {
            let line = lines.0.get_mut(at.line as usize - 1)?;
            let dashes = if line.contains(&format!("--{old}")) { "--" } else { "" };
            let changed = names::with_name(line, &format!("{dashes}{old}"), &format!("{dashes}{new}"));
            (changed != *line).then(|| *line = changed)
        };
        self.rewrite(&at.file.path, change).flatten().is_some()
    }

    /// Changes the lines of one of its recipes.
    fn rewrite<T>(&mut self, path: &str, change: impl FnOnce(&mut Lines) -> T) -> Option<T> {
        let text = self.files.get_mut(path)?;
        let mut lines = Lines::new(text);
        let answer = change(&mut lines);
        *text = lines.text();
        Some(answer)
    }

    /// Sets one of the entry's own keys.
    fn set(&mut self, key: &str, value: &str) {
        let mut lines = Lines::new(&self.entry);
        match lines.find(&[&self.key, key]) {
            Some(index) => {
                let old = &lines.0[index];
                let comment = old.find(" #").map_or("", |start| &old[start..]);
                let line = format!("{key}: {value}{comment}");
                lines.put(&[&self.key], &line);
            }
            None => {
                let at = lines.find(&[&self.key, "scenarios"]).unwrap_or(lines.0.len());
                let depth = lines.0.get(at).map_or(2, |line| blocks::indent(line));
                lines.0.insert(lines.comments_above(at), format!("{}{key}: {value}", " ".repeat(depth)));
            }
        }
        self.entry = lines.text();
    }
}
