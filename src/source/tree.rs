//! The files under one root. Each is read and parsed once, and no path leads outside.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::git::Commit;
use super::yaml::{self, Document};
use super::{File, Memo, Span, text};
use crate::error::{Error, Result};

/// Links can give one large file any number of names.
const MAX_READ_MIB: usize = 128;

/// Paths are relative to the root, with `/` between folders.
pub struct Tree {
    store: Store,
    files: Memo<Result<Arc<File>>>,
    documents: Memo<Result<Arc<Document>>>,
    found: Memo<bool>,
    /// The paths of the files that stand in, which need not be in the store.
    replaced: Mutex<Memory>,
    bytes_read: AtomicUsize,
    head: OnceLock<Option<Commit>>,
}

impl Tree {
    pub fn folder(root: &Path) -> Result<Self> {
        let root = root.canonicalize().map_err(|cause| text::unreadable(&root.to_string_lossy(), &cause))?;
        Ok(Self::new(Store::Folder(Folder { root })))
    }

    /// Files that are not on disk, by their paths.
    pub fn of_files(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        Self::new(Store::Memory(Memory(files.into_iter().collect())))
    }

    /// What `root` held at a git revision. It lies in a work tree, or is a repository without one.
    pub fn revision(root: &Path, rev: &str) -> Result<Self> {
        let repository = Self::repository(root)?;
        let folder = root.strip_prefix(repository).unwrap_or(root).to_string_lossy();
        let commit = Commit::open(repository, rev, &folder.replace(std::path::MAIN_SEPARATOR, "/"))?;
        Ok(Self::new(Store::Commit(Box::new(commit))))
    }

    /// The root of the git repository around an absolute path.
    pub fn repository(path: &Path) -> Result<&Path> {
        let is_root = |folder: &&Path| {
            folder.join(".git").exists() || (folder.join("HEAD").is_file() && folder.join("objects").is_dir())
        };
        let root = path.ancestors().find(is_root);
        root.ok_or_else(|| Error::new(format!("`{}` is not in a git repository", path.display())))
    }

    fn new(store: Store) -> Self {
        Self {
            store,
            files: Memo::default(),
            documents: Memo::default(),
            found: Memo::default(),
            replaced: Mutex::new(Memory(BTreeMap::new())),
            bytes_read: AtomicUsize::new(0),
            head: OnceLock::new(),
        }
    }

    /// The day of the commit as yyyymmdd.
    pub fn date(&self) -> Option<u32> {
        self.commit()?.date
    }

    /// The days on which a file's history first got these words, for those that it has.
    pub fn first_days(&self, path: &str, words: &[&str]) -> HashMap<String, u32> {
        self.commit().map(|commit| commit.first_days(path, words)).unwrap_or_default()
    }

    /// A folder's is the one that is checked out, if git tracks the folder.
    fn commit(&self) -> Option<&Commit> {
        let head = |root: &Path| match Self::revision(root, "HEAD").ok()?.store {
            Store::Commit(commit) => Some(*commit),
            Store::Folder(_) | Store::Memory(_) => None,
        };
        match &self.store {
            Store::Folder(folder) => self.head.get_or_init(|| head(&folder.root)).as_ref(),
            Store::Commit(commit) => Some(commit),
            Store::Memory(_) => None,
        }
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
        let read = || {
            self.check_total()?;
            let bytes = match &self.store {
                Store::Folder(folder) => text::read_bytes(&folder.locate(&path)?)
                    .map_err(|cause| text::unreadable(&path, &cause))?,
                Store::Commit(commit) => commit.read(&path)?,
                Store::Memory(memory) => memory.read(&path)?.to_vec(),
            };
            self.bytes_read.fetch_add(bytes.len(), Relaxed);
            text::decode(&path, &bytes)
        };
        self.files.get(&path, read).clone()
    }

    /// Once this fails no further file is read, so what was made of the tree is incomplete.
    pub fn check_total(&self) -> Result<()> {
        match self.bytes_read.load(Relaxed) > MAX_READ_MIB << 20 {
            true => {
                Err(Error::new(format!("the target's files are larger than {MAX_READ_MIB} MiB together")))
            }
            false => Ok(()),
        }
    }

    /// Stands in for the file of the same path, which must not have been read yet and need not exist.
    pub fn replace(&self, file: &Arc<File>) -> Result<()> {
        self.replaced().0.insert(file.path.clone(), Vec::new());
        self.files.get(&file.path, || Ok(Arc::clone(file))).clone().map(drop)
    }

    fn replaced(&self) -> MutexGuard<'_, Memory> {
        self.replaced.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn yaml(&self, path: &str) -> Result<Arc<Document>> {
        let file = self.read(path)?;
        self.documents.get(&file.path, || yaml::parse(&file).map(Arc::new)).clone()
    }

    /// A document that is a mapping or empty. Any error has a place in the file.
    pub fn mapping(&self, path: &str) -> Result<Arc<Document>> {
        let document = self.yaml(path).map_err(|error| error.or_at(&Span::new(&File::new(path, ""), 1)))?;
        document.root.map(path)?;
        Ok(document)
    }

    /// Whether a file or folder is there.
    pub fn exists(&self, path: &str) -> bool {
        let look = |path: &str| match &self.store {
            Store::Folder(folder) => folder.locate(path).map(drop),
            Store::Commit(commit) => commit.find(path),
            Store::Memory(memory) if memory.names(path).is_empty() => memory.read(path).map(drop),
            Store::Memory(_) => Ok(()),
        };
        Self::join("", path).is_ok_and(|path| {
            *self.found.get(&path, || look(&path).is_ok())
                || self.replaced().0.keys().any(|file| Path::new(file).starts_with(&path))
        })
    }

    /// The paths of what a folder directly holds, sorted. Empty if there is no such folder.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let names = Self::join("", folder).map(|path| match &self.store {
            Store::Folder(folder) => folder.names(&path),
            Store::Commit(commit) => commit.names(&path),
            Store::Memory(memory) => memory.names(&path),
        });
        let mut names = names.unwrap_or_default();
        names.extend(self.replaced().names(folder));
        let mut paths: Vec<_> = names.iter().filter_map(|name| Self::join(folder, name).ok()).collect();
        paths.sort();
        paths.dedup();
        paths
    }
}

pub(super) fn outside(path: &str) -> Error {
    Error::new(format!("`{path}` leads outside the target"))
}

enum Store {
    Folder(Folder),
    Commit(Box<Commit>),
    Memory(Memory),
}

struct Memory(BTreeMap<String, Vec<u8>>);

impl Memory {
    fn read(&self, path: &str) -> Result<&[u8]> {
        let missing = || text::unreadable(path, &std::io::ErrorKind::NotFound.into());
        self.0.get(path).map(Vec::as_slice).ok_or_else(missing)
    }

    fn names(&self, folder: &str) -> Vec<String> {
        let below = self
            .0
            .keys()
            .filter_map(|path| Path::new(path).strip_prefix(folder).ok()?.iter().next()?.to_str());
        below.collect::<BTreeSet<_>>().into_iter().map(String::from).collect()
    }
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
