//! `check`: every rule on every point, or on those that a change touches.

use clap::ValueEnum;

use super::Outcome;
use super::results::{Results, note_unused};
use crate::Severity;
use crate::api::{Sweepcast, Target};
use crate::error::Result;
use crate::report::{comment, findings, fixes, github, sarif, to_json};

#[derive(clap::Args)]
pub struct Args {
    /// Report only what changed since the merge base with this git revision
    #[arg(long, value_name = "REV", conflicts_with_all = ["command", "set"])]
    base: Option<String>,
    /// The least severity that makes the exit status 1
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    fail_on: Level,
    /// Make the safe edits in the files, and then check them
    #[arg(long, conflicts_with_all = ["command", "set", "rev", "base"])]
    fix: bool,
    /// Show those edits as a diff, and change nothing
    #[arg(long, conflicts_with_all = ["command", "set", "base", "fix"])]
    diff: bool,
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    results: Results,
    #[command(flatten, next_help_heading = "Target")]
    pub target: Target,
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

pub fn run(args: &Args, sweepcast: &Sweepcast) -> Result<Outcome> {
    let sweepcast = &args.results.add_to(sweepcast)?;
    let edits = (args.fix || args.diff).then(|| sweepcast.fix(&args.target)).transpose()?;
    if let Some(edits) = &edits {
        if args.diff {
            let text =
                if matches!(args.format, Format::Json) { to_json(edits)? } else { fixes::diff(&edits.diff) };
            return Ok(Outcome::done(text).failing(!edits.made.is_empty()));
        }
        edits.write()?;
    }
    let mut check = match &args.base {
        Some(base) => sweepcast.check_change(&args.target, base)?,
        None => sweepcast.check_target(&args.target)?,
    };
    check.fixes = edits;
    if !matches!(args.format, Format::Text | Format::Json) {
        note_unused(check.results.as_ref());
    }
    let text = match args.format {
        Format::Text => findings::text(&check),
        Format::Json => to_json(&check)?,
        Format::Github => github::annotations(&check),
        Format::Markdown => comment::markdown(&check),
        Format::Sarif => sarif::log(&check, &sweepcast.rules())?,
    };
    let failing = match args.fail_on {
        Level::Error => Severity::Error,
        Level::Warning => Severity::Warning,
    };
    Ok(Outcome::done(text).failing(check.reaches(failing)))
}
