//! Recorded agent sessions: one JSON object for each trace, alone in a file or on a line of its own.

mod chains;
mod number;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use self::number::{Hash, Real, Whole};
use super::Conversation;
use crate::error::{Error, Result};
use crate::source;

const MAX_TRACE_MIB: usize = 256;
const MAX_REQUESTS: usize = 5_000_000;
const MAX_DEPTH: usize = 8;
const MAX_TOKENS: u32 = 1 << 24;
const MAX_SECONDS: f64 = 1e10;
const USUAL_BLOCK_SIZE: u32 = 64;
const MARK: &[u8] = "\u{feff}".as_bytes();

/// One conversation for each trace of a file, or of a folder's `.json` and `.jsonl` files in order of name.
pub fn read_traces(path: &Path) -> Result<Vec<Conversation>> {
    let (mut conversations, mut requests) = (Vec::new(), 0);
    for path in files(path).map_err(|cause| unreadable(path, &cause))? {
        let mut file = BufReader::new(open(&path).map_err(|cause| unreadable(&path, &cause))?);
        conversations.extend(match file.fill_buf().map_err(|cause| unreadable(&path, &cause))? {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                parse(&path, source::read_file(&path)?.text.as_bytes(), &mut requests)?
            }
            start => {
                let mark = if start.starts_with(MARK) { MARK.len() } else { 0 };
                file.consume(mark);
                parse(&path, file, &mut requests)?
            }
        });
    }
    match conversations.is_empty() {
        true => Err(Error::new(format!("`{}` holds no trace", path.display()))),
        false => Ok(conversations),
    }
}

fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "json" || ending == "jsonl"));
    paths.sort();
    Ok(paths)
}

fn open(path: &Path) -> io::Result<fs::File> {
    // Opening a pipe or a device could wait for ever.
    match fs::metadata(path)?.is_file() {
        true => fs::File::open(path),
        false => Err(io::Error::other("it is not a regular file")),
    }
}

fn unreadable(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot read `{}`: {cause}", path.display()))
}

/// Streams, since a data set can be far larger than what is kept of it.
pub fn parse(path: &Path, source: impl BufRead, requests: &mut usize) -> Result<Vec<Conversation>> {
    let (bytes, line) = (Cell::new(0), Cell::new(1));
    let fault = |line: usize, cause: &str| Error::new(format!("{}:{line}: {cause}", path.display()));
    let source = Counted { source, bytes: &bytes, line: &line };
    let conversation = |trace: serde_json::Result<Trace>| {
        let trace = trace.map_err(|cause| {
            let kind = if cause.is_syntax() || cause.is_eof() { "invalid JSON: " } else { "" };
            let text = format!("{kind}{}", source::json_cause(&cause));
            fault(if cause.line() > 0 { cause.line() } else { line.get() }, &text)
        })?;
        bytes.set(0);
        *requests += count(&trace.requests);
        if *requests > MAX_REQUESTS {
            return Err(fault(line.get(), &format!("the traces hold more than {MAX_REQUESTS} requests")));
        }
        let block_size = trace.block_size.map_or(USUAL_BLOCK_SIZE, |Whole(size)| size);
        if block_size == 0 {
            return Err(fault(line.get(), "`block_size` must be above zero"));
        }
        chains::conversation(&trace.requests, block_size)
            .ok_or_else(|| fault(line.get(), "the trace has no request of its own"))
    };
    serde_json::Deserializer::from_reader(source).into_iter().map(conversation).collect()
}

/// Keeps the line that has been reached, and stops a trace that is too long.
struct Counted<'a, R> {
    source: R,
    bytes: &'a Cell<usize>,
    line: &'a Cell<usize>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.get() > MAX_TRACE_MIB << 20 {
            return Err(io::Error::other(format!("a trace is larger than {MAX_TRACE_MIB} MiB")));
        }
        let read = self.source.read(buffer)?;
        self.bytes.set(self.bytes.get() + read);
        self.line.set(self.line.get() + buffer.iter().take(read).filter(|byte| **byte == b'\n').count());
        Ok(read)
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a trace, as an object with `requests`")]
struct Trace {
    block_size: Option<Whole>,
    requests: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(try_from = "Written")]
enum Entry {
    Request(Request),
    Subagent { start: f64, entries: Vec<Entry> },
}

struct Request {
    start: f64,
    duration: f64,
    input: u32,
    output: u32,
    hashes: Vec<Hash>,
}

#[derive(Deserialize)]
#[serde(expecting = "a request or a subagent")]
struct Written {
    #[serde(rename = "type")]
    kind: Option<String>,
    t: Real,
    api_time: Option<Real>,
    #[serde(rename = "in")]
    input: Option<Whole>,
    out: Option<Whole>,
    hash_ids: Option<Vec<Hash>>,
    requests: Option<Vec<Entry>>,
}

impl TryFrom<Written> for Entry {
    type Error = String;

    fn try_from(written: Written) -> std::result::Result<Self, String> {
        let seconds = |name: &str, value: f64| match (0.0..=MAX_SECONDS).contains(&value) {
            true => Ok(value),
            false => Err(format!("`{name}` must be between 0 and {MAX_SECONDS:e} seconds")),
        };
        let tokens = |name: &str, value: Option<Whole>| match value.map(|Whole(count)| count) {
            // A request that was cut off still took a step.
            Some(count @ ..=MAX_TOKENS) => Ok(count.max(1)),
            Some(_) => Err(format!("`{name}` is more than {MAX_TOKENS} tokens")),
            None => Err(format!("a request has no `{name}`")),
        };
        let start = seconds("t", written.t.0)?;
        match written.kind.as_deref() {
            Some("subagent") => match written.requests.ok_or("a subagent has no `requests`")? {
                entries if depth(&entries) < MAX_DEPTH => Ok(Self::Subagent { start, entries }),
                _ => Err(format!("subagents are nested more than {MAX_DEPTH} deep")),
            },
            Some("n" | "s") | None => Ok(Self::Request(Request {
                start,
                duration: seconds("api_time", written.api_time.map_or(0.0, |time| time.0))?,
                input: tokens("in", written.input)?,
                output: tokens("out", written.out)?,
                hashes: written.hash_ids.ok_or("a request has no `hash_ids`")?,
            })),
            Some(other) => Err(format!("`type` must be `n`, `s` or `subagent`, not `{other}`")),
        }
    }
}

/// Each subagent's start and entries.
fn subagents(entries: &[Entry]) -> impl Iterator<Item = (f64, &[Entry])> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Subagent { start, entries } => Some((*start, entries.as_slice())),
        Entry::Request(_) => None,
    })
}

fn depth(entries: &[Entry]) -> usize {
    subagents(entries).map(|(_, nested)| 1 + depth(nested)).max().unwrap_or(0)
}

fn count(entries: &[Entry]) -> usize {
    entries.len() + subagents(entries).map(|(_, nested)| count(nested)).sum::<usize>()
}
