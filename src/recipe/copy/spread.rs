//! Turns a single-node entry into a multi-node one, where each row names one variant.

use indexmap::IndexMap;

use super::relocate::folder;
use super::variants::inline;
use super::{EntryCopy, names};
use crate::error::Result;
use crate::recipe::Point;
use crate::recipe::write::Addition;
use crate::source::File;
use crate::source::blocks::{self, Lines};
use crate::source::yaml::{self, Node};

/// What a single-node row says of its worker, and the value that a multi-node row must state in its absence.
const WORKER: [(&str, Option<&str>); 7] = [
    ("gpus-per-worker", None),
    ("tp", None),
    ("pp", None),
    ("dcp-size", None),
    ("pcp-size", None),
    ("ep", Some("1")),
    ("dp-attn", Some("false")),
];
/// What only a single-node variant may tell the benchmark client.
const LABELS: [&str; 5] = ["CONC", "KV_OFFLOADING", "SPEC_DECODING", "TOTAL_CPU_DRAM_GB", "IS_MULTINODE"];

impl EntryCopy {
    /// Scripts start one server on the node that runs them.
    pub fn can_spread(&self) -> bool {
        self.entry.contains("srt-recipe:")
    }

    /// `points` are all of the last reading, and none is a step of a zip block.
    pub fn spread(&mut self, checkout: &Addition, points: &[&Point]) -> Result<()> {
        let entry = yaml::parse(&File::new(&self.master, &self.entry))?.root.require(&self.key)?.clone();
        let dir = entry.optional("srt-recipe-dir", Node::text)?.map(|dir| multi_node_dir(&dir, points));
        let mut references = IndexMap::new();
        for (old, text) in std::mem::take(&mut self.files) {
            let moved = dir.as_ref().map(|dir| format!("{}/agg-variants.yaml", folder(checkout, true, dir)));
            let path = moved.map_or(old.clone(), |wanted| self.free_path(checkout, &wanted));
            let start = if dir.is_some() { names::parts(&path).0.into() } else { checkout.at_home("") };
            references.insert(old.clone(), path.strip_prefix(&start).unwrap_or(&path).to_owned());
            self.successors.push((old, path.clone()));
            self.files.insert(path, unlabelled(&text));
        }
        let counts_nodes = checkout.tree.read(&self.master).is_ok_and(|it| it.text.contains("num-nodes:"));
        let mut lines = Lines::new(&self.entry);
        for row in points.chunk_by(|a, b| a.at == b.at).rev() {
            let extent = lines.extent(row[0].at.line as usize - 1);
            let old = &lines.0[extent.clone()];
            let depth = " ".repeat(blocks::indent(&old[0]));
            let list = yaml::parse(&File::new(&self.master, old.join("\n")))?.root;
            let Some(node) = list.list("search-space")?.first() else { continue };
            let mut new: Vec<String> = old.iter().filter(|line| blocks::is_comment(line)).cloned().collect();
            for same in row.chunk_by(|a, b| a.id.recipe == b.id.recipe) {
                let (path, selector) = same[0].variant();
                let file = references.get(path).map_or(path, String::as_str);
                let recipe = selector.map_or(file.into(), |selector| format!("{file}:{selector}"));
                let concs: Vec<u32> = same.iter().filter_map(|point| point.id.conc).collect();
                for (index, field) in fields(node, &concs, &recipe, counts_nodes).iter().enumerate() {
                    new.push(format!("{depth}{} {field}", if index == 0 { '-' } else { ' ' }));
                }
            }
            lines.replace(extent, new);
        }
        self.entry = lines.text();
        self.set("multinode", "true");
        self.set("disagg", "false");
        if let Some(dir) = dir {
            self.set("srt-recipe-dir", &dir);
        }
        Ok(())
    }
}

/// `<prefix>/<engine>/<gpu>-<precision>/<workload>`.
fn multi_node_dir(dir: &str, points: &[&Point]) -> String {
    let lengths = points.first().and_then(|point| point.id.isl.zip(point.id.osl));
    let workload = lengths.map_or("agentx".into(), |(isl, osl)| format!("{}k{}k", isl / 1024, osl / 1024));
    let stack = dir.trim_end_matches(&format!("/{workload}"));
    format!("{}/{workload}", stack.trim_end_matches("-mtp"))
}

fn fields(row: &Node, concs: &[u32], recipe: &str, counts_nodes: bool) -> Vec<String> {
    let is_replaced = |key: &str| {
        key.starts_with("conc-") || key == "srt-recipe" || WORKER.iter().any(|(known, _)| *known == key)
    };
    let kept = row.as_map().into_iter().flatten().filter(|(key, _)| !is_replaced(key));
    let mut fields: Vec<String> =
        kept.map(|(key, entry)| format!("{key}: {}", inline(&entry.node))).collect();
    fields.extend([format!("conc-list: {concs:?}"), format!("srt-recipe: {recipe}")]);
    if counts_nodes {
        fields.push("num-nodes: 1".into());
    }
    let worker = WORKER.iter().filter_map(|(key, usual)| {
        Some(format!("{key}: {}", row.get(key).map(inline).or(usual.map(String::from))?))
    });
    fields.push(format!("worker: {{ num-worker: 1, {} }}", worker.collect::<Vec<_>>().join(", ")));
    fields
}

fn unlabelled(text: &str) -> String {
    let mut lines = Lines::new(text);
    let tops = lines.children(0..lines.0.len()).into_iter();
    let tops: Vec<String> = tops.filter_map(|index| Some(blocks::keyed(&lines.0[index])?.0.into())).collect();
    for label in LABELS {
        tops.iter().for_each(|top| lines.unset(&[top, "benchmark", "env", label]));
        lines.unset(&["benchmark", "env", label]);
    }
    lines.text()
}
