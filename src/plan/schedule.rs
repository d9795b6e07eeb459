//! One server for all of a plan's loads, whose draft length follows the batch size.

use super::{Plan, PlannedPoint, Request};

pub struct Schedule {
    /// The engine's setting that takes the ranges.
    pub setting: &'static str,
    /// The first and last batch size of each, and its draft length.
    pub ranges: Vec<[u32; 3]>,
}

impl Schedule {
    /// For the layout of the heaviest point, where its best length changes with load.
    pub fn of(plan: &Plan, request: &Request) -> Option<Self> {
        let (site, heaviest) = (request.tuner.site, &plan.points.last()?.tuned.settings);
        let setting = site.engine.draft_schedule_setting(site.release.version, heaviest.layout)?;
        let best = |point: &PlannedPoint| {
            let option = point.drafts.iter().max_by(|a, b| a.merit.total_cmp(&b.merit))?;
            Some((point.tuned.forecast.typical.batch, option.draft_len))
        };
        let alike = plan.points.iter().filter(|point| {
            point.tuned.settings.layout == heaviest.layout && point.if_cliff_is_late.is_none()
        });
        let ranges = ranges(alike.filter_map(best).collect(), heaviest.max_seqs?);
        (ranges.len() > 1).then_some(Self { setting, ranges })
    }
}

/// From the best length at some batch sizes. Neighbours meet at the geometric mean.
fn ranges(mut best: Vec<(f64, u32)>, batch_limit: u32) -> Vec<[u32; 3]> {
    best.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranges: Vec<[u32; 3]> = Vec::new();
    for (i, (batch, len)) in best.iter().enumerate() {
        let last =
            best.get(i + 1).map_or(batch_limit, |(next, _)| ((batch * next).sqrt() as u32).min(batch_limit));
        let first = ranges.last().map_or(1, |[_, end, _]| end + 1);
        match ranges.last_mut() {
            Some([_, end, same]) if same == len => *end = last.max(*end),
            _ if first <= last => ranges.push([first, last, *len]),
            _ => {}
        }
    }
    ranges
}

#[test]
fn a_schedule_covers_every_batch_once() {
    let best = vec![(16.0, 3), (1.0, 5), (4.0, 5), (64.0, 0)];
    assert_eq!(ranges(best, 100), [[1, 8, 5], [9, 32, 3], [33, 100, 0]]);
}
