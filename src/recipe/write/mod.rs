//! A sweep as the files of an InferenceX checkout: master config, cluster, recipes and golden curve.

mod addition;
mod golden;
mod master;
mod srt;
#[cfg(test)]
mod tests;
mod yaml;

use indexmap::IndexMap;
use serde_json::{Value, json};

pub use addition::Addition;

use super::Pool;
use super::checkout::PROJECT_FOLDER;
use crate::catalog::{Cluster, Curve, Vendor};
use crate::engine::Engine;
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Sweep {
    /// The master key. With several entries, each adds what sets it apart, such as `-mtp`.
    pub config: String,
    pub image: String,
    pub model: String,
    pub model_prefix: String,
    pub precision: String,
    pub vendor: Vendor,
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
    engine: Engine,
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
    let points = sweep.points.iter().map(|point| master::describe(point, &sweep.cluster));
    let entries = grouped(points.collect::<Result<Vec<_>>>()?, |point| point.kind);
    if entries.is_empty() {
        return Err(Error::new("the sweep has no points to write"));
    }
    let (mut master, mut recipes) = (json!({}), Vec::new());
    let alone = entries.len() == 1;
    let mixed = entries.keys().any(|a| entries.keys().any(|b| a.engine != b.engine));
    for (kind, points) in entries {
        let engine = if mixed { format!("-{}", kind.engine.framework()) } else { String::new() };
        let key = format!("{}{engine}{}", sweep.config, if alone { String::new() } else { kind.suffix() });
        master[key] = master::entry(sweep, kind, points, &mut recipes)?;
    }
    let mut files = vec![
        (format!("configs/{}", master_name(sweep.vendor)), yaml::text(&master)?),
        ("configs/runners.yaml".into(), yaml::text(&master::runners(&sweep.cluster))?),
    ];
    files.extend(recipes);
    if let Some(curve) = &sweep.curve {
        files.extend(golden::files(sweep, curve)?);
    }
    Ok(files
        .into_iter()
        .map(|(path, text)| (format!("{PROJECT_FOLDER}/{path}"), text.into_bytes()))
        .collect())
}

fn master_name(vendor: Vendor) -> &'static str {
    if vendor == Vendor::Amd { "amd-master.yaml" } else { "nvidia-master.yaml" }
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
