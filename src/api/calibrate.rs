//! `calibrate`: fits the speed model to benchmark results, and the memory ledger to start-up logs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Sweepcast;
use super::options::parsed;
use super::progress::Progress;
use super::project::model_of;
use crate::catalog::{Calibration, Catalog};
use crate::diagnose::verdict;
use crate::document::{self, Fit, MemoryCorrection, SCHEMA};
use crate::error::{Error, Result};
use crate::fit::memory::{Correction, Stated};
use crate::fit::study::Method;
use crate::fit::validation::Holdout;
use crate::fit::{Measured, Priors};
use crate::plan::backtest::backtest;
use crate::recipe::Options;
use crate::report::calibration::{self, FIGURE_NAME};
use crate::results::{self, JobLog, StartupLog, TimedStep, Witness};
use crate::source::{self, File, output};

/// The options of `calibrate`.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct CalibrateOptions {
    /// agg_bmk.json, agentic result files, dashboard API rows, the dashboard's CSV, a table of points or of step times, start-up logs or a table of evidence on memory
    #[cfg_attr(feature = "cli", arg(required = true))]
    pub results: Vec<PathBuf>,
    /// An InferenceX checkout with its history. Rows with `config`, `rev` and `arm` are then fitted as their recipes
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub checkout: Option<PathBuf>,
    /// Write the calibration here, for --calibration to load
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub out: Option<PathBuf>,
    /// Replace files that exist
    #[cfg_attr(feature = "cli", arg(long))]
    pub force: bool,
    /// Fit every coefficient from its prior, instead of adjusting only the measured stacks
    #[cfg_attr(feature = "cli", arg(long))]
    pub from_scratch: bool,
    /// Also forecast each layout, and each model and GPU pair, from the other rows alone. For evidence on memory, each model
    #[cfg_attr(feature = "cli", arg(long))]
    pub cross_validate: bool,
    /// Draw forecasts against measurements here, as SVG and PNG
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub plots: Option<PathBuf>,
    /// Where the results came from, for the file. By default, the row count and the files' names
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXT"))]
    pub source: Option<String>,
    /// The GPU that the start-up logs are from; see `list gpus`
    #[cfg_attr(feature = "cli", arg(long))]
    pub gpu: Option<String>,
    /// The version of the engine that wrote the logs. By default, the log's, else the newest known
    #[cfg_attr(feature = "cli", arg(long, value_name = "VERSION"))]
    pub engine_version: Option<String>,
    /// The launch that wrote the logs. By default, the arguments that each log prints
    #[cfg_attr(feature = "cli", arg(last = true))]
    pub command: Vec<String>,
}

impl Sweepcast {
    /// Fits the models to benchmark results and start-up logs, as `calibrate` does.
    pub fn calibrate(&self, options: &CalibrateOptions) -> Result<document::Calibration> {
        let out = options.out.as_deref().map(folder_and_name).transpose()?;
        let files = options.results.iter().map(|path| source::read_file(path)).collect::<Result<Vec<_>>>()?;
        let is_evidence = files.iter().any(Witness::recognises);
        let figure = if is_evidence { calibration::ledger::FIGURE_NAME } else { FIGURE_NAME };
        // A fit can take minutes, so a file in the way is reported first.
        let plots = options
            .plots
            .iter()
            .flat_map(|dir| ["svg", "png"].map(|end| dir.join(format!("{figure}.{end}"))));
        plots.chain(options.out.clone()).try_for_each(|path| output::check_free(&path, options.force))?;

        if is_evidence {
            return self.fit_ledger(&files, options);
        }
        let (logs, tables): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| StartupLog::recognises(file));
        let catalog = self.catalog_with(model_of(&options.command).as_deref())?;
        let (catalog, corrections) = correct(&logs, options, &catalog)?;
        let (mut calibration, rows, fit) = if tables.is_empty() {
            (memory_alone(options, &catalog)?, 0, None)
        } else {
            let (calibration, rows, fit) = self.fit_speed(&tables, options, &catalog)?;
            (calibration, rows, Some(fit))
        };
        calibration.source = options.source.clone().unwrap_or(calibration.source);
        if let Some((folder, name)) = out {
            output::write_all(folder, &[(name.into(), calibration.to_yaml().into_bytes())], options.force)?;
        }
        Ok(document::Calibration {
            schema: SCHEMA,
            rows,
            source: calibration.source,
            out: options.out.as_ref().map(|path| path.display().to_string()),
            fit,
            memory: corrections.iter().map(MemoryCorrection::new).collect(),
            ledger: None,
            unread_columns: tables
                .iter()
                .filter(|file| !TimedStep::recognises(file))
                .flat_map(results::unread_columns)
                .collect(),
        })
    }

    /// The new calibration, the number of rows that it rests on, and how well it fits them.
    fn fit_speed(
        &self,
        tables: &[Arc<File>],
        options: &CalibrateOptions,
        catalog: &Catalog,
    ) -> Result<(Calibration, usize, Fit)> {
        let measured = Measured::read(tables, options.checkout.as_deref(), catalog)?;
        let samples = &measured.samples;
        let asked: &[Holdout] = if options.cross_validate { &Holdout::ALL } else { &[] };
        let (holdouts, not_held_out): (Vec<_>, Vec<_>) =
            asked.iter().partition(|holdout| holdout.divides(samples));
        let priors = Priors::builtin()?;
        let method = Method {
            priors: &priors,
            current: &catalog.calibration,
            from_scratch: options.from_scratch,
            holdouts,
        };
        let progress = Progress::new("Fitting", method.steps(), self.shows_progress);
        let study = method.study(samples, &measured.timings, &|| progress.step());
        if let Some(dir) = &options.plots {
            output::write_all(dir, &calibration::figure(&study).files()?, options.force)?;
        }
        let by_layout = study.validations.iter().find(|validation| validation.holdout == Holdout::Layout);
        let kernel = Priors::builtin()?.first_results.kernel;
        let backtest = by_layout.map(|validation| backtest(&validation.held, kernel)).unwrap_or_default();
        let fit = Fit::new(&study, backtest, &not_held_out, &measured);
        let rows = samples.len() + measured.timings.len();
        let source = format!("{} of {}", crate::wording::counted(rows, "row"), names(&options.results));
        let memory = catalog.calibration.memory.clone();
        Ok((Calibration { source, memory, ..study.calibration }, rows, fit))
    }
}

/// The calibration of a catalog that only logs have corrected.
fn memory_alone(options: &CalibrateOptions, catalog: &Catalog) -> Result<Calibration> {
    if options.results.is_empty() {
        return Err(Error::new("there are no results to calibrate on"));
    }
    if options.from_scratch || options.cross_validate || options.plots.is_some() {
        return Err(Error::new("`--from-scratch`, `--cross-validate` and `--plots` need benchmark results"));
    }
    let source = format!("{}; memory from {}", catalog.calibration.source, names(&options.results));
    Ok(Calibration { source, ..catalog.calibration.clone() })
}

/// The catalog with the factors of each log in turn.
fn correct(
    logs: &[Arc<File>],
    args: &CalibrateOptions,
    catalog: &Catalog,
) -> Result<(Catalog, Vec<Correction>)> {
    if logs.is_empty() && (args.gpu.is_some() || args.engine_version.is_some() || !args.command.is_empty()) {
        return Err(Error::new(format!(
            "`--gpu`, `--engine-version` and a launch are for a start-up log of {}, and no file is one",
            crate::engine::Engine::with_logs()
        )));
    }
    let (mut catalog, mut corrections) = (catalog.clone(), Vec::new());
    for file in logs {
        let log = StartupLog::read(file)?;
        let gpu = args
            .gpu
            .as_deref()
            .ok_or_else(|| Error::at(&log.at, "a log does not name its GPU; give `--gpu`"))?;
        let options = Options {
            engine_version: parsed("engine-version", args.engine_version.as_ref())?,
            ..Options::default()
        };
        let mut correction =
            Correction::new(log, &Stated { gpu, command: &args.command, options }, &catalog)?;
        let job = JobLog::scan(&file.path, file.text.as_bytes()).ok();
        correction.failure = job.filter(|job| job.failure.is_some()).map(|job| verdict::summary(&job));
        let mut calibration = catalog.calibration.clone();
        calibration.memory.insert(correction.key.clone(), correction.factors);
        catalog.calibrate(calibration);
        corrections.push(correction);
    }
    Ok((catalog, corrections))
}

pub(super) fn folder_and_name(path: &Path) -> Result<(&Path, &str)> {
    let parts = path.parent().zip(path.file_name().and_then(|name| name.to_str()));
    parts.ok_or_else(|| Error::new(format!("`{}` does not name a file", path.display())))
}

/// Names without folders, so that the file does not depend on where it was made.
pub(super) fn names(paths: &[PathBuf]) -> String {
    let names = paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy()));
    let names: Vec<_> = names.collect::<indexmap::IndexSet<_>>().into_iter().collect();
    names.join(", ")
}
