//! Nothing is read or written outside the folder that was named, and no file is left half written.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{RECIPE, Run, assert_refused, finish, master, run_in};

const MARK: &str = "read-from-outside";
const PLAN: &str = "plan --model qwen3-8b --gpu h200 --points 2";

/// A repository with one commit, beside a folder whose files all hold `MARK`.
fn repository(files: &[(&str, &str)], links: &[(&str, &str)]) -> (TempDir, PathBuf) {
    let dir = TempDir::new().unwrap();
    let root = dir.path().join("inside");
    let outside = [
        ("../outside/r.yaml", format!("{RECIPE}      max-num-seqs: {MARK}\n")),
        ("../outside/lib.sh", format!("N={MARK}\n")),
        ("../outside/flags.yaml", format!("max-num-seqs: {MARK}\n")),
        ("../outside/own.yaml", format!("schema: 1\n{MARK}: 1\n")),
    ];
    fs::create_dir(&root).unwrap();
    for (name, text) in outside.iter().map(|(name, text)| (*name, text.as_str())).chain(files.iter().copied())
    {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    links.iter().for_each(|(name, to)| symlink(to, root.join(name)).unwrap());
    for words in ["init -q", "add .", "-c user.name=t -c user.email=t@t -c commit.gpgsign=false commit -qm t"]
    {
        assert_eq!(finish(Command::new("git").args(words.split(' ')).current_dir(&root)).status, 0);
    }
    (dir, root)
}

/// What both the files on disk and the commit give.
fn on_disk_and_at_head(root: &Path, line: &str) -> [String; 2] {
    ["", " --rev HEAD"].map(|rev| {
        let Run { stdout, stderr, .. } = run_in(root, &format!("{line}{rev}"));
        assert!(!stdout.contains(MARK) && !stderr.contains(MARK), "{line}{rev}");
        stdout + &stderr
    })
}

#[test]
fn a_link_is_followed_only_inside_the_target() {
    let files = [("configs/a-master.yaml", &*master("a", 1, 1)), ("own.yaml", RECIPE)];
    let links = [
        ("r.yaml", "../outside/r.yaml"),
        ("r.sh", "../outside/lib.sh"),
        ("up", "../outside"),
        ("in.yaml", "own.yaml"),
    ];
    let (_dir, root) = repository(&files, &links);
    for target in [".", "r.yaml", "r.sh", "up/r.yaml", "up/"] {
        for output in on_disk_and_at_head(&root, &format!("check {target}")) {
            assert!(output.contains("leads outside"), "{target}: {output}");
        }
    }
    assert!(
        on_disk_and_at_head(&root, "points in.yaml").iter().all(|output| output.contains("tensor-parallel"))
    );
}

#[test]
fn a_script_or_a_recipe_cannot_name_a_file_outside() {
    let launch = "vllm serve Qwen/Qwen3-32B --max-num-seqs ${N:-8}";
    let (_dir, root) = repository(&[], &[("up", "../outside")]);
    let absolute = root.with_file_name("outside").display().to_string();
    for folder in ["../outside", "up", "/workspace/../outside", &absolute] {
        for (name, text) in [
            ("r.sh", format!("source {folder}/lib.sh\n{launch}")),
            ("r.sh", format!("cd {folder}; N=$(cat lib.sh)\n{launch}")),
            ("r.sh", format!("vllm serve Qwen/Qwen3-32B --config {folder}/flags.yaml")),
            ("r.yaml", format!("{RECIPE}      config: {folder}/flags.yaml\n")),
        ] {
            fs::write(root.join(name), &text).unwrap();
            for command in ["check", "points --format json"] {
                let Run { stdout, stderr, .. } = run_in(&root, &format!("{command} {name} --gpu h200"));
                assert!(!(stdout + &stderr).contains(MARK), "{text}");
            }
        }
    }
}

#[test]
fn settings_cannot_name_a_file_outside() {
    for entry in ["catalog: [../outside/own.yaml]", "catalog: [up]", "calibration: up/own.yaml"] {
        let files = [("sweepcast.yaml", &*format!("schema: 1\n{entry}")), ("r.yaml", RECIPE)];
        let (_dir, root) = repository(&files, &[("up", "../outside")]);
        assert!(
            on_disk_and_at_head(&root, "check r.yaml").iter().all(|output| output.contains("leads outside"))
        );
    }
}

#[test]
fn a_revision_is_never_an_option_of_git() {
    let (_dir, root) = repository(&[("r.yaml", RECIPE)], &[]);
    for option in ["rev", "base"] {
        for value in ["--output=made", "--all", "-h", "HEAD\nHEAD", ""] {
            assert_refused(&run_in(&root, &format!("check r.yaml '--{option}={value}'")), "names no commit");
        }
    }
    assert!(!root.join("made").exists());
}

#[test]
fn files_are_not_written_through_a_link() {
    let (_dir, root) = repository(&[], &[("inferencex-e2e", "../outside")]);
    assert_refused(&run_in(&root, &format!("{PLAN} --out . --force")), "is not a path inside");
    assert_eq!(root.join("inferencex-e2e").read_dir().unwrap().count(), 4);
}

#[test]
fn a_plot_in_the_way_stops_the_recipes_too() {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("frontier.svg"), "old").unwrap();
    assert_refused(&run_in(dir.path(), &format!("{PLAN} --out sweep --plots .")), "pass --force");
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);
}

fn files_below(folder: &Path) -> usize {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { files_below(&path) } else { 1 }).sum()
}

#[test]
fn a_write_that_fails_leaves_no_file() {
    let config = r#"{"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 512, "num_attention_heads": 4,
        "vocab_size": 1000, "intermediate_size": 1024, "max_position_embeddings": 4096}"#;
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("config.json"), config).unwrap();
    fs::write(dir.path().join("r.yaml"), RECIPE).unwrap();
    fs::write(dir.path().join("t.csv"), "model,gpu,isl,osl,conc,tp,tpot_ms\ndsr1,b200,900,900,4,8,9\n")
        .unwrap();
    for line in [
        &format!("{PLAN} --out out"),
        &format!("{PLAN} --plots out"),
        "calibrate t.csv --out out/c.yaml",
        "calibrate t.csv --plots out",
        "import config.json --name toy --out out/m.yaml",
        "report r.yaml --conc 2 --out out",
        "simulate r.yaml --conc 2 --plots out",
    ] {
        // With no file allowed to grow, each write fails as on a full disk.
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            &format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {line}"),
            env!("CARGO_BIN_EXE_sweepcast"),
        ]);
        assert_refused(&finish(shell.current_dir(dir.path())), "cannot write");
        assert_eq!(files_below(&dir.path().join("out")), 0, "{line}");
    }
}
