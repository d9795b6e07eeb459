//! `# sweepcast: ignore[rule] reason` comments, and the lines that each covers.

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use regex_lite::Regex;

use super::Rule;
use crate::recipe::Point;
use crate::source::{File, Span};

const MARK: &str = "sweepcast:";
/// In one file. Further ones silence nothing.
const MOST_IGNORES: usize = 1000;
const MOST_COVERED_LINES: usize = 200_000;

/// One name in one comment.
pub struct Ignore {
    pub at: Span,
    /// Of a rule or a class. Empty if the comment names none.
    pub name: String,
    pub has_reason: bool,
    pub used: bool,
    lines: RangeInclusive<u32>,
}

/// By the path of their file.
#[derive(Default)]
pub struct Ignores(IndexMap<String, Vec<Ignore>>);

impl Ignores {
    /// The comments of one file.
    pub fn of(&mut self, file: &Arc<File>) -> &mut [Ignore] {
        if !self.0.contains_key(&file.path) {
            self.0.insert(file.path.clone(), read(file));
        }
        self.0.get_mut(&file.path).map_or(&mut [], Vec::as_mut_slice)
    }

    pub fn any_for(&mut self, point: &Point) -> bool {
        point.files().into_iter().any(|file| !self.of(file).is_empty())
    }

    /// Whether a comment silences the rule on this line. Every such comment counts as used.
    pub fn cover(&mut self, rule: &Rule, at: &Span) -> bool {
        let applies = |ignore: &&mut Ignore| {
            ignore.lines.contains(&at.line) && [rule.name, rule.class.name()].contains(&ignore.name.as_str())
        };
        self.of(&at.file).iter_mut().filter(applies).map(|ignore| ignore.used = true).count() > 0
    }
}

fn read(file: &Arc<File>) -> Vec<Ignore> {
    static COMMENT: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?:^|\s)#\s*sweepcast:\s*ignore\s*(?:\[([^\]]*)\])?(.*)").ok());
    let Some(pattern) = COMMENT.as_ref().filter(|_| file.text.contains(MARK)) else { return Vec::new() };
    let lines: Vec<&str> = file.text.lines().collect();
    let mut ignores = Vec::new();
    let (mut covered, mut all_covered) = (0..=0, 0);
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.contains(MARK)) {
        let room = MOST_IGNORES - ignores.len();
        if room == 0 || all_covered > MOST_COVERED_LINES {
            break;
        }
        let Some(parts) = pattern.captures(line) else { continue };
        let part = |group| parts.get(group).map_or("", |text| text.as_str());
        let own = index as u32 + 1;
        // Comments in a row share their statement.
        if is_blank(line) && own >= *covered.start() {
            covered = statement_below(&lines, index);
            all_covered += covered.clone().count();
        }
        ignores.extend(part(1).split(',').take(room).map(|name| Ignore {
            at: Span::new(file, own),
            name: name.trim().into(),
            has_reason: part(2).contains(char::is_alphanumeric),
            used: false,
            lines: if is_blank(line) { covered.clone() } else { own..=own },
        }));
    }
    ignores
}

fn is_blank(line: &str) -> bool {
    line.trim_start().chars().next().is_none_or(|first| first == '#')
}

/// The next line of code, with the lines that continue it, are indented under it or make its here-document.
fn statement_below(lines: &[&str], comment: usize) -> RangeInclusive<u32> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut code = (1..).zip(lines).skip(comment).filter(|(_, line)| !is_blank(line));
    let Some((start, first)) = code.next() else { return u32::MAX..=u32::MAX };
    let here_document = first.split_once("<<").and_then(|(_, rest)| {
        let word = rest.trim_start_matches(['-', ' ', '\'', '"']);
        word.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|word| !word.is_empty())
    });
    let mut last = (start, first);
    for (number, line) in code {
        let goes_on = match here_document {
            Some(end) => last.1.trim() != end,
            None => {
                let is_item_of_key = line.trim_start().starts_with("- ")
                    && indent(line) == indent(first)
                    && !first.trim_start().starts_with('-');
                last.1.ends_with('\\') || indent(line) > indent(first) || is_item_of_key
            }
        };
        if !goes_on {
            break;
        }
        last = (number, line);
    }
    start..=last.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covered(text: &str) -> Vec<(String, RangeInclusive<u32>)> {
        read(&File::new("f", text.replace("IGNORE", "# sweepcast: ignore[a] why")))
            .into_iter()
            .map(|ignore| (ignore.name, ignore.lines))
            .collect()
    }

    #[test]
    fn a_comment_covers_its_own_line_or_the_statement_below() {
        let cases = [
            ("x: 1\ny: 2 IGNORE\n  z: 3\n", 2..=2),
            ("IGNORE\n# more\nx:\n  y: 2\n\n  z: 3\nw: 4\n", 3..=6),
            ("IGNORE\nrows:\n- 1\n- 2\nnext: 3\n", 2..=4),
            ("IGNORE\n- tp: 1\n  ep: 2\n- tp: 2\n", 2..=3),
            ("IGNORE\nserve \\\n--a 1 \\\n--b 2\necho\n", 2..=4),
            ("IGNORE\ncat > f <<'END'\n{\n}\nEND\necho\n", 2..=5),
        ];
        for (text, lines) in cases {
            assert_eq!(covered(text), [("a".into(), lines)], "{text}");
        }
    }

    #[test]
    fn only_a_comment_counts_and_it_may_name_several_rules() {
        assert_eq!(covered("url: x#sweepcast: ignore[a] why\nsweepcast: ignore[a] why\n"), []);
        assert_eq!(
            covered("x: 1 #sweepcast: ignore[a, b] why\n"),
            [("a".into(), 1..=1), ("b".into(), 1..=1)]
        );
    }
}
