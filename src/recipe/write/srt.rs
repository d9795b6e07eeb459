//! An srt-slurm recipe: what all points share as `base`, and the rest as one override a point.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::{Described, Sweep, yaml};
use crate::catalog::Cluster;
use crate::engine::{Engine, Flag, Launch, MOONCAKE_CONFIG};
use crate::error::{Error, Result};
use crate::recipe::Pool;

/// `override_tp8_c8`, then `override_tp8_c8_2` for a second point of that layout and concurrency.
pub fn variant_names(points: &[Described]) -> Vec<String> {
    let mut seen = HashMap::new();
    let name =
        |name: String| match *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1_usize) {
            1 => name,
            count => format!("{name}_{count}"),
        };
    points.iter().map(|it| format!("override_{}_c{}", it.topology, it.point.conc)).map(name).collect()
}

pub fn nodes(pool: &Pool, gpus: u32, cluster: &Cluster) -> u32 {
    pool.count.saturating_mul(gpus).div_ceil(cluster.gpus_per_node.max(1))
}

pub fn recipe(
    sweep: &Sweep,
    key: &str,
    framework: &str,
    points: &[Described],
    names: &[String],
) -> Result<String> {
    let variants =
        points.iter().map(|point| variant(sweep, key, framework, point)).collect::<Result<Vec<_>>>()?;
    let mut base =
        variants.iter().cloned().reduce(|a, b| shared(&a, &b).unwrap_or_default()).unwrap_or_default();
    // Labels stay with their variant, even when it is the only one.
    base.as_object_mut().map(|base| base.shift_remove("benchmark"));
    let mut text = yaml::text(&json!({"schema": 2, "base": base}))?;
    for ((described, name), variant) in points.iter().zip(names).zip(&variants) {
        let own = beyond(variant, &base).unwrap_or_else(|| json!({}));
        text += &format!("\n{}{}", yaml::comment(&described.point.comment), yaml::text(&json!({name: own}))?);
    }
    Ok(text)
}

fn variant(sweep: &Sweep, key: &str, framework: &str, described: &Described) -> Result<Value> {
    let (Sweep { cluster, curve, .. }, Described { point, kind, row, gpus, .. }) = (sweep, described);
    let resources = json!({"gpu_type": cluster.gpu, "gpus_per_node": cluster.gpus_per_node});
    let mut recipe = json!({"name": key, "engine": kind.engine.name(), "resources": resources});
    if kind.disagg {
        let router = if framework.starts_with("dynamo") { "dynamo" } else { kind.engine.router() };
        recipe["frontend"] = json!({"type": router});
    } else {
        // Left to itself, srt-slurm starts Dynamo, and may add a connector for moving KV between workers.
        recipe["frontend"] = json!({"type": kind.engine.frontend(), "enable_multiple_frontends": false});
        if kind.engine.gets_connector() {
            recipe["engine"] = json!({"type": kind.engine.name(), "connector": null});
        }
    }
    for (pool, gpus) in point.pools.iter().zip(gpus) {
        let launch = &pool.launch;
        let nodes = nodes(pool, *gpus, cluster);
        let stated = launch.flags.iter().filter(|flag| !launch.engine.is_derived(flag));
        let args = stated.map(|flag| (flag.name.clone(), argument(flag, launch.engine)));
        // The client asks for the model by its id, and the launcher passes a path.
        let served = launch.engine.served_name_flag().map(|flag| (flag.to_owned(), json!(sweep.model)));
        let args = served.into_iter().chain(args);
        let mut role =
            json!({"nodes": nodes, "workers": pool.count, "gpus": gpus, "args": Value::from_iter(args)});
        for (name, value) in &launch.env {
            role["env"][name] = value.text.as_str().into();
        }
        recipe["roles"][pool.role.name()] = role;
    }
    let stores = point.pools.iter().filter_map(|pool| store(&pool.launch)).collect::<Result<Vec<_>>>()?;
    if let Some(config) = stores.first() {
        if stores.iter().any(|other| other != config) {
            let cause = "has roles with different Mooncake settings, and a recipe holds only one set";
            return Err(Error::new(format!("concurrency {} {cause}", point.conc)));
        }
        let options = json!({"store_config": config});
        recipe["services"] =
            json!([{"name": "mooncake-master", "type": "mooncake-master", "options": options}]);
    }
    // The golden acceptance is that of thinking, which some models do only when asked.
    if point.lengths.is_none() && curve.as_ref().is_some_and(|curve| !curve.thinking_off.is_empty()) {
        recipe["benchmark"]["env"]["AIPERF_EXTRA_INPUTS"] = "thinking:true".into();
    }
    if !kind.multinode {
        recipe["benchmark"]["env"]["CONC"] = point.conc.to_string().into();
        if let Some(offloading) = row.get("kv-offloading") {
            recipe["benchmark"]["env"]["KV_OFFLOADING"] = offloading.clone();
        }
    }
    Ok(recipe)
}

fn store(launch: &Launch) -> Option<Result<Value>> {
    let config = serde_json::from_str(&launch.files.get(MOONCAKE_CONFIG)?.text);
    Some(config.map_err(|cause| Error::at(&launch.at, format!("{MOONCAKE_CONFIG}: {cause}"))))
}

/// A word is written as a number only where that reads back as the same word.
fn argument(flag: &Flag, engine: Engine) -> Value {
    let typed = |text: &str| match serde_json::from_str(text) {
        Ok(value) if engine.has_nested_args() => value,
        Ok(Value::Number(number)) if number.to_string() == text && !text.contains('e') => number.into(),
        _ => Value::from(text),
    };
    match flag.values.as_slice() {
        [] => true.into(),
        [word] => typed(&word.text),
        words => words.iter().map(|word| typed(&word.text)).collect(),
    }
}

/// What two values have in common. Only maps merge, so anything else is shared whole or not at all.
fn shared(a: &Value, b: &Value) -> Option<Value> {
    let Some(map) = a.as_object().filter(|_| a != b) else { return (a == b).then(|| a.clone()) };
    non_empty(
        map.iter().filter_map(|(key, value)| Some((key.clone(), shared(value, b.get(key)?)?))).collect(),
    )
}

/// What must be laid over `base` to give `whole`.
fn beyond(whole: &Value, base: &Value) -> Option<Value> {
    let own = whole.as_object()?.iter().filter_map(|(key, value)| {
        Some((key.clone(), base.get(key).map_or_else(|| Some(value.clone()), |base| beyond(value, base))?))
    });
    non_empty(own.collect())
}

fn non_empty(map: Map<String, Value>) -> Option<Value> {
    (!map.is_empty()).then(|| map.into())
}
