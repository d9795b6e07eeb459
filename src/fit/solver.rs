//! Damped Gauss-Newton on the logs of what was measured, with a Cauchy loss and factors shrunk toward 1.
//!
//! Forecasts are differentiated by coefficient, not by factor: all factors of a coefficient share that derivative.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use nalgebra::{SMatrix, SVector};
use rayon::prelude::*;

use super::normal_equations::{self, solve};
use super::observation::{FIGURES, Observation, enters};
use super::periods::periods;
use super::{Priors, Sample, Timing};
use crate::catalog::{CALIBRATION_SCHEMA, Calibration, Coefficient, Coefficients, Key, LEVELS, STACK, Trait};

type Vector = SVector<f64, { Coefficient::COUNT }>;
type Matrix = SMatrix<f64, { Coefficient::COUNT }, { Coefficient::COUNT }>;
type Evidence<'a> = normal_equations::Evidence<'a, { Coefficient::COUNT }>;

pub const ROUNDS: usize = 11;
/// Steps tried in one round, each more damped than the last.
const TRIALS: usize = 3;
/// Holds back each group's coefficients, so that early steps stay where the derivatives hold.
const FIRST_DAMPING: f64 = 30.0;
const LEAST_DAMPING: f64 = 1.0;
/// Step in a log coefficient for finite differences. Wide, so that it sees across the model's kinks.
const NUDGE: f64 = 0.05;
/// Factors nearer to 1 than this are left out of the file. A trend applies for months, so it is kept more finely.
const NEGLIGIBLE: f64 = 0.01;
const NEGLIGIBLE_TREND: f64 = 0.001;

#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// Fit the base and every level.
    Priors,
    /// Keep this calibration, and fit only the factors of the measured stacks themselves.
    From(&'a Calibration),
}

/// Observations that share every factor.
struct Group<'a> {
    /// With their weights.
    observations: Vec<(&'a dyn Observation, f64)>,
    /// Log coefficients before any free factor.
    origin: Vector,
    /// Each with the times that it applies.
    factors: Vec<(usize, f64)>,
}

struct Problem<'a> {
    priors: &'a Priors,
    groups: Vec<Group<'a>>,
    /// Each free factor's key and the variance of its prior. The base has an empty key.
    free: IndexMap<String, Vector>,
}

pub fn fit(
    samples: &[&Sample],
    timings: &[&Timing],
    priors: &Priors,
    start: Start,
    progress: &(dyn Fn() + Sync),
) -> Calibration {
    let routes: Vec<_> = samples.iter().flat_map(|sample| sample.routes()).collect();
    let mut observations: Vec<&dyn Observation> = Vec::new();
    observations.extend(routes.iter().map(|route| route as &dyn Observation));
    observations.extend(timings.iter().map(|timing| *timing as &dyn Observation));
    let mut calibration = match start {
        Start::From(calibration) => calibration.clone(),
        Start::Priors => Calibration {
            schema: CALIBRATION_SCHEMA,
            source: String::new(),
            intervals: BTreeMap::new(),
            cliff: None,
            gain_error: None,
            base: priors.coefficients.iter().map(|(name, belief)| (*name, belief.typical)).collect(),
            factors: BTreeMap::new(),
            periods: periods(observations.iter().map(|it| it.deployment().traits())),
            rows: BTreeMap::new(),
            memory: BTreeMap::new(),
        },
    };
    samples.iter().for_each(|sample| calibration.count_row(&sample.system.deployment.traits()));
    let problem = Problem::new(&observations, priors, &calibration, matches!(start, Start::Priors));
    let values = problem.minimise(progress);
    problem.free.keys().zip(&values).for_each(|(key, logs)| record(&mut calibration, key, logs));
    calibration
}

pub(super) fn three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

fn record(calibration: &mut Calibration, key: &str, logs: &Vector) {
    if key.is_empty() {
        for (name, value) in &mut calibration.base {
            let fitted = name.of_log(name.to_log(*value) + logs[*name as usize]);
            *value =
                if name.is_share() { (fitted * 1e4).floor().max(1.0) / 1e4 } else { three_digits(fitted) };
        }
        return;
    }
    let is_trend = key.ends_with("per=month");
    let least = if is_trend { NEGLIGIBLE_TREND } else { NEGLIGIBLE };
    let factors = calibration.factors.entry(key.into()).or_default();
    for (name, log) in Coefficient::ALL.iter().zip(logs.iter()).filter(|(_, log)| log.abs() >= least) {
        let product = (factors.get(name).unwrap_or(&1.0) * log.exp()).clamp(1e-3, 1e3);
        factors.set(*name, if is_trend { (product * 1e3).round() / 1e3 } else { three_digits(product) });
    }
}

/// Alone, a stack's factor has to carry what all the levels would have shared.
fn variance_of_all_levels(priors: &Priors) -> Vector {
    let lasting = || (0..LEVELS.len()).filter(|level| !LEVELS[*level].contains(&Trait::Per));
    Vector::from_fn(|i, _| lasting().map(|level| priors.spread(level, Coefficient::ALL[i]).powi(2)).sum())
}

impl<'a> Problem<'a> {
    fn new(
        observations: &[&'a dyn Observation],
        priors: &'a Priors,
        start: &Calibration,
        every_level: bool,
    ) -> Self {
        let mut rows_of_stack: BTreeMap<String, f64> = BTreeMap::new();
        let mut groups: BTreeMap<String, (Vec<Key>, Vec<&dyn Observation>)> = BTreeMap::new();
        for observation in observations {
            let traits = observation.deployment().traits();
            let keys = start.keys(&traits);
            let name = keys.iter().map(|key| format!("{} {};", key.name, key.power)).collect();
            groups.entry(name).or_insert((keys, Vec::new())).1.push(*observation);
            *rows_of_stack.entry(traits.key(STACK)).or_default() += observation.weight(priors).min(1.0);
        }
        let mut free = IndexMap::new();
        let mut index_of = |name: &str, variance: &dyn Fn() -> Vector| {
            free.get_index_of(name).unwrap_or_else(|| free.insert_full(name.to_owned(), variance()).0)
        };
        let squared =
            |spread: &dyn Fn(Coefficient) -> f64| Vector::from_fn(|i, _| spread(Coefficient::ALL[i]).powi(2));
        let group = |(keys, observations): (Vec<Key>, Vec<&'a dyn Observation>)| {
            let stack = observations[0].deployment().traits().key(STACK);
            let mut factors = Vec::new();
            if every_level {
                let base = |name| priors.coefficients.get(&name).map_or(0.0, |belief| belief.base);
                factors.push((index_of("", &|| squared(&base)), 1.0));
                for Key { level, name, power } in &keys {
                    factors.push((index_of(name, &|| squared(&|name| priors.spread(*level, name))), *power));
                }
            } else {
                factors.push((index_of(&stack, &|| variance_of_all_levels(priors)), 1.0));
            }
            // Rows of one stack err together, so many of them are not as many times the evidence.
            let crowding = (priors.usual_rows / rows_of_stack[&stack]).sqrt().min(2.0);
            Group {
                observations: observations.into_iter().map(|it| (it, crowding * it.weight(priors))).collect(),
                origin: start.logs(&keys).into(),
                factors,
            }
        };
        let groups = groups.into_values().map(group).collect();
        Self { priors, groups, free }
    }

    fn minimise(&self, progress: &(dyn Fn() + Sync)) -> Vec<Vector> {
        let mut values = vec![Vector::zeros(); self.free.len()];
        let variances: Vec<Vector> = self.free.values().copied().collect();
        let mut damping = FIRST_DAMPING;
        for round in 0..ROUNDS {
            // Far from the answer every row looks like an outlier, so the loss starts wide and narrows.
            let tolerance = (6.0 * 0.76f64.powi(round as i32)).max(1.0);
            let evidence: Vec<Evidence> = self.each_group(|group| self.evidence(group, &values, tolerance));
            let before = self.loss(&values, tolerance);
            for _ in 0..TRIALS {
                let trial = solve(&evidence, &variances, &values, damping);
                if self.loss(&trial, tolerance) < before {
                    (values, damping) = (trial, (damping / 2.0).max(LEAST_DAMPING));
                    break;
                }
                damping *= 8.0;
            }
            progress();
        }
        values
    }

    /// Groups differ a hundredfold in cost, so each is a task of its own.
    fn each_group<'s, T: Send>(&'s self, work: impl Fn(&'s Group<'a>) -> T + Sync + Send) -> Vec<T> {
        self.groups.par_iter().with_max_len(1).map(work).collect()
    }

    fn logs(group: &Group, values: &[Vector]) -> Vector {
        group.origin + group.factors.iter().map(|(factor, power)| values[*factor] * *power).sum::<Vector>()
    }

    /// `sum t^2 ln(1 + (r / (t noise))^2) + sum (factor / spread)^2`, at tolerance `t`.
    fn loss(&self, values: &[Vector], tolerance: f64) -> f64 {
        let of_group = |group: &Group| {
            let c = Coefficients::from_logs(&Self::logs(group, values).into());
            let misfit = |observation: &dyn Observation| -> f64 {
                let misses = observation.misses(&c).into_iter().zip(observation.noise(self.priors));
                misses.filter_map(|(log, noise)| Some((log? / (tolerance * noise)).powi(2).ln_1p())).sum()
            };
            group.observations.iter().map(|(observation, weight)| weight * misfit(*observation)).sum::<f64>()
        };
        // Summed in a fixed order, so that the result does not depend on the thread count.
        let misfit: f64 = self.each_group(of_group).iter().sum();
        let pairs = self.free.values().zip(values).flat_map(|(variances, logs)| variances.iter().zip(logs));
        let prior: f64 =
            pairs.filter(|(variance, _)| **variance > 0.0).map(|(variance, log)| log * log / variance).sum();
        misfit * tolerance * tolerance + prior
    }

    fn evidence<'s>(&self, group: &'s Group, values: &[Vector], tolerance: f64) -> Evidence<'s> {
        let logs = Self::logs(group, values);
        let c = Coefficients::from_logs(&logs.into());
        let (mut curvature, mut gradient) = (Matrix::zeros(), Vector::zeros());
        for (observation, count) in &group.observations {
            let misses = observation.misses(&c);
            let mut slopes = [Vector::zeros(); FIGURES];
            for (i, name) in Coefficient::ALL.iter().enumerate() {
                if !enters(*name, observation.deployment()) {
                    continue;
                }
                let mut nudged = c;
                nudged.0[i] = name.of_log(logs[i] + NUDGE);
                for (figure, moved) in observation.misses(&nudged).into_iter().enumerate() {
                    slopes[figure][i] =
                        moved.zip(misses[figure]).map_or(0.0, |(moved, miss)| (moved - miss) / NUDGE);
                }
            }
            for ((miss, slope), noise) in misses.into_iter().zip(slopes).zip(observation.noise(self.priors)) {
                let Some(miss) = miss else { continue };
                let weight = count / (noise * noise + (miss / tolerance).powi(2));
                curvature.ger(weight, &slope, &slope, 1.0);
                gradient += slope * (weight * miss);
            }
        }
        Evidence { factors: &group.factors, curvature, gradient }
    }
}
