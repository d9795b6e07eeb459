//! `plan --into` where the checkout has an entry to start from.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexSet;

use super::options::parsed;
use super::plan_sibling::{Start, selects};
use super::{PlanFiles, PlanOptions, Sweepcast};
use crate::catalog::Catalog;
use crate::check::{CheckResult, Severity, Silencing};
use crate::document::Plans;
use crate::error::{Error, Result};
use crate::plan::like::moved::{Move, Moved};
use crate::plan::like::sibling::{engine_of, model_of};
use crate::plan::like::{self, Asked, Like, Trial};
use crate::plan::profile::Profile;
use crate::recipe::write::Addition;
use crate::recipe::write::like::{self as files, Setting};
use crate::recipe::{self, Options, Point};
use crate::report::figures;
use crate::report::plot::Figure;
use crate::source::output;
use crate::study::{self, Studied, Study};
use crate::wording::counted;

/// A plan, or else why the closest entry was no start for one. There is no reason where none is close.
type Started = std::result::Result<Plans, Option<String>>;

impl Sweepcast {
    pub(super) fn plan_like(
        &self,
        options: &PlanOptions,
        files: &PlanFiles,
        checkout: &Path,
    ) -> Result<Started> {
        options.validate()?;
        let catalog = &*self.catalog_with(Some(options.model.as_str()).filter(|model| !model.is_empty()))?;
        let target = recipe::Target { config: None, ..Addition::open(checkout)?.target() };
        let read = recipe::read(&target, catalog).map(|reading| reading.points);
        if let Some(key) = &options.like {
            let all = read?;
            let start = Start::new(key, &all, options, files, &target, catalog)?;
            return self.plan_from(&start, &all, options, files, checkout, catalog).map(Ok);
        }
        // A checkout without entries has nothing to start from.
        let all = read.unwrap_or_default();
        let Some(key) = Start::closest(&all, options, catalog) else { return Ok(Err(None)) };
        let why = match Start::new(key, &all, options, files, &target, catalog) {
            Ok(start) => {
                let plans = self.plan_from(&start, &all, options, files, checkout, catalog)?;
                if !plans.points.is_empty() {
                    return Ok(Ok(plans));
                }
                plans.like.and_then(|like| like.dropped.into_iter().next()).unwrap_or_default()
            }
            Err(error) => error.cause,
        };
        Ok(Err(Some(format!("The closest entry, `{key}`, was not used: {why}."))))
    }

    fn plan_from(
        &self,
        start: &Start,
        all: &[Point],
        options: &PlanOptions,
        files: &PlanFiles,
        checkout: &Path,
        catalog: &Catalog,
    ) -> Result<Plans> {
        let key = start.key;
        let assumed = Options {
            engine_version: parsed("engine-version", options.engine_version.as_ref())?,
            host_memory: parsed("host-memory", options.host_memory.as_ref())?,
            ..Options::default()
        };
        let moving = Move { checkout, setting: &start.setting, gpus: start.gpus, catalog, options: &assumed };
        let moved = if start.moves() { Some(moving.make(&start.points)?) } else { None };
        let seeds = moved.as_ref().map_or(start.points.clone(), |it| it.points.iter().collect());
        let seeds: Vec<&Point> =
            seeds.into_iter().filter(|point| moved.is_none() || selects(options, point)).collect();
        let (learnt, results) = self.learn_joined(&seeds, catalog, &assumed)?.unzip();
        let catalog = learnt.as_ref().unwrap_or(catalog);
        let asked = Asked {
            catalog,
            options: assumed.clone(),
            silencing: Silencing { levels: self.levels.clone(), partial: true },
            points: options.most_points(),
            is_capped: options.points.is_some(),
            gpu_hours: options.gpu_hours,
            concs: options.space(1).concs,
            draft_len: options.draft_len,
            pins: options.pins(),
            limits: options.limits(),
            is_proven: start.is_proven(),
        };
        let mut plan = like::plan(&seeds, &asked);
        let setting =
            Setting { heading: format!("Planned with sweepcast from {key}."), ..Setting::default() };
        let (addition, read) = settle(&mut plan, &setting, checkout, &asked)?;

        let first = start.points[0];
        let is_kin = |point: &&Point| {
            (model_of(point, catalog), engine_of(point)) == (model_of(first, catalog), engine_of(first))
        };
        let kin = study::all(all.iter().filter(is_kin).cloned().collect(), catalog, &assumed);
        let (own, others): (Vec<_>, Vec<_>) =
            kin.into_iter().partition(|(point, _)| point.id.config.as_deref() == Some(key));
        let price = options.price.first().copied();
        let plans = Plans::like(key, &plan, &studied(&read), &studied(&own), &studied(&others), price);
        let plans = Plans { results, ..plans };
        let Some(mut addition) = addition else { return Ok(plans) };

        let keys = addition.configs.clone();
        let scenario = if first.id.isl.is_some() { "fixed-seq-len" } else { "agentic-coding" };
        let is_mixed = plan.chosen.iter().any(|trial| trial.from.id.isl.is_some() != first.id.isl.is_some());
        let scenarios = if is_mixed { Vec::new() } else { vec![scenario] };
        addition.add_changelog(&keys, &scenarios, &description(key, &keys, start, &plan))?;
        let mut figures = output::Batch::default();
        if let Some(dir) = &files.plots {
            figures.add(dir, &draw(&read, &own, key)?, files.force)?;
        }
        let mut submission = self.submit(&addition, figures, catalog, &assumed, files.dry_run)?;
        if options.like.is_none() {
            submission
                .remarks
                .push(format!("It starts from `{key}`, the closest entry; `--like` names another."));
        }
        if let Some(Moved { left_out, resized, .. }) = &moved {
            submission.left_out.clone_from(left_out);
            submission.remarks.extend(resized.iter().cloned());
        }
        submission.to_choose.extend(start.to_choose.iter().cloned());
        if moved.is_some() || plan.chosen.iter().any(|trial| !trial.changes.is_empty()) {
            submission
                .to_choose
                .push("Reread the carried comments: some may speak of a value that changed.".into());
        }
        let beside = plan.tuned_beside(&seeds);
        if !beside.is_empty() {
            submission.to_choose.push(format!(
                "Review {}: they are not modelled, and may have been tuned for the values that changed.",
                beside.join(", ")
            ));
        }
        Ok(plans.submitting(submission))
    }
}

/// Writes the plan in memory, and drops points until the files as read back get no warning. The chosen points end
/// in the order in which they are read. There is no addition if none is left.
fn settle<'a>(
    plan: &mut Like<'a>,
    setting: &Setting,
    checkout: &Path,
    asked: &Asked<'a>,
) -> Result<(Option<Addition>, Vec<Studied<'a>>)> {
    while !plan.chosen.is_empty() {
        let mut addition = Addition::open(checkout)?;
        let order =
            files::add(&mut addition, &Vec::from_iter(plan.chosen.iter().map(Trial::derived)), setting)?;
        let read = study::all(
            recipe::read(&addition.target(), asked.catalog)?.points,
            asked.catalog,
            &asked.options,
        );
        if read.len() != order.len() {
            return Err(Error::new("the new entry does not read back as it was planned"));
        }
        let mut faults = CheckResult::new(&read, &asked.silencing).findings;
        faults.retain(|finding| finding.severity > Severity::Note);
        let trials = std::mem::take(&mut plan.chosen);
        for ((point, study), index) in read.iter().zip(order) {
            let (trial, id) = (&trials[index], &point.id);
            let fault = faults.iter().find(|fault| fault.points.iter().any(|(own, _)| own == id));
            match fault.map(|it| it.message.clone()).or(study.as_ref().err().map(ToString::to_string)) {
                Some(reason) => plan.dropped.push((trial.from, trial.conc(), reason)),
                None => plan.chosen.push(trial.clone()),
            }
        }
        if plan.chosen.len() == read.len() {
            return Ok((Some(addition), read));
        }
    }
    Ok((None, Vec::new()))
}

fn studied<'s, 'a>(all: &'s [Studied<'a>]) -> Vec<(&'s Point, &'s Study<'a>)> {
    all.iter().filter_map(|(point, study)| Some((point, study.as_ref().ok()?))).collect()
}

/// The changelog's sentences.
fn description(from: &str, keys: &[String], start: &Start, plan: &Like) -> Vec<String> {
    let points = counted(plan.chosen.len(), "point");
    let mut lines = vec![format!("Add {} with {points}, starting from {from}.", keys.join(", "))];
    lines.extend(start.setting.fields.iter().map(|(field, value)| format!("Its {field} is {value}.")));
    let new = plan.chosen.iter().filter(|trial| !trial.is_merged_load());
    let new: BTreeSet<u32> = new.map(Trial::conc).collect();
    if !new.is_empty() {
        let loads: Vec<String> = new.iter().map(u32::to_string).collect();
        lines.push(format!("New points run at concurrency {}.", loads.join(", ")));
    }
    let edits = plan.chosen.iter().flat_map(|trial| &trial.changes).flat_map(|change| &change.edits);
    let changed: IndexSet<&str> = edits.map(|edit| edit.edit.setting.as_str()).collect();
    if !changed.is_empty() {
        lines.push(format!("Changed settings: {}.", Vec::from_iter(changed).join(", ")));
    }
    lines
}

/// The plan's figures, with the sibling's frontier beside its own.
fn draw(planned: &[Studied], sibling: &[Studied], key: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let (new, old) = (Profile::of_sweep(planned), Profile::of_sweep(sibling));
    let caption = "Both lines are forecasts, and each mark is named by its concurrency.";
    let sweeps = [("the plan".to_owned(), &new), (key.to_owned(), &old)];
    let both = figures::frontier::of_several(
        "The plan beside the entry that it starts from".into(),
        caption,
        &sweeps,
    );
    let topics = figures::topics(&new, Default::default(), &format!("like {key}"));
    let rest = topics.iter().flat_map(|topic| &topic.figures).filter(|figure| figure.name != both.name);
    Figure::files_of([&both].into_iter().chain(rest))
}
