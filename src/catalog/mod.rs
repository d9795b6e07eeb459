//! What sweepcast knows of models, GPUs, clusters and workloads, embedded from `models/` and `data/`.

mod acceptance;
mod calibration;
mod checkpoint;
mod cluster;
mod coefficients;
mod file;
mod gpu;
mod layers;
mod lookup;
mod memory;
mod model;
mod workload;

use std::sync::Arc;

use include_dir::{Dir, include_dir};
use serde::Deserialize;

pub use acceptance::{Curve, DraftIdentity, DraftMethod, Lengths, closest_curves};
pub use calibration::Calibration;
pub use checkpoint::{Checkpoint, Format};
pub use cluster::Cluster;
pub use coefficients::{Coefficient, Coefficients};
pub use file::SCHEMA;
pub use gpu::{Gpu, Vendor};
pub use layers::{Attention, Dense, Ffn, Linear, Moe};
pub use lookup::Weights;
pub use memory::MemoryConstants;
pub use model::{Drafter, Model};
pub use workload::Sessions;

use crate::error::{Error, Result};
use crate::source::{File, Span};

static MODELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/models");

macro_rules! data_file {
    ($name:literal) => {
        File::new(concat!("data/", $name), include_str!(concat!("../../data/", $name)))
    };
}

#[derive(Clone, Debug)]
pub struct Catalog {
    pub models: Vec<Arc<Model>>,
    pub gpus: Vec<Arc<Gpu>>,
    pub clusters: Vec<Cluster>,
    pub workloads: Vec<Arc<Sessions>>,
    pub curves: Vec<Curve>,
    pub calibration: Calibration,
    pub memory: MemoryConstants,
}

/// A catalog file that is not a model: any of these lists.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lists {
    #[serde(rename = "schema")]
    _schema: u32,
    #[serde(default)]
    gpus: Vec<Arc<Gpu>>,
    #[serde(default)]
    clusters: Vec<Cluster>,
    #[serde(default)]
    workloads: Vec<Arc<Sessions>>,
    #[serde(default)]
    curves: Vec<Curve>,
}

#[derive(Deserialize)]
struct MemoryFile {
    constants: MemoryConstants,
}

impl Catalog {
    pub fn builtin() -> Result<Self> {
        let calibration: Calibration = file::parse(&data_file!("calibration.yaml"))?;
        calibration.validate().map_err(Error::new)?;
        let mut catalog = Self {
            models: Vec::new(),
            gpus: Vec::new(),
            clusters: Vec::new(),
            workloads: Vec::new(),
            curves: Vec::new(),
            calibration,
            memory: file::parse::<MemoryFile>(&data_file!("memory.yaml"))?.constants,
        };
        for model in MODELS.files() {
            let path = format!("models/{}", model.path().display());
            catalog.add_model(&File::new(path, model.contents_utf8().unwrap_or_default()))?;
        }
        let lists = [
            data_file!("gpus.yaml"),
            data_file!("clusters.yaml"),
            data_file!("workloads.yaml"),
            data_file!("acceptance.yaml"),
        ];
        lists.iter().try_for_each(|file| catalog.add_lists(file))?;
        Ok(catalog)
    }

    fn add_model(&mut self, file: &Arc<File>) -> Result<()> {
        let model: Model = file::parse(file)?;
        model.validate().map_err(|cause| Error::at(&Span::new(file, 1), cause))?;
        upsert(&mut self.models, vec![Arc::new(model)], |model| &model.name);
        Ok(())
    }

    fn add_lists(&mut self, file: &Arc<File>) -> Result<()> {
        let lists: Lists = file::parse(file)?;
        let gpus = lists.gpus.iter().map(|gpu| gpu.validate());
        let mut checks = gpus.chain(lists.workloads.iter().map(|workload| workload.validate()));
        checks.try_for_each(|check| check).map_err(|cause| Error::at(&Span::new(file, 1), cause))?;
        upsert(&mut self.gpus, lists.gpus, |gpu| &gpu.name);
        upsert(&mut self.clusters, lists.clusters, |cluster| &cluster.name);
        upsert(&mut self.workloads, lists.workloads, |workload| &workload.name);
        upsert(&mut self.curves, lists.curves, |curve| &curve.name);
        Ok(())
    }
}

/// A later entry replaces an earlier one of the same name.
fn upsert<T>(entries: &mut Vec<T>, added: Vec<T>, name: impl Fn(&T) -> &String) {
    for entry in added {
        match entries.iter_mut().find(|old| name(old) == name(&entry)) {
            Some(old) => *old = entry,
            None => entries.push(entry),
        }
    }
}
