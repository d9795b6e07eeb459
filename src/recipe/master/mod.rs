//! Master configs: each entry's search space, expanded to one point for each row and concurrency.

mod pattern;
mod row;

use std::sync::Arc;

use rayon::prelude::*;

pub use self::row::{Row, Shape, Sweep};
use super::checkout::Checkout;
use super::point::Resolution;
use super::{Point, PointId, Status, srt};
use crate::deployment::Scenario;
use crate::error::{Error, Result};
use crate::source::Span;
use crate::source::yaml::{Entry, Node};

const MAX_POINTS: usize = 50_000;

pub fn is_master(root: &Node) -> bool {
    let is_entry =
        |entry: &Entry| ["scenarios", "model-prefix"].iter().any(|key| entry.node.get(key).is_some());
    root.as_map().is_some_and(|entries| entries.values().any(is_entry))
}

/// The points of the entries whose key matches `wanted`, in the order of the files.
pub fn points(checkout: &Checkout, paths: &[String], wanted: Option<&str>) -> Result<Vec<Point>> {
    let documents = paths.iter().map(|path| checkout.tree.yaml(path)).collect::<Result<Vec<_>>>()?;
    let files = documents.iter().map(|file| file.root.map("master config")).collect::<Result<Vec<_>>>()?;
    let entries = || files.iter().copied().flatten();
    let is_wanted = |key: &str| wanted.is_none_or(|wanted| pattern::matches(wanted, key));
    if !entries().any(|(key, _)| is_wanted(key)) {
        return Err(match wanted {
            Some(wanted) => Error::unknown("config", wanted, entries().map(|(key, _)| key.as_str())),
            None => Error::new(format!("`{}` has no entries", paths.join("`, `"))),
        });
    }
    let (mut parts, mut total) = (Vec::new(), 0);
    for (key, entry) in entries().filter(|(key, _)| is_wanted(key)) {
        let more = entry_parts(checkout, key, entry).unwrap_or_else(|error| {
            vec![Part { sweep: None, key, at: entry.key_at.clone(), row: Err(error.into()) }]
        });
        total += more.iter().map(|part| part.row.as_ref().map_or(1, |row| row.concs.len())).sum::<usize>();
        if total > MAX_POINTS {
            return Err(Error::at(&entry.key_at, format!("the sweep has more than {MAX_POINTS} points")));
        }
        parts.extend(more);
    }
    Ok(parts.par_iter().flat_map_iter(|part| part.points(checkout)).collect())
}

/// A row, or the part of an entry that yields no rows, with the reason.
struct Part<'a> {
    key: &'a str,
    sweep: Option<Arc<Sweep>>,
    at: Span,
    row: Resolution<Row>,
}

fn entry_parts<'a>(checkout: &Checkout, key: &'a str, entry: &Entry) -> Result<Vec<Part<'a>>> {
    entry.node.map(key)?;
    let sweep = Arc::new(Sweep::read(&entry.node, &checkout.clusters)?);
    let part = |at: &Span, row| Part { key, sweep: Some(Arc::clone(&sweep)), at: at.clone(), row };
    let mut parts = Vec::new();
    for (name, blocks) in entry.node.required("scenarios", Node::map)? {
        let scenario = match name.as_str() {
            "fixed-seq-len" => Scenario::Fixed,
            "agentic-coding" => Scenario::Agentic,
            _ => {
                let reason = format!("the `{name}` scenario is not modelled");
                parts.push(part(&blocks.key_at, Err(Status::Skipped(reason))));
                continue;
            }
        };
        if blocks.node.is_null() {
            continue;
        }
        for block in blocks.node.list(name)? {
            for row in block.required("search-space", Node::list)? {
                parts.push(part(&row.at, Row::read(scenario, block, row).map_err(Status::Broken)));
            }
        }
    }
    if parts.is_empty() {
        return Err(Error::at(&entry.key_at, format!("`{key}` has no search-space rows")));
    }
    Ok(parts)
}

impl Part<'_> {
    fn points(&self, checkout: &Checkout) -> Vec<Point> {
        match (&self.sweep, &self.row) {
            (Some(sweep), Ok(row)) => {
                let recipe = srt::RowRecipe::open(checkout, sweep, row);
                row.concs.iter().map(|conc| self.point(checkout, row, &recipe, *conc)).collect()
            }
            (_, row) => {
                row.as_ref().err().map(|status| self.describe(checkout, status.clone())).into_iter().collect()
            }
        }
    }

    fn point(&self, checkout: &Checkout, row: &Row, recipe: &srt::RowRecipe, conc: u32) -> Point {
        let (name, status) = recipe.resolve(conc);
        let point = self.describe(checkout, status);
        let id = PointId {
            scenario: Some(row.scenario),
            isl: row.isl,
            osl: row.osl,
            conc: Some(conc),
            layout: Some(Arc::clone(&row.layout)),
            recipe: name,
            ..point.id
        };
        Point { id, host_share_enforced: row.states_gpus(), ..point }
    }

    /// A point with what its entry says of it.
    fn describe(&self, checkout: &Checkout, status: Status) -> Point {
        let mut point = Point::new(&self.at, status);
        point.id.config = Some(self.key.into());
        point.curves = Arc::clone(&checkout.golden.curves);
        if let Some(sweep) = &self.sweep {
            point.model = Some(sweep.model.clone());
            point.model_prefix = sweep.model_prefix.clone();
            point.precision = sweep.precision.clone();
            point.framework = Some(sweep.framework.clone());
            point.image = sweep.image.clone();
            point.gpu = Some(sweep.runner.clone());
            point.cluster = sweep.cluster.clone();
        }
        point
    }
}
