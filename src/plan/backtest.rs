//! How well a plan's choices would have done on sweeps that were really measured.

use std::collections::BTreeMap;

use super::choice::{Budget, Prospect, after, choose, most_telling};
use super::frontier::{Spot, area};
use crate::catalog::{Kernel, Place, Posterior};
use crate::cost::Z90;
use crate::fit::validation::{HeldOut, quantile};
use crate::results::Described;

const SMALLEST_SWEEP: usize = 12;

/// Mean share of the area under the measured frontier that a third of the points keeps.
#[derive(Clone, Copy, Debug)]
pub struct Coverage {
    pub sweeps: usize,
    pub by_forecast: f64,
    pub one_at_a_time: f64,
    pub every_third: f64,
    pub with_hindsight: f64,
}

/// Mean throughput lost against the better choice, on points that ran both with and without drafting.
#[derive(Clone, Copy, Debug)]
pub struct Drafting {
    pub pairs: usize,
    pub by_forecast: f64,
    pub always_drafting: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Backtest {
    pub coverage: Option<Coverage>,
    pub fixed_coverage: Option<Coverage>,
    pub agentic_coverage: Option<Coverage>,
    pub drafting: Option<Drafting>,
}

struct Run<'a> {
    point: &'a Described,
    measured: Spot,
    forecast: Spot,
}

/// Every forecast comes from a calibration that never saw the row's layout.
pub fn backtest(held: &[HeldOut], kernel: Kernel) -> Backtest {
    let mut runs: Vec<Run> = held.iter().filter_map(Run::new).collect();
    runs.sort_by_key(|run| (run.point.conc, run.point.pools, run.point.drafts));
    let mut sweeps: BTreeMap<_, Vec<Run>> = BTreeMap::new();
    for run in runs {
        let Described { model, gpu, framework, precision, lengths, .. } = run.point;
        sweeps.entry((model, gpu, framework, precision, lengths)).or_default().push(run);
    }
    let (agentic, fixed): (Vec<&[Run]>, Vec<&[Run]>) =
        sweeps.values().map(Vec::as_slice).partition(|runs| runs[0].point.lengths.is_none());
    let (agentic, fixed) = (shares_kept(&agentic, kernel), shares_kept(&fixed, kernel));
    Backtest {
        coverage: coverage(&[&fixed[..], &agentic[..]].concat()),
        fixed_coverage: coverage(&fixed),
        agentic_coverage: coverage(&agentic),
        drafting: drafting(sweeps.values()),
    }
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

fn means<const N: usize>(rows: &[[f64; N]]) -> Option<[f64; N]> {
    (!rows.is_empty())
        .then(|| std::array::from_fn(|i| rows.iter().map(|row| row[i]).sum::<f64>() / rows.len() as f64))
}

/// For each sweep that is large enough, the shares of its area that the choices of [`Coverage`] keep.
fn shares_kept(sweeps: &[&[Run]], kernel: Kernel) -> Vec<[f64; 4]> {
    // A calibration's interval is made the same way.
    let miss = |run: &Run| (run.forecast.throughput / run.measured.throughput).ln().abs();
    let interval = quantile(sweeps.iter().copied().flatten().map(miss), 0.8).map_or(1.0, f64::exp);
    let kept = |runs: &[Run]| {
        let choices = [
            a_third(runs, |run| run.forecast, interval),
            one_at_a_time(runs, kernel, interval),
            (0..runs.len()).step_by(3).collect(),
            a_third(runs, |run| run.measured, 1.0),
        ];
        let measured =
            |chosen: Vec<usize>| area(&Vec::from_iter(chosen.into_iter().map(|i| runs[i].measured)));
        let whole = measured((0..runs.len()).collect());
        choices.map(|chosen| measured(chosen) / whole)
    };
    sweeps.iter().copied().filter(|runs| runs.len() >= SMALLEST_SWEEP).map(kept).collect()
}

/// As a plan chooses, but with one forecast a run, so the cache cliff stays in its place.
fn a_third(runs: &[Run], spot: fn(&Run) -> Spot, interval: f64) -> Vec<usize> {
    let prospect = |run: &Run| Prospect {
        spots: [spot(run); 3],
        layout: (run.point.pools, run.point.drafts),
        interval,
        cost: 0.0,
    };
    let budget = Budget { points: runs.len().div_ceil(3), cost: f64::INFINITY };
    choose(&Vec::from_iter(runs.iter().map(prospect)), budget, 0.0)
}

/// As `plan --results` chooses, with each run's result known before the next. Only the process learns: no stack is refitted.
fn one_at_a_time(runs: &[Run], kernel: Kernel, interval: f64) -> Vec<usize> {
    let place = |run: &Run| Place {
        arm: format!("{:?}", (run.point.pools, run.point.drafts)),
        conc: run.point.conc,
        spread: interval.ln() / Z90,
    };
    let places: Vec<Place> = runs.iter().map(place).collect();
    let mut done: Vec<usize> = Vec::new();
    while done.len() < runs.len().div_ceil(3) {
        let learnt = |figure: fn(Spot) -> f64| {
            let miss = |run: &Run| (figure(run.measured) / figure(run.forecast)).ln();
            Posterior::new(kernel, done.iter().map(|i| (places[*i].clone(), miss(&runs[*i]))).collect())
        };
        let posteriors = [learnt(|spot| spot.throughput), learnt(|spot| spot.speed)];
        let prospect = |(i, (run, place)): (usize, (&Run, &Place))| {
            let [(tput, spread), (speed, _)] =
                posteriors.each_ref().map(|it| it.as_ref().map_or((0.0, place.spread), |it| it.at(place)));
            let corrected = Spot {
                speed: run.forecast.speed * speed.exp(),
                throughput: run.forecast.throughput * tput.exp(),
            };
            let (spot, interval) =
                if done.contains(&i) { (run.measured, 1.0) } else { (corrected, (Z90 * spread).exp()) };
            Prospect { spots: [spot; 3], layout: (run.point.pools, run.point.drafts), interval, cost: 0.0 }
        };
        let prospects: Vec<_> = runs.iter().zip(&places).enumerate().map(prospect).collect();
        let budget = Budget { points: runs.len().div_ceil(3) - done.len(), cost: f64::INFINITY };
        let rest = Vec::from_iter(after(&prospects, &done, budget, -1.0).into_iter().map(|(i, _)| i));
        let Some(next) = most_telling(&prospects, &rest) else { break };
        done.push(next);
    }
    done
}

fn coverage(shares: &[[f64; 4]]) -> Option<Coverage> {
    let [by_forecast, one_at_a_time, every_third, with_hindsight] = means(shares)?;
    Some(Coverage { sweeps: shares.len(), by_forecast, one_at_a_time, every_third, with_hindsight })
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
