//! The script of the GitHub Action, and the command of the pre-commit hook.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::repository::Repository;
use crate::support::{Run, finish};

/// The run, the job's summary and the step's outputs.
fn act(repository: &Repository, inputs: &[(&str, &str)]) -> (Run, String, String) {
    let runner = TempDir::new().unwrap();
    let [summary, outputs] = ["summary", "outputs"].map(|name| runner.path().join(name));
    let mut step = Command::new("bash");
    step.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/.github/action/check.sh")).current_dir(repository.path());
    step.env("SWEEPCAST", env!("CARGO_BIN_EXE_sweepcast")).env("RUNNER_TEMP", runner.path());
    let run = finish(
        step.env("GITHUB_STEP_SUMMARY", &summary).env("GITHUB_OUTPUT", &outputs).envs(inputs.iter().copied()),
    );
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    (run, read(summary), read(outputs))
}

#[test]
fn the_action_annotates_summarises_and_fails_at_its_level() {
    let repository = Repository::checkout();
    repository.starve();
    let (run, summary, outputs) =
        act(&repository, &[("INPUT_BASE", "main"), ("INPUT_SARIF_FILE", "out.sarif")]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    assert!(run.stdout.starts_with("::warning file=recipe.yaml,line=14,"));
    assert!(
        summary.contains("1 new warning") && outputs.starts_with("summary<<") && outputs.contains(&summary)
    );
    assert!(fs::read_to_string(repository.path().join("out.sarif")).unwrap().contains("baselineState"));

    let (run, summary, _) = act(&repository, &[("INPUT_FAIL_ON", "warning")]);
    assert!(run.status == 1 && summary.contains("1 warning"));
    assert_eq!(act(&repository, &[("INPUT_FAIL_ON", "warning"), ("INPUT_CONFIG", "l*")]).0.status, 0);
}

#[test]
fn an_input_is_never_run_and_a_failure_reaches_the_summary() {
    let repository = Repository::checkout();
    let (run, summary, _) = act(&repository, &[("INPUT_BASE", "$(touch made); x")]);
    assert_eq!((run.status, repository.path().join("made").exists()), (2, false));
    assert!(summary.contains("could not run") && summary.contains("names no commit"));
}

#[test]
fn the_hook_stops_a_new_error_and_lets_an_old_one_pass() {
    let hooks: serde_yaml::Value =
        serde_yaml::from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap();
    let command = hooks[0]["entry"].as_str().unwrap().strip_prefix("sweepcast ").unwrap();
    let repository = Repository::checkout();
    repository.edit("recipe.yaml", "utilization: 0.9\n", "utilization: 0.1\n");
    assert_eq!(repository.run(command).status, 1);
    repository.commit();
    assert_eq!(repository.run(command).status, 0);
}
