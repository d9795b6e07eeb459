//! The fields of a master entry and of its rows. Unknown keys are ignored, since the schema keeps growing.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::catalog::Cluster;
use crate::deployment::{Role, Scenario};
use crate::engine::Word;
use crate::error::{Error, Result};
use crate::recipe::clusters::Clusters;
use crate::recipe::declared::{DeclaredRow, Shape};
use crate::recipe::sizes;
use crate::source::Span;
use crate::source::yaml::Node;

/// InferenceX counts no more of a node's memory than this towards an offload budget: 3 TB.
pub const OFFLOAD_CEILING_MIB: u64 = 2_861_022;
const MAX_CONCURRENCIES: usize = 1000;

/// What all rows of an entry share.
pub struct Sweep {
    pub entry: Node,
    pub model: String,
    pub model_prefix: Option<String>,
    pub precision: Option<String>,
    pub framework: String,
    pub image: Option<String>,
    pub runner: String,
    pub cluster: Option<Cluster>,
    pub multinode: bool,
    pub disagg: bool,
    pub recipe_dir: Option<String>,
}

impl Sweep {
    pub fn read(entry: &Node, clusters: &Clusters) -> Result<Self> {
        let runner = entry.required("runner", Node::text)?;
        Ok(Self {
            entry: entry.clone(),
            disagg: entry.optional("disagg", Node::switch)?.unwrap_or(false),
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

impl Shape {
    fn read(role: Role, block: &Node) -> Result<Self> {
        let size = |key| block.optional(key, sizes::gpus).map(|size| size.unwrap_or(1));
        Ok(Self {
            at: block.at.clone(),
            role,
            workers: block.optional("num-worker", sizes::copies)?.unwrap_or(1),
            stated_gpus: block.optional("gpus-per-worker", sizes::gpus)?,
            tp: block.required("tp", sizes::gpus)?,
            pp: size("pp")?,
            ep: size("ep")?,
            dcp: size("dcp-size")?,
            pcp: size("pcp-size")?,
            dp_attention: block.optional("dp-attn", Node::switch)?.unwrap_or(false),
        })
    }
}

pub struct Row {
    pub node: Node,
    /// The scenario item whose `search-space` holds the row.
    pub block: Node,
    pub at: Span,
    pub scenario: Scenario,
    pub isl: Option<u32>,
    pub osl: Option<u32>,
    pub concs: Vec<u32>,
    pub layout: Arc<serde_json::Value>,
    pub shapes: Vec<Shape>,
    pub spec_decoding: String,
    pub kv_offloading: String,
    pub offload_backend: Option<String>,
    dram_utilization: Option<f64>,
    /// Before `runners.yaml` had host memory, a scenario could state the node's, or the budget itself.
    host_mib: Option<u32>,
    gpus_per_node: Option<u32>,
    stated_budget_gb: Option<u32>,
    /// `file` or `file:selector`.
    pub recipe: Option<String>,
    pub eval_recipe: Option<String>,
    /// `additional-settings`, where decode's win over prefill's.
    pub settings: IndexMap<String, Word>,
}

impl Row {
    pub fn read(scenario: Scenario, block: &Node, row: &Node) -> Result<Self> {
        let fields = row.map("search-space row")?.iter().filter(|(key, _)| !key.starts_with("conc-"));
        let length =
            |key| (scenario == Scenario::Fixed).then(|| block.required(key, Node::count)).transpose();
        let offloading =
            row.optional("kv-offloading", Node::text)?.or(row.optional("offloading", Node::text)?);
        let backend = row.get("kv-offload-backend").map(|backend| backend.get("name").unwrap_or(backend));
        Ok(Self {
            node: row.clone(),
            block: block.clone(),
            at: row.at.clone(),
            scenario,
            isl: length("isl")?,
            osl: length("osl")?,
            concs: concurrencies(row)?,
            layout: Arc::new(fields.map(|(key, entry)| (key.clone(), entry.node.to_json())).collect()),
            shapes: shapes(row)?,
            spec_decoding: row.optional("spec-decoding", Node::text)?.unwrap_or_else(|| "none".into()),
            kv_offloading: offloading.unwrap_or_else(|| "none".into()),
            offload_backend: backend.map(|backend| backend.text("kv-offload-backend")).transpose()?,
            dram_utilization: (block.optional("dram-utilization", share)?)
                .or(block.optional("cpu-offload-utilization", share)?),
            host_mib: block.optional("available-cpu-dram-mib", Node::count)?,
            gpus_per_node: block.optional("gpus-per-node", sizes::gpus)?,
            stated_budget_gb: (row.optional("total-cpu-dram-gb", Node::whole)?)
                .or(block.optional("total-cpu-dram-gb", Node::whole)?),
            recipe: row.optional("srt-recipe", Node::text)?,
            eval_recipe: row.optional("eval-srt-recipe", Node::text)?,
            settings: settings(row)?,
        })
    }

    pub fn drafts(&self) -> bool {
        self.spec_decoding != "none"
    }

    /// The entry's cluster, with what the scenario says of its nodes.
    pub fn cluster(&self, sweep: &Sweep) -> Option<Cluster> {
        sweep.cluster.clone().map(|cluster| Cluster {
            host_mib: self.host_mib.map_or(cluster.host_mib, u64::from),
            gpus_per_node: self.gpus_per_node.unwrap_or(cluster.gpus_per_node),
            ..cluster
        })
    }

    /// The first worker's share of a node's memory, in whole decimal GB.
    pub fn dram_share_gb(&self, sweep: &Sweep) -> Option<u64> {
        const PARTS: u128 = 1_000_000;
        let (cluster, shape) = self.cluster(sweep).zip(self.shapes.first())?;
        // The generator's arithmetic is decimal, so a float could round the other way.
        let utilization = (self.dram_utilization? * PARTS as f64).round() as u128;
        // The ceiling came in with `runners.yaml`'s figures.
        let mib = self.host_mib.map_or(cluster.host_mib.min(OFFLOAD_CEILING_MIB), u64::from);
        let bytes = u128::from(mib) << 20;
        let share = bytes * utilization * u128::from(shape.gpus().min(cluster.gpus_per_node));
        share.checked_div(PARTS * u128::from(cluster.gpus_per_node) * 1_000_000_000)?.try_into().ok()
    }

    pub fn dram_budget_gb(&self, sweep: &Sweep) -> Option<u64> {
        let budget = self.stated_budget_gb.map(u64::from).or_else(|| self.dram_share_gb(sweep));
        budget.filter(|_| self.kv_offloading != "none")
    }

    pub fn declared(&self, sweep: &Sweep) -> DeclaredRow {
        DeclaredRow {
            at: self.at.clone(),
            shapes: self.shapes.clone(),
            multinode: sweep.multinode,
            disagg: sweep.disagg,
            drafts: self.drafts(),
            offload: Some(self.kv_offloading.clone()).filter(|tier| tier != "none"),
            offload_backend: self.offload_backend.clone(),
            dram_budget_gb: self.dram_budget_gb(sweep),
            concs: self.concs.clone(),
        }
    }

    pub fn shape(&self, role: Role) -> Option<&Shape> {
        self.shapes.iter().find(|shape| shape.role == role)
    }

    pub fn states_gpus(&self) -> bool {
        self.shapes.iter().any(|shape| shape.stated_gpus.is_some())
    }
}

fn share(node: &Node, name: &str) -> Result<f64> {
    match node.number(name)? {
        share if share > 0.0 && share <= 1.0 => Ok(share),
        other => Err(Error::at(&node.at, format!("`{name}` must be above 0 and at most 1, not {other:?}"))),
    }
}

fn settings(row: &Node) -> Result<IndexMap<String, Word>> {
    let mut settings = IndexMap::new();
    for block in ["worker", "prefill", "decode"].iter().filter_map(|key| row.get(key)) {
        for item in block.optional("additional-settings", Node::list)?.unwrap_or_default() {
            if let Some((name, value)) = item.text("additional-settings")?.split_once('=') {
                settings.insert(name.into(), Word::new(value, &item.at));
            }
        }
    }
    Ok(settings)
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
        (Some(list), None, None) if list.len() > MAX_CONCURRENCIES => {
            &format!("`conc-list` has more than {MAX_CONCURRENCIES} items")
        }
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
