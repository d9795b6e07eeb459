//! Writes a set of files, all of them or none.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};

/// All that one command writes, in any number of folders. Each file is kept under its path without links.
#[derive(Default)]
pub struct Batch(BTreeMap<PathBuf, (PathBuf, Vec<u8>)>);

impl Batch {
    /// Names are relative to `dir`, and may not lead out of it.
    pub fn add(&mut self, dir: &Path, files: &[(String, Vec<u8>)], overwrite: bool) -> Result<()> {
        for (name, contents) in files {
            let path = dir.join(name);
            let is_plain = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
            if !is_plain || leaves_by_link(dir, &path) {
                return Err(Error::new(format!("`{name}` is not a path inside `{}`", dir.display())));
            }
            check_free(&path, overwrite)?;
            self.put(path, contents.clone())?;
        }
        Ok(())
    }

    /// For a path that the caller has checked. Links can give one file two names, and one text would then be lost.
    pub(super) fn put(&mut self, path: PathBuf, contents: Vec<u8>) -> Result<()> {
        let whole = Path::new(".").join(&path);
        let real =
            whole.parent().and_then(|folder| Some(folder.canonicalize().ok()?.join(path.file_name()?)));
        let real = real.unwrap_or(whole);
        if self.0.get(&real).is_some_and(|(_, earlier)| *earlier != contents) {
            return Err(failure(&path, io::Error::other("it would get two different texts")));
        }
        self.0.insert(real, (path, contents));
        Ok(())
    }

    /// No file is replaced until the contents of all are on disk, and a failure undoes all.
    pub fn write(&self) -> Result<()> {
        let folders = self.0.values().flat_map(|(path, _)| path.ancestors().skip(1));
        let new_folders: BTreeSet<_> = folders.filter(|folder| folder.symlink_metadata().is_err()).collect();
        let staged = self
            .0
            .values()
            .map(|(path, contents)| Staged::new(path, contents).map_err(|it| failure(path, it)));
        let written = staged.collect::<Result<Vec<_>>>().and_then(move_all);
        if written.is_err() {
            // The deepest come last. One that another program has used meanwhile is not empty, and stays.
            new_folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
        }
        written
    }
}

/// A [`Batch`] of one folder.
pub fn write_all(dir: &Path, files: &[(String, Vec<u8>)], overwrite: bool) -> Result<()> {
    let mut batch = Batch::default();
    batch.add(dir, files, overwrite)?;
    batch.write()
}

/// Closed once it is written, since a process may hold only so many files open.
struct Staged<'a> {
    path: &'a Path,
    new: TempPath,
    /// A copy of the file that it replaces.
    old: Option<TempPath>,
}

impl<'a> Staged<'a> {
    fn new(path: &'a Path, contents: &[u8]) -> io::Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let mut staged = Self { path, new: stage(folder, contents)?, old: None };
        if let Some(found) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) {
            let old = stage(folder, &fs::read(path)?)?;
            fs::set_permissions(&old, found.permissions())?;
            fs::set_permissions(&staged.new, found.permissions())?;
            staged.old = Some(old);
        }
        Ok(staged)
    }
}

fn move_all(files: Vec<Staged>) -> Result<()> {
    let mut moved: Vec<(&Path, Option<TempPath>)> = Vec::new();
    for Staged { path, new, old } in files {
        if let Err(refusal) = new.persist(path) {
            for (path, old) in moved {
                match old {
                    Some(old) => _ = old.persist(path),
                    None => _ = fs::remove_file(path),
                }
            }
            return Err(failure(path, refusal.error));
        }
        moved.push((path, old));
    }
    Ok(())
}

/// A link in the file's own place does no harm, since it is replaced and not followed.
fn leaves_by_link(dir: &Path, file: &Path) -> bool {
    let nearest = file.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
    dir.canonicalize().ok().zip(nearest).is_some_and(|(dir, nearest)| !nearest.starts_with(dir))
}

/// Refuses a path that [`write_all`] would not replace.
pub fn check_free(path: &Path, overwrite: bool) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => Err(failure(path, io::ErrorKind::IsADirectory.into())),
        Ok(_) if !overwrite => {
            Err(Error::new(format!("`{}` exists; pass --force to replace it", path.display())))
        }
        _ => Ok(()),
    }
}

/// Beside its destination, since a rename cannot cross file systems.
fn stage(folder: &Path, contents: &[u8]) -> io::Result<TempPath> {
    fs::create_dir_all(folder)?;
    // Opened by hand for an ordinary file's permissions: a temporary one is private to its owner.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(contents)?;
    Ok(file.into_temp_path())
}

fn failure(path: &Path, cause: io::Error) -> Error {
    Error::new(format!("cannot write `{}`: {cause}", path.display()))
}

/// One harmless part of a path, whatever the text.
pub fn file_name(text: &str) -> String {
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "-");
    if name.trim_matches('.').is_empty() { "unnamed".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(names: &[&str], text: &str) -> Vec<(String, Vec<u8>)> {
        names.iter().map(|name| (name.to_string(), text.into())).collect()
    }

    #[test]
    fn one_existing_file_stops_all_writing_unless_forced() {
        let dir = tempfile::tempdir().unwrap();
        let read = |name| fs::read_to_string(dir.path().join(name)).ok();
        write_all(dir.path(), &files(&["a/b/old"], "1"), false).unwrap();
        let both = files(&["new", "a/b/old"], "2");
        assert!(write_all(dir.path(), &both, false).unwrap_err().to_string().contains("pass --force"));
        assert_eq!((read("new"), read("a/b/old")), (None, Some("1".into())));
        write_all(dir.path(), &both, true).unwrap();
        assert_eq!((read("new"), read("a/b/old")), (Some("2".into()), Some("2".into())));
    }

    #[test]
    fn a_failure_leaves_nothing_behind() {
        let dir = tempfile::tempdir().unwrap();
        let out = dir.path().join("out");
        write_all(&out, &files(&["plain"], ""), false).unwrap();
        for bad in ["plain/child", "../beside"] {
            assert!(write_all(&out, &files(&["first", bad], ""), true).is_err());
            assert_eq!([&out, dir.path()].map(|folder| fs::read_dir(folder).unwrap().count()), [1, 1]);
        }
    }

    #[test]
    fn a_file_that_cannot_be_moved_into_place_brings_back_those_before_it() {
        let dir = tempfile::tempdir().unwrap();
        write_all(dir.path(), &files(&["a"], "old"), false).unwrap();
        // Staging the last file puts a folder where the one before it must go.
        assert!(write_all(dir.path(), &files(&["a", "b", "c", "c/d"], "new"), true).is_err());
        assert_eq!(fs::read_to_string(dir.path().join("a")).unwrap(), "old");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }
}
