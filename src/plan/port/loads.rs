//! The concurrencies on the new hardware: moved below its limits, dropped, or carried further.

use indexmap::IndexMap;

use super::Porter;
use crate::advise::{Need, batch_limit, concurrency};
use crate::check::{CheckResult, Finding, Severity};
use crate::cost::forecast::Forecast;
use crate::cost::steady::Cap;
use crate::deployment::Role;
use crate::error::Result;
use crate::recipe::Point;
use crate::study::{Study, Vary};
use crate::units::Bytes;

/// A new concurrency is worth a job from this many times the one below it.
const WORTH_A_STEP: f64 = 1.15;
/// And a higher one only for this many times the throughput.
const WORTH_THE_LOAD: f64 = 1.05;
const LONGEST_STEP: f64 = 2.0;
const PAST_THE_CLIFF: &str = "it would be past the cache cliff";

/// The index of a point, and why it goes.
type Dropped = (usize, String);
/// The index of the point whose recipe runs it, a concurrency, and why.
type Added = (usize, u32, String);

/// All that a published result says of a point but its concurrency, once these roles have twice the GPUs.
pub(super) fn label(point: &Point, doubled: &[Role]) -> String {
    let Some(row) = &point.declared.row else { return String::new() };
    let shapes = row.shapes.iter().filter(|shape| shape.workers > 0).map(|shape| {
        let is_doubled = doubled.contains(&shape.role) || doubled.contains(&Role::Aggregated);
        let spanning =
            |count: u32| if is_doubled && count == shape.tp && count > 1 { 2 * count } else { count };
        let tp = if is_doubled { 2 * shape.tp } else { shape.tp };
        (shape.workers, tp, spanning(shape.ep), spanning(shape.dcp), shape.pp, shape.dp_attention)
    });
    let shapes: Vec<_> = shapes.collect();
    format!("{:?}", (point.id.isl, point.id.osl, &row.offload, &row.offload_backend, row.drafts, shapes))
}

/// What tells the same load in the entry and in its copy, whose layout may differ.
pub(super) fn load_of(point: &Point) -> (Option<u32>, Option<u32>, bool) {
    (point.id.isl, point.id.conc, point.declared.row.as_ref().is_some_and(|row| row.offload.is_some()))
}

fn has_fallen(study: &Result<Study>) -> bool {
    study.as_ref().is_ok_and(|it| it.expected().is_some_and(Forecast::has_fallen))
}

fn is_healthy(forecast: &Forecast) -> bool {
    forecast.typical.cap != Some(Cap::KvPool)
        && (forecast.working_set == Bytes::ZERO || forecast.is_well_cached())
}

/// Down to a multiple of an eighth of the power of two below it.
fn rounded(conc: u32) -> u32 {
    let step = ((1 << conc.max(1).ilog2()) / 8_u32).max(1);
    conc / step * step
}

/// Whether a finding is about how a point runs, and not about how its files describe it.
fn is_about_the_run(finding: &Finding) -> bool {
    let is_a_label = ["topology", "recipe", "acceptance"].contains(&finding.rule.class.name());
    finding.severity == Severity::Error || (finding.severity == Severity::Warning && !is_a_label)
}

impl Porter<'_> {
    /// Each point that has such a finding, with the first.
    fn faulty(&self, is_wanted: impl Fn(&Finding) -> bool) -> IndexMap<usize, String> {
        let findings = CheckResult::new(&self.points, self.silencing).findings;
        let fault = |(index, (point, _)): (usize, &(Point, _))| {
            let has_it = |it: &&Finding| is_wanted(it) && it.points.iter().any(|(id, _)| *id == point.id);
            Some((index, format!("it would get `{}`", findings.iter().find(has_it)?.rule.name)))
        };
        self.points.iter().enumerate().filter_map(fault).collect()
    }

    /// Drops the points that the caches no longer hold. The lowest of each layout moves to where they do.
    pub(super) fn retreat(&mut self) -> Result<()> {
        let mut past = self.faulty(|it| it.severity > Severity::Note && it.rule.class.name() == "kv-thrash");
        for (index, (point, study)) in self.points.iter().enumerate() {
            // An author may go past the cliff on purpose, to find it.
            if has_fallen(study) && !self.fallen.contains(&load_of(point)) {
                past.insert(index, PAST_THE_CLIFF.into());
            }
        }
        let conc = |index: usize| self.points[index].0.id.conc.unwrap_or_default();
        let mut layouts: IndexMap<String, Vec<usize>> = IndexMap::new();
        for (index, (point, _)) in self.points.iter().enumerate() {
            layouts.entry(label(point, &[])).or_default().push(index);
        }
        // What was a probe beyond the old cliff is far beyond the new one.
        for indices in layouts.values() {
            let lowest =
                indices.iter().filter(|index| past.contains_key(*index)).map(|index| conc(*index)).min();
            for index in indices.iter().filter(|index| lowest.is_some_and(|lowest| conc(**index) > lowest)) {
                if has_fallen(&self.points[*index].1) {
                    past.insert(*index, PAST_THE_CLIFF.into());
                }
            }
        }
        let moved = |indices: &Vec<usize>| {
            let lowest = indices
                .iter()
                .copied()
                .filter(|index| past.contains_key(index))
                .min_by_key(|it| conc(*it))?;
            let highest = rounded(concurrency::highest(self.points[lowest].1.as_ref().ok()?, is_healthy)?);
            let mut kept = indices.iter().filter(|index| !past.contains_key(*index));
            let is_new = kept.all(|index| f64::from(highest) >= WORTH_A_STEP * f64::from(conc(*index)));
            is_new.then(|| (lowest, highest, "the highest load that this layout's caches hold".to_owned()))
        };
        let added: Vec<Added> = layouts.values().filter_map(moved).collect();
        if added.is_empty() && past.len() == self.points.len() {
            return Ok(());
        }
        self.reload(past.into_iter().collect(), added)
    }

    /// On a larger GPU, the point with the most throughput of each workload gets one above it.
    pub(super) fn extend(&mut self) -> Result<()> {
        let mut tops = IndexMap::new();
        for (index, (point, study)) in self.points.iter().enumerate() {
            let Some(forecast) = study.as_ref().ok().and_then(Study::expected) else { continue };
            let top = tops.entry((point.id.isl, point.id.osl)).or_insert((index, 0.0));
            if forecast.tput_per_gpu > top.1 {
                *top = (index, forecast.tput_per_gpu);
            }
        }
        let above = |(index, _): (usize, f64)| {
            let (point, study) = &self.points[index];
            let own = label(point, &[]);
            if self.points.iter().any(|(other, _)| other.id.conc > point.id.conc && label(other, &[]) == own)
            {
                return None;
            }
            Some((
                index,
                further(study.as_ref().ok()?, self.added)?,
                "the larger KV pool has room for it".to_owned(),
            ))
        };
        let added: Vec<Added> = tops.into_values().filter_map(above).collect();
        let concs: Vec<_> = added.iter().map(|(_, conc, _)| Some(*conc)).collect();
        if added.is_empty() {
            return Ok(());
        }
        self.reload(Vec::new(), added)?;
        self.advise(batch_limit::propose, |pool, need| {
            need == Need::Speed && concs.contains(&pool.study.conc())
        })
    }

    /// Drops the points that no edit could mend, unless those are most of the sweep.
    pub(super) fn give_up(&mut self) -> Result<()> {
        let faulty = self.faulty(is_about_the_run);
        if 2 * faulty.len() > self.points.len() {
            return Ok(());
        }
        self.reload(faulty.into_iter().collect(), Vec::new())
    }

    pub(super) fn reload(&mut self, dropped: Vec<Dropped>, added: Vec<Added>) -> Result<()> {
        if dropped.is_empty() && added.is_empty() {
            return Ok(());
        }
        let touched: Vec<usize> = dropped.iter().map(|it| it.0).chain(added.iter().map(|it| it.0)).collect();
        self.unzip(|index| touched.contains(&index))?;
        let point = |index: usize| &self.points[index].0;
        let gone: Vec<&Point> = dropped.iter().map(|(index, _)| point(*index)).collect();
        let new: Vec<(&Point, u32)> = added.iter().map(|(index, conc, _)| (point(*index), *conc)).collect();
        self.copy.reload(self.checkout, &gone, &new)?;
        let mut notes: IndexMap<(String, bool), Vec<String>> = IndexMap::new();
        let dropped = dropped
            .iter()
            .map(|(index, why)| (*index, point(*index).id.conc.unwrap_or_default(), why, false));
        for (index, conc, why, is_new) in
            dropped.chain(added.iter().map(|(index, conc, why)| (*index, *conc, why, true)))
        {
            notes
                .entry((format!("{}: {why}", described(point(index))), is_new))
                .or_default()
                .push(conc.to_string());
        }
        for ((why, is_new), concs) in notes {
            let concs = concs.join(", ");
            let (from, to) = if is_new { ("none", concs.as_str()) } else { (concs.as_str(), "") };
            self.note_in_entry("conc-list", from, to, why);
        }
        self.read()?;
        self.tidy()
    }
}

/// A row in a few words: `2 x TP4 + TP16, with offload`.
fn described(point: &Point) -> String {
    let Some(row) = &point.declared.row else { return String::new() };
    let shapes = row.shapes.iter().filter(|shape| shape.workers > 0).map(|shape| {
        let copies = if shape.workers > 1 { format!("{} x ", shape.workers) } else { String::new() };
        let kind = if shape.dp_attention {
            "DEP"
        } else if shape.ep > 1 {
            "TEP"
        } else {
            "TP"
        };
        format!("{copies}{kind}{}", shape.tp)
    });
    shapes.collect::<Vec<_>>().join(" + ") + if row.offload.is_some() { " with offload" } else { "" }
}

/// A load as much higher as the pool is larger, or half as much, if it is healthy and gains throughput.
fn further(study: &Study, added: Bytes) -> Option<u32> {
    let (decoder, conc, now) = (study.decoder()?, study.conc()?, study.expected()?.tput_per_gpu);
    let kv = decoder.sized.ledger.kv;
    let growth = if kv > added { (kv / (kv - added)).min(LONGEST_STEP) } else { LONGEST_STEP };
    let steps = [growth, growth.midpoint(1.0)].map(|times| rounded((f64::from(conc) * times) as u32));
    steps.into_iter().filter(|higher| f64::from(*higher) >= WORTH_A_STEP * f64::from(conc)).find(|higher| {
        let seqs = (decoder.worker.max_seqs.saturating_mul(*higher)).div_ceil(conc);
        let loaded = study.with(Vary::Conc(*higher)).with(Vary::BatchLimit(decoder.index, seqs));
        loaded.expected().is_some_and(|it| is_healthy(it) && it.tput_per_gpu >= WORTH_THE_LOAD * now)
    })
}
