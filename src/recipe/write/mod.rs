//! A sweep as the files of an InferenceX checkout: master config, cluster, recipes and golden curve.

mod addition;
mod dialect;
mod folder;
mod golden;
pub mod like;
mod like_text;
mod like_tree;
mod master;
mod pull_request;
mod srt;
mod survey;
#[cfg(test)]
mod tests;
pub(super) mod yaml;

use indexmap::IndexMap;
use serde_json::Value;

pub use addition::Addition;
use dialect::Dialect;
pub use folder::check_own;

use super::Pool;
use super::checkout::PROJECT_FOLDER;
use crate::catalog::{Cluster, Curve, Vendor};
use crate::engine::Engine;
use crate::error::{Error, Result};

const RUNNERS: &str = "configs/runners.yaml";

#[derive(Clone, Debug)]
pub struct Sweep {
    pub image: String,
    pub model: String,
    pub model_prefix: String,
    pub precision: String,
    pub vendor: Vendor,
    pub cluster: Cluster,
    pub curve: Option<Curve>,
    /// The draft checkpoint, where it is not part of the model's.
    pub draft_model: Option<String>,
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
    /// How it drafts.
    method: Option<&'static str>,
}

/// A point, with the master row that describes it.
struct Described<'a> {
    point: &'a SweepPoint,
    kind: Kind,
    row: Value,
    /// For one worker of each pool.
    gpus: Vec<u32>,
    topology: String,
}

/// A master entry's text, and the paths and texts of its recipes.
struct Entry {
    key: String,
    text: String,
    recipes: Vec<(String, String)>,
    kind: Kind,
}

/// Hands out keys and paths that neither the checkout nor this sweep has yet.
struct Names<'a> {
    is_taken: &'a dyn Fn(&str) -> bool,
    given: Vec<String>,
}

impl<'a> Names<'a> {
    fn new(is_taken: &'a dyn Fn(&str) -> bool) -> Self {
        Self { is_taken, given: Vec::new() }
    }

    fn free(&mut self, stem: &str, end: &str) -> String {
        let is_taken = |name: &str| (self.is_taken)(name) || self.given.iter().any(|given| given == name);
        let name = addition::first_free(stem, end, is_taken);
        self.given.push(name.clone());
        name
    }
}

impl Sweep {
    fn engine(&self) -> Engine {
        let mut pools = self.points.iter().flat_map(|point| &point.pools);
        pools.next().map(|pool| pool.launch.engine).unwrap_or_default()
    }
}

fn entries(sweep: &Sweep, dialect: &Dialect, mut names: Names) -> Result<Vec<Entry>> {
    if sweep.points.is_empty() {
        return Err(Error::new("the sweep has no points to write"));
    }
    let points = sweep.points.iter().map(|point| master::describe(point, &sweep.cluster, dialect));
    let kinds = grouped(points.collect::<Result<Vec<_>>>()?, |point| point.kind);
    kinds.into_iter().map(|(kind, points)| master::entry(sweep, dialect, kind, points, &mut names)).collect()
}

/// A checkout that holds just this sweep.
pub fn files(sweep: &Sweep) -> Result<Vec<(String, Vec<u8>)>> {
    let entries = entries(sweep, &Dialect::today(), Names::new(&|_| false))?;
    let master = entries.iter().map(|entry| entry.text.as_str()).collect::<Vec<_>>().join("\n");
    let mut files = vec![
        (format!("configs/{}", master_name(sweep.vendor)), master),
        (RUNNERS.into(), master::runners(&sweep.cluster)?),
    ];
    files.extend(entries.into_iter().flat_map(|entry| entry.recipes));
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

fn grouped<T, K: std::hash::Hash + Eq>(items: Vec<T>, key: impl Fn(&T) -> K) -> IndexMap<K, Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>>::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}
