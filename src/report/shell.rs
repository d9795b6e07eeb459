//! Words that a shell reads back as they are.

use super::safe;
use crate::error::{Error, Result};

/// The command that was run, on one line. A word that is not safe to print is spelled in bytes, as bash and zsh read it.
pub fn own_command(arguments: &[String]) -> String {
    let spelled = |word: &str| {
        let bytes = word.as_bytes().escape_ascii().to_string();
        format!("$'{}'", bytes.replace(':', "\\x3a").replace('#', "\\x23"))
    };
    let words = arguments.iter().map(|word| quoted(word).unwrap_or_else(|_| spelled(word)));
    std::iter::once("sweepcast".into()).chain(words).collect::<Vec<_>>().join(" ")
}

pub(super) fn quoted(word: &str) -> Result<String> {
    let quoted = shlex::try_quote(word).ok().filter(|_| safe(word) == word);
    quoted
        .map(Into::into)
        .ok_or_else(|| Error::new(format!("`{word}` has a control character, so it is not put in a command")))
}
