//! `plan`: a new sweep, or the review or port of an existing one.

use std::path::PathBuf;

use super::results::{Results, note_unused};
use super::{Outcome, options_of};
use crate::api::{PlanFiles, PlanOptions, Sweepcast, Target};
use crate::error::{Error, Result};
use crate::report::{patch, plan, results, review, submission, to_json};

/// The options of a new plan that an existing sweep takes too.
const FOR_BOTH: [&str; 4] = ["host_memory", "engine_version", "points", "gpu_hours"];

#[derive(clap::Args)]
#[command(mut_arg("model", |arg| arg.required_unless_present_any(["path", "like"])))]
#[command(mut_arg("gpu", |arg| arg.required_unless_present_any(["path", "like"])))]
pub struct Args {
    #[command(flatten)]
    files: PlanFiles,
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: Format,
    /// Explain the columns and each choice, and list every risk and every layout that lost
    #[arg(long, conflicts_with = "cluster")]
    why: bool,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    options: PlanOptions,
    #[command(flatten, next_help_heading = "An existing sweep")]
    existing: Existing,
}

#[derive(clap::Args)]
struct Existing {
    /// An InferenceX checkout or a master config, to improve or port one of its sweeps
    #[arg(requires = "config", conflicts_with_all = for_new_sweeps())]
    path: Option<PathBuf>,
    /// The key of the sweep's entry in the master config
    #[arg(long, value_name = "KEY", requires = "path", conflicts_with = "model")]
    config: Option<String>,
    /// Read this git revision instead of the files on disk
    #[arg(long, requires = "path", conflicts_with = "model")]
    rev: Option<String>,
    /// A checkout of srt-slurm, for the recipes that live there
    #[arg(long, value_name = "DIR", requires = "path", conflicts_with = "model")]
    srt_slurm: Option<PathBuf>,
    /// Copy the sweep to this cluster, such as gb200-nv, and print the diff
    #[arg(long, value_name = "NAME", requires = "path", conflicts_with = "model")]
    cluster: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Commands,
}

fn for_new_sweeps() -> impl Iterator<Item = clap::Id> {
    let ids = options_of::<PlanOptions>().into_iter().map(|arg| arg.get_id().clone());
    ids.filter(|id| !FOR_BOTH.contains(&id.as_str())).chain(["plots".into()])
}

impl Args {
    /// The existing sweep, if one is named.
    pub fn target(&self) -> Target {
        let Self { existing, options, .. } = self;
        Target {
            path: existing.path.clone(),
            config: existing.config.clone(),
            rev: existing.rev.clone(),
            srt_slurm: existing.srt_slurm.clone(),
            engine_version: options.engine_version.clone(),
            host_memory: options.host_memory.clone(),
            ..Target::default()
        }
    }
}

pub fn run(args: &Args, sweepcast: &Sweepcast) -> Result<Outcome> {
    let sweepcast = &args.results.add_to(sweepcast)?;
    if args.existing.path.is_some() {
        return existing(args, sweepcast);
    }
    let plans = sweepcast.write_plan(&args.options, &args.files)?;
    if matches!(args.format, Format::Csv | Format::Commands) {
        note_unused(plans.results.as_ref());
    }
    let text = match args.format {
        Format::Text => {
            let added = plans.submission.as_ref().map(|it| format!("\n{}", submission::text(it)));
            plan::text(&plans, args.why) + &results::text(plans.results.as_ref()) + &added.unwrap_or_default()
        }
        Format::Json => to_json(&plans)?,
        Format::Csv => plan::flat_table(&plans).csv()?,
        Format::Commands => plan::commands(&plans)?,
    };
    let refused = plans.submission.as_ref().is_some_and(|it| !it.can_run());
    Ok(Outcome::done(text).failing(plans.points.is_empty() || refused))
}

fn existing(args: &Args, sweepcast: &Sweepcast) -> Result<Outcome> {
    let format = match args.format {
        Format::Text => super::Format::Text,
        Format::Json => super::Format::Json,
        Format::Csv => return Err(Error::new("an existing sweep is reported as text or json")),
        Format::Commands => return Err(Error::new("--format commands is for a new plan, not for a PATH")),
    };
    let (points, gpu_hours) = (args.options.points, args.options.gpu_hours);
    if !args.results.are_given() && (points.is_some() || gpu_hours.is_some()) {
        return Err(Error::new(
            "`--points` and `--gpu-hours` cannot be used with a PATH, except with `--results`",
        ));
    }
    if args.results.are_given() && args.existing.cluster.is_some() {
        return Err(Error::new("a port takes no `--results`"));
    }
    let Some(cluster) = &args.existing.cluster else {
        let PlanFiles { out, into, image, .. } = &args.files;
        let given = [("out", out.is_some()), ("into", into.is_some()), ("image", image.is_some())];
        if let Some((option, _)) = given.iter().find(|(_, is_given)| *is_given) {
            return Err(Error::new(format!("`--{option}` writes a port; name its `--cluster`")));
        }
        let reviewed = if args.results.are_given() {
            sweepcast.plan_next(&args.target(), points, gpu_hours)?
        } else {
            sweepcast.review(&args.target())?
        };
        return Ok(format
            .show(&reviewed, |it| review::text(it, args.why))?
            .failing(reviewed.points.is_empty()));
    };
    let port = sweepcast.write_port(&args.target(), cluster, &args.files)?;
    Ok(format.show(&port, patch::text)?.failing(!port.can_run()))
}
