//! The figures of a sweep, planned or existing.

pub mod arms;
pub mod change;
mod drafting;
pub mod frontier;
mod host;
mod memory;
mod padding;
pub mod tips;

use super::plot::{Axis, DARK, Figure, GREY};
use crate::plan::measured::Measured;
use crate::plan::profile::{Pace, Profile};

/// More lines than this cannot be told apart.
const MOST_LINES: usize = 6;

/// A figure, or a sentence on why the sweep has none.
type Drawn = Result<Figure, &'static str>;

/// The figures that answer one question.
pub struct Topic {
    pub heading: &'static str,
    pub figures: Vec<Figure>,
    /// Why others are not drawn.
    pub missing: Vec<&'static str>,
}

/// What a sweep's frontier is drawn over.
#[derive(Clone, Copy, Default)]
pub struct Evidence<'a> {
    pub measured: &'a [Measured],
    /// An entry's key, and its sweep.
    pub merged: Option<(&'a str, &'a Profile)>,
}

pub fn topics(profile: &Profile, evidence: Evidence, subject: &str) -> Vec<Topic> {
    let topic = |(heading, drawn): (&'static str, Vec<Drawn>)| {
        let mut missing: Vec<_> = drawn.iter().filter_map(|it| it.as_ref().err().copied()).collect();
        missing.dedup();
        let figures = drawn.into_iter().flatten().map(|it| Figure { subtitle: subject.into(), ..it });
        Topic { heading, figures: figures.collect(), missing }
    };
    let drafting = [drafting::speedup, drafting::acceptance, drafting::step_time].map(|draw| draw(profile));
    let topics = [
        (
            "Throughput",
            [Pace::Median, Pace::P90].map(|pace| frontier::of_sweep(pace, profile, evidence)).into(),
        ),
        ("Drafting", drafting.into()),
        ("GPU memory", memory::ledgers(profile).map(Ok).chain([memory::risk(profile)]).collect()),
        ("Host memory", vec![host::ledger(profile), host::hit_rate(profile)]),
        ("Padding", vec![padding::padding(profile)]),
    ];
    topics.map(topic).into()
}

pub(super) fn axis(label: &str) -> Axis {
    Axis { label: label.into(), from_zero: true, ..Axis::default() }
}

fn percent_axis(label: &str) -> Axis {
    Axis { reaching: Some(100.0), ..axis(label) }
}

fn point_axis<'a>(labels: impl Iterator<Item = &'a str>) -> Axis {
    Axis { categories: labels.map(String::from).collect(), ..axis("point, by concurrency") }
}

/// At most [`MOST_LINES`] items, evenly spread, with both ends.
fn spread<T>(items: Vec<T>) -> Vec<T> {
    let last = items.len().saturating_sub(1);
    let is_kept = |index: usize| (0..MOST_LINES).any(|line| line * last / (MOST_LINES - 1) == index);
    items.into_iter().enumerate().filter(|(index, _)| is_kept(*index)).map(|(_, item)| item).collect()
}
