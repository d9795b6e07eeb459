//! `calibrate`: fits the speed model to benchmark results.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::{Format, Outcome};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::fit::study::Method;
use crate::fit::validation::Holdout;
use crate::fit::{Priors, Sample};
use crate::report::calibration::{self, FIGURE_NAME, Report};
use crate::report::output;
use crate::{results, source};

#[derive(clap::Args)]
pub struct Args {
    /// agg_bmk.json, agentic result files, dashboard API rows, the dashboard's CSV or a table of points
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// Write the calibration here, for --calibration to load
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// Fit every coefficient from its prior, instead of adjusting only the measured stacks
    #[arg(long)]
    from_scratch: bool,
    /// Also forecast each layout, and each model and GPU pair, from the other rows alone
    #[arg(long)]
    cross_validate: bool,
    /// Draw predicted against measured throughput here, as SVG and PNG
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,
    /// Where the results came from, for the file [default: the row count and the files' names]
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Outcome> {
    let out = args.out.as_deref().map(folder_and_name).transpose()?;
    // A fit can take minutes, so a file in the way is reported first.
    let plots =
        args.plots.iter().flat_map(|dir| ["svg", "png"].map(|end| dir.join(format!("{FIGURE_NAME}.{end}"))));
    plots.chain(args.out.clone()).try_for_each(|path| output::check_free(&path, args.force))?;

    let (samples, dropped) = read(&args.results, catalog)?;
    let asked = Holdout::ALL.into_iter().filter(|_| args.cross_validate);
    let (holdouts, not_held_out) = asked.partition::<Vec<_>, _>(|holdout| holdout.divides(&samples));
    let priors = Priors::builtin()?;
    let method =
        Method { priors: &priors, current: &catalog.calibration, from_scratch: args.from_scratch, holdouts };
    let bar = progress_bar(method.steps());
    let mut study = method.study(&samples, &|| bar.inc(1));
    bar.finish_and_clear();
    study.calibration.source =
        args.source.clone().unwrap_or_else(|| provenance(samples.len(), &args.results));

    if let Some((folder, name)) = out {
        output::write_all(folder, &[(name.into(), study.calibration.to_yaml().into_bytes())], args.force)?;
    }
    if let Some(dir) = &args.plots {
        output::write_all(dir, &calibration::figure(&study).files()?, args.force)?;
    }
    let written = args.out.as_ref().map(|path| path.display().to_string());
    let report = Report { study: &study, dropped: &dropped, not_held_out: &not_held_out, written };
    Ok(Outcome::done(match args.format {
        Format::Text => report.text(),
        Format::Json => report.json(),
    }))
}

fn folder_and_name(path: &Path) -> Result<(&Path, &str)> {
    let parts = path.parent().zip(path.file_name().and_then(|name| name.to_str()));
    parts.ok_or_else(|| Error::new(format!("`{}` does not name a file", path.display())))
}

/// The rows that can be fitted, and why each of the others cannot.
fn read(paths: &[PathBuf], catalog: &Catalog) -> Result<(Vec<Sample>, Vec<Error>)> {
    let mut rows = Vec::new();
    for path in paths {
        rows.extend(results::read(&source::read_file(path)?, catalog)?);
    }
    let (mut samples, mut dropped) = (Vec::new(), Vec::new());
    for sample in rows.par_iter().map(|row| Sample::new(row, catalog)).collect::<Vec<_>>() {
        match sample {
            Ok(sample) => samples.push(sample),
            Err(error) => dropped.push(error),
        }
    }
    match dropped.first().filter(|_| samples.is_empty()) {
        Some(Error { cause, at, .. }) => {
            Err(Error { cause: format!("{cause}; no row can be fitted"), at: at.clone(), expected: None })
        }
        None => Ok((samples, dropped)),
    }
}

/// Names without folders, so that the file does not depend on where it was made.
fn provenance(rows: usize, paths: &[PathBuf]) -> String {
    let names = paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy()));
    let names: Vec<_> = names.collect::<indexmap::IndexSet<_>>().into_iter().collect();
    format!("{} of {}", crate::report::counted(rows, "row"), names.join(", "))
}

/// Drawn only when stderr is a terminal.
fn progress_bar(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("Fitting {bar:40} {percent}%, {eta} left");
    ProgressBar::new(steps as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
