//! Where two lines of a repository's history part.

use std::path::Path;
use std::process::Stdio;

use super::git;
use crate::error::{Error, Result};

const DEEPEN: &str =
    "this clone is shallow, so run `git fetch --unshallow` or give actions/checkout `fetch-depth: 0`";

/// The id of the newest commit that both revisions hold.
pub fn merge_base(repository: &Path, base: &str, head: &str) -> Result<String> {
    let explain = |error: Error| match ask(repository, &["rev-parse", "--is-shallow-repository"]) {
        Some(shallow) if shallow == "true" => Error::new(format!("{error}; {DEEPEN}")),
        _ => error,
    };
    // Only ids reach git's arguments.
    let id = |rev| git::resolve(repository, rev)?.ok_or_else(|| explain(git::no_commit(repository, rev)));
    ask(repository, &["merge-base", &id(base)?, &id(head)?])
        .ok_or_else(|| explain(Error::new(format!("`{base}` and `{head}` have no commit in common"))))
}

fn ask(repository: &Path, question: &[&str]) -> Option<String> {
    let answer = git::command(repository).args(question).stdin(Stdio::null()).output().ok()?;
    answer.status.success().then(|| String::from_utf8_lossy(&answer.stdout).trim().to_owned())
}
