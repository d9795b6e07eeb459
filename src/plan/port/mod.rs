//! Moves a sweep to another cluster by editing as few values as it can.
//!
//! The files are read again after each step, so a step sees what the engine would make of the one before.

mod edits;
mod settings;

pub use edits::Change;
use edits::{Edits, Value, Wish};
use settings::Moved;

use std::sync::Arc;

use crate::catalog::{Catalog, Cluster};
use crate::cost::Oracle;
use crate::error::{Error, Result};
use crate::recipe::{Master, Options, Point, Target};
use crate::source::File;

type Step = fn(&Moved) -> Vec<Wish>;

/// A worker grows at most fourfold. Graphs come before the fraction, since fewer of them allow a higher one.
const STEPS: [Step; 6] = [
    |moved| moved.widen(),
    |moved| moved.widen(),
    |moved| moved.nodes(),
    |moved| moved.batches(),
    |moved| moved.fraction(),
    |moved| moved.host_pool(),
];

pub struct Port {
    pub cluster: Cluster,
    /// As found, and as edited.
    pub files: Vec<(Arc<File>, Arc<File>)>,
    pub changes: Vec<Change>,
    /// What the author has to do or to know.
    pub unported: Vec<String>,
    /// Read from the edited files.
    pub points: Vec<Point>,
}

pub fn port(target: &Target, cluster: &str, catalog: &Catalog, options: &Options) -> Result<Port> {
    let source = target.edited(&[], catalog)?;
    let first = source.first().ok_or_else(|| Error::new("the sweep has no points"))?;
    if source.iter().any(|point| point.id.config != first.id.config) {
        return Err(Error::new("`--config` matches several entries; port one at a time"));
    }
    let (cluster, found) = (target.cluster(cluster, catalog)?, Master::of(first)?);
    let (oracle, gpu) = (Oracle::new(catalog), catalog.gpu(&cluster.gpu)?);
    let mut edits = Edits::default();
    edits.grant(source.iter().flat_map(|point| hardware(&found, point, &cluster)).collect());
    let mut points = target.edited(&edits.edited(), catalog)?;
    if points.iter().any(|point| point.cluster.as_ref().is_some_and(|own| own.gpu != cluster.gpu)) {
        return Err(Error::at(&first.at, "the entry's `runner` is not a plain value that can be replaced"));
    }
    for step in STEPS {
        let master = Master::of(points.first().unwrap_or(first))?;
        let mut wishes = Vec::new();
        // Another launcher may pick another script, which belongs to the sweeps already on that cluster.
        let is_own = |point: &&Point| source.iter().any(|old| old.id.recipe == point.id.recipe);
        for point in points.iter().filter(is_own) {
            let Ok(deployment) = point.deploy(catalog, options) else { continue };
            let (system, master) = (&oracle.size(deployment), &master);
            for (index, (pool, (worker, sized))) in point.started().zip(system.pools()).enumerate() {
                wishes.extend(step(&Moved { oracle, master, point, system, index, pool, worker, sized }));
            }
        }
        if edits.grant(wishes) {
            points = target.edited(&edits.edited(), catalog)?;
        }
    }
    let files = edits.edited();
    let bystanders = Master::of(points.first().unwrap_or(first))?.bystanders(&found, &points, &files);
    let mut unported = edits.unported;
    unported.extend(bystanders.iter().map(|key| format!("`{key}` reads the edited files too; port a copy")));
    for (old, new) in source.iter().zip(&points) {
        if let Some((old, new)) = old.id.recipe.as_ref().zip(new.id.recipe.as_ref()).filter(|(a, b)| a != b) {
            unported.insert(format!("this cluster's launcher runs {new}, not {old}"));
        }
        if let Some(old) =
            old.deploy(catalog, options).ok().filter(|old| old.gpu.architecture != gpu.architecture)
        {
            let (old, new) = (&old.gpu.architecture, &gpu.architecture);
            unported.insert(format!("the image and kernel choices are for {old}; review them for {new}"));
        }
    }
    let (files, unported) = (edits.files.into_values().collect(), unported.into_iter().collect());
    Ok(Port { cluster, files, changes: edits.changes, unported, points })
}

fn hardware(master: &Master, point: &Point, cluster: &Cluster) -> Vec<Wish> {
    let wish = |line, text: String| Wish::new(line, None, Value::Text(text), Some("the new cluster".into()));
    let prefix =
        if point.gpu.as_ref().is_some_and(|label| label.starts_with("cluster:")) { "cluster:" } else { "" };
    let runner = master.runner(point).map(|line| wish(line, format!("{prefix}{}", cluster.name)));
    let resources = [("gpu_type", cluster.gpu.clone()), ("gpus_per_node", cluster.gpus_per_node.to_string())];
    let stated = resources
        .iter()
        .flat_map(|(key, text)| point.resource(key).into_iter().map(|line| wish(line, text.clone())));
    runner.into_iter().chain(stated).collect()
}
