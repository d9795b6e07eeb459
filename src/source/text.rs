//! From bytes on disk to text with `\n` line ends.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::{File, Span};
use crate::error::{Error, Result};

const MAX_MIB: usize = 16;
pub(super) const MAX_BYTES: usize = MAX_MIB << 20;

/// Reads a text file that the user named. Spans show the path as it was given.
pub fn read_file(path: &Path) -> Result<Arc<File>> {
    let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    decode(&name, &read_bytes(path).map_err(|cause| unreadable(&name, &cause))?)
}

/// Read once, however often it is asked for.
pub fn read_standard_input() -> Result<Arc<File>> {
    const NAME: &str = "standard input";
    static INPUT: LazyLock<Result<Arc<File>>> = LazyLock::new(|| {
        let mut bytes = Vec::new();
        let read = io::stdin().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
        read.map_err(|cause| unreadable(NAME, &cause))?;
        decode(NAME, &bytes)
    });
    INPUT.clone()
}

pub(super) fn unreadable(name: &str, cause: &io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::NotFound => Error::new(format!("`{name}` does not exist")),
        _ => Error::new(format!("cannot read `{name}`: {cause}")),
    }
}

pub(super) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe or a device could wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Accepts UTF-8, or UTF-16 that starts with a byte order mark.
pub fn decode(name: &str, bytes: &[u8]) -> Result<Arc<File>> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::new(format!("`{name}` is larger than {MAX_MIB} MiB")));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let file = File::new(name, with_newlines(&text));
    let faults = [
        (true, '\0', "the file holds a NUL byte, so it is not text"),
        (is_malformed, char::REPLACEMENT_CHARACTER, "the file is not valid UTF-8 or UTF-16"),
    ];
    for (is_possible, mark, cause) in faults {
        if is_possible && let Some((before, _)) = file.text.split_once(mark) {
            return Err(Error::at(&Span::new(&file, before.split('\n').count() as u32), cause));
        }
    }
    Ok(file)
}

/// With `\n` for every kind of line end.
pub fn with_newlines(text: &str) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() }
}

/// What is wrong with some JSON, without the position that an error's own place gives.
pub fn json_cause(fault: &serde_json::Error) -> String {
    let text = fault.to_string();
    format!("{:.200}", text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(bytes: &[u8]) -> String {
        decode("f", bytes).err().unwrap().to_string()
    }

    #[test]
    fn every_encoding_and_line_end_gives_the_same_text() {
        let marked = "\u{feff}a: µ\r\nb: 2\r";
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["a: µ\nb: 2\n".as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(decode("f", bytes).unwrap().text, "a: µ\nb: 2\n");
        }
    }

    #[test]
    fn what_is_not_text_is_refused_at_its_line() {
        assert_eq!(failure(b"a\nb\nc\xff\n"), "f:3: the file is not valid UTF-8 or UTF-16");
        assert!(failure(b"a\n\0").starts_with("f:2: the file holds a NUL"));
        assert!(failure(b"\xff\xfea\0b").contains("not valid"));
        assert!(failure(&vec![b'a'; MAX_BYTES + 1]).contains("larger than 16 MiB"));
    }
}
