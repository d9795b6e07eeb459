//! A planned or existing sweep, with how it answers to each setting: all that its figures show.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::frontier::{self, Spot};
use super::sensitivity::{self, Hits, Steps};
use super::{LadderCost, Plan, Request};
use crate::advise::draft::{BreakEven, DraftOption, LONGEST_TRIED};
use crate::advise::fraction::SAFE_RISK;
use crate::catalog::{Backing, DraftIdentity};
use crate::cost::Assessment;
use crate::cost::acceptance::{self, Basis};
use crate::cost::forecast::Forecast;
use crate::cost::gpu_memory::{LIKELY_RISK, Ledger};
use crate::deployment::{Deployment, Draft, Layout, Role, Worker};
use crate::recipe::PointId;
use crate::results::Figures;
use crate::study::{Starts, Studied, Study, gpu_hours};

/// How far below the lowest memory fraction in use the risk is traced.
const FRACTION_REACH: f64 = 0.06;
/// From this chance of running out, a reviewer should hear of it.
const THIN_RISK: f64 = 0.1;

pub struct Profile {
    /// By rising concurrency.
    pub points: Vec<Profiled>,
    /// The sweep's own draft, else the one that its model usually gets.
    pub draft: Option<Draft>,
    /// For each role and layout, the pool that has the least memory to spare. The riskiest is first.
    pub risks: Vec<Risk>,
    pub accepted_risk: f64,
    /// Hit rates of the heaviest point that has a host pool, at concurrencies past its own.
    pub heavier: Vec<(u32, Hits)>,
    pub stacks: Vec<Stack>,
    /// Of the first point, with its version.
    pub engine: String,
    /// Each engine version that nothing named, with what it was guessed by.
    pub guessed_versions: IndexSet<String>,
    /// Whether the sizes of the weights or the cache are guessed.
    pub guessed_sizes: bool,
}

/// A model, precision, GPU, engine and serving mode.
#[derive(PartialEq)]
pub struct Stack {
    pub name: String,
    pub sessions: bool,
    pub backing: Backing,
}

/// Whose speed a frontier shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// 1 / median TPOT.
    Median,
    /// 1 / p90 TPOT.
    P90,
}

pub struct Profiled {
    pub id: PointId,
    /// `c16`, or `c16b` for the second point at that concurrency.
    pub label: String,
    pub assessment: Assessment,
    pub starts: bool,
    /// No drafting first. Empty where acceptance is not known.
    pub drafts: Vec<DraftOption>,
    pub break_evens: Vec<BreakEven>,
    pub steps: Option<Steps>,
    pub hits: Option<Hits>,
    pub ladders: Option<Ladders>,
}

pub struct Ladders {
    /// Share of decode steps at each batch size from 1.
    pub shares: Vec<f64>,
    pub own: LadderCost,
    pub default: Option<LadderCost>,
}

pub struct Risk {
    pub label: String,
    pub role: Role,
    pub layout: Layout,
    /// Memory fractions, each with its chance of running out.
    pub chosen: (f64, f64),
    pub curve: Vec<(f64, f64)>,
}

pub struct CurvePoint {
    pub draft_len: u32,
    /// Tokens a step.
    pub length: f64,
    pub basis: Basis,
}

impl Pace {
    pub fn of(self, forecast: &Forecast) -> Spot {
        match self {
            Self::Median => Spot::median(forecast),
            Self::P90 => Spot { speed: forecast.p90_interactivity(), throughput: forecast.tput_per_gpu },
        }
    }

    /// `None` unless both throughput and that TPOT were measured.
    pub fn measured(self, figures: Figures) -> Option<Spot> {
        match self {
            Self::Median => Spot::measured(figures),
            Self::P90 => Spot::measured(Figures { tpot: figures.tpot_p90, ..figures }),
        }
    }
}

impl Stack {
    fn of(study: &Study) -> Self {
        let traits = study.deployment().traits();
        let (gpu, engine) = (traits.gpu.name.to_uppercase(), study.site.engine.title());
        let serving = if traits.disaggregated { "disaggregated " } else { "" };
        Self {
            name: format!("{} ({}) on {gpu} with {serving}{engine}", traits.model, traits.precision),
            sessions: traits.agentic,
            backing: study.site.catalog.calibration.backing(&traits),
        }
    }
}

impl Profiled {
    fn new(id: PointId, study: &Study) -> Self {
        Self {
            id,
            label: String::new(),
            starts: study.start.verdict() != Starts::No,
            assessment: study.assessment.clone(),
            drafts: Vec::new(),
            break_evens: Vec::new(),
            steps: None,
            hits: None,
            ladders: None,
        }
    }

    pub fn deployment(&self) -> &Deployment {
        &self.assessment.system.deployment
    }

    /// `None` without a load, and where the launch would not start.
    pub fn forecast(&self) -> Option<&Forecast> {
        self.assessment.forecast.as_ref()
    }

    pub fn decoder(&self) -> Option<&Worker> {
        self.deployment().workers.get(self.deployment().decoder()?)
    }

    pub fn spot(&self) -> Option<Spot> {
        self.forecast().map(Spot::median)
    }
}

impl Profile {
    pub fn of_plan(plan: &Plan, request: &Request) -> Self {
        let studies = plan.points.iter().filter_map(|point| {
            let load = point.tuned.assessment.system.deployment.load.as_ref()?;
            Some((
                point,
                Study::new(request.tuner.site, point.pools.iter().rev().cloned().collect(), load).ok()?,
            ))
        });
        let studies: Vec<_> = studies.collect();
        let points = studies.iter().map(|(point, study)| {
            let ladders = Ladders {
                shares: point.batch_shares.clone(),
                own: point.ladder.clone(),
                default: Some(point.default_ladder.clone()),
            };
            let profiled = Profiled {
                drafts: point.drafts.clone(),
                break_evens: point.break_evens.clone(),
                ladders: Some(ladders),
                ..Profiled::new(PointId { conc: Some(point.conc), ..PointId::default() }, study)
            };
            (profiled, study)
        });
        let draft = plan.points.iter().find_map(|point| {
            let load = point.tuned.assessment.system.deployment.load.as_ref()?;
            let sketch = request.tuner.sketch(point.tuned.settings.layout, 1, load).ok()?;
            sketch.assessment.system.deployment.workers.into_iter().next()?.draft
        });
        Self::new(points.collect(), draft, request.tuner.risk)
    }

    /// Points without a study are left out; `check` lists them.
    pub fn of_sweep(sweep: &[Studied]) -> Self {
        let studies: Vec<_> =
            sweep.iter().filter_map(|(point, study)| Some((point, study.as_ref().ok()?))).collect();
        let draft = (studies.iter().find_map(|(_, study)| study.decoder()?.worker.draft.clone()))
            .or_else(|| usual_draft(studies.first()?.1));
        let points = studies.par_iter().map(|(point, study)| {
            let mut profiled = Profiled { ladders: ladders(study), ..Profiled::new(point.id.clone(), study) };
            let own = study.decoder().and_then(|pool| pool.worker.draft.as_ref());
            if let (Some(draft), Some(_)) = (own.or(draft.as_ref()), study.forecast()) {
                (profiled.drafts, profiled.break_evens) =
                    sensitivity::draft_lengths(study, draft, LONGEST_TRIED.max(draft.len));
            }
            (profiled, *study)
        });
        Self::new(points.collect(), draft, SAFE_RISK)
    }

    fn new(mut points: Vec<(Profiled, &Study)>, draft: Option<Draft>, accepted_risk: f64) -> Self {
        points.sort_by_key(|(point, _)| point.id.conc);
        for alike in points.chunk_by_mut(|(a, _), (b, _)| a.id.conc == b.id.conc) {
            let several = alike.len() > 1;
            for (place, (point, _)) in alike.iter_mut().enumerate() {
                point.label = label(point.id.conc, several.then_some(place));
            }
        }
        points.par_iter_mut().for_each(|(point, study)| {
            let own = study.decoder().and_then(|pool| pool.worker.draft.as_ref());
            point.steps = (own.or(draft.as_ref()))
                .and_then(|draft| sensitivity::verify_widths(study, draft, LONGEST_TRIED.max(draft.len)));
            point.hits = sensitivity::host_pool_sizes(study);
        });
        let pooled = points.iter().rfind(|(point, _)| point.hits.is_some());
        let sites = || points.iter().map(|(_, study)| &study.site);
        let mut stacks = Vec::new();
        for stack in points.iter().map(|(_, study)| Stack::of(study)) {
            if !stacks.contains(&stack) {
                stacks.push(stack);
            }
        }
        let guessed = sites().filter(|site| site.release.is_guess());
        Self {
            stacks,
            engine: sites()
                .map(|it| format!("{} {}", it.engine.title(), it.release.version))
                .next()
                .unwrap_or_default(),
            guessed_versions: guessed.filter_map(|site| site.release.assumed.clone()).collect(),
            guessed_sizes: sites().any(|site| site.doubt().is_some() || site.weights.guess.is_some()),
            heavier: pooled
                .map(|(_, study)| sensitivity::host_pool_sizes_under_more_load(study))
                .unwrap_or_default(),
            risks: risks(&points),
            points: points.into_iter().map(|(point, _)| point).collect(),
            draft,
            accepted_risk,
        }
    }

    /// The spots that no other point beats on both counts, by rising speed.
    pub fn frontier(&self) -> Vec<Spot> {
        self.frontier_by(Pace::Median)
    }

    pub fn frontier_by(&self, pace: Pace) -> Vec<Spot> {
        let forecasts = self.points.iter().filter_map(Profiled::forecast);
        frontier::best(&Vec::from_iter(forecasts.map(|forecast| pace.of(forecast))))
    }

    /// Points whose fullest GPU is tight, without those that are likely to run out. One that ran is not.
    pub fn thin(&self) -> impl Iterator<Item = (&Profiled, &Ledger)> {
        self.points.iter().filter(|point| point.starts).filter_map(|point| {
            let ledgers = point.assessment.system.sized.iter().map(|sized| &sized.ledger);
            let fullest = ledgers.min_by(|a, b| a.safety().total_cmp(&b.safety()))?;
            let is_likely = fullest.risk() >= LIKELY_RISK && !point.assessment.is_measured();
            (fullest.risk() >= THIN_RISK && !is_likely).then_some((point, fullest))
        })
    }

    pub fn gpu_hours(&self) -> f64 {
        let started = self.points.iter().filter(|point| point.starts);
        started.fold(0.0, |sum, point| sum + gpu_hours(&point.assessment))
    }

    /// The draft's acceptance at each length from 1, where the workload is sessions and a golden curve applies.
    pub fn golden_curve(&self) -> Vec<CurvePoint> {
        let on_sessions = self.points.first().is_some_and(|point| point.deployment().serves_sessions());
        let draft = self.draft.as_ref().filter(|_| on_sessions);
        let Some((draft, curve)) = draft.and_then(|draft| Some((draft, draft.golden.as_ref()?))) else {
            return Vec::new();
        };
        let at = |len| {
            let (length, basis) = acceptance::length(&curve.thinking_on, len);
            CurvePoint { draft_len: len, length, basis }
        };
        (1..=LONGEST_TRIED.max(draft.len)).map(at).collect()
    }
}

/// `place` is among the points of that concurrency, where there are several. A digit would read as a decimal.
fn label(conc: Option<u32>, place: Option<usize>) -> String {
    let letters = place.map(|place| char::from(b'a' + (place % 26) as u8).to_string().repeat(place / 26 + 1));
    match (conc, letters) {
        (Some(conc), letters) => format!("c{conc}{}", letters.unwrap_or_default()),
        (None, Some(letters)) => format!("launch {letters}"),
        (None, None) => "this launch".into(),
    }
}

fn ladders(study: &Study) -> Option<Ladders> {
    let pool = study.decoder()?;
    let (padding, worker) = (pool.padding(), pool.worker);
    let default = pool.default_graphs().ok();
    Some(Ladders {
        own: LadderCost::new(&padding, worker),
        default: default.map(|graphs| LadderCost::new(&padding, &Worker { graphs, ..worker.clone() })),
        shares: padding.shares,
    })
}

fn usual_draft(study: &Study) -> Option<Draft> {
    let drafter = study.site.drafter()?;
    let identity =
        DraftIdentity { method: drafter.method, model: None, sampler: None, verifier: None, kv_dtype: None };
    let draft = Draft {
        len: drafter.usual_len,
        identity,
        drafter: Some(drafter.clone()),
        pinned: None,
        golden: None,
    };
    Some(Draft { golden: study.site.golden(&draft), ..draft })
}

fn risks(points: &[(Profiled, &Study)]) -> Vec<Risk> {
    let mut pools: Vec<_> =
        points.iter().flat_map(|(point, study)| study.pools().map(move |pool| (point, pool))).collect();
    pools.sort_by(|(_, a), (_, b)| a.sized.ledger.safety().total_cmp(&b.sized.ledger.safety()));
    let mut riskiest = IndexMap::new();
    for (point, pool) in pools {
        riskiest.entry((pool.worker.role.name(), pool.worker.layout.to_string())).or_insert((point, pool));
    }
    let lowest = riskiest.values().map(|(_, pool)| pool.worker.budget.fraction).fold(1.0, f64::min);
    let trace = riskiest.into_values().map(|(point, pool)| Risk {
        label: point.label.clone(),
        role: pool.worker.role,
        layout: pool.worker.layout,
        chosen: (pool.worker.budget.fraction, pool.sized.ledger.risk()),
        curve: sensitivity::fractions(pool, lowest - FRACTION_REACH),
    });
    trace.collect()
}
