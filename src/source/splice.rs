//! Replaces one value on one line, so that comments, quotes and order stay as the author wrote them.

use std::ops::Range;

use regex_lite::Regex;

/// A list in brackets, numbers apart by spaces or commas, or one word.
const VALUE: &str = r"\[[0-9, ]*\]|[0-9]+(?:[ ,][0-9]+)+\b|[A-Za-z0-9][\w.:-]*";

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

/// The indentation of a line that holds only this key of a YAML block mapping.
pub fn indentation<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let entry = line.trim_start();
    entry.strip_prefix(key)?.strip_prefix(": ").filter(|value| !value.contains([',', '}']))?;
    line.strip_suffix(entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(line: &str, key: &str) -> Option<String> {
        locate(line, key).ok().map(|range| line[range].into())
    }

    #[test]
    fn only_the_value_is_found_in_every_spelling() {
        for (line, key, expected) in [
            ("- { dtp: 9, tp: 4, conc-list: [1, 2] } # tp: 8", "tp", "4"),
            ("  runner: cluster:b300-nv", "runner", "cluster:b300-nv"),
            (r#"  size: "180GB""#, "size", "180GB"),
            (r#"c: '{"the_sizes":[1,2, 4],"x":1}'"#, "the-sizes", "[1,2, 4]"),
            ("--the-sizes 1 2 4 --other 8 \\", "the_sizes", "1 2 4"),
            ("--share=0.92", "memory.share", "0.92"),
        ] {
            assert_eq!(value(line, key).as_deref(), Some(expected), "{line}");
        }
    }

    #[test]
    fn a_computed_or_ambiguous_value_is_refused() {
        for line in
            ["--tp $TP", "--tp \"${N}\"", "--tp 1$N", "tp: *wide", "{a: {tp: 1}, b: {tp: 2}}", "max-tp: 1"]
        {
            assert_eq!(value(line, "tp"), None, "{line}");
        }
    }
}
