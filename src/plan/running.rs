//! What it takes to run a sweep, and which runs say the most.

use super::PlannedPoint;
use crate::cost::Assessment;
use crate::cost::gpu_memory::Ledger;
use crate::deployment::Workload;
use crate::tune::draft::DraftOption;
use crate::units::Seconds;

/// An assumed time to load weights, compile and capture.
const START_UP: Seconds = Seconds(15.0 * 60.0);
/// InferenceX replays sessions for an hour, and sends each fixed-length client ten requests.
const REPLAY: Seconds = Seconds(3600.0);
const REQUESTS: f64 = 10.0;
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
        Workload::Fixed { .. } => forecast.latency * REQUESTS,
    };
    f64::from(deployment.gpus()) * (START_UP + run).0 / 3600.0
}

/// The ledger with the fewest standard deviations of headroom, and its point.
pub fn riskiest(points: &[PlannedPoint]) -> Option<(&PlannedPoint, &Ledger)> {
    let ledgers = points.iter().flat_map(|point| {
        point.tuned.assessment.system.sized.iter().map(move |sized| (point, &sized.ledger))
    });
    ledgers.min_by(|(_, a), (_, b)| (a.headroom / a.spread).total_cmp(&(b.headroom / b.spread)))
}

/// Draft lengths that the forecast cannot tell from the chosen one, best first.
pub fn rivals(options: &[DraftOption], chosen: u32) -> Vec<u32> {
    let Some(ours) = options.iter().find(|option| option.draft_len == chosen) else { return Vec::new() };
    let close =
        |option: &&DraftOption| option.draft_len != chosen && option.merit * (1.0 + GAIN_ERROR) > ours.merit;
    let mut close: Vec<&DraftOption> = options.iter().filter(close).collect();
    close.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    close.into_iter().map(|option| option.draft_len).collect()
}

/// The cheapest point whose draft length is in doubt, and the length to run against it.
pub fn deciding_pair(points: &[PlannedPoint]) -> Option<(&PlannedPoint, u32)> {
    let doubts =
        points.iter().filter_map(|point| Some((point, *rivals(&point.drafts, point.draft_len()).first()?)));
    doubts.min_by(|(a, _), (b, _)| gpu_hours(&a.tuned.assessment).total_cmp(&gpu_hours(&b.tuned.assessment)))
}

/// Inclusive `[first, last, K]` ranges from the best length at some batch sizes. They meet at the geometric mean.
pub fn schedule(mut best: Vec<(f64, u32)>, batch_limit: u32) -> Vec<[u32; 3]> {
    best.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranges: Vec<[u32; 3]> = Vec::new();
    for (i, (batch, len)) in best.iter().enumerate() {
        let last =
            best.get(i + 1).map_or(batch_limit, |(next, _)| ((batch * next).sqrt() as u32).min(batch_limit));
        let first = ranges.last().map_or(1, |range| range[1] + 1);
        match ranges.last_mut() {
            Some(range) if range[2] == *len => range[1] = last.max(range[1]),
            _ if first <= last => ranges.push([first, last, *len]),
            _ => {}
        }
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_covers_every_batch_once() {
        let best = vec![(16.0, 3), (1.0, 5), (4.0, 5), (64.0, 0)];
        assert_eq!(schedule(best, 100), [[1, 8, 5], [9, 32, 3], [33, 100, 0]]);
    }

    #[test]
    fn only_lengths_within_the_error_are_rivals() {
        let option = |(draft_len, merit)| DraftOption {
            draft_len,
            merit,
            acceptance: 1.0,
            break_even: 1.0,
            speedup: 1.0,
        };
        let options: Vec<DraftOption> = (0..).zip([1.0, 1.9, 2.0, 1.95, 1.8]).map(option).collect();
        assert_eq!(rivals(&options, 2), [3, 1]);
    }
}
