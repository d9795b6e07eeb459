//! `simulate`: runs points step by step, beside what the formulas say.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::options::within;
use super::progress::Progress;
use super::target::Compared;
use super::{Sweepcast, Target};
use crate::cost::{Assessment, Oracle};
use crate::document::{PointId, RowId, Simulated, SimulatedRun, Simulations};
use crate::error::{Error, Result};
use crate::recipe::Point;
use crate::report::plot::Figure;
use crate::report::simulation;
use crate::results::{self, Conversation, Described, Row};
use crate::source::output;
use crate::study::described;
use crate::units::Seconds;
use crate::{sim, source};

const USUAL_RUN: u32 = 3600;
/// A day.
const LONGEST_RUN: u32 = 86_400;
const MOST_RUNS: usize = 50_000;
const MOST_PLOTTED_RUNS: usize = 100;

/// How points are simulated.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct SimulateOptions {
    /// The first seed. One seed always gives the same answer
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = 0))]
    pub seed: u32,
    /// Run each point with this many consecutive seeds. By default, one
    #[cfg_attr(feature = "cli", arg(long, value_name = "COUNT"))]
    pub seeds: Option<u32>,
    /// Simulated time of an agentic run; by default, an hour. A fixed-length run sends ten requests a client
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS"))]
    pub duration: Option<u32>,
    /// Replay these recorded sessions instead of drawn ones. Implies --workload agentic
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE|DIR", conflicts_with_all = ["isl", "osl"]))]
    pub trace: Option<PathBuf>,
    /// Draw each run's batch sizes, KV use and latencies into this folder
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub plots: Option<PathBuf>,
    /// Replace files that exist
    #[cfg_attr(feature = "cli", arg(long, requires = "plots"))]
    pub force: bool,
}

impl Sweepcast {
    /// What `simulate` prints. Fails if the target's only point cannot be run.
    pub fn simulate(&self, target: &Target, options: &SimulateOptions) -> Result<Simulations> {
        let runner = Runner::new(options)?;
        let workload = target.workload.clone().or(options.trace.as_ref().map(|_| "agentic".into()));
        let target = Target { workload, ..target.clone() };
        let reader = self.reader(&target)?;
        let Compared { after, before } =
            reader.compare(reader.as_written()?.points, |point| reader.study(point)?.started())?;
        let runs = runner.count(after.len())? * if before.is_some() { 2 } else { 1 };
        let progress = Progress::new("Simulating", runs, self.shows_progress);
        let answers = runner.points(&after, &progress);
        if let [(_, Err(error))] = answers.as_slice() {
            return Err(error.clone());
        }
        let before = before.map(|before| Simulations::new(runner.points(&before, &progress)).into());
        runner.plotted(Simulations { before, ..Simulations::new(answers) })
    }

    /// What `simulate --table` prints, for a CSV table or a results file.
    pub fn simulate_table(&self, path: impl AsRef<Path>, options: &SimulateOptions) -> Result<Simulations> {
        let (runner, catalog) = (Runner::new(options)?, &self.catalog);
        let rows = results::read_points(&source::read_file(path.as_ref())?, catalog)?;
        let progress = Progress::new("Simulating", runner.count(rows.len())?, self.shows_progress);
        let runs = |row: &Row, subject: &Simulated| {
            let point = row.point.clone()?;
            let point =
                Described { lengths: if runner.traces.is_empty() { point.lengths } else { None }, ..point };
            runner.runs(subject, &Oracle::new(catalog).assess(described::deploy(&point, catalog)?), &progress)
        };
        let answer = |row: &Row| {
            let subject = Simulated::Row(RowId::new(row));
            let runs = runs(row, &subject).map_err(|error| error.or_at(&row.at));
            (subject, runs)
        };
        runner.plotted(Simulations::new(rows.par_iter().map(answer).collect()))
    }
}

struct Runner<'a> {
    options: &'a SimulateOptions,
    seeds: u32,
    traces: Vec<Conversation>,
}

impl<'a> Runner<'a> {
    fn new(options: &'a SimulateOptions) -> Result<Self> {
        within("seeds", options.seeds, 1..=1000)?;
        within("duration", options.duration, 1..=LONGEST_RUN)?;
        let traces = options.trace.as_deref().map(results::read_traces).transpose()?.unwrap_or_default();
        Ok(Self { options, seeds: options.seeds.unwrap_or(1), traces })
    }

    /// The runs for so many points, unless they are too many.
    fn count(&self, points: usize) -> Result<usize> {
        match points.saturating_mul(self.seeds as usize) {
            runs if runs > MOST_RUNS => Err(Error::new(format!(
                "points times seeds make {runs} runs; at most {MOST_RUNS} are simulated"
            ))),
            runs if self.options.plots.is_some() && runs > MOST_PLOTTED_RUNS => Err(Error::new(format!(
                "`--plots` draws at most {MOST_PLOTTED_RUNS} runs, and there are {runs}"
            ))),
            runs => Ok(runs),
        }
    }

    fn points(
        &self,
        points: &[(Point, Result<Assessment>)],
        progress: &Progress,
    ) -> Vec<(Simulated, Result<Vec<SimulatedRun>>)> {
        let answer = |(point, assessed): &(Point, Result<Assessment>)| {
            let subject = Simulated::Point(PointId::new(&point.id));
            let runs = assessed
                .as_ref()
                .map_err(Error::clone)
                .and_then(|assessment| self.runs(&subject, assessment, progress));
            (subject, runs)
        };
        points.par_iter().map(answer).collect()
    }

    fn runs(
        &self,
        subject: &Simulated,
        assessment: &Assessment,
        progress: &Progress,
    ) -> Result<Vec<SimulatedRun>> {
        let duration = Seconds(self.options.duration.unwrap_or(USUAL_RUN).into());
        let run = |offset: u32| {
            let seed = u64::from(self.options.seed) + u64::from(offset);
            let outcome = sim::run(assessment, &sim::Options { seed, duration, traces: &self.traces })?;
            Ok(SimulatedRun::new(subject.clone(), seed, outcome, assessment))
        };
        // Gathered first, so that the error reported is the first seed's and not the fastest thread's.
        let runs: Vec<_> = (0..self.seeds).into_par_iter().map(run).inspect(|_| progress.step()).collect();
        runs.into_iter().collect()
    }

    fn plotted(&self, document: Simulations) -> Result<Simulations> {
        if let Some(dir) = &self.options.plots {
            let files = Figure::files_of(simulation::figures(&document.points).iter())?;
            output::write_all(dir, &files, self.options.force)?;
        }
        Ok(document)
    }
}
