//! A planned or existing sweep, with how it answers to each setting: all that its figures show.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::candidate::LONGEST_TRIED;
use super::frontier::{self, Spot};
use super::{LadderCost, Plan, Request, review, running};
use crate::catalog::{Catalog, DraftIdentity, closest_curves};
use crate::cost::acceptance::{self, Basis};
use crate::cost::forecast::Forecast;
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Deployment, Draft, Layout, Role, Worker};
use crate::recipe::{Options, Point, PointId};
use crate::tune::draft::{BreakEven, DraftOption};
use crate::tune::memory::SAFE_RISK;
use crate::tune::sensitivity::{self, Hits, Steps};

/// How far below the lowest memory fraction in use the risk is traced.
const FRACTION_REACH: f64 = 0.06;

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
}

pub struct Profiled {
    pub id: PointId,
    /// `c16`, or `c16.2` for the second point at that concurrency.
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

impl Profiled {
    fn new(id: PointId, assessment: Assessment) -> Self {
        Self {
            id,
            label: String::new(),
            starts: review::starts(&assessment),
            assessment,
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
        self.assessment.forecast.as_ref().filter(|_| self.starts)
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
        let points = plan.points.iter().map(|point| Profiled {
            drafts: point.drafts.clone(),
            break_evens: point.break_evens.clone(),
            ladders: Some(Ladders {
                shares: point.batch_shares.clone(),
                own: point.ladder.clone(),
                default: Some(point.default_ladder.clone()),
            }),
            ..Profiled::new(
                PointId { conc: Some(point.conc), ..PointId::default() },
                point.tuned.assessment.clone(),
            )
        });
        let draft = plan.points.iter().find_map(|point| {
            let load = point.tuned.assessment.system.deployment.load.as_ref()?;
            let sketch = request.tuner.sketch(point.tuned.settings.layout, 1, load).ok()?;
            sketch.assessment.system.deployment.workers.into_iter().next()?.draft
        });
        Self::new(request.tuner.oracle, points.collect(), draft, request.tuner.risk)
    }

    /// Points that cannot be deployed are left out; `check` lists them.
    pub fn of_sweep(sweep: &[Point], catalog: &Catalog, options: &Options) -> Self {
        let oracle = Oracle::new(catalog);
        let assess = |point: &Point| {
            let assessment = oracle.assess(point.deploy(catalog, options).ok()?);
            let ladders = ladders(point, &assessment, catalog, options);
            Some(Profiled { ladders, ..Profiled::new(point.id.clone(), assessment) })
        };
        let mut points: Vec<Profiled> = sweep.par_iter().filter_map(assess).collect();
        let draft = (points.iter().find_map(|point| point.decoder()?.draft.clone()))
            .or_else(|| usual_draft(points.first()?.deployment(), catalog));
        points.par_iter_mut().filter(|point| point.forecast().is_some()).for_each(|point| {
            let own = point.decoder().and_then(|worker| worker.draft.as_ref());
            if let Some(draft) = own.or(draft.as_ref()) {
                let longest = LONGEST_TRIED.max(draft.len);
                (point.drafts, point.break_evens) =
                    sensitivity::draft_lengths(oracle, point.deployment(), draft, longest);
            }
        });
        Self::new(oracle, points, draft, SAFE_RISK)
    }

    fn new(oracle: Oracle, mut points: Vec<Profiled>, draft: Option<Draft>, accepted_risk: f64) -> Self {
        points.sort_by_key(|point| point.id.conc);
        for alike in points.chunk_by_mut(|a, b| a.id.conc == b.id.conc) {
            let several = alike.len() > 1;
            for (point, place) in alike.iter_mut().zip(1..) {
                let load = point.id.conc.map_or("this launch".into(), |conc| format!("c{conc}"));
                point.label = if several { format!("{load}.{place}") } else { load };
            }
        }
        points.par_iter_mut().filter(|point| point.starts).for_each(|point| {
            let own = point.decoder().and_then(|worker| worker.draft.as_ref());
            point.steps = own.or(draft.as_ref()).and_then(|draft| {
                sensitivity::verify_widths(oracle, &point.assessment, draft, LONGEST_TRIED.max(draft.len))
            });
            point.hits = sensitivity::host_pool_sizes(oracle, &point.assessment);
        });
        let pooled = points.iter().rfind(|point| point.hits.is_some());
        let heavier = pooled.map(|it| sensitivity::host_pool_sizes_under_more_load(oracle, it.deployment()));
        Self {
            heavier: heavier.unwrap_or_default(),
            risks: risks(oracle, &points),
            points,
            draft,
            accepted_risk,
        }
    }

    /// The spots that no other point beats on both counts, by rising speed.
    pub fn frontier(&self) -> Vec<Spot> {
        let spots: Vec<Spot> = self.points.iter().filter_map(Profiled::spot).collect();
        frontier::best(&spots)
    }

    pub fn gpu_hours(&self) -> f64 {
        let started = self.points.iter().filter(|point| point.starts);
        started.fold(0.0, |sum, point| sum + running::gpu_hours(&point.assessment))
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

fn ladders(point: &Point, assessment: &Assessment, catalog: &Catalog, options: &Options) -> Option<Ladders> {
    let pool = assessment.system.deployment.decoder()?;
    let (padding, (worker, _)) = (assessment.padding(pool)?, assessment.system.pool(pool)?);
    let default = point.default_graphs(catalog, options).ok().and_then(|all| all.into_iter().nth(pool));
    Some(Ladders {
        own: LadderCost::new(&padding, worker),
        default: default.map(|graphs| LadderCost::new(&padding, &Worker { graphs, ..worker.clone() })),
        shares: padding.shares,
    })
}

fn usual_draft(deployment: &Deployment, catalog: &Catalog) -> Option<Draft> {
    let drafter = deployment.model.drafts.first()?;
    let identity =
        DraftIdentity { method: drafter.method, model: None, sampler: None, verifier: None, kv_dtype: None };
    let curves = closest_curves(&catalog.curves, &deployment.model.names(), &identity);
    let golden = curves.first().map(|curve| (*curve).clone().into());
    Some(Draft { len: drafter.usual_len, identity, drafter: Some(drafter.clone()), pinned: None, golden })
}

fn risks(oracle: Oracle, points: &[Profiled]) -> Vec<Risk> {
    let mut pools: Vec<_> = (points.iter())
        .flat_map(|point| point.assessment.system.pools().enumerate().map(move |pool| (point, pool)))
        .map(|(point, (pool, (worker, sized)))| (point, pool, worker, &sized.ledger))
        .collect();
    pools.sort_by(|(.., a), (.., b)| a.safety().total_cmp(&b.safety()));
    let mut riskiest = IndexMap::new();
    for pool @ (_, _, worker, _) in pools {
        riskiest.entry((worker.role.name(), worker.layout.to_string())).or_insert(pool);
    }
    let lowest = riskiest.values().map(|(_, _, worker, _)| worker.budget.fraction).fold(1.0, f64::min);
    let trace = riskiest.into_values().map(|(point, pool, worker, ledger)| Risk {
        label: point.label.clone(),
        role: worker.role,
        layout: worker.layout,
        chosen: (worker.budget.fraction, ledger.risk()),
        curve: sensitivity::fractions(oracle, point.deployment(), pool, lowest - FRACTION_REACH),
    });
    trace.collect()
}
