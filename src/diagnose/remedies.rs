//! The advisers' edits for a failure, cheapest first, and the other points that it would meet.

use super::verdict::is_refusal;
use crate::advise::fraction::SAFE_RISK;
use crate::advise::{
    ADVISERS, Adviser, Need, Proposal, Suggestion, Sweep, batch_limit, context_limit, fraction, host_pool,
    rescue,
};
use crate::check::Advice;
use crate::cost::gpu_memory::LIKELY_RISK;
use crate::engine::{Fault, LineEdit, Phase};
use crate::results::{Failure, JobLog};
use crate::study::start::Cause;
use crate::study::start::gpu::holds_longest_request;
use crate::study::{PoolStudy, Studied, Study};
use crate::units::{Bytes, GIB};

pub struct Remedy {
    pub edits: Vec<LineEdit>,
    /// The share by which throughput grows. `None` without a load, or if the launch did not start.
    pub tput_change: Option<f64>,
    pub headroom: Bytes,
    pub risk: f64,
    /// What it would break at another point.
    pub caveat: Option<String>,
}

/// Without a failure, what is left to gain.
pub fn remedies<'a>(log: &JobLog, pool: PoolStudy<'a>, points: &'a [Studied<'a>]) -> Vec<Remedy> {
    let (failure, advice) = (log.failure.as_ref(), Advice::new(points));
    let advised = advisers(failure).iter().filter_map(|adviser| advice.suggest(pool, *adviser));
    let logged = failure.map(|failure| from_the_line(failure, pool)).unwrap_or_default();
    let suggestions = Sweep::new(points).suggest(pool, logged, &|_, _| None).into_iter().chain(advised);
    let mut found: Vec<Remedy> = Vec::new();
    for remedy in suggestions.filter_map(|suggestion| weigh(log, pool, suggestion)) {
        if !found.iter().any(|other| other.edits == remedy.edits) {
            found.push(remedy);
        }
    }
    // Costs within a percent are equal, and the advisers' own order then holds.
    let cost = |remedy: &Remedy| (-100.0 * remedy.tput_change.unwrap_or(0.0)).round() as i64;
    let cost = |remedy: &Remedy| if failure.is_some() { cost(remedy).max(0) } else { cost(remedy) };
    found.sort_by_key(|remedy| (remedy.caveat.is_some(), remedy.risk > SAFE_RISK, cost(remedy)));
    found
}

fn advisers(failure: Option<&Failure>) -> &'static [Adviser] {
    let Some(failure) = failure else { return &ADVISERS };
    match (failure.fault, failure.phase) {
        (Fault::GpuMemory, Phase::Start) => &[rescue::more_gpus],
        (Fault::GpuMemory, Phase::Profile) => &[rescue::shorter_steps],
        (Fault::GpuMemory, _) => &[
            fraction::propose,
            rescue::smaller_pinned_pool,
            batch_limit::propose,
            rescue::shorter_steps,
            rescue::smaller_batches,
            rescue::lower_fraction,
        ],
        (Fault::Pool, _) => &[fraction::propose, rescue::highest_fraction, context_limit::propose],
        (Fault::StateBlocks, _) => &[batch_limit::propose],
        (Fault::HostMemory | Fault::Killed | Fault::Vanished, _) => &[rescue::smaller_host_pool],
        (Fault::Thrash, _) => &[rescue::highest_fraction, host_pool::propose],
        _ => &[],
    }
}

/// What the engine's own message, or its known refusals, ask for.
fn from_the_line(failure: &Failure, pool: PoolStudy) -> Vec<Proposal> {
    match (failure.fault, failure.figure) {
        (Fault::Budget, Some(free)) => rescue::budget_within(pool, GIB * free),
        (Fault::StateBlocks, Some(blocks)) => rescue::batch_within(pool, blocks),
        _ if is_refusal(failure) => {
            let own = pool.study.start.obstacles.iter().filter(|obstacle| obstacle.pool == pool.index);
            let edits = own.filter_map(|obstacle| obstacle.remedy.as_ref()).flat_map(|(_, edits)| edits);
            let edits = edits.map(|it| LineEdit::new(pool.launch, pool.worker.role, &it.setting, &it.value));
            vec![Proposal { edits: edits.collect(), need: Need::Survival, reason: String::new() }]
        }
        _ => Vec::new(),
    }
}

/// `None` for a suggestion after which the job would end as it did, or that gains a healthy one nothing.
fn weigh(log: &JobLog, pool: PoolStudy, suggestion: Suggestion) -> Option<Remedy> {
    let edited = pool.study.edited(&suggestion.edits).ok()??;
    let after = edited.pool(pool.index)?;
    let ledger = &after.sized.ledger;
    let fault = log.failure.as_ref().map(|failure| failure.fault);
    let helps = match fault {
        None => suggestion.withheld.is_none(),
        Some(Fault::GpuMemory) => ledger.kv > Bytes::ZERO && ledger.risk() < LIKELY_RISK,
        Some(Fault::Pool) => {
            let is_roomier = ledger.kv > pool.sized.ledger.kv || after.worker.max_len < pool.worker.max_len;
            // The ledger may have been too far from the log to be corrected, so the logged pool is the base.
            let logged = log.startup.as_ref().and_then(|startup| startup.pool.as_ref());
            let grown = logged.map(|logged| logged.size + ledger.kv - pool.sized.ledger.kv);
            let holds = grown.is_none_or(|grown| holds_longest_request(grown, after.worker, ledger));
            is_roomier && holds && !lacks_gpu_memory(after) && !lacks_pool(after)
        }
        Some(Fault::Budget) => !lacks_pool(after),
        Some(_) => true,
    };
    let is_cramped = fault == Some(Fault::GpuMemory) && lacks_pool(after);
    let doubt = is_cramped.then(|| "the KV pool may then be too small".into());
    let both = pool.study.expected().zip(edited.expected());
    helps.then(|| Remedy {
        edits: suggestion.edits,
        tput_change: both.map(|(old, new)| new.tput_per_gpu / old.tput_per_gpu - 1.0),
        headroom: ledger.headroom,
        risk: ledger.risk(),
        caveat: doubt.or(suggestion.withheld),
    })
}

fn meets(pool: PoolStudy, causes: &[Cause]) -> bool {
    pool.study.start.obstacles.iter().any(|it| it.pool == pool.index && causes.contains(&it.cause))
}

fn lacks_gpu_memory(pool: PoolStudy) -> bool {
    pool.sized.ledger.risk() >= LIKELY_RISK || meets(pool, &[Cause::Weights, Cause::Budget])
}

fn lacks_pool(pool: PoolStudy) -> bool {
    meets(pool, &[Cause::KvPool, Cause::StatePages])
}

/// Whether another point would end as the job of `failed` did.
pub fn shares_fate(failure: &Failure, failed: PoolStudy, other: &Study) -> bool {
    let is_as_loaded =
        |pool: PoolStudy| pool.worker.role == failed.worker.role && other.conc() >= failed.study.conc();
    let on_host = |pool: PoolStudy| {
        let each: Bytes = pool.worker.host_pools.iter().map(|it| pool.sized.host_pool(it)).sum();
        each * f64::from(pool.sized.host.gpus)
    };
    other.pools().any(|pool| match failure.fault {
        Fault::GpuMemory | Fault::Budget => lacks_gpu_memory(pool),
        Fault::Pool | Fault::StateBlocks => lacks_pool(pool),
        Fault::HostMemory | Fault::Killed | Fault::Vanished => {
            on_host(failed) > Bytes::ZERO && on_host(pool) >= on_host(failed)
        }
        Fault::Thrash => {
            is_as_loaded(pool)
                && pool.worker.layout == failed.worker.layout
                && pool.sized.ledger.kv <= failed.sized.ledger.kv
                && on_host(pool) <= on_host(failed)
        }
        _ => false,
    })
}
