//! What sweepcast knows of models, GPUs, clusters and workloads, embedded from `models/` and `data/`.

mod acceptance;
mod backing;
mod calibration;
mod calibration_file;
mod checkpoint;
mod cluster;
mod coefficients;
mod day;
mod factors;
mod file;
mod gpu;
mod gpu_labels;
pub mod hugging_face;
mod intervals;
mod layers;
mod lookup;
mod memory;
mod memory_factors;
mod model;
mod needs;
mod own_configs;
mod posterior;
mod runs;
mod term;
mod traits;
mod user;
mod workload;

use std::sync::Arc;

use include_dir::{Dir, include_dir};
use serde::Deserialize;

pub use acceptance::{
    Curve, DraftIdentity, DraftMethod, LONGEST_DRAFT, Lengths, closest_curves, is_possible,
};
pub use backing::Backing;
pub use calibration::{Calibration, Key, Period};
pub use calibration_file::CALIBRATION_SCHEMA;
pub use checkpoint::{Checkpoint, Format};
pub use cluster::Cluster;
pub use coefficients::{Coefficient, Coefficients};
pub use day::Day;
pub use factors::Factors;
pub use file::{SCHEMA, line_with, line_with_key, parse};
pub use gpu::{Gpu, Vendor};
pub use intervals::{Cliff, Interval, Novelty};
pub use layers::{Attention, Dense, Ffn, Linear, Moe};
pub use lookup::Weights;
pub use memory::{LedgerFit, MEMORY_LEVELS, MemoryConstants, Spreads};
pub use memory_factors::MemoryFactors;
pub use model::{Drafter, Model};
pub use needs::{Conditions, EngineVersion, Need};
pub use own_configs::OwnConfigs;
pub use posterior::{Kernel, Place, Posterior};
pub use runs::{Run, StackRuns};
pub use term::{Part, Term, Terms};
pub use traits::{LEVELS, STACK, Trait, Traits};
pub use workload::Sessions;

use crate::error::{Error, Result};
use crate::source::File;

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
    /// Those that a settings file states, which win over a checkout's.
    pub stated_clusters: Vec<Cluster>,
    pub workloads: Vec<Arc<Sessions>>,
    pub curves: Vec<Curve>,
    pub calibration: Calibration,
    pub memory: MemoryConstants,
    /// Models read from the config paths that the user typed.
    pub configs: Vec<(String, Weights)>,
    pub own_configs: Arc<OwnConfigs>,
    /// What `--results` taught.
    pub runs: Vec<StackRuns>,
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
    ledger: Option<LedgerFit>,
}

impl Catalog {
    /// Replaces the calibration, for speed and for memory.
    pub fn calibrate(&mut self, calibration: Calibration) {
        self.memory.corrections = calibration.memory.clone();
        self.calibration = calibration;
    }

    pub fn builtin() -> Result<Self> {
        let list_files = [
            data_file!("gpus.yaml"),
            data_file!("clusters.yaml"),
            data_file!("workloads.yaml"),
            data_file!("acceptance.yaml"),
            data_file!("memory.yaml"),
        ];
        let model_files = Vec::from_iter(MODELS.files().map(|model| {
            File::new(format!("models/{}", model.path().display()), model.contents_utf8().unwrap_or_default())
        }));
        // Parsing these is half of a quick command's time.
        let ((calibration, lists), models) = rayon::join(
            || rayon::join(Calibration::builtin, || list_files.each_ref().map(file::parse::<Lists>)),
            || Vec::from_iter(model_files.iter().map(file::parse::<Model>)),
        );
        let mut catalog = Self {
            models: Vec::new(),
            gpus: Vec::new(),
            clusters: Vec::new(),
            stated_clusters: Vec::new(),
            workloads: Vec::new(),
            curves: Vec::new(),
            configs: Vec::new(),
            runs: Vec::new(),
            own_configs: Arc::default(),
            calibration: calibration?,
            memory: MemoryConstants::default(),
        };
        for (file, lists) in list_files.iter().zip(lists) {
            catalog.add_parsed_lists(lists?, file)?;
        }
        for (file, model) in model_files.iter().zip(models) {
            catalog.add_parsed_model(model?, file)?;
        }
        Ok(catalog)
    }

    fn add_model(&mut self, file: &Arc<File>) -> Result<()> {
        self.add_parsed_model(file::parse(file)?, file)
    }

    fn add_parsed_model(&mut self, model: Model, file: &Arc<File>) -> Result<()> {
        let at = |key: &str| file::line_with(file, &format!("{key}:"));
        model.validate().map_err(|(key, cause)| Error::at(&at(key), cause))?;
        self.check_names(&model).map_err(|cause| Error::at(&at("name"), cause))?;
        self.workload(&model.agentic_workload).map_err(|error| error.or_at(&at("agentic_workload")))?;
        upsert(&mut self.models, vec![Arc::new(model)], |model| &model.name);
        Ok(())
    }

    /// A model may replace one of its own name, but a name must not mean two models.
    pub fn check_names(&self, model: &Model) -> std::result::Result<(), String> {
        for other in self.models.iter().filter(|other| other.name != model.name) {
            let taken = other.names();
            if let Some(name) =
                model.names().iter().find(|name| taken.iter().any(|known| known.eq_ignore_ascii_case(name)))
            {
                return Err(format!("`{name}` is already a name of {}", other.name));
            }
        }
        Ok(())
    }

    fn add_lists(&mut self, file: &Arc<File>) -> Result<()> {
        self.add_parsed_lists(file::parse(file)?, file)
    }

    fn add_parsed_lists(&mut self, lists: Lists, file: &Arc<File>) -> Result<()> {
        let at = |name: &str| file::line_with(file, &format!("name: {name}"));
        let mut checks = (lists.gpus.iter().map(|gpu| (&gpu.name, gpu.validate())))
            .chain(lists.clusters.iter().map(|cluster| (&cluster.name, cluster.validate())))
            .chain(lists.workloads.iter().map(|workload| (&workload.name, workload.validate())))
            .chain(lists.curves.iter().map(|curve| (&curve.name, curve.validate())));
        checks.try_for_each(|(name, check)| check.map_err(|cause| Error::at(&at(name), cause)))?;
        if let Some(fit) = lists.ledger {
            fit.validate().map_err(|(key, cause)| Error::at(&file::line_with_key(file, &key), cause))?;
            self.memory.set_fit(fit);
        }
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
