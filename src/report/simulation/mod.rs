//! What simulated runs measured, beside what the formulas say.

mod data;
mod figures;
mod text;

pub use data::{csv, json};
pub use figures::figures;
pub use text::text;

use serde_json::{Value, json};

use crate::cost::forecast::Forecast;
use crate::error::Result;
use crate::recipe::PointId;
use crate::report::point_names;
use crate::results::Row;
use crate::sim::Outcome;
use crate::units::Seconds;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Point(&'a PointId),
    Row(&'a Row),
}

pub struct Run {
    pub seed: u64,
    pub outcome: Outcome,
    pub formulas: Option<Formulas>,
    pub assumptions: Vec<String>,
}

/// The part of a forecast that a simulation measures too.
#[derive(Clone, Copy, Default)]
pub struct Formulas {
    tput_per_gpu: f64,
    tpot: Seconds,
    tpot_p90: Seconds,
    ttft: Seconds,
    batch: f64,
}

/// A run for each seed.
pub type Answer<'a> = (Subject<'a>, Result<Vec<Run>>);

impl Formulas {
    pub fn new(forecast: &Forecast) -> Self {
        let Forecast { tput_per_gpu, tpot, tpot_p90, ttft, .. } = *forecast;
        Self { tput_per_gpu, tpot, tpot_p90, ttft, batch: forecast.typical.batch }
    }

    fn figures(self) -> [(&'static str, f64); 5] {
        [
            ("tput_per_gpu", self.tput_per_gpu),
            ("tpot_ms", self.tpot.ms()),
            ("tpot_p90_ms", self.tpot_p90.ms()),
            ("ttft_ms", self.ttft.ms()),
            ("batch", self.batch),
        ]
    }
}

impl Subject<'_> {
    fn name(self) -> String {
        match self {
            Self::Point(id) => point_names::name(id),
            Self::Row(row) => format!("row {}", row.id),
        }
    }

    fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Point(_) => &point_names::COLUMNS,
            Self::Row(_) => &["id"],
        }
    }

    fn cells(self) -> Vec<String> {
        match self {
            Self::Point(id) => point_names::cells(id),
            Self::Row(row) => vec![row.id.clone()],
        }
    }

    fn json(self) -> Value {
        match self {
            Self::Point(id) => json!(id),
            Self::Row(row) => json!({"id": row.id, "line": row.at.line}),
        }
    }
}

fn runs<'a>(answers: &'a [Answer<'a>]) -> impl Iterator<Item = (Subject<'a>, &'a Run)> {
    answers.iter().flat_map(|(subject, runs)| runs.iter().flatten().map(|run| (*subject, run)))
}

/// The first five are those of [`Formulas::figures`].
fn measures(outcome: &Outcome) -> [(&'static str, f64); 19] {
    let Outcome { ttft, tpot, steps, hits, .. } = outcome;
    [
        ("tput_per_gpu", outcome.tput_per_gpu),
        ("tpot_ms", tpot.p50.ms()),
        ("tpot_p90_ms", tpot.p90.ms()),
        ("ttft_ms", ttft.p50.ms()),
        ("batch", outcome.mean_batch),
        ("tpot_p99_ms", tpot.p99.ms()),
        ("ttft_p90_ms", ttft.p90.ms()),
        ("ttft_p99_ms", ttft.p99.ms()),
        ("p90_interactivity", outcome.p90_interactivity),
        ("latency_ms", outcome.latency.ms()),
        ("in_flight", outcome.in_flight),
        ("full_steps", steps.full),
        ("piecewise_steps", steps.piecewise),
        ("eager_steps", steps.eager),
        ("padding_loss", outcome.padding_loss),
        ("gpu_cache_hit", hits.gpu),
        ("host_cache_hit", hits.host),
        ("ideal_cache_hit", hits.ideal),
        ("duration_s", outcome.duration.0),
    ]
}
