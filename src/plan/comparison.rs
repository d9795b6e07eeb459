//! Plans for several GPUs, side by side at one speed for each user.

use super::frontier::{self, Spot};
use super::{Plan, Request};

pub struct Comparison {
    /// The middle, on a log scale, of the speeds that every plan covers.
    pub tokens_per_user: f64,
    /// The GPUs that have a plan.
    pub gpus: Vec<Standing>,
}

pub struct Standing {
    pub gpu: String,
    pub most_tput_per_gpu: f64,
    pub most_tokens_per_user: f64,
    /// At the common speed.
    pub tput_per_gpu: f64,
    pub cost_per_million_tokens: Option<f64>,
}

pub fn compare(plans: &[(Plan, Request)]) -> Comparison {
    let frontier = |plan: &Plan| -> Vec<Spot> {
        frontier::best(&Vec::from_iter(plan.points.iter().map(|point| Spot::median(&point.tuned.forecast))))
    };
    let frontiers: Vec<Vec<Spot>> = plans.iter().map(|(plan, _)| frontier(plan)).collect();
    let slowest =
        frontiers.iter().filter_map(|spots| spots.first()).map(|spot| spot.speed).fold(0.0, f64::max);
    let fastest = frontiers
        .iter()
        .filter_map(|spots| spots.last())
        .map(|spot| spot.speed)
        .reduce(f64::min)
        .unwrap_or(0.0);
    let speed = (slowest * fastest).sqrt().min(fastest);
    let standing = |((_, request), spots): (&(Plan, Request), &Vec<Spot>)| {
        let tput_per_gpu = throughput_at(spots, speed)?;
        Some(Standing {
            gpu: request.tuner.site.gpu.name.clone(),
            most_tput_per_gpu: spots.first()?.throughput,
            most_tokens_per_user: spots.last()?.speed,
            tput_per_gpu,
            cost_per_million_tokens: request.cost_per_million(tput_per_gpu),
        })
    };
    Comparison { tokens_per_user: speed, gpus: plans.iter().zip(&frontiers).filter_map(standing).collect() }
}

/// Along straight lines on log scales, for spots of rising speed.
pub(super) fn throughput_at(spots: &[Spot], speed: f64) -> Option<f64> {
    let above = spots.iter().position(|spot| spot.speed >= speed)?;
    let (fast, Some(slow)) = (spots[above], above.checked_sub(1).map(|i| spots[i])) else {
        return Some(spots[0].throughput);
    };
    Some(
        slow.throughput
            * (fast.throughput / slow.throughput)
                .powf((speed / slow.speed).ln() / (fast.speed / slow.speed).ln()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throughput_is_read_between_points_and_never_beyond_them() {
        let at = |speed| throughput_at(&Spot::all([(10.0, 900.0), (40.0, 100.0)]), speed).map(f64::round);
        assert_eq!([5.0, 20.0, 41.0].map(at), [Some(900.0), Some(300.0), None]);
    }
}
