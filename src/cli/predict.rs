//! `predict`: the ledgers and the forecast of every point.

use std::path::PathBuf;

use super::{Outcome, TableFormat};
use crate::api::{Sweepcast, Target};
use crate::error::{Error, Result};
use crate::report::{prediction, row_forecasts};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: TableFormat,
    /// Forecast each row of a CSV table or a results file, as a well-tuned recipe would run it
    #[arg(long, value_name = "FILE", conflicts_with = "Target")]
    table: Option<PathBuf>,
    /// Also show the terms, formulas and coefficients behind each figure
    #[arg(long, conflicts_with = "table")]
    explain: bool,
    #[command(flatten, next_help_heading = "Target")]
    pub target: Target,
}

pub fn run(args: &Args, sweepcast: &Sweepcast) -> Result<Outcome> {
    match &args.table {
        Some(path) => {
            args.format.show(&sweepcast.predict_table(path)?, row_forecasts::text, row_forecasts::table)
        }
        None if args.explain => {
            if matches!(args.format, TableFormat::Csv) {
                return Err(Error::new(
                    "`--explain` has no CSV form; use `--format text` or `--format json`",
                ));
            }
            args.format.show(&sweepcast.explain_target(&args.target)?, prediction::text, prediction::table)
        }
        None => {
            args.format.show(&sweepcast.predict_target(&args.target)?, prediction::text, prediction::table)
        }
    }
}
