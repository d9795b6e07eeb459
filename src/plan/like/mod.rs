//! A sweep that starts from a merged entry. Its arrangements are the search space, and its settings stand unless
//! a rule objects to them or another value is sure to pay.

mod loads;
pub mod moved;
pub mod precedent;
pub mod sibling;
mod trial;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

pub use trial::{Change, Trial};

use super::Limits;
use super::choice::{self, Budget, Prospect};
use super::comparison::throughput_at;
use super::frontier::{self, Spot};
use super::tuner::Pins;
use crate::advise::{cliff, draft};
use crate::catalog::Catalog;
use crate::check::Silencing;
use crate::deployment::Role;
use crate::engine;
use crate::recipe::write::like::Derived;
use crate::recipe::{Options, Point};
use crate::study::{Study, gpu_hours};
use crate::wording::{clipped, signed};

/// A spot that is further than this factor from every merged one, on either axis, lies in a wide gap.
const APART: f64 = 1.5;

pub struct Asked<'a> {
    pub catalog: &'a Catalog,
    pub options: Options,
    pub silencing: Silencing,
    /// For each pair of lengths.
    pub points: usize,
    /// Whether merged loads must keep within `points` too.
    pub is_capped: bool,
    pub gpu_hours: Option<f64>,
    pub concs: Vec<u32>,
    pub draft_len: Option<u32>,
    pub pins: Pins,
    pub limits: Limits,
    /// Whether the merged points ran this model on this GPU, at this width.
    pub is_proven: bool,
}

pub struct Like<'a> {
    pub chosen: Vec<Trial<'a>>,
    /// Merged or pinned loads that the plan lacks, each with the reason.
    pub dropped: Vec<(&'a Point, u32, String)>,
}

impl Like<'_> {
    /// Flags that no figure uses, on a changed point, and that only some of the merged points set.
    pub fn tuned_beside(&self, merged: &[&Point]) -> Vec<String> {
        let changed = self.chosen.iter().filter(|trial| !trial.changes.is_empty());
        let mut names = IndexSet::new();
        for pool in changed.flat_map(|trial| trial.study.pools()) {
            let peers =
                || merged.iter().flat_map(|point| point.started()).filter(|it| it.role == pool.worker.role);
            let is_particular =
                |name: &&String| peers().any(|it| engine::written(&it.launch, name).is_none());
            let unread = pool.worker.unread.iter().map(|flag| &flag.name);
            names.extend(unread.filter(is_particular).map(|name| format!("`{name}`")));
        }
        names.into_iter().collect()
    }
}

pub fn plan<'a>(merged: &[&'a Point], asked: &Asked<'a>) -> Like<'a> {
    let steps = loads::steps(merged, &asked.concs);
    let tried: Vec<_> =
        steps.par_iter().map(|it| Trial::new(it.from, it.conc, it.prefillers, asked)).collect();
    let mut like = Like { chosen: Vec::new(), dropped: Vec::new() };
    let mut by_lengths: IndexMap<_, Vec<Trial>> = IndexMap::new();
    for (step, trial) in steps.iter().zip(tried) {
        let is_expected = step.from.id.conc == Some(step.conc) || !asked.concs.is_empty();
        match trial {
            Ok(trial) => by_lengths.entry((step.from.id.isl, step.from.id.osl)).or_default().push(trial),
            Err(reason) if is_expected && step.prefillers.is_none() => {
                like.dropped.push((step.from, step.conc, reason));
            }
            Err(_) => {}
        }
    }
    let hours = asked.gpu_hours.map_or(f64::INFINITY, |hours| hours / by_lengths.len() as f64);
    for all in by_lengths.into_values() {
        let chosen =
            if asked.concs.is_empty() { choose(&all, hours, asked) } else { one_a_load(&all, asked) };
        for (index, trial) in all.into_iter().enumerate() {
            if chosen.contains(&index) {
                like.chosen.push(trial);
            } else if trial.is_merged_load() {
                like.dropped.push((
                    trial.from,
                    trial.conc(),
                    "other points cover the frontier better".into(),
                ));
            }
        }
    }
    like
}

fn spot(trial: &Trial) -> Spot {
    trial.study.forecast().map_or(Spot { speed: 0.0, throughput: 0.0 }, Spot::end_to_end)
}

/// Whether `a`, with this share added on both axes, reaches `b`.
fn reaches(a: &Trial, share: f64, b: &Trial) -> bool {
    let (a, b) = (spot(a), spot(b));
    a.speed * (1.0 + share) >= b.speed && a.throughput * (1.0 + share) >= b.throughput
}

/// A new load competes only where it lies beyond the merged frontier by more than the forecast's error, or in a wide
/// gap of it. Merged loads stay unless they are clearly beaten, or the budget is spent.
fn choose(all: &[Trial], hours: f64, asked: &Asked) -> Vec<usize> {
    let error = asked.catalog.calibration.gain_error();
    let merged: Vec<usize> = (0..all.len()).filter(|index| all[*index].is_merged_load()).collect();
    let line = frontier::best(&Vec::from_iter(merged.iter().map(|index| spot(&all[*index]))));
    let competes = |index: &usize| {
        let (trial, own) = (&all[*index], spot(&all[*index]));
        let has_fallen = trial.study.deployment().serves_sessions()
            && trial.study.forecast().is_some_and(|forecast| forecast.has_fallen());
        let is_beyond = throughput_at(&line, own.speed / (1.0 + error))
            .is_none_or(|merged| own.throughput > merged * (1.0 + error));
        let apart = |a: f64, b: f64| (a / b).max(b / a) > APART;
        let is_alone =
            line.iter().all(|old| apart(old.speed, own.speed) || apart(old.throughput, own.throughput));
        let is_reached = merged.iter().any(|old| reaches(&all[*old], error, trial));
        merged.contains(index) || (!has_fallen && !is_reached && (is_beyond || is_alone))
    };
    let rivals: Vec<usize> = (0..all.len()).filter(competes).collect();
    let prospects: Vec<_> = rivals.par_iter().map(|index| prospect(&all[*index])).collect();
    let cheapest = prospects.iter().map(|prospect| prospect.cost).fold(f64::INFINITY, f64::min);
    let budget = Budget { points: asked.points, cost: hours.max(cheapest) };
    let mut chosen: Vec<usize> =
        choice::choose(&prospects, budget, error).into_iter().map(|i| rivals[i]).collect();
    for index in merged {
        let cost: f64 = chosen.iter().chain([&index]).map(|it| gpu_hours(&all[*it].study.assessment)).sum();
        let is_beaten =
            chosen.iter().any(|other| *other == index || reaches(&all[*other], -error, &all[index]));
        if !is_beaten && (chosen.len() < budget.points || !asked.is_capped) && cost <= budget.cost {
            chosen.push(index);
        }
    }
    chosen
}

fn one_a_load(all: &[Trial], asked: &Asked) -> Vec<usize> {
    let merit = |index: &usize| {
        let lead = if all[*index].is_merged_load() { asked.catalog.calibration.gain_error() } else { 0.0 };
        all[*index].study.forecast().map_or(0.0, draft::merit) * (1.0 + lead)
    };
    let best = |conc: &u32| {
        (0..all.len())
            .filter(|index| all[*index].conc() == *conc)
            .max_by(|a, b| merit(a).total_cmp(&merit(b)))
    };
    asked.concs.iter().filter_map(best).collect()
}

fn prospect(trial: &Trial) -> Prospect<String> {
    let assessment = &trial.study.assessment;
    let doubt = trial.study.site.oracle().calibration.cliff_interval();
    let moved = |factor| cliff::moved(assessment, factor).map_or(spot(trial), |it| Spot::end_to_end(&it));
    Prospect {
        spots: [moved(1.0 / doubt), spot(trial), moved(doubt)],
        layout: loads::arm(trial.from),
        interval: assessment.interval,
        cost: gpu_hours(assessment),
    }
}

impl<'a> Trial<'a> {
    /// For writing it.
    pub fn derived(&self) -> Derived<'a> {
        let (conc, old) = (self.conc(), self.from.id.conc.unwrap_or(1));
        let mut comment = String::new();
        if !self.is_merged_load() {
            comment += &format!("c{conc} is new, and starts from the settings of c{old}.\n");
        }
        comment.extend(self.changes.iter().map(|change| format!("{}.\n", change.sentence())));
        let edits = self.changes.iter().flat_map(|change| &change.edits);
        Derived {
            from: self.from,
            conc,
            edits: edits.map(|edit| (edit.role, edit.edit.clone())).collect(),
            sizes: self
                .point
                .started()
                .filter_map(|pool| Some((pool.role, pool.count, pool.gpus?)))
                .collect(),
            comment,
        }
    }
}

impl Change {
    /// The first setting's two values, the reason, and the gain.
    pub fn sentence(&self) -> String {
        let what = self.edits.first().map(|first| {
            let short = |value: &str| clipped(value, 40);
            let old = first.old.as_deref().map_or("its default".into(), short);
            let role = if first.role == Role::Aggregated { "" } else { first.role.name() };
            let (name, new) = (format!("{role} {}", first.edit.setting), short(&first.edit.value));
            match self.edits.get(1) {
                Some(next) if new.is_empty() => format!("{} becomes {}", name.trim(), next.edit.setting),
                _ => format!("{} goes from {old} to {new}", name.trim()),
            }
        });
        let gains = self.gains.filter(|gains| gains.iter().any(|gain| gain.abs() >= 0.001));
        let gains = gains.map(|[tput, speed]| {
            format!("; forecast {} tok/s/GPU, {} tok/s/user", signed(tput, 1), signed(speed, 1))
        });
        format!("{} ({}){}", what.unwrap_or_default(), self.reason, gains.unwrap_or_default())
    }
}

/// The frontier of some points, by the median user's speed.
pub struct Frontier(Vec<Spot>);

impl Frontier {
    pub fn of<'a>(studies: impl Iterator<Item = &'a Study<'a>>) -> Self {
        Self(frontier::best(&Vec::from_iter(studies.filter_map(Study::expected).map(Spot::median))))
    }

    /// `None` for a speed that no point reaches.
    pub fn throughput_at(&self, speed: f64) -> Option<f64> {
        throughput_at(&self.0, speed)
    }

    pub fn area(&self) -> f64 {
        frontier::area(&self.0)
    }
}
