//! Resolved points with their launches.

use serde_json::{Map, Value, json};

use super::document::joined;
use super::{BOLD, Table, paint, point_names, safe};
use crate::recipe::{Point, Pool, Status};

/// The status's name, and the reason for any but `ok`.
fn status(point: &Point) -> (&'static str, Option<String>) {
    let reason = match &point.status {
        Status::Resolved(_) => None,
        Status::Skipped(reason) => Some(reason.clone()),
        Status::Broken(error) => Some(error.to_string()),
    };
    (point.status.name(), reason)
}

fn pools(point: &Point) -> &[Pool] {
    match &point.status {
        Status::Resolved(pools) => pools,
        _ => &[],
    }
}

pub fn json(points: &[Point]) -> String {
    let describe = |point: &Point| {
        let (status, reason) = status(point);
        let workers: Value = pools(point).iter().map(pool_json).collect();
        let eval = point.eval.as_ref().map(|pools| pools.iter().map(pool_json).collect::<Value>());
        let fields = json!({
            "status": status, "reason": reason, "model": point.model, "framework": point.framework, "workers": workers,
            "date": point.date, "eval": eval, "declared": point.declared, "repeated_keys": point.repeated_keys,
        });
        joined(json!(point.id), fields)
    };
    super::json(json!({ "points": points.iter().map(describe).collect::<Value>() }))
}

fn pool_json(Pool { role, count, gpus, launch }: &Pool) -> Value {
    let flags: Map<_, _> = (launch.flags.iter())
        .map(|flag| {
            (flag.name.clone(), if flag.values.is_empty() { true.into() } else { flag.text().into() })
        })
        .collect();
    let env: Map<_, _> = launch.env.iter().map(|(name, word)| (name.clone(), json!(word.text))).collect();
    let files: Map<_, _> = launch.files.iter().map(|(name, file)| (name.clone(), json!(file.text))).collect();
    json!({
        "role": role, "engine": launch.engine.name(), "count": count, "gpus": gpus,
        "flags": flags, "env": env, "files": files,
    })
}

pub fn text(points: &[Point]) -> String {
    let describe = |point: &Point| {
        let recipe = point.id.recipe.iter().map(|recipe| format!("recipe {recipe}"));
        let (status, reason) = status(point);
        let reason = reason.map(|reason| format!("{status}: {reason}"));
        let lines = recipe.chain(reason).chain(pools(point).iter().flat_map(pool_lines));
        let body: String = lines.map(|line| format!("  {}\n", safe(&line))).collect();
        format!("{}\n{body}", paint(BOLD, &point_names::name(&point.id)))
    };
    points.iter().map(describe).collect::<Vec<_>>().join("\n")
}

fn pool_lines(Pool { role, count, gpus, launch }: &Pool) -> Vec<String> {
    let size = gpus.map(|gpus| format!(" on {gpus} GPUs")).unwrap_or_default();
    let mut lines = vec![format!("{}: {count} x {}{size}", role.name(), launch.engine.title())];
    lines.extend(launch.env.iter().map(|(name, word)| format!("  {name}={}", word.text)));
    lines.extend(
        launch.flags.iter().map(|flag| format!("  --{} {}", flag.name, flag.text()).trim_end().into()),
    );
    for (name, file) in &launch.files {
        lines.push(format!("  {name}:"));
        lines.extend(file.text.lines().map(|line| format!("    {line}")));
    }
    lines
}

pub fn table(points: &[Point]) -> Table {
    let mut table = Table::new(point_names::COLUMNS.into_iter().chain(["status", "reason"]));
    for point in points {
        let (status, reason) = status(point);
        table.row(point_names::cells(&point.id).into_iter().chain([status.into()]).chain(reason));
    }
    table
}
