//! Throughput against each user's speed.

use indexmap::IndexMap;

use super::{DARK, Drawn, GREY, axis};
use crate::deployment::{Role, Worker};
use crate::plan::Spot;
use crate::plan::measured::{Measured, median_miss};
use crate::plan::profile::{Profile, Profiled};
use crate::report::plot::{Figure, Series, Style};

/// With more arrangements than this, they are told apart by their decode layout alone.
const MOST_ARMS: usize = 8;

/// `TP8`, or `2 x TP4 prefill + 1 x TP8 decode`.
pub fn arrangement(point: &Profiled) -> String {
    let mut workers: Vec<&Worker> = point.deployment().workers.iter().collect();
    workers.sort_by_key(|worker| worker.role);
    let name = |worker: &&Worker| match (worker.role, worker.count) {
        (Role::Aggregated, 1) => worker.layout.to_string(),
        (Role::Aggregated, count) => format!("{count} x {}", worker.layout),
        (role, count) => format!("{count} x {} {}", worker.layout, role.name()),
    };
    workers.iter().map(name).collect::<Vec<_>>().join(" + ")
}

pub(super) fn place(spot: Spot) -> (f64, f64) {
    (spot.speed, spot.throughput)
}

fn frame(title: String, caption: &str, series: Vec<Series>) -> Figure {
    Figure {
        name: "frontier".into(),
        title,
        caption: format!("Up is cheaper to serve, and right is faster for each user. {caption}"),
        x: axis("median tokens/s per user"),
        y: axis("tokens/s per GPU, input and output"),
        series,
        ..Figure::default()
    }
}

/// The points that have a forecast, each with its interval and label.
fn series<'a>(label: String, points: impl IntoIterator<Item = &'a Profiled>) -> Series {
    let mut series = Series { label, ..Series::default() };
    for (point, forecast) in points.into_iter().filter_map(|point| Some((point, point.forecast()?))) {
        let (spot, (low, high)) = (Spot::median(forecast), forecast.tput_within(point.assessment.interval));
        series.points.push(place(spot));
        series.band.push((spot.speed, low, high));
        series.notes.push(point.label.clone());
    }
    // A band that doubles back would cover itself.
    if !series.points.is_sorted_by(|a, b| a.0 >= b.0) {
        series.style = Style::Dots;
    }
    series
}

fn arms(profile: &Profile, name: impl Fn(&Profiled) -> String) -> IndexMap<String, Vec<&Profiled>> {
    let mut arms: IndexMap<String, Vec<&Profiled>> = IndexMap::new();
    for point in profile.points.iter().filter(|point| point.spot().is_some()) {
        arms.entry(name(point)).or_default().push(point);
    }
    arms
}

fn overlay(measured: &[Measured]) -> impl Iterator<Item = Series> {
    let dots = |(label, same, colour): (&str, bool, usize)| {
        let rows = measured.iter().filter(|row| row.of.is_some() == same);
        Series {
            label: label.into(),
            style: if same { Style::Rings } else { Style::Dots },
            points: rows.map(|row| place(row.spot)).collect(),
            colour: Some(colour),
            ..Series::default()
        }
    };
    let kinds = [("measured, other layouts or loads", false, GREY), ("measured at these points", true, DARK)];
    kinds.map(dots).into_iter().filter(|series| !series.points.is_empty())
}

pub(super) fn of_sweep(profile: &Profile, measured: &[Measured]) -> Drawn {
    let frontier = profile.frontier();
    let (Some(full), Some(fast)) = (frontier.first(), frontier.last()) else {
        return Err("No point has a forecast: that takes a concurrency, and a launch that starts.");
    };
    let title = match frontier.len() {
        1 => {
            format!(
                "The best point gives {:.0} tokens/s per GPU at {:.0} tokens/s per user",
                full.throughput, full.speed
            )
        }
        _ => format!(
            "Load buys {:.1}x the throughput and makes each user {:.1}x slower",
            full.throughput / fast.throughput,
            fast.speed / full.speed
        ),
    };
    let mut arms = arms(profile, arrangement);
    let crowded = arms.len() > MOST_ARMS;
    if crowded {
        let decode = |point: &Profiled| point.decoder().map(|it| format!("decoding on {}", it.layout));
        arms = self::arms(profile, |point| decode(point).unwrap_or_default());
    }
    let best = (arms.len() > 1).then(|| Series {
        label: "frontier".into(),
        style: Style::Dashed,
        points: frontier.into_iter().map(place).collect(),
        colour: Some(GREY),
        ..Series::default()
    });
    let lines = arms.into_iter().enumerate().map(|(index, (label, points))| {
        let line = Series { colour: Some(index % GREY), ..series(label, points) };
        if crowded { Series { style: Style::Dots, ..line } } else { line }
    });
    let caption = "Each mark is a point of the sweep, named by its concurrency; four times in five, \
                   throughput falls within the band or whisker.";
    let all = best.filter(|it| it.points.len() > 1).into_iter().chain(lines);
    // Results go underneath, as there can be hundreds.
    let all = overlay(measured).chain(all);
    let miss = median_miss(profile, measured).map(|miss| {
        format!(" Where a point was measured, the median miss in throughput is {:.0}%.", 100.0 * miss)
    });
    Ok(frame(title, &format!("{caption}{}", miss.unwrap_or_default()), all.collect()))
}

/// The frontier of each of several sweeps.
pub fn of_several(title: String, caption: &str, sweeps: &[(String, &Profile)]) -> Figure {
    let line = |(label, profile): &(String, &Profile)| {
        let best = profile.frontier().into_iter().rev();
        series(
            label.clone(),
            best.filter_map(|spot| profile.points.iter().find(|it| it.spot() == Some(spot))),
        )
    };
    frame(title, caption, sweeps.iter().map(line).collect())
}

/// Every point of a sweep, as one series.
pub(super) fn of_points(title: String, caption: &str, label: &str, profile: &Profile) -> Figure {
    frame(title, caption, vec![series(label.into(), &profile.points)])
}
