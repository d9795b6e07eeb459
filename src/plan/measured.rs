//! The measured results that belong beside a sweep's forecast.

use statrs::statistics::{Data, Median};

use super::frontier::Spot;
use super::profile::Profile;
use crate::catalog::Catalog;
use crate::results::Row;
use crate::study::join::{same_point, same_stack};

pub struct Measured {
    pub spot: Spot,
    /// The label of the point that has its layout, concurrency and drafting.
    pub of: Option<String>,
}

/// The median of `|forecast / measured - 1|` in throughput, over the results of the sweep's own points.
/// The forecast is that from before the results.
pub fn median_miss(profile: &Profile, measured: &[Measured]) -> Option<f64> {
    let miss = |row: &Measured| {
        let point = profile.points.iter().find(|point| Some(&point.label) == row.of.as_ref())?;
        let unaided = point.assessment.correction.run.as_ref().and_then(|run| run.unaided);
        Some((unaided.unwrap_or(point.spot()?.throughput) / row.spot.throughput - 1.0).abs())
    };
    let misses: Vec<f64> = measured.iter().filter_map(miss).collect();
    (!misses.is_empty()).then(|| Data::new(misses).median())
}

/// Rows of the sweep's model, precision, GPU, engine and workload that give a throughput and a median TPOT.
pub fn beside(profile: &Profile, rows: &[Row], catalog: &Catalog) -> Vec<Measured> {
    let place = |row: &Row| {
        let described = row.point.as_ref().ok()?;
        let spot = Spot::measured(row.measured)?;
        let mut alike =
            profile.points.iter().filter(|it| same_stack(described, it.deployment(), catalog)).peekable();
        alike.peek()?;
        Some(Measured {
            spot,
            of: alike.find(|it| same_point(described, it.deployment())).map(|it| it.label.clone()),
        })
    };
    rows.iter().filter_map(place).collect()
}
