//! A tree that was read from YAML, as text again: with its comments, and each unchanged line as its author wrote it.

use std::collections::HashSet;

use super::yaml::comment;
use crate::source::yaml::{self, Entry, Map, Node, Value};
use crate::source::{File, Span};

/// Aliases are written out, so that any part of a file can stand without the rest.
#[derive(Default)]
pub struct Printer {
    /// The places whose comments are written already.
    said: HashSet<String>,
}

impl Printer {
    pub fn block(&mut self, map: &Map, depth: usize) -> String {
        map.iter().map(|(key, entry)| self.entry(key, entry, depth)).collect()
    }

    pub fn entry(&mut self, key: &str, entry: &Entry, depth: usize) -> String {
        let (indent, name) = ("  ".repeat(depth), text(key));
        let line = entry.key_at.source_line().trim().trim_start_matches("- ");
        let above = if line.starts_with(key) { self.comments(&entry.key_at, depth) } else { String::new() };
        let body = match &entry.node.value {
            _ if says(line, key, &entry.node) => format!("{line}\n"),
            Value::Map(map) if !map.is_empty() && !line.starts_with(&format!("{key}: {{")) => {
                format!("{name}:\n{}", self.block(map, depth + 1))
            }
            Value::List(items) if items.iter().any(|item| item.as_map().is_some()) => {
                format!("{name}:\n{}", items.iter().map(|item| self.item(item, depth)).collect::<String>())
            }
            _ => format!("{name}: {}\n", flow(&entry.node)),
        };
        format!("{above}{indent}{body}")
    }

    fn item(&mut self, item: &Node, depth: usize) -> String {
        let (indent, above) = ("  ".repeat(depth), self.comments(&item.at, depth));
        match item.as_map() {
            Some(map) if !map.is_empty() && !item.at.code().starts_with("- {") => {
                let block = self.block(map, depth + 1);
                format!("{above}{indent}- {}", block.trim_start())
            }
            _ => format!("{above}{indent}- {}\n", flow(item)),
        }
    }

    /// The comments above a line, the first time that they are asked for.
    pub fn comments(&mut self, at: &Span, depth: usize) -> String {
        if !self.said.insert(at.to_string()) {
            return String::new();
        }
        let before: Vec<&str> = at.file.text.lines().take(at.line.saturating_sub(1) as usize).collect();
        let is_aside = |line: &&str| line.is_empty() || line.starts_with('#');
        let mut lines: Vec<&str> = before.iter().rev().map(|line| line.trim()).take_while(is_aside).collect();
        lines.reverse();
        let words = lines.iter().filter_map(|line| line.strip_prefix('#'));
        let all: String = words.map(|words| comment(words.strip_prefix(' ').unwrap_or(words))).collect();
        all.lines().map(|line| format!("{}{line}\n", "  ".repeat(depth))).collect()
    }
}

/// Whether a line, read alone, gives just this key this value.
fn says(line: &str, key: &str, node: &Node) -> bool {
    let Ok(document) = yaml::parse(&File::new("", line)) else { return false };
    let only = document.root.as_map().filter(|map| map.len() == 1).and_then(|map| map.get(key));
    let is_plain = !line.starts_with(['{', '<']) && !line.contains(": &");
    is_plain && only.is_some_and(|entry| entry.node.to_json() == node.to_json())
}

fn flow(node: &Node) -> String {
    match &node.value {
        Value::Text(words) => text(words),
        // PyYAML takes no exponent without a point.
        Value::Float(number) if number.fract() != 0.0 => number.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Map(map) if !map.is_empty() => {
            let pairs = map.iter().map(|(key, entry)| format!("{}: {}", text(key), flow(&entry.node)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        _ => node.to_json().to_string(),
    }
}

/// Without quotes only where it is read back as the same text.
fn text(words: &str) -> String {
    let is_simple = words.starts_with(|c: char| c.is_ascii_alphanumeric())
        && words.contains(|c: char| c.is_ascii_alphabetic())
        && words.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:+@=".contains(c));
    if is_simple && yaml::parse(&File::new("", words)).is_ok_and(|it| it.root.as_str() == Some(words)) {
        words.into()
    } else if words.chars().all(|c| c == ' ' || c.is_ascii_graphic()) {
        format!("'{}'", words.replace('\'', "''"))
    } else {
        serde_json::Value::from(words).to_string().replace('\u{85}', "\\N")
    }
}
