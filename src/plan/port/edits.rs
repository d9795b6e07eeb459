//! What points ask of the lines that they read, and the files that result.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::deployment::Role;
use crate::recipe::Line;
use crate::source::{File, splice};

#[derive(Clone, PartialEq)]
pub enum Value {
    Text(String),
    /// With the unit that follows the number.
    AtMost(f64, &'static str),
    /// A list of sizes is cut after the first that reaches this.
    AtLeast(u32),
}

pub struct Wish {
    pub line: Line,
    pub role: Option<Role>,
    pub value: Value,
    /// `None` when this point is content, and only bounds what others may ask.
    pub reason: Option<String>,
    /// The setting is at its default, and gets a new line below that of this key.
    pub below: Option<&'static str>,
}

impl Wish {
    pub fn new(line: Line, role: Option<Role>, value: Value, reason: Option<String>) -> Self {
        Self { line, role, value, reason, below: None }
    }
}

pub struct Change {
    pub file: String,
    pub role: Option<Role>,
    pub setting: String,
    /// `None` for a default.
    pub from: Option<String>,
    pub to: String,
    pub reason: String,
}

#[derive(Default)]
pub struct Edits {
    /// By path: as found, and as edited.
    pub files: IndexMap<String, (Arc<File>, Arc<File>)>,
    pub changes: Vec<Change>,
    pub unported: IndexSet<String>,
}

impl Value {
    fn suiting(self, other: Self) -> Self {
        match (self, other) {
            (Self::AtMost(a, unit), Self::AtMost(b, _)) => Self::AtMost(a.min(b), unit),
            (Self::AtLeast(a), Self::AtLeast(b)) => Self::AtLeast(a.max(b)),
            (first, _) => first,
        }
    }

    fn replacing(&self, old: &str) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::AtMost(number, unit) => format!("{number}{unit}"),
            Self::AtLeast(least) if old.contains(['[', ',', ' ']) => {
                let sizes = old.split(['[', ']', ',', ' ']).filter_map(|size| size.parse::<u32>().ok());
                let top = sizes.clone().filter(|size| size >= least).min().unwrap_or(u32::MAX);
                let kept: Vec<String> =
                    sizes.filter(|size| *size <= top).map(|size| size.to_string()).collect();
                let list =
                    kept.join([", ", ",", " "].into_iter().find(|gap| old.contains(gap)).unwrap_or(","));
                if old.starts_with('[') { format!("[{list}]") } else { list }
            }
            Self::AtLeast(least) => least.to_string(),
        }
    }
}

impl Edits {
    pub fn edited(&self) -> Vec<Arc<File>> {
        self.files.values().map(|(_, edited)| Arc::clone(edited)).collect()
    }

    /// Gives each line the value that suits all its points. Returns whether any text changed.
    pub fn grant(&mut self, wishes: Vec<Wish>) -> bool {
        let mut lines: IndexMap<(String, String), Wish> = IndexMap::new();
        for wish in wishes {
            let place = (wish.line.at.to_string(), wish.line.key.clone());
            if let Some(shared) = lines.get_mut(&place) {
                shared.value = shared.value.clone().suiting(wish.value);
                shared.role = shared.role.filter(|role| Some(*role) == wish.role);
                shared.reason = shared.reason.take().or(wish.reason);
            } else {
                lines.insert(place, wish);
            }
        }
        // From the bottom, so that a new line moves none that is still to be edited.
        lines.sort_by_cached_key(|_, wish| Reverse(wish.line.at.line));
        let before = self.changes.len();
        for wish in lines.values().filter(|wish| wish.reason.is_some()) {
            if let Err(why) = self.write(wish) {
                let (Line { key, at }, value) = (&wish.line, wish.value.replacing(""));
                self.unported.insert(format!("{at}: set {key} to {value} by hand; {why}"));
            }
        }
        self.changes.get_mut(before..).unwrap_or_default().reverse();
        self.changes.len() > before
    }

    fn write(&mut self, wish: &Wish) -> Result<(), &'static str> {
        let Line { key, at } = &wish.line;
        let path = &at.file.path;
        let (found, current) = self.files.get(path).cloned().unwrap_or((at.file.clone(), at.file.clone()));
        let mut lines: Vec<String> = current.text.split('\n').map(String::from).collect();
        let line = lines.get_mut(at.line.saturating_sub(1) as usize).ok_or("its line was not found")?;
        let (from, to) = if let Some(sibling) = wish.below {
            let indent = splice::indentation(line, sibling).filter(|_| !key.contains('.'));
            let to = wish.value.replacing("");
            *line = format!("{line}\n{}{key}: {to}", indent.ok_or("it is left at its default")?);
            (None, to)
        } else {
            let range = splice::locate(line, key)?;
            let from = line.get(range.clone()).unwrap_or_default().to_owned();
            let to = wish.value.replacing(&from);
            if to == from {
                return Ok(());
            }
            line.replace_range(range, &to);
            (Some(from), to)
        };
        self.files.insert(path.clone(), (found, File::new(path, lines.join("\n"))));
        let (file, setting, reason) = (path.clone(), key.clone(), wish.reason.clone().unwrap_or_default());
        self.changes.push(Change { file, role: wish.role, setting, from, to, reason });
        Ok(())
    }
}
