//! The factors that make the memory ledger of a launch repeat its start-up log.

use std::ops::RangeInclusive;

use crate::catalog::{Catalog, MemoryFactors};
use crate::cost::gpu_memory::Ledger;
use crate::deployment::{BudgetRule, Deployment, Worker};
use crate::error::{Error, Result};
use crate::recipe::{self, Options, Point, Status};
use crate::results::{Logged, StartupLog};
use crate::units::{Bytes, MIB};

/// Logs round to a hundredth of a GiB.
const RESOLUTION: f64 = 10.0 * MIB.0;

/// What the user states about the logged launch.
pub struct Stated<'a> {
    pub gpu: &'a str,
    /// Empty for the arguments that the log prints.
    pub command: &'a [String],
    pub options: Options,
}

pub struct Correction {
    pub log: StartupLog,
    pub deployment: Deployment,
    pub key: String,
    pub factors: MemoryFactors,
    pub before: Ledger,
    pub after: Ledger,
    /// How the logged job failed, where the factors take no account of it.
    pub failure: Option<String>,
}

impl Correction {
    /// A term that the log does not give keeps the catalog's factor.
    pub fn new(log: StartupLog, stated: &Stated, catalog: &Catalog) -> Result<Self> {
        let deployment = deploy(&log, stated, catalog)?;
        Self::of(log, deployment, 0, catalog)
    }

    /// For the log of one pool of a deployment.
    pub fn of(log: StartupLog, deployment: Deployment, pool: usize, catalog: &Catalog) -> Result<Self> {
        let worker = deployment.workers.get(pool).ok_or_else(|| Error::new("the launch starts no worker"))?;
        let key = MemoryFactors::key(deployment.traits());
        let ledger = |factors| ledger_with(factors, &deployment, worker, catalog);
        let known = catalog.memory.correction(deployment.traits()).unwrap_or_default();
        let factors = fit(&log, worker, known, &ledger)?;
        let (before, after) = (ledger(known), ledger(factors));
        Ok(Self { log, deployment, key, factors, before, after, failure: None })
    }
}

/// The ledger with these factors in place of the catalog's.
pub fn ledger_with(
    factors: MemoryFactors,
    deployment: &Deployment,
    worker: &Worker,
    catalog: &Catalog,
) -> Ledger {
    let mut constants = catalog.memory.clone();
    constants.corrections.insert(MemoryFactors::key(deployment.traits()), factors);
    Ledger::new(deployment, worker, &constants)
}

fn deploy(log: &StartupLog, stated: &Stated, catalog: &Catalog) -> Result<Deployment> {
    let point = match (stated.command, &log.arguments) {
        ([], Some(arguments)) => recipe::from_launch(arguments.launch()?),
        ([], None) => {
            return Err(Error::at(
                &log.at,
                "the log does not print its arguments; give the launch after `--`",
            ));
        }
        (words, _) => recipe::from_command_line(words)?,
    };
    if matches!(&point.status, Status::Resolved(pools) if pools.iter().any(|pool| pool.launch.engine != log.engine))
    {
        return Err(Error::at(
            &log.at,
            format!("this log is {}'s, and the launch is not", log.engine.title()),
        ));
    }
    let engine_version = stated.options.engine_version.or(log.version.map(Into::into));
    let mut deployment = Point { gpu: Some(stated.gpu.into()), ..point }
        .deploy(catalog, &Options { engine_version, ..stated.options.clone() })
        .map_err(|error| error.or_at(&log.at))?;
    if stated.command.is_empty() {
        // A printed fraction is the one that the engine has already scaled.
        deployment.workers.iter_mut().for_each(|worker| worker.budget.scale = 1.0);
    }
    Ok(deployment)
}

/// The pool comes last, as it is what the other terms leave.
fn fit(
    log: &StartupLog,
    worker: &Worker,
    mut factors: MemoryFactors,
    ledger: &dyn Fn(MemoryFactors) -> Ledger,
) -> Result<MemoryFactors> {
    factors.weights = solve("of weights", &log.weights, MemoryFactors::WEIGHTS, |weights| {
        ledger(MemoryFactors { weights, ..factors }).weights.total() - worker.budget.offloaded_weights
    })?;
    if let Some(logged) = log.graphs.as_ref().filter(|logged| logged.size > Bytes::ZERO) {
        factors.graphs = solve("of graphs", logged, MemoryFactors::GRAPHS, |graphs| {
            ledger(MemoryFactors { graphs, ..factors }).graphs
        })?;
    }
    // A pool of a fixed size has no spread, and says nothing of the other terms.
    let pool = log.pool.as_ref().filter(|_| ledger(factors).kv_spread > Bytes::ZERO);
    let with_context = |context| ledger(MemoryFactors { context, ..factors });
    let range = MemoryFactors::OVERHEAD;
    match (pool, &log.free_at_start) {
        (Some(pool), _) if worker.budget.rule == BudgetRule::Static => {
            factors.context = solve("of KV pool", pool, range, |context| with_context(context).kv)?;
        }
        (Some(pool), _) => {
            factors.profiled = solve("of KV pool", pool, range, |profiled| {
                ledger(MemoryFactors { profiled, ..factors }).kv
            })?;
        }
        (None, Some(free)) => {
            factors.context = solve("free before the weights", free, range, |context| {
                let Ledger { total, context, .. } = with_context(context);
                total - context
            })?;
        }
        (None, None) => {}
    }
    Ok(factors)
}

/// The factor at which a monotonic term has its logged size, by bisection, to five decimals.
fn solve(
    what: &str,
    logged: &Logged,
    range: RangeInclusive<f64>,
    size: impl Fn(f64) -> Bytes,
) -> Result<f64> {
    let (mut low, mut high) = range.into_inner();
    let rises = size(high) > size(low);
    for _ in 0..40 {
        let middle = low.midpoint(high);
        if (size(middle) < logged.size) == rises { low = middle } else { high = middle }
    }
    if (size(low) - logged.size).0.abs() > RESOLUTION {
        let cause = format!(
            "the log has {:.2} GiB {what} where this launch should have about {:.2}; \
             check that the model, GPU, flags and engine version are the log's",
            logged.size.gib(),
            size(1.0).gib()
        );
        return Err(Error::at(&logged.at, cause));
    }
    Ok((low * 1e5).round() / 1e5)
}
