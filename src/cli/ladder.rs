//! `ladder`: the graph that each batch size runs.

use super::target::Target;
use super::{Outcome, TableFormat};
use crate::catalog::Catalog;
use crate::cost::Oracle;
use crate::deployment::Objection;
use crate::error::Result;
use crate::recipe::{Options, Point};
use crate::report::{ladder, what_if};
use crate::tune::survey::Survey;

#[derive(clap::Args)]
pub struct Args {
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Outcome> {
    let options = args.target.options();
    let (answers, before) = args.target.answer(catalog, |point| survey(point, catalog, &options))?;
    let surveys = answers.iter().filter_map(|(_, answer)| answer.as_ref().ok()).flatten();
    let failed = surveys.flat_map(|survey| &survey.worker.objections).any(Objection::stops_launch);
    let text = match args.format {
        TableFormat::Text => ladder::text(&answers) + &what_if::text(before.as_deref(), &answers),
        TableFormat::Json => what_if::json(before.as_deref().map(ladder::json), ladder::json(&answers)),
        TableFormat::Csv => ladder::table(&answers).csv()?,
    };
    Ok(Outcome { text, failed })
}

fn survey(point: &Point, catalog: &Catalog, options: &Options) -> Result<Vec<Survey>> {
    if let Some(workers) = point.workers_of_unknown_model(catalog, options)? {
        return Ok(workers.iter().map(|worker| Survey::new(worker, None)).collect());
    }
    let assessment = Oracle::new(catalog).assess(point.deploy(catalog, options)?);
    let workers = assessment.system.deployment.workers.iter().enumerate();
    Ok(workers.map(|(pool, worker)| Survey::new(worker, assessment.padding(pool).as_ref())).collect())
}
