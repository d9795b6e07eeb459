//! The flags and variables that every other entry of a model, engine and vendor sets, and a recipe lacks.

use std::collections::HashMap;

use foldhash::HashSet;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::checkout::Checkout;
use super::declared::{Breach, Subject, Weight};
use super::entries::{Entries, Listed};
use super::{Point, srt};
use crate::catalog::Catalog;
use crate::deployment::{Role, Scenario};
use crate::engine::Engine;
use crate::source::yaml::Node;
use crate::wording::few;

const FEWEST_SIBLINGS: usize = 2;
/// Of a larger family only the first are compared.
const LARGEST_FAMILY: usize = 200;
const MOST_LISTED: usize = 12;

// A setting with one of these words in its name is not expected to carry over.
const SIZING: &str = "max min size sizes bs len length tokens seqs requests fraction utilization ratio num count \
    batch capture graph cudagraph compilation memory mem gb bytes blocks interval threshold chunked";
const SITE: &str = "host port ip addr address url path dir home root file config name model served timeout log logs \
    logging level metrics report stats debug verbose api key token hf nccl ucx gloo ib ifname socket device \
    devices numa mnnvl nvshmem rdma watchdog seed pythonunbuffered pythonnousersite pythonpath pythonhashseed";
const LAYOUT_OR_ROLE: &str = "parallel tp dp ep pp cp dcp pcp expert experts a2a all2all deepep eplb dispatch \
    balance nnodes rank dist distributed disaggregation disagg transfer transceiver connector bootstrap nixl mori \
    mooncake mc dyn etcd nats events speculative spec draft mtp simulate acc hicache hierarchical offload \
    offloading lmcache kvstore eager";
/// Words that carry over only from a sibling that agrees on a key of the entry. A router may parse for its workers.
const CONDITIONAL: [(&str, &str); 2] = [
    ("precision", "quantization quant fp4 fp8 nvfp4 mxfp4 int4"),
    ("framework", "parser tool chat frontend tokenizer"),
];

/// By the name that all spellings share, with one spelling.
type Names = IndexMap<String, String, foldhash::fast::RandomState>;

/// What one entry sets in every one of its rows, for each scenario and role.
struct Habits<'a> {
    listed: &'a Listed<'a>,
    sets: Vec<(Option<Scenario>, Role, Names)>,
}

/// Gives one remark to each recipe that lacks any.
pub fn compare(checkout: &Checkout, catalog: &Catalog, entries: &Entries, points: &mut [Point]) {
    let mut families: HashMap<_, Vec<&Listed>> = HashMap::new();
    for listed in &entries.all {
        if let Some(family) = family(checkout, catalog, &listed.entry.node) {
            families.entry(family).or_default().push(listed);
        }
    }
    let mut families: Vec<Vec<&Listed>> = families.into_values().collect();
    families.retain(|family| family.len() > FEWEST_SIBLINGS && family.iter().any(|it| !it.read.is_empty()));
    let asked = &*points;
    let of_family = |family: &Vec<&Listed>| {
        let members = family.par_iter().take(LARGEST_FAMILY);
        let habits: Vec<Habits> = members.map(|it| Habits::of(it, it.points(checkout, asked))).collect();
        family.iter().flat_map(|listed| remarks(listed, &habits, asked)).collect::<Vec<_>>()
    };
    let found: Vec<(usize, Breach)> = families.par_iter().flat_map_iter(of_family).collect();
    for (index, remark) in found {
        points[index].declared.breaches.push(remark);
    }
}

/// The model, the engine and the vendor.
fn family(checkout: &Checkout, catalog: &Catalog, entry: &Node) -> Option<(String, Engine, String)> {
    let model = entry.get("model-prefix").or(entry.get("model"))?.to_text();
    let engine = Engine::from_framework(entry.get("framework")?.as_str()?)?;
    let cluster = checkout.clusters.find(entry.get("runner")?.as_str()?).ok()??;
    Some((model, engine, format!("{:?}", catalog.gpu(&cluster.gpu).ok()?.vendor)))
}

impl<'a> Habits<'a> {
    /// Only the first point of a row counts, which is all that is read of an entry that was not asked for.
    fn of(listed: &'a Listed<'a>, points: &[Point]) -> Self {
        let mut sets: Vec<(Option<Scenario>, Role, Names)> = Vec::new();
        for point in points.chunk_by(|a, b| a.at == b.at).filter_map(<[Point]>::first) {
            for pool in point.started() {
                let names: Names = pool.launch.setting_names().into_iter().collect();
                match sets.iter_mut().find(|set| (set.0, set.1) == (point.id.scenario, pool.role)) {
                    Some((_, _, known)) => known.retain(|name, _| names.contains_key(name)),
                    None => sets.push((point.id.scenario, pool.role, names)),
                }
            }
        }
        Self { listed, sets }
    }

    /// Those of this role, or without one those of every role.
    fn like(&self, scenario: Option<Scenario>, role: Role) -> Vec<&Names> {
        let sets = || self.sets.iter().filter(|set| set.0 == scenario);
        let has_role = sets().any(|set| set.1 == role);
        sets().filter(|set| !has_role || set.1 == role).map(|set| &set.2).collect()
    }
}

/// Each with the index of a point that it is for.
fn remarks(listed: &Listed, family: &[Habits], points: &[Point]) -> Vec<(usize, Breach)> {
    let mut recipes: IndexMap<_, Vec<usize>> = IndexMap::new();
    for index in listed.read.clone() {
        let point = &points[index];
        // What a script's guessed branch leaves out may be there.
        if let (Some(name), Some(_), true) =
            (&point.id.recipe, point.started().next(), point.guesses.is_empty())
        {
            recipes.entry(srt::split_selector(name).0).or_default().push(index);
        }
    }
    let mut found = Vec::new();
    for indices in recipes.into_values() {
        let own: Vec<&Point> = indices.iter().map(|index| &points[*index]).collect();
        if let Some(remark) = remark(listed, family, &own) {
            found.extend(indices.into_iter().map(|index| (index, remark.clone())));
        }
    }
    found
}

fn remark(listed: &Listed, family: &[Habits], points: &[&Point]) -> Option<Breach> {
    let first = points.first()?;
    let value = |listed: &Listed, key| listed.entry.node.get(key).map(Node::to_text);
    let (mut lacking, mut keys) = (Names::default(), Vec::new());
    for role in first.started().map(|pool| pool.role) {
        let others = family.iter().filter(|other| other.listed.key != listed.key);
        let siblings: Vec<_> =
            others.filter(|other| !other.like(first.id.scenario, role).is_empty()).collect();
        let sets: Vec<&Names> =
            siblings.iter().flat_map(|other| other.like(first.id.scenario, role)).collect();
        let Some(&names) = sets.first().filter(|_| siblings.len() >= FEWEST_SIBLINGS) else { continue };
        let differs = |key| siblings.iter().all(|other| value(other.listed, key) != value(listed, key));
        let mut left_out = vec![SIZING, SITE, LAYOUT_OR_ROLE];
        left_out.extend(CONDITIONAL.into_iter().filter(|(key, _)| differs(*key)).map(|(_, words)| words));
        let left_out: HashSet<_> = left_out.into_iter().flat_map(str::split_ascii_whitespace).collect();
        let mut usual = names.clone();
        usual
            .retain(|name, _| sets.iter().all(|set| set.contains_key(name)) && carries_over(name, &left_out));
        for pool in points.iter().flat_map(|point| point.started()).filter(|pool| pool.role == role) {
            if usual.is_empty() {
                break;
            }
            let own: HashSet<String> =
                pool.launch.setting_names().into_iter().map(|(name, _)| name).collect();
            usual.retain(|name, _| !own.contains(name));
        }
        if !usual.is_empty() {
            keys = siblings.iter().map(|other| other.listed.key).collect();
        }
        lacking.extend(usual);
    }
    let names = few(lacking.values().map(|name| format!("`{name}`")), MOST_LISTED).join(", ");
    let message = format!(
        "the recipe lacks what all {} other entries of its model and engine set: {names}",
        keys.len()
    );
    let fix = format!("see whether it needs them too, as `{}` does", keys.first()?);
    let at = &first.started().next()?.launch.at;
    Some(Breach { weight: Weight::Remark, ..Breach::new(Subject::Siblings, at, &message, &fix) })
}

fn carries_over(name: &str, left_out: &HashSet<&str>) -> bool {
    !name.to_lowercase().split(['-', '_']).any(|word| left_out.contains(word))
}
