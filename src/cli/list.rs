//! `list`: what the catalog and the checker know.

use clap::ValueEnum;

use super::{Outcome, TableFormat};
use crate::catalog::Catalog;
use crate::check::RULES;
use crate::error::Result;
use crate::report::list;

#[derive(clap::Args)]
pub struct Args {
    /// What to list
    kind: Kind,
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: TableFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Models,
    Gpus,
    Rules,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Outcome> {
    let listing = match args.kind {
        Kind::Models => list::models(&catalog.models),
        Kind::Gpus => list::gpus(&catalog.gpus),
        Kind::Rules => list::rules(RULES),
    };
    Ok(Outcome::done(match args.format {
        TableFormat::Text => listing.table.text(),
        TableFormat::Json => listing.json,
        TableFormat::Csv => listing.table.csv()?,
    }))
}
