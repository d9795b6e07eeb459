//! Which points of an existing sweep earn their GPU time, and where one is missing.

use indexmap::IndexSet;
use rayon::prelude::*;

use crate::advise::{ADVISERS, Need, Suggestion, cliff};
use crate::check;
use crate::cost::forecast::Forecast;
use crate::deployment::{Edit, Role};
use crate::error::{Error, Result};
use crate::recipe::PointId;
use crate::source::Span;
use crate::study::{Starts, Studied, Study, Vary, gpu_hours};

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
    pub assumptions: IndexSet<String>,
}

pub struct Reviewed {
    pub id: PointId,
    pub figures: Figures,
    /// Throughput is within this factor of the forecast four times in five.
    pub interval: f64,
    pub starts: Starts,
    pub measured: bool,
    pub past_cliff: bool,
    /// The index of the point that beats this one most clearly on both axes.
    pub dominated_by: Option<usize>,
    /// Whether it is beaten by more than the two forecasts' errors can explain, wherever the cache cliff is.
    pub drop: bool,
    pub advice: Vec<Advice>,
    /// If the cliff comes early, and if there is none.
    at_worst: Figures,
    at_best: Figures,
}

/// A suggestion that is safe for every point that reads its line.
pub struct Advice {
    pub role: Role,
    pub setting: String,
    /// `None` for a default.
    pub at: Option<Span>,
    pub value: String,
    /// The settings that move with it.
    pub with: Vec<Edit>,
    /// Shares by which the forecast grows.
    pub tput_gain: f64,
    pub interactivity_gain: f64,
    /// Advised so that the run survives, not for its gain.
    pub for_safety: bool,
}

#[derive(Clone, Copy)]
pub struct Figures {
    pub gpus: u32,
    pub tput_per_gpu: f64,
    /// Tokens a second for the median user.
    pub interactivity: f64,
    pub p90_interactivity: f64,
    /// Over a slow request's whole life, which is what points are compared by.
    pub end_to_end_interactivity: f64,
    pub gpu_hours: f64,
}

pub struct Gap {
    /// Indices of its neighbours on the frontier, and of the one whose recipe is to run it.
    pub between: [usize; 2],
    pub like: usize,
    pub conc: u32,
    pub figures: Figures,
}

impl Figures {
    pub(super) fn new(study: &Study, forecast: &Forecast) -> Self {
        Self {
            gpus: study.deployment().gpus(),
            tput_per_gpu: forecast.tput_per_gpu,
            interactivity: forecast.interactivity(),
            p90_interactivity: forecast.p90_interactivity(),
            end_to_end_interactivity: forecast.end_to_end_interactivity(),
            gpu_hours: gpu_hours(&study.assessment),
        }
    }

    /// The factor by which these beat others on the axis where they do so least.
    fn lead(self, other: Self) -> f64 {
        (self.tput_per_gpu / other.tput_per_gpu)
            .min(self.end_to_end_interactivity / other.end_to_end_interactivity)
    }
}

impl Advice {
    fn new(suggestion: Suggestion) -> Option<Self> {
        let Suggestion { edits, need, tput_gain, interactivity_gain, withheld: None } = suggestion else {
            return None;
        };
        let mut edits = edits.into_iter();
        let first = edits.next()?;
        Some(Self {
            role: first.role,
            setting: first.edit.setting,
            at: first.old.map(|_| first.at),
            value: first.edit.value,
            with: edits.map(|it| it.edit).collect(),
            tput_gain,
            interactivity_gain,
            for_safety: need == Need::Survival,
        })
    }
}

fn assess<'a>(id: &PointId, study: &'a Study<'a>, advice: &check::Advice<'a>) -> Result<Reviewed> {
    let forecast = study.forecast().ok_or_else(|| match study.start.reason() {
        Some(reason) => Error::new(format!("it is not expected to start: {reason}")),
        None => Error::new("it has no load to forecast"),
    })?;
    let measured = study.assessment.is_measured();
    let mut suggestions: Vec<Suggestion> = Vec::new();
    for (pool, adviser) in study.pools().flat_map(|pool| ADVISERS.map(|adviser| (pool, adviser))) {
        // Roles can share a line.
        let line = |it: &Suggestion| it.edits.first().map(|first| (first.at.clone(), first.edit.clone()));
        let new =
            advice.suggest(pool, adviser).filter(|new| suggestions.iter().all(|old| line(old) != line(new)));
        // A point that ran needs no saving.
        suggestions
            .extend(new.filter(|it| it.need == Need::Speed || (it.need == Need::Survival && !measured)));
    }
    let with_cache = |factor| {
        let moved = if measured { None } else { cliff::moved(&study.assessment, factor) };
        Figures::new(study, moved.as_ref().unwrap_or(forecast))
    };
    Ok(Reviewed {
        at_worst: with_cache(1.0 / study.site.oracle().calibration.cliff_interval()),
        at_best: with_cache(cliff::OUT_OF_REACH),
        id: id.clone(),
        figures: Figures::new(study, forecast),
        interval: study.assessment.interval,
        starts: study.start.verdict(),
        measured,
        past_cliff: !measured && study.deployment().serves_sessions() && forecast.has_fallen(),
        dominated_by: None,
        drop: false,
        advice: suggestions.into_iter().filter_map(Advice::new).collect(),
    })
}

/// The points that share a frontier with this one, itself included.
fn rivals<'a>(points: &'a [Reviewed], id: &'a PointId) -> impl Iterator<Item = (usize, &'a Reviewed)> {
    let same = move |other: &PointId| (&other.config, other.isl, other.osl) == (&id.config, id.isl, id.osl);
    points.iter().enumerate().filter(move |(_, other)| same(&other.id))
}

/// The rival that beats a point most clearly, and whether it does so surely: beyond the error of the two forecasts,
/// with an early cache cliff for the rival and none for the point.
fn beaten(points: &[Reviewed], point: &Reviewed) -> Option<(usize, bool)> {
    let clearest = |errors: f64, lead: &dyn Fn(&Reviewed) -> f64| {
        // The tail of a measured point may be a forecast, so its rival must also beat its median.
        let leads = rivals(points, &point.id)
            .filter(|(_, other)| {
                !point.measured || other.figures.interactivity >= point.figures.interactivity
            })
            .map(|(index, other)| (index, lead(other).ln() / other.interval.ln().hypot(point.interval.ln())));
        leads.filter(|(_, lead)| *lead > errors).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    };
    let forecast = |other: &Reviewed| other.figures.lead(point.figures);
    let likely = clearest(0.0, &forecast)?;
    let sure = clearest(1.0, &|other| other.at_worst.lead(point.at_best).min(forecast(other)));
    Some((sure.unwrap_or(likely), sure.is_some()))
}

/// The load, on either neighbour's recipe, that adds most area between a point and the next on the frontier.
fn gap(studies: &[&Study], points: &[Reviewed], index: usize, fast: &Reviewed) -> Option<Gap> {
    let near = fast.figures;
    let (next, full) = rivals(points, &fast.id)
        .filter(|(_, other)| other.dominated_by.is_none() && other.figures.tput_per_gpu > near.tput_per_gpu)
        .min_by(|a, b| a.1.figures.tput_per_gpu.total_cmp(&b.1.figures.tput_per_gpu))?;
    let far = full.figures;
    if (far.tput_per_gpu / near.tput_per_gpu)
        .max(near.end_to_end_interactivity / far.end_to_end_interactivity)
        < WIDE
    {
        return None;
    }
    let tried = |(like, factor): (usize, f64)| {
        let conc = ((f64::from(studies[like].conc()?) * factor).round() as u32).max(1);
        let study = studies[like].with(Vary::Conc(conc));
        let figures = Figures::new(&study, study.forecast()?);
        let is_new = rivals(points, &fast.id).all(|(_, other)| other.figures.lead(figures) < 1.0);
        is_new.then_some(Gap { between: [index, next], like, conc, figures })
    };
    let area = |gap: &Gap| {
        let Figures { tput_per_gpu, end_to_end_interactivity: speed, .. } = gap.figures;
        (tput_per_gpu.min(far.tput_per_gpu) / near.tput_per_gpu).ln().max(0.0)
            * (speed.min(near.end_to_end_interactivity) / far.end_to_end_interactivity).ln().max(0.0)
    };
    let factors = [1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0];
    let loads = factors.into_iter().flat_map(|factor| [(index, factor), (next, 1.0 / factor)]);
    loads.filter_map(tried).filter(|gap| area(gap) > 0.0).max_by(|a, b| area(a).total_cmp(&area(b)))
}

pub fn review(sweep: &[Studied]) -> Review {
    let (mut review, mut studies) = (Review::default(), Vec::new());
    let advice = check::Advice::new(sweep);
    let assessed = sweep.par_iter().map(|(point, study)| {
        let study = study.as_ref().map_err(Error::clone)?;
        Ok((study, assess(&point.id, study, &advice)?))
    });
    for ((point, _), assessed) in sweep.iter().zip(assessed.collect::<Vec<Result<_>>>()) {
        match assessed {
            Ok((study, reviewed)) => {
                review.assumptions.extend(study.deployment().assumptions.iter().cloned());
                review.points.push(reviewed);
                studies.push(study);
            }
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
    review.gaps = frontier.filter_map(|(index, point)| gap(&studies, &review.points, index, point)).collect();
    review.gpu_hours_added = review.gaps.iter().fold(0.0, |sum, gap| sum + gap.figures.gpu_hours);
    review
}
