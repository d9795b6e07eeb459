//! Edits, in few words.

use crate::engine::LineEdit;
use crate::wording::{list_items, sizes};

/// "set max-num-seqs to 64 and max-cudagraph-capture-size to 256".
pub fn edits(edits: &[LineEdit]) -> String {
    let mut words = String::new();
    let mut last_verb = "";
    for (verb, what) in edits.iter().map(edit) {
        let joint = if words.is_empty() { "" } else { " and " };
        words += &if verb == last_verb { format!("{joint}{what}") } else { format!("{joint}{verb} {what}") };
        last_verb = verb;
    }
    words
}

/// A verb, and what follows it.
fn edit(LineEdit { edit, old, .. }: &LineEdit) -> (&'static str, String) {
    let name = edit.setting.rsplit('.').next().unwrap_or_default();
    if edit.value.is_empty() {
        return ("remove", name.into());
    }
    let Some(new) = list(&edit.value).filter(|sizes| sizes.len() > 1) else {
        return ("set", format!("{name} to {}", edit.value));
    };
    match old.as_deref().and_then(list) {
        Some(old) if old.iter().all(|size| new.binary_search(size).is_ok()) => {
            let added: Vec<u32> = new.into_iter().filter(|size| old.binary_search(size).is_err()).collect();
            ("add", format!("{} to {name}", sizes(&added)))
        }
        _ => ("set", format!("{name} to {}", sizes(&new))),
    }
}

/// Ascending. `None` if the value is not a list of sizes.
fn list(value: &str) -> Option<Vec<u32>> {
    let mut sizes: Vec<u32> = list_items(value).map(|item| item.parse().ok()).collect::<Option<_>>()?;
    sizes.sort_unstable();
    Some(sizes)
}
