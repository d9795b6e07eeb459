//! Better settings for one point of an existing sweep, each tried alone.

use serde::Serialize;

use crate::cost::forecast::Forecast;
use crate::cost::system::SizedPool;
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Deployment, Graphs, HostSize, Knob, Origin, Role, Worker};
use crate::source::Span;
use crate::tune::WORTH_A_CHANGE;
use crate::tune::draft::merit;
use crate::tune::ladder_choice::best_sizes;
use crate::tune::memory::{LIKELY_RISK, SAFE_RISK, highest_safe_fraction, in_own_unit, largest_host_pool};
use crate::tune::point::{MOST_FRACTION, ample_seqs};
use crate::tune::sensitivity::redrafted;

#[derive(Serialize)]
pub struct Advice {
    pub role: Role,
    pub setting: &'static str,
    pub at: Option<Span>,
    pub value: String,
    /// Shares by which the forecast grows.
    pub tput_gain: f64,
    pub interactivity_gain: f64,
    /// Advised so that the run survives, not for its gain.
    pub for_safety: bool,
}

struct Subject<'a> {
    oracle: Oracle<'a>,
    assessment: &'a Assessment,
    deployment: &'a Deployment,
    forecast: &'a Forecast,
    pool: usize,
    worker: &'a Worker,
    sized: &'a SizedPool,
}

pub fn advise(oracle: Oracle, assessment: &Assessment, forecast: &Forecast) -> Vec<Advice> {
    let deployment = &assessment.system.deployment;
    let of_pool = |(pool, (worker, sized))| {
        let subject = Subject { oracle, assessment, deployment, forecast, pool, worker, sized };
        [
            subject.fraction(),
            subject.batch_limit(),
            subject.ladder(),
            subject.draft_length(),
            subject.host_pool(),
        ]
    };
    let mut all: Vec<Advice> = Vec::new();
    for advice in assessment.system.pools().enumerate().flat_map(of_pool).flatten() {
        // Roles can share a line.
        let repeats = |old: &Advice| {
            old.at.is_some()
                && (&old.at, old.setting, &old.value) == (&advice.at, advice.setting, &advice.value)
        };
        if !all.iter().any(repeats) {
            all.push(advice);
        }
    }
    all
}

impl Subject<'_> {
    fn forecast_with(&self, change: impl FnOnce(&mut Worker)) -> Option<Forecast> {
        self.oracle.assess(self.deployment.with_worker(self.pool, change)).forecast
    }

    fn advice(
        &self,
        origin: Origin,
        value: String,
        [old, new]: [&Forecast; 2],
        for_safety: bool,
    ) -> Option<Advice> {
        (for_safety || merit(new) / merit(old) >= 1.0 + WORTH_A_CHANGE).then(|| Advice {
            role: self.worker.role,
            setting: origin.name,
            at: origin.at,
            value,
            tput_gain: new.tput_per_gpu / old.tput_per_gpu - 1.0,
            interactivity_gain: new.end_to_end_interactivity() / old.end_to_end_interactivity() - 1.0,
            for_safety,
        })
    }

    fn fraction(&self) -> Option<Advice> {
        let safe =
            highest_safe_fraction(self.oracle, self.deployment, self.pool, SAFE_RISK)?.min(MOST_FRACTION);
        let new = self.forecast_with(|worker| worker.budget.fraction = safe)?;
        let risky = self.sized.ledger.risk() >= LIKELY_RISK;
        self.advice(self.worker.origin(Knob::Fraction), format!("{safe:.2}"), [self.forecast, &new], risky)
    }

    fn batch_limit(&self) -> Option<Advice> {
        let seqs = ample_seqs(self.deployment, self.worker).filter(|seqs| *seqs > self.worker.max_seqs)?;
        // The ladder would have to grow with the limit, so neither side is charged for it.
        let with =
            |seqs| self.forecast_with(|worker| (worker.max_seqs, worker.graphs) = (seqs, Graphs::ideal()));
        let origin = self.worker.origin(Knob::MaxSeqs);
        let value = seqs.saturating_mul(origin.scale).to_string();
        self.advice(origin, value, [&with(self.worker.max_seqs)?, &with(seqs)?], false)
    }

    fn ladder(&self) -> Option<Advice> {
        let graphs = &self.worker.graphs;
        let padding = self.assessment.padding(self.pool).filter(|_| self.worker.role != Role::Prefill)?;
        let best = best_sizes(self.worker, &padding);
        let tokens_each =
            self.worker.width() / graphs.in_unit(self.worker.width(), self.worker.width()).max(1);
        let full = best.iter().map(|size| size * tokens_each).collect();
        let new = self.forecast_with(|worker| worker.graphs.full = full)?;
        // The author's own setting may be a maximum, which takes no list.
        let origin = Origin { name: "capture sizes", ..self.worker.origin(Knob::Ladder) };
        self.advice(origin, format!("{best:?}"), [self.forecast, &new], false)
    }

    /// Among no drafting and the lengths whose acceptance has been measured, each with a ladder that suits it.
    fn draft_length(&self) -> Option<Advice> {
        let draft = self.worker.draft.as_ref().filter(|_| self.worker.role != Role::Prefill)?;

        let curve = draft.golden.as_ref().filter(|_| self.deployment.serves_sessions())?;
        let with = |len| Some((len, self.oracle.assess(redrafted(self.deployment, draft, len)).forecast?));
        let options = curve.thinking_on.keys().copied().chain([0]).filter_map(with);
        let (len, new) = options.max_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1)))?;
        self.advice(self.worker.origin(Knob::DraftLen), len.to_string(), [&with(draft.len)?.1, &new], false)
    }

    fn host_pool(&self) -> Option<Advice> {
        let (pool, host) = (self.worker.host_pools.first()?, &self.sized.host);
        let size = largest_host_pool(self.sized, pool)?;
        let new = self.forecast_with(|worker| {
            worker.host_pools.iter_mut().take(1).for_each(|pool| pool.size = HostSize::PerGpu(size));
        })?;
        let value = format!("{}{}", in_own_unit(size, pool, self.sized), pool.unit.suffix);
        let tight = host.is_tight()?;
        self.advice(pool.origin.clone(), value, [self.forecast, &new], tight)
    }
}
