//! The words in keys, paths and variants' names that tell a GPU, a width or a concurrency.

use crate::deployment::Role;

/// What stands before a count of GPUs in a name.
const LAYOUTS: [&str; 6] = ["tp", "tep", "dep", "dp", "ep", "dcp"];

/// Replaces `old` where no character of a word stands beside it.
fn replace(text: &str, old: &str, new: &str, is_in_word: fn(char) -> bool) -> String {
    let (mut changed, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(old).filter(|_| !old.is_empty()) {
        let end = start + old.len();
        if !text[..start].ends_with(is_in_word) && !text[end..].starts_with(is_in_word) {
            changed += &text[done..start];
            changed += new;
            done = end;
        }
    }
    changed + &text[done..]
}

/// One word of a name: `b200` is not in `gb200`.
pub fn with_word(name: &str, old: &str, new: &str) -> String {
    replace(name, old, new, |c| c.is_ascii_alphanumeric())
}

/// A whole name in a text: `override_c1` is not in `override_c1_dram`.
pub fn with_name(text: &str, old: &str, new: &str) -> String {
    replace(text, old, new, |c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

pub fn mentions(text: &str, name: &str) -> bool {
    with_name(text, name, "") != text
}

/// The name for the new GPU. One that does not tell the old GPU gets the new one at its end.
pub fn for_gpu(name: &str, old: &str, new: &str) -> String {
    if with_word(name, old, "") == name { format!("{name}-{new}") } else { with_word(name, old, new) }
}

/// A path's folder with its slash, its stem, and its extension with its dot.
pub fn parts(path: &str) -> (&str, &str, &str) {
    let (folder, file) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, extension) = file.split_at(file.rfind('.').unwrap_or(file.len()));
    (folder, stem, extension)
}

/// The name once a role's workers have twice their `gpus`. Prefill is named first, or not at all, and decode last.
pub fn widened(name: &str, role: Role, gpus: u32) -> String {
    let mut words: Vec<String> = name.split_inclusive(['_', '-']).map(String::from).collect();
    let is_layout = |word: &str| {
        let word = word.trim_end_matches(['_', '-']);
        let kind = word.trim_end_matches(|c: char| c.is_ascii_digit());
        kind != word && LAYOUTS.contains(&kind)
    };
    let layouts: Vec<usize> = (0..words.len()).filter(|index| is_layout(&words[*index])).collect();
    let own = match (role, &layouts[..]) {
        (Role::Aggregated, all) => all.to_vec(),
        (Role::Prefill, [first, _, ..]) => vec![*first],
        (Role::Decode, [.., last]) => vec![*last],
        _ => Vec::new(),
    };
    for index in own {
        for kind in LAYOUTS.into_iter().filter(|kind| gpus > 1 || *kind == "tp") {
            words[index] = with_word(&words[index], &format!("{kind}{gpus}"), &format!("{kind}{}", 2 * gpus));
        }
    }
    words.concat()
}
