//! Adds, moves and removes whole blocks of YAML by their indentation, so that the other lines stay as written.

use std::ops::Range;

const STEP: usize = 2;

/// Indices count from 0.
pub struct Lines(pub Vec<String>);

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

fn is_code(line: &str) -> bool {
    !line.trim().is_empty() && !is_comment(line)
}

pub fn is_item(line: &str) -> bool {
    line.trim_start().starts_with("- ") || line.trim() == "-"
}

/// The key that starts a line, and what follows its colon.
pub fn keyed(line: &str) -> Option<(&str, &str)> {
    let code = line.split(" #").next()?.trim();
    if !is_code(line) || is_item(line) || code.starts_with(['{', '[']) {
        return None;
    }
    let (key, value) = code.split_once(':')?;
    Some((key.trim_matches(['"', '\'']), value.trim()))
}

impl Lines {
    pub fn new(text: &str) -> Self {
        Self(text.lines().map(String::from).collect())
    }

    pub fn text(&self) -> String {
        format!("{}\n", self.0.join("\n").trim_end())
    }

    /// A key or an item with all that belongs to it. A key's list may be indented no further than the key.
    pub fn extent(&self, start: usize) -> Range<usize> {
        let Some(first) = self.0.get(start) else { return 0..0 };
        let belongs = |line: &str| {
            indent(line) > indent(first)
                || (indent(line) == indent(first) && is_item(line) && !is_item(first))
        };
        let code = self.0.iter().enumerate().skip(start + 1).filter(|(_, line)| is_code(line));
        start..code.take_while(|(_, line)| belongs(line)).last().map_or(start, |(index, _)| index) + 1
    }

    /// The first of the comments that stand directly above a line.
    pub fn comments_above(&self, index: usize) -> usize {
        index - self.0.iter().take(index).rev().take_while(|line| is_comment(line)).count()
    }

    /// The lines of a mapping's own keys.
    pub fn children(&self, range: Range<usize>) -> Vec<usize> {
        let code: Vec<usize> = range.filter(|index| is_code(&self.0[*index])).collect();
        let depth = code.first().map(|first| indent(&self.0[*first]));
        code.into_iter().filter(|index| Some(indent(&self.0[*index])) == depth).collect()
    }

    fn child(&self, range: Range<usize>, key: &str) -> Option<usize> {
        self.children(range).into_iter().rfind(|index| keyed(&self.0[*index]).is_some_and(|it| it.0 == key))
    }

    pub fn find(&self, path: &[&str]) -> Option<usize> {
        let (last, parents) = path.split_last()?;
        let within = match parents {
            [] => 0..self.0.len(),
            _ => self.find(parents).map(|parent| parent + 1..self.extent(parent).end)?,
        };
        self.child(within, last)
    }

    /// The keys from the top down to a line's own. `None` inside a list or a value of several lines.
    pub fn path(&self, index: usize) -> Option<Vec<String>> {
        let (mut path, mut depth) = (Vec::new(), usize::MAX);
        for line in self.0.get(..=index)?.iter().rev().filter(|line| is_code(line)) {
            if indent(line) < depth {
                let (key, value) = keyed(line)?;
                if !path.is_empty() && !value.is_empty() && !value.starts_with('&') {
                    return None;
                }
                path.insert(0, key.to_owned());
                depth = indent(line);
            }
        }
        path.retain(|key| key != "<<");
        Some(path)
    }

    /// Writes `line`, a key with its value, below these keys. False where one of them is not a block.
    pub fn put(&mut self, parents: &[&str], line: &str) -> bool {
        let (mut range, mut depth) = (0..self.0.len(), 0);
        for key in parents {
            let found = self.child(range.clone(), key);
            let at = found.unwrap_or(range.end);
            if found.is_none() {
                self.0.insert(at, format!("{}{key}:", " ".repeat(depth)));
            }
            match keyed(&self.0[at]).map(|(_, value)| value) {
                Some("") => {}
                Some("{}") => self.0[at] = self.0[at].replacen(" {}", "", 1),
                _ => return false,
            }
            range = at + 1..self.extent(at).end;
            depth =
                self.children(range.clone()).first().map_or(depth + STEP, |first| indent(&self.0[*first]));
        }
        let old = keyed(line).and_then(|(key, _)| self.child(range.clone(), key));
        let place = old.map_or(range.end..range.end, |old| self.extent(old));
        self.replace(place, vec![format!("{}{}", " ".repeat(depth), line.trim_start())]);
        true
    }

    pub fn replace(&mut self, range: Range<usize>, lines: Vec<String>) {
        self.0.splice(range, lines).for_each(drop);
    }

    /// Removes a block with the comments above it, and the empty line that parted it from the next.
    pub fn remove(&mut self, index: usize) {
        let (start, end) = (self.comments_above(index), self.extent(index).end);
        let is_empty = |index: usize| self.0.get(index).is_some_and(|line| line.trim().is_empty());
        let gap = start > 0 && is_empty(start - 1) && is_empty(end);
        self.replace(start..end + usize::from(gap), Vec::new());
    }

    /// Removes a key, and the parents that it leaves empty. A block at the top stays, as `{}`.
    pub fn unset(&mut self, path: &[&str]) {
        let Some(index) = self.find(path) else { return };
        self.remove(index);
        let parents = &path[..path.len() - 1];
        let Some(parent) = self.find(parents).filter(|parent| self.extent(*parent).len() == 1) else {
            return;
        };
        match parents {
            [top] => self.0[parent] = format!("{top}: {{}}"),
            _ => self.unset(parents),
        }
    }
}
