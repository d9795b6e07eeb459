//! Which few points to run: those expected to keep the most area under the frontier once they are measured.
//!
//! The expectation is over seeded draws of the forecast's errors. Points of one layout err together, so the choice
//! spreads over layouts that the forecast cannot tell apart.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use statrs::distribution::{ContinuousCDF, Normal};

use super::frontier::{self, Spot};
use crate::cost::Z90;

/// Each is used twice, with opposite signs.
const DRAWS: usize = 64;
/// The parts of a forecast's standard deviation that a layout shares, and that are a point's own.
/// The rest is common to the stack, and changes no choice.
const OF_LAYOUT: f64 = 0.6;
const OF_POINT: f64 = 0.3;
/// The fastest point adds little area, so it is only sure of a place after this many others.
const BEFORE_THE_FASTEST: usize = 7;
/// Indices of [`Prospect::spots`].
const EARLY: usize = 0;
const AS_FORECAST: usize = 1;
const LATE: usize = 2;
/// The cliff's place in successive draws.
const CLIFFS: [usize; 4] = [EARLY, AS_FORECAST, LATE, AS_FORECAST];

/// A point that could be run.
pub struct Prospect<L> {
    /// If the cache cliff comes early, where it is forecast, and late.
    pub spots: [Spot; 3],
    /// Points with an equal one share an error.
    pub layout: L,
    /// Throughput is within this factor of the forecast four times in five.
    pub interval: f64,
    pub cost: f64,
}

#[derive(Clone, Copy)]
pub struct Budget {
    pub points: usize,
    pub cost: f64,
}

/// One way that the measurements could turn out.
struct Outcome {
    spots: Vec<Spot>,
    /// The area under the frontier of all spots.
    whole: f64,
    /// The frontier of those chosen so far.
    kept: Vec<Spot>,
}

/// Indices, the most needed first: the top of the frontier, its top if the cliff comes late or early, and then
/// whichever point adds most expected area. Throughputs closer than the share `tie` count as equal.
pub fn choose<L: PartialEq>(all: &[Prospect<L>], budget: Budget, tie: f64) -> Vec<usize> {
    let mut outcomes = outcomes(all);
    let mut chosen: Vec<usize> = Vec::new();
    while chosen.len() < budget.points {
        let left = budget.cost - chosen.iter().map(|i| all[*i].cost).sum::<f64>();
        let open: Vec<usize> =
            (0..all.len()).filter(|i| !chosen.contains(i) && all[*i].cost <= left).collect();
        let gain = |i: usize| outcomes.iter().map(|it| added_area(&it.kept, it.spots[i]) / it.whole).sum();
        let Some(next) = missing_end(all, &chosen, &open, tie).or_else(|| highest(&open, 0.0, gain)) else {
            break;
        };
        for outcome in &mut outcomes {
            outcome.kept.push(outcome.spots[next]);
            outcome.kept = frontier::best(&outcome.kept);
        }
        chosen.push(next);
    }
    chosen
}

/// What to run once the points `done` are measured: indices, each with the share of the area that it is expected to
/// add. It stops where no point adds more than `least`.
pub fn after<L: PartialEq>(
    all: &[Prospect<L>],
    done: &[usize],
    budget: Budget,
    least: f64,
) -> Vec<(usize, f64)> {
    let (mut outcomes, mut taken, mut left) = (outcomes(all), done.to_vec(), budget.cost);
    let mut chosen = Vec::new();
    while chosen.len() < budget.points {
        for outcome in &mut outcomes {
            outcome.kept = frontier::best(&Vec::from_iter(taken.iter().map(|i| outcome.spots[*i])));
        }
        let open: Vec<usize> =
            (0..all.len()).filter(|i| !taken.contains(i) && all[*i].cost <= left).collect();
        let gain = |i: usize| {
            let shares = outcomes.iter().map(|it| added_area(&it.kept, it.spots[i]) / it.whole);
            shares.sum::<f64>() / outcomes.len() as f64
        };
        let Some(next) = highest(&open, least, gain) else { break };
        chosen.push((next, gain(next)));
        taken.push(next);
        left -= all[next].cost;
    }
    chosen
}

/// Of the chosen points, the one to run first: the area that its layout could hold is the most uncertain, so its
/// result is the likeliest to change what else is worth running.
pub fn most_telling<L: PartialEq>(all: &[Prospect<L>], chosen: &[usize]) -> Option<usize> {
    let doubt = |it: &Prospect<L>| {
        let Spot { speed, throughput } = it.spots[AS_FORECAST];
        speed * throughput * it.interval.ln().powi(2)
    };
    // Of equals, `highest` takes the last, and the most useful point is the first.
    highest(&Vec::from_iter(chosen.iter().rev().copied()), -1.0, |i| {
        all.iter().filter(|other| other.layout == all[i].layout).map(doubt).sum()
    })
}

/// The first end of the frontier at which an open point goes further than all chosen ones.
fn missing_end<L>(all: &[Prospect<L>], chosen: &[usize], open: &[usize], tie: f64) -> Option<usize> {
    let further = |margin: f64, figure: &dyn Fn(usize) -> f64| {
        let reached = chosen.iter().map(|i| figure(*i)).fold(0.0, f64::max);
        highest(open, reached * (1.0 + margin), figure)
    };
    let top = |cliff: usize, margin: f64| further(margin, &|i| all[i].spots[cliff].throughput);
    let end = top(AS_FORECAST, 0.0).or_else(|| top(LATE, tie)).or_else(|| top(EARLY, tie));
    if end.is_some() || chosen.len() < BEFORE_THE_FASTEST {
        return end;
    }
    further(0.0, &|i| all[i].spots[AS_FORECAST].speed)
}

/// The index with the highest figure, if that is above `floor`.
fn highest(indices: &[usize], floor: f64, figure: impl Fn(usize) -> f64) -> Option<usize> {
    let above = indices.iter().map(|i| (*i, figure(*i))).filter(|(_, value)| *value > floor);
    above.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(i, _)| i)
}

/// A point that runs faster than forecast gains on both axes, so one error moves both.
fn outcomes<L: PartialEq>(all: &[Prospect<L>]) -> Vec<Outcome> {
    let mut rng = StdRng::seed_from_u64(0);
    let mut normal = || Normal::standard().inverse_cdf(rng.random_range(1e-3..1.0 - 1e-3));
    let first_alike: Vec<usize> =
        all.iter().map(|one| all.iter().take_while(|other| other.layout != one.layout).count()).collect();
    let mut outcomes = Vec::new();
    for cliff in CLIFFS.into_iter().cycle().take(DRAWS) {
        let shared: Vec<f64> = all.iter().map(|_| normal()).collect();
        let errors: Vec<f64> =
            first_alike.iter().map(|i| OF_LAYOUT * shared[*i] + OF_POINT * normal()).collect();
        for sign in [1.0, -1.0] {
            let measured = |(prospect, error): (&Prospect<L>, &f64)| {
                let (spot, factor) = (prospect.spots[cliff], prospect.interval.powf(sign * error / Z90));
                Spot { speed: spot.speed * factor, throughput: spot.throughput * factor }
            };
            let spots: Vec<Spot> = all.iter().zip(&errors).map(measured).collect();
            outcomes.push(Outcome { whole: frontier::area(&spots), spots, kept: Vec::new() });
        }
    }
    outcomes
}

/// What a spot adds to the area under a frontier that is sorted by rising speed.
fn added_area(kept: &[Spot], spot: Spot) -> f64 {
    let (mut added, mut left) = (0.0, 0.0);
    for step in kept {
        added += (step.speed.min(spot.speed) - left).max(0.0) * (spot.throughput - step.throughput).max(0.0);
        left = step.speed;
    }
    added + (spot.speed - left).max(0.0) * spot.throughput
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn prospects<const N: usize>(pairs: [(f64, f64); N], interval: f64) -> Vec<Prospect<usize>> {
        Spot::all(pairs).map(|spot| Prospect { spots: [spot; 3], layout: 0, interval, cost: 1.0 }).into()
    }

    fn first(points: usize, all: &[Prospect<usize>]) -> Vec<usize> {
        choose(all, Budget { points, cost: f64::INFINITY }, 0.06)
    }

    #[test]
    fn exact_forecasts_give_the_top_then_the_knee_and_nothing_dominated() {
        let all =
            prospects([(100.0, 1.0), (95.0, 3.0), (90.0, 9.0), (50.0, 5.0), (30.0, 9.6), (10.0, 9.7)], 1.0);
        assert_eq!(first(6, &all), [5, 2, 1, 4, 0]);
    }

    #[test]
    fn the_fastest_point_waits_for_a_sweep_of_eight() {
        let line: [(f64, f64); 10] =
            std::array::from_fn(
                |i| if i < 9 { (20.0 + 10.0 * i as f64, 9.0 - i as f64) } else { (100.1, 0.01) },
            );
        assert_eq!([7, 8].map(|points| first(points, &prospects(line, 1.0)).contains(&9)), [false, true]);
    }

    #[test]
    fn a_near_tie_on_another_layout_is_worth_more_than_one_on_the_same() {
        let mut all = prospects([(100.0, 1.0), (5.0, 10.0), (60.0, 6.0), (59.5, 5.95), (59.0, 5.9)], 1.3);
        all[4].layout = 1;
        let chosen = first(4, &all);
        assert!(chosen.contains(&4) && !(chosen.contains(&2) && chosen.contains(&3)), "{chosen:?}");
    }

    #[test]
    fn an_uncertain_cliff_gets_a_point_on_each_side() {
        let mut all = prospects([(100.0, 1.0), (80.0, 5.0), (30.0, 6.0), (20.0, 8.0), (1.0, 2.0)], 1.0);
        all[3].spots[EARLY] = all[4].spots[EARLY];
        all[4].spots[LATE] = Spot { speed: 10.0, throughput: 10.0 };
        assert_eq!(first(3, &all), [3, 4, 2]);
    }

    #[test]
    fn a_point_beyond_the_budget_leaves_its_place_to_cheaper_ones() {
        let mut all = prospects([(100.0, 1.0), (50.0, 5.0), (30.0, 6.0), (10.0, 9.0)], 1.0);
        all[3].cost = 9.0;
        assert_eq!(choose(&all, Budget { points: 4, cost: 3.0 }, 0.0), [2, 1, 0]);
    }

    #[test]
    fn the_first_run_is_of_the_layout_with_the_most_to_learn() {
        let mut all = prospects([(100.0, 5.0), (50.0, 6.0), (30.0, 9.0)], 1.3);
        (all[0].layout, all[0].interval) = (1, 1.05);
        assert_eq!(most_telling(&all, &[0, 2]), Some(2));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(64))]
        #[test]
        fn a_spot_adds_the_difference_of_the_two_areas(
            pairs in prop::array::uniform6((1.0..9.0f64, 1.0..9.0f64)),
        ) {
            let spots = Spot::all(pairs);
            let difference = frontier::area(&spots) - frontier::area(&spots[1..]);
            prop_assert!((added_area(&frontier::best(&spots[1..]), spots[0]) - difference).abs() < 1e-9);
        }
    }
}
