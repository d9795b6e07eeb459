//! Master configs: each entry's search space, expanded to one point for each row and concurrency.

mod dates;
mod row;

pub use row::OFFLOAD_CEILING_MIB;

use std::sync::Arc;

use rayon::prelude::*;
use wildmatch::WildMatch;

pub use self::row::{Row, Sweep};
use super::checkout::Checkout;
use super::entries::Entries;
use super::point::{Outcome, Resolution};
use super::{Point, PointId, Status, siblings, srt, validator, workflow};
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

/// The points of the entries whose key matches one of the patterns in `wanted`, in the order of the files.
pub fn points(checkout: &Checkout, paths: &[String], wanted: Option<&str>) -> Result<Vec<Point>> {
    let (mut documents, mut faults) = (Vec::new(), Vec::new());
    for read in paths.par_iter().map(|path| checkout.tree.mapping(path)).collect::<Vec<_>>() {
        match read {
            Ok(document) => documents.push(document),
            Err(fault) => faults.push(fault),
        }
    }
    let files = documents.iter().map(|file| file.root.map("master config")).collect::<Result<Vec<_>>>()?;
    let entries = || files.iter().copied().flatten();
    let patterns: Vec<_> = wanted.unwrap_or("*").split(',').map(WildMatch::new).collect();
    let is_wanted = |key: &str| patterns.iter().any(|pattern| pattern.matches(key));
    if !entries().any(|(key, _)| is_wanted(key)) {
        return Err(faults.into_iter().next().unwrap_or_else(|| match wanted {
            Some(wanted) => Error::unknown("config", wanted, entries().map(|(key, _)| key.as_str())),
            None => Error::new(format!("`{}` has no entries", paths.join("`, `"))),
        }));
    }
    // One key that was found cannot be in a file that was not read.
    if wanted.is_some_and(|wanted| !wanted.contains(['*', '?', ','])) {
        faults.clear();
    }
    let (mut parts, mut total) = (Vec::new(), 0);
    for (key, entry) in entries().filter(|(key, _)| is_wanted(key)) {
        let more = entry_parts(checkout, key, entry).unwrap_or_else(|error| {
            vec![Part {
                sweep: None,
                key,
                key_at: &entry.key_at,
                at: entry.key_at.clone(),
                row: Err(error.into()),
            }]
        });
        total += more.iter().map(|part| part.row.as_ref().map_or(1, |row| row.concs.len())).sum::<usize>();
        if total > MAX_POINTS {
            return Err(Error::at(&entry.key_at, format!("the sweep has more than {MAX_POINTS} points")));
        }
        parts.extend(more);
    }
    let images: Vec<&str> = parts.iter().filter_map(|part| part.sweep.as_ref()?.image.as_deref()).collect();
    let (points, dates) =
        rayon::join(|| resolve(checkout, &parts), || dates::Dates::read(checkout, paths, &images));
    let mut points = points?;
    for point in &mut points {
        point.date = dates.of(point.image.as_deref());
    }
    for (document, entries) in documents.iter().zip(&files) {
        for repeated in srt::repeated_keys(document) {
            let before = entries.iter().filter(|(_, entry)| entry.key_at.line <= repeated.kept.at.line);
            let owner = before.max_by_key(|(_, entry)| entry.key_at.line).map(|(key, _)| key);
            for point in points.iter_mut().filter(|point| point.id.config.as_ref() == owner) {
                checkout.budget.keep_bytes(repeated.bytes(), &point.at)?;
                point.repeated_keys.push(repeated.clone());
            }
        }
    }
    hold_against_checkout(checkout, &mut points);
    // A file that cannot be read stands as one broken point, so that it hides nothing in the others.
    let broken = |fault: Error| {
        let at = fault.at.clone()?;
        Some(Point::read(&at, Outcome::new(Some(at.file.path.clone()), Status::Broken(fault))))
    };
    points.extend(faults.into_iter().chain(checkout.runners_fault.clone()).filter_map(broken));
    Ok(points)
}

/// Every master config counts, whichever was asked for.
fn hold_against_checkout(checkout: &Checkout, points: &mut [Point]) {
    let paths = checkout.master_paths();
    let masters: Vec<_> = paths.iter().filter_map(|path| checkout.tree.mapping(path).ok()).collect();
    let entries = Entries::new(&masters, masters.len() == paths.len(), points);
    validator::validate(checkout, &entries, points);
    siblings::compare(checkout, checkout.clusters.catalog, &entries, points);
}

/// The first point of each of an entry's rows, as far as they can be read.
pub fn first_points(checkout: &Checkout, key: &str, entry: &Entry) -> Vec<Point> {
    let mut parts = entry_parts(checkout, key, entry).unwrap_or_default();
    parts.iter_mut().flat_map(|part| &mut part.row).for_each(|row| row.concs.truncate(1));
    parts.iter().map_while(|part| part.points(checkout).ok()).flatten().collect()
}

fn resolve(checkout: &Checkout, parts: &[Part]) -> Result<Vec<Point>> {
    let all = parts.par_iter().map(|part| part.points(checkout)).collect::<Result<Vec<_>>>();
    checkout.tree.check_total()?;
    let all = all.or_else(|_| {
        // Again in order, so that the row named is not that of the fastest thread.
        checkout.budget.reset();
        parts.iter().map(|part| part.points(checkout)).collect::<Result<_>>()
    })?;
    let mut points = Vec::with_capacity(all.iter().map(Vec::len).sum());
    points.extend(all.into_iter().flatten());
    Ok(points)
}

/// A row, or the part of an entry that yields no rows, with the reason.
struct Part<'a> {
    key: &'a str,
    key_at: &'a Span,
    sweep: Option<Arc<Sweep>>,
    at: Span,
    row: Resolution<Row>,
}

fn entry_parts<'a>(checkout: &Checkout, key: &'a str, entry: &'a Entry) -> Result<Vec<Part<'a>>> {
    entry.node.map(key)?;
    let sweep = Arc::new(Sweep::read(&entry.node, &checkout.clusters)?);
    let part = |at: &Span, row| Part {
        key,
        key_at: &entry.key_at,
        sweep: Some(Arc::clone(&sweep)),
        at: at.clone(),
        row,
    };
    let mut parts = Vec::new();
    // Before there were scenarios, an entry listed its fixed lengths itself.
    let scenarios = match entry.node.map(key)?.get_key_value("seq-len-configs") {
        Some(lengths) => vec![lengths],
        None => entry.node.required("scenarios", Node::map)?.iter().collect(),
    };
    for (name, blocks) in scenarios {
        let scenario = match name.as_str() {
            "fixed-seq-len" | "seq-len-configs" => Scenario::Fixed,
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

/// One for each of the row's concurrencies, made only when it is asked for.
fn outcomes<'a>(
    checkout: &'a Checkout,
    sweep: &'a Sweep,
    row: &'a Row,
) -> Box<dyn Iterator<Item = Outcome> + 'a> {
    if row.recipe.is_some() || checkout.launchers.is_empty() {
        Box::new(srt::resolve(checkout, sweep, row))
    } else if sweep.multinode {
        workflow::multi_node(checkout, sweep, row)
    } else {
        Box::new(workflow::single_node(checkout, sweep, row))
    }
}

impl Part<'_> {
    /// Fails only when the budget is spent.
    fn points(&self, checkout: &Checkout) -> Result<Vec<Point>> {
        let kept = |point: Point, shared| checkout.budget.keep(&point, shared).map(|()| point);
        match (&self.sweep, &self.row) {
            (Some(sweep), Ok(row)) => {
                let layout_bytes = row.layout.to_string().len();
                (row.concs.iter().zip(outcomes(checkout, sweep, row)))
                    .map(|(conc, outcome)| {
                        kept(self.point(checkout, sweep, row, *conc, outcome), layout_bytes)
                    })
                    .collect()
            }
            (_, row) => (row.as_ref().err().into_iter())
                .map(|status| kept(self.describe(checkout, Outcome::new(None, status.clone())), 0))
                .collect(),
        }
    }

    fn point(&self, checkout: &Checkout, sweep: &Sweep, row: &Row, conc: u32, outcome: Outcome) -> Point {
        let mut point = self.describe(checkout, outcome);
        point.declared.row = Some(row.declared(sweep));
        let id = PointId {
            scenario: Some(row.scenario),
            isl: row.isl,
            osl: row.osl,
            conc: Some(conc),
            layout: Some(Arc::clone(&row.layout)),
            ..point.id
        };
        let cluster = checkout.clusters.stated(sweep).or_else(|| row.cluster(sweep));
        Point { id, cluster, host_share_enforced: row.states_gpus(), ..point }
    }

    /// A point with what its entry says of it.
    fn describe(&self, checkout: &Checkout, outcome: Outcome) -> Point {
        let mut point = Point::read(&self.at, outcome);
        point.id.config = Some(self.key.into());
        point.entry_at = Some(self.key_at.clone());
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
