//! `explain`: one rule's reason and examples.

use super::{Format, Outcome};
use crate::check::Rule;
use crate::error::Result;
use crate::report::rule;

#[derive(clap::Args)]
pub struct Args {
    /// A name from `list rules`
    rule: String,
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let named = Rule::named(&args.rule)?;
    Ok(Outcome::done(match args.format {
        Format::Text => rule::text(named),
        Format::Json => rule::json(named),
    }))
}
