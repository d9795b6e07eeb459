//! A document as JSON.

use std::io::{self, Write};

use serde::Serialize;

use crate::error::{Error, Result};

pub fn to_json(document: &impl Serialize) -> Result<String> {
    let mut bytes = Vec::new();
    write_json(document, &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn write_json(document: &impl Serialize, out: &mut dyn Write) -> Result<()> {
    let mut out = Inert(out);
    let written = serde_json::to_writer_pretty(&mut out, document).map_err(io::Error::from);
    written
        .and_then(|()| out.write_all(b"\n"))
        .map_err(|cause| Error::new(format!("cannot write JSON: {cause}")))
}

/// A GitHub runner takes `##[` anywhere in a log for a command, so one character of it is escaped.
/// The serializer hands over each run of plain characters whole.
struct Inert<'a>(&'a mut dyn Write);

impl Write for Inert<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.contains(&b'#') {
            self.0.write_all(String::from_utf8_lossy(bytes).replace("##[", "#\\u0023[").as_bytes())?;
        } else {
            self.0.write_all(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
