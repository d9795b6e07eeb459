//! `check`: every rule on every point.

use clap::ValueEnum;

use super::target::Target;
use super::{Format, Outcome};
use crate::catalog::Catalog;
use crate::check::{self, Severity, Verdict};
use crate::cost::Oracle;
use crate::error::Result;
use crate::report::{findings, what_if};

#[derive(clap::Args)]
pub struct Args {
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

pub fn run(args: &Args, catalog: &Catalog) -> Result<Outcome> {
    let (oracle, options) = (Oracle::new(catalog), args.target.options());
    let (judged, before) = args
        .target
        .answer(catalog, |point| Ok(check::judge(oracle, point, point.deploy(catalog, &options)?)))?;
    let comparison = what_if::text(before.as_deref(), &judged);
    let verdict = Verdict::new(judged);
    let failed = verdict.reaches(match args.fail_on {
        Level::Error => Severity::Error,
        Level::Warning => Severity::Warning,
    });
    let text = match args.format {
        Format::Text => findings::text(&verdict) + &comparison,
        Format::Json => what_if::json(
            before.map(|before| findings::json(&Verdict::new(before))),
            findings::json(&verdict),
        ),
    };
    Ok(Outcome { text, failed })
}
