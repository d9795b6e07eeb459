//! `ladder`: the graph that each batch size runs.

use std::io::{self, BufWriter, Write};

use super::{Outcome, Output, TableFormat};
use crate::api::{LadderOptions, Sweepcast, Target};
use crate::error::{Error, Result};
use crate::report::ladder;

#[derive(clap::Args)]
pub struct Args {
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    options: LadderOptions,
    #[command(flatten, next_help_heading = "Target")]
    pub target: Target,
}

pub fn run(args: &Args, sweepcast: &Sweepcast) -> Result<Outcome> {
    if matches!(args.format, TableFormat::Json) {
        let mut out = BufWriter::with_capacity(1 << 16, Output(io::stdout().lock()));
        let any_fails = sweepcast.write_ladder(&args.target, &args.options, &mut out)?;
        out.flush().map_err(|cause| Error::new(format!("cannot write the output: {cause}")))?;
        return Ok(Outcome::done(String::new()).failing(any_fails));
    }
    let ladders = sweepcast.ladder(&args.target, &args.options)?;
    Ok(args.format.show(&ladders, ladder::text, ladder::table)?.failing(ladders.any_fails_to_start()))
}
