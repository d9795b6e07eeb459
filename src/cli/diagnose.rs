//! `diagnose`: why a job died, and the edit that prevents it.

use super::{Format, Outcome};
use crate::api::{DiagnoseOptions, Sweepcast, Target};
use crate::error::Result;
use crate::report::diagnosis;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: DiagnoseOptions,
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten, next_help_heading = "Target (by default, the launch that the log prints)")]
    pub target: Target,
}

pub fn run(args: &Args, sweepcast: &Sweepcast) -> Result<Outcome> {
    let found = sweepcast.diagnose(&args.options, &args.target)?;
    Ok(args.format.show(&found, diagnosis::text)?.failing(found.class.is_some()))
}
