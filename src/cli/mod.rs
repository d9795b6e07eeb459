//! The command line. Each command has a file, which parses its options, calls the API and returns what to print.

mod calibrate;
mod check;
mod completions;
mod diagnose;
mod examples;
mod explain;
mod format;
mod import;
mod ladder;
mod list;
mod output;
mod plan;
mod points;
mod predict;
mod report;
mod results;
mod schema;
mod simulate;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::format::{Format, TableFormat};
use self::output::Output;
use crate::api::{Sources, Sweepcast, Target};
use crate::error::Result;
use crate::report::{RED, paint, safe};

const FAILED: u8 = 1;
const UNUSABLE: u8 = 2;

#[derive(Parser)]
#[command(version, about, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Catalog")]
    sources: Sources,
}

#[derive(Subcommand)]
enum Command {
    /// Choose the concurrencies, draft lengths, capture ladders and memory settings of a sweep
    Plan(Box<plan::Args>),
    /// Find launches that will run out of memory, pad badly or measure the wrong thing
    Check(check::Args),
    /// Say why a job died, from its log, and give the edit that prevents it
    Diagnose(diagnose::Args),
    /// Write a page of figures for a design review of a plan, a sweep or a change
    Report(Box<report::Args>),
    /// Show each point's memory ledger, step time, throughput and latency
    Predict(predict::Args),
    /// Run each point step by step, for its tails, batch sizes and cache use
    Simulate(simulate::Args),
    /// Show what each batch size pads to, and the best capture ladder instead
    Ladder(ladder::Args),
    /// Show the resolved flags of every sweep point
    Points(points::Args),
    /// Write a new model's catalog file from its Hugging Face config.json
    Import(import::Args),
    /// Fit the models to your own benchmark results and start-up logs
    Calibrate(calibrate::Args),
    /// List the known models, GPUs, clusters or rules
    List(list::Args),
    /// Say why a rule exists, with a bad and a good example
    Explain(explain::Args),
    /// Print the JSON Schema of what --format json prints
    Schema(schema::Args),
    /// Print a script that completes commands and options in your shell
    Completions(completions::Args),
}

/// What a command prints, and whether it found a problem.
struct Outcome {
    text: String,
    failed: bool,
}

impl Outcome {
    fn done(text: String) -> Self {
        Self { text, failed: false }
    }

    fn failing(self, failed: bool) -> Self {
        Self { failed, ..self }
    }
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let cli = Cli::from_arg_matches(&examples::add(Cli::command()).get_matches());
    let Outcome { text, failed } = match execute(cli.unwrap_or_else(|error| error.exit())) {
        Ok(outcome) => outcome,
        Err(error) => return complain(&error.to_string()),
    };
    let mut stdout = Output(anstream::stdout().lock());
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) => complain(&format!("cannot write the output: {cause}")),
        _ if failed => ExitCode::from(FAILED),
        _ => ExitCode::SUCCESS,
    }
}

fn execute(Cli { command, sources }: Cli) -> Result<Outcome> {
    let near = |target: &Target| Sweepcast::open(&sources, target).map(Sweepcast::showing_progress);
    let here = || near(&Target::default());
    match command {
        Command::Plan(args) => plan::run(&args, &near(&args.target())?),
        Command::Check(args) => check::run(&args, &near(&args.target)?),
        Command::Diagnose(args) => diagnose::run(&args, &near(&args.target)?),
        Command::Report(args) => report::run(&args, &near(&args.subject.target)?),
        Command::Predict(args) => predict::run(&args, &near(&args.target)?),
        Command::Simulate(args) => simulate::run(&args, &near(&args.target)?),
        Command::Ladder(args) => ladder::run(&args, &near(&args.target)?),
        Command::Points(args) => points::run(&args, &near(&args.target)?),
        Command::Import(args) => import::run(&args, &here()?),
        Command::Calibrate(args) => calibrate::run(&args, &here()?),
        Command::List(args) => list::run(&args, &here()?),
        Command::Explain(args) => explain::run(&args, &here()?),
        Command::Schema(args) => schema::run(&args),
        Command::Completions(args) => Ok(completions::run(&args, Cli::command())),
    }
}

fn options_of<T: clap::Args>() -> Vec<clap::Arg> {
    T::augment_args(clap::Command::new("options")).get_arguments().cloned().collect()
}

fn complain(cause: &str) -> ExitCode {
    // With stderr gone too, the status is all that is left to say it.
    let _ = writeln!(anstream::stderr(), "{}: {}", paint(RED, "error"), safe(cause));
    ExitCode::from(UNUSABLE)
}
