//! Changes one value on one line, so that comments, quotes and order stay as the author wrote them.

use std::ops::Range;

use regex_lite::Regex;

use super::Span;
use crate::wording::list_items;

/// A list in brackets, numbers apart by spaces or commas, or one word.
const VALUE: &str = r"\[[0-9, ]*\]|[0-9]+(?:[ ,][0-9]+)+\b|[A-Za-z0-9][\w.:-]*";
/// A line is searched once for each of its edits.
const LONGEST_LINE: usize = 1 << 16;

/// A new value for a key.
pub struct Splice<'a> {
    /// The line that holds the key, or that a new one is to follow.
    pub at: &'a Span,
    pub key: &'a str,
    /// `None` for a key that is not written yet.
    pub old: Option<&'a str>,
    /// Empty removes the key.
    pub value: &'a str,
}

/// How a line that holds one setting and nothing else is written.
#[derive(Clone, Copy)]
pub enum Form {
    /// `key: value`, in a YAML block.
    Yaml,
    /// `--key value \`, in a script.
    Continued,
}

impl Form {
    pub fn of(line: &str, key: &str) -> Option<Self> {
        let code = line.split(" #").next().unwrap_or(line).trim();
        if let Some(value) = code.strip_prefix(key).and_then(|rest| rest.strip_prefix(": ")) {
            let is_whole = !value.starts_with(['>', '|', '&', '{', '[', '\'', '"']) || is_closed(value);
            return (is_whole && !value.ends_with(',')).then_some(Self::Yaml);
        }
        let rest = code.strip_prefix("--")?.strip_prefix(key)?;
        (rest.ends_with(" \\") && !rest.contains(" --") && !line.contains(" #")).then_some(Self::Continued)
    }

    fn line(self, key: &str, value: &str) -> String {
        let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        match self {
            Self::Yaml if is_plain => format!("{key}: {value}"),
            Self::Yaml => format!("{key}: '{}'", value.replace('\'', "''")),
            Self::Continued if value == "true" => format!("--{key} \\"),
            Self::Continued if is_plain => format!("--{key} {value} \\"),
            Self::Continued => format!("--{key} '{}' \\", value.replace('\'', r"'\''")),
        }
    }
}

fn is_closed(value: &str) -> bool {
    let ends = [('{', '}'), ('[', ']'), ('\'', '\''), ('"', '"')];
    value.len() > 1 && ends.iter().any(|(open, close)| value.starts_with(*open) && value.ends_with(*close))
}

impl Splice<'_> {
    /// The line with its value replaced, or nothing if the key is removed.
    pub fn replaced(&self, line: &str) -> Result<Option<String>, &'static str> {
        if line.len() > LONGEST_LINE {
            return Err("its line is longer than 64 KiB");
        }
        if self.value.is_empty() {
            if Form::of(line, self.key.rsplit('.').next().unwrap_or(self.key)).is_some()
                || Form::of(line, self.key).is_some()
            {
                return Ok(None);
            }
            return without_member(line, self.key).map(Some).ok_or("it does not have a line to itself");
        }
        let range = locate(line, self.key).or_else(|why| {
            assigned(line, self.old).or_else(|| listed(line, self.key, self.old)).ok_or(why)
        })?;
        let old = line.get(range.clone()).unwrap_or_default();
        if self.old.is_some_and(|known| !same_value(known, old)) {
            return Err("its value is computed, or is not a plain value on that line");
        }
        let mut line = line.to_owned();
        line.replace_range(range, &in_style_of(old, self.value));
        Ok(Some(line))
    }

    /// A line for a new key, like the one that it follows.
    pub(super) fn added(&self, after: &str) -> Result<String, &'static str> {
        let code = after.trim_start();
        let sibling = code.trim_start_matches('-').split([':', ' ', '=']).next().unwrap_or_default();
        // A container's command is a value of YAML, but no key beside it would reach the engine.
        let holds_command =
            code.split(" #").next().is_some_and(|code| code.contains("--") && !code.starts_with("--"))
                || ["image", "command", "entrypoint", "args"].contains(&sibling);
        let form = if holds_command { None } else { Form::of(after, sibling) };
        let form = form.ok_or("it is left at its default, with no place for a new line")?;
        if self.key.contains('.') || !self.key.contains(char::is_lowercase) {
            return Err("it is not set yet, and is not a plain flag");
        }
        Ok(format!("{}{}", after.strip_suffix(code).unwrap_or_default(), form.line(self.key, self.value)))
    }
}

/// The line without a plain member of a JSON object, which a dotted key names.
fn without_member(line: &str, key: &str) -> Option<String> {
    let name = regex_lite::escape(key.rsplit_once('.')?.1);
    let member = format!(r#""{name}"\s*:\s*(?:"[^"]*"|[\w.]+)"#);
    let pattern = Regex::new(&format!(r",\s*{member}|{member}\s*,?\s*")).ok()?;
    (pattern.find_iter(line).count() == 1).then(|| pattern.replace(line, "").into_owned())
}

/// Whether two spellings are one number, one list or one word.
pub fn same_value(a: &str, b: &str) -> bool {
    let number = |text: &str| text.replace('_', "").parse::<f64>().ok();
    list_items(a).eq(list_items(b))
        || a.eq_ignore_ascii_case(b)
        || number(a).is_some_and(|a| Some(a) == number(b))
}

/// A list keeps the brackets and the separator of the one that it replaces.
fn in_style_of(old: &str, value: &str) -> String {
    if list_items(value).count() < 2 && !old.starts_with('[') {
        return value.into();
    }
    let usual = if old.starts_with('[') { ", " } else { " " };
    let gap = [", ", ",", " "].into_iter().find(|gap| old.contains(gap)).unwrap_or(usual);
    let list = list_items(value).collect::<Vec<_>>().join(gap);
    if old.starts_with('[') { format!("[{list}]") } else { list }
}

/// Where the value of a key stands on a line. `-` and `_` are alike, and only the end of a dotted key counts.
pub fn locate(line: &str, key: &str) -> Result<Range<usize>, &'static str> {
    let code = line.split(" #").next().unwrap_or(line);
    let words = key.rsplit('.').next().unwrap_or(key).split(['-', '_']);
    let name = words.map(regex_lite::escape).collect::<Vec<_>>().join("[-_]");
    let pattern = format!(r#"(?i)(?:^|[^\w-])-*{name}\\?["']?(?:\s*[:=]\s*|\s+)\\?["']?({VALUE})?"#);
    let pattern = Regex::new(&pattern).map_err(|_| "its name cannot be searched for")?;
    let mut found = pattern.captures_iter(code);
    let first = found.next().ok_or("it is not written out on that line")?;
    if found.next().is_some() {
        return Err("that line sets it more than once");
    }
    let rest = |end: usize| code.get(end..).unwrap_or_default();
    let value = first.get(1).filter(|value| !rest(value.end()).starts_with(['$', '`']));
    value.map(|value| value.range()).ok_or("its value is computed, or is not a plain value on that line")
}

/// Where a script's line gives this value to a variable, as in `SHARE=0.9` or `SHARE="${SHARE:-0.9}"`.
fn assigned(line: &str, old: Option<&str>) -> Option<Range<usize>> {
    let value = regex_lite::escape(old?);
    let pattern = format!(r#"^\s*(?:export |local )?\w+=["']?(?:\$\{{\w+:-)?({value})\}}?["']?\s*(?:#.*)?$"#);
    Some(Regex::new(&pattern).ok()?.captures(line)?.get(1)?.range())
}

/// Where a container's arguments have this value: as an item of their list, or as a variable's `value`.
fn listed(line: &str, key: &str, old: Option<&str>) -> Option<Range<usize>> {
    let (key, value) = (regex_lite::escape(key), regex_lite::escape(old?));
    let pattern = format!(r#"(?:^\s*-\s+|\bvalue:\s+|--{key}["']?,\s*)["']?({value})["']?\s*(?:[,\]}}#]|$)"#);
    let pattern = Regex::new(&pattern).ok()?;
    let mut found = pattern.captures_iter(line.split(" #").next()?);
    // Of two variables with the same value, either may be the one.
    Some(found.next().filter(|_| found.next().is_none())?.get(1)?.range())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(line: &str, key: &str, old: &str, value: &str) -> Option<String> {
        let at = Span::command_line(line);
        Splice { at: &at, key, old: Some(old), value }.replaced(line).ok().flatten()
    }

    #[test]
    fn only_the_value_changes_in_every_spelling() {
        for (line, key, old, new, expected) in [
            (
                "- { dtp: 9, tp: 4, x: [1, 2] } # tp: 4",
                "tp",
                "4",
                "8",
                "- { dtp: 9, tp: 8, x: [1, 2] } # tp: 4",
            ),
            (r#"  size: "180GB""#, "size", "180GB", "90GB", r#"  size: "90GB""#),
            (
                r#"c: '{"the_sizes":[1,2],"x":1}'"#,
                "c.the-sizes",
                "[1,2]",
                "[1,2,3]",
                r#"c: '{"the_sizes":[1,2,3],"x":1}'"#,
            ),
            ("sizes: [1, 2]", "sizes", "1 2", "1 2 3", "sizes: [1, 2, 3]"),
            ("--the-sizes 1 2 --other 8 \\", "the_sizes", "1 2", "1 4", "--the-sizes 1 4 --other 8 \\"),
            ("--share=0.90", "share", "0.9", "0.85", "--share=0.85"),
            ("SHARE=\"${SHARE:-0.9}\" # tuned", "fraction", "0.9", "0.8", "SHARE=\"${SHARE:-0.8}\" # tuned"),
        ] {
            assert_eq!(replaced(line, key, old, new).as_deref(), Some(expected), "{line}");
        }
    }

    #[test]
    fn a_computed_or_ambiguous_value_is_refused() {
        for line in [
            "--tp $TP",
            "--tp \"${N}\"",
            "--tp 1$N",
            "tp: *wide",
            "{a: {tp: 1}, b: {tp: 2}}",
            "max-tp: 1",
            "N=$((1))",
            "env: [{name: A, value: '1'}, {name: B, value: '1'}]",
        ] {
            assert_eq!(replaced(line, "tp", "1", "2"), None, "{line}");
        }
    }

    #[test]
    fn a_new_key_is_written_like_the_line_above_it() {
        let added = |after: &str, value| {
            Splice { at: &Span::command_line(after), key: "new", old: None, value }.added(after).ok()
        };
        assert_eq!(added("    old: 1 # why", "{\"a\":1}").as_deref(), Some("    new: '{\"a\":1}'"));
        assert_eq!(added("  --old 1 \\", "true").as_deref(), Some("  --new \\"));
        for open_ended in ["old: >-", "old: [1,", "  --old 1", "agg: {old: 1,"] {
            assert_eq!(added(open_ended, "1"), None, "{open_ended}");
        }
    }
}
