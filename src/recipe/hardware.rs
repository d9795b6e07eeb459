//! A checkout's clusters, and the lines of a sweep that describe its hardware.

use super::checkout::Checkout;
use super::{Point, Target, srt};
use crate::catalog::{Catalog, Cluster};
use crate::deployment::Role;
use crate::error::Result;
use crate::source::Span;
use crate::source::yaml::{self, Node};

/// A key, its value, and the line that holds that.
pub struct Line {
    pub key: String,
    pub value: String,
    pub at: Span,
}

impl Target {
    /// The checkout's record of a cluster, else the catalog's, and the runner label that the checkout has for it.
    pub fn cluster(&self, name: &str, catalog: &Catalog) -> Result<(Cluster, Option<String>)> {
        let (tree, _) = self.masters()?;
        let checkout = Checkout::open(&tree, None, catalog);
        let found = checkout.runners_fault.map_or_else(|| checkout.clusters.find(name), Err)?;
        // A misspelt name would otherwise get its GPU's usual cluster.
        let bare = name.rsplit(':').next().unwrap_or(name);
        let cluster = found
            .filter(|cluster| cluster.name == bare || cluster.gpu == bare)
            .ok_or_else(|| catalog.unknown_cluster(name))?;
        let labels = [format!("cluster:{}", cluster.name), cluster.name.clone(), cluster.gpu.clone()];
        let label = labels.into_iter().find(|label| checkout.clusters.machines(label).next().is_some());
        Ok((cluster, label))
    }
}

fn line(map: &Node, key: &str) -> Option<Line> {
    let node = map.get(key)?;
    Some(Line { key: key.into(), value: node.to_text(), at: node.at.clone() })
}

/// The mapping that starts on a line and has this key.
fn mapping_at<'a>(node: &'a Node, at: &Span, key: &str) -> Option<&'a Node> {
    if node.at == *at && node.get(key).is_some() {
        return Some(node);
    }
    let values = node.as_map().into_iter().flat_map(|map| map.values().map(|entry| &entry.node));
    values.chain(node.as_list().into_iter().flatten()).find_map(|child| mapping_at(child, at, key))
}

impl Point {
    /// The path of its recipe, and the variant with any index.
    pub fn variant(&self) -> (&str, Option<&str>) {
        srt::split_selector(self.id.recipe.as_deref().unwrap_or_default())
    }

    /// A key of its row, or of the row's block for a role.
    pub fn in_row(&self, role: Option<Role>, key: &str) -> Option<Line> {
        let shapes = &self.declared.row.as_ref()?.shapes;
        // Older rows describe aggregated workers as `prefill`.
        let shape = |role: Role| shapes.iter().find(|shape| shape.role == role).or(shapes.first());
        let at = role.and_then(shape).map_or(&self.at, |shape| &shape.at);
        line(mapping_at(&yaml::parse(&at.file).ok()?.root, at, key)?, key)
    }

    /// The first of these keys that its variant, else the base, else the plain recipe has. None for a script.
    pub fn in_recipe(&self, keys: &[(&[&str], &str)]) -> Option<Line> {
        let (path, selector) = self.variant();
        let mut files = self.started().map(|pool| &pool.launch.at.file);
        let root = yaml::parse(files.find(|file| file.path == path && !path.ends_with(".sh"))?).ok()?.root;
        let variant = selector.and_then(|selector| root.get(selector.split('[').next()?));
        let mut blocks = [variant, root.get("base"), Some(&root)].into_iter().flatten();
        blocks.find_map(|block| keys.iter().find_map(|(parents, key)| line(block.find(parents)?, key)))
    }

    /// Where the recipe states the GPUs of each of a role's workers.
    pub fn worker_gpus(&self, role: Role) -> Option<Line> {
        let older = format!("gpus_per_{}", role.name());
        self.in_recipe(&[(&["roles", role.name()], "gpus"), (&["resources"], &older)])
    }

    /// Where the recipe states a role's nodes. Any value but a count above zero shares another role's.
    pub fn nodes(&self, role: Role) -> Option<Line> {
        let older = format!("{}_nodes", role.name());
        self.in_recipe(&[(&["roles", role.name()], "nodes"), (&["resources"], &older)])
    }

    /// Where the recipe asks the scheduler for CPUs.
    pub fn cpus(&self) -> Option<Line> {
        self.in_recipe(&[(&["sbatch_directives"], "cpus-per-task")])
    }
}
