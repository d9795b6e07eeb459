//! What a recipe says beyond its launches. A claim that cannot be read is left out.

use super::first_schema;
use crate::deployment::Role;
use crate::engine;
use crate::recipe::declared::{DeclaredRecipe, RepeatedKey, Stated};
use crate::source::yaml::{Document, Entry, Node};

pub fn declared(recipe: &Node) -> DeclaredRecipe {
    let whole = |node: &Node| node.whole("").ok();
    let nodes = Role::ALL.into_iter().filter_map(|role| {
        let nodes = recipe.find(&["roles", role.name(), "nodes"]).or(first_schema::nodes(recipe, role));
        Some((role, stated(nodes, whole)?))
    });
    let is_multinode =
        recipe.find(&["benchmark", "env", "IS_MULTINODE"]).or(recipe.find(&["environment", "IS_MULTINODE"]));
    DeclaredRecipe {
        nodes: nodes.collect(),
        gpus_per_node: stated(recipe.find(&["resources", "gpus_per_node"]), whole),
        concurrencies: stated(recipe.find(&["benchmark", "concurrencies"]), concurrencies),
        is_multinode: stated(is_multinode, |node| node.to_text().parse().ok()),
        spreads_workers: (recipe.find(&["resources", "spread_workers"]))
            .is_some_and(|node| node.to_text() == "true"),
        thinking: stated(recipe.find(&["benchmark", "env", "AIPERF_EXTRA_INPUTS"]), |node| {
            engine::thinking_in(&node.to_text())
        }),
    }
}

fn stated<T>(node: Option<&Node>, read: impl Fn(&Node) -> Option<T>) -> Option<Stated<T>> {
    Some(Stated { value: read(node?)?, at: node?.at.clone() })
}

/// A list, or numbers joined as in `4x8x16`.
fn concurrencies(node: &Node) -> Option<Vec<u32>> {
    match node.as_list() {
        Some(items) => items.iter().map(|item| item.count("").ok()).collect(),
        None => node.to_text().split('x').map(|conc| conc.trim().parse().ok()).collect(),
    }
}

pub fn repeated_keys(document: &Document) -> Vec<RepeatedKey> {
    let copy = |entry: &Entry| Stated { value: entry.node.to_text(), at: entry.key_at.clone() };
    let keys = document.repeated.iter().filter(|key| key.differs);
    keys.map(|key| RepeatedKey {
        name: key.name.clone(),
        dropped: copy(&key.earlier),
        kept: copy(&key.later),
    })
    .collect()
}
