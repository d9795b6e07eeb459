//! Runs and lists of sizes, in few characters.

/// "129-140", or "7" alone.
pub fn range(first: u32, last: u32) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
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
