//! Cross-validation, and the intervals that its misses give.

use std::collections::{BTreeMap, BTreeSet};

use statrs::statistics::{Data, OrderStatistics};

use super::observation::Observation;
use super::solver::{ROUNDS, three_digits};
use super::{Miss, Priors, Sample, Start, Timing, fit};
use crate::catalog::{Calibration, Cliff, Interval, Novelty, STACK};

const FOLDS: usize = 5;
/// Calls of `progress` in one fit, and in one cross-validation.
pub const FIT_STEPS: usize = ROUNDS;
pub const VALIDATION_STEPS: usize = FOLDS * ROUNDS;
/// An interval from fewer misses than this says little.
const FEWEST_MISSES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Holdout {
    /// A stack's layout, at all its lengths and concurrencies, with and without drafting.
    Layout,
    ModelAndGpu,
}

impl Holdout {
    pub const ALL: [Self; 2] = [Self::Layout, Self::ModelAndGpu];

    /// Whether holding a group out leaves any row to fit.
    pub fn divides(self, samples: &[Sample]) -> bool {
        let mut groups = samples.iter().map(|sample| self.group(sample));
        groups.next().is_some_and(|first| groups.any(|group| group != first))
    }

    fn group(self, sample: &Sample) -> String {
        let traits = sample.system.deployment.traits();
        match self {
            Self::Layout => format!("{} {:?}", traits.key(STACK), sample.point.pools),
            Self::ModelAndGpu => format!("{} {}", traits.model, traits.gpu.name),
        }
    }
}

/// A row's miss under a calibration that never saw its group.
#[derive(Clone, Copy)]
pub struct HeldOut<'a> {
    pub sample: &'a Sample,
    pub miss: Miss,
    /// See [`Sample::cliff_miss`].
    cliff_miss: Option<f64>,
    fold: usize,
}

/// Each name's fold. They are dealt out in turn, in their order.
fn deal(names: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    names.collect::<BTreeSet<_>>().into_iter().zip((0..FOLDS).cycle()).collect()
}

/// The held-out rows, and the misses of held-out step times. Those are held out by model, together with the pairs.
pub fn cross_validate<'a>(
    (samples, timings): (&'a [Sample], &[Timing]),
    holdout: Holdout,
    priors: &Priors,
    start: Start,
    progress: &(dyn Fn() + Sync),
) -> (Vec<HeldOut<'a>>, Vec<f64>) {
    let model = |timing: &Timing| timing.deployment().model.name.clone();
    let (groups, models) =
        (deal(samples.iter().map(|it| holdout.group(it))), deal(timings.iter().map(model)));
    let (mut rows, mut steps) = (Vec::new(), Vec::new());
    for fold in 0..FOLDS {
        let (held, training): (Vec<_>, Vec<_>) =
            samples.iter().partition(|it| groups[&holdout.group(it)] == fold);
        let (held_steps, training_steps): (Vec<_>, Vec<_>) =
            timings.iter().partition(|it| holdout == Holdout::ModelAndGpu && models[&model(it)] == fold);
        let calibration = fit(&training, &training_steps, priors, start, progress);
        rows.extend(held.into_iter().map(|sample| HeldOut {
            sample,
            miss: sample.miss(&calibration),
            cliff_miss: sample.cliff_miss(&calibration),
            fold,
        }));
        steps.extend(
            held_steps.iter().map(|it| it.miss(&calibration.coefficients(&it.deployment().traits()))),
        );
    }
    (rows, steps)
}

pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| Data::new(values).quantile(share))
}

/// The size that four fifths of these misses stay within, where there are enough of them.
fn width(logs: impl Iterator<Item = f64>) -> Option<f64> {
    let sizes: Vec<f64> = logs.map(f64::abs).collect();
    if sizes.len() < FEWEST_MISSES { None } else { quantile(sizes.into_iter(), 0.8) }
}

fn factor(log: f64) -> f64 {
    (log.exp() * 1e3).round() / 1e3
}

/// The factor that holds four fifths of the throughput misses, for each novelty and kind of run.
/// Intervals never narrow as novelty grows, and with no misses to go by they widen by half.
pub fn intervals<'a>(held: impl Iterator<Item = &'a HeldOut<'a>> + Clone) -> BTreeMap<Novelty, Interval> {
    let kind = |sample: &Sample| match sample.point.lengths {
        Some(_) => usize::from(sample.is_disaggregated()),
        None => 2,
    };
    let mut widths = [0.0; 3];
    let mut intervals = BTreeMap::new();
    for novelty in [Novelty::MeasuredStack, Novelty::NewStack, Novelty::NewPair, Novelty::NewModelOrGpu] {
        for (index, known) in widths.iter_mut().enumerate() {
            let alike = held.clone().filter(|row| row.miss.novelty == novelty && kind(row.sample) == index);
            let measured = width(alike.filter(|row| !row.miss.near_cliff).filter_map(|row| row.miss.logs[0]));
            *known = measured.map_or(1.5 * *known, |measured| measured.max(*known));
        }
        let [aggregated, disaggregated, agentic] = widths;
        let interval = Interval {
            aggregated: factor(aggregated),
            disaggregated: factor(disaggregated.max(aggregated)),
            agentic: (agentic > 0.0).then(|| factor(agentic)),
        };
        intervals.insert(novelty, interval);
    }
    intervals.retain(|_, interval| interval.aggregated > 1.0);
    intervals
}

pub fn cliff<'a>(held: impl Iterator<Item = &'a HeldOut<'a>> + Clone) -> Option<Cliff> {
    // Most of a new pair's miss is its unknown pool, which a recipe states.
    let seen_pairs = held.clone().filter(|row| row.miss.novelty <= Novelty::NewStack);
    let place = width(seen_pairs.filter_map(|row| row.cliff_miss))?;
    let throughput = width(held.filter(|row| row.miss.near_cliff).filter_map(|row| row.miss.logs[0]))?;
    Some(Cliff { place: factor(place), throughput: factor(throughput) })
}

/// The median miss of the gain from drafting, over the points of measured stacks that ran both ways.
pub fn gain_error(held: &[HeldOut]) -> Option<f64> {
    // The misses without drafting and with it.
    let mut points: BTreeMap<String, [Option<f64>; 2]> = BTreeMap::new();
    for HeldOut { sample, miss, .. } in held.iter().filter(|row| row.miss.novelty == Novelty::MeasuredStack) {
        let name =
            format!("{} {:?} {}", Holdout::Layout.group(sample), sample.point.lengths, sample.point.conc);
        points.entry(name).or_default()[usize::from(sample.point.drafts)] = miss.logs[0];
    }
    let gap = |[plain, drafted]: [Option<f64>; 2]| Some((drafted? - plain?).exp_m1().abs());
    let gaps: Vec<f64> = points.into_values().filter_map(gap).collect();
    if gaps.len() < FEWEST_MISSES { None } else { quantile(gaps.into_iter(), 0.5).map(three_digits) }
}

/// For each fold, the intervals that the other folds give.
pub struct Judges(Vec<Calibration>);

impl Judges {
    /// Without misses to go by, the intervals are those of `like`.
    pub fn new(all: &[HeldOut], like: &Calibration) -> Self {
        let without = |fold: usize| {
            let others = all.iter().filter(move |held| held.fold != fold);
            let intervals = intervals(others.clone());
            Calibration {
                intervals: if intervals.is_empty() { like.intervals.clone() } else { intervals },
                cliff: cliff(others).or(like.cliff),
                ..like.clone()
            }
        };
        Self((0..FOLDS).map(without).collect())
    }

    /// The share of these rows inside intervals made without their own fold.
    pub fn coverage(&self, judged: &[HeldOut]) -> Option<f64> {
        let is_inside = |HeldOut { sample, miss, fold, .. }: &HeldOut| {
            let traits = sample.system.deployment.traits();
            Some(miss.logs[0]?.abs() <= self.0[*fold].interval(miss.novelty, &traits, miss.near_cliff).ln())
        };
        let inside: Vec<bool> = judged.iter().filter_map(is_inside).collect();
        (!inside.is_empty())
            .then(|| inside.iter().filter(|inside| **inside).count() as f64 / inside.len() as f64)
    }
}
