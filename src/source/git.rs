//! The files of one commit, read through a single `git cat-file --batch` process.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::text::{self, MAX_BYTES};
use super::tree::outside;
use crate::error::{Error, Result};

const MAX_LINKS: u32 = 40;

pub(super) struct Commit {
    objects: Mutex<Objects>,
    root: Item,
    repository: PathBuf,
    id: String,
    folder: String,
    /// As yyyymmdd, in UTC.
    pub date: Option<u32>,
}

#[derive(Clone)]
struct Item {
    kind: Kind,
    id: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    File,
    Folder,
    Link,
    Submodule,
}

type Listing = BTreeMap<String, Item>;

impl Commit {
    /// The commit's files below `folder`, a path from the repository's root.
    pub fn open(repository: &Path, rev: &str, folder: &str) -> Result<Self> {
        let unknown = || no_commit(repository, rev);
        let mut objects = Objects::start(repository)?;
        let commit = objects.commit(rev)?.ok_or_else(unknown)?;
        let date = committed_on(repository, &commit.id);
        let id = commit.id;
        let commit = String::from_utf8_lossy(&commit.bytes);
        let tree = commit.lines().find_map(|line| line.strip_prefix("tree "));
        let root = Item { kind: Kind::Folder, id: tree.ok_or_else(unknown)?.into() };
        let mut commit = Self {
            objects: Mutex::new(objects),
            root,
            repository: repository.into(),
            id,
            folder: folder.into(),
            date,
        };
        commit.root = commit.locate(folder)?;
        Ok(commit)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let item = self.locate(path)?;
        if item.kind != Kind::File {
            return Err(text::unreadable(path, &io::Error::other("it is not a regular file")));
        }
        self.objects().content(&item, path)
    }

    /// For each of these texts that a file holds, the day on which the oldest line with it was written.
    pub fn first_days(&self, path: &str, texts: &[&str]) -> HashMap<String, u32> {
        let bytes = self.read(path).unwrap_or_default();
        let file = String::from_utf8_lossy(&bytes);
        let mut lines = BTreeMap::new();
        for (number, line) in (1_usize..).zip(file.lines()) {
            let mut words = line.split([' ', '"', '\'']).take_while(|word| !word.starts_with('#'));
            lines.extend(
                words.find(|word| !word.is_empty() && texts.contains(word)).map(|text| (number, text)),
            );
        }
        let mut days = HashMap::new();
        if lines.is_empty() {
            return days;
        }
        let mut git = command(&self.repository);
        // It reads each version once, so git's usual 96 MiB of them would only cost page faults.
        git.args(["-c", "core.deltaBaseCacheLimit=8m"]);
        // Given a commit and `--no-textconv`, `blame` runs no program that the repository's settings name.
        git.args(["-c", "core.fsmonitor=false", "blame", "--no-textconv", "--line-porcelain"]);
        git.args(lines.keys().map(|number| format!("-L{number},{number}")));
        git.args([&self.id, "--"]).arg(Path::new(&self.folder).join(path));
        let blame = git.stdin(Stdio::null()).output().map(|output| output.stdout).unwrap_or_default();
        let blame = String::from_utf8_lossy(&blame);
        let times = blame.lines().filter_map(|line| line.strip_prefix("committer-time ")?.parse().ok());
        for (text, day) in lines.into_values().zip(times.map(day_of)) {
            days.entry(text.to_owned()).and_modify(|first| *first = day.min(*first)).or_insert(day);
        }
        days
    }

    pub fn find(&self, path: &str) -> Result<()> {
        self.locate(path).map(drop)
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        let listing = self.locate(folder).and_then(|item| self.objects().listing(&item, folder));
        listing.map(|listing| listing.keys().cloned().collect()).unwrap_or_default()
    }

    fn objects(&self) -> MutexGuard<'_, Objects> {
        self.objects.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Follows links as a checkout would, but never above the root.
    fn locate(&self, path: &str) -> Result<Item> {
        let mut objects = self.objects();
        let mut ahead: Vec<String> = path.rsplit('/').map(String::from).collect();
        let (mut behind, mut links) = (Vec::new(), 0);
        while let Some(name) = ahead.pop() {
            match name.as_str() {
                "" | "." => continue,
                ".." => {
                    behind.pop().ok_or_else(|| outside(path))?;
                    continue;
                }
                _ => {}
            }
            let listing = objects.listing(behind.last().unwrap_or(&self.root), path)?;
            let item = listing.get(&name).ok_or_else(|| missing(path))?;
            if item.kind != Kind::Link {
                behind.push(item.clone());
                continue;
            }
            links += 1;
            if links > MAX_LINKS {
                return Err(text::unreadable(path, &io::Error::other("its links form a loop")));
            }
            let target = String::from_utf8_lossy(&objects.content(item, path)?).into_owned();
            if target.starts_with('/') {
                return Err(outside(path));
            }
            ahead.extend(target.rsplit('/').map(String::from));
        }
        Ok(behind.pop().unwrap_or_else(|| self.root.clone()))
    }
}

/// The full id of the commit that `rev` names.
pub(super) fn resolve(repository: &Path, rev: &str) -> Result<Option<String>> {
    Ok(Objects::start(repository)?.commit(rev)?.map(|commit| commit.id))
}

pub(super) fn no_commit(repository: &Path, rev: &str) -> Error {
    Error::new(format!("`{rev}` names no commit in `{}`", repository.display()))
}

pub(super) fn command(repository: &Path) -> Command {
    let mut git = Command::new("git");
    // A hook sets the first two to its own repository.
    git.current_dir(repository)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env("GIT_NO_LAZY_FETCH", "1");
    git
}

fn missing(path: &str) -> Error {
    text::unreadable(path, &io::ErrorKind::NotFound.into())
}

struct Object {
    id: String,
    bytes: Vec<u8>,
}

struct Objects {
    git: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// A file, because a full pipe would stall git.
    complaints: fs::File,
    listings: HashMap<String, Arc<Listing>>,
}

impl Objects {
    fn start(repository: &Path) -> Result<Self> {
        let start = || {
            let complaints = tempfile::tempfile()?;
            let mut git = command(repository)
                .args(["cat-file", "--batch"])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(complaints.try_clone()?)
                .spawn()?;
            let (requests, answers) =
                git.stdin.take().zip(git.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
            Ok(Self { git, requests, answers: BufReader::new(answers), complaints, listings: HashMap::new() })
        };
        start().map_err(|cause: io::Error| Error::new(format!("cannot start `git`: {cause}")))
    }

    fn commit(&mut self, rev: &str) -> Result<Option<Object>> {
        // A revision is one line of git's input, so it can be neither an option nor a second request.
        if rev.is_empty() || rev.contains(char::is_control) {
            return Ok(None);
        }
        self.get(&format!("{rev}^{{commit}}"))
    }

    /// `None` if git has no such object. One too large to be text is cut just past the limit.
    fn get(&mut self, name: &str) -> Result<Option<Object>> {
        self.exchange(name).map_err(|cause| {
            let mut said = String::new();
            _ = self.complaints.rewind().and_then(|()| self.complaints.read_to_string(&mut said));
            let fatal = said.lines().find_map(|line| line.strip_prefix("fatal: "));
            Error::new(format!("git stopped: {}", fatal.map_or_else(|| cause.to_string(), String::from)))
        })
    }

    fn exchange(&mut self, name: &str) -> io::Result<Option<Object>> {
        self.requests.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let Some(size) = size else { return Ok(None) };
        let mut bytes = Vec::new();
        let mut object = self.answers.by_ref().take(size);
        object.by_ref().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        io::copy(&mut object, &mut io::sink())?;
        self.answers.read_exact(&mut [0])?;
        Ok(Some(Object { id: header.split(' ').take(1).collect(), bytes }))
    }

    fn content(&mut self, item: &Item, path: &str) -> Result<Vec<u8>> {
        let absent = || text::unreadable(path, &io::Error::other("this clone lacks its contents"));
        self.get(&item.id)?.map(|object| object.bytes).ok_or_else(absent)
    }

    fn listing(&mut self, folder: &Item, path: &str) -> Result<Arc<Listing>> {
        if folder.kind != Kind::Folder {
            return Err(missing(path));
        }
        if let Some(listing) = self.listings.get(&folder.id) {
            return Ok(Arc::clone(listing));
        }
        let listing = parse_tree(&self.content(folder, path)?, folder.id.len() / 2);
        let damaged = || text::unreadable(path, &io::Error::other("its folder is damaged or too large"));
        let listing = Arc::new(listing.ok_or_else(damaged)?);
        self.listings.insert(folder.id.clone(), Arc::clone(&listing));
        Ok(listing)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        _ = self.git.kill();
        _ = self.git.wait();
    }
}

/// Each entry is `mode name`, a NUL, and the object's id in binary.
fn parse_tree(mut bytes: &[u8], id_bytes: usize) -> Option<Listing> {
    let mut listing = Listing::new();
    while !bytes.is_empty() {
        let (label, rest) = bytes.split_at_checked(bytes.iter().position(|byte| *byte == 0)?)?;
        let (id, rest) = rest.get(1..)?.split_at_checked(id_bytes)?;
        let label = String::from_utf8_lossy(label);
        let (mode, name) = label.split_once(' ')?;
        let kind = match mode.trim_start_matches('0') {
            "40000" => Kind::Folder,
            "120000" => Kind::Link,
            "160000" => Kind::Submodule,
            _ => Kind::File,
        };
        listing.insert(name.into(), Item { kind, id: id.iter().map(|byte| format!("{byte:02x}")).collect() });
        bytes = rest;
    }
    Some(listing)
}

/// As yyyymmdd, in UTC. Unlike `log`, `rev-list` runs no program that the repository's settings name.
fn committed_on(repository: &Path, id: &str) -> Option<u32> {
    let arguments = ["rev-list", "--no-walk", "--format=%cd", "--date=format-local:%Y%m%d", id, "--"];
    let output = command(repository).env("TZ", "UTC").args(arguments).output().ok()?;
    String::from_utf8_lossy(&output.stdout).lines().last()?.parse().ok()
}

/// Seconds since 1970 as yyyymmdd, in UTC. Every fourth year is a leap year until 2100.
fn day_of(seconds: u32) -> u32 {
    let mut days = seconds / 86_400;
    let (mut year, mut month) = (1970_u32, 1);
    loop {
        let length = match month {
            2 => 28 + u32::from(year.is_multiple_of(4)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if days < length {
            return year * 10_000 + month * 100 + days + 1;
        }
        days -= length;
        (year, month) = (year + month / 12, month % 12 + 1);
    }
}

#[test]
fn a_commit_is_dated_in_utc() {
    let folder = tempfile::tempdir().unwrap();
    let git = |arguments: &str| {
        let mut git = command(folder.path());
        git.env("GIT_COMMITTER_DATE", "2024-02-28T23:30:00-05:00").args(arguments.split(' '));
        assert!(git.output().unwrap().status.success());
    };
    git("init");
    git(
        "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --allow-empty -m empty",
    );
    assert_eq!(Commit::open(folder.path(), "HEAD", "").unwrap().date, Some(20_240_229));
}
