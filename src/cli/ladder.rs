//! `ladder`: the graph that each batch size runs.

use super::target::Target;
use super::{Outcome, TableFormat};
use crate::catalog::Catalog;
use crate::cost::Oracle;
use crate::deployment::Objection;
use crate::error::Result;
use crate::recipe::{Options, Point};
use crate::report::{ladder, what_if};
use crate::tune::ladder_choice::{Budget, compare};
use crate::tune::survey::Survey;
use crate::units::Bytes;

#[derive(clap::Args)]
pub struct Args {
    /// How to print the answer
    #[arg(long, default_value = "text")]
    format: TableFormat,
    /// The most decode graphs for the best ladder [default: as many as the launch has, at least 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    graphs: Option<u16>,
    /// The most memory for all graphs of one GPU, such as 2GiB
    #[arg(long, value_name = "SIZE")]
    graph_memory: Option<Bytes>,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Outcome> {
    let options = args.target.options();
    let budget = Budget { graphs: args.graphs.map(usize::from), memory: args.graph_memory };
    let (answers, before) = args.target.answer(catalog, |point| survey(point, catalog, &options, budget))?;
    let surveys = answers.iter().filter_map(|(_, answer)| answer.as_ref().ok()).flatten();
    let failed = surveys.flat_map(|survey| &survey.worker.objections).any(Objection::stops_launch);
    let text = match args.format {
        TableFormat::Text => ladder::text(&answers) + &what_if::text(before.as_deref(), &answers),
        TableFormat::Json => what_if::json(before.as_deref().map(ladder::json), ladder::json(&answers)),
        TableFormat::Csv => ladder::table(&answers).csv()?,
    };
    Ok(Outcome { text, failed })
}

fn survey(point: &Point, catalog: &Catalog, options: &Options, budget: Budget) -> Result<Vec<Survey>> {
    if let Some(workers) = point.workers_of_unknown_model(catalog, options)? {
        let assumed = point.assumed_version(options);
        return Ok(workers
            .iter()
            .map(|worker| Survey::new(worker, None, None, assumed.as_slice()))
            .collect());
    }
    let oracle = Oracle::new(catalog);
    let assessment = oracle.assess(point.deploy(catalog, options)?);
    let workers = assessment.system.deployment.workers.iter().zip(point.default_graphs(catalog, options)?);
    let survey = |(pool, (worker, default))| {
        Survey::new(
            worker,
            assessment.padding(pool).as_ref(),
            compare(oracle, &assessment, pool, default, budget),
            &assessment.system.deployment.assumptions,
        )
    };
    Ok(workers.enumerate().map(survey).collect())
}
