//! Finds the recipe that each row of results was run from, in a checkout's history.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use crate::catalog::Catalog;
use crate::cost::system::System;
use crate::error::{Error, Result};
use crate::recipe::{self, Options, Point, Target};
use crate::results::{Described, RecipeName, Row};
use crate::study::Study;

/// For each row that names a recipe, its system or why there is none.
pub fn find(rows: &[Row], checkout: &Path, catalog: &Catalog) -> Vec<Option<Result<System>>> {
    let mut keys: BTreeMap<Option<&str>, BTreeSet<&str>> = BTreeMap::new();
    for (_, name) in rows.iter().filter_map(named) {
        keys.entry(name.rev.as_deref()).or_default().insert(&name.config);
    }
    let read = |rev: Option<&str>, keys: BTreeSet<&str>| {
        let target = Target {
            path: checkout.into(),
            config: Some(Vec::from_iter(keys).join(",")),
            rev: rev.map(String::from),
            ..Target::default()
        };
        recipe::read(&target, catalog).map(|reading| reading.points)
    };
    let points: BTreeMap<_, _> = keys.into_par_iter().map(|(rev, keys)| (rev, read(rev, keys))).collect();
    let system = |(row, name): (&Described, &RecipeName)| {
        let points = points[&name.rev.as_deref()].as_ref().map_err(Error::clone)?;
        system(only_point(points, row, name)?, catalog)
    };
    rows.par_iter().map(|row| named(row).map(system)).collect()
}

fn named(row: &Row) -> Option<(&Described, &RecipeName)> {
    let point = row.point.as_ref().ok()?;
    Some((point, point.recipe.as_ref()?))
}

fn only_point<'a>(points: &'a [Point], row: &Described, name: &RecipeName) -> Result<&'a Point> {
    let mut found = points.iter().filter(|Point { id, .. }| {
        id.config.as_ref() == Some(&name.config)
            && (id.conc, id.isl.zip(id.osl)) == (Some(row.conc), row.lengths)
            && (name.arm.is_none() || id.layout.as_deref() == name.arm.as_ref())
    });
    match (found.next(), found.next()) {
        (None, _) => Err(Error::new("its entry has no such point")),
        (Some(_), Some(_)) if name.arm.is_none() => {
            Err(Error::new("several rows of its entry have this load; give `arm`"))
        }
        (Some(point), _) => Ok(point),
    }
}

fn system(point: &Point, catalog: &Catalog) -> Result<System> {
    let study = Study::of(point, catalog, &Options::default())?;
    if study.expected().is_none() {
        return Err(Error::new("its recipe is judged not to start"));
    }
    Ok(study.assessment.system)
}
