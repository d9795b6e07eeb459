//! Standard output.

use std::io::{self, ErrorKind, Write};

/// A reader such as `head` may stop early. That is no error, and changes nothing about the verdict.
pub struct Output<W>(pub W);

fn or_if_closed<T>(result: io::Result<T>, then: T) -> io::Result<T> {
    match result {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(then),
        other => other,
    }
}

impl<W: Write> Write for Output<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        or_if_closed(self.0.write(bytes), bytes.len())
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        or_if_closed(self.0.write_all(bytes), ())
    }

    fn flush(&mut self) -> io::Result<()> {
        or_if_closed(self.0.flush(), ())
    }
}
