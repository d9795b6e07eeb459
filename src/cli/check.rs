//! `check`: every rule on every point, or on those that a change touches.

use clap::ValueEnum;

use super::Outcome;
use super::project::Project;
use super::target::Target;
use crate::check::{self, Severity, Verdict};
use crate::error::Result;
use crate::report::{change, comment, findings, github, sarif, what_if};
use crate::source::Places;

#[derive(clap::Args)]
pub struct Args {
    /// Report only what changed since the merge base with this git revision
    #[arg(long, value_name = "REV", conflicts_with_all = ["command", "set"])]
    base: Option<String>,
    /// The least severity that makes the exit status 1
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    fail_on: Level,
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Error,
    Warning,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A summary for a pull request
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

pub fn run(args: &Args, project: &Project) -> Result<Outcome> {
    let (target, catalog) = (&args.target, &project.catalog);
    let failing = match args.fail_on {
        Level::Error => Severity::Error,
        Level::Warning => Severity::Warning,
    };
    let reading = target.as_written(catalog)?;
    let places = Places::new(&reading.root);
    if let Some(rev) = &args.base {
        let (change, base) = super::base::compare(target, rev, &reading, project)?;
        let (verdict, compared) = (&change.verdict, Some((&change, &base)));
        let text = match args.format {
            Format::Text => change::text(&change, &base),
            Format::Json => change::json(&change, &base),
            Format::Github => github::annotations(verdict, compared, &places),
            Format::Markdown => comment::markdown(verdict, compared),
            Format::Sarif => sarif::log(verdict, &places),
        };
        return Ok(Outcome { text, failed: verdict.reaches(failing) });
    }
    let (options, silencing) = (target.options(), target.silencing(project));
    let (judged, before) =
        target.answer_for(reading.points, catalog, |point| check::judge(point, catalog, &options))?;
    let verdict = Verdict::new(&judged, &silencing);
    let text = match args.format {
        Format::Text => findings::text(&verdict) + &what_if::text(before.as_deref(), &judged),
        Format::Json => what_if::json(
            before.map(|before| findings::json(&Verdict::new(&before, &silencing))),
            findings::json(&verdict),
        ),
        Format::Github => github::annotations(&verdict, None, &places),
        Format::Markdown => comment::markdown(&verdict, None),
        Format::Sarif => sarif::log(&verdict, &places),
    };
    // The process ends next, and a checkout's points are slow to free.
    std::mem::forget(judged);
    Ok(Outcome { text, failed: verdict.reaches(failing) })
}
