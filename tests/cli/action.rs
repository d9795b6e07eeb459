//! The scripts of the GitHub Action and of the pre-commit hook.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::repository::Repository;
use crate::support::{Run, finish};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const BINARY: &str = env!("CARGO_BIN_EXE_sweepcast");
const ARCHIVE: &str = "sweepcast-x86_64-unknown-linux-gnu.tar.gz";
/// Serves the folder `release` as the release v1.2.3 of owner/sweepcast.
const GH: &str = r#"
[[ "$1 $2 $3 $4 $5" == "release download v1.2.3 --repo https://host.invalid/owner/sweepcast" ]] || exit 1
shift 5
while [[ $1 == --pattern ]]; do cp "$RUNNER_TEMP/release/$2" .; shift 2; done"#;
/// Counts its builds, and installs a program that repeats its arguments.
const CARGO: &str = r#"
echo "$PWD" >> "$RUNNER_TEMP/builds"
while [[ $# -gt 0 && $1 != --root ]]; do shift; done
mkdir -p "$2/bin" && printf '#!/bin/sh\necho built "$@"\n' > "$2/bin/sweepcast" && chmod +x "$2/bin/sweepcast""#;

/// The run, the job's summary and the step's outputs.
fn act(repository: &Repository, inputs: &[(&str, &str)]) -> (Run, String, String) {
    let runner = TempDir::new().unwrap();
    let [summary, outputs] = ["summary", "outputs"].map(|name| runner.path().join(name));
    let mut step = Command::new("bash");
    step.arg(Path::new(ROOT).join(".github/action/check.sh")).current_dir(repository.path());
    step.env("SWEEPCAST", BINARY).env("RUNNER_TEMP", runner.path());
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
fn the_sarif_files_folder_is_made() {
    let repository = Repository::checkout();
    let (run, ..) = act(&repository, &[("INPUT_SARIF_FILE", "new folder/below/out.sarif")]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    let log = fs::read_to_string(repository.path().join("new folder/below/out.sarif")).unwrap();
    assert!(log.contains("2.1.0"));
}

#[test]
fn a_sarif_file_that_cannot_be_written_fails_the_step_and_keeps_the_summary() {
    let (repository, outside) = (Repository::checkout(), TempDir::new().unwrap());
    repository.starve();
    symlink(outside.path(), repository.path().join("link")).unwrap();
    fs::create_dir(repository.path().join("folder")).unwrap();
    for file in ["recipe.yaml/out.sarif", "folder", "link/below/out.sarif"] {
        let (run, summary, outputs) = act(&repository, &[("INPUT_SARIF_FILE", file)]);
        assert!(run.status == 2 && run.stdout.contains("SARIF file could not be written"), "{file}");
        assert!(summary.contains("1 warning") && outputs.contains(&summary), "{file}");
    }
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn the_example_workflow_knows_the_summary_of_no_change() {
    let (_, summary, _) = act(&Repository::checkout(), &[("INPUT_BASE", "main")]);
    let workflow = include_str!("../../docs/workflow.yml");
    let pattern = workflow.split_once("$SUMMARY != ").unwrap().1.split_once(" ]]").unwrap().0;
    let mut matches = Command::new("bash");
    matches.args(["-c", &format!("[[ $SUMMARY == {pattern} ]]")]).env("SUMMARY", &summary);
    assert_eq!(finish(&mut matches).status, 0, "{summary}");
}

/// A machine with mocks in `bin`, and the scripts of version 1.2.3 where a runner would unpack them.
struct Machine {
    home: TempDir,
    source: PathBuf,
}

impl Machine {
    fn with_action_at(reference: &str) -> Self {
        let home = TempDir::new().unwrap();
        let source = home.path().join("owner/sweepcast").join(reference);
        for script in [".github/version.sh", ".github/action/find.sh", ".github/hook/run.sh"] {
            fs::create_dir_all(source.join(script).parent().unwrap()).unwrap();
            fs::copy(Path::new(ROOT).join(script), source.join(script)).unwrap();
        }
        let manifest = "[package]\nversion = \"1.2.3\"\n[dependencies.other]\nversion = \"9\"\n";
        fs::write(source.join("Cargo.toml"), manifest).unwrap();
        let machine = Self { home, source };
        machine.program("bin/gh", GH);
        machine.program("bin/cargo", CARGO);
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn program(&self, name: &str, body: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/usr/bin/env bash\n{body}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Packs a program that leaves the file `ran` behind, and claims this version.
    fn release(&self, version: &str) {
        self.program("release/sweepcast", &format!("touch \"$RUNNER_TEMP/ran\"; echo sweepcast {version}"));
        let pack = format!("tar -czf {ARCHIVE} sweepcast && sha256sum sweepcast-* > SHA256SUMS");
        let run = finish(Command::new("bash").args(["-c", &pack]).current_dir(self.path("release")));
        assert_eq!(run.status, 0, "{}", run.stderr);
    }

    fn script(&self, name: &str) -> Command {
        let mut script = Command::new("bash");
        script.arg(self.source.join(name)).current_dir(self.home.path()).env("RUNNER_TEMP", self.home.path());
        script.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        script
    }

    /// The run, and the binary that it chose.
    fn find(&self, variables: &[(&str, &str)]) -> (Run, Option<PathBuf>) {
        fs::write(self.path("outputs"), "").unwrap();
        let mut step = self.script(".github/action/find.sh");
        step.env("GITHUB_OUTPUT", self.path("outputs")).envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("GITHUB_SERVER_URL", "https://host.invalid"),
            ("ACTION_REPOSITORY", "owner/sweepcast"),
            ("ACTION_REF", "v1.2.3"),
        ]);
        let run = finish(step.envs(variables.iter().copied()));
        let outputs = fs::read_to_string(self.path("outputs")).unwrap();
        (run, outputs.trim_end().strip_prefix("binary=").map(PathBuf::from))
    }

    #[track_caller]
    fn assert_builds(&self, variables: &[(&str, &str)], reason: &str) {
        let (run, binary) = self.find(variables);
        assert_eq!((run.status, binary), (0, None), "{}", run.stderr);
        assert!(run.stdout.contains(reason), "{}", run.stdout);
    }
}

#[test]
fn the_action_at_a_releases_tag_takes_its_binary() {
    let machine = Machine::with_action_at("v1.2.3");
    machine.release("1.2.3");
    let (run, binary) = machine.find(&[]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    assert_eq!(fs::read(binary.unwrap()).unwrap(), fs::read(machine.path("release/sweepcast")).unwrap());
}

#[test]
fn a_commit_or_a_branch_never_gets_the_released_binary_of_its_version() {
    for reference in ["0123456789abcdef0123456789abcdef01234567", "main", "v1"] {
        let machine = Machine::with_action_at(reference);
        machine.release("1.2.3");
        // The second is the ref of an action that calls this one.
        for reported in [reference, "v1.2.3", ""] {
            machine.assert_builds(&[("ACTION_REF", reported)], "not called by its release's tag");
        }
    }
}

#[test]
fn a_release_that_is_missing_altered_or_of_another_version_is_passed_over() {
    let machine = Machine::with_action_at("v1.2.3");
    machine.assert_builds(&[], "could not be downloaded");

    machine.release("1.2.2");
    let sums = fs::read(machine.path("release/SHA256SUMS")).unwrap();
    machine.release("1.2.3");
    machine.assert_builds(&[("RUNNER_ARCH", "ARM64")], "could not be downloaded");
    machine.assert_builds(&[("RUNNER_ARCH", "X86")], "No binary is released");
    fs::write(machine.path("release/SHA256SUMS"), sums).unwrap();
    machine.assert_builds(&[], "does not match its checksum");
    assert!(!machine.path("ran").exists());

    machine.release("1.2.2");
    machine.assert_builds(&[], "does not run here as version 1.2.3");
}

#[test]
fn a_named_binary_wins_and_must_exist() {
    let machine = Machine::with_action_at("v1.2.3");
    machine.release("1.2.3");
    machine.program("bin/sweepcast", "echo sweepcast 4.5.6");
    let (run, binary) = machine.find(&[("INPUT_BINARY", "sweepcast")]);
    assert!(binary == Some(machine.path("bin/sweepcast")) && run.stdout.contains("4.5.6"));
    assert_eq!(machine.find(&[("INPUT_BINARY", BINARY)]).1, Some(BINARY.into()));
    for name in ["./absent", "./outputs", "./release", "$(touch made)"] {
        let (run, binary) = machine.find(&[("INPUT_BINARY", name)]);
        assert_eq!((run.status, binary), (2, None), "{name}");
    }
}

#[test]
fn the_hook_builds_once_and_only_without_a_binary_of_its_version() {
    let machine = Machine::with_action_at("clone");
    let hook = || finish(machine.script(".github/hook/run.sh").arg("check"));
    machine.program("bin/sweepcast", "echo sweepcast 1.2.3");
    assert_eq!(hook().stdout, "sweepcast 1.2.3\n");
    assert!(!machine.path("builds").exists());

    machine.program("bin/sweepcast", "echo sweepcast 1.2.30");
    let [first, second] = [hook(), hook()];
    assert!(first.stderr.contains("needs sweepcast 1.2.3, and PATH has sweepcast 1.2.30"));
    assert_eq!([first.stdout, second.stdout], ["built check\n"; 2]);
    let builds = fs::read_to_string(machine.path("builds")).unwrap();
    assert_eq!(builds, format!("{}\n", machine.source.display()));
}

#[test]
fn each_hook_stops_a_new_error_and_lets_an_old_one_pass() {
    let hooks: Vec<serde_yaml::Value> =
        serde_yaml::from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap();
    assert_eq!(hooks[0]["id"], "sweepcast");
    let installed = Path::new(BINARY).parent().unwrap();
    for hook in hooks {
        let words = shlex::split(hook["entry"].as_str().unwrap()).unwrap();
        let folder = if hook["language"] == "script" { Path::new(ROOT) } else { installed };
        let repository = Repository::checkout();
        let mut command = Command::new(folder.join(&words[0]));
        command.args(&words[1..]).current_dir(repository.path());
        command.env("PATH", format!("{}:{}", installed.display(), std::env::var("PATH").unwrap()));
        repository.edit("recipe.yaml", "utilization: 0.9\n", "utilization: 0.1\n");
        assert_eq!(finish(&mut command).status, 1);
        repository.commit();
        assert_eq!(finish(&mut command).status, 0);
    }
}
