//! A sweep before and after a change.

use super::{axis, frontier, point_axis};
use crate::check::Change;
use crate::plan::profile::{Profile, Profiled};
use crate::report::plot::{Figure, Series, Style};

/// None where the sweep is new.
pub fn before_and_after(change: &Change, before: &Profile, after: &Profile, subject: &str) -> Vec<Figure> {
    let figures = [throughput(before, after), headroom(change, before, after)].into_iter().flatten();
    figures.map(|figure| Figure { subtitle: subject.into(), ..figure }).collect()
}

fn moved(what: &str, before: String, after: String, unit: &str) -> String {
    match before == after {
        true => format!("The {what} stays at {after} {unit}"),
        false => format!("The {what} goes from {before} to {after} {unit}"),
    }
}

fn throughput(before: &Profile, after: &Profile) -> Option<Figure> {
    let top = |profile: &Profile| profile.frontier().first().map(|spot| format!("{:.0}", spot.throughput));
    let title = moved("top throughput", top(before)?, top(after)?, "tokens/s per GPU");
    let caption =
        "Rings are the points before the change. A ring around a mark is a point that did not move.";
    let mut figure = frontier::of_points(title, caption, "after", after);
    figure.series.push(Series::rings(
        "before",
        before.points.iter().filter_map(Profiled::spot).map(frontier::place).collect(),
    ));
    Some(Figure { name: "frontier-change".into(), ..figure })
}

fn headroom(change: &Change, before: &Profile, after: &Profile) -> Option<Figure> {
    let least = |profile: &Profile| {
        let least =
            profile.points.iter().filter_map(|it| Some(it.assessment.headroom()?.gib())).reduce(f64::min);
        least.map(|gib| format!("{gib:.1}"))
    };
    let columns = columns(change, before, after);
    let points = |side: for<'a> fn(&Column<'a>) -> Option<&'a Profiled>| {
        let place = |(index, column): (u32, &Column)| {
            Some((index.into(), side(column)?.assessment.headroom()?.gib()))
        };
        (0..).zip(&columns).filter_map(place).collect()
    };
    Some(Figure {
        name: "headroom-change".into(),
        title: moved("least headroom", least(before)?, least(after)?, "GiB"),
        caption:
            "Each column is one point, on its fullest GPU. Near the dashed line or below it, the run is \
                  likely to die under load."
                .into(),
        x: point_axis(columns.iter().map(|column| column.label.as_str())),
        y: axis("GiB free at the peak"),
        series: vec![
            Series {
                label: "after".into(),
                style: Style::Dots,
                points: points(|column| column.after),
                ..Series::default()
            },
            Series::rings("before", points(|column| column.before)),
            Series::limit("out of memory".into(), 0.0, columns.len()),
        ],
        ..Figure::default()
    })
}

/// One point in both revisions.
struct Column<'a> {
    label: String,
    before: Option<&'a Profiled>,
    after: Option<&'a Profiled>,
}

/// By rising concurrency. Labels cannot pair points, as each revision numbers its own.
fn columns<'a>(change: &Change, before: &'a Profile, after: &'a Profile) -> Vec<Column<'a>> {
    let column = |new: &'a Profiled| Column { label: new.label.clone(), before: None, after: Some(new) };
    let mut columns: Vec<Column> = after.points.iter().map(column).collect();
    for old in &before.points {
        let successor = change.successor(&old.id);
        let is_its_own =
            |column: &&mut Column| column.before.is_none() && column.after.map(|new| &new.id) == successor;
        if let Some(column) = columns.iter_mut().find(is_its_own) {
            column.before = Some(old);
        } else {
            let taken = columns.iter().any(|column| column.label == old.label);
            let label = if taken { format!("old {}", old.label) } else { old.label.clone() };
            columns.push(Column { label, before: Some(old), after: None });
        }
    }
    columns.sort_by_key(|column| column.after.or(column.before).map(|point| point.id.conc));
    columns
}
