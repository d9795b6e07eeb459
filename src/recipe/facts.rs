//! What a point runs, as named values that no comment, order or line number changes.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Point, Pool, Status};
use crate::deployment::Role;
use crate::source::{File, yaml};

pub type Facts = BTreeMap<String, String>;

/// These say where a recipe is. What it holds is in the launch.
const RECIPE_FIELDS: [&str; 2] = ["srt-recipe", "eval-srt-recipe"];
const RECIPE_SETTINGS: [&str; 2] = ["CONFIG_FILE", "EVAL_CONFIG_FILE"];

/// A run with other facts would have to be repeated.
pub fn of_run(point: &Point) -> Facts {
    let mut facts = Facts::new();
    let named = [
        ("model", &point.model),
        ("precision", &point.precision),
        ("framework", &point.framework),
        ("image", &point.image),
        ("runner", &point.gpu),
    ];
    facts.extend(named.into_iter().filter_map(|(name, value)| Some((name.into(), value.clone()?))));
    add(&mut facts, "cluster", &json!(point.cluster));
    let row = point.id.layout.iter().filter_map(|layout| layout.as_object()).flatten();
    row.filter(|(key, _)| !RECIPE_FIELDS.contains(&key.as_str()))
        .for_each(|(key, value)| add(&mut facts, &format!("row {key}"), value));
    match &point.status {
        Status::Resolved(_) => point.started().for_each(|pool| add_pool(&mut facts, pool)),
        Status::Skipped(_) => facts.extend(point.id.recipe.clone().map(|path| ("recipe".into(), path))),
        Status::Broken(_) => {}
    }
    facts
}

/// Facts that describe a run. Where one of them also decides something, the launch shows that.
pub fn is_label(name: &str) -> bool {
    let of_row = name.starts_with("row ") && !name.contains("additional-settings");
    of_row || name.starts_with("cluster.") || name == "config"
}

/// What only the rules look at.
pub fn of_claims(point: &Point) -> String {
    let mut eval = Facts::new();
    point.eval.iter().flatten().for_each(|pool| add_pool(&mut eval, pool));
    let mut stated = json!([point.declared.recipe, point.repeated_keys]);
    forget_places(&mut stated);
    let cause = if let Status::Broken(error) = &point.status { error.cause.as_str() } else { "" };
    let concs = point.declared.row.as_ref().map(|row| (&row.concs, row.dram_budget_gb));
    let breaches: Vec<_> = point.declared.breaches.iter().map(|breach| &breach.message).collect();
    format!("{eval:?} {stated} {cause} {concs:?} {breaches:?} {:?}", point.model_prefix)
}

fn forget_places(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(forget_places),
        Value::Object(fields) => {
            fields.shift_remove("at");
            fields.values_mut().for_each(forget_places);
        }
        _ => {}
    }
}

fn add_pool(facts: &mut Facts, Pool { role, count, gpus, launch }: &Pool) {
    let role = if *role == Role::Aggregated { String::new() } else { format!("{} ", role.name()) };
    let size = gpus.map(|gpus| format!(" on {gpus} GPUs")).unwrap_or_default();
    facts.insert(format!("{role}workers"), format!("{count} x {}{size}", launch.engine.name()));
    facts.extend(launch.model.iter().map(|model| (format!("{role}served model"), model.text.clone())));
    for flag in &launch.flags {
        let value = match flag.text() {
            _ if flag.values.is_empty() => true.into(),
            text if text.starts_with('{') => serde_json::from_str(&text).unwrap_or(Value::String(text)),
            text => text.into(),
        };
        add(facts, &format!("{role}--{}", flag.name), &value);
    }
    facts.extend(launch.env.iter().map(|(name, word)| (format!("{role}{name}"), word.text.clone())));
    for (name, file) in &launch.files {
        let parsed =
            yaml::parse(&File::new(name, file.text.as_str())).map(|document| document.root.to_json());
        add(facts, &format!("{role}{name}"), &parsed.unwrap_or_else(|_| file.text.as_str().into()));
    }
    for (index, words) in (1..).zip(&launch.companions) {
        let words: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        facts.insert(format!("{role}companion {index}"), words.join(" "));
    }
}

/// A map gives a fact for each key, and so does a list of `NAME=value` settings.
fn add(facts: &mut Facts, name: &str, value: &Value) {
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| add(facts, &format!("{name}.{key}"), value))
        }
        Value::Array(items) if name.ends_with("additional-settings") => {
            let settings = items.iter().filter_map(|item| item.as_str()?.split_once('='));
            let own = settings.filter(|(key, _)| !RECIPE_SETTINGS.contains(key));
            facts.extend(own.map(|(key, value)| (format!("{name}.{key}"), value.into())));
        }
        Value::String(text) => _ = facts.insert(name.into(), text.clone()),
        other => _ = facts.insert(name.into(), other.to_string()),
    }
}
