//! The rows of a copied entry: their concurrencies, and rows that are added, merged or removed.

use std::collections::BTreeMap;

use regex_lite::Regex;

use super::{EntryCopy, names};
use crate::error::{Error, Result};
use crate::recipe::Point;
use crate::recipe::write::Addition;
use crate::source::blocks::{self, Lines};

/// A list in brackets or with dashes, or the start of a range.
const CONCS: &str = r"conc-list:\s*\[[^\]]*\]|conc-list:(?:\s*\n\s*- +\d+)+|conc-start: *\d+";
const RANGE_END: &str = r",\s*conc-end: *\d+|\n *conc-end: *\d+[^\n]*|conc-end: *\d+,\s*";

/// What becomes of one row.
#[derive(Default)]
struct Loads {
    concs: Vec<u32>,
    /// Further rows: each names another variant in place of the row's, for one concurrency.
    twins: Vec<(String, String, u32)>,
}

fn concs_of(point: &Point) -> Vec<u32> {
    point.declared.row.as_ref().map(|row| row.concs.clone()).unwrap_or_default()
}

fn loads<'a>(rows: &'a mut BTreeMap<u32, Loads>, point: &Point) -> &'a mut Loads {
    rows.entry(point.at.line).or_insert_with(|| Loads { concs: concs_of(point), twins: Vec::new() })
}

impl EntryCopy {
    /// Each added concurrency runs the recipe of the point beside it. All points are from the last reading.
    pub fn reload(&mut self, checkout: &Addition, dropped: &[&Point], added: &[(&Point, u32)]) -> Result<()> {
        let (mut rows, entry) = (BTreeMap::new(), Lines::new(&self.entry));
        for point in dropped {
            loads(&mut rows, point).concs.retain(|conc| Some(*conc) != point.id.conc);
        }
        for (point, conc) in added {
            let row = entry.0[entry.extent(point.at.line as usize - 1)].join("\n");
            match self.twin(checkout, point, *conc) {
                Some((old, new)) if names::mentions(&row, &old) => {
                    loads(&mut rows, point).twins.push((old, new, *conc))
                }
                _ => loads(&mut rows, point).concs.push(*conc),
            }
        }
        self.set_loads(rows)
    }

    /// Joins each changed row to another that now differs from it only in its concurrencies. Returns how many went.
    pub fn merge_rows(&mut self, points: &[&Point], is_changed: impl Fn(&Point) -> bool) -> Result<usize> {
        let kind = |point: &Point| {
            let budget = point.declared.row.as_ref().map(|row| row.dram_budget_gb);
            (point.id.scenario, point.id.isl, point.id.osl, point.id.layout.clone(), budget)
        };
        let mut rows = BTreeMap::new();
        for point in points.iter().filter(|point| is_changed(point)) {
            if let Some(first) = points.iter().find(|other| !is_changed(other) && kind(other) == kind(point))
            {
                loads(&mut rows, point).concs.clear();
                loads(&mut rows, first).concs.extend(point.id.conc);
            }
        }
        let gone = rows.values().filter(|row| row.concs.is_empty()).count();
        self.set_loads(rows).map(|()| gone)
    }

    /// From the last row up, so that the lines of the others stay where they were read.
    fn set_loads(&mut self, rows: BTreeMap<u32, Loads>) -> Result<()> {
        let mut lines = Lines::new(&self.entry);
        for (line, Loads { mut concs, twins }) in rows.into_iter().rev() {
            concs.sort_unstable();
            concs.dedup();
            let extent = lines.extent(line as usize - 1);
            let row = lines.0[extent.clone()].join("\n");
            let mut texts = Vec::new();
            if !concs.is_empty() {
                texts.push(with_concs(&row, &concs)?);
            }
            for (old, new, conc) in twins {
                texts.push(with_concs(&names::with_name(&row, &old, &new), &[conc])?);
            }
            if texts.is_empty() {
                remove_row(&mut lines, extent.start);
            } else {
                lines.replace(extent, Lines::new(&texts.join("\n")).0);
            }
        }
        self.entry = lines.text();
        Ok(())
    }

    /// An older recipe lists its concurrencies itself, and runs those. Returns whether any list changed.
    pub fn follow_rows(&mut self, points: &[&Point]) -> bool {
        let mut changed = false;
        for point in points {
            let Some(stated) = &point.declared.recipe.concurrencies else { continue };
            let readers = points.iter().filter(|other| other.id.recipe == point.id.recipe);
            let mut concs: Vec<u32> = readers.filter_map(|other| other.id.conc).collect();
            concs.sort_unstable();
            concs.dedup();
            let old = stated.at.source_line();
            let Some((_, value)) = blocks::keyed(old).filter(|(key, _)| *key == "concurrencies") else {
                continue;
            };
            if concs != stated.value {
                let joined = concs.iter().map(u32::to_string).collect::<Vec<_>>().join("x");
                let list =
                    if value.starts_with('[') { format!("{concs:?}") } else { format!("\"{joined}\"") };
                let (index, line) = (stated.at.line as usize - 1, old.replacen(value, &list, 1));
                changed |= self.rewrite(&stated.at.file.path, |lines| lines.0[index] = line).is_some();
            }
        }
        changed
    }
}

fn with_concs(row: &str, concs: &[u32]) -> Result<String> {
    let pattern = |text| Regex::new(text).map_err(|cause| Error::new(cause.to_string()));
    let row = pattern(RANGE_END)?.replace(row, "");
    Ok(pattern(CONCS)?.replace(&row, format!("conc-list: {concs:?}")).into_owned())
}

/// With the last row of a `search-space` goes its block, and with the last block its scenario.
fn remove_row(lines: &mut Lines, row: usize) {
    let around = |lines: &Lines, inner: usize, is_wanted: &dyn Fn(&str) -> bool| {
        (0..inner).rfind(|index| is_wanted(&lines.0[*index]) && lines.extent(*index).contains(&inner))
    };
    let is_only_item = |lines: &Lines, item: usize, parent: usize| {
        let is_sibling =
            |line: &String| blocks::is_item(line) && blocks::indent(line) == blocks::indent(&lines.0[item]);
        lines.0[lines.extent(parent)].iter().filter(|line| is_sibling(line)).count() == 1
    };
    let mut gone = row;
    if let Some(block) = around(lines, row, &blocks::is_item)
        && is_only_item(lines, row, block)
    {
        let scenario = around(lines, block, &|line| blocks::keyed(line).is_some());
        gone = scenario.filter(|scenario| is_only_item(lines, block, *scenario)).unwrap_or(block);
    }
    lines.remove(gone);
}
