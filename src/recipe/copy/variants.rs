//! The variants of a copied recipe: written out one by one, renamed, copied for another load, and removed.

use regex_lite::Regex;

use super::{EntryCopy, names};
use crate::deployment::Role;
use crate::recipe::Point;
use crate::recipe::srt::{OVERRIDE, ZIP};
use crate::recipe::write::Addition;
use crate::source::blocks::{self, Lines};
use crate::source::splice::{self, Splice};
use crate::source::yaml::{self, Node, Value};
use crate::source::{File, Span};

const CONC: [&str; 3] = ["benchmark", "env", "CONC"];

/// A value on one line.
pub(super) fn inline(node: &Node) -> String {
    let is_plain = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "._/-".contains(c))
            && !["on", "off", "yes", "no", "true", "false", "null"].contains(&text.to_lowercase().as_str())
    };
    match &node.value {
        Value::Text(text) if is_plain(text) => text.to_string(),
        Value::Text(text) if !text.contains(char::is_control) => format!("'{}'", text.replace('\'', "''")),
        Value::List(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Map(map) => {
            let pairs: Vec<_> =
                map.iter().map(|(key, entry)| format!("{key}: {}", inline(&entry.node))).collect();
            format!("{{ {} }}", pairs.join(", "))
        }
        _ => node.to_json().to_string(),
    }
}

/// The lists that a zip block steps through, each with its key and that key's line.
fn lists(node: &Node) -> Vec<(usize, &str, &[Node])> {
    let entries = node.as_map().into_iter().flatten();
    entries
        .flat_map(|(key, entry)| match entry.node.as_list() {
            Some(items) => vec![(entry.key_at.line as usize - 1, key.as_str(), items)],
            None => lists(&entry.node),
        })
        .collect()
}

fn free_name(lines: &Lines, wanted: &str) -> String {
    let numbered = (2..).map(|number: u32| format!("{wanted}_{number}"));
    let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
    names.find(|name| lines.find(&[name]).is_none()).unwrap_or_default()
}

fn anchor() -> Option<Regex> {
    Regex::new(r"([:-]) +&[\w-]+").ok()
}

/// A block's lines for a second use: a comment is said once, and an anchor may be defined only once.
fn repeated(block: &[String]) -> Vec<String> {
    let anchor = anchor();
    let bare = |line: &String| anchor.as_ref().map_or(line.clone(), |it| it.replace(line, "$1").into_owned());
    block.iter().filter(|line| !blocks::is_comment(line)).map(bare).collect()
}

impl Point {
    /// The zip block that its variant is a step of.
    pub fn zip_block(&self) -> Option<(String, String)> {
        let (path, selector) = self.variant();
        Some((path.into(), selector?.split_once('[')?.0.into()))
    }

    /// Whether its variant serves only its own concurrency.
    pub fn is_labelled(&self) -> bool {
        self.in_recipe(&[(&CONC[..2], CONC[2])]).is_some()
    }
}

impl EntryCopy {
    /// The zip block in which a line holds a list, or an item of one.
    pub fn zip_list_at(at: &Span) -> Option<(String, String)> {
        let line = at.source_line();
        let is_list =
            blocks::is_item(line) || blocks::keyed(line).is_none_or(|(_, value)| value.starts_with('['));
        let above = at.file.text.lines().take(at.line as usize);
        let (top, _) = above.filter(|line| blocks::indent(line) == 0).filter_map(blocks::keyed).last()?;
        (is_list && top.starts_with(ZIP)).then(|| (at.file.path.clone(), top.into()))
    }

    /// Writes a zip block as one variant for each step, so that each can change alone. False if it cannot.
    pub fn unzip(&mut self, path: &str, key: &str) -> bool {
        self.try_unzip(path, key).is_some()
    }

    fn try_unzip(&mut self, path: &str, key: &str) -> Option<()> {
        let text = self.files.get(path)?;
        let (root, mut lines) = (yaml::parse(&File::new(path, text)).ok()?.root, Lines::new(text));
        let (block, extent) = (root.get(key)?, lines.extent(lines.find(&[key])?));
        let mut lists = lists(block);
        lists.sort_by_key(|(index, ..)| std::cmp::Reverse(*index));
        let has_own_line = |(index, key, _): &(usize, &str, &[Node])| {
            extent.contains(index) && blocks::keyed(&lines.0[*index]).is_some_and(|(own, _)| own == *key)
        };
        if !lists.iter().all(has_own_line) {
            return None;
        }
        let stem = key.strip_prefix(ZIP)?;
        let stem = if stem.starts_with("conc") { String::new() } else { format!("{stem}_") };
        let (mut all, mut entry) = (Vec::new(), self.entry.clone());
        for step in 0..lists.iter().map(|(.., items)| items.len()).max()? {
            let mut own = Lines(lines.0[extent.clone()].to_vec());
            for (index, key, items) in &lists {
                let (start, value) = (index - extent.start, inline(items.get(step).or(items.first())?));
                let line = format!("{}{key}: {value}", " ".repeat(blocks::indent(&own.0[start])));
                own.replace(own.extent(start), vec![line]);
            }
            let conc = block.find(&CONC).and_then(|concs| concs.as_list()?.get(step)?.count("").ok());
            let end = conc.map_or(step.to_string(), |conc| format!("c{conc}"));
            let taken = Lines([lines.0.clone(), all.clone()].concat());
            let name = free_name(&taken, &format!("{OVERRIDE}{stem}{end}"));
            own.0[0] = format!("{name}:");
            entry = entry.replace(&format!("{key}[{step}]"), &name);
            if step == 0 {
                all = own.0;
            } else {
                all.push(String::new());
                all.extend(repeated(&own.0));
            }
        }
        lines.replace(extent, all);
        self.entry = entry;
        self.files.insert(path.into(), lines.text());
        Some(())
    }

    /// Makes an edit in one variant alone, by giving it its own copy of the line.
    pub fn edit_variant(&mut self, variant: &str, role: Role, splice: &Splice) -> Result<(), &'static str> {
        const NO_PLACE: &str = "other variants read that line, and this one has no place for its own";
        let keys = Lines::new(&splice.at.file.text).path(splice.at.line as usize - 1).ok_or(NO_PLACE)?;
        let mut path: Vec<&str> = keys.iter().map(String::as_str).collect();
        if let [top, rest @ ..] = &mut path[..] {
            *top = variant;
            // The line may be another role's, which this one reads through an alias.
            if let ["roles", owner, ..] = rest {
                *owner = role.name();
            }
        }
        let edit = |lines: &mut Lines| {
            let line = match splice.old {
                Some(_) => {
                    let own = lines.find(&path).map_or(splice.at.source_line(), |index| &lines.0[index]);
                    splice.replaced(own)?.ok_or(NO_PLACE)?
                }
                None => format!("{}: {}", splice.key, splice.value),
            };
            if lines.put(&path[..path.len() - 1], &line) { Ok(()) } else { Err(NO_PLACE) }
        };
        self.rewrite(&splice.at.file.path, edit).unwrap_or(Err(NO_PLACE))
    }

    /// Gives a point's variant, else its recipe, the name that `change` makes of the present one.
    pub fn rename(&mut self, checkout: &Addition, point: &Point, change: impl Fn(&str) -> String) {
        let (path, selector) = point.variant();
        let Some(text) = self.files.get(path) else { return };
        if let Some(old) = selector.and_then(|selector| selector.split('[').next()) {
            let (lines, new) = (Lines::new(text), change(old));
            if new != old && lines.find(&[old]).is_some() {
                let new = free_name(&lines, &new);
                let text = names::with_name(text, old, &new);
                let file = path.rsplit('/').next().unwrap_or(path);
                self.entry =
                    names::with_name(&self.entry, &format!("{file}:{old}"), &format!("{file}:{new}"));
                self.files.insert(path.into(), text);
            }
        } else if let Some((old, new)) = self.copy_file(checkout, path, &change) {
            self.entry = names::with_name(&self.entry, &old, &new);
            self.files.shift_remove(path);
        }
    }

    /// The old and the new name of the file. `None` if `change` keeps the name, or a launcher depends on it.
    fn copy_file(
        &mut self,
        checkout: &Addition,
        path: &str,
        change: &dyn Fn(&str) -> String,
    ) -> Option<(String, String)> {
        let (folder, stem, extension) = names::parts(path);
        if change(stem) == stem || extension == ".sh" {
            return None;
        }
        let new_path = self.free_path(checkout, &format!("{folder}{}{extension}", change(stem)));
        let new_stem = names::parts(&new_path).1.to_owned();
        let text = self.files.get(path)?.replace(stem, &new_stem);
        self.successors.push((path.into(), new_path.clone()));
        self.files.insert(new_path, text);
        Some((format!("{stem}{extension}"), format!("{new_stem}{extension}")))
    }

    /// A copy of a point's variant or recipe for another concurrency, if it is labelled or named for its own.
    /// Returns the old name and the new.
    pub(super) fn twin(&mut self, checkout: &Addition, point: &Point, conc: u32) -> Option<(String, String)> {
        let (path, selector) = point.variant();
        let own = format!("c{}", point.id.conc?);
        let renamed = |name: &str| names::with_word(name, &own, &format!("c{conc}"));
        let Some(old) = selector else { return self.copy_file(checkout, path, &renamed) };
        if !point.is_labelled() && renamed(old) == old {
            return None;
        }
        let wanted = if renamed(old) == old { format!("{old}_c{conc}") } else { renamed(old) };
        let copy = |lines: &mut Lines| {
            let (extent, new) = (lines.extent(lines.find(&[old])?), free_name(lines, &wanted));
            let mut block = repeated(&lines.0[extent.clone()]);
            block[0] = block[0].replacen(old, &new, 1);
            for line in &mut block {
                if line.contains(CONC[2])
                    && let Ok(range) = splice::locate(line, CONC[2])
                {
                    line.replace_range(range, &conc.to_string());
                } else if blocks::keyed(line).is_some_and(|(key, _)| key == "name") {
                    *line = renamed(line);
                }
            }
            block.insert(0, String::new());
            lines.replace(extent.end..extent.end, block);
            Some((old.to_owned(), new))
        };
        self.rewrite(path, copy).flatten()
    }

    /// Removes the recipes and variants that none of its points reads. Returns whether there were any.
    pub fn prune(&mut self, points: &[&Point]) -> bool {
        if points.iter().any(|point| point.started().next().is_none()) {
            return false;
        }
        let (before, entry, anchor) = (self.files.clone(), self.entry.clone(), anchor());
        let is_named = |path: &str| names::mentions(&entry, path.rsplit('/').next().unwrap_or(path));
        self.files.retain(|path, _| is_named(path) || points.iter().any(|point| point.variant().0 == path));
        for (path, text) in &mut self.files {
            let own = points.iter().filter(|point| point.variant().0 == path);
            let read: Vec<&str> = own.filter_map(|point| point.variant().1?.split('[').next()).collect();
            if read.is_empty() {
                continue;
            }
            let mut lines = Lines::new(text);
            let variants = lines.children(0..lines.0.len()).into_iter().filter_map(|index| {
                let (name, _) = blocks::keyed(&lines.0[index])?;
                (name.starts_with(OVERRIDE) || name.starts_with(ZIP)).then(|| (index, name.to_owned()))
            });
            for (position, (index, name)) in variants.collect::<Vec<_>>().into_iter().enumerate().rev() {
                let extent = lines.extent(index);
                let defines = |line: &String| anchor.as_ref().is_some_and(|anchor| anchor.is_match(line));
                if read.contains(&name.as_str())
                    || names::mentions(&entry, &name)
                    || lines.0[extent].iter().any(defines)
                {
                    continue;
                }
                // What stands above the first variant is usually about them all.
                let comments = lines.0[lines.comments_above(index)..index].to_vec();
                let start = lines.comments_above(index);
                lines.remove(index);
                if position == 0 && start <= lines.0.len() {
                    lines.replace(start..start, comments);
                }
            }
            *text = lines.text();
        }
        self.files != before
    }

    /// Removes a block of variables that has lost its last one, since null would delete the base's.
    pub fn drop_empty_variables(&mut self) {
        for text in self.files.iter_mut().filter(|(path, _)| !path.ends_with(".sh")).map(|(_, text)| text) {
            let mut lines = Lines::new(text);
            for index in (0..lines.0.len()).rev() {
                let is_bare = |line: &String| {
                    blocks::keyed(line).is_some_and(|(key, value)| {
                        value.is_empty() && (key == "env" || key.ends_with("environment"))
                    })
                };
                if lines.0.get(index).is_some_and(is_bare)
                    && lines.extent(index).len() == 1
                    && let Some(path) = lines.path(index)
                {
                    lines.unset(&path.iter().map(String::as_str).collect::<Vec<_>>());
                }
            }
            *text = lines.text();
        }
    }
}
