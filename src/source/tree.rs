//! The files under one root. Each is read and parsed once, and no path leads outside.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::yaml::{self, Document};
use super::{File, text};
use crate::error::{Error, Result};

/// Paths are relative to the root, with `/` between folders.
pub struct Tree {
    folder: Folder,
    files: Cache<Arc<File>>,
    documents: Cache<Arc<Document>>,
}

impl Tree {
    pub fn folder(root: &Path) -> Result<Self> {
        let root = root.canonicalize().map_err(|cause| text::unreadable(&root.to_string_lossy(), &cause))?;
        Ok(Self { folder: Folder { root }, files: Cache::new(), documents: Cache::new() })
    }

    /// `path` as seen from `folder`, without `.`, `..` or doubled slashes.
    pub fn join(folder: &str, path: &str) -> Result<String> {
        if path.starts_with('/') {
            return Err(outside(path));
        }
        let mut parts = Vec::new();
        for part in folder.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => _ = parts.pop().ok_or_else(|| outside(path))?,
                name => parts.push(name),
            }
        }
        Ok(parts.join("/"))
    }

    pub fn read(&self, path: &str) -> Result<Arc<File>> {
        let path = Self::join("", path)?;
        self.files.get(&path, || text::read_as(&self.folder.locate(&path)?, &path))
    }

    pub fn yaml(&self, path: &str) -> Result<Arc<Document>> {
        let file = self.read(path)?;
        self.documents.get(&file.path, || yaml::parse(&file).map(Arc::new))
    }

    /// Whether a file or folder is there.
    pub fn exists(&self, path: &str) -> bool {
        Self::join("", path).and_then(|path| self.folder.locate(&path)).is_ok()
    }

    /// The paths of what a folder directly holds, sorted. Empty if there is no such folder.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let names = Self::join("", folder).map(|folder| self.folder.names(&folder)).unwrap_or_default();
        let mut paths: Vec<_> = names.iter().filter_map(|name| Self::join(folder, name).ok()).collect();
        paths.sort();
        paths
    }
}

fn outside(path: &str) -> Error {
    Error::new(format!("`{path}` leads outside the target"))
}

struct Folder {
    /// Free of symbolic links.
    root: PathBuf,
}

impl Folder {
    fn locate(&self, path: &str) -> Result<PathBuf> {
        let real = self.root.join(path).canonicalize().map_err(|cause| text::unreadable(path, &cause))?;
        if real.starts_with(&self.root) { Ok(real) } else { Err(outside(path)) }
    }

    fn names(&self, folder: &str) -> Vec<String> {
        let entries = self.locate(folder).ok().and_then(|real| fs::read_dir(real).ok());
        entries.into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect()
    }
}

type Slot<T> = Arc<OnceLock<Result<T>>>;

/// Threads that want the same path wait for one load; the others go on.
struct Cache<T>(Mutex<HashMap<String, Slot<T>>>);

impl<T: Clone> Cache<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, path: &str, load: impl FnOnce() -> Result<T>) -> Result<T> {
        let slot =
            Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(path.into()).or_default());
        slot.get_or_init(load).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree_beside_a_file() -> (tempfile::TempDir, Tree) {
        let dir = tempfile::tempdir().unwrap();
        fs::create_dir_all(dir.path().join("root/sub")).unwrap();
        for path in ["beside.yaml", "root/sub/b.yaml", "root/sub/a.yaml"] {
            fs::write(dir.path().join(path), "k: 1\n").unwrap();
        }
        let tree = Tree::folder(&dir.path().join("root")).unwrap();
        (dir, tree)
    }

    #[test]
    fn a_file_is_parsed_once_however_its_path_is_spelled() {
        let (_dir, tree) = tree_beside_a_file();
        assert_eq!(tree.list("sub"), ["sub/a.yaml", "sub/b.yaml"]);
        assert!(Arc::ptr_eq(&tree.yaml("sub/a.yaml").unwrap(), &tree.yaml("./sub/../sub//a.yaml").unwrap()));
        assert!(tree.read("sub").err().unwrap().cause.contains("not a regular file"));
    }

    #[test]
    fn no_path_leads_outside_the_root() {
        let (dir, tree) = tree_beside_a_file();
        let beside = dir.path().join("beside.yaml");
        let mut paths = vec!["../beside.yaml", "sub/../../beside.yaml", beside.to_str().unwrap()];
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink(dir.path(), dir.path().join("root/up")).unwrap();
            paths.push("up/beside.yaml");
        }
        for path in paths {
            assert!(tree.read(path).err().unwrap().cause.contains("outside"), "{path}");
            assert!(!tree.exists(path), "{path}");
        }
        assert!(tree.list("up").is_empty() && tree.list("..").is_empty());
    }
}
