//! What to run next, once some points of a sweep are measured.

use std::collections::HashSet;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::choice::{self, Prospect};
use super::frontier::Spot;
use super::review::Figures;
use crate::advise::cliff;
use crate::cost::correction;
use crate::recipe::PointId;
use crate::study::{Studied, Study, Vary, gpu_hours};

pub use super::choice::Budget;

/// A run that is expected to add less than this share of the frontier's area is not worth its cost.
pub const LEAST_GAIN: f64 = 0.002;
/// Each recipe is also tried at these multiples of its concurrency.
const OTHER_LOADS: [f64; 3] = [1.5, 2.0, 0.5];

pub struct Next {
    pub id: PointId,
    /// The point whose recipe is to run it, as an index among those that have a forecast.
    pub like: usize,
    /// Whether the sweep lacks this concurrency.
    pub is_new: bool,
    pub figures: Figures,
    /// The share of the frontier's area that it is expected to add to the more useful runs.
    pub gain: f64,
    /// Whether its result would say most about the others.
    is_telling: bool,
}

/// The one to run first, and then the most useful. Empty where nothing within the budget is worth its cost.
pub fn runs(sweep: &[Studied], budget: Budget) -> Vec<Next> {
    let studied = sweep.iter().filter_map(|(point, study)| Some((&point.id, study.as_ref().ok()?)));
    let mut frontiers: IndexMap<_, Vec<_>> = IndexMap::new();
    for (index, (id, study)) in studied.filter(|(_, study)| study.forecast().is_some()).enumerate() {
        frontiers.entry((&id.config, id.isl, id.osl)).or_default().push((index, id, study));
    }
    let mut all: Vec<Next> = frontiers.values().flat_map(|points| of_frontier(points, budget)).collect();
    all.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    let mut left = budget.cost;
    all.retain(|next| {
        let fits = next.figures.gpu_hours <= left;
        left -= if fits { next.figures.gpu_hours } else { 0.0 };
        fits
    });
    all.truncate(budget.points);
    all.sort_by_key(|next| !next.is_telling);
    all
}

fn of_frontier(points: &[(usize, &PointId, &Study)], budget: Budget) -> Vec<Next> {
    let arm = |study: &Study| correction::arm(&study.assessment.system);
    let mut taken: HashSet<_> = points.iter().map(|(_, _, study)| (arm(study), study.conc())).collect();
    let mut loads: Vec<(usize, Option<u32>)> = (0..points.len()).map(|own| (own, None)).collect();
    for factor in OTHER_LOADS {
        for (own, (_, _, study)) in points.iter().enumerate() {
            let conc = study.conc().map(|conc| ((f64::from(conc) * factor).round() as u32).max(1));
            if taken.insert((arm(study), conc)) {
                loads.push((own, conc));
            }
        }
    }
    let weighed = |(own, conc): (usize, Option<u32>)| {
        let (like, id, written) = points[own];
        let varied = conc.map(|conc| written.with(Vary::Conc(conc)));
        let study = varied.as_ref().unwrap_or(written);
        let (forecast, assessment) = (study.forecast()?, &study.assessment);
        let ran = assessment.is_measured() || (conc.is_some() && assessment.correction.ran_alike);
        let width = if ran { 1.0 } else { study.site.oracle().calibration.cliff_interval() };
        let moved = |factor| {
            let moved = if ran { None } else { cliff::moved(assessment, factor) };
            Spot::end_to_end(moved.as_ref().unwrap_or(forecast))
        };
        let prospect = Prospect {
            spots: [moved(1.0 / width), Spot::end_to_end(forecast), moved(width)],
            layout: arm(study),
            interval: if ran { 1.0 } else { assessment.interval },
            cost: gpu_hours(assessment),
        };
        let id = PointId { conc: study.conc(), ..id.clone() };
        let next = Next {
            id,
            like,
            is_new: conc.is_some(),
            figures: Figures::new(study, forecast),
            gain: 0.0,
            is_telling: false,
        };
        Some((prospect, (ran, next)))
    };
    let (prospects, options): (Vec<_>, Vec<_>) = loads.into_par_iter().filter_map(weighed).unzip();
    let done: Vec<usize> = (0..options.len()).filter(|i| options[*i].0).collect();
    let chosen = choice::after(&prospects, &done, budget, LEAST_GAIN);
    let first = choice::most_telling(&prospects, &Vec::from_iter(chosen.iter().map(|(i, _)| *i)));
    let with_gain = |(i, gain): (usize, f64)| Next {
        id: options[i].1.id.clone(),
        gain,
        is_telling: first == Some(i),
        ..options[i].1
    };
    chosen.into_iter().map(with_gain).collect()
}
