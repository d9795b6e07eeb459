//! What a command works with: the built-in catalog, then the settings file, then the command line.

use std::path::PathBuf;

use clap::ArgMatches;

use crate::catalog::{Calibration, Catalog};
use crate::check::Levels;
use crate::engine;
use crate::error::Result;
use crate::recipe::{self, Status, Target};
use crate::settings::Settings;
use crate::source;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Catalog")]
pub struct Sources {
    /// A folder of your own models, GPUs, clusters, workloads and acceptance curves
    #[arg(long, global = true, value_name = "DIR")]
    catalog: Option<PathBuf>,
    /// A file that `calibrate` wrote, instead of the built-in calibration
    #[arg(long, global = true, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// A settings file [default: the sweepcast.yaml nearest to the target]
    #[arg(long, global = true, value_name = "FILE")]
    settings: Option<PathBuf>,
}

pub struct Project {
    pub catalog: Catalog,
    pub levels: Levels,
    sources: Sources,
}

impl Project {
    /// `options` are those of any one command.
    pub fn open(sources: Sources, options: &ArgMatches) -> Result<Self> {
        let path = options.try_get_one::<PathBuf>("path").ok().flatten().cloned().unwrap_or_default();
        let rev = options.try_get_one::<String>("rev").ok().flatten().cloned();
        let mut project = Self::around(&Target { path, rev, ..Target::default() }, sources)?;
        typed_model(options).into_iter().try_for_each(|model| project.catalog.add_config(&model))?;
        Ok(project)
    }

    fn around(target: &Target, sources: Sources) -> Result<Self> {
        let mut catalog = Catalog::builtin()?;
        let settings = sources
            .settings
            .as_deref()
            .map_or_else(|| Settings::find(target), |path| Settings::open(path).map(Some))?;
        let levels = settings.map(|settings| settings.apply(&mut catalog)).transpose()?.unwrap_or_default();
        sources.catalog.iter().try_for_each(|folder| catalog.add_folder(folder))?;
        if let Some(path) = &sources.calibration {
            catalog.calibrate(Calibration::read(&source::read_file(path)?, &catalog.calibration)?);
        }
        Ok(Self { catalog, levels, sources })
    }

    /// The catalog for another revision: its own clusters, and otherwise ours, so that both are priced alike.
    pub fn catalog_at(&self, target: &Target) -> Catalog {
        let ours = self.catalog.clone();
        let Ok(Self { catalog: theirs, .. }) = Self::around(target, self.sources.clone()) else {
            return ours;
        };
        Catalog { clusters: theirs.clusters, stated_clusters: theirs.stated_clusters, ..ours }
    }
}

/// The value of `--model`, or the model of the launch after `--`, for any command that has them.
fn typed_model(options: &ArgMatches) -> Option<String> {
    let of_launch = || {
        let words: Vec<String> = options.try_get_many("command").ok()??.cloned().collect();
        let Status::Resolved(pools) = recipe::from_command_line(&words).ok()?.status else { return None };
        Some(engine::model_named(&pools.first()?.launch)?.text.clone())
    };
    options.try_get_one::<String>("model").ok().flatten().cloned().or_else(of_launch)
}
