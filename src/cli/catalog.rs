//! The catalog that a command works with: the built-in one, and what the command line adds.

use std::path::Path;

use clap::ArgMatches;

use crate::catalog::{Calibration, Catalog};
use crate::engine;
use crate::error::Result;
use crate::recipe::{self, Status};
use crate::source;

pub fn load(folder: Option<&Path>, calibration: Option<&Path>, matches: &ArgMatches) -> Result<Catalog> {
    let mut catalog = Catalog::builtin()?;
    folder.into_iter().try_for_each(|folder| catalog.add_folder(folder))?;
    if let Some(path) = calibration {
        catalog.calibrate(Calibration::read(&source::read_file(path)?, &catalog.calibration)?);
    }
    if let Some(model) = matches.subcommand().and_then(|(_, options)| typed_model(options)) {
        catalog.add_config(&model)?;
    }
    Ok(catalog)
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
