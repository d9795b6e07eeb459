//! Which runs of a plan say the most.

use super::PlannedPoint;
use crate::advise::draft::DraftOption;
use crate::cost::gpu_memory::Ledger;
use crate::study::gpu_hours;

/// The ledger with the fewest standard deviations of headroom, and its point.
pub fn riskiest(points: &[PlannedPoint]) -> Option<(&PlannedPoint, &Ledger)> {
    let ledgers = points.iter().flat_map(|point| {
        point.tuned.assessment.system.sized.iter().map(move |sized| (point, &sized.ledger))
    });
    ledgers.min_by(|(_, a), (_, b)| a.safety().total_cmp(&b.safety()))
}

/// Draft lengths that the forecast cannot tell from the chosen one, best first.
fn rivals(options: &[DraftOption], chosen: u32, tie: f64) -> Vec<u32> {
    let Some(ours) = options.iter().find(|option| option.draft_len == chosen) else { return Vec::new() };
    let close = |option: &&DraftOption| option.draft_len != chosen && option.merit * (1.0 + tie) > ours.merit;
    let mut close: Vec<&DraftOption> = options.iter().filter(close).collect();
    close.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    close.into_iter().map(|option| option.draft_len).collect()
}

/// Each point whose draft length is in doubt, with its closest rival.
pub fn in_doubt(points: &[PlannedPoint], tie: f64) -> impl Iterator<Item = (&PlannedPoint, u32)> {
    let cached = points.iter().filter(|point| point.if_cliff_is_late.is_none());
    cached.filter_map(move |point| Some((point, *rivals(&point.drafts, point.draft_len(), tie).first()?)))
}

/// The cheapest of those.
pub fn deciding_pair(points: &[PlannedPoint], tie: f64) -> Option<(&PlannedPoint, u32)> {
    in_doubt(points, tie).min_by(|(a, _), (b, _)| gpu_hours_of_pair(a).total_cmp(&gpu_hours_of_pair(b)))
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
        assert_eq!(rivals(&options, 2, 0.06), [3, 1]);
        assert_eq!(rivals(&options, 2, 0.03), [3]);
    }
}
