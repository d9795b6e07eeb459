//! A master entry, its scenarios, rows and workers. Keys without which no point can be read are left to the reader.

use super::audit::{Audit, Scope, is_on, items};
use crate::engine::Engine;
use crate::recipe::checkout::Checkout;
use crate::recipe::declared::Weight;
use crate::source::yaml::{Entry, Node};
use crate::wording::{clipped, first_few};

pub const RECIPE_FOLDER: &str = "srt-recipe-dir";
const GPUS: &str = "gpus-per-worker";
const TRANSFER: &str = "kv-p2p-transfer";
const BACKEND: &str = "kv-offload-backend";
const FIXED: &str = "fixed-seq-len";
const AGENTIC: &str = "agentic-coding";
const CLUSTER: &str = "cluster:";
const WORKERS: [&str; 3] = ["worker", "prefill", "decode"];

/// What decides the form of an entry's rows.
struct Form<'a> {
    entry: &'a Node,
    multinode: bool,
    disagg: bool,
    states_gpus: bool,
    node_gpus: Option<u32>,
}

fn blocks(entry: &Node) -> impl Iterator<Item = (&'static str, &Node)> {
    let scenarios = entry.get("scenarios").into_iter();
    let of_kind = |(all, kind)| items(all, kind).iter().map(move |block| (kind, block));
    scenarios.flat_map(|all| [(all, FIXED), (all, AGENTIC)]).flat_map(of_kind)
}

pub fn states_gpus(entry: &Node) -> bool {
    let states =
        |row: &Node| row.get(GPUS).is_some() || WORKERS.iter().any(|key| row.find(&[key, GPUS]).is_some());
    blocks(entry).flat_map(|(_, block)| items(block, "search-space")).any(states)
}

fn count(block: &Node, key: &str) -> Option<u32> {
    block.get(key)?.count(key).ok()
}

/// Gives whether the entry is sound enough for its recipes to be judged.
pub fn audit(audit: &mut Audit, checkout: &Checkout, listed: &Entry, master_states_gpus: bool) -> bool {
    let entry = &listed.node;
    let message = format!("the entry is in an earlier form, without `{RECIPE_FOLDER}`, and is not validated");
    let fix = "write it like the other entries";
    if let Some(breach) = audit.demand(entry.get(RECIPE_FOLDER).is_some(), &listed.key_at, &message, fix) {
        breach.weight = Weight::Remark;
        return false;
    }
    let (multinode, disagg) = (is_on(entry, "multinode"), is_on(entry, "disagg"));
    let optional = format!("model framework runner scenarios disagg router {RECIPE_FOLDER} {TRANSFER}");
    audit.keys("the entry", entry, "image model-prefix precision multinode", &optional);
    if entry.get("multinode").is_none() {
        return false;
    }
    for (key, is_set) in [("disagg", disagg), (TRANSFER, entry.get(TRANSFER).is_some())] {
        let Some(value) = entry.get(key).filter(|_| is_set) else { continue };
        let message = format!("`{key}` needs `multinode: true`");
        if audit.demand(multinode, &value.at, &message, "set `multinode`, or remove this line").is_some() {
            return false;
        }
    }
    if let Some(model) = entry.get("model") {
        let holds = model.to_text().split('/').map(str::is_empty).eq([false, false]);
        audit.demand(holds, &model.at, "`model` is not a Hugging Face id", "write it as `org/name`");
    }
    router(audit, entry);
    if let Some(scenarios) = entry.get("scenarios") {
        audit.keys("`scenarios`", scenarios, "", &format!("{FIXED} {AGENTIC} video-generation"));
    }
    let node_gpus = entry.get("runner").and_then(|label| runner(audit, checkout, entry, label));
    let states_gpus = master_states_gpus || states_gpus(entry);
    let form = Form { entry, multinode, disagg, states_gpus, node_gpus };
    for (kind, block) in blocks(entry) {
        audit.scope = Scope::Entry;
        let optional = match (kind, multinode, states_gpus) {
            (FIXED, true, _) => "search-space isl osl require-power",
            (FIXED, false, _) => "search-space isl osl",
            (_, _, true) => "search-space",
            (_, _, false) => "search-space dram-utilization",
        };
        audit.keys(&format!("a block of `{kind}`"), block, "", optional);
        for row in items(block, "search-space") {
            audit.scope = Scope::Row(row.at.clone());
            form.row_keys(audit, row, kind == AGENTIC);
            form.row_values(audit, row);
        }
    }
    true
}

fn router(audit: &mut Audit, owner: &Node) {
    if let Some(router) = owner.get("router") {
        let fix = "write `{name: ..., version: ...}`";
        audit.demand(router.as_map().is_some(), &router.at, "`router` is not a mapping", fix);
        audit.keys("`router`", router, "name version", "");
    }
}

/// Gives the GPUs of one of its nodes.
fn runner(audit: &mut Audit, checkout: &Checkout, entry: &Node, runner: &Node) -> Option<u32> {
    let label = runner.as_str()?;
    let gpu = label.trim_start_matches(CLUSTER).split('-').next().unwrap_or_default();
    let clusters = || checkout.clusters.labels().filter_map(|label| label.strip_prefix(CLUSTER));
    let has_gpu = clusters().any(|name| name.starts_with(gpu));
    let offered = clusters().filter(|name| !has_gpu || name.starts_with(gpu));
    let fix = format!("write one of {}", first_few(offered.map(|name| format!("{CLUSTER}{name}")), ", "));
    let is_listed = checkout.clusters.labels().any(|known| known == label);
    let message = format!("runners.yaml has no label `{}`", clipped(label, 60));
    audit.demand(is_listed, &runner.at, &message, &fix);
    if is_listed && entry.find(&["scenarios", AGENTIC]).is_some() {
        audit.demand(
            label.starts_with(CLUSTER),
            &runner.at,
            "an agentic entry needs a `cluster:` label",
            &fix,
        );
    }
    Some(checkout.clusters.find(label).ok()??.gpus_per_node)
}

impl Form<'_> {
    fn roles(&self) -> &'static [&'static str] {
        match (self.multinode, self.disagg) {
            (false, _) => &[],
            (true, false) => &["worker"],
            (true, true) => &["prefill", "decode"],
        }
    }

    fn row_keys(&self, audit: &mut Audit, row: &Node, is_agentic: bool) {
        const LAYOUT: &str = "tp ep dp-attn pp dcp-size pcp-size";
        let gpus = if self.states_gpus { GPUS } else { "" };
        let mut required = [&["srt-recipe"], self.roles()].concat();
        let mut optional = vec!["conc-list conc-start conc-end spec-decoding router cpu-power"];
        if is_agentic {
            optional.extend(["require-power kv-offloading", BACKEND]);
        }
        if self.multinode {
            optional.extend(["power eval-srt-recipe", TRANSFER, if self.disagg { "" } else { "num-nodes" }]);
        } else {
            required.extend([gpus, if is_agentic { "kv-offloading" } else { "" }]);
            optional.push(LAYOUT);
        }
        let what = match self.roles() {
            [] => "a single-node row",
            [_] => "an aggregated multi-node row",
            _ => "a disaggregated row",
        };
        audit.keys(what, row, &required.join(" "), &optional.join(" "));
        for role in self.roles() {
            let Some(worker) = row.get(role) else { continue };
            let required = format!("{gpus} ep dp-attn {}", if self.disagg { "num-worker" } else { "" });
            let dwdp = if *role == "prefill" { "dwdp-size" } else { "" };
            let optional = format!("{LAYOUT} num-worker hardware additional-settings {dwdp}");
            audit.keys(&format!("`{role}`"), worker, &required, &optional);
            self.worker(audit, worker);
        }
        if !self.multinode {
            self.worker(audit, row);
        }
    }

    fn row_values(&self, audit: &mut Audit, row: &Node) {
        audit.one_of("spec-decoding", row.get("spec-decoding"), &["none", "mtp", "draft_model"]);
        audit.one_of("kv-offloading", row.get("kv-offloading"), &["none", "dram"]);
        let offloads = row.get("kv-offloading").is_some_and(|tier| tier.to_text() != "none");
        if let Some(backend) = row.get(BACKEND) {
            let message = format!("`{BACKEND}` is set on a row that does not offload");
            audit.demand(offloads, &backend.at, &message, "remove it, or write `kv-offloading: dram`");
            let message = format!("`{BACKEND}` is not a mapping");
            audit.demand(backend.as_map().is_some(), &backend.at, &message, "write `{name: ...}`");
            audit.keys(&format!("`{BACKEND}`"), backend, "name", "version");
        }
        if offloads {
            let fix = format!("add `{BACKEND}: {{name: ...}}`");
            audit.demand(row.get(BACKEND).is_some(), &row.at, "a row that offloads names no back end", &fix);
        }
        router(audit, row);
        for key in ["router", TRANSFER] {
            let Some(value) = row.get(key) else { continue };
            let message = format!("`{key}` is set on both the entry and the row");
            audit.demand(self.entry.get(key).is_none(), &value.at, &message, "keep one of the two");
        }
        if self.disagg {
            let holds = row.get(TRANSFER).or(self.entry.get(TRANSFER)).is_some();
            let message = format!("a disaggregated row has no `{TRANSFER}`");
            audit.demand(holds, &row.at, &message, "add it to the entry, or to every row");
        }
    }

    fn worker(&self, audit: &mut Audit, worker: &Node) {
        for setting in items(worker, "additional-settings") {
            let holds = !setting.to_text().starts_with("CONFIG_FILE=");
            audit.demand(holds, &setting.at, "`CONFIG_FILE` is refused", "name the recipe with `srt-recipe`");
        }
        let Some(tp) = count(worker, "tp") else { return };
        if let Some(dcp) = count(worker, "dcp-size") {
            let fix = format!("write a divisor of {tp}");
            audit.demand(tp.is_multiple_of(dcp), &worker.at, "`dcp-size` does not divide `tp`", &fix);
        }
        if !self.multinode {
            let holds = ["pp", "pcp-size"].iter().all(|key| count(worker, key).unwrap_or(1) == 1);
            let message = "a single-node row cannot use `pp` or `pcp-size`";
            audit.demand(holds, &worker.at, message, "move it to a multi-node entry");
        }
        let (Some(node), gpus) = (self.node_gpus, count(worker, GPUS).unwrap_or(tp)) else { return };
        let engine = self.entry.get("framework").and_then(|name| Engine::from_framework(&name.to_text()));
        let (holds, message, fix) = if !self.multinode {
            (false, "a single-node worker is larger than a node", "move it to a multi-node entry".into())
        } else if engine.is_some_and(|engine| engine.demands().is_confined) {
            (false, "this engine's worker must fit one node", format!("give it at most {node} GPUs"))
        } else {
            let fix = format!("give it a multiple of {node} GPUs");
            (gpus.is_multiple_of(node), "a worker that spans nodes must take whole nodes", fix)
        };
        if let Some(breach) = audit.demand(holds || gpus <= node, &worker.at, message, &fix) {
            breach.message += &format!(": it has {gpus} GPUs, and a node has {node}");
        }
    }
}
