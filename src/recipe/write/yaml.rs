//! YAML that means the same to PyYAML, which InferenceX reads it with, laid out as its authors do.

use serde_json::Value;

use crate::error::{Error, Result};

/// A key to a line, with each list of scalars on one.
pub fn text(value: &Value) -> Result<String> {
    let mut text = String::new();
    match value {
        Value::Object(map) if is_block(value) => {
            for (name, value) in map {
                let (name, own) = (key(name)?, self::text(value)?);
                text += &if is_block(value) {
                    format!("{name}:\n{}", indented(&own, "  "))
                } else {
                    format!("{name}: {own}")
                };
            }
        }
        Value::Array(items) if is_block(value) => {
            for item in items {
                text += &self::item(&self::text(item)?);
            }
        }
        Value::String(word) => text = scalar(word, "")? + "\n",
        _ => text = inline(value)? + "\n",
    }
    Ok(text)
}

/// The whole value on one line.
pub fn inline(value: &Value) -> Result<String> {
    Ok(match value {
        Value::String(word) => scalar(word, ",[]{}?")?,
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Result<Vec<_>>>()?.join(", "))
        }
        Value::Object(map) if !map.is_empty() => {
            let pairs = map.iter().map(|(name, value)| Ok(format!("{}: {}", key(name)?, inline(value)?)));
            format!("{{ {} }}", pairs.collect::<Result<Vec<_>>>()?.join(", "))
        }
        other => other.to_string(),
    })
}

pub fn indented(lines: &str, indent: &str) -> String {
    textwrap::indent(lines, indent)
}

/// Lines as one item of a list.
pub fn item(lines: &str) -> String {
    indented(lines, "  ").replacen("  ", "- ", 1)
}

/// Whatever the text holds, none of it leaves the comment.
pub fn comment(text: &str) -> String {
    let lines = text.split(is_line_break);
    lines.filter(|line| !line.is_empty()).map(|line| format!("# {}\n", line.trim_end())).collect()
}

fn is_line_break(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

fn is_block(value: &Value) -> bool {
    match value {
        Value::Object(map) => !map.is_empty(),
        Value::Array(items) => items.iter().any(Value::is_object),
        _ => false,
    }
}

fn key(name: &str) -> Result<String> {
    if name.parse::<u32>().is_ok() { Ok(name.into()) } else { scalar(name, ",[]{}?") }
}

/// `special` holds the characters that would end a plain scalar where this one stands.
fn scalar(text: &str, special: &str) -> Result<String> {
    if text.contains(is_line_break) {
        return Ok(Value::from(text).to_string());
    }
    if needs_quotes(text) || text.contains(|c| special.contains(c)) {
        return Ok(format!("'{}'", text.replace('\'', "''")));
    }
    let written = serde_yaml::to_string(text);
    Ok(written.map_err(|cause| Error::new(format!("cannot write YAML: {cause}")))?.trim_end().into())
}

/// Text to serde_yaml's YAML 1.2, but a switch, number or date in YAML 1.1: `off`, `1_000`, `4:00`.
fn needs_quotes(text: &str) -> bool {
    ["on", "off", "yes", "no"].iter().any(|word| text.eq_ignore_ascii_case(word))
        || text.chars().all(|c| c.is_ascii_digit() || "_:.+-".contains(c))
}
