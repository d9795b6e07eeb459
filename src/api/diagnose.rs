//! `diagnose`: why a job died, and the edit that prevents it.

use std::path::{Path, PathBuf};

use super::calibrate::{folder_and_name, names};
use super::options::parse;
use super::target::Reader;
use super::{Sweepcast, Target};
use crate::catalog::{Calibration, Catalog};
use crate::check::{self, Rule};
use crate::deployment::Knob;
use crate::diagnose::{self, Lesson, Match, verdict};
use crate::document::{Diagnosis, Fixes, MemoryCorrection, PointId};
use crate::engine::{Fault, LineEdit};
use crate::error::{Error, Result};
use crate::recipe::{self, Options, Point, Reading};
use crate::results::{Failure, JobLog};
use crate::source::output;
use crate::study;

/// How near a GPU's memory is to the size that a failed allocation reports.
const SAME_MEMORY: f64 = 0.01;

/// The options of `diagnose`.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct DiagnoseOptions {
    /// A job's log, plain or gzip, or a folder of its logs. `-` reads standard input
    pub log: PathBuf,
    /// Make the first remedy's edits in the target's files
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["command", "set", "rev"]))]
    pub fix: bool,
    /// Write what the log taught the memory ledger here, for --calibration to load
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub out: Option<PathBuf>,
    /// Replace that file if it exists
    #[cfg_attr(feature = "cli", arg(long))]
    pub force: bool,
}

impl Sweepcast {
    /// What `diagnose` prints. With a target that names no path, config or command, the launch is the log's own.
    pub fn diagnose(&self, options: &DiagnoseOptions, target: &Target) -> Result<Diagnosis> {
        let has_files = target.path.is_some() || target.config.is_some() || target.rev.is_some();
        if options.fix && (!has_files || target.rev.is_some() || !target.set.is_empty()) {
            return Err(Error::new(
                "`--fix` edits files on disk: give their path, and no `--rev` or `--set`",
            ));
        }
        options.out.iter().try_for_each(|path| output::check_free(path, options.force))?;
        let reader = self.reader(target)?;
        let log = JobLog::read(&options.log)?;
        let mut diagnosis = Diagnosis::new(&log);
        let Reading { points, root, .. } = if options.fix {
            reader.as_listed()?
        } else if has_files || !target.command.is_empty() {
            reader.as_written()?
        } else {
            match logged_launch(&log, &reader, &mut diagnosis.assumptions) {
                Ok(reading) => reading,
                Err(cause) => return without_launch(diagnosis, options, cause),
            }
        };
        let mut points = reader.changed(points)?;
        if let Some(engine) = log.engine {
            points.retain(|point| point.started().all(|pool| pool.launch.engine == engine));
            if points.is_empty() {
                return Err(Error::new(format!(
                    "this log is {}'s, and no launch of the target is",
                    engine.title()
                )));
            }
        }
        let stated = options_for(&log, &reader);
        let before = study::all(points, &reader.catalog, &stated);
        let writer = diagnose::find_writer(&log, &before);
        let found = writer.and_then(|it| Some((it, before[it.point].1.as_ref().ok()?.pool(it.pool)?)));
        let Some((writer, pool)) = found else {
            let cause = before.iter().find_map(|(_, study)| study.as_ref().err().cloned());
            return without_launch(
                diagnosis,
                options,
                cause.unwrap_or_else(|| Error::new("the target has no points")),
            );
        };
        let lesson = Lesson::new(&log, pool, &reader.catalog);
        let catalog = lesson.taught(&reader.catalog);
        let after = study::all(before.iter().map(|(point, _)| point.clone()).collect(), &catalog, &stated);
        let edits = judge(&mut diagnosis, &log, writer, &after);
        if diagnosis.class != Some(verdict::NOT_SIZING) {
            diagnosis.memory = lesson.correction.as_ref().map(MemoryCorrection::new);
            diagnosis.notes.extend(lesson.notes);
        }
        let mut batch = output::Batch::default();
        if options.fix
            && let Some(failure) = &log.failure
        {
            let fixes = Fixes::new(fix(&reader, &catalog, &stated, failure, &edits)?, root);
            batch = fixes.patch.batch(&fixes.root)?;
            diagnosis.fixes = Some(fixes);
        }
        if let Some(path) = &options.out {
            let (folder, name) = folder_and_name(path)?;
            let logs = names(std::slice::from_ref(&options.log));
            let source = format!("{}; memory from {logs}", catalog.calibration.source);
            let text = Calibration { source, ..catalog.calibration.clone() }.to_yaml();
            batch.add(folder, &[(name.into(), text.into_bytes())], options.force)?;
            diagnosis.out = Some(path.display().to_string());
        }
        batch.write()?;
        Ok(diagnosis)
    }
}

/// A version that the user states wins over the log's.
fn options_for(log: &JobLog, reader: &Reader) -> Options {
    Options { engine_version: reader.options.engine_version.or(log.version), ..reader.options.clone() }
}

/// Adds what the corrected studies say, and gives the edits that are safe to make.
fn judge<'a>(
    diagnosis: &mut Diagnosis,
    log: &JobLog,
    writer: Match,
    points: &'a [study::Studied<'a>],
) -> Vec<LineEdit> {
    let (point, study) = &points[writer.point];
    let Some(pool) = study.as_ref().ok().and_then(|study| study.pool(writer.pool)) else { return Vec::new() };
    diagnosis.point = Some(PointId::new(&point.id));
    diagnosis.role = Some(pool.worker.role.name());
    diagnosis.assumptions.extend(pool.deployment().assumptions.iter().cloned());
    if writer.equals > 1 {
        diagnosis.assumptions.push(format!(
            "the log fits {} workers of the target alike, and is taken as that of the one most at risk",
            writer.equals
        ));
    }
    let remedies = diagnose::remedies(log, pool, points);
    diagnosis.advise(&remedies);
    let Some(failure) = &log.failure else { return Vec::new() };
    if remedies.is_empty() {
        diagnosis.advice = verdict::last_resort(failure);
    }
    for (index, (other, study)) in points.iter().enumerate() {
        let is_alike = index != writer.point && (&other.model, &other.gpu) == (&point.model, &point.gpu);
        if is_alike && study.as_ref().is_ok_and(|study| diagnose::shares_fate(failure, pool, study)) {
            diagnosis.also_failing.push(PointId::new(&other.id));
        }
    }
    remedies
        .into_iter()
        .next()
        .filter(|first| first.caveat.is_none())
        .map(|first| first.edits)
        .unwrap_or_default()
}

/// The launch that the log prints, on the stated GPU or on one of the size that it reports.
fn logged_launch(log: &JobLog, reader: &Reader, assumptions: &mut Vec<String>) -> Result<Reading> {
    let arguments = log.arguments.as_ref().ok_or_else(|| {
        Error::new(
            "the log does not print its arguments; give a target, or `--gpu` and the launch after `--`",
        )
    })?;
    let mut point = recipe::from_launch(arguments.launch()?);
    point.id.conc = log.conc.filter(|conc| (1..=recipe::MOST_CLIENTS).contains(conc));
    if reader.target.gpu.is_none() {
        let total = log.failure.as_ref().and_then(|failure| failure.total);
        let mut gpus = reader.catalog.gpus.iter();
        let gpu = total.and_then(|total| gpus.find(|gpu| (gpu.memory() / total - 1.0).abs() < SAME_MEMORY));
        let gpu = gpu.ok_or_else(|| Error::new("the log does not name its GPU; give `--gpu`"))?;
        assumptions.push(format!("{}, by the size of its memory; give `--gpu` for another", gpu.name));
        point.gpu = Some(gpu.name.clone());
    }
    let mut reading = reader.loaded(Reading::new(vec![point], Path::new(".")))?;
    let stated = options_for(log, reader);
    reading.points.iter_mut().try_for_each(|point| unscale(point, &reader.catalog, &stated))?;
    Ok(reading)
}

/// An engine that scales its fraction prints the product, and an edit has to be of the fraction as it was typed.
fn unscale(point: &mut Point, catalog: &Catalog, options: &Options) -> Result<()> {
    let deployment = point.deploy(catalog, options)?;
    for worker in deployment.workers.iter().filter(|worker| worker.budget.scale != 1.0) {
        let typed = worker.budget.fraction / worker.budget.scale;
        let change = parse("set", &format!("{}={typed:.3}", worker.origin(Knob::Fraction).name))?;
        point.change(&[change], catalog)?;
    }
    Ok(())
}

/// The class and the line stand without a launch, but nothing can be written.
fn without_launch(mut diagnosis: Diagnosis, options: &DiagnoseOptions, cause: Error) -> Result<Diagnosis> {
    if options.fix || options.out.is_some() {
        return Err(cause);
    }
    if diagnosis.class != Some(verdict::NOT_SIZING) {
        diagnosis.notes.push(format!("the launch was not judged: {cause}"));
    }
    Ok(diagnosis)
}

fn fix(
    reader: &Reader,
    catalog: &Catalog,
    stated: &Options,
    failure: &Failure,
    edits: &[LineEdit],
) -> Result<check::Fixes> {
    let rule = Rule::named(match failure.fault {
        Fault::GpuMemory | Fault::Budget => "gpu-headroom",
        Fault::Pool => "pool-too-small",
        Fault::StateBlocks => "too-few-state-pages",
        Fault::HostMemory | Fault::Killed | Fault::Vanished => "host-pool-too-large",
        Fault::Thrash => "cache-cliff",
        _ => "refused-at-start",
    })?;
    // Every entry is read, since one that was not selected may read an edited line too.
    let read = |replaced: &[_]| {
        let files = recipe::Target { config: None, replaced: replaced.to_vec(), ..reader.files.clone() };
        Ok(study::all(reader.loaded(recipe::read(&files, catalog)?)?.points, catalog, stated))
    };
    check::make_edits(&read, rule, edits, &reader.silencing())
}
