//! Variables in a manifest's text, and the lines that its words stand on.

use std::sync::Arc;

use crate::engine::{Launch, Word};
use crate::error::{Error, Result};
use crate::recipe::budget::{BYTES_PER_STEP, Meter};
use crate::source::yaml::Node;
use crate::source::{File, Span};

/// Variables can double one another, so the text that they make is bounded.
const MAX_TEXT_BYTES: usize = 1 << 18;
/// How far below the start of a folded scalar a flag is looked for.
const MAX_FOLDED_LINES: usize = 500;
/// Nobody folds a line this long, and JSON may have a whole file on one.
const LONGEST_FOLDED_LINE: usize = 4096;
/// What a word takes beside its text.
pub const WORD_BYTES: usize = 64;

pub fn placeholder(name: &str) -> String {
    format!("${{{name}}}")
}

/// The names of the placeholders in a text.
pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.split("${").skip(1).map(name_at)
}

/// The variable's name that starts the text, or nothing.
pub fn name_at(text: &str) -> &str {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return "";
    }
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// Rewrites what follows each `$`. `expand` gives the new text and how many bytes it stands for; `$$` is one `$`.
pub fn substitute(
    text: &str,
    at: &Span,
    mut expand: impl FnMut(&str) -> Result<Option<(String, usize)>>,
) -> Result<String> {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        let found = if after.starts_with('$') { Some(("$".into(), 1)) } else { expand(after)? };
        let (value, length) = found.unwrap_or_else(|| ("$".into(), 0));
        done.extend([before, value.as_str()]);
        rest = after.get(length..).unwrap_or_default();
        if done.len() > MAX_TEXT_BYTES {
            let cause = format!("this value is longer than {} KiB with its variables", MAX_TEXT_BYTES >> 10);
            return Err(Error::at(at, cause));
        }
    }
    Ok(done + rest)
}

/// The line of a scalar's first character. A block starts below its `|` or `>`.
pub fn start_of(node: &Node) -> Span {
    let is_block = node.as_str().is_some_and(|text| text.contains([' ', '\n']))
        && node.at.source_line().len() <= LONGEST_FOLDED_LINE
        && node
            .at
            .code()
            .trim_end_matches(|c: char| c.is_ascii_digit() || "+-".contains(c))
            .ends_with(['|', '>']);
    Span::new(&node.at.file, node.at.line.saturating_add(u32::from(is_block)))
}

pub fn lines_of(file: &Arc<File>) -> Vec<Word> {
    (1..).zip(file.text.lines()).map(|(line, text)| Word::new(text, &Span::new(file, line))).collect()
}

/// The `NAME=value` lines of a file of variables, without quotes and comments.
pub fn assignments(lines: &[Word]) -> impl Iterator<Item = (String, Word)> {
    lines.iter().filter_map(|line| {
        let (name, value) = line.text.trim().trim_start_matches("export ").split_once('=')?;
        let (name, value) = (name.trim(), value.trim());
        let quoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.rsplit_once(quote));
        let value = quoted.or_else(|| value.split_once(" #")).map_or(value, |(value, _)| value.trim());
        (name_at(name) == name).then(|| (name.into(), Word::new(value, &line.at)))
    })
}

/// YAML folds the lines of some scalars into one, so their flags are looked up in the file.
pub fn unfold(launch: &mut Launch, meter: &mut Meter) -> Result<()> {
    let mut last: Option<(Span, Span)> = None;
    for flag in &mut launch.flags {
        let folded = flag.at.clone();
        let from = last.as_ref().filter(|(start, _)| *start == folded).map_or(folded.line, |(_, at)| at.line);
        let lines = (from..).zip(folded.file.rest_from(from).lines()).take(MAX_FOLDED_LINES);
        let is_flag = |word: &str| word.starts_with('-') && word.trim_start_matches('-') == flag.name;
        let holds_flag = |line: &str| line.split([' ', '=', '"', '\'', ',', '[', ']', '(', ')']).any(is_flag);
        let mut searched = 0;
        let found = lines
            .take_while(|(_, line)| !line.starts_with("---") && line.len() <= LONGEST_FOLDED_LINE)
            .inspect(|(_, line)| searched += line.len() + 1)
            .find(|(_, line)| holds_flag(line));
        meter.spend(searched / BYTES_PER_STEP)?;
        let Some((line, _)) = found else { continue };
        flag.at.line = line;
        let is_above =
            |at: &Span| Arc::ptr_eq(&at.file, &folded.file) && (folded.line..line).contains(&at.line);
        flag.values.iter_mut().filter(|word| is_above(&word.at)).for_each(|word| word.at.line = line);
        last = Some((folded, flag.at.clone()));
    }
    Ok(())
}

/// Refuses words that the engine would not take for flags, although they look like them.
pub fn check_spacing(launch: &Launch) -> Result<()> {
    if let Some(flag) = launch.flags.iter().find(|flag| flag.name.trim_end().contains(' ')) {
        let cause = format!(
            "`--{:.60}` is one argument, since no shell splits it; join the flag and its value with `=`",
            flag.name
        );
        return Err(Error::at(&flag.at, cause));
    }
    let mut words = launch.model.iter().chain(launch.flags.iter().flat_map(|flag| &flag.values));
    match words.find(|word| word.text.starts_with(" --")) {
        Some(word) => Err(Error::at(
            &word.at,
            "YAML folds these lines into one, so `\\` joins a space to the next flag; remove the backslashes",
        )),
        None => Ok(()),
    }
}
