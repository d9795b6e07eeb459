//! The form of the newest entries of `perf-changelog.yaml`.

use wildmatch::WildMatch;

use super::audit::{Audit, Scope, is_on, items};
use crate::recipe::checkout::Checkout;
use crate::recipe::declared::{Subject, Weight};
use crate::recipe::entries::Entries;
use crate::source::Span;
use crate::source::yaml::Node;
use crate::wording::clipped;

const KEYS: &str = "config-keys";
const UNMERGED: &str = "XXX";
const EVAL_OPTIONS: [&str; 3] = ["evals-only", "all-evals", "eval-min-prefill-ep"];
const OTHER_OPTIONS: [&str; 3] = ["scenario-type", "no-evals", "append-only"];
/// The entries that vote, and among which the new ones are sought.
const RECENT: usize = 20;
/// Of one entry. Each is compared with every key of the masters.
const MOST_KEYS: usize = 1000;

/// The last entry is new, and so are those before it whose link is still a placeholder.
pub fn audits(checkout: &Checkout, entries: &Entries) -> Vec<Audit> {
    let Some(file) = checkout.changelog() else { return Vec::new() };
    let document = match checkout.tree.yaml(&file.path) {
        Ok(document) => document,
        Err(error) => {
            let mut audit = Audit::new(Subject::Changelog);
            let at = error.at.unwrap_or_else(|| Span::new(&file, 1));
            audit.demand(
                false,
                &at,
                &format!("the changelog cannot be read: {}", error.cause),
                "correct this line",
            );
            return vec![audit];
        }
    };
    let lines: Vec<&str> = file.text.lines().collect();
    let (mut audits, mut is_new, mut end) = (Vec::new(), true, lines.len());
    for entry in document.root.as_list().unwrap_or_default().iter().rev().take(RECENT) {
        let mut audit = Audit::new(Subject::Changelog);
        is_new &=
            audits.is_empty() || entry.get("pr-link").is_some_and(|it| it.to_text().ends_with(UNMERGED));
        let start = (entry.at.line as usize).saturating_sub(1);
        if is_new {
            spacing(&mut audit, entry, lines.get(..start).unwrap_or_default());
            for (number, line) in (entry.at.line..).zip(lines.get(start..end).unwrap_or_default()) {
                audit.demand(
                    !line.contains('\t'),
                    &Span::new(&file, number),
                    "the line has a tab",
                    "use spaces",
                );
            }
            names(&mut audit, entry, entries);
        } else {
            audit.scope = Scope::Merged;
        }
        if audits.is_empty() {
            let holds = file.text.ends_with('\n') && lines.last().is_some_and(|line| !line.trim().is_empty());
            let message = "the file does not end with exactly one newline";
            audit.demand(holds, &Span::new(&file, lines.len() as u32), message, "end it with one");
        }
        fields(&mut audit, entry);
        audits.push(audit);
        end = start;
    }
    audits
}

fn spacing(audit: &mut Audit, entry: &Node, above: &[&str]) {
    let above = above.iter().rev().skip_while(|line| line.starts_with('#'));
    let gap = above.clone().take_while(|line| line.trim().is_empty()).count();
    let is_first = !above.clone().any(|line| line.starts_with("- "));
    let message = "the entry does not follow exactly one empty line";
    audit.demand(is_first || gap == 1, &entry.at, message, "leave one empty line above it");
    let place = entry.as_map().and_then(|fields| fields.get_index_of(KEYS));
    audit.demand(
        place.unwrap_or(0) == 0,
        &entry.at,
        "`config-keys` is not the entry's first key",
        "move it up",
    );
}

fn names(audit: &mut Audit, entry: &Node, entries: &Entries) {
    if entry.get("retired").is_some() || !entries.is_whole {
        return;
    }
    for key in items(entry, KEYS).iter().take(MOST_KEYS) {
        let name = clipped(&key.to_text(), 200);
        let pattern = WildMatch::new(&name);
        let holds = entries.all.iter().any(|listed| pattern.matches(listed.key));
        let message = format!("`{name}` matches no entry of a master config");
        // A later change may have removed the config.
        if let Some(breach) = audit.demand(holds, &key.at, &message, "write the key of an entry") {
            breach.weight = Weight::Likely;
        }
    }
}

fn fields(audit: &mut Audit, entry: &Node) {
    let options = [EVAL_OPTIONS, OTHER_OPTIONS].concat();
    audit.keys(
        "the entry",
        entry,
        "config-keys description pr-link",
        &format!("{} retired", options.join(" ")),
    );
    for key in [KEYS, "description"] {
        let Some(value) = entry.get(key) else { continue };
        let message = format!("`{key}` is not a list with an item");
        audit.demand(!items(entry, key).is_empty(), &value.at, &message, "write one item a line, after `- `");
    }
    if let Some(link) = entry.get("pr-link") {
        let text = link.to_text();
        let pull = text.strip_prefix("https://github.com/").and_then(|path| path.split_once("/pull/"));
        let holds =
            text == UNMERGED || pull.is_some_and(|(_, id)| id == UNMERGED || id.parse::<u32>().is_ok());
        let fix = "write its address, or `XXX` until it has one";
        audit.demand(holds, &link.at, "`pr-link` is not the address of a pull request", fix);
    }
    for scenario in items(entry, "scenario-type") {
        audit.one_of("scenario-type", Some(scenario), &["fixed-seq-len", "agentic-coding"]);
    }
    let set = |key: &str| entry.get(key).filter(|value| value.switch(key).is_err() || is_on(entry, key));
    for (option, excluded) in
        [("retired", &options[..]), ("no-evals", &EVAL_OPTIONS), ("append-only", &EVAL_OPTIONS)]
    {
        let Some(value) = set(option) else { continue };
        for other in excluded {
            let message = format!("`{option}` excludes `{other}`");
            audit.demand(set(other).is_none(), &value.at, &message, "keep one of the two");
        }
    }
}
