//! The form of a master config's entries. The schema keeps changing, so it is read from those that are there.

use serde_json::Value;

use super::Addition;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::source::yaml::Node;

pub struct Dialect {
    /// Rows state `gpus-per-worker`. Before that, a scenario stated `dram-utilization`.
    pub states_gpus: bool,
    /// Aggregated multi-node rows state `num-nodes`.
    pub states_nodes: bool,
    pub states_transfer: bool,
    /// Entries state `srt-recipe-dir`. Before that, a row gave its recipe's whole path.
    pub states_folder: bool,
    /// A key names its draft method. Before that, every draft was `mtp`.
    pub names_methods: bool,
    /// The `framework` and `router` of each entry with separate pools.
    disaggregated: Vec<(String, Option<Value>)>,
}

impl Dialect {
    /// That of InferenceX's newest master config.
    pub fn today() -> Self {
        Self {
            states_gpus: true,
            states_nodes: false,
            states_transfer: true,
            states_folder: true,
            names_methods: true,
            disaggregated: Vec::new(),
        }
    }

    /// A master config with no entries takes the form of the checkout's others.
    pub fn of(checkout: &Addition, master: &str) -> Result<Self> {
        let all = checkout.entries()?;
        let own: Vec<_> = all.iter().filter(|it| it.node.at.file.path == master).collect();
        let own = if own.is_empty() { all.iter().collect() } else { own };
        if own.is_empty() {
            return Ok(Self::today());
        }
        let states = |key| own.iter().any(|entry| holds(&entry.node, key));
        if !states("srt-recipe") {
            return Err(Error::new(format!(
                "no row of `{master}` names an `srt-recipe`, and a new sweep is written only as one; \
                 `--format commands` prints its launches for a script"
            )));
        }
        let split =
            own.iter().filter(|entry| entry.node.get("disagg").is_some_and(|it| it.to_text() == "true"));
        let disaggregated: Vec<_> = split
            .filter_map(|entry| {
                Some((entry.text("framework")?.to_owned(), entry.node.get("router").map(Node::to_json)))
            })
            .collect();
        let is_other_method = |word: &str| ["dspark", "dflash", "eagle3"].contains(&word);
        let words = || all.iter().flat_map(|entry| entry.key.split('-'));
        Ok(Self {
            states_gpus: states("gpus-per-worker"),
            states_nodes: states("num-nodes"),
            states_transfer: states("kv-p2p-transfer") || disaggregated.is_empty(),
            states_folder: states("srt-recipe-dir"),
            names_methods: words().any(is_other_method) || words().all(|word| word != "mtp"),
            disaggregated,
        })
    }

    /// The `framework` and `router` of separate pools: as the last such entry of the engine has them, else Dynamo.
    pub fn disaggregation(&self, engine: Engine) -> (String, Option<Value>) {
        let known = [format!("dynamo-{}", engine.framework()), format!("{}-disagg", engine.framework())];
        let last = self.disaggregated.iter().rfind(|(framework, _)| known.contains(framework));
        last.cloned().unwrap_or_else(|| (known[0].clone(), None))
    }
}

fn holds(node: &Node, key: &str) -> bool {
    let values = node.as_map().into_iter().flat_map(|map| map.values().map(|entry| &entry.node));
    node.get(key).is_some()
        || values.chain(node.as_list().into_iter().flatten()).any(|child| holds(child, key))
}
