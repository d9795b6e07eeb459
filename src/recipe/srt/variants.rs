//! Expands a bundle of `base`, `override_*` and `zip_override_*` blocks into whole recipes.

use crate::error::{Error, Result};
use crate::recipe::budget::{BYTES_PER_STEP, Meter};
use crate::source::yaml::{Entry, Map, Node, Value};

pub const OVERRIDE: &str = "override_";
pub const ZIP: &str = "zip_override_";
const MAX_VARIANTS: usize = 1000;
/// Each variant can be a copy of `base`, so a large one allows fewer.
const MAX_SIZE: usize = 500_000 * STEPS_PER_KEY;
/// Copying a key takes about as long as this many steps of a script.
const STEPS_PER_KEY: usize = 4;

pub struct Variant {
    /// `None` for a plain recipe.
    pub selector: Option<String>,
    pub recipe: Node,
}

impl Variant {
    /// `path:selector`, the way a master row would name it.
    pub fn name(&self) -> String {
        let path = &self.recipe.at.file.path;
        self.selector.as_ref().map_or_else(|| path.clone(), |selector| format!("{path}:{selector}"))
    }

    /// A variable of the benchmark client, by which a variant says what point it is for.
    pub fn label(&self, name: &str) -> Option<&Node> {
        self.recipe.find(&["benchmark", "env", name])
    }
}

/// Splits `path:selector`.
pub fn split_selector(name: &str) -> (&str, Option<&str>) {
    name.split_once(':').map_or((name, None), |(path, selector)| (path, Some(selector)))
}

/// A multi-node job starts one deployment.
pub fn only(variants: &[Variant]) -> Result<&Variant> {
    match variants {
        [variant] => Ok(variant),
        [] => Err(Error::new("the recipe has only a `base`; select it with `:base`")),
        _ => Err(Error::new(format!(
            "a multi-node row must select one variant, and this recipe has {}",
            variants.len()
        ))),
    }
}

/// With no selector: every override, then every zip variant, each in name order, and not `base`.
pub fn select(root: &Node, selector: Option<&str>, meter: &mut Meter) -> Result<Vec<Variant>> {
    let blocks = root.map("recipe")?;
    let Some(base) = root.get("base") else {
        return match selector {
            Some(selector) => {
                Err(Error::new(format!("the recipe has no `base`, so no variant `{selector}`")))
            }
            None => Ok(vec![Variant { selector: None, recipe: root.clone() }]),
        };
    };
    base.map("base")?;
    let mut keys: Vec<&str> = blocks.keys().map(String::as_str).collect();
    keys.retain(|key| key.starts_with(OVERRIDE) || key.starts_with(ZIP));
    keys.sort_unstable();
    let base_size = size(base);
    meter.spend(blocks.len() + base_size)?;
    let mut expand = |key: &str| {
        let Some(block) = blocks.get(key) else { return Ok(Vec::new()) };
        block_variants(base, key, block, |count| {
            let size = base_size + size(&block.node);
            check_count(count, variant_limit(size), &block.node)?;
            meter.spend(count * size).map_err(|error| error.or_at(&block.key_at))
        })
    };
    let Some(selector) = selector else {
        let mut variants = Vec::new();
        for key in keys {
            variants.extend(expand(key)?);
            check_count(variants.len(), variant_limit(base_size), root)?;
        }
        return Ok(variants);
    };
    if selector == "base" {
        return Ok(vec![Variant { selector: Some(selector.into()), recipe: base.clone() }]);
    }
    let key = selector.split('[').next().unwrap_or(selector);
    if !keys.contains(&key) {
        return Err(Error::unknown("variant", selector, keys.into_iter().chain(["base"])));
    }
    let variants = expand(key)?;
    let first = variants.first().and_then(|variant| variant.selector.clone()).unwrap_or_default();
    let count = variants.len();
    let found = variants.into_iter().find(|variant| variant.selector.as_deref() == Some(selector));
    found.map(|variant| vec![variant]).ok_or_else(|| {
        Error::new(format!(
            "`{selector}` names no single variant; `{key}` has {count}, starting at `{first}`"
        ))
    })
}

/// The steps that it takes to copy every mapping in a value.
pub fn size(node: &Node) -> usize {
    let entries = node.as_map().into_iter().flatten();
    STEPS_PER_KEY + entries.map(|(key, entry)| key.len() / BYTES_PER_STEP + size(&entry.node)).sum::<usize>()
}

fn variant_limit(size: usize) -> usize {
    MAX_VARIANTS.min(MAX_SIZE / size)
}

fn check_count(variants: usize, limit: usize, block: &Node) -> Result<()> {
    if variants > limit {
        return Err(Error::at(&block.at, format!("a recipe of this size may have at most {limit} variants")));
    }
    Ok(())
}

/// `allow` sees the number of variants before any is made.
fn block_variants(
    base: &Node,
    key: &str,
    block: &Entry,
    allow: impl FnOnce(usize) -> Result<()>,
) -> Result<Vec<Variant>> {
    let changes = Node::from_map(block.node.map(key)?.clone(), &block.key_at);
    if key.starts_with(OVERRIDE) {
        allow(1)?;
        return Ok(vec![Variant { selector: Some(key.into()), recipe: merge(base, &changes) }]);
    }
    let count = zip_length(&changes, None)?;
    let count =
        count.ok_or_else(|| Error::at(&block.key_at, format!("`{key}` has no list to step through")))?;
    allow(count)?;
    let variant = |index| Variant {
        selector: Some(format!("{key}[{index}]")),
        recipe: without_nulls(&merge(base, &zip_slice(&changes, index))),
    };
    Ok((0..count).map(variant).collect())
}

/// Mappings merge, null deletes, and anything else replaces.
pub fn merge(base: &Node, changes: &Node) -> Node {
    let (Some(old), Some(new)) = (base.as_map(), changes.as_map()) else { return changes.clone() };
    let mut merged = old.clone();
    for (key, change) in new {
        let node = old.get(key).map_or_else(|| change.node.clone(), |entry| merge(&entry.node, &change.node));
        merged.insert(key.clone(), Entry { key_at: change.key_at.clone(), node });
    }
    merged.retain(|key, _| !new.get(key).is_some_and(|change| change.node.is_null()));
    Node::from_map(merged, &changes.at)
}

/// The length that all lists share, apart from those of one item.
fn zip_length(node: &Node, so_far: Option<usize>) -> Result<Option<usize>> {
    match (&node.value, so_far) {
        (Value::Map(map), _) => {
            map.values().try_fold(so_far, |so_far, entry| zip_length(&entry.node, so_far))
        }
        (Value::List(items), _) if items.is_empty() => {
            Err(Error::at(&node.at, "a list in a zip block cannot be empty"))
        }
        (Value::List(items), None | Some(1)) => Ok(Some(items.len())),
        (Value::List(items), Some(length)) if ![1, length].contains(&items.len()) => Err(Error::at(
            &node.at,
            format!("this list has {} items, but an earlier one in its zip block has {length}", items.len()),
        )),
        _ => Ok(so_far),
    }
}

fn zip_slice(node: &Node, index: usize) -> Node {
    match node.as_list() {
        Some(items) => items.get(index).or(items.first()).unwrap_or(node).clone(),
        None => map_values(node, |value| Some(zip_slice(value, index))),
    }
}

fn without_nulls(node: &Node) -> Node {
    map_values(node, |value| (!value.is_null()).then(|| without_nulls(value)))
}

/// Changes or drops each value of a mapping. Any other node is kept as it is.
fn map_values(node: &Node, change: impl Fn(&Node) -> Option<Node>) -> Node {
    let Some(map) = node.as_map() else { return node.clone() };
    let changed = map.iter().filter_map(|(key, entry)| {
        Some((key.clone(), Entry { key_at: entry.key_at.clone(), node: change(&entry.node)? }))
    });
    Node::from_map(changed.collect::<Map>(), &node.at)
}
