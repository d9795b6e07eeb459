//! The frontier of throughput against interactivity, and the few points that cover it best.

use crate::tune::stops::shortest_path;

/// Interactivity and throughput.
pub type Spot = (f64, f64);

/// Indices of the spots that no other beats on both counts, by rising interactivity.
pub fn undominated(spots: &[Spot]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..spots.len()).collect();
    order.sort_by(|a, b| spots[*b].0.total_cmp(&spots[*a].0).then(spots[*b].1.total_cmp(&spots[*a].1)));
    let mut best = f64::NEG_INFINITY;
    order.retain(|i| {
        let before = best;
        best = best.max(spots[*i].1);
        best > before
    });
    order.reverse();
    order
}

/// At most `count` indices that keep the most area under the frontier, on log scales. Both ends are kept.
pub fn cover(spots: &[Spot], count: usize) -> Vec<usize> {
    let frontier = undominated(spots);
    let spot = |node: usize| spots[frontier[node]];
    let width = |node: usize| node.checked_sub(1).map_or(1e3, |before| (spot(node).0 / spot(before).0).ln());
    let lost = |node: usize, stop: usize| width(node) * (spot(node).1 / spot(stop).1).ln();
    shortest_path(frontier.len(), count, lost).into_iter().map(|node| frontier[node]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cover_keeps_both_ends_and_the_knee_and_nothing_dominated() {
        let spots = [(100.0, 1.0), (95.0, 2.0), (90.0, 9.0), (50.0, 5.0), (30.0, 9.5), (10.0, 10.0)];
        assert_eq!(undominated(&spots), [5, 4, 2, 1, 0]);
        assert_eq!(cover(&spots, 3), [5, 2, 0]);
    }
}
