//! A fit together with the evidence of how good it is.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::observation::Observation;
use super::validation::{self, FIT_STEPS, HeldOut, Holdout, Judges, VALIDATION_STEPS};
use super::{Miss, Priors, Sample, Start, Timing, fit};
use crate::catalog::Calibration;

const WORST_ROWS: usize = 10;

pub struct Method<'a> {
    pub priors: &'a Priors,
    /// What forecasts used until now.
    pub current: &'a Calibration,
    pub from_scratch: bool,
    /// Empty for no cross-validation.
    pub holdouts: Vec<Holdout>,
}

pub struct Study<'a> {
    pub calibration: Calibration,
    pub before: Accuracy,
    pub after: Accuracy,
    pub stages_before: Stages,
    pub stages: Stages,
    /// Every row under the new calibration, in the order given.
    pub fitted: Vec<(&'a Sample, Miss)>,
    pub worst: Vec<(&'a Sample, Miss)>,
    pub validations: Vec<Validation<'a>>,
}

/// Errors of throughput, TPOT and TTFT, where any row measured them.
pub type Accuracy = [Option<Errors>; 3];

/// Errors of what the speed follows from.
#[derive(Clone, Copy, Debug)]
pub struct Stages {
    pub mean_input: Option<Errors>,
    pub gpu_misses: Option<Errors>,
    pub step: Option<Errors>,
}

/// Quantiles of `|forecast / measured - 1|`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    pub rows: usize,
    pub median: f64,
    pub p90: f64,
}

pub struct Validation<'a> {
    pub holdout: Holdout,
    pub held: Vec<HeldOut<'a>>,
    pub overall: Score,
    pub stages: Stages,
    /// For each way to slice the rows, its name and the score of each slice.
    pub slices: Vec<(&'static str, BTreeMap<&'a str, Score>)>,
}

pub struct Score {
    pub rows: usize,
    pub accuracy: Accuracy,
    /// The share of throughputs inside their 80% interval.
    pub inside: Option<f64>,
}

type Facet = (&'static str, fn(&Sample) -> &str);

const FACETS: [Facet; 5] = [
    ("gpu", |sample| &sample.system.deployment.gpu.name),
    ("engine", |sample| sample.system.deployment.engine),
    ("serving", |sample| if sample.is_disaggregated() { "disaggregated" } else { "aggregated" }),
    ("workload", |sample| if sample.point.lengths.is_some() { "fixed" } else { "agentic" }),
    ("flags", |sample| if sample.has_recipe() { "recipe" } else { "assumed" }),
];

impl Method<'_> {
    /// How often [`Self::study`] calls `progress`.
    pub fn steps(&self) -> usize {
        FIT_STEPS + self.holdouts.len() * VALIDATION_STEPS
    }

    pub fn study<'a>(
        &self,
        samples: &'a [Sample],
        timings: &[Timing],
        progress: &(dyn Fn() + Sync),
    ) -> Study<'a> {
        let start = if self.from_scratch { Start::Priors } else { Start::From(self.current) };
        let mut calibration =
            fit(&Vec::from_iter(samples), &Vec::from_iter(timings), self.priors, start, progress);
        let hold_out =
            |holdout| validation::cross_validate((samples, timings), holdout, self.priors, start, progress);
        let (held, held_steps): (Vec<Vec<HeldOut>>, Vec<_>) =
            self.holdouts.iter().copied().map(hold_out).unzip();
        // Misses of a fit that began from another calibration say little about the stacks that it left alone.
        let for_intervals = if self.from_scratch { held.concat() } else { Vec::new() };
        let intervals = validation::intervals(for_intervals.iter());
        calibration.intervals = if intervals.is_empty() { self.current.intervals.clone() } else { intervals };
        calibration.cliff = validation::cliff(for_intervals.iter()).or(self.current.cliff);
        calibration.gain_error = validation::gain_error(&for_intervals).or(self.current.gain_error);

        let judges = Judges::new(&for_intervals, self.current);
        let score = |held: &[HeldOut]| Score {
            rows: held.len(),
            accuracy: accuracy(held.iter().map(|held| held.miss)),
            inside: judges.coverage(held),
        };
        let validations =
            self.holdouts.iter().zip(held).zip(held_steps).map(|((holdout, held), steps)| Validation {
                holdout: *holdout,
                overall: score(&held),
                stages: stages(held.iter().map(|held| held.miss), &steps),
                slices: FACETS.map(|(name, value)| (name, sliced(&held, value, score))).into(),
                held,
            });
        let steps = |calibration: &Calibration| -> Vec<f64> {
            timings.iter().map(|it| it.miss(&calibration.coefficients(&it.deployment().traits()))).collect()
        };
        let misses = |calibration: &Calibration| -> Vec<(&Sample, Miss)> {
            samples.par_iter().map(|sample| (sample, sample.miss(calibration))).collect()
        };
        let (before, fitted) = (misses(self.current), misses(&calibration));
        Study {
            before: accuracy(before.iter().map(|(_, miss)| *miss)),
            after: accuracy(fitted.iter().map(|(_, miss)| *miss)),
            stages: stages(fitted.iter().map(|(_, miss)| *miss), &steps(&calibration)),
            stages_before: stages(before.iter().map(|(_, miss)| *miss), &steps(self.current)),
            worst: worst(fitted.clone()),
            validations: validations.collect(),
            fitted,
            calibration,
        }
    }
}

fn sliced<'a>(
    held: &[HeldOut<'a>],
    value: fn(&Sample) -> &str,
    score: impl Fn(&[HeldOut]) -> Score,
) -> BTreeMap<&'a str, Score> {
    let mut slices: BTreeMap<&str, Vec<HeldOut>> = BTreeMap::new();
    held.iter().for_each(|held| slices.entry(value(held.sample)).or_default().push(*held));
    slices.into_iter().map(|(name, held)| (name, score(&held))).collect()
}

fn errors(logs: impl Iterator<Item = f64> + Clone) -> Option<Errors> {
    let quantile = |share| validation::quantile(logs.clone().map(|log| log.exp_m1().abs()), share);
    Some(Errors { rows: logs.clone().count(), median: quantile(0.5)?, p90: quantile(0.9)? })
}

fn accuracy(misses: impl Iterator<Item = Miss> + Clone) -> Accuracy {
    std::array::from_fn(|figure| errors(misses.clone().filter_map(|miss| miss.logs[figure])))
}

fn stages(misses: impl Iterator<Item = Miss> + Clone, steps: &[f64]) -> Stages {
    let [_, gpu_misses, _, mean_input] =
        std::array::from_fn(|stage| errors(misses.clone().filter_map(|miss| miss.stages[stage])));
    Stages { mean_input, gpu_misses, step: errors(steps.iter().copied()) }
}

/// By throughput, or by TPOT where that is all there is. Half is as far off as double.
fn worst(mut rows: Vec<(&Sample, Miss)>) -> Vec<(&Sample, Miss)> {
    let distance = |Miss { logs: [tput, tpot, _], .. }: &Miss| tput.or(*tpot).map_or(0.0, f64::abs);
    rows.sort_by(|(_, a), (_, b)| distance(b).total_cmp(&distance(a)));
    rows.truncate(WORST_ROWS);
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Novelty;

    #[test]
    fn errors_are_relative_to_the_measurement_and_count_only_what_was_measured() {
        let miss = |ratio: f64| Miss {
            logs: [Some(ratio.ln()), None, None],
            stages: [None; 4],
            novelty: Novelty::NewPair,
            near_cliff: false,
        };
        let [Some(tput), None, None] = accuracy([1.1, 0.8, 1.5].map(miss).into_iter()) else { panic!() };
        assert!(tput.rows == 3 && (tput.median - 0.2).abs() < 1e-9 && (tput.p90 - 0.5).abs() < 1e-9);
    }
}
