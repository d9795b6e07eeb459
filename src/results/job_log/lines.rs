//! The files of a job's logs, and their lines as plain text, in bounded memory.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

/// The rest of a longer line is dropped. An engine's printed arguments take about a quarter of this.
const LONGEST_LINE: usize = 1 << 16;
const DEEPEST: u32 = 4;
const GZIP: [u8; 2] = [0x1f, 0x8b];
/// What a job leaves beside its logs.
const NOT_LOGS: [&str; 9] = ["yaml", "yml", "json", "jsonl", "csv", "sh", "py", "md", "parquet"];

/// The files below a folder, by name. Links are not followed.
pub fn files_in(folder: &Path, depth: u32) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        let is_other = path.extension().is_some_and(|ending| NOT_LOGS.iter().any(|other| ending == *other));
        if kind.is_dir() && depth < DEEPEST {
            files.extend(files_in(&path, depth + 1)?);
        } else if kind.is_file() && !is_other {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// Gives `visit` each line with its number, until it answers `false`.
pub fn each(mut input: impl BufRead, visit: impl FnMut(u32, &str) -> bool) -> io::Result<()> {
    if input.fill_buf()?.starts_with(&GZIP) {
        split(BufReader::new(MultiGzDecoder::new(input)), visit)
    } else {
        split(input, visit)
    }
}

/// A progress bar ends its updates with a carriage return, and they share a number.
fn split(mut input: impl BufRead, mut visit: impl FnMut(u32, &str) -> bool) -> io::Result<()> {
    let (mut line, mut number) = (Vec::new(), 1_u32);
    loop {
        let chunk = input.fill_buf()?;
        if chunk.is_empty() {
            visit(number, &plain(&line));
            return Ok(());
        }
        let end = chunk.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        let length = end.unwrap_or(chunk.len());
        line.extend_from_slice(&chunk[..length.min(LONGEST_LINE - line.len())]);
        if let Some(end) = end {
            if !line.is_empty() && !visit(number, &plain(&line)) {
                return Ok(());
            }
            line.clear();
            number = number.saturating_add(u32::from(chunk[end] == b'\n'));
        }
        input.consume(length + usize::from(end.is_some()));
    }
}

/// Without colours and control characters.
fn plain(line: &[u8]) -> String {
    anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string()
}
