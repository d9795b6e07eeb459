//! Which points of an existing sweep earn their GPU time, and where one is missing.

use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;

use super::advice::{Advice, advise};
use crate::catalog::Catalog;
use crate::cost::forecast::Forecast;
use crate::cost::{Assessment, Oracle};
use crate::deployment::Objection;
use crate::error::{Error, Result};
use crate::recipe::{Options, Point, PointId};
use crate::units::Bytes;

/// Neighbours further apart than this on either axis leave a gap. Doubling the concurrency leaves none.
const WIDE: f64 = 2.2;

#[derive(Default)]
pub struct Review {
    pub points: Vec<Reviewed>,
    pub gaps: Vec<Gap>,
    pub skipped: Vec<(PointId, Error)>,
    pub gpu_hours: f64,
    pub gpu_hours_saved: f64,
    pub gpu_hours_added: f64,
}

#[derive(Serialize)]
pub struct Reviewed {
    #[serde(flatten)]
    pub id: PointId,
    #[serde(flatten)]
    pub figures: Figures,
    /// Throughput is within this factor of the forecast four times in five.
    pub interval: f64,
    pub past_cliff: bool,
    /// The index of the point that beats this one most clearly on both axes.
    pub dominated_by: Option<usize>,
    /// Whether it is beaten by more than the two forecasts' errors can explain.
    pub drop: bool,
    pub advice: Vec<Advice>,
    #[serde(skip)]
    assessment: Assessment,
}

#[derive(Clone, Copy, Serialize)]
pub struct Figures {
    pub gpus: u32,
    pub tput_per_gpu: f64,
    pub interactivity: f64,
    pub gpu_hours: f64,
}

#[derive(Serialize)]
pub struct Gap {
    /// Indices of its neighbours on the frontier, and of the one whose recipe is to run it.
    pub between: [usize; 2],
    pub like: usize,
    pub conc: u32,
    #[serde(flatten)]
    pub figures: Figures,
}

impl Figures {
    fn new(assessment: &Assessment, forecast: &Forecast) -> Self {
        Self {
            gpus: assessment.system.deployment.gpus(),
            tput_per_gpu: forecast.tput_per_gpu,
            interactivity: forecast.end_to_end_interactivity(),
            gpu_hours: super::running::gpu_hours(assessment),
        }
    }

    /// The factor by which these beat others on the axis where they do so least.
    fn lead(self, other: Self) -> f64 {
        (self.tput_per_gpu / other.tput_per_gpu).min(self.interactivity / other.interactivity)
    }
}

impl Review {
    pub fn assumptions(&self) -> IndexSet<&String> {
        self.points.iter().flat_map(|point| &point.assessment.system.deployment.assumptions).collect()
    }
}

/// Whether every worker is expected to start.
pub(super) fn starts(assessment: &Assessment) -> bool {
    !assessment.system.pools().any(|(worker, sized)| {
        let certain = |objection: &Objection| !(objection.by_version && worker.version_assumed);
        sized.ledger.kv <= Bytes::ZERO || worker.objections.iter().any(|it| it.stops_launch() && certain(it))
    })
}

fn assess(point: &Point, catalog: &Catalog, options: &Options) -> Result<Reviewed> {
    let oracle = Oracle::new(catalog);
    let assessment = oracle.assess(point.deploy(catalog, options)?);
    if !starts(&assessment) {
        return Err(Error::new("it is not expected to start; `check` says why"));
    }
    let forecast = assessment.forecast.as_ref().ok_or_else(|| Error::new("it has no load to forecast"))?;
    Ok(Reviewed {
        id: point.id.clone(),
        figures: Figures::new(&assessment, forecast),
        interval: assessment.interval,
        past_cliff: point.id.isl.is_none() && forecast.has_fallen(),
        dominated_by: None,
        drop: false,
        advice: advise(oracle, &assessment, forecast),
        assessment,
    })
}

/// The points that share a frontier with this one, itself included.
fn rivals<'a>(points: &'a [Reviewed], id: &'a PointId) -> impl Iterator<Item = (usize, &'a Reviewed)> {
    let same = move |other: &PointId| (&other.config, other.isl, other.osl) == (&id.config, id.isl, id.osl);
    points.iter().enumerate().filter(move |(_, other)| same(&other.id))
}

/// The rival that beats a point most clearly, and whether its lead is beyond the error of the two forecasts.
fn beaten(points: &[Reviewed], point: &Reviewed) -> Option<(usize, bool)> {
    let leads = rivals(points, &point.id).map(|(index, other)| {
        (index, other.figures.lead(point.figures).ln() / other.interval.ln().hypot(point.interval.ln()))
    });
    let best = leads.filter(|(_, lead)| *lead > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
    best.map(|(index, lead)| (index, lead > 1.0))
}

/// The load, on either neighbour's recipe, that adds most area between a point and the next on the frontier.
fn gap(oracle: Oracle, points: &[Reviewed], index: usize, fast: &Reviewed) -> Option<Gap> {
    let near = fast.figures;
    let (next, full) = rivals(points, &fast.id)
        .filter(|(_, other)| other.dominated_by.is_none() && other.figures.tput_per_gpu > near.tput_per_gpu)
        .min_by(|a, b| a.1.figures.tput_per_gpu.total_cmp(&b.1.figures.tput_per_gpu))?;
    let far = full.figures;
    if (far.tput_per_gpu / near.tput_per_gpu).max(near.interactivity / far.interactivity) < WIDE {
        return None;
    }
    let tried = |(like, point, factor): (usize, &Reviewed, f64)| {
        let mut deployment = point.assessment.system.deployment.clone();
        let load = deployment.load.as_mut()?;
        let conc = ((f64::from(load.conc) * factor).round() as u32).max(1);
        load.conc = conc;
        let assessment = oracle.assess(deployment);
        let figures = Figures::new(&assessment, assessment.forecast.as_ref()?);
        let is_new = rivals(points, &fast.id).all(|(_, other)| other.figures.lead(figures) < 1.0);
        is_new.then_some(Gap { between: [index, next], like, conc, figures })
    };
    let area = |gap: &Gap| {
        let Figures { tput_per_gpu, interactivity, .. } = gap.figures;
        (tput_per_gpu.min(far.tput_per_gpu) / near.tput_per_gpu).ln().max(0.0)
            * (interactivity.min(near.interactivity) / far.interactivity).ln().max(0.0)
    };
    let factors = [1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0];
    let loads = factors.into_iter().flat_map(|factor| [(index, fast, factor), (next, full, 1.0 / factor)]);
    loads.filter_map(tried).filter(|gap| area(gap) > 0.0).max_by(|a, b| area(a).total_cmp(&area(b)))
}

pub fn review(sweep: &[Point], catalog: &Catalog, options: &Options) -> Review {
    let mut review = Review::default();
    let assessed: Vec<_> = sweep.par_iter().map(|point| assess(point, catalog, options)).collect();
    for (point, assessed) in sweep.iter().zip(assessed) {
        match assessed {
            Ok(reviewed) => review.points.push(reviewed),
            Err(reason) => review.skipped.push((point.id.clone(), reason)),
        }
    }
    let defeats: Vec<_> = review.points.iter().map(|point| beaten(&review.points, point)).collect();
    for (point, defeat) in review.points.iter_mut().zip(defeats) {
        point.dominated_by = defeat.map(|(index, _)| index);
        point.drop = defeat.is_some_and(|(_, surely)| surely);
        review.gpu_hours += point.figures.gpu_hours;
        review.gpu_hours_saved += if point.drop { point.figures.gpu_hours } else { 0.0 };
    }
    let frontier = review.points.iter().enumerate().filter(|(_, point)| point.dominated_by.is_none());
    let oracle = Oracle::new(catalog);
    review.gaps = frontier.filter_map(|(index, point)| gap(oracle, &review.points, index, point)).collect();
    review.gpu_hours_added = review.gaps.iter().fold(0.0, |sum, gap| sum + gap.figures.gpu_hours);
    review
}
