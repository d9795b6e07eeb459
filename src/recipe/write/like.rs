//! A new entry and its recipes, made of a merged entry's own: the same `base`, and an override for each new point.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::like_text::Printer;
use super::like_tree::{self as tree, fresh, list, remove, set, update, words};
use super::yaml::comment;
use super::{Addition, grouped};
use crate::catalog::Cluster;
use crate::deployment::{Edit, Role, nodes_needed};
use crate::error::{Error, Result};
use crate::recipe::budget::Budget;
use crate::recipe::{Point, Shape, srt};
use crate::source::yaml::{self, Entry, Map, Node, Value};
use crate::source::{Span, Tree};

/// What sets a new key or file name apart from the one that it was made of.
const MARK: &str = "-planned";
const RECIPE_DIR: &str = "srt-recipe-dir";
const RECIPE: &str = "srt-recipe";
const WORKER_GPUS: &str = "gpus-per-worker";
/// The launcher takes these from the entry, and refuses a recipe that sets them.
const BOUND: [&[&str]; 4] = [
    &["model"],
    &["identity", "model", "repo"],
    &["identity", "container", "image"],
    &["benchmark", "concurrencies"],
];

/// One point of the new entry.
pub struct Derived<'a> {
    /// The merged point whose row and variant it starts from.
    pub from: &'a Point,
    pub conc: u32,
    pub edits: Vec<(Role, Edit)>,
    /// For each role: how many workers, and the GPUs of each.
    pub sizes: Vec<(Role, u32, u32)>,
    /// Written above its variant.
    pub comment: String,
}

/// What the new entry has in place of the merged one's. The default changes nothing.
#[derive(Default)]
pub struct Setting {
    /// Keys of the entry itself.
    pub fields: Vec<(&'static str, String)>,
    /// Parts of its key and its folder, as they were and as they become.
    pub renames: Vec<(String, String)>,
    pub cluster: Option<Cluster>,
    pub lengths: Option<(u32, u32)>,
    /// Another master config, and whether its rows state their workers' GPUs.
    pub master: Option<(String, bool)>,
    /// Written at the top of each recipe.
    pub heading: String,
}

/// A point, with its parts of the new files.
struct Part {
    /// Among the points that were given.
    index: usize,
    conc: u32,
    scenario: String,
    block: Node,
    row: Node,
    /// The merged recipe's path, and the lengths that it is run with.
    source: (String, Option<u32>, Option<u32>),
    root: Node,
    recipe: Node,
    /// Where the merged variant starts.
    variant_at: Option<Span>,
    topology: String,
    is_selected: bool,
    /// Whether the merged row has one load, so that each new load gets a row too.
    is_alone: bool,
}

/// Whether a point's entry is one that can be copied: its rows name recipes in a folder of its own.
pub fn can_copy(point: &Point) -> bool {
    let names_recipe = point.id.layout.as_ref().is_some_and(|row| row.get(RECIPE).is_some());
    names_recipe && point.at.file.text.contains(RECIPE_DIR) && point.started().next().is_some()
}

/// Adds the entry and its recipes. Gives the indices of `points` in the order in which they will be read.
pub fn add(addition: &mut Addition, points: &[Derived], setting: &Setting) -> Result<Vec<usize>> {
    let first = points.first().ok_or_else(|| Error::new("the sweep has no points to write"))?.from;
    let old_key = first.id.config.as_deref().unwrap_or_default();
    let merged = yaml::parse(&first.at.file)?.root.require(old_key)?.clone();
    let key = free_name(&setting.renamed(old_key), |key| addition.free_key(key));
    let dir = setting.renamed(&merged.required(RECIPE_DIR, Node::text)?);
    let is_multinode = merged.optional("multinode", Node::switch)?.unwrap_or(false);
    let kind = if is_multinode { "multi_node" } else { "single_node" };
    let folder = Tree::join(&addition.at_home(&format!("benchmarks/{kind}/srt-slurm-recipes")), &dir)?;

    let parts = points.iter().enumerate().map(|(index, point)| Part::new(index, point, &merged, setting));
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    if parts.iter().any(|part| part.offload() != parts[0].offload()) && !is_multinode {
        parts.iter_mut().for_each(Part::label_offload);
    }
    let mut named = Vec::new();
    for ((path, ..), mut parts) in grouped(parts, |part| part.source.clone()) {
        let stem = path.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map_or("recipe", |it| it.0);
        let name = free_name(stem, |stem| {
            let free = addition.free_recipe_path(&format!("{folder}/{stem}.yaml"));
            free.rsplit('/').next().unwrap_or(stem).trim_end_matches(".yaml").into()
        }) + ".yaml";
        let text = recipe_text(&mut parts, points, &key, &name, &merged, setting)?;
        addition.add_file(&format!("{folder}/{name}"), &text)?;
        named.extend(parts);
    }
    named.sort_by_key(|part| (part.block.at.line, part.row.at.line, part.conc));

    let (scenarios, order) = scenarios(named);
    let mut entry = merged;
    setting.fields.iter().for_each(|(field, value)| set(&mut entry, &[*field], words(value)));
    set(&mut entry, &[RECIPE_DIR], words(&dir));
    set(&mut entry, &["scenarios"], scenarios);
    let text = Printer::default().entry(&key, &fresh(entry.value), 0);
    let master = setting.master.as_ref().map_or(&first.at.file.path, |(path, _)| path);
    addition.add_entry(master, &key, &(comment(&setting.heading) + &text))?;
    Ok(order)
}

/// `wanted` if it is free, else a marked name that is.
fn free_name(wanted: &str, free: impl Fn(&str) -> String) -> String {
    let bare = wanted.split(MARK).next().unwrap_or(wanted);
    if free(bare) == bare { bare.into() } else { free(&format!("{bare}{MARK}")) }
}

impl Setting {
    fn renamed(&self, name: &str) -> String {
        let swap = |name: String, (old, new): &(String, String)| {
            let parts = name.split_inclusive(['-', '/']).map(|part| {
                if part.trim_end_matches(['-', '/']) == old {
                    part.replacen(old, new, 1)
                } else {
                    part.into()
                }
            });
            parts.collect()
        };
        self.renames.iter().fold(name.into(), swap)
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(field, _)| *field == name).map(|(_, value)| value.as_str())
    }

    /// What `base` and every variant get alike.
    fn adapt(&self, recipe: &mut Node, merged: &Node) {
        BOUND.iter().for_each(|path| remove(recipe, path));
        if let Some(cluster) = &self.cluster {
            update(recipe, &["resources", "gpu_type"], words(&cluster.gpu));
            update(recipe, &["resources", "gpus_per_node"], Value::Int(cluster.gpus_per_node.into()));
        }
        if self.field("image").is_some() {
            remove(recipe, &["identity", "frameworks"]);
        }
        if let Some((old, new)) = merged.get("model").and_then(Node::as_str).zip(self.field("model")) {
            *recipe = tree::rename(recipe, old, new);
            remove(recipe, &["identity", "model", "revision"]);
        }
    }
}

impl Part {
    fn new(index: usize, point: &Derived, merged: &Node, setting: &Setting) -> Result<Self> {
        let from = point.from;
        let unread = || Error::at(&from.at, "this row's recipe cannot be copied");
        let (scenario, block, row) = row_of(merged, from).ok_or_else(unread)?;
        let (path, selector) = srt::split_selector(from.id.recipe.as_deref().unwrap_or_default());
        let root =
            yaml::parse(from.files().into_iter().find(|file| file.path == path).ok_or_else(unread)?)?.root;
        let recipe =
            srt::select(&root, selector, &mut Budget::default().meter())?.pop().ok_or_else(unread)?;
        let variant = selector.and_then(|name| root.as_map()?.get(name.split('[').next()?));
        let declared = from.declared.row.as_ref().ok_or_else(unread)?;
        let mut part = Self {
            index,
            conc: point.conc,
            scenario: scenario.into(),
            block: block.clone(),
            row: row.clone(),
            source: (path.into(), from.id.isl, from.id.osl),
            recipe: recipe.recipe,
            variant_at: variant.map(|entry| entry.key_at.clone()),
            root: root.clone(),
            topology: String::new(),
            is_alone: declared.concs.len() == 1,
            is_selected: declared.multinode || row.required(RECIPE, Node::text)?.contains(':'),
        };
        setting.adapt(&mut part.recipe, merged);
        point.edits.iter().try_for_each(|(role, edit)| tree::apply(&mut part.recipe, *role, edit))?;
        let mut counts = String::new();
        for shape in &declared.shapes {
            let size = point.sizes.iter().find(|(role, ..)| *role == shape.role);
            let (_, workers, gpus) = size.copied().unwrap_or((shape.role, shape.workers, shape.gpus()));
            part.resize(shape, workers, gpus, from, setting);
            if shape.role != Role::Aggregated {
                counts += &format!("{workers}{}", if shape.role == Role::Prefill { "p" } else { "d_" });
            }
            let split = if shape.ep > 1 { "tep" } else { "tp" };
            part.topology = format!("{counts}{}{gpus}", if shape.dp_attention { "dep" } else { split });
        }
        if !declared.multinode && declared.offload.is_some() {
            part.topology += "_dram";
        }
        let label = ["benchmark", "env", "CONC"];
        if !part.is_selected || part.recipe.find(&label).is_some() {
            set(&mut part.recipe, &label, words(&point.conc.to_string()));
        }
        if let Some((isl, osl)) = setting.lengths {
            set(&mut part.block, &["isl"], Value::Int(isl.into()));
            set(&mut part.block, &["osl"], Value::Int(osl.into()));
        }
        Ok(part)
    }

    /// Keeps a role's counts in the row and in the recipe in step with its workers.
    fn resize(&mut self, shape: &Shape, workers: u32, gpus: u32, from: &Point, setting: &Setting) {
        let role = shape.role.name();
        let name = if shape.role == Role::Aggregated { "worker" } else { role };
        let is_multinode = self.row.get(name).is_some();
        let in_row = |key| if is_multinode { vec![name, key] } else { vec![key] };
        let count = |count: u32| Value::Int(count.into());
        // With one GPU, `ep` is 1 whether or not experts are to be spread.
        for key in ["tp", "ep", WORKER_GPUS].into_iter().filter(|key| *key != "ep" || shape.ep > 1) {
            if self.row.find(&in_row(key)).is_some_and(|old| old.whole(key).ok() == Some(shape.gpus())) {
                set(&mut self.row, &in_row(key), count(gpus));
            }
        }
        update(&mut self.row, &in_row("num-worker"), count(workers));
        let mut states_gpus = shape.stated_gpus.is_some();
        if let Some((_, states)) = setting.master {
            states_gpus = states;
            remove(&mut self.row, &["cpu-power"]);
            if states {
                set(&mut self.row, &in_row(WORKER_GPUS), count(gpus));
                remove(&mut self.block, &["dram-utilization"]);
            } else {
                remove(&mut self.row, &in_row(WORKER_GPUS));
            }
            if !states && self.offload().is_some_and(|tier| tier != "none") {
                set(&mut self.block, &["dram-utilization"], Value::Float(1.0));
            }
        }
        if (workers, gpus) == (shape.workers, shape.gpus()) && setting.cluster.is_none() {
            return;
        }
        remove(&mut self.row, &["eval-srt-recipe"]);
        let state = if states_gpus || !is_multinode { update } else { set };
        state(&mut self.recipe, &["roles", role, "workers"], count(workers));
        state(&mut self.recipe, &["roles", role, "gpus"], count(gpus));
        let nodes = ["roles", role, "nodes"];
        if let Some(cluster) = setting.cluster.as_ref().or(from.cluster.as_ref())
            && self.recipe.find(&nodes).is_some_and(|old| old.count("nodes").is_ok())
        {
            let needed =
                nodes_needed(workers, gpus, cluster.gpus_per_node, from.declared.recipe.spreads_workers);
            set(&mut self.recipe, &nodes, Value::Int(needed as i64));
        }
    }

    fn offload(&self) -> Option<String> {
        self.row.get("kv-offloading").map(Node::to_text)
    }

    /// So that a load with offload and the same load without each match one variant.
    fn label_offload(&mut self) {
        if let Some(tier) = self.offload() {
            set(&mut self.recipe, &["benchmark", "env", "KV_OFFLOADING"], words(&tier));
        }
    }

    /// The row without its loads.
    fn shape(&self) -> String {
        let fields = self.row.as_map().into_iter().flatten().filter(|(key, _)| !key.starts_with("conc-"));
        fields.map(|(key, entry)| format!("{key}={};", entry.node.to_text())).collect()
    }
}

/// A point's scenario, the block of it, and the row.
fn row_of<'a>(entry: &'a Node, point: &Point) -> Option<(&'a str, &'a Node, &'a Node)> {
    let layout = point.id.layout.as_ref()?.as_object()?;
    let is_it = |row: &&Node| {
        row.at == point.at
            && layout.iter().all(|(key, it)| row.get(key).is_none_or(|own| own.to_json() == *it))
    };
    entry.get("scenarios")?.as_map()?.iter().find_map(|(name, blocks)| {
        blocks.node.as_list()?.iter().find_map(|block| {
            Some((name.as_str(), block, block.get("search-space")?.as_list()?.iter().find(is_it)?))
        })
    })
}

/// One file, for the parts that share a merged recipe. Each part's row is made to name it.
fn recipe_text(
    parts: &mut [Part],
    points: &[Derived],
    key: &str,
    file: &str,
    merged: &Node,
    setting: &Setting,
) -> Result<String> {
    let mut root = parts[0].root.clone();
    if root.get("base").is_none() {
        root = Node::from_map(Map::from_iter([("base".into(), fresh(root.value))]), &root.at);
    }
    let mut base = root.require("base")?.clone();
    setting.adapt(&mut base, merged);
    // What every point changes alike is changed once.
    for shared @ (role, edit) in &points[parts[0].index].edits {
        let is_shared = parts.iter().all(|part| points[part.index].edits.contains(shared));
        let mut edited = base.clone();
        let flag = edit.setting.split_once('.').map(|(flag, _)| ["roles", role.name(), "args", flag]);
        if is_shared
            && flag.is_none_or(|flag| base.find(&flag).is_some())
            && tree::apply(&mut edited, *role, edit).is_ok()
        {
            base = edited;
        }
    }
    update(&mut base, &["name"], words(key));
    set(&mut root, &["base"], base.value.clone());

    let mut printer = Printer::default();
    let notes = |part: &Part| points[part.index].comment.lines().collect::<IndexSet<_>>();
    let shared = parts.iter().map(notes).reduce(|all, own| &all & &own).unwrap_or_default();
    let mut text = comment(&setting.heading);
    text.extend(shared.iter().map(|line| comment(line)));
    for (name, entry) in
        root.map("recipe")?.iter().filter(|(name, _)| ["schema", "base"].contains(&name.as_str()))
    {
        text += &printer.entry(name, entry, 0);
    }
    let mut names: Vec<String> = Vec::new();
    parts.sort_by_key(|part| (part.row.at.line, part.conc));
    let alike = grouped(parts.iter_mut().collect(), |part| {
        (part.shape(), part.recipe.to_text(), part.is_alone.then_some(part.conc))
    });
    for mut group in alike.into_values() {
        let (first, last) = (group[0].conc, group[group.len() - 1].conc);
        let loads = if first == last { first.to_string() } else { format!("{first}to{last}") };
        let wanted = format!("override_{}_c{loads}", group[0].topology);
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let name =
            [wanted.clone()].into_iter().chain(numbered).find(|it| !names.contains(it)).unwrap_or_default();
        let mut recipe = group[0].recipe.clone();
        let own_name = job_name(&recipe, &group[0].root, key, &name);
        update(&mut recipe, &["name"], words(&own_name));
        text += "\n";
        text.extend(group[0].variant_at.as_ref().map(|at| printer.comments(at, 0)));
        let own: IndexSet<&str> = group.iter().flat_map(|part| notes(part)).collect();
        text.extend(own.difference(&shared).map(|line| comment(line)));
        let changes = tree::difference(base.map("base")?, recipe.map("recipe")?);
        text += &printer.entry(&name, &fresh(Value::Map(Arc::new(changes))), 0);
        for part in &mut group {
            let reference = if part.is_selected { format!("{file}:{name}") } else { file.into() };
            set(&mut part.row, &[RECIPE], words(&reference));
        }
        names.push(name);
    }
    Ok(text)
}

/// A variant that named its job keeps a name of its own.
fn job_name(recipe: &Node, root: &Node, key: &str, variant: &str) -> String {
    let name = |node: &Node| node.get("name").map(Node::to_text);
    if name(recipe) == name(root.get("base").unwrap_or(root)) {
        return key.into();
    }
    format!("{key}{}", variant.trim_start_matches("override").replace('_', "-"))
}

/// The entry's `scenarios`, and the indices of its points in their order there.
fn scenarios(parts: Vec<Part>) -> (Value, Vec<usize>) {
    let (mut scenarios, mut order) = (IndexMap::<String, Vec<Node>>::new(), Vec::new());
    let by_block =
        grouped(parts, |part| (part.scenario.clone(), part.block.at.line, part.source.1, part.source.2));
    for ((scenario, ..), parts) in by_block {
        let mut block = parts[parts.len() - 1].block.clone();
        let mut rows = Vec::new();
        for mut parts in grouped(parts, Part::shape).into_values() {
            parts.sort_by_key(|part| part.conc);
            order.extend(parts.iter().map(|part| part.index));
            rows.push(with_loads(&parts[0].row, parts.iter().map(|part| part.conc)));
        }
        set(&mut block, &["search-space"], Value::List(rows.into()));
        scenarios.entry(scenario).or_default().push(block);
    }
    let entries = scenarios.into_iter().map(|(name, blocks)| (name, fresh(Value::List(blocks.into()))));
    (Value::Map(Arc::new(entries.collect())), order)
}

/// A list of loads, in the place of the row's own list or range.
fn with_loads(row: &Node, concs: impl Iterator<Item = u32>) -> Node {
    let loads = fresh(list(concs.map(|conc| Value::Int(conc.into()))));
    let field = |(key, entry): (&String, &Entry)| {
        if key.starts_with("conc-") {
            ("conc-list".into(), loads.clone())
        } else {
            (key.clone(), entry.clone())
        }
    };
    Node::from_map(row.as_map().into_iter().flatten().map(field).collect(), &row.at)
}
