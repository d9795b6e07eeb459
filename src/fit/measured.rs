//! Files of results and of step times, read and deployed.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Sample, Timing, recipes};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::results::{self, TimedStep};
use crate::source::File;

#[derive(Default)]
pub struct Measured {
    pub samples: Vec<Sample>,
    pub timings: Vec<Timing>,
    /// Why each of the other rows cannot be fitted.
    pub dropped: Vec<Error>,
    /// Why rows that name a recipe are fitted without it.
    pub without_recipe: Vec<Error>,
}

impl Measured {
    pub fn read(files: &[Arc<File>], checkout: Option<&Path>, catalog: &Catalog) -> Result<Self> {
        let (mut measured, mut rows) = (Self::default(), Vec::new());
        for file in files {
            if TimedStep::recognises(file) {
                for step in TimedStep::read(file)? {
                    measured.timings.push(Timing::new(&step, catalog)?);
                }
            } else {
                rows.extend(results::read(file, catalog)?);
            }
        }
        let mut systems = vec![None; rows.len()];
        if let Some(checkout) = checkout {
            for ((row, system), found) in
                rows.iter().zip(&mut systems).zip(recipes::find(&rows, checkout, catalog))
            {
                match found.transpose() {
                    Ok(found) => *system = found,
                    Err(error) => measured.without_recipe.push(Error::at(&row.at, error.cause)),
                }
            }
            if systems.iter().all(Option::is_none) {
                return Err(failure(&measured.without_recipe, "no row's recipe was found in the checkout"));
            }
        }
        let samples = rows.par_iter().zip(systems).map(|(row, system)| Sample::new(row, system, catalog));
        for sample in samples.collect::<Vec<_>>() {
            match sample {
                Ok(sample) => measured.samples.push(sample),
                Err(error) => measured.dropped.push(error),
            }
        }
        if measured.samples.is_empty() && measured.timings.is_empty() {
            return Err(failure(&measured.dropped, "no row can be fitted"));
        }
        Ok(measured)
    }
}

/// With the first of its causes.
fn failure(causes: &[Error], outcome: &str) -> Error {
    match causes.first() {
        Some(Error { cause, at, .. }) => {
            Error { cause: format!("{cause}; {outcome}"), at: at.clone(), expected: None }
        }
        None => Error::new(outcome),
    }
}
