//! `points`: the resolved flags of every sweep point.

use super::target::Target;
use super::{Outcome, TableFormat};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::report::points;

#[derive(clap::Args)]
pub struct Args {
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Outcome> {
    let found = args.target.points(catalog)?;
    Ok(Outcome::done(match args.format {
        TableFormat::Text => points::text(&found),
        TableFormat::Json => points::json(&found),
        TableFormat::Csv => points::table(&found).csv()?,
    }))
}
