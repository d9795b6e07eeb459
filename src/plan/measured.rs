//! The measured results that belong beside a sweep's forecast.

use statrs::statistics::{Data, Median};

use super::profile::{Profile, Profiled};
use crate::catalog::Catalog;
use crate::results::{Described, Figures, Row};
use crate::study::join::{same_offload, same_point, same_stack};

pub struct Measured {
    pub point: Described,
    pub figures: Figures,
    /// The label of the point that has its layout, concurrency, drafting and offload.
    pub of: Option<String>,
    /// Likewise in the merged sweep that a plan is shown beside.
    pub of_merged: Option<String>,
}

/// The median of `|forecast / measured - 1|` in throughput, over the results of the sweep's own points.
/// The forecast is that from before the results.
pub fn median_miss(profile: &Profile, measured: &[Measured]) -> Option<f64> {
    let miss = |row: &Measured| {
        let point = profile.points.iter().find(|point| Some(&point.label) == row.of.as_ref())?;
        let unaided = point.assessment.correction.run.as_ref().and_then(|run| run.unaided);
        Some((unaided.unwrap_or(point.spot()?.throughput) / row.figures.tput_per_gpu? - 1.0).abs())
    };
    let misses: Vec<f64> = measured.iter().filter_map(miss).collect();
    (!misses.is_empty()).then(|| Data::new(misses).median())
}

/// Rows of either sweep's model, precision, GPU, engine and workload that give a throughput or a TPOT, by
/// rising concurrency.
pub fn beside(profile: &Profile, merged: Option<&Profile>, rows: &[Row], catalog: &Catalog) -> Vec<Measured> {
    let place = |row: &Row| {
        let (point, figures) = (row.point.as_ref().ok()?, row.measured);
        if figures.tput_per_gpu.is_none() && figures.tpot.or(figures.tpot_p90).is_none() {
            return None;
        }
        let [own, others] = [Some(profile), merged].map(|sweep| {
            let points = sweep.into_iter().flat_map(|sweep| &sweep.points);
            Vec::from_iter(points.filter(|it| same_stack(point, it.deployment(), catalog)))
        });
        (!own.is_empty() || !others.is_empty()).then(|| Measured {
            of: label_among(&own, point),
            of_merged: label_among(&others, point),
            point: point.clone(),
            figures,
        })
    };
    let mut measured: Vec<Measured> = rows.iter().filter_map(place).collect();
    measured.sort_by_key(|row| row.point.conc);
    measured
}

fn label_among(points: &[&Profiled], row: &Described) -> Option<String> {
    let is_it = |point: &&&Profiled| {
        same_point(row, point.deployment()) && same_offload(row, &point.assessment.system)
    };
    points.iter().find(is_it).map(|point| point.label.clone())
}
