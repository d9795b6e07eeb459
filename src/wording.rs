//! Counts, shares and long lists in a few words.

/// The start of a long text.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", text.get(..end).unwrap_or_default()),
        None => text.into(),
    }
}

/// The first items, and then a count of the rest.
pub fn few(mut items: impl Iterator<Item = String>, most: usize) -> Vec<String> {
    let mut shown: Vec<String> = items.by_ref().take(most).collect();
    shown.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
    shown
}

/// "1 point", "3 points".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How often each item occurs, in the order of first sight.
pub fn tally<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> indexmap::IndexMap<T, usize> {
    let mut counts = indexmap::IndexMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// A list on one line, cut short with a count of the rest.
pub fn first_few(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    const MOST: usize = 6;
    few(items.into_iter(), MOST).join(separator)
}

/// "12.5%" for an eighth.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// "+12%" or "-3%", and "0%" for what rounds to nothing.
pub fn signed(share: f64, decimals: usize) -> String {
    let size = format!("{:.decimals$}", 100.0 * share.abs());
    if size.chars().all(|c| c == '0' || c == '.') {
        return "0%".into();
    }
    format!("{}{size}%", if share < 0.0 { '-' } else { '+' })
}

/// "12.5 ms" or "1.3 s", for so many milliseconds.
pub fn duration(ms: f64) -> String {
    crate::units::Seconds(ms / 1e3).to_string()
}

/// "129-140", or "7" alone.
pub fn range(first: u32, last: u32) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}

/// A path without its folders.
pub fn file_name(path: &str) -> &str {
    path.bytes().rposition(|byte| byte == b'/').map_or(path, |slash| &path[slash + 1..])
}

/// The items of a list as a flag may spell it: `[1, 2]`, `1,2` or `1 2`.
pub fn list_items(value: &str) -> impl Iterator<Item = &str> {
    value.split(['[', ']', ',', ' ']).filter(|item| !item.is_empty())
}

/// "1-128, 256, 512". Only runs of five or more are shortened.
pub fn sizes(sizes: &[u32]) -> String {
    let runs = sizes.chunk_by(|a, b| a.checked_add(1) == Some(*b));
    let words: Vec<String> = runs
        .flat_map(|run| match run {
            [first, _, _, _, .., last] => vec![range(*first, *last)],
            short => short.iter().map(u32::to_string).collect(),
        })
        .collect();
    if words.is_empty() { "none".into() } else { words.join(", ") }
}
