//! The files of a job's logs, and their lines as plain text, in bounded memory and time.

use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

/// The rest of a longer line is dropped. An engine's printed arguments take about a quarter of this.
const LONGEST_LINE: usize = 1 << 16;
const DEEPEST: u32 = 4;
const MOST_FILES: usize = 10_000;
const MOST_GIB: u64 = 4;
const MOST_MILLION_LINES: u64 = 50;
/// This much of a file tells whether it is text.
const HEAD_BYTES: u64 = 4096;
const GZIP: [u8; 2] = [0x1f, 0x8b];
/// What a job leaves beside its logs.
const NOT_LOGS: [&str; 9] = ["yaml", "yml", "json", "jsonl", "csv", "sh", "py", "md", "parquet"];

/// What may still be read of one job's logs, once they are unpacked.
pub struct Allowance {
    pub bytes: u64,
    pub lines: u64,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { bytes: MOST_GIB << 30, lines: MOST_MILLION_LINES * 1_000_000 }
    }
}

impl Allowance {
    fn spend(&mut self, bytes: usize, lines: u64) -> io::Result<()> {
        let left = self.bytes.checked_sub(bytes as u64).zip(self.lines.checked_sub(lines));
        (self.bytes, self.lines) = left.ok_or_else(|| {
            io::Error::other(format!(
                "the logs hold more than {MOST_GIB} GiB or {MOST_MILLION_LINES} million lines; give a part of them"
            ))
        })?;
        Ok(())
    }
}

/// The files below a folder, by name. Links, pipes and devices are passed over.
pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut waiting, mut seen) = (Vec::new(), vec![(folder.to_owned(), 0)], 0);
    while let Some((folder, depth)) = waiting.pop() {
        for entry in fs::read_dir(folder)? {
            seen += 1;
            if seen > MOST_FILES {
                return Err(io::Error::other(format!(
                    "it holds more than {MOST_FILES} files; name one job's"
                )));
            }
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            let ending = path.extension().unwrap_or_default();
            if kind.is_dir() && depth < DEEPEST {
                waiting.push((path, depth + 1));
            } else if kind.is_file() && !NOT_LOGS.iter().any(|other| ending.eq_ignore_ascii_case(other)) {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// A pipe is read like standard input, as for `<(kubectl logs POD)`. A device could wait or run for ever.
pub fn open(path: &Path) -> io::Result<fs::File> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::FileTypeExt;
        let kind = fs::metadata(path)?.file_type();
        if kind.is_char_device() || kind.is_block_device() {
            return Err(io::Error::other("it is a device"));
        }
    }
    fs::File::open(path)
}

/// Gives `visit` each line with its number, until it answers `false`. What is not text is [`ErrorKind::InvalidData`].
pub fn each(
    mut input: impl Read,
    allowance: &mut Allowance,
    visit: impl FnMut(u32, &str) -> bool,
) -> io::Result<()> {
    let head = head_of(&mut input)?;
    let input = head.as_slice().chain(input);
    if !head.starts_with(&GZIP) {
        return split(input, allowance, visit);
    }
    split(MultiGzDecoder::new(input), allowance, visit).map_err(|cause| match cause.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::InvalidInput => {
            io::Error::other("its gzip data is cut short or damaged; pipe `gzip -dc` to `-` for what is left")
        }
        _ => cause,
    })
}

fn head_of(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// A program or a core dump holds the very messages that are looked for. NUL does not count: a log on a network
/// file system can have runs of it.
fn is_binary(head: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(head);
    let odd = text.bytes().filter(|byte| matches!(byte, 1..=6 | 16..=26 | 28..=31)).count();
    odd >= 4 && odd * 100 > text.bytes().filter(|byte| *byte != 0).count()
}

/// A progress bar ends its updates with a carriage return, and they share a number.
fn split(
    mut input: impl Read,
    allowance: &mut Allowance,
    mut visit: impl FnMut(u32, &str) -> bool,
) -> io::Result<()> {
    let head = head_of(&mut input)?;
    if is_binary(&head) {
        return Err(io::Error::new(
            ErrorKind::InvalidData,
            "it is not text; unpack any archive but gzip first",
        ));
    }
    let mut input = BufReader::new(head.as_slice().chain(input));
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let (mut text, mut line, mut number) = (String::new(), String::new(), 1_u32);
    loop {
        let chunk = input.fill_buf()?;
        let (length, is_last) = (chunk.len(), chunk.is_empty());
        text.clear();
        text.reserve(decoder.max_utf8_buffer_length(length).unwrap_or_default());
        _ = decoder.decode_to_string(chunk, &mut text, is_last);
        input.consume(length);
        allowance.spend(length, 0)?;
        for piece in text.split_inclusive(['\n', '\r']) {
            let words = piece.trim_end_matches(['\n', '\r']);
            line += start_of(words, LONGEST_LINE - line.len());
            if words.len() == piece.len() {
                continue;
            }
            let is_new_line = piece.ends_with('\n');
            allowance.spend(0, u64::from(is_new_line || !line.is_empty()))?;
            if !line.is_empty() && !visit(number, &plain(&line)) {
                return Ok(());
            }
            line.clear();
            number += u32::from(is_new_line);
        }
        if is_last {
            visit(number, &plain(&line));
            return Ok(());
        }
    }
}

fn start_of(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// Without colours and control characters. A log that was copied from a web page has no-break spaces.
fn plain(line: &str) -> String {
    let line = anstream::adapter::strip_str(line).to_string();
    if line.is_ascii() { line } else { line.replace('\u{a0}', " ") }
}
