//! A port as a unified diff, with the reason for each change and what is left to do.

use super::terminal::labelled;
use super::{BOLD, Table, findings, fixes, paint, submission};
use crate::document::Port;

/// The diff shows a long list whole.
fn brief(value: &str) -> &str {
    if value.len() > 24 && value.contains([',', ' ']) { "a list" } else { value }
}

pub fn text(port: &Port) -> String {
    let mut parts = Vec::new();
    if port.submission.is_none() {
        parts.push(fixes::diff(&port.diff));
    }
    let edited = port.files.iter().map(|(path, _)| path).chain(port.changes.iter().map(|it| &it.file));
    for path in edited.collect::<indexmap::IndexSet<_>>() {
        let mut table = Table::new(["role", "setting", "from", "to", "why"]);
        for change in port.changes.iter().filter(|change| change.file == *path) {
            let (role, from) = (change.role.unwrap_or("all"), change.from.as_deref().unwrap_or("default"));
            table.row(
                [role, &change.setting, brief(from), brief(&change.to), &change.reason].map(String::from),
            );
        }
        parts.push(format!("{}\n{}", paint(BOLD, path), table.text()));
    }
    parts.push(port.unported.iter().map(|what| labelled("not ported: ", what)).collect());
    let title = paint(BOLD, &format!("The edited files, checked on {}", port.cluster.name));
    parts.push(match &port.submission {
        Some(added) => submission::text(added),
        None => format!("{title}\n{}", findings::text(&port.check)),
    });
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
