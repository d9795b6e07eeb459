//! `completions`: a script that completes commands and options.

use clap::Command;
use clap_complete::Shell;

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub fn run(args: &Args, mut cli: Command) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "sweepcast", &mut script);
    Outcome::done(String::from_utf8_lossy(&script).into_owned())
}
