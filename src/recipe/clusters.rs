//! The cluster behind a runner label: the checkout's `runners.yaml`, else the catalog.

use std::collections::HashSet;
use std::sync::Arc;

use super::master::Sweep;
use super::sizes;
use crate::catalog::{Catalog, Cluster};
use crate::error::Result;
use crate::source::yaml::{Document, Node};

const LABEL_PREFIX: &str = "cluster:";

pub struct Clusters<'a> {
    runners: Option<Arc<Document>>,
    pub catalog: &'a Catalog,
}

impl<'a> Clusters<'a> {
    pub fn new(runners: Option<Arc<Document>>, catalog: &'a Catalog) -> Self {
        Self { runners, catalog }
    }

    pub fn find(&self, label: &str) -> Result<Option<Cluster>> {
        let Some((name, record)) = self.record(label) else {
            return Ok(self.known(label).cloned());
        };
        record.map(name)?;
        let known = self.catalog.cluster_for(name);
        let gpus_per_node = record.optional("gpus-per-node", sizes::gpus)?.or(known.map(|c| c.gpus_per_node));
        let host_mib = record.optional("available-cpu-dram-mib", Node::count)?.map(u64::from);
        let gpu = self.catalog.gpu(name).or_else(|_| self.catalog.gpu(label));
        let gpu = gpu.map_or_else(|_| name.to_owned(), |gpu| gpu.name.clone());
        let facts = gpus_per_node.zip(host_mib.or(known.map(|cluster| cluster.host_mib)));
        Ok(facts.map(|(gpus_per_node, host_mib)| Cluster { name: name.into(), gpu, gpus_per_node, host_mib }))
    }

    /// The user's own facts about an entry's machines. The launcher does not know them, so no budget follows them.
    pub fn stated(&self, sweep: &Sweep) -> Option<Cluster> {
        let names =
            [Some(cluster_name(&sweep.runner)), sweep.cluster.as_ref().map(|found| found.name.as_str())];
        let named = |name| self.catalog.stated_clusters.iter().find(|cluster| cluster.name == name);
        names.into_iter().flatten().find_map(named).cloned()
    }

    /// The keys of `labels`, which earlier checkouts do not have.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let labels = self.runners.as_ref().and_then(|runners| runners.root.get("labels")?.as_map());
        labels.into_iter().flatten().map(|(label, _)| label.as_str())
    }

    /// The machines that a label lists. Before `labels`, they were at the top of the file.
    pub fn machines<'s>(&'s self, label: &str) -> impl Iterator<Item = &'s str> + use<'s> {
        let root = self.runners.as_ref().map(|runners| &runners.root);
        let listed = root.and_then(|root| root.get("labels").unwrap_or(root).get(label)?.as_list());
        listed.into_iter().flatten().filter_map(Node::as_str)
    }

    /// The catalog's cluster that the label or one of its machines is named after, else the GPU's usual one.
    fn known(&self, label: &str) -> Option<&Cluster> {
        let named = |name: &str| self.catalog.clusters.iter().find(|cluster| name.starts_with(&cluster.name));
        let mut names = [cluster_name(label)].into_iter().chain(self.machines(label));
        names.find_map(named).or_else(|| self.catalog.cluster_for(label))
    }

    /// A label names a cluster, or lists machines that a cluster's own label lists too.
    fn record(&self, label: &str) -> Option<(&str, &Node)> {
        let root = &self.runners.as_ref()?.root;
        let machines = |label: &str| self.machines(label);
        let records = root.get("clusters").or(root.get("hardware"))?.as_map()?;
        let mut records = records.iter().map(|(key, entry)| (cluster_name(key), &entry.node));
        let wanted: HashSet<&str> = machines(label).chain([label]).collect();
        let named = records.clone().find(|(name, _)| *name == cluster_name(label));
        named.or_else(|| {
            records.find(|(name, _)| machines(&format!("{LABEL_PREFIX}{name}")).any(|id| wanted.contains(id)))
        })
    }
}

fn cluster_name(label: &str) -> &str {
    label.strip_prefix(LABEL_PREFIX).unwrap_or(label)
}
