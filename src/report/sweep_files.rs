//! A sweep as the files of an InferenceX checkout: master config, cluster, recipes and golden curve.

mod srt;
#[cfg(test)]
mod tests;
mod yaml;

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::catalog::{Cluster, Curve};
use crate::deployment::Role;
use crate::engine::{self, Engine, Outline};
use crate::error::{Error, Result};
use crate::recipe::Pool;

const HOME: &str = "inferencex-e2e";

#[derive(Clone, Debug)]
pub struct Sweep {
    /// The master key. With several entries, each adds what sets it apart, such as `-mtp`.
    pub config: String,
    pub image: String,
    pub model: String,
    pub model_prefix: String,
    pub precision: String,
    pub cluster: Cluster,
    pub curve: Option<Curve>,
    pub points: Vec<SweepPoint>,
}

#[derive(Clone, Debug)]
pub struct SweepPoint {
    pub conc: u32,
    /// Input and output tokens; `None` when agentic.
    pub lengths: Option<(u32, u32)>,
    /// The backend's name.
    pub offload: Option<&'static str>,
    /// The share of host memory that its pools take.
    pub dram_utilization: Option<f64>,
    pub pools: Vec<Pool>,
    /// Written above the point's variant.
    pub comment: String,
}

/// What the points of one master entry share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    engine: &'static str,
    multinode: bool,
    disagg: bool,
    drafts: bool,
}

/// A point, with the master row that describes it.
struct Described<'a> {
    point: &'a SweepPoint,
    kind: Kind,
    row: Value,
    /// For one worker of each pool.
    gpus: Vec<u32>,
}

pub fn files(sweep: &Sweep) -> Result<Vec<(String, Vec<u8>)>> {
    let points = sweep.points.iter().map(|point| describe(point, &sweep.cluster));
    let entries = grouped(points.collect::<Result<Vec<_>>>()?, |point| point.kind);
    if entries.is_empty() {
        return Err(Error::new("the sweep has no points to write"));
    }
    let (mut master, mut recipes) = (json!({}), Vec::new());
    let alone = entries.len() == 1;
    let mixed = entries.keys().any(|a| entries.keys().any(|b| a.engine != b.engine));
    for (kind, points) in entries {
        let engine = if mixed { format!("-{}", kind.engine) } else { String::new() };
        let key = format!("{}{engine}{}", sweep.config, if alone { String::new() } else { kind.suffix() });
        master[key] = entry(sweep, kind, points, &mut recipes)?;
    }
    let vendor = if sweep.cluster.gpu.to_lowercase().starts_with("mi") { "amd" } else { "nvidia" };
    let mut files = vec![
        (format!("configs/{vendor}-master.yaml"), yaml::text(&master)?),
        ("configs/runners.yaml".into(), yaml::text(&runners(&sweep.cluster))?),
    ];
    files.extend(recipes);
    if let Some(curve) = &sweep.curve {
        files.extend(golden(sweep, curve)?);
    }
    Ok(files.into_iter().map(|(path, text)| (format!("{HOME}/{path}"), text.into_bytes())).collect())
}

impl Kind {
    fn suffix(self) -> String {
        let parts =
            [(self.disagg, "-disagg"), (self.multinode && !self.disagg, "-multinode"), (self.drafts, "-mtp")];
        parts.into_iter().filter_map(|(applies, part)| applies.then_some(part)).collect()
    }
}

fn grouped<T, K: std::hash::Hash + Eq>(items: Vec<T>, key: impl Fn(&T) -> K) -> IndexMap<K, Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>>::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}

fn describe<'a>(point: &'a SweepPoint, cluster: &Cluster) -> Result<Described<'a>> {
    let first = point.pools.first();
    let first = first.ok_or_else(|| Error::new(format!("concurrency {} has no workers", point.conc)))?;
    let outlines =
        point.pools.iter().map(|pool| engine::outline(&pool.launch)).collect::<Result<Vec<_>>>()?;
    let pools = || point.pools.iter().zip(&outlines);
    let gpus: Vec<_> = pools().map(|(pool, it)| pool.gpus.unwrap_or(it.tp.saturating_mul(it.pp))).collect();
    let disagg = point.pools.iter().any(|pool| pool.role != Role::Aggregated);
    // A single-node row has no way to ask for several workers.
    let multinode = disagg || first.count > 1 || gpus.iter().any(|gpus| *gpus > cluster.gpus_per_node);
    let drafts = outlines.iter().any(|outline| outline.draft.is_some());
    let mut row = json!({});
    for ((pool, outline), gpus) in pools().zip(&gpus) {
        let mut block = worker(outline, *gpus);
        if multinode {
            block["num-worker"] = pool.count.into();
            row[if disagg { pool.role.name() } else { "worker" }] = block;
        } else {
            row = block;
        }
    }
    row["spec-decoding"] = if drafts { "mtp" } else { "none" }.into();
    if point.lengths.is_none() {
        row["kv-offloading"] = point.offload.map_or("none", |_| "dram").into();
        if let Some(name) = point.offload {
            row["kv-offload-backend"] = json!({"name": name});
        }
    }
    let engine = if first.launch.engine == Engine::Trtllm { "trt" } else { first.launch.engine.name() };
    Ok(Described { point, kind: Kind { engine, multinode, disagg, drafts }, row, gpus })
}

fn worker(outline: &Outline, gpus: u32) -> Value {
    let mut block = json!({"tp": outline.tp, "ep": outline.ep, "dp-attn": outline.dp_attention});
    for (key, size) in [("pp", outline.pp), ("dcp-size", outline.dcp), ("pcp-size", outline.pcp)] {
        if size > 1 {
            block[key] = size.into();
        }
    }
    block["gpus-per-worker"] = gpus.into();
    block
}

/// One master entry. Adds a recipe to `recipes` for each of its workloads.
fn entry(
    sweep: &Sweep,
    kind: Kind,
    points: Vec<Described>,
    recipes: &mut Vec<(String, String)>,
) -> Result<Value> {
    let hardware = format!("{}-{}{}", sweep.cluster.gpu, sweep.precision, kind.suffix());
    let dir = [&sweep.model_prefix, kind.engine, &hardware].map(file_name).join("/");
    let tree = if kind.multinode { "multi_node" } else { "single_node" };
    let mut scenarios = IndexMap::<&str, Vec<Value>>::new();
    for (lengths, points) in grouped(points, |described| described.point.lengths) {
        let (scenario, file, mut block) = match lengths {
            Some((isl, osl)) => {
                ("fixed-seq-len", format!("isl{isl}-osl{osl}.yaml"), json!({"isl": isl, "osl": osl}))
            }
            None => ("agentic-coding", "agentic.yaml".into(), json!({})),
        };
        let names = srt::variant_names(&points);
        let path = format!("benchmarks/{tree}/srt-slurm-recipes/{dir}/{file}");
        recipes.push((path, srt::recipe(sweep, &points, &names)?));
        if let Some(most) = points.iter().filter_map(|it| it.point.dram_utilization).reduce(f64::max) {
            block["dram-utilization"] = most.into();
        }
        block["search-space"] = rows(&points, &names, &file).into();
        scenarios.entry(scenario).or_default().push(block);
    }
    Ok(json!({
        "image": sweep.image,
        "model": sweep.model,
        "model-prefix": sweep.model_prefix,
        "runner": format!("cluster:{}", cluster_id(&sweep.cluster)),
        "precision": sweep.precision,
        "framework": if kind.disagg { format!("dynamo-{}", kind.engine) } else { kind.engine.into() },
        "multinode": kind.multinode,
        "disagg": kind.disagg,
        "srt-recipe-dir": dir,
        "scenarios": scenarios,
    }))
}

/// A row names its variant where the launcher could not find it by layout and concurrency.
fn rows(points: &[Described], names: &[String], file: &str) -> Vec<Value> {
    let rows = points.iter().zip(names).map(|(this, name)| {
        // The launcher does not compare an ATOM variant's layout with the row's.
        let same_row = |other: &Described| other.row == this.row || this.kind.engine == Engine::Atom.name();
        let alike = points.iter().filter(|other| other.point.conc == this.point.conc && same_row(other));
        let is_named = this.kind.multinode || alike.count() > 1;
        let mut row = this.row.clone();
        row["srt-recipe"] = if is_named { format!("{file}:{name}") } else { file.into() }.into();
        (row, this.point.conc)
    });
    let arms = grouped(rows.collect(), |(row, _)| row.clone()).into_iter();
    arms.map(|(mut row, points)| {
        row["conc-list"] = points.into_iter().map(|(_, conc)| conc).collect();
        row
    })
    .collect()
}

/// A runner's label is all that tells which GPU it has.
fn cluster_id(Cluster { name, gpu, .. }: &Cluster) -> String {
    if name.to_lowercase().contains(&gpu.to_lowercase()) { name.clone() } else { format!("{gpu}-{name}") }
}

fn runners(cluster: &Cluster) -> Value {
    let facts = json!({"gpus-per-node": cluster.gpus_per_node, "available-cpu-dram-mib": cluster.host_mib});
    json!({"clusters": {cluster_id(cluster): facts}})
}

fn golden(sweep: &Sweep, curve: &Curve) -> Result<[(String, String); 2]> {
    let name = file_name(&curve.name);
    let mut select = json!({"model_prefixes": [sweep.model_prefix], "method": curve.method.name()});
    let narrowing = [
        ("draft_family", &curve.draft),
        ("draft_sample", &curve.sampler),
        ("verify", &curve.verifier),
        ("draft_kv_cache_dtype", &curve.kv_dtype),
    ];
    for (key, value) in narrowing.into_iter().filter(|(_, value)| value.is_some()) {
        select[key] = json!(value);
    }
    let mut modes = json!({"thinking_on": curve.thinking_on});
    if !curve.thinking_off.is_empty() {
        modes["thinking_off"] = json!(curve.thinking_off);
    }
    let source = yaml::comment(&format!("Source: {}", curve.source));
    let path = |stem: &str| format!("infx/golden_al_distribution/{stem}.yaml");
    Ok([
        (path(&name), source + &yaml::text(&json!({&sweep.model_prefix: modes}))?),
        (path("identities"), yaml::text(&json!({name: {"select": select}}))?),
    ])
}

/// One harmless part of a path, whatever the text.
pub fn file_name(text: &str) -> String {
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "-");
    if name.trim_matches('.').is_empty() { "unnamed".into() } else { name }
}
