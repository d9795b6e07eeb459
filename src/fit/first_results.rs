//! Fits a few results for one command: three physical figures of each stack, then a process on what is left.

use indexmap::IndexMap;
use rayon::prelude::*;
use statrs::statistics::{Data, Median};

use super::Priors;
use super::priors::FirstResults;
use crate::catalog::{Catalog, Lengths, Posterior, Run, StackRuns};
use crate::cost::forecast::Forecast;
use crate::cost::system::System;
use crate::cost::{Assessment, Oracle, Z90, acceptance, correction};
use crate::deployment::Deployment;
use crate::error::{Error, Result};
use crate::results::{Described, Row};
use crate::study::{Studied, described, join};
use crate::units::Bytes;

/// The process takes cubic time, so only a stack's latest runs count.
const MOST_RUNS: usize = 400;
/// The physical figures are few, and each trial forecasts every run that they are fitted on.
const MOST_FITTED: usize = 16;
/// The log of the factor on a step's speed, or on a prefix's size, stays within this.
const FURTHEST: f64 = 1.5;

/// What became of the rows.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Those fitted as one of the target's recipes.
    pub joined: usize,
    /// Those fitted as a well-tuned recipe of their layout.
    pub flagless: usize,
    /// The id of each other row, and why it is not used.
    pub unused: Vec<(String, Error)>,
}

struct Sample<'a> {
    row: &'a Row,
    point: &'a Described,
    system: System,
    run: Run,
}

/// Rows are joined to `sweep`, whose studies have seen no results. Only deployments that are `wanted` count.
pub fn learn(
    rows: &[Row],
    sweep: &[Studied],
    wanted: &(dyn Fn(&Deployment) -> bool + Sync),
    catalog: &Catalog,
) -> Result<(Vec<StackRuns>, Tally)> {
    let priors = Priors::builtin()?.first_results;
    let read: Vec<_> = rows.par_iter().map(|row| Sample::new(row, sweep, wanted, catalog, &priors)).collect();
    let (mut tally, mut samples) = (Tally::default(), Vec::new());
    for (row, sample) in rows.iter().zip(read) {
        match sample {
            Ok(sample) => samples.push(sample),
            Err(reason) => tally.unused.push((row.id.clone(), reason.or_at(&row.at))),
        }
    }
    samples.sort_by_key(|sample| sample.point.date.map(|day| day.0));
    let mut stacks: IndexMap<String, Vec<Sample>> = IndexMap::new();
    for sample in samples.into_iter().rev() {
        let later = stacks.entry(correction::stack(&sample.system.deployment)).or_default();
        let mut leave =
            |cause: String| tally.unused.push((sample.row.id.clone(), Error::at(&sample.row.at, cause)));
        if later.iter().any(|other| other.launch() == sample.launch()) {
            leave("a later row is of the same point".into());
        } else if later.len() == MOST_RUNS {
            leave(format!("only the latest {MOST_RUNS} rows of a stack are used"));
        } else {
            later.push(sample);
        }
    }
    (tally.joined, tally.flagless) = stacks.values().flatten().fold((0, 0), |(joined, flagless), sample| {
        if sample.system.deployment.assumed_flags { (joined, flagless + 1) } else { (joined + 1, flagless) }
    });
    let fitted = stacks.into_iter().map(|(stack, samples)| fit(stack, &samples, catalog, &priors));
    Ok((fitted.collect(), tally))
}

impl<'a> Sample<'a> {
    fn new(
        row: &'a Row,
        sweep: &[Studied],
        wanted: &(dyn Fn(&Deployment) -> bool + Sync),
        catalog: &Catalog,
        priors: &FirstResults,
    ) -> Result<Self> {
        let (point, measured) = (row.point.as_ref().map_err(Error::clone)?, row.measured);
        let tput_per_gpu = measured.tput_per_gpu.filter(|tput| *tput > 0.0);
        let tput_per_gpu = tput_per_gpu.ok_or_else(|| Error::new("it has no throughput"))?;
        let oracle = Oracle::new(catalog);
        let system = match join::points(point, sweep, catalog)[..] {
            [] => oracle.size(described::deploy(point, catalog)?),
            [own] => own.assessment.system.clone(),
            _ => return Err(Error::new("several points have its layout and load; give `config` and `arm`")),
        };
        if !wanted(&system.deployment) {
            return Err(Error::new("it is of another model, precision, GPU, engine or workload"));
        }
        let run = Run {
            arm: correction::arm(&system),
            conc: point.conc,
            settings: correction::settings(&system),
            tput_per_gpu,
            tpot: measured.tpot,
            tpot_p90: measured.tpot_p90,
            ttft: measured.ttft,
            gpu_hit: measured.gpu_hit,
            interval: (Z90 * priors.kernel.repeat).exp(),
            unaided: assess(oracle, &system).and_then(|it| Some(it.forecast?.tput_per_gpu)),
        };
        Ok(Self { row, point, system, run })
    }

    fn launch(&self) -> (u32, &str, &str) {
        (self.run.conc, &self.run.arm, &self.run.settings)
    }

    /// Its draft length and acceptance, unless its recipe pins that or the row only repeats the golden value.
    fn accepted(&self) -> Option<(u32, f64)> {
        let deployment = &self.system.deployment;
        let draft = deployment.workers.get(deployment.decoder()?)?.draft.as_ref()?;
        let is_real = draft.pinned.is_none() || deployment.assumed_flags;
        let golden = draft.golden.as_ref().filter(|_| deployment.serves_sessions());
        let golden = golden.and_then(|curve| curve.thinking_on.get(&draft.len));
        let is_news =
            |length: &f64| is_real && golden.is_none_or(|golden| !acceptance::same(*golden, *length));
        Some((draft.len, self.point.accept_len.filter(is_news)?))
    }

    /// The sum of the squared misses in its hit rates.
    fn hit_misfit(&self, forecast: &Forecast) -> f64 {
        let (measured, hit) = (self.row.measured, 1.0 - forecast.request.new / forecast.request.input);
        let misses =
            [measured.gpu_hit.map(|it| it - forecast.cached_on_gpu), measured.hit.map(|it| it - hit)];
        misses.into_iter().flatten().map(|miss| miss * miss).sum()
    }
}

/// `None` for a launch that is judged to have no pool.
fn assess(oracle: Oracle, system: &System) -> Option<Assessment> {
    system
        .sized
        .iter()
        .all(|sized| sized.ledger.kv > Bytes::ZERO)
        .then(|| oracle.assess_sized(system.clone()))
}

fn assess_with(known: &StackRuns, sample: &Sample, catalog: &Catalog) -> Option<Assessment> {
    assess(Oracle { runs: std::slice::from_ref(known), ..Oracle::new(catalog) }, &sample.system)
}

fn fit(stack: String, samples: &[Sample], catalog: &Catalog, priors: &FirstResults) -> StackRuns {
    let mut known = StackRuns {
        stack,
        speed: 1.0,
        prefix_size: 1.0,
        accepted: accepted(samples),
        misses: [None, None, None],
        runs: Vec::new(),
    };
    let few: Vec<&Sample> = samples.iter().step_by(samples.len().div_ceil(MOST_FITTED).max(1)).collect();
    known.prefix_size = prefix_size(&known, &few, catalog, priors);
    // Think time and queues make the effect of speed less than linear, so its miss is taken out twice.
    for _ in 0..2 {
        known.speed = (known.speed.ln() + speed_miss(&known, &few, catalog)).clamp(-FURTHEST, FURTHEST).exp();
    }
    let left = |sample: &Sample| {
        let assessment = assess_with(&known, sample, catalog)?;
        let misses = correction::misses(&sample.run, assessment.forecast.as_ref()?);
        Some((correction::place(&sample.system, assessment.interval)?, misses))
    };
    let left: Vec<_> = samples.par_iter().filter_map(left).collect();
    let misses = std::array::from_fn(|figure| {
        let measured = left.iter().filter_map(|(place, misses)| Some((place.clone(), misses[figure]?)));
        Posterior::new(priors.kernel, measured.collect())
    });
    StackRuns { misses, runs: samples.iter().map(|sample| sample.run.clone()).collect(), ..known }
}

/// The median at each draft length.
fn accepted(samples: &[Sample]) -> Lengths {
    let mut all: IndexMap<u32, Vec<f64>> = IndexMap::new();
    for (len, accepted) in samples.iter().filter_map(Sample::accepted) {
        all.entry(len).or_default().push(accepted);
    }
    all.into_iter().map(|(len, values)| (len, Data::new(values).median())).collect()
}

/// The likeliest factor, given the hit rates. Away from the cliff they are flat in it, so it is scanned.
fn prefix_size(known: &StackRuns, samples: &[&Sample], catalog: &Catalog, priors: &FirstResults) -> f64 {
    let has_hits = |sample: &&&Sample| {
        let traits = sample.system.deployment.traits();
        traits.agentic && !traits.disaggregated && sample.run.gpu_hit.or(sample.row.measured.hit).is_some()
    };
    let misfit = |step: i32| {
        let log = FURTHEST * f64::from(step) / 20.0;
        let trial = StackRuns { prefix_size: log.exp(), ..known.clone() };
        let each = samples
            .iter()
            .filter(has_hits)
            .filter_map(|sample| Some(sample.hit_misfit(&assess_with(&trial, sample, catalog)?.forecast?)));
        (log.exp(), each.sum::<f64>() / priors.hit_rate.powi(2) + (log / priors.prefix_size).powi(2))
    };
    (-20..21).into_par_iter().map(misfit).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1.0, |(factor, _)| factor)
}

/// The median log by which the runs were faster than forecast: by TPOT, else by throughput.
fn speed_miss(known: &StackRuns, samples: &[&Sample], catalog: &Catalog) -> f64 {
    let faster = |sample: &&Sample| {
        let [tput, tpot, _] =
            correction::misses(&sample.run, &assess_with(known, sample, catalog)?.forecast?);
        tpot.map(|log| -log).or(tput)
    };
    let logs: Vec<f64> = samples.iter().filter_map(faster).collect();
    if logs.is_empty() { 0.0 } else { Data::new(logs).median() }
}
