//! A port as a unified diff, with the reason for each change and what is left to do.

use super::terminal::labelled;
use super::{BOLD, Table, findings, fixes, paint, submission};
use crate::document::Port;
use crate::wording::clipped;

/// Characters of a value in the table.
const LONGEST: usize = 28;

/// The diff shows a long list or an image's digest whole.
fn brief(value: &str) -> String {
    let items: Vec<&str> = crate::wording::list_items(value).collect();
    match items[..] {
        [] => "none".into(),
        [_, .., last] if value.len() > LONGEST => format!("{} up to {last}", items.len()),
        _ => clipped(value, LONGEST),
    }
}

pub fn text(port: &Port) -> String {
    let mut parts = Vec::new();
    if port.submission.is_none() && port.can_run() {
        parts.push(fixes::diff(&port.diff));
    }
    for path in port.changes.iter().map(|it| &it.file).collect::<indexmap::IndexSet<_>>() {
        let mut table = Table::new(["role", "setting", "from", "to", "why"]);
        for change in port.changes.iter().filter(|change| change.file == *path) {
            let (role, from) = (change.role.unwrap_or("all"), change.from.as_deref().unwrap_or("default"));
            let setting = change.setting.rsplit('.').next().unwrap_or_default();
            table.row([role.into(), setting.into(), brief(from), brief(&change.to), change.reason.clone()]);
        }
        parts.push(format!("{}\n{}", paint(BOLD, path), table.text()));
    }
    parts.push(port.unported.iter().map(|what| labelled("to review: ", what)).collect());
    if let Some(added) = &port.submission {
        parts.push(submission::text(added));
    } else if !port.files.is_empty() {
        let title = paint(BOLD, &format!("The copy, checked on {}", port.cluster.name));
        parts.push(format!("{title}\n{}", findings::text(&port.check)));
    }
    if !port.can_run() {
        let short: String = port.short.iter().map(|what| labelled("short: ", what)).collect();
        parts.push(format!(
            "{short}The sweep cannot be ported to {}; nothing was written.\n",
            port.cluster.name
        ));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
