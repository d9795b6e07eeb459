//! A checkout's golden acceptance curves, and the acceptance length that its launcher forces from them.

use std::sync::Arc;

use super::Pool;
use crate::catalog::{Catalog, Curve, DraftIdentity, DraftMethod, LONGEST_DRAFT, Lengths, closest_curves};
use crate::deployment::Role;
use crate::engine::{self, Engine};
use crate::error::{Error, Result};
use crate::source::yaml::Node;
use crate::source::{Span, Tree};

pub struct Golden<'a> {
    /// The checkout's curves that could be read.
    pub curves: Arc<[Curve]>,
    /// The path of `identities.yaml`, where there is one.
    pub index: Option<String>,
    /// Those that could not be read. They stop only the points that select them.
    faults: Vec<Fault>,
    catalog: &'a Catalog,
}

struct Fault {
    /// A curve with no lengths; `None` when even the runs it is for are unknown.
    selector: Option<Curve>,
    error: Error,
}

impl<'a> Golden<'a> {
    pub fn read(tree: &Tree, folder: Option<&str>, catalog: &'a Catalog) -> Self {
        let (mut curves, mut faults) = (Vec::new(), Vec::new());
        match folder.map_or(Ok(Vec::new()), |folder| selectors(tree, folder)) {
            Err(error) => faults.push(Fault { selector: None, error }),
            Ok(selectors) => {
                for selector in selectors {
                    match with_lengths(tree, &selector) {
                        Ok(curve) => curves.push(curve),
                        Err(error) => faults.push(Fault { selector: Some(selector), error }),
                    }
                }
            }
        }
        let index = folder.map(index_in).filter(|path| tree.exists(path));
        Self { curves: curves.into(), index, faults, catalog }
    }

    /// Whether one of the checkout's identities selects a draft. `None` if it has none, or not all could be read.
    pub fn has_curve(&self, model_prefix: &str, draft: &DraftIdentity, engine: Engine) -> Option<bool> {
        if self.index.is_none() || !self.faults.is_empty() {
            return None;
        }
        // Where a launch does not state its sampler, the launcher chooses what it counts as.
        let has_method =
            |curve: &Curve| curve.method == draft.method && curve.models.iter().any(|it| it == model_prefix);
        let may_match = !engine.states_sampler() && self.curves.iter().any(has_method);
        Some(may_match || !closest(&self.curves, model_prefix, draft).is_empty())
    }

    /// Gives every drafting pool the golden length of the pool that generates.
    pub fn inject(&self, pools: &mut [Pool], model_prefix: &str, row_at: &Span) -> Result<()> {
        let with_role = |role| pools.iter().find(|pool| pool.role == role);
        let Some(generator) = with_role(Role::Decode).or(with_role(Role::Aggregated)) else { return Ok(()) };
        let Some(draft) = engine::outline(&generator.launch)?.draft else { return Ok(()) };
        if draft.adaptive {
            return Ok(());
        }
        let length = self.length(model_prefix, &draft.identity, draft.len).map_err(|e| e.or_at(row_at))?;
        let Some(length) = length else { return Ok(()) };
        for pool in pools {
            if engine::outline(&pool.launch)?.draft.is_some_and(|draft| !draft.adaptive) {
                engine::inject_acceptance(&mut pool.launch, length, row_at)?;
            }
        }
        Ok(())
    }

    /// Only the checkout's own curves can prove that its launcher would stop; a gap in the catalog cannot.
    fn length(&self, model_prefix: &str, draft: &DraftIdentity, len: u32) -> Result<Option<f64>> {
        let selected = |curve: &Curve| !closest(std::slice::from_ref(curve), model_prefix, draft).is_empty();
        if let Some(fault) = self.faults.iter().find(|fault| fault.selector.as_ref().is_none_or(selected)) {
            return Err(fault.error.clone());
        }
        match closest(&self.curves, model_prefix, draft).as_slice() {
            [] => {
                let known = closest(&self.catalog.curves, model_prefix, draft);
                Ok(known.first().and_then(|curve| curve.thinking_on.get(&len)).copied())
            }
            [curve] => curve.thinking_on.get(&len).map(|length| Some(*length)).ok_or_else(|| {
                let measured: Vec<_> = curve.thinking_on.keys().map(u32::to_string).collect();
                let (name, measured) = (&curve.name, measured.join(", "));
                Error::new(format!("the golden curve `{name}` has no draft length {len}; it has {measured}"))
            }),
            [first, second, ..] => Err(Error::new(format!(
                "the golden curves `{}` and `{}` match this draft equally well",
                first.name, second.name
            ))),
        }
    }
}

/// `eagle` is read as MTP, but with a separate draft checkpoint it can also run an EAGLE-3 head.
fn closest<'a>(curves: &'a [Curve], model_prefix: &str, draft: &DraftIdentity) -> Vec<&'a Curve> {
    let found = closest_curves(curves, &[model_prefix], draft);
    if found.is_empty() && draft.method == DraftMethod::Mtp && draft.model.is_some() {
        let as_eagle3 = DraftIdentity { method: DraftMethod::Eagle3, ..draft.clone() };
        return closest_curves(curves, &[model_prefix], &as_eagle3);
    }
    found
}

fn index_in(folder: &str) -> String {
    format!("{folder}/identities.yaml")
}

/// Which runs each curve is for: from `identities.yaml`, or else from the file names.
fn selectors(tree: &Tree, folder: &str) -> Result<Vec<Curve>> {
    let index = index_in(folder);
    if !tree.exists(&index) {
        return Ok(tree.list(folder).iter().filter_map(|path| from_file_name(path)).collect());
    }
    let document = tree.yaml(&index)?;
    let identities = document.root.map("identities")?.iter();
    identities.filter_map(|(name, entry)| from_identity(folder, name, &entry.node).transpose()).collect()
}

fn selector(name: &str, path: String, models: Vec<String>, method: DraftMethod) -> Curve {
    Curve {
        name: name.into(),
        models,
        method,
        draft: None,
        sampler: None,
        verifier: None,
        kv_dtype: None,
        thinking_on: Lengths::new(),
        thinking_off: Lengths::new(),
        source: path,
    }
}

/// `None` for a draft method that is not modelled.
fn from_identity(folder: &str, name: &str, identity: &Node) -> Result<Option<Curve>> {
    let select = identity.require("select")?;
    let Some(method) = DraftMethod::from_name(&select.required("method", Node::text)?) else {
        return Ok(None);
    };
    let prefixes = select.required("model_prefixes", Node::list)?;
    let models = prefixes.iter().map(|prefix| prefix.text("model_prefixes")).collect::<Result<_>>()?;
    Ok(Some(Curve {
        draft: select.optional("draft_family", Node::text)?.filter(|family| family != "default"),
        sampler: select.optional("draft_sample", Node::text)?,
        verifier: select.optional("verify", Node::text)?,
        kv_dtype: select.optional("draft_kv_cache_dtype", Node::text)?,
        ..selector(name, format!("{folder}/{name}.yaml"), models, method)
    }))
}

/// Reads `<prefix>_<method>[_<sampler or draft family>...].yaml`, where dashes may stand for underscores.
fn from_file_name(path: &str) -> Option<Curve> {
    let name = path.rsplit('/').next()?.strip_suffix(".yaml")?;
    let mut words = name.split(['_', '-']);
    let prefix = words.next()?;
    let method = words.find_map(DraftMethod::from_name)?;
    let mut curve = selector(name, path.into(), vec![prefix.into()], method);
    match words.next() {
        Some(sampler @ ("greedy" | "probabilistic")) => curve.sampler = Some(sampler.into()),
        family => curve.draft = family.map(String::from),
    }
    Some(curve)
}

fn with_lengths(tree: &Tree, selector: &Curve) -> Result<Curve> {
    let root = &tree.yaml(&selector.source)?.root;
    let mut blocks = root.map(&selector.name)?.values().map(|entry| &entry.node);
    let model = blocks.find(|block| block.get("thinking_on").is_some());
    let model = model.ok_or_else(|| Error::at(&root.at, "the golden curve has no `thinking_on` lengths"))?;
    let (thinking_on, thinking_off) = (lengths(model, "thinking_on")?, lengths(model, "thinking_off")?);
    Ok(Curve { thinking_on, thinking_off, ..selector.clone() })
}

fn lengths(model: &Node, mode: &str) -> Result<Lengths> {
    let mut lengths = Lengths::new();
    for (key, entry) in model.optional(mode, Node::map)?.into_iter().flatten() {
        let length = entry.node.number(key)?;
        let len = key
            .parse()
            .ok()
            .filter(|len| *len <= LONGEST_DRAFT && (1.0..=f64::from(*len) + 1.0).contains(&length));
        let cause = format!(
            "a golden curve maps a draft length K, at most {LONGEST_DRAFT}, to an acceptance length from 1 to K + 1"
        );
        lengths.insert(len.ok_or_else(|| Error::at(&entry.key_at, cause))?, length);
    }
    Ok(lengths)
}
