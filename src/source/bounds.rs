//! Which folder a named path belongs to, and whether a link on the way leaves it.

use std::path::Path;

use crate::error::{Error, Result};

/// The folder that a lone file may read: its repository, else the current folder if it is inside, else its own.
pub fn root_of(file: &Path) -> &Path {
    let current = Path::new(".").canonicalize().ok();
    let folders = || file.ancestors().skip(1);
    work_tree(file)
        .or_else(|| folders().find(|folder| Some(*folder) == current.as_deref()))
        .or_else(|| folders().next())
        .unwrap_or(file)
}

fn work_tree(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| folder.join(".git").exists())
}

/// A hook or a workflow may name a path that a stranger has made a link. Only a link to a folder, outside any
/// repository, is taken to be the user's own.
pub fn check_links(path: &Path) -> Result<()> {
    let Ok(whole) = std::path::absolute(path) else { return Ok(()) };
    let leaves = |link: &Path| {
        let (place, real) =
            (link.parent()?.canonicalize().ok()?.join(link.file_name()?), link.canonicalize().ok()?);
        let root = if real.is_dir() { work_tree(&place)? } else { root_of(&place) };
        Some(!real.starts_with(root))
    };
    let whole: std::path::PathBuf = whole.components().collect();
    match whole.ancestors().any(|part| part.is_symlink() && leaves(part) == Some(true)) {
        true => Err(Error::new(format!(
            "`{}` leads outside the target through a link; if you mean that, name the real path",
            path.display()
        ))),
        false => Ok(()),
    }
}
