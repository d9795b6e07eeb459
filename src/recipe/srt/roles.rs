//! The launches that srt-slurm builds from a recipe's roles.

use super::first_schema;
use crate::deployment::Role;
use crate::engine::{self, Attachment, Engine, Flag, Launch, MOONCAKE_CONFIG, Word};
use crate::error::{Error, Result};
use crate::recipe::point::Resolution;
use crate::recipe::sizes;
use crate::recipe::{Pool, Status};
use crate::source::Span;
use crate::source::yaml::{Entry, Map, Node, Value};

/// Keys further down point at the line of their flag.
const LONGEST_PATH: usize = 128;

/// One pool a role, sized as the recipe says. `fallback` is for a recipe that names no engine.
pub fn pools(recipe: &Node, fallback: Option<Engine>) -> Resolution<Vec<Pool>> {
    check_number(recipe.find(&["resources", "gpus_per_node"]), "gpus_per_node", sizes::gpus)?;
    if let (None, Some(backend)) = (recipe.get("roles"), recipe.get("backend")) {
        return first_schema::pools(recipe, backend);
    }
    let roles = recipe.required("roles", Node::map)?;
    let mut pools = Vec::new();
    for (name, entry) in roles {
        let Some(role) = Role::ALL.into_iter().find(|role| role.name() == name) else {
            return Err(Error::unknown("role", name, Role::ALL.map(|role| role.name()))
                .or_at(&entry.key_at)
                .into());
        };
        entry.node.map(name)?;
        check_number(entry.node.get("nodes"), "nodes", sizes::copies)?;
        let (args, env) = (entry.node.optional("args", Node::map)?, entry.node.optional("env", Node::map)?);
        let mut launch = launch(recipe, engine_of(recipe, entry, fallback)?, &entry.key_at, args, env)?;
        let extra = entry.node.optional("extra_args", Node::list)?.unwrap_or_default();
        launch.flags.extend(engine::split_flags(&extra.iter().map(word).collect::<Vec<_>>()).1);
        launch.companions.extend(services(recipe, role)?);
        let count = entry.node.optional("workers", sizes::copies)?.unwrap_or(1);
        pools.push(Pool { role, count, gpus: entry.node.optional("gpus", sizes::gpus)?, launch });
    }
    if pools.is_empty() {
        return Err(Error::at(&recipe.at, "`roles` is empty").into());
    }
    pools.sort_by_key(|pool| Role::ALL.iter().position(|role| *role == pool.role));
    Ok(pools)
}

/// A claim may be a word that only srt-slurm knows, but a number must make sense.
fn check_number(node: Option<&Node>, name: &str, read: fn(&Node, &str) -> Result<u32>) -> Result<()> {
    let number = node.filter(|node| matches!(node.value, Value::Int(_) | Value::Float(_)));
    number.map_or(Ok(()), |node| read(node, name).map(drop))
}

pub fn engine_named(name: &str) -> Resolution<Engine> {
    Engine::from_framework(name)
        .ok_or_else(|| Status::Skipped(format!("the `{name}` engine is not modelled")))
}

/// `engine` is a name or a mapping with a `type`, and a role's own wins.
fn engine_of(recipe: &Node, role: &Entry, fallback: Option<Engine>) -> Resolution<Engine> {
    let mut named = [&role.node, recipe].into_iter().filter_map(|owner| {
        let engine = owner.get("engine")?;
        if engine.as_map().is_some() { engine.get("type") } else { Some(engine) }
    });
    match named.next() {
        Some(name) => engine_named(&name.text("engine")?),
        None => fallback.ok_or_else(|| Error::at(&role.key_at, "the recipe names no `engine`").into()),
    }
}

pub fn launch(
    recipe: &Node,
    engine: Engine,
    at: &Span,
    args: Option<&Map>,
    env: Option<&Map>,
) -> Result<Launch> {
    let mut launch = Launch::new(engine, at);
    for (key, entry) in args.into_iter().flatten() {
        launch.flags.extend(if engine.has_nested_args() {
            Some(config_key(key, entry))
        } else {
            flag(key, entry)
        });
    }
    let variables = [env, recipe.optional("environment", Node::map)?];
    for (name, entry) in variables.into_iter().flatten().flatten().filter(|(_, entry)| !entry.node.is_null())
    {
        launch.env.insert(name.clone(), word(&entry.node));
    }
    if let Some(config) = mooncake_config(recipe)? {
        launch.files.insert(MOONCAKE_CONFIG.into(), config);
    }
    for master in mooncake_masters(recipe)? {
        let args = master.optional("args", Node::list)?.unwrap_or_default();
        launch.companions.extend((!args.is_empty()).then(|| args.iter().map(word).collect()));
    }
    Ok(launch)
}

/// The commands of the services that share a role's nodes.
fn services(recipe: &Node, role: Role) -> Result<Vec<Vec<Word>>> {
    let mut commands = Vec::new();
    for service in recipe.optional("services", Node::list)?.unwrap_or_default() {
        let node = service.find(&["placement", "node"]).and_then(Node::as_str).unwrap_or_default();
        let is_elsewhere =
            node == "dedicated" || Role::ALL.iter().any(|other| *other != role && other.name() == node);
        let words =
            |key| service.optional(key, Node::list).ok().flatten().unwrap_or_default().iter().map(word);
        let command: Vec<Word> = words("command").chain(words("args")).collect();
        // A Mooncake master's arguments reach every role, wherever it runs.
        let is_master = service.get("type").and_then(Node::as_str) == Some("mooncake-master");
        if !is_elsewhere && !is_master && !command.is_empty() {
            commands.push(command);
        }
    }
    Ok(commands)
}

fn mooncake_masters(recipe: &Node) -> Result<impl Iterator<Item = &Node>> {
    let services = recipe.optional("services", Node::list)?.unwrap_or_default();
    Ok(services
        .iter()
        .filter(|service| service.get("type").and_then(Node::as_str) == Some("mooncake-master")))
}

fn word(node: &Node) -> Word {
    Word::new(node.to_text(), &node.at)
}

/// An argument of an engine that is configured on its command line.
fn flag(key: &str, entry: &Entry) -> Option<Flag> {
    let values = match &entry.node.value {
        Value::Null | Value::Bool(false) => return None,
        Value::Bool(true) => Vec::new(),
        Value::List(items) => items.iter().map(word).collect(),
        _ => vec![word(&entry.node)],
    };
    Some(located_flag(key.trim_start_matches('-').replace('_', "-"), values, entry))
}

/// A top-level key of an engine that is configured by a YAML file, where `false` and null are values too.
fn config_key(key: &str, entry: &Entry) -> Flag {
    let is_switch = matches!(entry.node.value, Value::Bool(true));
    located_flag(key.into(), if is_switch { Vec::new() } else { vec![word(&entry.node)] }, entry)
}

fn located_flag(name: String, values: Vec<Word>, entry: &Entry) -> Flag {
    let mut flag = Flag::new(name, values, &entry.key_at);
    nested_keys(&entry.node, "", &mut flag.inner);
    flag
}

fn nested_keys(node: &Node, prefix: &str, found: &mut Vec<(String, Span)>) {
    if prefix.len() >= LONGEST_PATH {
        return;
    }
    for (key, entry) in node.as_map().into_iter().flatten() {
        found.push((format!("{prefix}{key}"), entry.key_at.clone()));
        nested_keys(&entry.node, &format!("{prefix}{key}."), found);
    }
}

/// The store's JSON file, one key a line so that each keeps the line that set it.
fn mooncake_config(recipe: &Node) -> Result<Option<Attachment>> {
    let config = mooncake_masters(recipe)?.find_map(|master| master.find(&["options", "store_config"]));
    let config = config.or(recipe.find(&["backend", "mooncake_kv_store", "store_config"]));
    let Some(config) = config else { return Ok(None) };
    let keys = config.map("store_config")?;
    let pair = |(key, entry): (&String, &Entry)| {
        format!("\n  {}: {}", serde_json::Value::from(key.as_str()), entry.node.to_json())
    };
    let text = format!("{{{}\n}}\n", keys.iter().map(pair).collect::<Vec<_>>().join(","));
    let values = keys.values().map(|entry| &entry.node.at);
    let lines = [&config.at].into_iter().chain(values).chain([&config.at]).cloned().collect();
    Ok(Some(Attachment { text, lines, unknown: Vec::new() }))
}
