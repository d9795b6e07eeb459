//! `report`: a page for a design review.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, FromArgMatches};

use super::{Format, Outcome, options_of};
use crate::api::{PlanOptions, ReportOptions, Sweepcast, Target};
use crate::document::Report;
use crate::error::{Error, Result};
use crate::report::{page, results};

#[derive(clap::Args)]
#[command(
    after_help = "With --model and no target, the page is of a new plan, and takes the options of `plan`."
)]
pub struct Args {
    /// Review what changed since the merge base with this git revision
    #[arg(long, value_name = "REV", conflicts_with_all = ["command", "set"])]
    base: Option<String>,
    #[command(flatten)]
    options: ReportOptions,
    /// How to say what was written
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    pub subject: Subject,
}

/// A target or a new plan. They share some options, such as `--gpu`, so both are read from the same words.
pub struct Subject {
    pub target: Target,
    plan: PlanOptions,
}

impl clap::Args for Subject {
    fn augment_args(command: Command) -> Command {
        let (of_target, of_plan) = (options_of::<Target>(), options_of::<PlanOptions>());
        let is_in = |all: &[Arg], arg: &Arg| all.iter().any(|other| other.get_id() == arg.get_id());
        let target = of_target.iter().filter(|arg| !is_in(&of_plan, arg));
        let only_target: Vec<_> = target.clone().map(|arg| arg.get_id().clone()).collect();
        let target = target.map(|arg| arg.clone().help_heading("Target"));
        let plan = of_plan.iter().cloned().map(|arg| match arg.get_id().as_str() {
            "model" => arg.requires("gpu"),
            "like" => {
                arg.requires("beside").help("The entry of --beside to compare with. By default, the closest")
            }
            _ if is_in(&of_target, &arg) => arg,
            _ => arg.requires("model").conflicts_with_all(&only_target),
        });
        command.args(target.chain(plan))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Subject {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let (mut target, mut plan) =
            (Target::from_arg_matches(matches)?, PlanOptions::from_arg_matches(matches)?);
        target.model.take_if(|model| model.is_empty());
        let of_plan = options_of::<PlanOptions>();
        let is_given = |arg: &Arg| {
            matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
                && !of_plan.iter().any(|other| other.get_id() == arg.get_id())
        };
        // Beside a target, `--model` names that target's model.
        if matches.contains_id("base") || options_of::<Target>().iter().any(is_given) {
            plan.model.clear();
        }
        Ok(Self { target, plan })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|subject| *self = subject)
    }
}

pub fn run(args: &Args, sweepcast: &Sweepcast) -> Result<Outcome> {
    let Subject { target, plan } = &args.subject;
    let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    let options = &ReportOptions { arguments, ..args.options.clone() };
    let report = if !plan.model.is_empty() {
        sweepcast.report_plan(plan, options)?
    } else if plan.gpu.len() > 1 || plan.conc.len() > 1 {
        return Err(Error::new("a target takes one `--gpu` and one `--conc`; several are for a new plan"));
    } else if let Some(base) = &args.base {
        sweepcast.report_change(target, base, options)?
    } else {
        sweepcast.report(target, options)?
    };
    let text = |report: &Report| page::text(report) + &results::text(report.results.as_ref());
    Ok(args.format.show(&report, text)?.failing(!report.feasible))
}
