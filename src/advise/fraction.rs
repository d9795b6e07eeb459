//! The memory fraction: the inverse of the GPU's ledger.

use super::{Need, Proposal, Sweep};
use crate::cost::Oracle;
use crate::cost::gpu_memory::{LIKELY_RISK, Ledger};
use crate::deployment::{BudgetRule, Deployment, Knob, Worker};
use crate::study::PoolStudy;
use crate::study::start::gpu::{free_at_start, is_pool_short, is_pool_sure, most_sequences};
use crate::units::{Bytes, Seconds};

/// The chance of running out of GPU memory that a plan accepts unless told otherwise.
pub const SAFE_RISK: f64 = 0.02;
/// Tried in turn where a safer fraction would break something else.
const ACCEPTED_RISKS: [f64; 3] = [SAFE_RISK, 0.15, 0.4];
/// Above this, a fraction gains little and leaves nothing for what the ledger does not know.
const HIGHEST: u32 = 95;
/// A pool limits a point if requests take longer by this share than with the largest safe one.
const LIMITING: f64 = 0.01;

/// The fractions, in hundredths, at which a worker starts and lasts.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    least: u32,
    most: u32,
}

impl Range {
    pub fn of(oracle: Oracle, deployment: &Deployment, worker: &Worker, risk: f64) -> Self {
        // Each test fails up to some fraction and holds from there on.
        let first = |holds: &dyn Fn(&Worker, &Ledger) -> bool| {
            let mut worker = worker.clone();
            let hundredths: [u32; 100] = std::array::from_fn(|i| i as u32 + 1);
            let failing = hundredths.partition_point(|percent| {
                worker.budget.fraction = f64::from(*percent) / 100.0;
                !holds(&worker, &Ledger::new(deployment, &worker, oracle.memory))
            });
            failing as u32 + 1
        };
        let is_too_high = |worker: &Worker, ledger: &Ledger| {
            let budget = ledger.total * worker.budget.fraction;
            let free = free_at_start(worker, ledger).map(|(free, spread)| free - spread * 2.0);
            ledger.risk() > risk || free.is_some_and(|free| budget > free)
        };
        let most = first(&is_too_high) - 1;
        let roomy = first(&|worker, ledger| spare(worker, ledger) > Bytes::ZERO);
        // An engine that does not insist on room for the longest request may go without.
        Self { least: if roomy <= most { roomy } else { first(&is_pool_sure) }, most }
    }

    fn shared_with(self, other: Self) -> Self {
        Self { least: self.least.max(other.least), most: self.most.min(other.most) }
    }

    pub fn is_empty(self) -> bool {
        self.least > self.most
    }

    fn top(self) -> u32 {
        let top = self.most.clamp(1, HIGHEST);
        if self.is_empty() { top } else { top.max(self.least) }
    }

    /// The most that is worth taking. For an empty range, the nearest to that, for saying what is short.
    pub fn highest(self) -> f64 {
        f64::from(self.top()) / 100.0
    }

    /// The engine's usual fraction, or the least above it at which the pool limits none of these points.
    pub fn choice(self, pools: &[PoolStudy]) -> f64 {
        let enough = |from: u32, pool: &PoolStudy| self.enough(*pool, from.max(usual(pool.worker)));
        f64::from(pools.iter().fold(self.least, enough)) / 100.0
    }

    /// The first fraction from `from` that serves as well as the top. Without a load nothing tells, so it is the top.
    fn enough(self, pool: PoolStudy, from: u32) -> u32 {
        let (oracle, top) = (pool.oracle(), self.top());
        if from >= top {
            return top;
        }
        let at = |percent: u32| {
            pool.deployment().with_worker(pool.index, |it| it.budget.fraction = f64::from(percent) / 100.0)
        };
        let Some(best) = latency(oracle, at(top)) else { return top };
        let limits = |percent: &u32| {
            let deployment = at(*percent);
            let worker = &deployment.workers[pool.index];
            let pages = most_sequences(&deployment, worker, &Ledger::new(&deployment, worker, oracle.memory));
            pages.is_some_and(|pages| pages < f64::from(worker.max_seqs))
                || latency(oracle, deployment).is_none_or(|time| time > best * (1.0 + LIMITING))
        };
        if !limits(&from) {
            return from;
        }
        from + 1 + Vec::from_iter(from + 1..top).partition_point(limits) as u32
    }
}

/// In hundredths. A fraction that covers only weights and the pool has to leave room for the forward pass too.
fn usual(worker: &Worker) -> u32 {
    if worker.budget.rule == BudgetRule::Static { 85 } else { 90 }
}

/// A request's whole time, which grows both with a queue for the pool and with cache misses.
pub(super) fn latency(oracle: Oracle, deployment: Deployment) -> Option<Seconds> {
    let assessment = oracle.without_forecast(oracle.size(deployment));
    if assessment.system.sized.iter().any(|sized| sized.ledger.kv <= Bytes::ZERO) {
        return None;
    }
    Some(assessment.system.forecast(&assessment.coefficients)?.latency)
}

/// What the pool has beyond the longest request, at the low end of its error.
fn spare(worker: &Worker, ledger: &Ledger) -> Bytes {
    ledger.kv - ledger.kv_spread - ledger.longest_request(worker)
}

/// Why a worker has less margin than a plan leaves, if it has.
pub fn shortfall(worker: &Worker, ledger: &Ledger, risk: f64) -> Option<String> {
    let (weights, total, spare) = (ledger.weights.total(), ledger.total, spare(worker, ledger));
    if weights > total {
        Some(format!("weights take {weights} of a GPU's {total}, {} too much", weights - total))
    } else if spare <= Bytes::ZERO {
        let (pool, request) = (ledger.kv.max(Bytes::ZERO), ledger.longest_request(worker));
        Some(format!(
            "weights of {weights} leave about {pool} for KV, and one full-length request needs {request}: {} short of safe",
            spare * -1.0
        ))
    } else if ledger.risk() > risk {
        Some(format!(
            "{} is left at the peak, a {:.0}% risk of running out",
            ledger.headroom,
            100.0 * ledger.risk()
        ))
    } else {
        None
    }
}

pub fn propose<'a>(pool: PoolStudy<'a>, sweep: &Sweep<'a>) -> Vec<Proposal> {
    let PoolStudy { worker, sized, .. } = pool;
    let ledger = &sized.ledger;
    let (risk, now) = (ledger.risk(), worker.budget.fraction);
    let range = |pool: PoolStudy, risk| Range::of(pool.oracle(), pool.deployment(), pool.worker, risk);
    let is_above_free = free_at_start(worker, ledger).is_some_and(|(free, _)| ledger.total * now > free);
    let (need, reason) = if is_above_free {
        (Need::Survival, "the budget is more than is free at start".into())
    } else if risk > SAFE_RISK {
        let need = if risk >= LIKELY_RISK { Need::Survival } else { Need::Margin };
        (need, format!("a {:.0}% chance of running out of memory", (100.0 * risk).min(99.0)))
    } else if spare(worker, ledger) <= Bytes::ZERO {
        let need = if is_pool_short(worker, ledger) { Need::Survival } else { Need::Margin };
        (need, "the KV pool may not hold the longest request".into())
    } else {
        (Need::Speed, "a larger KV pool".into())
    };
    if need == Need::Speed && range(pool, SAFE_RISK).choice(&[pool]) <= now {
        return Vec::new();
    }
    let readers = sweep.readers(pool, worker.origin(Knob::Fraction).name);
    let risks = if need == Need::Survival { &ACCEPTED_RISKS[..] } else { &ACCEPTED_RISKS[..1] };
    let mut choices: Vec<f64> = Vec::new();
    for accepted in risks {
        let own = range(pool, *accepted);
        if own.is_empty() {
            continue;
        }
        // No fraction helps a reader that has no range, so it does not bind the others.
        let others = readers.iter().map(|reader| range(*reader, *accepted)).filter(|it| !it.is_empty());
        let shared = others.fold(own, Range::shared_with);
        choices.push(if shared.is_empty() {
            own.choice(&[pool])
        } else {
            shared.choice(&[&[pool], &readers[..]].concat())
        });
    }
    choices.dedup();
    choices.retain(|choice| *choice != now && (need != Need::Speed || *choice > now));
    let proposal = |choice: f64| {
        Proposal::new(need, reason.clone(), vec![pool.edit(Knob::Fraction, format!("{choice:.2}"))])
    };
    choices.into_iter().map(proposal).collect()
}
