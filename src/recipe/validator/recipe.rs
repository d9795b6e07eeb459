//! The recipes that an entry's points read.

use std::collections::HashSet;

use super::audit::{Audit, Scope, is_on};
use crate::engine::{Engine, Launch};
use crate::recipe::checkout::Checkout;
use crate::recipe::declared::{Subject, Weight};
use crate::recipe::{Point, srt};
use crate::source::yaml::Node;

/// What the launcher writes into a recipe from the entry and the point.
const BOUND: &str = "image model.path model.container model.precision identity.model.repo identity.container.image \
    benchmark.concurrencies telemetry.enabled telemetry.dcgm_exporter.port benchmark.env.MODEL benchmark.env.IMAGE \
    benchmark.env.ISL benchmark.env.OSL benchmark.env.TP benchmark.env.CONC_LIST";
/// Bound too, but for a single-node variant, which says by it what point it serves.
const LOAD: &str = "benchmark.env.CONC";
const DYNAMO: &str = "dynamo";

pub fn audit(audit: &mut Audit, checkout: &Checkout, entry: &Node, points: &[Point]) {
    audit.subject = Subject::Recipe;
    let (mut names, mut paths) = (HashSet::new(), HashSet::new());
    for point in points {
        let Some(name) = point.id.recipe.as_ref().filter(|name| names.insert(*name)) else { continue };
        let (path, selector) = srt::split_selector(name);
        let Ok(document) = checkout.tree.yaml(path) else { continue };
        let root = &document.root;
        audit.scope = Scope::Recipe(name.clone());
        if paths.insert(path) {
            bound_keys(audit, entry, root);
        }
        if let Ok([variant]) = srt::select(root, selector, &mut checkout.budget.meter()).as_deref() {
            form(audit, entry, point, root, &variant.recipe);
        }
        point.started().for_each(|pool| flags(audit, &pool.launch, is_on(entry, "multinode")));
    }
}

fn bound_keys(audit: &mut Audit, entry: &Node, root: &Node) {
    let base = root.get("base").unwrap_or(root);
    let variants = root.as_map().into_iter().flatten().filter(|(key, _)| key.contains("override_"));
    let blocks = variants.map(|(_, block)| (&block.node, is_on(entry, "multinode")));
    // The launcher that took these keys ran the recipe's own image, so one that names another is left from then.
    let image = |node: &Node| node.to_text().replace('#', "/").split('@').next().map(String::from);
    if let (Some(own), Some(_)) = (base.find(&["model", "container"]), base.find(&["model", "path"]))
        && own.to_text().contains(':')
        && image(own) != entry.get("image").and_then(image)
        && base.find(&["model", "precision"]).is_some()
    {
        let message = "the recipe is older than its entry: it sets its own `model`, with another image";
        if let Some(breach) = audit.demand(false, &own.at, message, "remove what the entry gives") {
            breach.weight = Weight::Remark;
        }
        return;
    }
    for (block, binds_load) in [(base, true)].into_iter().chain(blocks) {
        for path in BOUND.split(' ').chain(binds_load.then_some(LOAD)) {
            let keys: Vec<&str> = path.split('.').collect();
            let Some((key, parents)) = keys.split_last() else { continue };
            let value = block.find(&keys);
            let message = format!("the recipe may not set `{path}`, which the launcher binds");
            let at = value.map_or(&block.at, |value| &value.at);
            let Some((breach, value)) =
                audit.demand(value.is_none(), at, &message, "remove the key").zip(value)
            else {
                continue;
            };
            // An emptied mapping would read as null.
            let mut beside = block.find(parents).and_then(Node::as_map).into_iter().flatten();
            if value.as_list().is_none() && beside.any(|(key, _)| !is_bound(parents, key)) {
                breach.set(key, value.to_text(), "");
            }
        }
    }
}

fn is_bound(parents: &[&str], key: &str) -> bool {
    let path = [parents, &[key]].concat().join(".");
    path == LOAD || BOUND.split(' ').any(|bound| bound == path)
}

fn form(audit: &mut Audit, entry: &Node, point: &Point, root: &Node, recipe: &Node) {
    let top = &root.get("base").unwrap_or(root).at;
    let mut demand = |key: &str, value: Option<&Node>, holds: bool, message: &str, wanted: &str| {
        let fix = format!("write `{key}: {wanted}`");
        let breach = audit.demand(holds, value.map_or(top, |value| &value.at), message, &fix);
        if let Some((breach, value)) = breach.zip(value) {
            breach.set(key.rsplit('.').next().unwrap_or(key), value.to_text(), wanted);
        }
    };
    let schema = recipe.get("schema").or(root.get("schema"));
    demand(
        "schema",
        schema,
        schema.is_some_and(|it| it.to_text() == "2"),
        "the recipe is not of schema 2",
        "2",
    );

    let framework = point.framework.as_deref().unwrap_or_default();
    let Some(engine) = Engine::from_framework(framework) else { return };
    let frontend = recipe.find(&["frontend", "type"]);
    let wanted = if framework.contains(DYNAMO) { DYNAMO } else { engine.frontend() };
    let has_choice = wanted != DYNAMO && !engine.demands().is_confined;
    let suits = frontend.map(Node::to_text).is_some_and(|it| it == wanted || (has_choice && it != DYNAMO));
    let message = format!("the recipe has no frontend that suits `{framework}`");
    // Where there is a choice, a router may be what is wanted.
    demand("frontend.type", frontend.filter(|_| !has_choice), suits, &message, wanted);

    if !is_on(entry, "multinode") {
        let nodes = recipe.find(&["roles", "agg", "nodes"]);
        let holds = nodes.is_none_or(|nodes| nodes.to_text() == "1");
        demand("nodes", nodes, holds, "the recipe asks for several nodes in a single-node entry", "1");
    }
    for pool in point.started() {
        let role = recipe.find(&["roles", pool.role.name(), "engine"]);
        let holds = pool.launch.engine == engine && role.or(recipe.get("engine")).is_some();
        let message = format!("the recipe does not name the engine of `{framework}`");
        demand("engine", None, holds, &message, engine.name());
    }
    let wanted: &[&str] = if is_on(entry, "disagg") { &["prefill", "decode"] } else { &["agg"] };
    if let Some(pool) = point.started().next() {
        let roles: Vec<&str> = point.started().map(|pool| pool.role.name()).collect();
        // Without the role that generates, the count of workers is wrong, and is reported as that.
        let holds = roles == wanted || wanted.last().is_none_or(|role| !roles.contains(role));
        let fix = format!("give it the roles {} and no other, or change `disagg`", wanted.join(" and "));
        audit.demand(holds, &pool.launch.at, "the recipe's roles do not suit its entry's `disagg`", &fix);
    }
}

fn flags(audit: &mut Audit, launch: &Launch, multinode: bool) {
    let demands = launch.engine.demands();
    for name in demands.reserved {
        // The width that is derived from the row stands in the master config.
        let flag = launch.spelled(name).filter(|flag| flag.at.file.path == launch.at.file.path);
        let message = format!("the recipe may not set `{name}`, which srt-slurm passes itself");
        audit.demand(flag.is_none(), flag.map_or(&launch.at, |flag| &flag.at), &message, "remove the flag");
    }
    if multinode {
        return;
    }
    let mut renamed = Vec::new();
    for (unread, read) in demands.unread {
        let is_missed = launch.spelled(read).is_none();
        let flag = launch.spelled(unread).filter(|flag| is_missed && flag.text() != "1");
        renamed.extend(flag.map(|_| read));
        let message = format!("the launcher does not read `{unread}`, so it matches no variant to the row");
        let at = flag.map_or(&launch.at, |flag| &flag.at);
        audit.demand(flag.is_none(), at, &message, &format!("state the layout with `{read}`"));
    }
    for name in demands.stated.iter().filter(|name| !renamed.contains(name)) {
        let message = format!("without `{name}`, the launcher matches no variant to the row");
        audit.demand(launch.spelled(name).is_some(), &launch.at, &message, "add it, with the row's value");
    }
}
