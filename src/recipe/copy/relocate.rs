//! Makes the copy: a new key, the new cluster, and recipes in the places that its GPU gives them.

use indexmap::{IndexMap, IndexSet};
use regex_lite::Regex;
use serde_json::json;

use super::{EntryCopy, names};
use crate::catalog::{Catalog, Cluster};
use crate::error::{Error, Result};
use crate::recipe::Point;
use crate::recipe::write::{Addition, yaml as written};
use crate::source::blocks::{self, Lines};
use crate::source::yaml::{self, Node};
use crate::source::{File, Span, Tree, splice};

const REFERENCE: &str = r#"(?:srt-recipe["']?:\s*["']?|CONFIG_FILE=)([^\s"':,}\]]+)"#;
const ANCHOR: &str = r"[:-] +[&*]\w";

pub struct Destination<'a> {
    pub checkout: &'a Addition,
    pub master: String,
    pub cluster: &'a Cluster,
    pub runner: String,
    /// The GPU that the entry leaves.
    pub from: &'a str,
    /// Another image than the entry's.
    pub image: Option<&'a str>,
}

/// The folder that an entry's references start from.
pub(super) fn folder(checkout: &Addition, multinode: bool, dir: &str) -> String {
    let kind = if multinode { "multi_node" } else { "single_node" };
    checkout.at_home(&format!("benchmarks/{kind}/srt-slurm-recipes/{dir}"))
}

impl EntryCopy {
    /// `source` holds the points of one entry, and `tree` their files.
    pub fn new(source: &[Point], tree: &Tree, to: &Destination, catalog: &Catalog) -> Result<Self> {
        let first = source.first().ok_or_else(|| Error::new("the sweep has no points"))?;
        let (old_key, at) = (first.id.config.as_deref().unwrap_or_default(), &first.at);
        let entry = yaml::parse(&at.file)?.root.require(old_key)?.clone();
        let key = to.checkout.free_key(&names::for_gpu(old_key, to.from, &to.cluster.gpu));
        let mut copy = Self {
            entry: entry_text(first.entry_at.as_ref().unwrap_or(at), &entry, &key)?,
            key,
            master: to.master.clone(),
            files: IndexMap::new(),
            remarks: Vec::new(),
            successors: Vec::new(),
            checkout: to.checkout.target(),
        };
        copy.set("runner", &to.runner);
        if !copy.copy_recipes(&entry, source, tree, to)? {
            copy.copy_scripts(source, tree, to, catalog)?;
        }
        if let Some(image) = to.image {
            copy.set("image", image);
            let old = first.image.as_deref().unwrap_or_default();
            copy.files.values_mut().for_each(|text| *text = names::with_name(text, old, image));
        }
        let heading = format!("Ported from {old_key}. Comments may describe that entry.");
        let heading = written::comment(&heading);
        for text in copy.files.values_mut() {
            let start = if text.starts_with("#!") { text.find('\n').map_or(0, |end| end + 1) } else { 0 };
            text.insert_str(start, &heading);
        }
        copy.entry.insert_str(0, &heading);
        Ok(copy)
    }

    /// False if the entry names no recipe.
    fn copy_recipes(
        &mut self,
        entry: &Node,
        source: &[Point],
        tree: &Tree,
        to: &Destination,
    ) -> Result<bool> {
        let (from, gpu) = (to.from, to.cluster.gpu.as_str());
        let pattern = Regex::new(REFERENCE).map_err(|cause| Error::new(cause.to_string()))?;
        let code = self.entry.lines().filter(|line| !blocks::is_comment(line));
        let references: IndexSet<String> =
            code.flat_map(|line| pattern.captures_iter(line)).map(|found| found[1].to_owned()).collect();
        let multinode = entry.optional("multinode", Node::switch)?.unwrap_or(false);
        let dir = entry.optional("srt-recipe-dir", Node::text)?;
        let new_dir = dir.as_ref().map(|dir| names::for_gpu(dir.trim_end_matches('/'), from, gpu));
        let place = |dir: &Option<String>, reference: &str| match (dir, reference.strip_prefix("recipes/")) {
            (Some(dir), _) => Tree::join(&folder(to.checkout, multinode, dir), reference),
            (None, Some(below)) => Tree::join(&folder(to.checkout, true, ""), below),
            (None, None) => Tree::join(to.checkout.home, reference),
        };
        for reference in &references {
            let (start, stem, extension) = names::parts(reference);
            let mut read = source.iter().map(|point| point.variant().0);
            let mut old = place(&dir, reference)?;
            if !tree.exists(&old) {
                old = read.find(|path| names::parts(path).1 == stem).map_or(old, String::from);
            }
            let (new_start, mut new_stem) =
                (names::with_word(start, from, gpu), names::with_word(stem, from, gpu));
            if dir.is_none() && new_start == start {
                new_stem = names::for_gpu(stem, from, gpu);
            }
            let path =
                self.free_path(to.checkout, &place(&new_dir, &format!("{new_start}{new_stem}{extension}"))?);
            let (new_folder, new_stem, _) = names::parts(&path);
            self.entry =
                names::with_name(&self.entry, reference, &format!("{new_start}{new_stem}{extension}"));
            let remark = format!("`{new_folder}` is new; the cluster's launcher must copy it into srt-slurm");
            if dir.is_none()
                && start.starts_with("recipes/")
                && !to.checkout.tree.exists(new_folder)
                && !self.remarks.contains(&remark)
            {
                self.remarks.push(remark);
            }
            self.files.insert(path, rehoused(&tree.read(&old)?.text, to));
        }
        if let Some(dir) = new_dir {
            self.set("srt-recipe-dir", &dir);
        }
        Ok(!references.is_empty())
    }

    /// A launcher finds a script by its name, so the copy has the name that the new cluster's launcher picks.
    fn copy_scripts(
        &mut self,
        source: &[Point],
        tree: &Tree,
        to: &Destination,
        catalog: &Catalog,
    ) -> Result<()> {
        let is_free = |path: &str| path.ends_with(".sh") && !to.checkout.tree.exists(path);
        for old in source.iter().map(|point| point.variant().0) {
            let usual = names::with_word(old, to.from, &to.cluster.gpu);
            if is_free(&usual) {
                self.files.insert(usual, tree.read(old)?.text.clone());
            }
        }
        let points = self.points(catalog)?;
        self.files.clear();
        for (old, new) in source.iter().zip(&points).map(|(old, new)| (old.variant().0, new.variant().0)) {
            let remark =
                format!("this cluster's launcher runs `{new}`, which exists; it is checked, but not edited");
            if is_free(new) {
                self.files.insert(new.into(), tree.read(old)?.text.clone());
            } else if !new.is_empty() && !self.remarks.contains(&remark) {
                self.remarks.push(remark);
            }
        }
        Ok(())
    }

    /// `wanted`, or that with a number if the checkout or the copy has such a file.
    pub(super) fn free_path(&self, checkout: &Addition, wanted: &str) -> String {
        let (folder, stem, extension) = names::parts(wanted);
        let numbered = (2..).map(|number: u32| format!("{folder}{stem}-{number}{extension}"));
        let is_free = |path: &String| !self.owns(path) && checkout.free_recipe_path(path) == *path;
        std::iter::once(wanted.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
    }
}

/// The entry's own lines under a new key. One that shares anchors, or is not a block, is written out anew.
fn entry_text(at: &Span, entry: &Node, key: &str) -> Result<String> {
    let all = Lines::new(&at.file.text);
    let mut lines = Lines(all.0[all.extent(at.line.saturating_sub(1) as usize)].to_vec());
    let anchor = Regex::new(ANCHOR).map_err(|cause| Error::new(cause.to_string()))?;
    let has_anchors = lines.0.iter().any(|line| !blocks::is_comment(line) && anchor.is_match(line));
    if let Some(first) = lines.0.first_mut() {
        *first = format!("{key}:");
    }
    let read = yaml::parse(&File::new(&at.file.path, lines.text())).ok();
    let is_same = read.is_some_and(|it| it.root.get(key).map(Node::to_json) == Some(entry.to_json()));
    let is_block = lines.find(&[key, "runner"]).is_some();
    if is_same && is_block && !has_anchors {
        Ok(lines.text())
    } else {
        written::text(&json!({ key: entry.to_json() }))
    }
}

/// A recipe with the new GPU in its resources and in the values that label it.
fn rehoused(text: &str, to: &Destination) -> String {
    let resources =
        [("gpu_type", to.cluster.gpu.clone()), ("gpus_per_node", to.cluster.gpus_per_node.to_string())];
    let mut lines = Lines::new(text);
    for line in lines.0.iter_mut().filter(|line| !blocks::is_comment(line)) {
        for (key, value) in &resources {
            if line.contains(key)
                && let Ok(range) = splice::locate(line, key)
            {
                line.replace_range(range, value);
            }
        }
        if blocks::keyed(line).is_some_and(|(key, _)| key == "name" || key.ends_with("CACHE_DIR")) {
            *line = names::with_word(line, to.from, &to.cluster.gpu);
        }
    }
    lines.text()
}
