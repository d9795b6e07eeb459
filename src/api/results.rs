//! `--results`: measured points that an answer goes by.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use super::options::{invalid, within};
use super::target::Reader;
use super::{Sweepcast, Target};
use crate::catalog::Catalog;
use crate::cost::correction;
use crate::deployment::Deployment;
use crate::document::{NextRun, ResultsUsed, Review};
use crate::error::Result;
use crate::fit::first_results;
use crate::plan::next::{self, Budget};
use crate::plan::review;
use crate::recipe::{Options, Point};
use crate::results::{self, Row};
use crate::source;
use crate::study;

const USUAL_RUNS: u16 = 3;
const MOST_RUNS: u16 = 64;

impl Sweepcast {
    /// A copy whose predictions, plans and checks go by these files of results, as with `--results`.
    pub fn with_results(&self, paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut copy = self.clone();
        copy.results = read(paths, &self.catalog)?;
        Ok(copy)
    }

    /// What `plan PATH --results` prints: the review, and the runs that are most worth making next.
    /// With neither limit, they are at most three.
    pub fn plan_next(&self, target: &Target, points: Option<u16>, gpu_hours: Option<f64>) -> Result<Review> {
        within("points", points, 1..=MOST_RUNS)?;
        if let Some(hours) = gpu_hours.filter(|hours| hours.is_nan() || *hours <= 0.0) {
            return Err(invalid("gpu-hours", hours, "expected a number above 0"));
        }
        let points = points.unwrap_or(if gpu_hours.is_some() { MOST_RUNS } else { USUAL_RUNS });
        let budget = Budget { points: points.into(), cost: gpu_hours.unwrap_or(f64::INFINITY) };
        let reader = self.reader(target)?;
        let sweep = reader.studies(reader.as_written()?.points)?;
        Ok(Review {
            next: Some(next::runs(&sweep, budget).iter().map(NextRun::new).collect()),
            results: reader.results.clone(),
            ..Review::new(&review::review(&sweep), &sweep)
        })
    }

    /// A catalog that has learnt from the results of `wanted` deployments, which have no recipes. `None` without results.
    pub(super) fn learn_flagless(
        &self,
        catalog: &Catalog,
        wanted: &(dyn Fn(&Deployment) -> bool + Sync),
    ) -> Result<Option<(Catalog, ResultsUsed)>> {
        if self.results.is_empty() {
            return Ok(None);
        }
        let (runs, tally) = first_results::learn(&self.results, &[], wanted, catalog)?;
        Ok(Some((Catalog { runs, ..catalog.clone() }, ResultsUsed::new(tally))))
    }

    /// The same for points that have recipes, to which rows are joined.
    pub(super) fn learn_joined(
        &self,
        points: &[&Point],
        catalog: &Catalog,
        options: &Options,
    ) -> Result<Option<(Catalog, ResultsUsed)>> {
        if self.results.is_empty() {
            return Ok(None);
        }
        let sweep = study::all(points.iter().copied().cloned().collect(), catalog, options);
        let studies = sweep.iter().filter_map(|(_, study)| study.as_ref().ok());
        let stacks: HashSet<String> = studies.map(|study| correction::stack(study.deployment())).collect();
        let wanted = |deployment: &Deployment| stacks.contains(&correction::stack(deployment));
        let (runs, tally) = first_results::learn(&self.results, &sweep, &wanted, catalog)?;
        Ok(Some((Catalog { runs, ..catalog.clone() }, ResultsUsed::new(tally))))
    }

    /// Joins the rows to the points as they are written, before `--conc` selects any and before `--set`.
    pub(super) fn inform<'a>(&self, mut reader: Reader<'a>) -> Result<Reader<'a>> {
        if self.results.is_empty() {
            return Ok(reader);
        }
        let points = reader.at_every_load()?.points;
        if let Some((catalog, used)) =
            self.learn_joined(&Vec::from_iter(&points), &reader.catalog, &reader.options)?
        {
            (reader.catalog, reader.results) = (Cow::Owned(catalog), Some(used));
        }
        Ok(reader)
    }
}

/// A file of which no row can be read is an error; other unreadable rows may be of other models.
pub(super) fn read(paths: &[impl AsRef<Path>], catalog: &Catalog) -> Result<Vec<Row>> {
    let mut all = Vec::new();
    for path in paths {
        let rows = results::read(&source::read_file(path.as_ref())?, catalog)?;
        if let Some(first) = rows.first()
            && rows.iter().all(|row| row.point.is_err())
        {
            first.point.clone().map_err(|error| error.or_at(&first.at))?;
        }
        all.extend(rows);
    }
    Ok(all)
}
