//! Cross-validation, and the intervals that its misses give.

use std::collections::{BTreeMap, BTreeSet};

use statrs::statistics::{Data, OrderStatistics};

use super::solver::ROUNDS;
use super::{Miss, Priors, Sample, Start, fit};
use crate::catalog::{Calibration, Interval, Novelty};

const FOLDS: usize = 5;
/// Calls of `progress` in one fit, and in one cross-validation.
pub const FIT_STEPS: usize = ROUNDS;
pub const VALIDATION_STEPS: usize = FOLDS * ROUNDS;
/// An interval from fewer misses than this says little.
const FEWEST_MISSES: usize = 30;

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
            Self::Layout => format!("{:?} {:?}", sample.keys.last(), sample.point.pools),
            Self::ModelAndGpu => format!("{} {}", traits.model, traits.gpu.name),
        }
    }
}

/// A row's miss under a calibration that never saw its group.
#[derive(Clone, Copy)]
pub struct HeldOut<'a> {
    pub sample: &'a Sample,
    pub miss: Miss,
    fold: usize,
}

/// Groups are dealt out to the folds in turn, in the order of their names.
pub fn cross_validate<'a>(
    samples: &'a [Sample],
    holdout: Holdout,
    priors: &Priors,
    start: Start,
    progress: &(dyn Fn() + Sync),
) -> Vec<HeldOut<'a>> {
    let groups: BTreeSet<String> = samples.iter().map(|sample| holdout.group(sample)).collect();
    let folds: BTreeMap<String, usize> = groups.into_iter().zip((0..FOLDS).cycle()).collect();
    let dealt: Vec<(&Sample, usize)> =
        samples.iter().map(|sample| (sample, folds[&holdout.group(sample)])).collect();
    let run = |fold: usize| {
        let training: Vec<&Sample> =
            dealt.iter().filter(|(_, dealt_to)| *dealt_to != fold).map(|(sample, _)| *sample).collect();
        let calibration = fit(&training, priors, start, progress);
        let held = dealt.iter().filter(|(_, dealt_to)| *dealt_to == fold);
        held.map(|(sample, _)| HeldOut { sample, miss: sample.miss(&calibration), fold }).collect::<Vec<_>>()
    };
    (0..FOLDS).flat_map(run).collect()
}

pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| Data::new(values).quantile(share))
}

/// The factor that holds four fifths of the throughput misses, for each novelty and serving mode.
/// Intervals never narrow as novelty grows, and with no misses to go by they widen by half.
pub fn intervals<'a>(held: impl Iterator<Item = &'a HeldOut<'a>> + Clone) -> BTreeMap<Novelty, Interval> {
    let mut widths = [0.0; 2];
    let mut intervals = BTreeMap::new();
    for novelty in [Novelty::MeasuredStack, Novelty::NewStack, Novelty::NewPair, Novelty::NewModelOrGpu] {
        for (disaggregated, width) in [false, true].into_iter().zip(&mut widths) {
            let alike = held
                .clone()
                .filter(|row| row.miss.novelty == novelty && row.sample.is_disaggregated() == disaggregated);
            let misses: Vec<f64> = alike.filter_map(|row| row.miss.logs[0].map(f64::abs)).collect();
            let measured = quantile(misses.iter().copied(), 0.8).filter(|_| misses.len() >= FEWEST_MISSES);
            *width = measured.map_or(1.5 * *width, |measured| measured.max(*width));
        }
        let [aggregated, disaggregated] =
            [widths[0], widths[1].max(widths[0])].map(|width| (width.exp() * 1e3).round() / 1e3);
        intervals.insert(novelty, Interval { aggregated, disaggregated });
    }
    intervals.retain(|_, interval| interval.aggregated > 1.0);
    intervals
}

/// The share of `judged` rows inside intervals made without their own fold.
pub fn coverage(judged: &[HeldOut], all: &[HeldOut], like: &Calibration) -> Option<f64> {
    let mut inside = Vec::new();
    for fold in 0..FOLDS {
        let others = intervals(all.iter().filter(|held| held.fold != fold));
        let calibration = Calibration {
            intervals: if others.is_empty() { like.intervals.clone() } else { others },
            ..like.clone()
        };
        inside.extend(judged.iter().filter(|held| held.fold == fold).filter_map(|held| {
            Some(
                held.miss.logs[0]?.abs()
                    <= calibration.interval(held.miss.novelty, held.sample.is_disaggregated()).ln(),
            )
        }));
    }
    (!inside.is_empty()).then(|| inside.iter().filter(|inside| **inside).count() as f64 / inside.len() as f64)
}
