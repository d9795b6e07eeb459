//! What it takes to run a sweep, and which runs say the most.

use super::PlannedPoint;
use crate::cost::Assessment;
use crate::cost::gpu_memory::Ledger;
use crate::deployment::{REQUESTS_A_CLIENT, Workload};
use crate::tune::draft::DraftOption;
use crate::units::Seconds;

/// An assumed time to load weights, compile and capture.
const START_UP: Seconds = Seconds(15.0 * 60.0);
/// InferenceX replays sessions for an hour.
const REPLAY: Seconds = Seconds(3600.0);
/// The calibration misses the gain from drafting by about this much, on the rows that it was fitted to.
pub const GAIN_ERROR: f64 = 0.06;

/// Zero without a load.
pub fn gpu_hours(assessment: &Assessment) -> f64 {
    let deployment = &assessment.system.deployment;
    let Some((load, forecast)) = deployment.load.as_ref().zip(assessment.forecast.as_ref()) else {
        return 0.0;
    };
    let run = match load.workload {
        Workload::Agentic(_) => REPLAY,
        Workload::Fixed { .. } => forecast.latency * f64::from(REQUESTS_A_CLIENT),
    };
    f64::from(deployment.gpus()) * (START_UP + run).0 / 3600.0
}

/// The ledger with the fewest standard deviations of headroom, and its point.
pub fn riskiest(points: &[PlannedPoint]) -> Option<(&PlannedPoint, &Ledger)> {
    let ledgers = points.iter().flat_map(|point| {
        point.tuned.assessment.system.sized.iter().map(move |sized| (point, &sized.ledger))
    });
    ledgers.min_by(|(_, a), (_, b)| a.safety().total_cmp(&b.safety()))
}

/// Draft lengths that the forecast cannot tell from the chosen one, best first.
fn rivals(options: &[DraftOption], chosen: u32) -> Vec<u32> {
    let Some(ours) = options.iter().find(|option| option.draft_len == chosen) else { return Vec::new() };
    let close =
        |option: &&DraftOption| option.draft_len != chosen && option.merit * (1.0 + GAIN_ERROR) > ours.merit;
    let mut close: Vec<&DraftOption> = options.iter().filter(close).collect();
    close.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    close.into_iter().map(|option| option.draft_len).collect()
}

/// Each point whose draft length is in doubt, with its closest rival.
pub fn in_doubt(points: &[PlannedPoint]) -> impl Iterator<Item = (&PlannedPoint, u32)> {
    points.iter().filter_map(|point| Some((point, *rivals(&point.drafts, point.draft_len()).first()?)))
}

/// The cheapest of those.
pub fn deciding_pair(points: &[PlannedPoint]) -> Option<(&PlannedPoint, u32)> {
    in_doubt(points).min_by(|(a, _), (b, _)| gpu_hours_of_pair(a).total_cmp(&gpu_hours_of_pair(b)))
}

/// To run a point at two draft lengths.
pub fn gpu_hours_of_pair(point: &PlannedPoint) -> f64 {
    2.0 * gpu_hours(&point.tuned.assessment)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lengths_within_the_error_are_rivals() {
        let options = DraftOption::with_merits([1.0, 1.9, 2.0, 1.95, 1.8]);
        assert_eq!(rivals(&options, 2), [3, 1]);
    }
}
