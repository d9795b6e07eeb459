//! One arrangement of workers at one load, with the draft lengths that it could run.

use super::Request;
use super::choice::Prospect;
use super::frontier::Spot;
use crate::advise::draft::{self, DraftOption, LONGEST_TRIED};
use crate::advise::{cliff, concurrency};
use crate::cost::forecast::Forecast;
use crate::cost::limit::Limit;
use crate::deployment::{Layout, Load, Workload};
use crate::plan::tuner::{Split, Tuned, Tuner};
use crate::study::gpu_hours;

pub type Arm = (Layout, Option<Layout>);

#[derive(Clone)]
pub struct Candidate {
    pub load: Load,
    pub split: Option<Split>,
    /// One for each of `drafts`, no drafting first.
    pub sketches: Vec<Tuned>,
    pub drafts: Vec<DraftOption>,
    /// Those that keep the request's pins and limits.
    pub allowed: Vec<DraftOption>,
    /// Set where it is only worth a run if the cache cliff comes late: its throughput then.
    pub if_cliff_is_late: Option<f64>,
    best: usize,
}

impl Candidate {
    /// With `near`, tries only the lengths beside that one. The error says what is short.
    pub fn new(
        request: &Request,
        layout: Layout,
        split: Option<Split>,
        conc: u32,
        near: Option<u32>,
    ) -> Result<Self, String> {
        let tuner = Tuner { split, ..request.tuner };
        let load = Load { conc, workload: request.workload.clone() };
        let mut sketches = vec![tuner.sketch(layout, 0, &load)?];
        let (shortest, longest) = match (request.space.draft_len, near) {
            (Some(len), _) => (len, len),
            (None, Some(len)) => (len.saturating_sub(1), (len + 1).min(LONGEST_TRIED)),
            (None, None) => (1, LONGEST_TRIED),
        };
        let mut fault = format!("no draft of {} is known", tuner.site.weights.model.name);
        for len in (shortest.max(1)..=longest).filter(|_| tuner.site.drafter().is_some()) {
            match tuner.sketch(layout, len, &load).and_then(|sketch| runnable(sketch, request)) {
                Ok(sketch) => sketches.push(sketch),
                Err(reason) => fault = reason,
            }
        }
        let compare = |sketch: &Tuned| {
            draft::compare(&sketch.assessment, &sketches[0].assessment, request.rule_of_thumb)
        };
        let drafts: Vec<DraftOption> = sketches.iter().filter_map(compare).collect();
        let pinned = |i: &usize| request.space.draft_len.is_none_or(|len| len == drafts[*i].draft_len);
        let by_merit = |a: &usize, b: &usize| drafts[*a].merit.total_cmp(&drafts[*b].merit);
        let breach = |i: usize| request.limits.breach(&sketches[i].forecast);
        let allowed: Vec<usize> = (0..drafts.len()).filter(pinned).filter(|i| breach(*i).is_none()).collect();
        let Some(best) = allowed.iter().copied().max_by(by_merit) else {
            let closest = (0..drafts.len()).filter(pinned).max_by(by_merit).and_then(breach);
            return Err(closest.map_or(fault, |breach| format!("at concurrency {conc}, {breach}")));
        };
        let allowed = allowed.into_iter().map(|i| drafts[i]).collect();
        Ok(Self { load, split, sketches, drafts, allowed, if_cliff_is_late: None, best })
    }

    /// This load drafting as the top of its climb does, if it then misses the cache but a late cliff would spare it.
    pub fn as_bet(&self, top: &Self, request: &Request) -> Option<Self> {
        let option = *self.allowed.iter().find(|option| option.draft_len == top.draft_len())?;
        let best = self.drafts.iter().position(|it| it.draft_len == option.draft_len)?;
        let late = cliff::moved(&self.sketches[best].assessment, request.calibration().cliff_interval())?;
        let bet =
            Self { allowed: vec![option], if_cliff_is_late: Some(late.tput_per_gpu), best, ..self.clone() };
        (bet.misses_cache() && !bet.overruns_pool() && !late.has_fallen()).then_some(bet)
    }

    pub fn misses_cache(&self) -> bool {
        self.forecast().limit() == Limit::CacheMisses
    }

    /// Whether far more sessions' requests are in flight than its decoders' pools can run.
    pub fn overruns_pool(&self) -> bool {
        let system = &self.sketches[self.best].assessment.system;
        let overrun =
            system.pool(0).and_then(|(worker, sized)| concurrency::overrun(worker, sized, self.forecast()));
        system.deployment.serves_sessions() && overrun.is_some()
    }

    pub fn forecast(&self) -> &Forecast {
        &self.sketches[self.best].forecast
    }

    pub fn draft_len(&self) -> u32 {
        self.drafts[self.best].draft_len
    }

    pub fn layout(&self) -> Layout {
        self.sketches[self.best].settings.layout
    }

    pub fn gpus(&self) -> u32 {
        self.sketches[self.best].gpus()
    }

    pub fn gpu_hours(&self) -> f64 {
        gpu_hours(&self.sketches[self.best].assessment)
    }

    /// The layout that decodes, and the one that prefills for it if that is another pool.
    pub fn arm(&self) -> Arm {
        (self.layout(), self.split.map(|split| split.prefill))
    }

    pub fn spot(&self) -> Spot {
        Spot::end_to_end(self.forecast())
    }

    pub fn prospect(&self, request: &Request) -> Prospect<Arm> {
        let (assessment, doubt) =
            (&self.sketches[self.best].assessment, request.calibration().cliff_interval());
        let moved = |factor| cliff::moved(assessment, factor).map_or(self.spot(), |it| Spot::end_to_end(&it));
        Prospect {
            spots: [moved(1.0 / doubt), self.spot(), moved(doubt)],
            layout: self.arm(),
            interval: assessment.interval,
            cost: self.gpu_hours(),
        }
    }
}

/// On sessions, a length needs a known acceptance, and under some policies a golden one.
fn runnable(sketch: Tuned, request: &Request) -> Result<Tuned, String> {
    let draft = sketch.assessment.system.deployment.workers.iter().find_map(|worker| worker.draft.as_ref());
    let len = draft.map_or(0, |draft| draft.len);
    if let Some(draft) = draft
        && request.policy.golden_lengths_only
        && draft.golden.is_some()
        && request.workload.lengths().is_none()
        && !request.tuner.site.engine.takes_golden(draft.identity.method)
    {
        let (engine, method) = (request.tuner.site.engine.title(), draft.identity.method.name());
        return Err(format!("InferenceX's launcher refuses a {method} draft on {engine}"));
    }
    let golden = draft
        .and_then(|draft| draft.golden.as_ref())
        .is_some_and(|curve| !request.policy.golden_lengths_only || curve.thinking_on.contains_key(&len));
    match golden
        || request.tuner.site.acceptance.is_some()
        || matches!(request.workload, Workload::Fixed { .. })
    {
        true => Ok(sketch),
        false => Err(format!("{len} draft tokens have no golden acceptance value")),
    }
}
