//! GitHub's Markdown, in which no text from a recipe becomes a link, a tag, a mention or a table cell.

use super::safe;

/// Plain text.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    let text = safe(text);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or(' ');
        let starts_block = escaped.chars().take(12).all(|c| c.is_ascii_digit() || c == ' ');
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '|' => escaped += "&#124;",
            // Mentions and references are found after escapes are undone, so only a gap breaks them.
            '@' | '#' => escaped.extend(['\\', c, '\u{200b}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => escaped.extend(['\\', c]),
            ':' if next != ' ' => escaped += "\\:",
            '.' if previous.eq_ignore_ascii_case(&'w') => escaped += "\\.",
            '-' | '+' | '=' | '.' | ')' if starts_block && !next.is_ascii_digit() => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
        previous = c;
    }
    escaped
}

/// Text in a fixed-width font, which is safe in a table too.
pub fn code(text: &str) -> String {
    let shown = safe(text);
    match shown.trim().is_empty() || shown.contains(['`', '|', '\\', '<']) {
        true => format!("<code>{}</code>", escape(text).replace('\u{200b}', "")),
        false => format!("`{shown}`"),
    }
}

/// One of our messages, whose backticks mark code.
pub fn prose(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return escape(text);
    }
    text.split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { code(part) } else { escape(part) })
        .collect()
}

/// One line of a table. Its cells are Markdown already.
pub fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    cells.into_iter().map(|cell| format!("| {} ", cell.as_ref())).chain(["|\n".into()]).collect()
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    [row(header), row(header.iter().map(|_| "---"))].into_iter().chain(rows.into_iter().map(row)).collect()
}

#[test]
fn text_opens_no_tag_link_cell_or_mention() {
    let hostile = "<script>|[a](http://b)\n@c";
    assert_eq!(escape(hostile), "&lt;script&gt;&#124;\\[a\\](http\\://b)\\\\n\\@\u{200b}c");
    assert_eq!(prose("set `a_b` to 0.5 - `x|y`"), "set `a_b` to 0.5 - <code>x&#124;y</code>");
    assert_eq!([escape("- a"), escape("1. a"), escape("-1.5")], ["\\- a", "1\\. a", "-1.5"]);
}
