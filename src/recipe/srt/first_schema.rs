//! srt-slurm's first schema, which keeps flags under `backend` and worker sizes under `resources`.

use super::roles;
use crate::deployment::Role;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::recipe::Pool;
use crate::recipe::point::Resolution;
use crate::recipe::sizes;
use crate::source::yaml::Node;

/// srt-slurm's own default.
const GPUS_PER_NODE: u32 = 4;

pub fn pools(recipe: &Node, backend: &Node) -> Resolution<Vec<Pool>> {
    let engine = backend.optional("type", Node::text)?;
    let engine = engine.map_or(Ok(Engine::implied_by_first_schema()), |name| roles::engine_named(&name))?;
    let sections = backend.optional(&format!("{}_config", engine.name()), Node::map)?;
    let resources = recipe.require("resources")?;
    let disaggregated = nodes(recipe, Role::Prefill).or(nodes(recipe, Role::Decode)).is_some();
    let mut pools = Vec::new();
    for role in Role::ALL.into_iter().filter(|role| (*role != Role::Aggregated) == disaggregated) {
        let count = workers(resources, role)?;
        if count == 0 {
            continue;
        }
        let name = if role == Role::Aggregated { "aggregated" } else { role.name() };
        let section = sections.and_then(|sections| sections.get(name));
        let args = section.map(|section| section.node.map(name)).transpose()?;
        let env = backend.optional(&format!("{name}_environment"), Node::map)?;
        let at = section.map_or(&backend.at, |section| &section.key_at);
        let launch = roles::launch(recipe, engine, at, args, env)?;
        pools.push(Pool { role, count, gpus: Some(gpus(recipe, resources, role)?), launch });
    }
    if pools.is_empty() {
        return Err(Error::at(&resources.at, "`resources` starts no workers").into());
    }
    Ok(pools)
}

pub fn nodes(recipe: &Node, role: Role) -> Option<&Node> {
    recipe.find(&["resources", &format!("{}_nodes", role.name())])
}

fn workers(resources: &Node, role: Role) -> Result<u32> {
    Ok(resources.optional(&format!("{}_workers", role.name()), sizes::copies)?.unwrap_or(0))
}

/// Of each worker: as stated, else an even share of the role's nodes.
fn gpus(recipe: &Node, resources: &Node, role: Role) -> Result<u32> {
    if let Some(stated) = resources.optional(&format!("gpus_per_{}", role.name()), sizes::gpus)? {
        return Ok(stated);
    }
    let per_node = resources.optional("gpus_per_node", sizes::gpus)?.unwrap_or(GPUS_PER_NODE);
    let key = format!("{}_nodes", role.name());
    let share = match nodes(recipe, role).map(|nodes| sizes::copies(nodes, &key)).transpose()? {
        Some(0) if role == Role::Decode => return gpus(recipe, resources, Role::Prefill),
        None | Some(0) => per_node,
        Some(nodes) => nodes.saturating_mul(per_node) / workers(resources, role)?.max(1),
    };
    if share == 0 {
        return Err(Error::at(&resources.at, format!("`{key}` leaves less than one GPU for each worker")));
    }
    Ok(share)
}
