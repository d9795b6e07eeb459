//! The located tree. Clones share their contents.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::source::Span;

pub type Map = IndexMap<String, Entry, foldhash::fast::RandomState>;

#[derive(Clone, Debug)]
pub struct Entry {
    pub key_at: Span,
    pub node: Node,
}

/// A value and the line it starts on. An alias has the line of the value it stands for.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub at: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Arc<str>),
    List(Arc<[Node]>),
    Map(Arc<Map>),
}

impl Node {
    pub fn from_map(map: Map, at: &Span) -> Self {
        Self { value: Value::Map(Arc::new(map)), at: at.clone() }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = &self.value { Some(map) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// The value under a key, unless it is null or this is not a mapping.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key).map(|entry| &entry.node).filter(|node| !node.is_null())
    }

    /// [`Node::get`] through nested mappings.
    pub fn find(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn require(&self, key: &str) -> Result<&Node> {
        self.get(key).ok_or_else(|| Error::at(&self.at, format!("`{key}` is missing")))
    }

    /// The value under an optional key, checked by one of [`Node::text`], [`Node::count`] and the like.
    pub fn optional<'a, T>(&'a self, key: &str, read: fn(&'a Node, &str) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(|node| read(node, key)).transpose()
    }

    pub fn required<'a, T>(&'a self, key: &str, read: fn(&'a Node, &str) -> Result<T>) -> Result<T> {
        read(self.require(key)?, key)
    }

    /// Null counts as an empty mapping. Here and below, `name` is what an error calls the value.
    pub fn map(&self, name: &str) -> Result<&Map> {
        static EMPTY: LazyLock<Map> = LazyLock::new(Map::default);
        self.as_map().or(self.is_null().then(|| &*EMPTY)).ok_or_else(|| self.expected(name, "a mapping"))
    }

    pub fn list(&self, name: &str) -> Result<&[Node]> {
        self.as_list().ok_or_else(|| self.expected(name, "a list"))
    }

    /// Any scalar, as text.
    pub fn text(&self, name: &str) -> Result<String> {
        match self.value {
            Value::Null | Value::List(_) | Value::Map(_) => Err(self.expected(name, "text")),
            _ => Ok(self.to_text()),
        }
    }

    /// A whole number from 0 up, quoted or not.
    pub fn whole(&self, name: &str) -> Result<u32> {
        self.to_text().parse().map_err(|_| self.expected(name, "a whole number"))
    }

    /// A whole number from 1 up, quoted or not.
    pub fn count(&self, name: &str) -> Result<u32> {
        self.within(name, 1, u32::MAX)
    }

    /// A whole number in a range, quoted or not.
    pub fn within(&self, name: &str, least: u32, most: u32) -> Result<u32> {
        let number = self.whole(name).ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| self.expected(name, &format!("a whole number from {least} to {most}")))
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        let number = self.to_text().parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| self.expected(name, "a number"))
    }

    /// True or false, quoted or not.
    pub fn switch(&self, name: &str) -> Result<bool> {
        match self.as_str().map_or_else(|| self.value.clone(), super::scalar::resolve) {
            Value::Bool(on) => Ok(on),
            _ => Err(self.expected(name, "true or false")),
        }
    }

    pub(super) fn expected(&self, name: &str, kind: &str) -> Error {
        let found = match &self.value {
            Value::List(_) => "a list".into(),
            Value::Map(_) => "a mapping".into(),
            _ => format!("`{}`", self.to_text().chars().take(60).collect::<String>().escape_debug()),
        };
        Error::at(&self.at, format!("`{name}` must be {kind}, not {found}"))
    }

    /// A string as it is, and anything else as JSON.
    pub fn to_text(&self) -> String {
        if let Some(text) = self.as_str() {
            return text.into();
        }
        match self.to_json() {
            serde_json::Value::String(text) => text,
            other => other.to_string(),
        }
    }

    /// JSON has no infinity or NaN, so those become strings.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Bool(on) => (*on).into(),
            Value::Int(number) => (*number).into(),
            Value::Float(number) if number.is_finite() => (*number).into(),
            Value::Float(number) => number.to_string().to_lowercase().into(),
            Value::Text(text) => text.as_ref().into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(map) => map.iter().map(|(key, entry)| (key.clone(), entry.node.to_json())).collect(),
        }
    }
}
