//! Keeps `--out` from replacing what is not its own.

use std::path::Path;

use super::{Addition, RUNNERS, golden};
use crate::error::{Error, Result};
use crate::source::Tree;
use crate::source::yaml::Node;

/// Refuses a folder whose master configs, clusters or golden curves hold anything that `files` lack.
pub fn check_own(dir: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    let Ok(found) = Addition::open(dir) else { return Ok(()) };
    let new = Tree::of_files(files.to_vec());
    let shared = [RUNNERS, golden::IDENTITIES].map(|path| found.at_home(path));
    let replaced = shared.into_iter().filter(|path| found.tree.exists(path) && new.exists(path));
    for path in found.masters().into_iter().chain(replaced) {
        let ours = new.yaml(&path).map(|document| names(&document.root)).unwrap_or_default();
        let theirs = names(&found.tree.yaml(&path)?.root);
        if let Some(other) = theirs.iter().find(|name| !ours.contains(name)) {
            let dir = dir.display();
            return Err(Error::new(format!(
                "`{path}` in `{dir}` holds `{other}`, which is not part of this plan; \
                 add to it with `--into {dir}`, or give `--out` a new folder"
            )));
        }
    }
    Ok(())
}

/// The keys of a file's entries, labels or clusters.
fn names(root: &Node) -> Vec<String> {
    let lists = [Some(root), root.get("labels"), root.get("clusters")];
    lists.into_iter().filter_map(|list| list?.as_map()).flat_map(|map| map.keys().cloned()).collect()
}
