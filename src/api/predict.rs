//! `predict`: the ledgers and the forecast of every point.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;

use super::target::Compared;
use super::{Sweepcast, Target};
use crate::cost::{Oracle, correction};
use crate::document::{Predictions, RowAnswer, RowForecast, RowForecasts, SCHEMA};
use crate::error::{Error, Result};
use crate::results::{self, Row};
use crate::source;
use crate::study::{Studied, described};

impl Sweepcast {
    /// What `predict` prints. A point that would not start has its ledger and no speed.
    pub fn predict_target(&self, target: &Target) -> Result<Predictions> {
        self.predictions(target, Predictions::new)
    }

    /// What `predict --explain` prints: the same, with each point's `explanation`.
    pub fn explain_target(&self, target: &Target) -> Result<Predictions> {
        self.predictions(target, Predictions::explained)
    }

    fn predictions(&self, target: &Target, describe: fn(&[Studied]) -> Predictions) -> Result<Predictions> {
        let reader = self.reader(target)?;
        let Compared { after, before } =
            reader.compare(reader.as_written()?.points, |point| reader.study(point))?;
        Ok(Predictions {
            results: reader.results.clone(),
            before: before.map(|before| describe(&before).into()),
            ..describe(&after)
        })
    }

    /// What `predict --table` prints, for a CSV table or a results file.
    pub fn predict_table(&self, path: impl AsRef<Path>) -> Result<RowForecasts> {
        let catalog = &self.catalog;
        let file = source::read_file(path.as_ref())?;
        let rows = results::read_points(&file, catalog)?;
        let stacks = LazyLock::new(|| {
            let deployed =
                rows.iter().filter_map(|row| described::deploy(row.point.as_ref().ok()?, catalog).ok());
            HashSet::<String>::from_iter(deployed.map(|it| correction::stack(&it)))
        });
        let (learnt, used) =
            self.learn_flagless(catalog, &|it| stacks.contains(&correction::stack(it)))?.unzip();
        let catalog = learnt.as_ref().unwrap_or(catalog);
        let answer = |row: &Row| {
            let deployment = described::deploy(row.point.as_ref().map_err(Error::clone)?, catalog)?;
            RowAnswer::new(&Oracle::new(catalog).assess(deployment))
                .ok_or_else(|| Error::new("there is no forecast"))
        };
        Ok(RowForecasts {
            schema: SCHEMA,
            results: used,
            points: rows.par_iter().map(|row| RowForecast::new(row, answer(row))).collect(),
            unread_columns: results::unread_columns(&file),
        })
    }
}
