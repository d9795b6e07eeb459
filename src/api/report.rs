//! `report`: all that a design review shows, gathered for its page.

use std::collections::HashSet;
use std::path::PathBuf;

use indexmap::IndexMap;

use super::plan_files::recipes;
use super::{PlanOptions, Sweepcast, Target};
use crate::catalog::Catalog;
use crate::check::{self, CheckResult, State};
use crate::document::{Check, Plans, PointId, Report, Review, SCHEMA};
use crate::error::{Error, Result};
use crate::plan::profile::Profile;
use crate::plan::{measured, review};
use crate::recipe::{self, Options, Point};
use crate::report::figures::change::before_and_after;
use crate::report::page::sweep::{Sweep, name_of};
use crate::report::page::{self, Charted, Merged, Page};
use crate::report::shell;
use crate::results::Row;
use crate::source::{Places, output};
use crate::study::{self, Studied};
use crate::wording::first_few;

/// Each sweep takes about ten figures, so a page with more would not be read.
const MOST_SWEEPS: usize = 6;
/// A change to a shared script can touch hundreds.
const MOST_CHANGED_SWEEPS: usize = 3;

/// Where a design review goes, and what it lays over the forecasts.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct ReportOptions {
    /// Write report.html, summary.md and figures/ here
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub out: PathBuf,
    /// Measured results to go by and to lay over the frontier, in any format that `calibrate` reads
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub results: Vec<PathBuf>,
    /// Show a new plan beside the closest merged sweep of this checkout, or the one that --like names
    #[cfg_attr(feature = "cli", arg(long, value_name = "CHECKOUT"))]
    pub beside: Option<PathBuf>,
    /// Replace files that exist
    #[cfg_attr(feature = "cli", arg(long))]
    pub force: bool,
    /// The arguments of the command that makes the page again, which it quotes
    #[cfg_attr(feature = "cli", arg(skip))]
    pub arguments: Vec<String>,
}

impl Sweepcast {
    /// Writes the review of a target's sweeps, as `report` does.
    pub fn report(&self, target: &Target, options: &ReportOptions) -> Result<Report> {
        options.check_target()?;
        let informed = self.with_results(&options.results)?;
        let reader = informed.reader(target)?;
        let writer = Writer::new(options, &reader.catalog)?;
        let reading = reader.as_written()?;
        let studies = reader.studies(reading.points)?;
        let check = Check::new(&CheckResult::new(&studies, &reader.silencing()), Places::new(&reading.root));
        let sweeps = by_sweep(studies, |(point, _)| point);
        if sweeps.len() > MOST_SWEEPS {
            let mut keys: Vec<String> =
                sweeps.values().filter_map(|it| it.first()?.0.id.config.clone()).collect();
            keys.dedup();
            return Err(Error::new(format!(
                "the target has {} sweeps, and a page shows at most {MOST_SWEEPS}; choose with `--config KEY` among {}",
                sweeps.len(),
                first_few(keys, ", ")
            )));
        }
        let sweeps: Vec<Sweep> =
            sweeps.into_iter().map(|(name, points)| writer.sweep(name, &points)).collect();
        Ok(Report {
            results: reader.results.clone(),
            ..writer.write(&page::sweep::page(&sweeps, &check), true)?
        })
    }

    /// Writes the review of what changed since the merge base with a git revision, as `report --base` does.
    pub fn report_change(&self, target: &Target, base: &str, options: &ReportOptions) -> Result<Report> {
        options.check_target()?;
        let reader = self.reader(target)?;
        let writer = Writer::new(options, &reader.catalog)?;
        let head = reader.as_listed()?;
        let (change, check) = self.changes(&reader, base, &head)?;
        let studied = |points| study::all(points, &reader.catalog, &reader.options);
        let mut touched = touched(&change, &check, head.points);
        touched.retain(|_, points| points.iter().any(|point| point.started().next().is_some()));
        let (count, mut drawn) = (touched.len(), Vec::new());
        for (name, points) in touched.into_iter().take(MOST_CHANGED_SWEEPS) {
            let before = Profile::of_sweep(&studied(as_in_base(&name, &points, &change)));
            let sweep = writer.sweep(name, &studied(points));
            let figures = before_and_after(&change, &before, &sweep.charted.profile, &sweep.name);
            drawn.push((sweep, figures));
        }
        let compared = check.change.as_ref().ok_or_else(|| Error::new("there is no change to review"))?;
        writer.write(&page::change::page(&check, compared, drawn, count), true)
    }

    /// Writes the review of a new plan, as `report --model` does.
    pub fn report_plan(&self, asked: &PlanOptions, options: &ReportOptions) -> Result<Report> {
        options.check_free()?;
        if asked.like.is_some() && options.beside.is_none() {
            return Err(Error::new(
                "`--like` names an entry to compare with, so it needs `--beside CHECKOUT`",
            ));
        }
        let informed = self.with_results(&options.results)?;
        informed.search(&PlanOptions { like: None, ..asked.clone() }, |searched| {
            let (catalog, plans) = (searched.catalog, Plans::new(&searched.plans));
            let writer = Writer::new(options, catalog)?;
            let (mut charted, mut checks) = (Vec::new(), Vec::new());
            for (((plan, request), cluster), (_, described)) in searched.each().zip(plans.each()) {
                let merged =
                    options.beside.as_ref().map(|checkout| informed.merged(checkout, asked, request));
                charted.push(writer.charted(Profile::of_plan(plan, request), merged.transpose()?));
                if !described.is_empty() {
                    let points = recipe::read_files(recipes(plan, request, cluster, &described)?, catalog)?;
                    let engine_version = Some(request.tuner.site.release.version.into());
                    checks.push(self.check_unwritten(
                        points,
                        catalog,
                        &Options { engine_version, ..Options::default() },
                    ));
                }
            }
            let report =
                writer.write(&page::plan::page(&plans, &charted, &checks), !plans.points.is_empty())?;
            Ok(Report { results: searched.results.clone(), ..report })
        })
    }
}

impl ReportOptions {
    fn check_target(&self) -> Result<()> {
        match self.beside {
            Some(_) => {
                Err(Error::new("`--beside` is for a new plan: give `--model` and `--gpu`, and no target"))
            }
            None => Ok(()),
        }
    }

    /// Figures take a while, so a page in the way is reported first.
    fn check_free(&self) -> Result<()> {
        output::check_free(&self.out.join(page::PAGE), self.force)
    }
}

struct Writer<'a> {
    options: &'a ReportOptions,
    catalog: &'a Catalog,
    results: Vec<Row>,
}

impl<'a> Writer<'a> {
    fn new(options: &'a ReportOptions, catalog: &'a Catalog) -> Result<Self> {
        options.check_free()?;
        Ok(Self { options, catalog, results: super::results::read(&options.results, catalog)? })
    }

    fn charted(&self, profile: Profile, merged: Option<Option<Merged>>) -> Charted {
        let other = merged.iter().flatten().map(|merged| &merged.profile).next();
        let measured = (!self.results.is_empty())
            .then(|| measured::beside(&profile, other, &self.results, self.catalog));
        Charted { profile, measured, merged, calibration: self.catalog.calibration.source.clone() }
    }

    fn sweep(&self, name: String, points: &[Studied]) -> Sweep {
        Sweep {
            name,
            config: points.first().and_then(|(point, _)| point.id.config.clone()),
            charted: self.charted(Profile::of_sweep(points), None),
            review: Review::new(&review::review(points), points),
        }
    }

    fn write(&self, page: &Page, feasible: bool) -> Result<Report> {
        let ReportOptions { out, force, arguments, .. } = self.options;
        let files = page.files(&shell::own_command(arguments))?;
        output::write_all(out, &files, *force)?;
        let path = |name: &str| out.join(name).display().to_string();
        Ok(Report {
            schema: SCHEMA,
            decision: page.decision().into(),
            page: path(page::PAGE),
            summary: path(page::SUMMARY),
            files: files.iter().map(|(name, _)| path(name)).collect(),
            risks: page.tally(),
            feasible,
            results: None,
        })
    }
}

fn sweep_of(point: &Point) -> String {
    name_of(&PointId::new(&point.id))
}

fn by_sweep<T>(items: Vec<T>, point: fn(&T) -> &Point) -> IndexMap<String, Vec<T>> {
    let mut sweeps = IndexMap::<String, Vec<T>>::new();
    for item in items {
        sweeps.entry(sweep_of(point(&item))).or_default().push(item);
    }
    sweeps
}

/// The sweeps of the head that a change touches, those with the gravest new findings first.
fn touched(change: &check::Change, check: &Check, head: Vec<Point>) -> IndexMap<String, Vec<Point>> {
    let states = change.points.iter().flat_map(|point| [&point.before, &point.after]).flatten();
    let names: HashSet<String> =
        states.map(|state| sweep_of(&state.point)).chain(check.checked.iter().map(name_of)).collect();
    let mut sweeps = by_sweep(head, |point| point);
    sweeps.retain(|name, _| names.contains(name));
    sweeps.sort_by_cached_key(|name, _| {
        let first = check.findings.iter().position(|finding| finding.ids().any(|id| name_of(id) == *name));
        first.unwrap_or(check.findings.len())
    });
    sweeps
}

/// A sweep with the change undone.
fn as_in_base(name: &str, points: &[Point], change: &check::Change) -> Vec<Point> {
    let is_new =
        |point: &&Point| change.points.iter().flat_map(|it| &it.after).any(|it| it.point.id == point.id);
    let earlier = change.points.iter().flat_map(|it| &it.before).map(|State { point, .. }| point);
    points
        .iter()
        .filter(|point| !is_new(point))
        .chain(earlier.filter(|point| sweep_of(point) == name))
        .cloned()
        .collect()
}
