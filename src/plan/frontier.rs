//! The frontier of throughput against interactivity.

use crate::cost::forecast::Forecast;
use crate::results::Figures;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    /// Tokens a second for each user.
    pub speed: f64,
    pub throughput: f64,
}

impl Spot {
    /// With the median user's speed.
    pub fn median(forecast: &Forecast) -> Self {
        Self { speed: forecast.interactivity(), throughput: forecast.tput_per_gpu }
    }

    /// With the speed over a slow request's whole life, which is what points are chosen by.
    pub fn end_to_end(forecast: &Forecast) -> Self {
        Self { speed: forecast.end_to_end_interactivity(), throughput: forecast.tput_per_gpu }
    }

    /// `None` unless both throughput and the median TPOT were measured.
    pub fn measured(figures: Figures) -> Option<Self> {
        Some(Self { speed: 1.0 / figures.tpot?.0, throughput: figures.tput_per_gpu? })
    }

    #[cfg(test)]
    pub fn all<const N: usize>(pairs: [(f64, f64); N]) -> [Self; N] {
        pairs.map(|(speed, throughput)| Self { speed, throughput })
    }
}

/// The spots that no other beats on both counts, by rising speed.
pub fn best(spots: &[Spot]) -> Vec<Spot> {
    undominated(spots).into_iter().map(|index| spots[index]).collect()
}

/// Their indices.
fn undominated(spots: &[Spot]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..spots.len()).collect();
    order.sort_by(|a, b| {
        spots[*b]
            .speed
            .total_cmp(&spots[*a].speed)
            .then(spots[*b].throughput.total_cmp(&spots[*a].throughput))
    });
    let mut best = f64::NEG_INFINITY;
    order.retain(|i| {
        let before = best;
        best = best.max(spots[*i].throughput);
        best > before
    });
    order.reverse();
    order
}

/// Under the staircase that the spots make, on linear axes from zero.
pub fn area(spots: &[Spot]) -> f64 {
    let (mut area, mut left) = (0.0, 0.0);
    for Spot { speed, throughput } in best(spots) {
        area += (speed - left) * throughput;
        left = speed;
    }
    area
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dominated_spot_adds_no_area() {
        let spots = Spot::all([(1.0, 6.0), (3.0, 2.0), (2.0, 1.0), (1.0, 0.5)]);
        assert_eq!(undominated(&spots), [0, 1]);
        assert_eq!(area(&spots), 1.0 * 6.0 + 2.0 * 2.0);
    }
}
