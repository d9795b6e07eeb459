//! The services of a Compose file, with its variables filled in.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Container;
use super::manifest::{Member, Server, check_count};
use super::words::{self, WORD_BYTES, name_at};
use crate::engine::Word;
use crate::error::{Error, Result};
use crate::recipe::budget::Budget;
use crate::source::yaml::Node;
use crate::source::{File, Span, Tree};

/// Of defaults inside defaults.
const MAX_DEPTH: usize = 8;

pub fn is_compose(root: &Node) -> bool {
    let services = root.get("services").and_then(Node::as_map).into_iter().flat_map(|map| map.values());
    let mut services = services.map(|entry| &entry.node);
    services.any(|service| ["image", "build", "extends"].iter().any(|key| service.get(key).is_some()))
}

/// `folder` holds the file. What was `given` wins over the `.env` file there.
pub fn servers(
    root: &Node,
    tree: &Tree,
    folder: &str,
    given: &IndexMap<String, Word>,
    budget: &Budget,
) -> Result<Vec<Server>> {
    let mut variables = IndexMap::new();
    match tree.read(&Tree::join(folder, ".env")?) {
        Ok(file) => variables.extend(assignments(&file, budget)?),
        // It is there, but is not text. Without a place, there is no such file.
        Err(error) if error.at.is_some() => return Err(error),
        Err(_) => {}
    }
    variables.extend(given.clone());
    let file = |path: &str| tree.read(&Tree::join(folder, path).ok()?).ok();
    let mut servers = Vec::new();
    for (name, entry) in root.get("services").and_then(Node::as_map).into_iter().flatten() {
        check_count(servers.len() + 1, &entry.key_at)?;
        let mut service = Service { variables: &variables, budget, container: Container::new(&entry.key_at) };
        let members = service.read(&entry.node, &file).map(|()| vec![Member::alone(service.container)]);
        budget.keep_bytes(name.len(), &entry.key_at)?;
        servers.push(Server { name: name.clone(), at: entry.key_at.clone(), model: None, members });
    }
    Ok(servers)
}

/// Counted each time, since any number of services may name one large file.
fn assignments(file: &Arc<File>, budget: &Budget) -> Result<Vec<(String, Word)>> {
    budget.keep_bytes(file.text.len() + WORD_BYTES * file.text.lines().count(), &Span::new(file, 1))?;
    Ok(words::assignments(&words::lines_of(file)).collect())
}

struct Service<'a> {
    variables: &'a IndexMap<String, Word>,
    budget: &'a Budget,
    container: Container,
}

impl Service<'_> {
    fn read(&mut self, service: &Node, read_file: &dyn Fn(&str) -> Option<Arc<File>>) -> Result<()> {
        if let Some(extends) = service.get("extends") {
            let cause = "`extends` is not followed; pipe `docker compose config` to `sweepcast check -`";
            return Err(Error::at(&extends.at, cause));
        }
        self.container.image = service.get("image").map(|node| self.word(node)).transpose()?;
        self.container.entry_point = service.get("entrypoint").map(|node| self.command(node)).transpose()?;
        self.container.arguments =
            service.get("command").map_or(Ok(Vec::new()), |node| self.command(node))?;
        for file in items(service.get("env_file")) {
            let path = self.word(file.get("path").unwrap_or(file))?.text;
            match read_file(&path) {
                Some(file) => self.container.env.extend(assignments(&file, self.budget)?),
                None => self.container.unread_source = Some(format!("the file {path}")),
            }
        }
        service.get("environment").map_or(Ok(()), |node| self.environment(node))?;
        for volume in items(service.get("volumes")) {
            let text = match volume.get("source").zip(volume.get("target")) {
                Some((source, target)) => format!("{}:{}", self.word(source)?.text, self.word(target)?.text),
                None => self.word(volume)?.text,
            };
            self.container.mount(&text);
        }
        let reserved = service.find(&["deploy", "resources", "reservations", "devices"]);
        if let [device] = items(reserved.or(service.get("gpus"))) {
            self.reserve(device)?;
        }
        Ok(())
    }

    fn reserve(&mut self, device: &Node) -> Result<()> {
        if let Some(count) = device.get("count") {
            let number = self.word(count)?.text.parse().ok();
            self.container.limit_gpus(number, 1, &count.at);
        } else if let Some(listed) = device.get("device_ids") {
            let ids = items(Some(listed)).iter().map(|id| self.word(id)).collect::<Result<Vec<_>>>()?;
            if ids.iter().all(|id| id.unknown.is_none() && !id.text.ends_with("all")) {
                let count = ids.iter().flat_map(|id| id.text.split(',')).count();
                self.container.limit_gpus(u32::try_from(count).ok(), 1, &listed.at);
            }
        }
        Ok(())
    }

    fn environment(&mut self, node: &Node) -> Result<()> {
        for item in node.as_list().unwrap_or_default() {
            let word = self.word(item)?;
            match word.text.split_once('=') {
                Some((name, value)) => {
                    self.container.env.insert(name.into(), Word { text: value.into(), ..word.clone() });
                }
                None => self.pass_on(&word.text, &word.at)?,
            }
        }
        for (name, entry) in node.as_map().into_iter().flatten() {
            if entry.node.is_null() {
                self.pass_on(name, &entry.key_at)?;
            } else {
                let value = self.word(&entry.node)?;
                self.container.env.insert(name.clone(), value);
            }
        }
        Ok(())
    }

    /// A name without a value takes the host's.
    fn pass_on(&mut self, name: &str, at: &Span) -> Result<()> {
        let text = self.value(name);
        self.budget.keep_bytes(text.len() + WORD_BYTES, at)?;
        let word = self.container.word(text, at);
        self.container.env.insert(name.into(), word);
        Ok(())
    }

    fn value(&mut self, name: &str) -> String {
        match self.variables.get(name) {
            Some(word) => word.text.clone(),
            None => self.container.doubt(name, format!("the variable {name} (give `--env {name}=...`)")),
        }
    }

    /// A list, or text that is split as a shell would split it.
    fn command(&mut self, node: &Node) -> Result<Vec<Word>> {
        if let Some(list) = node.as_list() {
            return list.iter().map(|item| self.word(item)).collect();
        }
        let whole = self.word(node)?;
        let texts = shlex::split(&whole.text)
            .ok_or_else(|| Error::at(&node.at, "the command has a quote that is not closed"))?;
        self.budget.keep_bytes(WORD_BYTES * texts.len(), &node.at)?;
        Ok(texts.into_iter().map(|text| self.container.word(text, &whole.at)).collect())
    }

    fn word(&mut self, node: &Node) -> Result<Word> {
        let text = self.interpolate(&node.to_text(), &node.at, 0)?;
        self.budget.keep_bytes(text.len() + WORD_BYTES, &node.at)?;
        Ok(self.container.word(text, &words::start_of(node)))
    }

    /// `$NAME`, and `${NAME}` with `-`, `+` or `?` and their forms with a colon.
    fn interpolate(&mut self, text: &str, at: &Span, depth: usize) -> Result<String> {
        if depth > MAX_DEPTH {
            return Err(Error::at(at, format!("variables nest deeper than {MAX_DEPTH} levels")));
        }
        words::substitute(text, at, |rest| {
            let Some(inner) = rest.strip_prefix('{') else {
                let name = name_at(rest);
                return Ok((!name.is_empty()).then(|| (self.value(name), name.len())));
            };
            let inner = braced(inner).ok_or_else(|| Error::at(at, "`${` is not closed"))?;
            let name = name_at(inner);
            let operation = &inner[name.len()..];
            let needs_text = operation.starts_with(':');
            let is_set = self.variables.get(name).is_some_and(|word| !(needs_text && word.text.is_empty()));
            let value = match operation.trim_start_matches(':').split_at_checked(1) {
                Some(("-", other)) if !is_set => self.interpolate(other, at, depth + 1)?,
                Some(("+", other)) if is_set => self.interpolate(other, at, depth + 1)?,
                Some(("+", _)) => String::new(),
                _ => self.value(name),
            };
            Ok(Some((value, inner.len() + 2)))
        })
    }
}

/// The text before the brace that closes one already open.
fn braced(text: &str) -> Option<&str> {
    let mut open = 1;
    let end = text.find(|c: char| {
        open += i32::from(c == '{') - i32::from(c == '}');
        open == 0
    })?;
    text.get(..end)
}

/// A list's items, or a lone value as one.
fn items(node: Option<&Node>) -> &[Node] {
    node.map_or(&[], |node| node.as_list().unwrap_or(std::slice::from_ref(node)))
}
