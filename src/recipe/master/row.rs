//! The fields of a master entry and of its rows. Unknown keys are ignored, since the schema keeps growing.

use std::sync::Arc;

use crate::catalog::Cluster;
use crate::deployment::{Role, Scenario};
use crate::error::{Error, Result};
use crate::recipe::clusters::Clusters;
use crate::source::Span;
use crate::source::yaml::Node;

/// What all rows of an entry share.
pub struct Sweep {
    pub model: String,
    pub model_prefix: Option<String>,
    pub precision: Option<String>,
    pub framework: String,
    pub image: Option<String>,
    pub runner: String,
    pub cluster: Option<Cluster>,
    pub multinode: bool,
    pub recipe_dir: Option<String>,
}

impl Sweep {
    pub fn read(entry: &Node, clusters: &Clusters) -> Result<Self> {
        let runner = entry.required("runner", Node::text)?;
        Ok(Self {
            model: entry.required("model", Node::text)?,
            model_prefix: entry.optional("model-prefix", Node::text)?,
            precision: entry.optional("precision", Node::text)?,
            framework: entry.required("framework", Node::text)?,
            image: entry.optional("image", Node::text)?,
            cluster: clusters.find(&runner)?,
            runner,
            multinode: entry.optional("multinode", Node::switch)?.unwrap_or(false),
            recipe_dir: entry.optional("srt-recipe-dir", Node::text)?,
        })
    }
}

/// The workers of one role, as a row describes them.
pub struct Shape {
    pub role: Role,
    pub workers: u32,
    /// Stated only in checkouts whose launcher sizes the job from the row.
    pub stated_gpus: Option<u32>,
    /// Data-parallel ranks included.
    pub tp: u32,
    pub pp: u32,
    pub ep: u32,
    pub dcp: u32,
    pub pcp: u32,
    pub dp_attention: bool,
}

impl Shape {
    fn read(role: Role, block: &Node) -> Result<Self> {
        let size = |key| block.optional(key, Node::count).map(|size| size.unwrap_or(1));
        Ok(Self {
            role,
            workers: block.optional("num-worker", Node::whole)?.unwrap_or(1),
            stated_gpus: block.optional("gpus-per-worker", Node::count)?,
            tp: block.required("tp", Node::count)?,
            pp: size("pp")?,
            ep: size("ep")?,
            dcp: size("dcp-size")?,
            pcp: size("pcp-size")?,
            dp_attention: block.optional("dp-attn", Node::switch)?.unwrap_or(false),
        })
    }

    pub fn gpus(&self) -> u32 {
        self.stated_gpus.unwrap_or(self.tp.saturating_mul(self.pp).saturating_mul(self.pcp))
    }
}

pub struct Row {
    pub at: Span,
    pub scenario: Scenario,
    pub isl: Option<u32>,
    pub osl: Option<u32>,
    pub concs: Vec<u32>,
    pub layout: Arc<serde_json::Value>,
    pub shapes: Vec<Shape>,
    pub drafts: bool,
    pub kv_offloading: String,
    pub dram_utilization: Option<f64>,
    /// `file` or `file:selector`.
    pub recipe: Option<String>,
}

impl Row {
    /// `block` is the scenario item whose `search-space` holds the row.
    pub fn read(scenario: Scenario, block: &Node, row: &Node) -> Result<Self> {
        let fields = row.map("search-space row")?.iter().filter(|(key, _)| !key.starts_with("conc-"));
        let length =
            |key| (scenario == Scenario::Fixed).then(|| block.required(key, Node::count)).transpose();
        Ok(Self {
            at: row.at.clone(),
            scenario,
            isl: length("isl")?,
            osl: length("osl")?,
            concs: concurrencies(row)?,
            layout: Arc::new(fields.map(|(key, entry)| (key.clone(), entry.node.to_json())).collect()),
            shapes: shapes(row)?,
            drafts: row.optional("spec-decoding", Node::text)?.is_some_and(|method| method != "none"),
            kv_offloading: row.optional("kv-offloading", Node::text)?.unwrap_or_else(|| "none".into()),
            dram_utilization: block.optional("dram-utilization", Node::number)?,
            recipe: row.optional("srt-recipe", Node::text)?,
        })
    }

    pub fn shape(&self, role: Role) -> Option<&Shape> {
        self.shapes.iter().find(|shape| shape.role == role)
    }

    pub fn states_gpus(&self) -> bool {
        self.shapes.iter().any(|shape| shape.stated_gpus.is_some())
    }
}

/// A single-node row is its own worker block.
fn shapes(row: &Node) -> Result<Vec<Shape>> {
    let blocks = [("worker", Role::Aggregated), ("prefill", Role::Prefill), ("decode", Role::Decode)];
    let present = blocks.iter().filter_map(|(key, role)| Some(Shape::read(*role, row.get(key)?)));
    let shapes = present.collect::<Result<Vec<_>>>()?;
    if shapes.is_empty() { Ok(vec![Shape::read(Role::Aggregated, row)?]) } else { Ok(shapes) }
}

/// A range doubles from its start, and always includes its end.
fn concurrencies(row: &Node) -> Result<Vec<u32>> {
    let start = row.optional("conc-start", Node::count)?;
    let end = row.optional("conc-end", Node::count)?;
    let cause = match (row.optional("conc-list", Node::list)?, start, end) {
        (Some([]), None, None) => "`conc-list` is empty",
        (Some(list), None, None) => return list.iter().map(|conc| conc.count("conc-list")).collect(),
        (None, Some(start), Some(end)) if start <= end => {
            let next = |conc: &u32| (*conc < end).then(|| conc.saturating_mul(2).min(end));
            return Ok(std::iter::successors(Some(start), next).collect());
        }
        (None, Some(_), Some(_)) => "`conc-start` is greater than `conc-end`",
        _ => "a row needs either `conc-list` or both `conc-start` and `conc-end`",
    };
    Err(Error::at(&row.at, cause))
}
