//! `predict`: the ledgers and the forecast of every point.

use std::path::PathBuf;

use super::results::{Results, note_unused};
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
    #[command(flatten)]
    results: Results,
    #[command(flatten, next_help_heading = "Target")]
    pub target: Target,
}

pub fn run(args: &Args, sweepcast: &Sweepcast) -> Result<Outcome> {
    let (sweepcast, is_csv) = (args.results.add_to(sweepcast)?, matches!(args.format, TableFormat::Csv));
    if let Some(path) = &args.table {
        let rows = sweepcast.predict_table(path)?;
        if is_csv {
            note_unused(rows.results.as_ref());
        }
        return args.format.show(&rows, row_forecasts::text, row_forecasts::table);
    }
    if args.explain && is_csv {
        return Err(Error::new("`--explain` has no CSV form; use `--format text` or `--format json`"));
    }
    let points = if args.explain {
        sweepcast.explain_target(&args.target)?
    } else {
        sweepcast.predict_target(&args.target)?
    };
    if is_csv {
        note_unused(points.results.as_ref());
    }
    args.format.show(&points, prediction::text, prediction::table)
}
