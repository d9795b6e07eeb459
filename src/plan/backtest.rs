//! How well a plan's choices would have done on sweeps that were really measured.

use std::collections::BTreeMap;

use serde::Serialize;

use super::frontier::{self, Spot, cover};
use crate::fit::validation::HeldOut;
use crate::results::Described;

const SMALLEST_SWEEP: usize = 12;

/// Mean share of the area under the measured frontier that a third of the points keeps.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Coverage {
    pub sweeps: usize,
    pub by_forecast: f64,
    pub every_third: f64,
    pub with_hindsight: f64,
}

/// Mean throughput lost against the better choice, on points that ran both with and without drafting.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Drafting {
    pub pairs: usize,
    pub by_forecast: f64,
    pub always_drafting: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Backtest {
    pub coverage: Option<Coverage>,
    pub drafting: Option<Drafting>,
}

struct Run<'a> {
    point: &'a Described,
    measured: Spot,
    forecast: Spot,
}

/// Every forecast comes from a calibration that never saw the row's layout.
pub fn backtest(held: &[HeldOut]) -> Backtest {
    let mut runs: Vec<Run> = held.iter().filter_map(Run::new).collect();
    runs.sort_by_key(|run| (run.point.conc, run.point.pools, run.point.drafts));
    let mut sweeps: BTreeMap<_, Vec<Run>> = BTreeMap::new();
    for run in runs {
        let Described { model, gpu, framework, precision, lengths, .. } = run.point;
        sweeps.entry((model, gpu, framework, precision, lengths)).or_default().push(run);
    }
    Backtest { coverage: coverage(sweeps.values()), drafting: drafting(sweeps.values()) }
}

impl<'a> Run<'a> {
    fn new(held: &HeldOut<'a>) -> Option<Self> {
        let ([tput_miss, tpot_miss, _], measured) = (held.miss.logs, Spot::measured(held.sample.measured)?);
        let forecast = Spot {
            speed: measured.speed / tpot_miss?.exp(),
            throughput: measured.throughput * tput_miss?.exp(),
        };
        Some(Self { point: &held.sample.point, measured, forecast })
    }
}

/// Under the staircase that some of the spots make, on linear axes from zero.
fn area(spots: &[Spot], chosen: impl Iterator<Item = usize>) -> f64 {
    let chosen: Vec<Spot> = chosen.map(|i| spots[i]).collect();
    let (mut area, mut left) = (0.0, 0.0);
    for Spot { speed, throughput } in frontier::best(&chosen) {
        area += (speed - left) * throughput;
        left = speed;
    }
    area
}

/// Runs left over once the whole frontier is chosen go to the next best points.
fn choose(spots: &[Spot], count: usize) -> Vec<usize> {
    let mut chosen = Vec::new();
    while chosen.len() < count.min(spots.len()) {
        let rest: Vec<usize> = (0..spots.len()).filter(|i| !chosen.contains(i)).collect();
        let layer = cover(&rest.iter().map(|i| spots[*i]).collect::<Vec<_>>(), count - chosen.len());
        chosen.extend(layer.into_iter().map(|i| rest[i]));
    }
    chosen
}

fn means<const N: usize>(rows: &[[f64; N]]) -> Option<[f64; N]> {
    (!rows.is_empty())
        .then(|| std::array::from_fn(|i| rows.iter().map(|row| row[i]).sum::<f64>() / rows.len() as f64))
}

fn coverage<'a>(sweeps: impl Iterator<Item = &'a Vec<Run<'a>>>) -> Option<Coverage> {
    let kept = |runs: &Vec<Run>| {
        let (measured, forecast): (Vec<Spot>, Vec<Spot>) =
            runs.iter().map(|run| (run.measured, run.forecast)).unzip();
        let count = runs.len().div_ceil(3);
        let choices =
            [choose(&forecast, count), (0..runs.len()).step_by(3).collect(), choose(&measured, count)];
        choices.map(|chosen| area(&measured, chosen.into_iter()) / area(&measured, 0..runs.len()))
    };
    let shares: Vec<[f64; 3]> = sweeps.filter(|runs| runs.len() >= SMALLEST_SWEEP).map(kept).collect();
    let [by_forecast, every_third, with_hindsight] = means(&shares)?;
    Some(Coverage { sweeps: shares.len(), by_forecast, every_third, with_hindsight })
}

fn drafting<'a>(sweeps: impl Iterator<Item = &'a Vec<Run<'a>>>) -> Option<Drafting> {
    let losses = |pair: &[Run]| {
        let [plain, drafted] = pair else { return None };
        let alike = (plain.point.conc, plain.point.pools) == (drafted.point.conc, drafted.point.pools);
        let best = plain.measured.throughput.max(drafted.measured.throughput);
        let ours = if drafted.forecast.throughput >= plain.forecast.throughput { drafted } else { plain };
        (alike && drafted.point.drafts && !plain.point.drafts)
            .then(|| [ours, drafted].map(|run| 1.0 - run.measured.throughput / best))
    };
    let losses: Vec<[f64; 2]> = sweeps.flat_map(|runs| runs.windows(2).filter_map(losses)).collect();
    let [by_forecast, always_drafting] = means(&losses)?;
    Some(Drafting { pairs: losses.len(), by_forecast, always_drafting })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn area_is_that_of_the_staircase_and_spare_runs_go_to_the_next_best() {
        let spots = Spot::all([(1.0, 6.0), (3.0, 2.0), (2.0, 1.0), (1.0, 0.5)]);
        assert_eq!(area(&spots, 0..4), 1.0 * 6.0 + 2.0 * 2.0);
        assert_eq!(choose(&spots, 3), [0, 1, 2]);
    }
}
