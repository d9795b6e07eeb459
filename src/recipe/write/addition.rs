//! What a pull request adds to a checkout: new files, and text at the end of existing ones.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::json;
use similar::TextDiff;

use crate::catalog::Vendor;
use crate::error::{Error, Result};
use crate::recipe::Target;
use crate::recipe::checkout::{CHANGELOG, CONFIG_FOLDERS, PROJECT_FOLDER};
use crate::source::output::Batch;
use crate::source::{File, Tree, yaml};

/// The validator takes this until the pull request has a number.
const PR_LINK: &str = "https://github.com/SemiAnalysisAI/InferenceX/pull/XXX";

/// Paths start from the checkout's root, as those of spans do. It is on disk only once its batch is written.
pub struct Addition {
    root: PathBuf,
    /// The checkout as it was found.
    pub tree: Tree,
    /// The folder that holds `configs` and `benchmarks`; empty for the root.
    pub home: &'static str,
    /// The keys of the added entries.
    pub configs: Vec<String>,
    /// What the author should know about the files themselves.
    pub remarks: Vec<String>,
    files: IndexMap<String, Grown>,
    /// What reads the checkout, where that is not just its folder.
    source: Option<Target>,
}

/// A file as it is saved, with its byte order mark and its line ends.
struct Grown {
    before: Option<String>,
    after: String,
}

impl Addition {
    pub fn open(checkout: &Path) -> Result<Self> {
        if !checkout.is_dir() {
            return Err(Error::new(format!("`{}` is not a folder", checkout.display())));
        }
        let mut root = Target { path: checkout.into(), ..Target::default() }.folder()?;
        if root.ends_with(PROJECT_FOLDER) {
            root.pop();
        }
        let tree = Tree::folder(&root)?;
        let home = if tree.exists(PROJECT_FOLDER) { PROJECT_FOLDER } else { "" };
        let addition = Self {
            root,
            tree,
            home,
            configs: Vec::new(),
            remarks: Vec::new(),
            files: IndexMap::new(),
            source: None,
        };
        if addition.masters().is_empty() {
            return Err(Error::new(format!(
                "`{}` has no master config (`configs/*-master.yaml`); `--out` writes to a new folder",
                checkout.display()
            )));
        }
        Ok(addition)
    }

    /// For the files that a target reads below `root`, which may be those of a git revision.
    pub fn beside(target: &Target, root: &Path) -> Result<Self> {
        let tree = target.tree(root)?;
        let home = if tree.exists(PROJECT_FOLDER) { PROJECT_FOLDER } else { "" };
        let (configs, remarks, files) = Default::default();
        Ok(Self { root: root.into(), tree, home, configs, remarks, files, source: Some(target.clone()) })
    }

    fn is_revision(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.rev.is_some())
    }

    /// The path of what lies beside `configs`, such as `benchmarks/single_node`.
    pub fn at_home(&self, path: &str) -> String {
        if self.home.is_empty() { path.into() } else { format!("{}/{path}", self.home) }
    }

    pub fn masters(&self) -> Vec<String> {
        let paths = CONFIG_FOLDERS.iter().flat_map(|folder| self.tree.list(&self.at_home(folder)));
        paths.filter(|path| path.ends_with("master.yaml") || path.ends_with("master.yml")).collect()
    }

    /// The master config of a vendor's entries, which is beside the others if it is not there yet.
    pub fn master_of(&self, vendor: Vendor) -> String {
        let (masters, name) = (self.masters(), super::master_name(vendor));
        let own = masters.iter().find(|path| path.replace(".yml", ".yaml").ends_with(&format!("/{name}")));
        let folder = masters.first().and_then(|path| path.rsplit_once('/')).map_or("configs", |it| it.0);
        own.cloned().unwrap_or_else(|| format!("{folder}/{name}"))
    }

    /// `wanted`, or that with `-2`, `-3` and so on if an entry has it.
    pub fn free_key(&self, wanted: &str) -> String {
        first_free(wanted, "", |key| self.has_key(key))
    }

    pub(super) fn has_key(&self, key: &str) -> bool {
        let holds =
            |path: &String| self.tree.mapping(path).is_ok_and(|master| master.root.get(key).is_some());
        self.configs.iter().any(|added| added == key) || self.masters().iter().any(holds)
    }

    /// `wanted`, or that with `-2`, `-3` and so on before its extension if a file has it.
    pub fn free_recipe_path(&self, wanted: &str) -> String {
        let dot = wanted.rfind('.').filter(|dot| !wanted[*dot..].contains('/')).unwrap_or(wanted.len());
        first_free(&wanted[..dot], &wanted[dot..], |path| self.is_taken(path))
    }

    pub(super) fn is_taken(&self, path: &str) -> bool {
        self.files.contains_key(path) || self.is_there(path)
    }

    fn is_there(&self, path: &str) -> bool {
        if self.is_revision() {
            self.tree.exists(path)
        } else {
            self.root.join(path).symlink_metadata().is_ok()
        }
    }

    pub fn add_file(&mut self, path: &str, text: &str) -> Result<()> {
        let path = Tree::join("", path)?;
        if self.is_taken(&path) {
            return Err(Error::new(format!("`{path}` exists, and is not replaced")));
        }
        self.files.insert(path, Grown { before: None, after: text.into() });
        Ok(())
    }

    /// `text` is the whole entry, from its comments and its `key:` line on.
    pub fn add_entry(&mut self, master: &str, key: &str, text: &str) -> Result<()> {
        if self.has_key(key) {
            return Err(Error::new(format!("the checkout has an entry `{key}` already")));
        }
        let grown = self.append(master, text)?;
        let document = yaml::parse(&grown).map_err(|_| cannot_grow(master))?;
        document.root.get(key).ok_or_else(|| cannot_grow(master))?;
        self.configs.push(key.into());
        Ok(())
    }

    /// `scenarios` are such as `agentic-coding`; none runs them all. Each line of `description` is a sentence.
    pub fn add_changelog(
        &mut self,
        keys: &[String],
        scenarios: &[&str],
        description: &[String],
    ) -> Result<()> {
        let known = [self.at_home(CHANGELOG), CHANGELOG.into()].into_iter().find(|it| self.tree.exists(it));
        let path = known.unwrap_or_else(|| self.at_home(CHANGELOG));
        // An older validator refuses a key that it does not know.
        let has_scenarios =
            !self.home.is_empty() || self.tree.read(&path).is_ok_and(|it| it.text.contains("scenario-type:"));
        let list = |items: Vec<String>| items.iter().flat_map(|it| ["    - ", it, "\n"]).collect::<String>();
        let keys = keys.iter().map(|key| Ok(super::yaml::text(&json!(key))?.trim_end().into()));
        let mut text = format!("- config-keys:\n{}", list(keys.collect::<Result<_>>()?));
        if has_scenarios && !scenarios.is_empty() {
            text +=
                &format!("  scenario-type:\n{}", list(scenarios.iter().map(|it| it.to_string()).collect()));
        }
        let sentences = description.iter().map(|line| json!(line).to_string()).collect();
        text += &format!("  description:\n{}  pr-link: {PR_LINK}\n", list(sentences));
        let document = yaml::parse(&self.append(&path, &text)?).map_err(|_| cannot_grow(&path))?;
        document.root.as_list().map(drop).ok_or_else(|| cannot_grow(&path))
    }

    /// Adds text after one empty line, with the file's own line ends, and gives the whole as it will be read.
    fn append(&mut self, path: &str, text: &str) -> Result<Arc<File>> {
        let before = self.saved(path)?;
        if before.is_none() && !self.files.contains_key(path) {
            self.remarks.push(format!(
                "`{path}` was not in the checkout and is new; if the repository has one, move this text to its end"
            ));
        }
        let after = before.clone().unwrap_or_default();
        let file = self.files.entry(path.into()).or_insert(Grown { before, after });
        let found = as_read(&file.after);
        let mut gap = "";
        if !found.is_empty() && !found.ends_with('\n') {
            gap = "\n\n";
            self.remarks.push(format!("`{path}` lacked its final newline, which was added"));
        } else if !found.is_empty() && !found.ends_with("\n\n") {
            gap = "\n";
        }
        let end = ["\r\n", "\n", "\r"].into_iter().find(|end| file.after.contains(end)).unwrap_or("\n");
        if end == "\r\n" && path.ends_with(CHANGELOG) {
            self.remarks.push(format!("`{path}` has CRLF line ends, which were kept; commit it with LF"));
        }
        file.after += &format!("{gap}{}\n", text.trim_matches('\n')).replace('\n', end);
        Ok(File::new(path, as_read(&file.after)))
    }

    fn saved(&self, path: &str) -> Result<Option<String>> {
        if !self.is_there(path) {
            return Ok(None);
        }
        if self.is_revision() {
            return Ok(Some(self.tree.read(path)?.text.clone()));
        }
        // The tree refuses a link that leads outside, and the parser names a fault that was there before.
        self.tree.yaml(path)?;
        let failure = |cause: &dyn Display| Error::new(format!("cannot add to `{path}`: {cause}"));
        let bytes = std::fs::read(self.root.join(path)).map_err(|cause| failure(&cause))?;
        String::from_utf8(bytes).map(Some).map_err(|_| failure(&"it is not UTF-8"))
    }

    /// The changed and the new files, as they will be read.
    pub fn files(&self) -> Vec<Arc<File>> {
        self.files.iter().map(|(path, file)| File::new(path, as_read(&file.after))).collect()
    }

    /// The added entries, in the checkout as it will be.
    pub fn target(&self) -> Target {
        let config = Some(self.configs.join(","));
        let source = self.source.clone().unwrap_or(Target { path: self.root.clone(), ..Target::default() });
        Target { config, replaced: self.files(), ..source }
    }

    /// In the form that `git apply` takes.
    pub fn diff(&self) -> String {
        let diffs = self.files.iter().map(|(path, Grown { before, after })| {
            let path = path.replace(char::is_control, "?");
            let old = if before.is_some() { format!("a/{path}") } else { "/dev/null".into() };
            let diff = TextDiff::from_lines(before.as_deref().unwrap_or_default(), after.as_str());
            diff.unified_diff().header(&old, &format!("b/{path}")).to_string()
        });
        diffs.collect()
    }

    pub fn add_to(&self, batch: &mut Batch) -> Result<()> {
        let mut files = Vec::new();
        for (path, Grown { before, after }) in &self.files {
            if self.saved(path)? != *before {
                return Err(Error::new(format!("`{path}` changed meanwhile, so nothing was written")));
            }
            // A link inside the checkout stays a link.
            let real = self.root.join(path).canonicalize().ok();
            let name = real.as_ref().and_then(|real| real.strip_prefix(&self.root).ok()?.to_str());
            files.push((name.unwrap_or(path).to_owned(), after.clone().into_bytes()));
            let nearest = self.root.join(path).ancestors().find_map(|part| part.canonicalize().ok());
            if path.split('/').any(|part| part == ".git")
                || nearest.is_some_and(|real| real.starts_with(self.root.join(".git")))
            {
                return Err(Error::new(format!(
                    "`{path}` leads into git's own folder, so nothing was written"
                )));
            }
        }
        batch.add(&self.root, &files, true)
    }
}

pub(super) fn first_free(stem: &str, end: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut name, mut number) = (format!("{stem}{end}"), 1);
    while is_taken(&name) {
        number += 1;
        name = format!("{stem}-{number}{end}");
    }
    name
}

fn as_read(saved: &str) -> String {
    crate::source::with_newlines(saved.trim_start_matches('\u{feff}'))
}

fn cannot_grow(path: &str) -> Error {
    Error::new(format!("`{path}` would not be valid YAML with an entry added at its end"))
}
