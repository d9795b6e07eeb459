//! What a command works with: the built-in catalog, then the settings file, then the options.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::Target;
use crate::catalog::hugging_face::Cache;
use crate::catalog::{Calibration, Catalog};
use crate::check::Levels;
use crate::engine;
use crate::error::Result;
use crate::recipe::{self, Status};
use crate::settings::Settings;
use crate::source;

/// What is added to the built-in catalog and calibration.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct Sources {
    /// A folder of your own models, GPUs, clusters, workloads and acceptance curves
    #[cfg_attr(feature = "cli", arg(long, global = true, value_name = "DIR"))]
    pub catalog: Option<PathBuf>,
    /// A file that `calibrate` wrote, instead of the built-in calibration
    #[cfg_attr(feature = "cli", arg(long, global = true, value_name = "FILE"))]
    pub calibration: Option<PathBuf>,
    /// A settings file. By default, the sweepcast.yaml nearest to the target
    #[cfg_attr(feature = "cli", arg(long, global = true, value_name = "FILE"))]
    pub settings: Option<PathBuf>,
}

/// The known models and hardware, and the calibration. Make it once; threads can share it.
#[derive(Clone, Debug)]
pub struct Sweepcast {
    pub(super) catalog: Catalog,
    pub(super) levels: Levels,
    pub(super) shows_progress: bool,
    /// The rows of `--results`.
    pub(super) results: Vec<crate::results::Row>,
    sources: Sources,
}

impl Sweepcast {
    /// With the built-in catalog and calibration.
    pub fn new() -> Result<Self> {
        Ok(Self {
            catalog: Catalog::builtin()?,
            levels: Levels::default(),
            shows_progress: false,
            results: Vec::new(),
            sources: Sources::default(),
        })
    }

    /// With what a `sweepcast.yaml` adds to them, and its rule levels.
    pub fn with_settings(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(
            &Sources { settings: Some(path.as_ref().into()), ..Sources::default() },
            &Target::default(),
        )
    }

    /// As a command starts: with these sources, and the `sweepcast.yaml` nearest to the target unless they name one.
    /// A model that is not listed is looked for in the user's Hugging Face cache.
    pub fn open(sources: &Sources, target: &Target) -> Result<Self> {
        Self::around(
            sources,
            &recipe::Target {
                path: target.path.clone().unwrap_or_default(),
                rev: target.rev.clone(),
                ..Default::default()
            },
        )
    }

    /// Long fits and simulations draw a progress bar, if stderr is a terminal and the `cli` feature is on.
    #[must_use]
    pub fn showing_progress(self) -> Self {
        Self { shows_progress: true, ..self }
    }

    fn around(sources: &Sources, target: &recipe::Target) -> Result<Self> {
        let mut catalog = Catalog::builtin()?;
        catalog.use_cache(Cache::from_env());
        let settings = match &sources.settings {
            Some(path) => Some(Settings::open(path)?),
            None => Settings::find(target)?,
        };
        let levels = settings.map(|settings| settings.apply(&mut catalog)).transpose()?.unwrap_or_default();
        sources.catalog.iter().try_for_each(|folder| catalog.add_folder(folder))?;
        if let Some(path) = &sources.calibration {
            catalog.calibrate(Calibration::read(&source::read_file(path)?, &catalog.calibration)?);
        }
        Ok(Self { catalog, levels, sources: sources.clone(), shows_progress: false, results: Vec::new() })
    }

    /// The catalog for another revision: its own clusters, and otherwise ours, so that both are priced alike.
    pub(super) fn catalog_at(&self, target: &recipe::Target) -> Catalog {
        let ours = self.catalog.clone();
        let Ok(Self { catalog: theirs, .. }) = Self::around(&self.sources, target) else {
            return ours;
        };
        Catalog { clusters: theirs.clusters, stated_clusters: theirs.stated_clusters, ..ours }
    }

    /// The catalog, and a model that is named by the path of its config.
    pub(super) fn catalog_with(&self, model: Option<&str>) -> Result<Cow<'_, Catalog>> {
        let mut catalog = Cow::Borrowed(&self.catalog);
        if let Some(model) =
            model.filter(|model| self.catalog.model(model).is_err() || Path::new(model).exists())
        {
            catalog.to_mut().add_config(model)?;
        }
        Ok(catalog)
    }
}

/// The catalog, and drafts that a typed launch names by the paths of their configs.
pub(super) fn with_typed_drafts<'a>(mut catalog: Cow<'a, Catalog>, command: &[String]) -> Cow<'a, Catalog> {
    if !command.is_empty() {
        catalog.to_mut().allow_typed(command);
    }
    catalog
}

/// The model that a typed launch names.
pub(super) fn model_of(command: &[String]) -> Option<String> {
    let Status::Resolved(pools) = recipe::from_command_line(command).ok()?.status else { return None };
    Some(engine::model_named(&pools.first()?.launch)?.text)
}
