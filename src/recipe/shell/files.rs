//! Redirections, and the files that a script sees: those it wrote, which stay in memory, and the tree's.

use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use brush_parser::ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};

use super::machine::{Flow, Machine};
use super::state::{Stream, first_unknown, text_of, unknown};
use crate::engine::Word;
use crate::source::yaml::{self, Node};
use crate::source::{File, Span};

/// Where the script believes the tree to be, and the folder that it starts in.
pub const ROOT: &str = "/workspace";
/// The contents of a larger file count as unknown.
const LARGEST_KNOWN_FILE: usize = 1 << 20;
const LONGEST_PATH: usize = 1001;

impl<'a> Machine<'a> {
    pub fn redirected(&mut self, redirects: &[&'a IoRedirect], body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let (mut input, mut sink) = (None, None);
        for redirect in redirects {
            match redirect {
                IoRedirect::HereDocument(None | Some(0), here) => {
                    let line = self.at.line;
                    self.go_to(here.here_end.loc.as_ref());
                    self.at.line = self.at.line.max(line).saturating_add(1);
                    input = Some(self.document(&here.doc.value, here.requires_expansion)?);
                    self.at.line = line;
                }
                IoRedirect::HereString(None | Some(0), word) => {
                    input = Some(vec![self.string(&word.value)?, self.word("\n")]);
                }
                IoRedirect::File(None | Some(0), Kind::Read, Target::Filename(path)) => {
                    let path = self.string(&path.value)?;
                    input = Some(self.contents(&path)?);
                }
                IoRedirect::File(None | Some(0), Kind::Read, Target::ProcessSubstitution(_, command)) => {
                    let (outcome, output) = self.capture(|m| m.subshell(|m| m.list(&command.list)));
                    outcome?;
                    input = Some(output);
                }
                IoRedirect::File(
                    None | Some(1),
                    kind @ (Kind::Write | Kind::Clobber | Kind::Append),
                    Target::Filename(path),
                ) => sink = Some((self.string(&path.value)?.text, matches!(kind, Kind::Append))),
                IoRedirect::OutputAndError(path, append) => {
                    sink = Some((self.string(&path.value)?.text, *append))
                }
                IoRedirect::File(None | Some(1), Kind::DuplicateOutput, _) => {
                    sink = Some(("/dev/null".into(), false))
                }
                _ => {}
            }
        }
        let outer = input.map(|input| self.state.input.replace(Rc::new(input)));
        let outcome = match sink {
            Some((path, append)) => {
                let (outcome, output) = self.capture(body);
                self.write(&path, output, append).and(outcome)
            }
            None => body(self),
        };
        if let Some(outer) = outer {
            self.state.input = outer;
        }
        outcome
    }

    /// Takes all of standard input.
    pub fn input(&mut self) -> Flow<Stream> {
        let input = match &mut self.state.input {
            Some(input) => Rc::unwrap_or_clone(mem::take(input)),
            None => vec![unknown(&"standard input".into(), &self.at)],
        };
        self.spend_on_words(&input)?;
        Ok(input)
    }

    pub fn write(&mut self, path: &str, stream: Stream, append: bool) -> Flow<()> {
        let path = self.absolute(path);
        if path.starts_with("/dev/") && !path.starts_with("/dev/shm/") {
            return Ok(());
        }
        let mut contents = if append { self.known_contents(&path).unwrap_or_default() } else { Vec::new() };
        contents.extend(stream);
        self.spend_on_words(&contents)?;
        self.spend(self.state.files.len() / 8)?;
        Rc::make_mut(&mut self.state.files).insert(path, Rc::new(contents));
        Ok(())
    }

    pub fn contents(&mut self, path: &Word) -> Flow<Stream> {
        let contents = self
            .known_contents(&path.text)
            .unwrap_or_else(|| vec![unknown(&format!("the host's `{:.80}`", path.text).into(), &self.at)]);
        self.spend_on_words(&contents)?;
        Ok(contents)
    }

    pub fn known_contents(&self, path: &str) -> Option<Stream> {
        if let Some(written) = self.state.files.get(&self.absolute(path)) {
            return Some(written.to_vec());
        }
        let file = self.tree_file(path).filter(|file| file.text.len() <= LARGEST_KNOWN_FILE)?;
        Some(
            (1..)
                .zip(file.text.split_inclusive('\n'))
                .map(|(n, line)| Word::new(line, &Span::new(&file, n)))
                .collect(),
        )
    }

    /// A file that can be sourced.
    pub fn script(&self, path: &str) -> Option<Arc<File>> {
        match self.state.files.get(&self.absolute(path)) {
            Some(written) => first_unknown(&**written).is_none().then(|| File::new(path, text_of(written))),
            None => self.tree_file(path),
        }
    }

    /// The root of a YAML file. One of the tree is parsed only once.
    pub fn yaml(&self, path: &str, file: &Arc<File>) -> Option<Node> {
        if self.state.files.contains_key(&self.absolute(path)) {
            return Some(yaml::parse(file).ok()?.root);
        }
        let root = &self.tree.yaml(&file.path).ok()?.root;
        // A copy, since a program may add keys to it.
        Some(root.as_map().map_or_else(|| root.clone(), |map| Node::from_map(map.clone(), &root.at)))
    }

    /// A path that leads to a script from the current folder.
    pub fn path_of(&self, file: &File) -> Word {
        let is_elsewhere = *self.state.folder != *ROOT && self.tree.exists(&file.path);
        if is_elsewhere { self.word(format!("{ROOT}/{}", file.path)) } else { self.word(&file.path) }
    }

    pub fn has_file(&self, path: &str) -> bool {
        let written = self.state.files.get(&self.absolute(path));
        written.map_or_else(|| self.tree_file(path).is_some(), |stream| first_unknown(&**stream).is_none())
    }

    pub fn is_on_host(&self, path: &str) -> bool {
        path.starts_with('/') && !path.starts_with(ROOT)
    }

    fn tree_file(&self, path: &str) -> Option<Arc<File>> {
        self.tree.read(self.absolute(path).strip_prefix(ROOT)?.strip_prefix('/')?).ok()
    }

    pub fn absolute(&self, path: &str) -> String {
        let folder = if path.starts_with('/') { "" } else { &*self.state.folder };
        let mut whole = String::with_capacity(folder.len() + path.len() + 2);
        for part in folder.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => whole.truncate(whole.rfind('/').unwrap_or(0)),
                name => whole.extend(["/", name]),
            }
        }
        let path = match whole.len() {
            0 => "/".into(),
            1..=LONGEST_PATH => whole,
            _ => whole.chars().take(LONGEST_PATH).collect(),
        };
        let mounted = self.state.mounts.iter().find_map(|(inside, outside)| {
            let below = path.strip_prefix(inside)?;
            (below.is_empty() || below.starts_with('/')).then(|| format!("{outside}{below}"))
        });
        mounted.unwrap_or(path)
    }
}
