//! Edits to a recipe's tree. Every key keeps its place, so that its comments follow it.

use std::sync::Arc;

use crate::deployment::{Edit, Role};
use crate::engine::{is_variable, same_key};
use crate::error::{Error, Result};
use crate::source::yaml::{self, Entry, Map, Node, Value};
use crate::source::{File, Span};
use crate::wording::list_items;

pub fn fresh(value: Value) -> Entry {
    let at = Span::command_line("");
    Entry { key_at: at.clone(), node: Node { value, at } }
}

pub fn words(text: &str) -> Value {
    Value::Text(text.into())
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
    Value::List(items.into_iter().map(|item| fresh(item).node).collect())
}

/// Makes the mappings on the way.
pub fn set(node: &mut Node, path: &[&str], value: Value) {
    let Some((key, rest)) = path.split_first() else {
        node.value = value;
        return;
    };
    let mut map = node.as_map().cloned().unwrap_or_default();
    set(&mut map.entry((*key).into()).or_insert_with(|| fresh(Value::Null)).node, rest, value);
    node.value = Value::Map(Arc::new(map));
}

/// Sets a key only where it is there already.
pub fn update(node: &mut Node, path: &[&str], value: Value) {
    if node.find(path).is_some() {
        set(node, path, value);
    }
}

pub fn remove(node: &mut Node, path: &[&str]) {
    let Some((key, parents)) = path.split_last() else { return };
    if let Some(mut map) = node.find(parents).and_then(Node::as_map).cloned() {
        map.shift_remove(*key);
        set(node, parents, Value::Map(Arc::new(map)));
    }
}

/// Gives every text that is `old` the value `new`.
pub fn rename(node: &Node, old: &str, new: &str) -> Node {
    rewritten(node, "", &|_, node| (node.as_str() == Some(old)).then(|| words(new)))
}

/// `change` sees each value with its key.
fn rewritten(node: &Node, key: &str, change: &dyn Fn(&str, &Node) -> Option<Value>) -> Node {
    let value = change(key, node).unwrap_or_else(|| match &node.value {
        Value::List(items) => Value::List(items.iter().map(|item| rewritten(item, "", change)).collect()),
        Value::Map(map) => {
            let mut map = Map::clone(map);
            map.iter_mut().for_each(|(key, entry)| entry.node = rewritten(&entry.node, key, change));
            Value::Map(Arc::new(map))
        }
        other => other.clone(),
    });
    Node { value, at: node.at.clone() }
}

/// Makes an edit where the recipe has that setting: among a role's arguments or variables, or in a service.
pub fn apply(recipe: &mut Node, role: Role, Edit { setting, value }: &Edit) -> Result<()> {
    if is_variable(setting) {
        let shared = ["environment", setting.as_str()];
        let own = ["roles", role.name(), "env", setting.as_str()];
        let path: &[&str] = if recipe.find(&shared).is_some() { &shared } else { &own };
        if value.is_empty() {
            remove(recipe, path)
        } else {
            set(recipe, path, words(value))
        }
        return Ok(());
    }
    let mut keys = setting.split('.');
    let head = keys.next().unwrap_or_default();
    let inner: Vec<&str> = keys.collect();
    let args =
        recipe.find(&["roles", role.name(), "args"]).and_then(Node::as_map).cloned().unwrap_or_default();
    let found = args.iter().find(|(key, _)| same_key(key.trim_start_matches('-'), head));
    if found.is_none() && in_services(recipe, setting, value) {
        return Ok(());
    }
    let mut path = vec!["roles", role.name(), "args", found.map_or(head, |(key, _)| key.as_str())];
    if let Some((_, old)) = found
        && let Some(json) = old.node.as_str()
        && !inner.is_empty()
    {
        let edited = in_json(json, &inner, value);
        let edited =
            edited.ok_or_else(|| Error::at(&old.key_at, format!("`{setting}` cannot be set here")))?;
        set(recipe, &path, words(&edited));
        return Ok(());
    }
    path.extend(inner);
    if value.is_empty() {
        remove(recipe, &path);
    } else {
        let typed = typed(value, recipe.find(&path));
        set(recipe, &path, typed);
    }
    Ok(())
}

fn in_services(recipe: &mut Node, setting: &str, value: &str) -> bool {
    let Some(old) = recipe.get("services") else { return false };
    let option = format!("--{setting}=");
    let new = rewritten(old, "", &|key, node| {
        if node.as_str().is_some_and(|word| word.starts_with(&option)) {
            return Some(words(&format!("{option}{value}")));
        }
        (key == setting).then(|| typed(value, None))
    });
    let is_there = new.to_json() != old.to_json() || old.to_text().contains(setting);
    set(recipe, &["services"], new.value);
    is_there
}

fn in_json(text: &str, path: &[&str], value: &str) -> Option<String> {
    let mut whole: serde_json::Value = serde_json::from_str(text).ok()?;
    let (key, parents) = path.split_last()?;
    let pointer: String = parents.iter().map(|key| format!("/{key}")).collect();
    let map = whole.pointer_mut(&pointer)?.as_object_mut()?;
    if value.is_empty() {
        map.shift_remove(*key);
    } else {
        map.insert((*key).into(), serde_json::from_str(value).unwrap_or_else(|_| value.into()));
    }
    Some(whole.to_string())
}

/// A value as the kind that it replaces: a list of sizes stays a list, and a text stays a text.
fn typed(value: &str, old: Option<&Node>) -> Value {
    if old.is_some_and(|old| old.as_str().is_some()) {
        return words(value);
    }
    let sizes: Option<Vec<i64>> = list_items(value).map(|item| item.parse().ok()).collect();
    if let Some(sizes) = sizes
        && (sizes.len() > 1 || old.is_some_and(|old| old.as_list().is_some()))
    {
        return list(sizes.into_iter().map(Value::Int));
    }
    match yaml::parse(&File::new("", value)).map(|document| document.root.value) {
        Ok(scalar @ (Value::Bool(_) | Value::Int(_) | Value::Float(_))) => scalar,
        _ => words(value),
    }
}

/// The override that turns `base` into `whole`. Null deletes.
pub fn difference(base: &Map, whole: &Map) -> Map {
    let mut changes = Map::default();
    for (key, new) in whole {
        let old = base.get(key).map(|old| &old.node);
        if old.is_some_and(|old| old.to_json() == new.node.to_json()) {
            continue;
        }
        let node = match old.and_then(Node::as_map).zip(new.node.as_map()) {
            Some((old, inner)) => Node::from_map(difference(old, inner), &new.node.at),
            None => new.node.clone(),
        };
        if !node.as_map().is_some_and(Map::is_empty) {
            changes.insert(key.clone(), Entry { key_at: new.key_at.clone(), node });
        }
    }
    changes.sort_by_key(|_, entry| (entry.key_at.path().is_none(), entry.key_at.line));
    let gone = base.iter().filter(|(key, old)| !whole.contains_key(*key) && !old.node.is_null());
    changes.extend(gone.map(|(key, _)| (key.clone(), fresh(Value::Null))));
    changes
}
