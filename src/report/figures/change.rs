//! A sweep before and after a change.

use super::{axis, frontier, point_axis};
use crate::plan::profile::{Profile, Profiled};
use crate::report::plot::{Figure, Series, Style};
use crate::report::terminal::tally;

/// None where the sweep is new.
pub fn before_and_after(before: &Profile, after: &Profile, subject: &str) -> Vec<Figure> {
    let figures = [throughput(before, after), headroom(before, after)].into_iter().flatten();
    figures.map(|figure| Figure { subtitle: subject.into(), ..figure }).collect()
}

fn moved(what: &str, before: String, after: String, unit: &str) -> String {
    match before == after {
        true => format!("The {what} stays at {after} {unit}"),
        false => format!("The {what} goes from {before} to {after} {unit}"),
    }
}

fn throughput(before: &Profile, after: &Profile) -> Option<Figure> {
    let top = |profile: &Profile| profile.frontier().first().map(|spot| format!("{:.0}", spot.1));
    let title = moved("top throughput", top(before)?, top(after)?, "tokens/s per GPU");
    let caption =
        "Rings are the points before the change. A ring around a mark is a point that did not move.";
    let mut figure = frontier::of_points(title, caption, "after", after);
    figure.series.push(Series::rings("before", before.points.iter().filter_map(Profiled::spot).collect()));
    Some(Figure { name: "frontier-change".into(), ..figure })
}

fn headroom(before: &Profile, after: &Profile) -> Option<Figure> {
    let least = |profile: &Profile| {
        let least =
            profile.points.iter().filter_map(|it| Some(it.assessment.headroom()?.gib())).reduce(f64::min);
        least.map(|gib| format!("{gib:.1}"))
    };
    let mut all: Vec<&Profiled> = after.points.iter().chain(&before.points).collect();
    all.sort_by_key(|point| point.id.conc);
    let labels = tally(all.into_iter().map(|point| point.label.as_str()));
    let points = |profile: &Profile| {
        let place = |point: &Profiled| {
            Some((labels.get_index_of(point.label.as_str())? as f64, point.assessment.headroom()?.gib()))
        };
        profile.points.iter().filter_map(place).collect()
    };
    Some(Figure {
        name: "headroom-change".into(),
        title: moved("least headroom", least(before)?, least(after)?, "GiB"),
        caption:
            "Each column is one point, on its fullest GPU. Near the dashed line or below it, the run is \
                  likely to die under load."
                .into(),
        x: point_axis(labels.keys().copied()),
        y: axis("GiB free at the peak"),
        series: vec![
            Series { label: "after".into(), style: Style::Dots, points: points(after), ..Series::default() },
            Series::rings("before", points(before)),
            Series::limit("out of memory".into(), 0.0, labels.len()),
        ],
        ..Figure::default()
    })
}
