//! What became of the rows of `--results`.

use super::counted;
use super::terminal::labelled;
use crate::document::ResultsUsed;

/// The JSON has them all.
const MOST_LISTED: usize = 10;

/// Nothing without results.
pub fn text(results: Option<&ResultsUsed>) -> String {
    let Some(ResultsUsed { joined, flagless, unused }) = results else { return String::new() };
    let mut text = format!(
        "\nresults: {} joined to points, {flagless} fitted without flags, {} not used\n",
        counted(*joined, "row"),
        unused.len()
    );
    text.extend(unused.iter().take(MOST_LISTED).map(|row| labelled("not used: ", &row.reason)));
    if unused.len() > MOST_LISTED {
        text += &format!("and {} more; `--format json` lists them\n", unused.len() - MOST_LISTED);
    }
    text
}
