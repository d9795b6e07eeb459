//! What to read: a path, or a launch command.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::options::{invalid, lengths, parse, parsed, within};
use super::project::{model_of, with_typed_drafts};
use super::{Sweepcast, selection};
use crate::catalog::{Catalog, Vendor};
use crate::check::{Levels, Silencing};
use crate::deployment::Scenario;
use crate::document::{Points, ResultsUsed};
use crate::engine::WhatIf;
use crate::error::{Error, Result};
use crate::recipe::{self, LONGEST_PROMPT, MOST_CLIENTS, Options, Point, Reading};
use crate::study::{Studied, Study};

/// Files or a launch to read, and what to assume of them. Each field is the option of that name.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct Target {
    /// An InferenceX checkout, a master config, an srt-slurm recipe, a shell script, or Compose and Kubernetes files (`-` reads standard input). By default, the current folder
    #[cfg_attr(feature = "cli", arg(conflicts_with = "command"))]
    pub path: Option<PathBuf>,
    /// Only the master config's entries with this key; `*` and `?` are wildcards, and commas part several keys
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY", conflicts_with = "command"))]
    pub config: Option<String>,
    /// Read this git revision instead of the files on disk
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "command"))]
    pub rev: Option<String>,
    /// A checkout of srt-slurm, for the recipes that live there
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR", conflicts_with = "command"))]
    pub srt_slurm: Option<PathBuf>,
    /// A variable for a shell script or a manifest. CONC, ISL and OSL also set a script's load
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=VALUE", conflicts_with = "command"))]
    pub env: Vec<String>,
    /// The model, where the launch gives only a path
    #[cfg_attr(feature = "cli", arg(long))]
    pub model: Option<String>,
    /// The GPU to run on; see `list gpus`
    #[cfg_attr(feature = "cli", arg(long))]
    pub gpu: Option<String>,
    /// The engine's version, such as 0.27. By default the image's, else the newest known
    #[cfg_attr(feature = "cli", arg(long, value_name = "VERSION"))]
    pub engine_version: Option<String>,
    /// The engine version of images whose name holds IMAGE, such as nightly-3696c77=0.28
    #[cfg_attr(feature = "cli", arg(long, value_name = "IMAGE=VERSION"))]
    pub pin: Vec<String>,
    /// Change a flag, a dotted key or a variable, and show before and after. No value removes it
    #[cfg_attr(feature = "cli", arg(long, value_name = "[ROLE.]FLAG=VALUE", allow_hyphen_values = true))]
    pub set: Vec<String>,
    /// Memory of one node, such as 840GiB. By default, the cluster's
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE"))]
    pub host_memory: Option<String>,
    /// Open requests, or live sessions when agentic. In a sweep, it selects the points that have it
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub conc: Option<u32>,
    /// Input tokens of each request
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", requires = "osl"))]
    pub isl: Option<u32>,
    /// Output tokens of each request
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", requires = "isl"))]
    pub osl: Option<u32>,
    /// `agentic` replays sessions instead of requests of one length
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["isl", "osl"]))]
    pub workload: Option<String>,
    /// A launch instead of a path: any `VAR=value`, then `vllm serve MODEL FLAGS...`
    #[cfg_attr(feature = "cli", arg(last = true, requires = "gpu"))]
    pub command: Vec<String>,
}

impl Target {
    /// A checkout, a master config, a recipe, a script, or Compose and Kubernetes files.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    /// A launch on a GPU, word by word. Configuration files that it names are read from this machine.
    pub fn command(gpu: impl Into<String>, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            gpu: Some(gpu.into()),
            command: words.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    pub(super) fn files(&self) -> Result<recipe::Target> {
        let variable = |text: &String| match text.split_once('=') {
            Some((name, value)) if !name.is_empty() => Ok((name.into(), value.into())),
            _ => Err(invalid("env", text, "expected NAME=VALUE")),
        };
        Ok(recipe::Target {
            path: self.path.clone().unwrap_or_default(),
            config: self.config.clone(),
            rev: self.rev.clone(),
            srt_slurm: self.srt_slurm.clone(),
            env: self.env.iter().map(variable).collect::<Result<_>>()?,
            replaced: Vec::new(),
        })
    }

    fn options(&self) -> Result<Options> {
        let pin = |text: &String| {
            let (image, version) =
                text.rsplit_once('=').ok_or_else(|| invalid("pin", text, "expected IMAGE=VERSION"))?;
            Ok((image.into(), parse("pin", version)?))
        };
        Ok(Options {
            engine_version: parsed("engine-version", self.engine_version.as_ref())?,
            pins: self.pin.iter().map(pin).collect::<Result<_>>()?,
            host_memory: parsed("host-memory", self.host_memory.as_ref())?,
        })
    }

    fn check_load(&self) -> Result<()> {
        within("conc", self.conc, 1..=MOST_CLIENTS)?;
        lengths(self.isl, self.osl, self.workload.as_deref(), LONGEST_PROMPT)?;
        match &self.workload {
            Some(name) if name != "agentic" => Err(invalid("workload", name, "expected `agentic`")),
            _ => Ok(()),
        }
    }
}

/// A target whose options are sound, with the catalog that knows its model.
pub(super) struct Reader<'a> {
    pub target: &'a Target,
    pub catalog: Cow<'a, Catalog>,
    pub files: recipe::Target,
    pub options: Options,
    pub results: Option<ResultsUsed>,
    levels: &'a Levels,
    changes: Vec<WhatIf>,
}

/// Each point with its answer, in order.
pub(super) type Answered<T> = Vec<(Point, Result<T>)>;

/// The answers, and with `--set` also those before it.
pub(super) struct Compared<T> {
    pub after: Answered<T>,
    pub before: Option<Answered<T>>,
}

impl Sweepcast {
    /// What `points` prints: the launches of every point.
    pub fn points(&self, target: &Target) -> Result<Points> {
        let reader = self.reader(target)?;
        Ok(Points::new(&reader.changed(reader.as_written()?.points)?))
    }

    pub(super) fn reader<'a>(&'a self, target: &'a Target) -> Result<Reader<'a>> {
        target.check_load()?;
        let reader = Reader {
            results: None,
            target,
            levels: &self.levels,
            files: target.files()?,
            options: target.options()?,
            changes: target.set.iter().map(|text| parse("set", text)).collect::<Result<_>>()?,
            catalog: with_typed_drafts(
                self.catalog_with(target.model.clone().or_else(|| model_of(&target.command)).as_deref())?,
                &target.command,
            ),
        };
        self.inform(reader)
    }
}

impl Reader<'_> {
    /// The points that `--conc` selects, before `--set`.
    pub fn as_written(&self) -> Result<Reading> {
        let mut reading = self.at_every_load()?;
        if let Some(conc) = self.target.conc {
            reading.points = selection::at_or_nearest(reading.points, conc);
        }
        Ok(reading)
    }

    /// The same for an edit or a comparison of files, which needs a point of that very concurrency.
    pub fn as_listed(&self) -> Result<Reading> {
        let reading = self.at_every_load()?;
        self.target.conc.iter().try_for_each(|conc| selection::require(&reading.points, *conc))?;
        Ok(self.selected(reading))
    }

    pub fn selects(&self, point: &Point) -> bool {
        self.target.conc.is_none_or(|conc| point.id.conc == Some(conc))
    }

    pub fn selected(&self, mut reading: Reading) -> Reading {
        reading.points.retain(|point| self.selects(point));
        reading
    }

    /// The target's points, whether or not `--conc` selects them.
    pub fn at_every_load(&self) -> Result<Reading> {
        let Target { command, conc, isl, workload, path, .. } = self.target;
        if command.is_empty() {
            return self.loaded(recipe::read(&self.files, &self.catalog)?);
        }
        if path.is_some() {
            return Err(Error::new("a target is a path or a launch, not both"));
        }
        if conc.is_none() && (isl.is_some() || workload.is_some()) {
            return Err(Error::new("a workload needs a concurrency; give `--conc`"));
        }
        self.loaded(Reading::new(vec![recipe::from_command_line(command)?], Path::new(".")))
    }

    /// Gives points the model, GPU and load that the options state. A sweep keeps its own concurrencies.
    pub fn loaded(&self, mut reading: Reading) -> Result<Reading> {
        let target = self.target;
        let gpu = target.gpu.as_ref().map(|name| self.catalog.gpu(name)).transpose()?;
        if let Some(model) = &target.model {
            self.catalog.weights(model, None, gpu.map_or(Vendor::Nvidia, |gpu| gpu.vendor))?;
        }
        if let Some(conc) = target.conc {
            selection::load_lone(&mut reading.points, conc);
        }
        for point in &mut reading.points {
            point.model = target.model.clone().or(point.model.take());
            if let Some(gpu) = gpu {
                point.gpu = Some(gpu.name.clone());
                point.cluster.take_if(|cluster| cluster.gpu != gpu.name);
            }
            let id = &mut point.id;
            if target.workload.is_some() {
                (id.scenario, id.isl, id.osl) = (Some(Scenario::Agentic), None, None);
            } else if target.isl.is_some() {
                (id.scenario, id.isl, id.osl) = (Some(Scenario::Fixed), target.isl, target.osl);
            }
        }
        Ok(reading)
    }

    pub fn silencing(&self) -> Silencing {
        let Target { conc, isl, workload, config, set, .. } = self.target;
        let other_load = conc.is_some() || isl.is_some() || workload.is_some();
        Silencing { levels: self.levels.clone(), partial: config.is_some() || !set.is_empty() || other_load }
    }

    pub fn study(&self, point: &Point) -> Result<Study<'_>> {
        Study::of(point, &self.catalog, &self.options)
    }

    /// The points as `--set` leaves them, each assessed once.
    pub fn studies(&self, written: Vec<Point>) -> Result<Vec<Studied<'_>>> {
        self.answers(self.changed(written)?, |point| self.study(point))
    }

    pub fn compare<T: Send>(
        &self,
        written: Vec<Point>,
        work: impl Fn(&Point) -> Result<T> + Sync,
    ) -> Result<Compared<T>> {
        let before = (!self.changes.is_empty()).then(|| each(written.clone(), &work));
        Ok(Compared { after: self.answers(self.changed(written)?, work)?, before })
    }

    /// Files may hold points that have no answer, but a typed launch must have one.
    fn answers<T: Send>(
        &self,
        points: Vec<Point>,
        work: impl Fn(&Point) -> Result<T> + Sync,
    ) -> Result<Answered<T>> {
        let answers = each(points, work);
        match answers.first() {
            Some((_, Err(error))) if !self.target.command.is_empty() => Err(error.clone()),
            _ => Ok(answers),
        }
    }

    /// The points as `--set` leaves them.
    pub fn changed(&self, mut points: Vec<Point>) -> Result<Vec<Point>> {
        if self.changes.is_empty() {
            return Ok(points);
        }
        let mut applied = false;
        for point in &mut points {
            applied |= point.change(&self.changes, &self.catalog)?;
        }
        if applied {
            Ok(points)
        } else {
            Err(Error::new("no resolved worker has the role that `--set` names"))
        }
    }
}

fn each<T: Send>(points: Vec<Point>, work: impl Fn(&Point) -> Result<T> + Sync) -> Answered<T> {
    let answers: Vec<Result<T>> = points.par_iter().map(&work).collect();
    points.into_iter().zip(answers).collect()
}
