//! A pull request as a unified diff, with what its author must still do.

use super::terminal::labelled;
use super::{BOLD, findings, fixes, paint};
use crate::document::Submission;
use crate::wording::counted;

pub fn text(submission: &Submission) -> String {
    let lines =
        |label: &str, items: &[String]| items.iter().map(|it| labelled(label, it)).collect::<String>();
    let (keys, files) = (submission.configs.join(", "), counted(submission.files.len(), "file"));
    let outcome = if submission.written {
        format!("Added {keys}: wrote {files}.")
    } else if submission.can_run() {
        format!("Nothing was written. Without --dry-run, this adds {keys} in {files}.")
    } else {
        format!("Nothing was written, since not every point of {keys} could run.")
    };
    let mut parts = vec![
        fixes::diff(&submission.diff),
        format!("{}\n{}", paint(BOLD, "The new entries, checked"), findings::text(&submission.check)),
        lines("note: ", &submission.remarks)
            + &lines("left out: ", &submission.left_out)
            + &lines("to do: ", &submission.to_choose),
        labelled("", &outcome),
    ];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
