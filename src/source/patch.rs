//! Edits to the lines of files, and writing them back with every other byte as it was.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use similar::{ChangeTag, DiffableStr, TextDiff};

use super::output::Batch;
use super::splice::Splice;
use super::{File, Span};
use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Patch(IndexMap<String, Edited>);

#[derive(Clone)]
struct Edited {
    found: Arc<File>,
    /// What the line numbers refer to: the file as it was last read.
    read: Arc<File>,
    lines: BTreeMap<u32, Line>,
}

#[derive(Clone)]
struct Line {
    /// `None` once it is removed.
    text: Option<String>,
    added_below: Vec<String>,
    /// The keys that were set on it or below it, with their values.
    made: Vec<(String, String)>,
}

impl std::fmt::Debug for Patch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}

impl Patch {
    /// Whether this key of this line is already edited.
    pub fn has(&self, splice: &Splice) -> bool {
        self.line(splice.at).is_some_and(|line| line.value_of(splice.key).is_some())
    }

    fn line(&self, at: &Span) -> Option<&Line> {
        self.0.get(&at.file.path).filter(|file| file.was_read_as(&at.file))?.lines.get(&at.line)
    }

    pub fn make(&mut self, splice: &Splice) -> std::result::Result<(), &'static str> {
        self.make_all(std::slice::from_ref(splice))
    }

    /// Makes all or none. A splice into a file that was read again, with the earlier edits in it, starts from that
    /// text.
    pub fn make_all(&mut self, splices: &[Splice]) -> std::result::Result<(), &'static str> {
        let mut changed = IndexMap::new();
        for splice in splices {
            let at = splice.at;
            let path = at.path().ok_or("it is not in a file")?;
            let so_far = || (at, self.line(at).cloned().unwrap_or_else(|| Line::unedited(at)));
            changed.entry((path, at.line)).or_insert_with(so_far).1.make(splice)?;
        }
        for (at, line) in changed.into_values() {
            let unedited =
                || Edited { found: Arc::clone(&at.file), read: Arc::clone(&at.file), lines: BTreeMap::new() };
            let file = self.0.entry(at.file.path.clone()).or_insert_with(unedited);
            if !file.was_read_as(&at.file) {
                (file.read, file.lines) = (Arc::clone(&at.file), BTreeMap::new());
            }
            file.lines.insert(at.line, line);
        }
        Ok(())
    }

    /// Each edited line of the text that was last read, with the lines that take its place.
    pub fn lines(&self) -> impl Iterator<Item = (&Arc<File>, u32, Vec<&str>)> {
        self.0
            .values()
            .flat_map(|file| file.lines.iter().map(|(number, line)| (&file.read, *number, line.texts())))
    }

    pub fn edited(&self) -> Vec<Arc<File>> {
        self.0.values().map(Edited::file).collect()
    }

    /// As found, and as edited.
    pub fn files(&self) -> Vec<(Arc<File>, Arc<File>)> {
        self.0.values().map(|file| (Arc::clone(&file.found), file.file())).collect()
    }

    /// The edited files below `root`, each in the form in which it was saved.
    pub fn batch(&self, root: &Path) -> Result<Batch> {
        let mut batch = Batch::default();
        for (found, edited) in self.files() {
            let failure = |cause: io::Error| Error::new(format!("cannot edit `{}`: {cause}", found.path));
            let (path, text) = on_disk(root, &found, &edited).map_err(failure)?;
            batch.put(path, text.into_bytes())?;
        }
        Ok(batch)
    }
}

impl Line {
    fn unedited(at: &Span) -> Self {
        Self { text: Some(at.source_line().into()), added_below: Vec::new(), made: Vec::new() }
    }

    fn value_of(&self, key: &str) -> Option<&str> {
        self.made.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    fn make(&mut self, splice: &Splice) -> std::result::Result<(), &'static str> {
        match self.value_of(splice.key) {
            Some(value) if value == splice.value => return Ok(()),
            Some(_) => return Err("another point needs another value on that line"),
            None => {}
        }
        if splice.old.is_some() {
            self.text = splice.replaced(self.text.as_deref().ok_or("its line is removed")?)?;
        } else {
            self.added_below.push(splice.added(splice.at.source_line())?);
        }
        self.made.push((splice.key.into(), splice.value.into()));
        Ok(())
    }

    fn texts(&self) -> Vec<&str> {
        self.text.iter().chain(&self.added_below).map(String::as_str).collect()
    }
}

impl Edited {
    fn was_read_as(&self, file: &Arc<File>) -> bool {
        Arc::ptr_eq(&self.read, file) || self.read.text == file.text
    }

    fn file(&self) -> Arc<File> {
        let lines = (1..).zip(self.read.text.split('\n'));
        let lines: Vec<&str> =
            lines.flat_map(|(n, line)| self.lines.get(&n).map_or(vec![line], Line::texts)).collect();
        File::new(&self.found.path, lines.join("\n"))
    }
}

/// The file's path without links, so that a link to it stays a link, and the text that it is to get.
fn on_disk(root: &Path, found: &File, edited: &File) -> io::Result<(PathBuf, String)> {
    let path = root.join(&found.path).canonicalize()?;
    // Only a lone recipe has no root of its own: its path is the one that was typed.
    if root.is_absolute() && !path.starts_with(root.canonicalize()?) {
        return Err(io::Error::other("it leads outside the target"));
    }
    let saved = String::from_utf8(fs::read(&path)?)
        .map_err(|_| io::Error::other("it is not UTF-8; save it as that, or use `--diff`"))?;
    let text = as_saved(&saved, &found.text, &edited.text);
    Ok((path, text.ok_or_else(|| io::Error::other("it changed meanwhile"))?))
}

/// The edited text with the byte order mark and the line ends of the saved one. `None` if that is not `found`.
fn as_saved(saved: &str, found: &str, edited: &str) -> Option<String> {
    let body = saved.strip_prefix('\u{feff}').unwrap_or(saved);
    if super::with_newlines(body) != found {
        return None;
    }
    let lines = body.tokenize_lines();
    let end_of = |index: usize| {
        let line = lines.get(index)?;
        ["\r\n", "\n", "\r"].into_iter().find(|end| line.ends_with(end))
    };
    let (mut text, mut end) = (saved.strip_suffix(body)?.to_owned(), end_of(0).unwrap_or("\n"));
    for change in TextDiff::from_lines(found, edited).iter_all_changes() {
        // A new line ends like the one that it replaces or follows.
        end = change.old_index().and_then(end_of).unwrap_or(end);
        match change.tag() {
            ChangeTag::Equal => text += lines.get(change.old_index()?)?,
            ChangeTag::Insert => text += &change.value().replace('\n', end),
            ChangeTag::Delete => {}
        }
    }
    Some(text)
}

#[test]
fn a_file_keeps_its_byte_order_mark_and_its_line_ends() {
    let saved = "\u{feff}a: 1\nb: 2\r\nc: 3\r";
    let edited = as_saved(saved, "a: 1\nb: 2\nc: 3\n", "a: 1\nb: 4\nnew: 5\nc: 3\n");
    assert_eq!(edited.as_deref(), Some("\u{feff}a: 1\nb: 4\r\nnew: 5\r\nc: 3\r"));
    assert_eq!(as_saved(saved, "a: 9\n", "a: 8\n"), None);
}
