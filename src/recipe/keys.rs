//! Keys of master configs and recipes that are nearly, but not quite, ones that are read.
//!
//! Other unknown keys are passed over, since both schemas keep growing.

use std::sync::{Arc, LazyLock};

use foldhash::HashSet;

use crate::error::near_miss;
use crate::source::yaml::{self, Node};
use crate::source::{File, Span};

/// Keys that hold more keys of these lists.
const BLOCKS: &str = "scenarios fixed-seq-len agentic-coding seq-len-configs search-space worker prefill decode agg \
    roles resources base";
const VALUES: &str = "image model model-prefix precision framework runner multinode disagg srt-recipe-dir router \
    kv-p2p-transfer require-power srt-recipe eval-srt-recipe conc-list conc-start conc-end spec-decoding \
    kv-offloading kv-offload-backend dram-utilization gpus-per-worker num-worker num-nodes dp-attn dcp-size pcp-size \
    dwdp-size additional-settings hardware power cpu-power engine backend frontend benchmark services args nodes \
    workers gpus gpu_type gpus_per_node spread_workers schema identity environment name";

pub struct Misspelt {
    pub key: String,
    pub right: &'static str,
    pub at: Span,
    /// The top-level key that it stands under.
    pub owner: String,
}

pub(super) fn right_spelling(key: &str) -> Option<&'static str> {
    static KNOWN: LazyLock<Vec<&str>> =
        LazyLock::new(|| BLOCKS.split(' ').chain(VALUES.split(' ')).collect());
    if KNOWN.contains(&key) { None } else { near_miss(key, KNOWN.iter().copied()) }
}

pub fn misspelt(file: &Arc<File>) -> Vec<Misspelt> {
    // Most files have no suspect at all, and need not be parsed again.
    let before_colons = file.text.split(':').filter_map(|text| text.rsplit([' ', '\n', '{', ',']).next());
    if before_colons.collect::<HashSet<_>>().into_iter().all(|word| right_spelling(word).is_none()) {
        return Vec::new();
    }
    let mut found = Vec::new();
    let Ok(document) = yaml::parse(file) else { return found };
    for (owner, entry) in document.root.as_map().into_iter().flatten() {
        let is_entry = entry.node.get("runner").is_some() || owner.contains("override");
        if is_entry || BLOCKS.split(' ').any(|block| block == owner) {
            walk(&entry.node, owner, &mut found);
        }
    }
    found
}

fn walk(node: &Node, owner: &str, found: &mut Vec<Misspelt>) {
    node.as_list().into_iter().flatten().for_each(|item| walk(item, owner, found));
    for (key, entry) in node.as_map().into_iter().flatten() {
        if BLOCKS.split(' ').any(|block| block == key) {
            walk(&entry.node, owner, found);
        } else if let Some(right) = right_spelling(key) {
            found.push(Misspelt { key: key.clone(), right, at: entry.key_at.clone(), owner: owner.into() });
        }
    }
}
