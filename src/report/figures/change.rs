//! A sweep before and after a change.

use super::{axis, frontier, point_axis, tips};
use crate::check::Change;
use crate::plan::profile::{Profile, Profiled};
use crate::report::plot::{Figure, Series, Style};

/// None where the sweep is new.
pub fn before_and_after(change: &Change, before: &Profile, after: &Profile, subject: &str) -> Vec<Figure> {
    let figures = [throughput(change, before, after), headroom(change, before, after)].into_iter().flatten();
    figures.map(|figure| Figure { subtitle: subject.into(), ..figure }).collect()
}

fn moved(what: &str, before: String, after: String, unit: &str) -> String {
    match before == after {
        true => format!("The {what} stays at {after} {unit}"),
        false => format!("The {what} goes from {before} to {after} {unit}"),
    }
}

fn throughput(change: &Change, before: &Profile, after: &Profile) -> Option<Figure> {
    let top = |profile: &Profile| profile.frontier().first().map(|spot| format!("{:.0}", spot.throughput));
    let mut title = moved("top throughput", top(before)?, top(after)?, "tokens/s per GPU");
    let is_ours = |id: &_| after.points.iter().any(|point| point.id == *id);
    if change.points.iter().any(|point| !point.is_speed_modelled() && point.id().is_some_and(is_ours)) {
        title += ", leaving out edits that are not modelled";
    }
    let caption =
        "Rings are the points before the change. A ring around a mark is a point that did not move.";
    let mut figure = frontier::of_arms(title, caption, "Now ", after);
    let earlier = before
        .points
        .iter()
        .filter_map(|it| Some((frontier::place(it.spot()?), tips::of_point("Before, ", it))));
    let (points, tips) = earlier.unzip();
    figure.series.push(Series { tips, ..Series::rings("before", points) });
    Some(Figure { name: "frontier-change".into(), ..figure })
}

fn headroom(change: &Change, before: &Profile, after: &Profile) -> Option<Figure> {
    let least = |profile: &Profile| {
        let least =
            profile.points.iter().filter_map(|it| Some(it.assessment.headroom()?.gib())).reduce(f64::min);
        least.map(|gib| format!("{gib:.1}"))
    };
    let columns = columns(change, before, after);
    let series = |whose: &str, side: for<'a> fn(&Column<'a>) -> Option<&'a Profiled>, look: Series| {
        let place = |(index, column): (u32, &Column)| {
            let point = side(column)?;
            Some(((f64::from(index), point.assessment.headroom()?.gib()), tips::of_point(whose, point)))
        };
        let (points, tips) = (0..).zip(&columns).filter_map(place).unzip();
        Series { points, tips, ..look }
    };
    let dots = Series { label: "after".into(), style: Style::Dots, ..Series::default() };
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
            series("Now ", |column| column.after, dots),
            series("Before, ", |column| column.before, Series::rings("before", Vec::new())),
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
