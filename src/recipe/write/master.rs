//! The master config's entries and rows, and the cluster that they name.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{Described, Dialect, Entry, Kind, Names, Sweep, SweepPoint, grouped, srt, yaml};
use crate::catalog::{Cluster, DraftMethod};
use crate::deployment::Role;
use crate::engine::{self, Outline};
use crate::error::{Error, Result};
use crate::source::output::file_name;

pub(super) fn describe<'a>(
    point: &'a SweepPoint,
    cluster: &Cluster,
    dialect: &Dialect,
) -> Result<Described<'a>> {
    let first = point.pools.first();
    let first = first.ok_or_else(|| Error::new(format!("concurrency {} has no workers", point.conc)))?;
    let outlines =
        point.pools.iter().map(|pool| engine::outline(&pool.launch)).collect::<Result<Vec<_>>>()?;
    let pools = || point.pools.iter().zip(&outlines);
    let gpus: Vec<_> = pools().map(|(pool, it)| pool.gpus.unwrap_or(it.tp.saturating_mul(it.pp))).collect();
    let (engine, disagg) =
        (first.launch.engine, point.pools.iter().any(|pool| pool.role != Role::Aggregated));
    // A single-node row has no way to ask for several workers.
    let multinode = disagg
        || first.count > 1
        || gpus.iter().any(|gpus| *gpus > cluster.gpus_per_node)
        || pools().any(|(pool, outline)| !pool.launch.suits_single_node_row(outline));
    let method = outlines.iter().find_map(|outline| Some(outline.draft.as_ref()?.identity.method));
    let mut row = json!({});
    for ((pool, outline), gpus) in pools().zip(&gpus) {
        let block = worker(outline, multinode.then_some(pool.count), dialect.states_gpus.then_some(*gpus));
        if multinode {
            row[if disagg { pool.role.name() } else { "worker" }] = block;
        } else {
            row = block;
        }
        if multinode && !disagg && dialect.states_nodes {
            row["num-nodes"] = srt::nodes(pool, *gpus, cluster).into();
        }
    }
    row["spec-decoding"] = match method {
        None => "none",
        Some(DraftMethod::Dflash | DraftMethod::Standalone) => "draft_model",
        Some(_) => "mtp",
    }
    .into();
    if point.lengths.is_none() {
        row["kv-offloading"] = point.offload.map_or("none", |_| "dram").into();
        if let Some(name) = point.offload {
            row["kv-offload-backend"] = json!({"name": engine.offload_label(name)});
        }
    }
    let kind = Kind { engine, multinode, disagg, method: method.map(DraftMethod::name) };
    let topology = topology(point, &outlines);
    Ok(Described { point, kind, row, gpus, topology })
}

fn worker(outline: &Outline, count: Option<u32>, gpus: Option<u32>) -> Value {
    let above_one = |size: u32| (size > 1).then(|| json!(size));
    let fields = [
        ("num-worker", count.map(Value::from)),
        ("gpus-per-worker", gpus.map(Value::from)),
        ("tp", Some(outline.tp.into())),
        ("ep", Some(outline.ep.into())),
        ("dp-attn", Some(outline.dp_attention.into())),
        ("pp", above_one(outline.pp)),
        ("dcp-size", above_one(outline.dcp)),
        ("pcp-size", above_one(outline.pcp)),
    ];
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// As authors name a variant: `tp8`, or `2p1d_dep4_dep16`.
fn topology(point: &SweepPoint, outlines: &[Outline]) -> String {
    let layouts = outlines.iter().map(|it| {
        let split = match (it.dp_attention, it.ep > 1) {
            (true, true) => "dep",
            (true, false) => "dp",
            (false, true) => "tep",
            (false, false) => "tp",
        };
        let stages = if it.pp > 1 { format!("pp{}", it.pp) } else { String::new() };
        format!("{split}{}{stages}", it.tp)
    });
    let counts = match point.pools.as_slice() {
        [prefill, decode] => Some(format!("{}p{}d", prefill.count, decode.count)),
        _ => None,
    };
    counts.into_iter().chain(layouts).collect::<Vec<_>>().join("_")
}

/// One master entry, with a recipe for each of its workloads.
pub(super) fn entry(
    sweep: &Sweep,
    dialect: &Dialect,
    kind: Kind,
    points: Vec<Described>,
    names: &mut Names,
) -> Result<Entry> {
    let (framework, router) = if kind.disagg {
        dialect.disaggregation(kind.engine)
    } else {
        (kind.engine.framework().into(), None)
    };
    let lengths = points.first().and_then(|described| described.point.lengths);
    let key = names.free(&key(sweep, dialect, kind, &framework, lengths.is_none()), "");
    let (tree, dir) = folder(sweep, kind, lengths);
    let (mut recipes, mut scenarios) = (Vec::new(), IndexMap::<&str, String>::new());
    for (lengths, points) in grouped(points, |described| described.point.lengths) {
        let stem = match (kind.multinode, lengths) {
            (true, _) => if kind.disagg { "disagg-variants" } else { "agg-variants" }.into(),
            (false, Some(lengths)) => short(lengths),
            (false, None) => "agentic".into(),
        };
        let path = names.free(&format!("{tree}/{dir}/{stem}"), ".yaml");
        let file = if dialect.states_folder { path.rsplit('/').next().unwrap_or(&path) } else { &path };
        let variants = srt::variant_names(&points);
        let scenario = if lengths.is_some() { "fixed-seq-len" } else { "agentic-coding" };
        *scenarios.entry(scenario).or_default() += &yaml::item(&block(dialect, &points, &variants, file)?);
        recipes.push((path, srt::recipe(sweep, &key, &framework, &points, &variants)?));
    }
    let fields = [
        ("image", Some(json!(sweep.image))),
        ("model", Some(json!(sweep.model))),
        ("model-prefix", Some(json!(sweep.model_prefix))),
        ("runner", Some(json!(label(&sweep.cluster)))),
        ("precision", Some(json!(sweep.precision))),
        ("framework", Some(json!(framework))),
        ("router", router),
        // Every engine's planned connector moves KV over NIXL.
        ("kv-p2p-transfer", (kind.disagg && dialect.states_transfer).then(|| json!("nixl"))),
        ("multinode", Some(json!(kind.multinode))),
        ("disagg", kind.multinode.then(|| json!(kind.disagg))),
        ("srt-recipe-dir", dialect.states_folder.then(|| json!(dir))),
    ];
    let mut body =
        lines(fields.iter().filter_map(|(key, value)| Some((*key, value.as_ref()?))))? + "scenarios:\n";
    for (scenario, blocks) in &scenarios {
        body += &yaml::indented(&format!("{scenario}:\n{blocks}"), "  ");
    }
    let text = format!("{}:\n{}", yaml::inline(&json!(key))?, yaml::indented(&body, "  "));
    Ok(Entry { key, text, recipes, kind })
}

fn key(sweep: &Sweep, dialect: &Dialect, kind: Kind, framework: &str, agentic: bool) -> String {
    let method = kind.method.map(|name| if dialect.names_methods { name } else { "mtp" });
    let mode = if kind.disagg { "disagg" } else { "agg" };
    let mode = (kind.multinode && !framework.ends_with(mode)).then_some(mode);
    let parts = [sweep.model_prefix.as_str(), &sweep.precision, &sweep.cluster.gpu, framework].into_iter();
    parts.chain(agentic.then_some("agentic")).chain(method).chain(mode).collect::<Vec<_>>().join("-")
}

/// The folder of all such recipes, and the entry's own below it.
fn folder(sweep: &Sweep, kind: Kind, lengths: Option<(u32, u32)>) -> (&'static str, String) {
    let hardware = format!("{}-{}", sweep.cluster.gpu, sweep.precision);
    let dir = [sweep.model_prefix.as_str(), kind.engine.name(), &hardware].map(file_name).join("/");
    if kind.multinode {
        (
            "benchmarks/multi_node/srt-slurm-recipes",
            format!("{dir}/{}", lengths.map_or("agentx".into(), short)),
        )
    } else {
        ("benchmarks/single_node/srt-slurm-recipes", dir + kind.method.map_or("", |_| "-mtp"))
    }
}

/// `8k1k`.
fn short((isl, osl): (u32, u32)) -> String {
    if isl % 1024 == 0 && osl % 1024 == 0 {
        format!("{}k{}k", isl / 1024, osl / 1024)
    } else {
        format!("isl{isl}-osl{osl}")
    }
}

fn lines<'a>(fields: impl Iterator<Item = (&'a str, &'a Value)>) -> Result<String> {
    fields.map(|(key, value)| Ok(format!("{key}: {}\n", yaml::inline(value)?))).collect()
}

/// One workload's points. A single-node row takes one line.
fn block(dialect: &Dialect, points: &[Described], variants: &[String], file: &str) -> Result<String> {
    let mut text = String::new();
    if let Some((isl, osl)) = points.first().and_then(|described| described.point.lengths) {
        text += &format!("isl: {isl}\nosl: {osl}\n");
    }
    let most = points.iter().filter_map(|it| it.point.dram_utilization).reduce(f64::max);
    if let Some(most) = most
        && !dialect.states_gpus
    {
        text += &format!("dram-utilization: {most:?}\n");
    }
    text += "search-space:\n";
    for row in rows(points, variants, file) {
        let fields = row.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value));
        text +=
            &yaml::item(&if row.get("tp").is_some() { yaml::inline(&row)? + "\n" } else { lines(fields)? });
    }
    Ok(text)
}

/// A row names its variant where the launcher could not find it by layout and concurrency.
fn rows(points: &[Described], names: &[String], file: &str) -> Vec<Value> {
    let rows = points.iter().zip(names).map(|(this, name)| {
        let same_row = |other: &Described| other.row == this.row || !this.kind.engine.is_matched_by_layout();
        let alike = points.iter().filter(|other| other.point.conc == this.point.conc && same_row(other));
        let is_named = this.kind.multinode || alike.count() > 1;
        let recipe = if is_named { format!("{file}:{name}") } else { file.into() };
        ((this.row.clone(), recipe), this.point.conc)
    });
    let arms = grouped(rows.collect(), |(arm, _)| arm.clone()).into_iter();
    arms.map(|((mut row, recipe), points)| {
        row["conc-list"] = points.into_iter().map(|(_, conc)| conc).collect();
        row["srt-recipe"] = recipe.into();
        row
    })
    .collect()
}

/// A runner's label is all that tells which GPU it has.
fn cluster_id(Cluster { name, gpu, .. }: &Cluster) -> String {
    if name.to_lowercase().contains(&gpu.to_lowercase()) { name.clone() } else { format!("{gpu}-{name}") }
}

fn label(cluster: &Cluster) -> String {
    format!("cluster:{}", cluster_id(cluster))
}

pub(super) fn runners(cluster: &Cluster) -> Result<String> {
    let (id, mut facts) = (cluster_id(cluster), json!({"gpus-per-node": cluster.gpus_per_node}));
    if cluster.host_mib > 0 {
        facts["available-cpu-dram-mib"] = cluster.host_mib.into();
    }
    let runners = json!({"labels": {label(cluster): [format!("{id}_00")]}, "clusters": {id: facts}});
    Ok(yaml::comment("A stand-in for InferenceX's own file, which lists the real machines.")
        + &yaml::text(&runners)?)
}
