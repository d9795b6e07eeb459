//! Throughput against each user's speed.

use super::arms::{self, Arm};
use super::{DARK, Drawn, Evidence, GREY, axis, tips};
use crate::plan::Spot;
use crate::plan::measured::{Measured, median_miss};
use crate::plan::profile::{Pace, Profile, Profiled};
use crate::report::plot::{Figure, Series, Style};

/// More results of other points than this would each be a stop on the way through the page.
const MOST_TIPS: usize = 60;

pub(super) fn place(spot: Spot) -> (f64, f64) {
    (spot.speed, spot.throughput)
}

fn frame(pace: Pace, title: String, caption: &str, series: Vec<Series>) -> Figure {
    let (name, label, lead) = match pace {
        Pace::Median => (
            "frontier",
            "tokens/s per user (1 / median TPOT)",
            "Up is cheaper to serve, and right is faster for each user.",
        ),
        Pace::P90 => (
            "frontier-p90",
            "p90 interactivity (1 / p90 TPOT), tokens/s",
            "The same points by their slow requests, as on InferenceX's dashboard: nine in ten are faster.",
        ),
    };
    Figure {
        name: name.into(),
        title,
        caption: format!("{lead} {caption}"),
        x: axis(label),
        y: axis("tokens/s per GPU, input and output"),
        series,
        ..Figure::default()
    }
}

/// The points that have a forecast, each with its interval, label and settings.
fn series<'a>(pace: Pace, whose: &str, points: impl IntoIterator<Item = &'a Profiled>) -> Series {
    let mut series = Series::default();
    for (point, forecast) in points.into_iter().filter_map(|point| Some((point, point.forecast()?))) {
        let (spot, (low, high)) = (pace.of(forecast), forecast.tput_within(point.assessment.interval));
        series.points.push(place(spot));
        series.band.push((spot.speed, low, high));
        series.notes.push(point.label.clone());
        series.tips.push(tips::of_point(whose, point));
    }
    // A band that doubles back would cover itself.
    if !series.points.is_sorted_by(|a, b| a.0 >= b.0) {
        series.style = Style::Dots;
    }
    series
}

/// Each arm in its own colour and marker. Its line breaks where another arm takes over, and where it turns back.
fn lines(pace: Pace, whose: &str, arms: &[Arm]) -> Vec<Series> {
    let concs: Vec<Vec<u32>> = arms.iter().map(Arm::concs).collect();
    let speed = |point: &Profiled| point.forecast().map(|forecast| pace.of(forecast).speed);
    let mut lines = Vec::new();
    for (index, (arm, own)) in arms.iter().zip(&concs).enumerate() {
        let is_joined = |a: &&Profiled, b: &&Profiled| {
            let gap = (a.id.conc.unwrap_or(0), b.id.conc.unwrap_or(0));
            let is_taken = concs.iter().any(|other| arms::takes_over(own, other, gap));
            !arm.mixed && gap.0 < gap.1 && speed(a) >= speed(b) && !is_taken
        };
        for (place, run) in arm.points.chunk_by(is_joined).enumerate() {
            lines.push(Series {
                label: if place == 0 { arm.name.clone() } else { String::new() },
                style: if arm.mixed { Style::Dots } else { Style::Line },
                colour: Some(index % GREY),
                // When the colours come round again, the markers have moved on.
                marker: Some(index + index / GREY),
                ..series(pace, whose, run.iter().copied())
            });
        }
    }
    lines
}

fn overlay(pace: Pace, profile: &Profile, Evidence { measured, merged }: Evidence) -> Vec<Series> {
    let ran = |sweep: &Profile, label: &Option<String>| {
        sweep
            .points
            .iter()
            .any(|point| Some(&point.label) == label.as_ref() && point.assessment.is_measured())
    };
    // A point that was run gives its result itself.
    let tip = |row: &Measured| {
        let is_told = ran(profile, &row.of) || merged.is_some_and(|(_, sweep)| ran(sweep, &row.of_merged));
        if is_told { Vec::new() } else { tips::of_row(row) }
    };
    let dots = |(label, same, colour): (&str, bool, usize)| {
        let rows = measured.iter().filter(|row| (row.of.is_some() || row.of_merged.is_some()) == same);
        let rows: Vec<_> = rows.filter_map(|row| Some((row, pace.measured(row.figures)?))).collect();
        let told = rows.iter().filter(|_| same || rows.len() <= MOST_TIPS);
        Series {
            label: label.into(),
            style: if same { Style::Rings } else { Style::Dots },
            points: rows.iter().map(|(_, spot)| place(*spot)).collect(),
            tips: told.map(|(row, _)| tip(row)).collect(),
            colour: Some(colour),
            ..Series::default()
        }
    };
    let kinds = [("measured, other layouts or loads", false, GREY), ("measured at these points", true, DARK)];
    kinds.map(dots).into_iter().filter(|series| !series.points.is_empty()).collect()
}

/// A line along the points that no other beats.
fn outline(pace: Pace, label: &str, colour: usize, profile: &Profile) -> Option<Series> {
    let points: Vec<_> = profile.frontier_by(pace).into_iter().map(place).collect();
    let line =
        Series { label: label.into(), style: Style::Dashed, colour: Some(colour), ..Series::default() };
    (points.len() > 1).then_some(Series { points, ..line })
}

/// In one colour and without intervals, so that it stays behind the plan.
fn merged(pace: Pace, key: &str, profile: &Profile) -> impl Iterator<Item = Series> {
    let dots = Series {
        label: format!("merged: {key}"),
        style: Style::Dots,
        colour: Some(DARK),
        band: Vec::new(),
        ..series(pace, "Merged ", &profile.points)
    };
    outline(pace, "", DARK, profile).into_iter().chain([dots])
}

fn title(pace: Pace, frontier: &[Spot]) -> Option<String> {
    let (full, fast) = (frontier.first()?, frontier.last()?);
    Some(match (pace, frontier.len()) {
        (Pace::Median, 1) => format!(
            "The best point gives {:.0} tokens/s per GPU at {:.0} tokens/s per user",
            full.throughput, full.speed
        ),
        (Pace::Median, _) => format!(
            "Load buys {:.1}x the throughput and makes each user {:.1}x slower",
            full.throughput / fast.throughput,
            fast.speed / full.speed
        ),
        (Pace::P90, 1) => format!("The best point has a p90 interactivity of {:.0}", full.speed),
        (Pace::P90, _) => {
            format!("Along the frontier, p90 interactivity falls from {:.0} to {:.0}", fast.speed, full.speed)
        }
    })
}

pub(super) fn of_sweep(pace: Pace, profile: &Profile, evidence: Evidence) -> Drawn {
    let title = title(pace, &profile.frontier_by(pace))
        .ok_or("No point has a forecast: that takes a concurrency, and a launch that starts.")?;
    let lines = lines(pace, "", &arms::of(profile));
    // Results go underneath, as there can be hundreds.
    let mut all = overlay(pace, profile, evidence);
    all.extend(evidence.merged.into_iter().flat_map(|(key, sweep)| merged(pace, key, sweep)));
    all.extend(outline(pace, "frontier", GREY, profile).filter(|_| lines.len() > 1));
    all.extend(lines);

    let mut caption = Vec::new();
    if pace == Pace::Median {
        caption.push(
            "Each mark is a point of the sweep, named by its concurrency; four times in five, throughput falls \
             within the band or whisker."
                .to_owned(),
        );
        caption.extend(median_miss(profile, evidence.measured).map(|miss| {
            format!("Where a point was measured, the median miss in throughput is {:.0}%.", 100.0 * miss)
        }));
    }
    let unplaced = evidence.measured.iter().filter(|row| pace.measured(row.figures).is_none()).count();
    if unplaced > 0 {
        let (all, tpot) = (evidence.measured.len(), if pace == Pace::Median { "median" } else { "p90" });
        caption.push(format!(
            "Results without a throughput or a {tpot} TPOT are not drawn: {unplaced} of {all}."
        ));
    }
    Ok(frame(pace, title, caption.join(" ").trim(), all))
}

/// The frontier of each of several sweeps.
pub fn of_several(title: String, caption: &str, sweeps: &[(String, &Profile)]) -> Figure {
    let line = |(label, profile): &(String, &Profile)| {
        let best = profile.frontier().into_iter().rev();
        let best = best.filter_map(|spot| profile.points.iter().find(|it| it.spot() == Some(spot)));
        Series { label: label.clone(), ..series(Pace::Median, &format!("{label}, "), best) }
    };
    frame(Pace::Median, title, caption, sweeps.iter().map(line).collect())
}

/// Every arm of a sweep, and nothing else.
pub(super) fn of_arms(title: String, caption: &str, whose: &str, profile: &Profile) -> Figure {
    frame(Pace::Median, title, caption, lines(Pace::Median, whose, &arms::of(profile)))
}
