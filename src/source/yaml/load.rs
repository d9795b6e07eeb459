//! Builds the tree from parser events: anchors, merges, tags and limits.

use std::collections::HashMap;
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::{Entry, Map, Node, Value, scalar};
use crate::error::{Error, Result};
use crate::source::{File, Span};

const MAX_DEPTH: usize = 64;
/// A document's size counts its text and `NODE_SIZE` for each value, with every alias written out.
const MAX_SIZE: usize = 32 << 20;
const NODE_SIZE: usize = 32;
const MAX_MARKS: usize = 1 << 20;
const MAX_KEY_BYTES: usize = 1024;
/// Further repeats still replace the earlier value, but are not listed.
const LISTED_REPEATS: usize = 100;

#[derive(Clone, Debug)]
pub struct Document {
    pub root: Node,
    pub repeated: Vec<RepeatedKey>,
}

/// A key written twice in one mapping. The later value is the one in the tree.
#[derive(Clone, Debug)]
pub struct RepeatedKey {
    pub name: String,
    pub earlier: Entry,
    pub later: Entry,
    pub differs: bool,
}

/// Reads a file that holds one document. An empty file is null.
pub fn parse(file: &Arc<File>) -> Result<Document> {
    load(file, true)
}

/// As [`parse`], but every scalar that is not null stays the text that was written.
pub fn parse_unresolved(file: &Arc<File>) -> Result<Document> {
    load(file, false)
}

/// Every document of a file, with scalars as in [`parse_unresolved`]. The limits hold for all of them together.
pub fn parse_all(file: &Arc<File>) -> Result<Vec<Node>> {
    let (mut loader, mut roots) = (Loader::new(file, false)?, Vec::new());
    loop {
        match loader.next()? {
            (Event::StreamEnd, _) => return Ok(roots),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, at) => roots.push(loader.node(event, at, 0)?),
        }
    }
}

fn load(file: &Arc<File>, resolves: bool) -> Result<Document> {
    let mut loader = Loader::new(file, resolves)?;
    let mut root = None;
    loop {
        match loader.next()? {
            (Event::StreamEnd, _) => break,
            (Event::DocumentStart(_), at) if root.is_some() => {
                return Err(Error::at(&at, "a second YAML document starts here; the file may hold only one"));
            }
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, at) => root = Some(loader.node(event, at, 0)?),
        }
    }
    let root = root.unwrap_or_else(|| Node { value: Value::Null, at: Span::new(file, 1) });
    Ok(Document { root, repeated: loader.repeated })
}

/// The parser may scan all of a list in brackets before it gives the first item, so its size is judged beforehand.
fn check_marks(file: &Arc<File>) -> Result<()> {
    let is_mark = |byte: &u8| {
        matches!(byte, b',' | b':' | b'[' | b']' | b'{' | b'}' | b'"' | b'\'' | b'&' | b'*' | b'!' | b'?')
    };
    match file.text.len() > MAX_MARKS && file.text.bytes().filter(is_mark).count() > MAX_MARKS {
        true => Err(Error::at(&Span::new(file, 1), "the YAML has more than a million punctuation marks")),
        false => Ok(()),
    }
}

#[derive(Clone)]
struct Anchor {
    node: Node,
    size: usize,
    height: usize,
}

struct Loader<'a> {
    file: &'a Arc<File>,
    resolves: bool,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchor>,
    repeated: Vec<RepeatedKey>,
    size: usize,
    /// The greatest depth reached inside the value being read.
    deepest: usize,
}

impl<'a> Loader<'a> {
    fn new(file: &'a Arc<File>, resolves: bool) -> Result<Self> {
        check_marks(file)?;
        let events = Parser::new_from_str(&file.text);
        Ok(Self {
            file,
            resolves,
            events,
            anchors: HashMap::new(),
            repeated: Vec::new(),
            size: 0,
            deepest: 0,
        })
    }

    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let line = |line: usize| Span::new(self.file, u32::try_from(line).unwrap_or(u32::MAX).max(1));
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, line(span.start.line()))),
            Some(Err(fault)) => {
                let at = line(fault.marker().line());
                let near = [line(fault.marker().line().saturating_sub(1)), at.clone()];
                Err(match near.iter().find(|at| has_no_break_space(at.source_line())) {
                    Some(at) => {
                        Error::at(at, "invalid YAML: a no-break space stands where a plain space belongs")
                    }
                    None => Error::at(&at, format!("invalid YAML: {}", fault.info())),
                })
            }
            None => Ok((Event::StreamEnd, line(1))),
        }
    }

    fn spend(&mut self, size: usize, depth: usize, at: &Span) -> Result<()> {
        self.size += size;
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(Error::at(at, format!("the YAML nests deeper than {MAX_DEPTH} levels")));
        }
        if self.size > MAX_SIZE {
            return Err(Error::at(at, "the YAML is too large once its aliases are written out"));
        }
        Ok(())
    }

    fn node(&mut self, event: Event<'a>, at: Span, depth: usize) -> Result<Node> {
        let (size_before, deepest_before) = (self.size, std::mem::take(&mut self.deepest));
        self.spend(NODE_SIZE, depth, &at)?;
        let (node, anchor) = match event {
            Event::Alias(anchor) => (self.alias(anchor, &at, depth)?, 0),
            Event::Scalar(text, style, anchor, tag) => {
                self.spend(text.len(), depth, &at)?;
                let value = match scalar_value(&text, style, tag.as_deref(), &at)? {
                    Value::Bool(_) | Value::Int(_) | Value::Float(_) if !self.resolves => {
                        Value::Text(text.into())
                    }
                    value => value,
                };
                (Node { value, at }, anchor)
            }
            Event::SequenceStart(anchor, tag) => {
                require_tag(tag.as_deref(), "seq", &at)?;
                (Node { value: Value::List(self.items(depth + 1)?.into()), at }, anchor)
            }
            Event::MappingStart(anchor, tag) => {
                require_tag(tag.as_deref(), "map", &at)?;
                (Node::from_map(self.entries(depth + 1)?, &at), anchor)
            }
            _ => return Err(Error::at(&at, "invalid YAML: a value is missing")),
        };
        if anchor != 0 {
            let (size, height) = (self.size - size_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchor { node: node.clone(), size, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, at: &Span, depth: usize) -> Result<Node> {
        let anchor = self.anchors.get(&anchor).cloned();
        let anchor = anchor.ok_or_else(|| Error::at(at, "this alias is inside the value it stands for"))?;
        self.spend(anchor.size, depth + anchor.height, at)?;
        Ok(anchor.node)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Node>> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items),
                (event, at) => items.push(self.node(event, at, depth)?),
            }
        }
    }

    fn entries(&mut self, depth: usize) -> Result<Map> {
        let (mut merged, mut own) = (Map::default(), Map::default());
        loop {
            let (event, key_at) = self.next()?;
            if event == Event::MappingEnd {
                break;
            }
            let is_merge = matches!(&event, Event::Scalar(text, ScalarStyle::Plain, _, None) if text == "<<");
            let key = self.node(event, key_at.clone(), depth)?;
            if key.as_map().is_some() || key.as_list().is_some() {
                return Err(Error::at(&key_at, "a key must be a scalar, not a list or a mapping"));
            }
            if key.as_str().is_some_and(|name| name.len() > MAX_KEY_BYTES) {
                return Err(Error::at(&key_at, format!("a key is longer than {MAX_KEY_BYTES} bytes")));
            }
            let (event, at) = self.next()?;
            // The parser places an omitted value at whatever comes next.
            let omitted = matches!(&event, Event::Scalar(text, ScalarStyle::Plain, ..) if text.is_empty());
            let node = self.node(event, if omitted { key_at.clone() } else { at }, depth)?;
            if is_merge {
                merge_into(&mut merged, &node, &key_at)?;
                continue;
            }
            if let (index, Some(earlier)) = own.insert_full(key.to_text(), Entry { key_at, node })
                && self.repeated.len() < LISTED_REPEATS
            {
                let (name, later) = (key.to_text(), own[index].clone());
                let differs = earlier.node.to_json() != later.node.to_json()
                    && earlier.node.to_text() != later.node.to_text();
                self.repeated.push(RepeatedKey { name, earlier, later, differs });
            }
        }
        if merged.is_empty() {
            own.shrink_to_fit();
            return Ok(own);
        }
        merged.extend(own);
        Ok(merged)
    }
}

/// Text pasted from a web page has them in its indentation, or after a colon.
fn has_no_break_space(line: &str) -> bool {
    line.contains(":\u{a0}") || line.trim_start_matches([' ', '-']).starts_with('\u{a0}')
}

/// In `<<: [a, b]`, `a` wins.
fn merge_into(merged: &mut Map, from: &Node, at: &Span) -> Result<()> {
    for source in from.as_list().unwrap_or(std::slice::from_ref(from)).iter().rev() {
        let map =
            source.as_map().ok_or_else(|| Error::at(at, "`<<` takes a mapping or a list of mappings"))?;
        merged.extend(map.iter().map(|(key, entry)| (key.clone(), entry.clone())));
    }
    Ok(())
}

fn unsupported(tag: &Tag, at: &Span) -> Error {
    let handle = if tag.is_yaml_core_schema() { "!!" } else { &tag.handle };
    Error::at(at, format!("the YAML tag `{handle}{}` cannot be applied to this value", tag.suffix))
}

fn require_tag(tag: Option<&Tag>, wanted: &str, at: &Span) -> Result<()> {
    let other = tag.filter(|tag| !tag.is_yaml_core_schema() || tag.suffix != wanted);
    other.map_or(Ok(()), |tag| Err(unsupported(tag, at)))
}

fn scalar_value(text: &str, style: ScalarStyle, tag: Option<&Tag>, at: &Span) -> Result<Value> {
    let Some(tag) = tag else {
        return Ok(if style == ScalarStyle::Plain {
            scalar::resolve(text)
        } else {
            Value::Text(text.into())
        });
    };
    let kind = if tag.is_yaml_core_schema() { tag.suffix.as_str() } else { "" };
    match (kind, scalar::resolve(text)) {
        ("str", _) => Ok(Value::Text(text.into())),
        ("null", _) => Ok(Value::Null),
        ("bool", value @ Value::Bool(_))
        | ("int", value @ Value::Int(_))
        | ("float", value @ Value::Float(_)) => Ok(value),
        ("float", _) => text.replace('_', "").parse().map(Value::Float).map_err(|_| unsupported(tag, at)),
        _ => Err(unsupported(tag, at)),
    }
}
