//! `predict`: the ledgers and the forecast of every point.

use super::target::Target;
use super::{Outcome, TableFormat};
use crate::catalog::Catalog;
use crate::cost::Oracle;
use crate::error::Result;
use crate::report::{prediction, what_if};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Outcome> {
    let (oracle, options) = (Oracle::new(catalog), args.target.options());
    let (answers, before) =
        args.target.answer(catalog, |point| Ok(oracle.assess(point.deploy(catalog, &options)?)))?;
    Ok(Outcome::done(match args.format {
        TableFormat::Text => prediction::text(&answers) + &what_if::text(before.as_deref(), &answers),
        TableFormat::Json => {
            what_if::json(before.as_deref().map(prediction::json), prediction::json(&answers))
        }
        TableFormat::Csv => prediction::table(&answers).csv()?,
    }))
}
