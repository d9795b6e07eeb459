//! Runs the commands that the README, the docs and `--help` show.

use std::fs;
use std::path::{Path, PathBuf};

use crate::repository::{MASTER, MASTER_PATH, RECIPE, Repository};
use crate::support::{binary, finish, run};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const STARTS: [&str; 2] = ["sweepcast ", "cargo run --release -- "];
pub const CONFIG: &str = r#"{"model_type": "llama", "num_hidden_layers": 16, "hidden_size": 2048, "num_attention_heads": 16,
"num_key_value_heads": 2, "intermediate_size": 8192, "vocab_size": 32768, "max_position_embeddings": 262144}"#;
const LOG: &str = "non-default args: {'model_tag': 'Qwen/Qwen3-32B', 'tensor_parallel_size': 8}
Initializing a V1 LLM engine (v0.27.1) with config
Model loading took 7.8 GiB and 9 seconds
";

/// Small stand-ins for the files that the examples name, in a repository with two commits.
fn workspace() -> Repository {
    let master = MASTER.replace("small: &", "qwen3-32b-h200: &").replace("large:", "kimik3-stand-in:");
    let sizes =
        (0..6).flat_map(|tp| (0..4).map(move |conc| (["h200", "b200"][tp % 2], 1 << (tp / 2), 4 << conc)));
    let (mut table, mut results) =
        ("model,gpu,isl,osl,conc,tp,tput_per_gpu,tpot_ms\n".to_owned(), Vec::new());
    for (gpu, tp, conc) in sizes {
        let tput = 100 * conc / tp;
        table += &format!("qwen3-32b,{gpu},256,64,{conc},{tp},{tput},20\n");
        results.push(serde_json::json!({
            "hw": gpu, "model": "Qwen/Qwen3-32B", "framework": "vllm", "precision": "bf16", "isl": 1024, "osl": 1024,
            "conc": conc, "tp": tp, "tput_per_gpu": tput, "median_tpot": 0.02,
        }));
    }
    let recipe = RECIPE.replace("  engine: vllm\n", "  engine: vllm\n  model: {path: Qwen/Qwen3-32B}\n");
    let repository = Repository::new(&[
        (MASTER_PATH, &master),
        (&format!("InferenceX/{MASTER_PATH}"), &master),
        ("InferenceX/recipe.yaml", RECIPE),
        ("recipe.yaml", &recipe),
        ("launch.sh", "vllm serve ${MODEL:-Qwen/Qwen3-32B} -tp 8 --max-num-seqs $CONC\n"),
        ("config.json", CONFIG),
        ("my-model/config.json", CONFIG),
        ("server.log", LOG),
        ("job.log", &crate::diagnose::died_serving()),
        ("points.csv", &table),
        ("results.csv", &table),
        (
            "published.csv",
            &format!(
                "{}qwen3-32b,h200,1024,1024,4,2,300,20,qwen3-32b-h200\n",
                table.replace('\n', ",\n").replacen(",\n", ",config\n", 1)
            ),
        ),
        (
            "data/evidence/steps.csv",
            "model,gpu,seqs,context,step_ms,command\nqwen3-8b,h200,1,1000,6,vllm serve qwen3-8b\n",
        ),
        ("data/evidence/models/qwen3-8b.yaml", include_str!("../../data/evidence/models/qwen3-8b.yaml")),
        ("agg_bmk.json", &serde_json::to_string(&results).unwrap()),
        ("tests/grid.csv", &include_str!("../grid.csv").lines().take(3).collect::<Vec<_>>().join("\n")),
    ]);
    repository.commit();
    repository.git("update-ref refs/remotes/origin/main main");
    repository
}

/// The arguments of each command that stands on a line of its own, and the `text` block after it, if there is one.
fn commands(page: &str) -> Vec<(String, Option<String>)> {
    let mut found: Vec<(String, Option<String>)> = Vec::new();
    let (mut lines, mut fenced) = (page.lines(), false);
    while let Some(line) = lines.next() {
        if line == "```text" {
            let block: String =
                lines.by_ref().take_while(|line| *line != "```").map(|line| format!("{line}\n")).collect();
            found.last_mut().into_iter().for_each(|(_, shown)| _ = shown.get_or_insert(block.clone()));
        } else if line.starts_with("```") {
            fenced = !fenced;
        } else if fenced || line.starts_with("  ") {
            let words = STARTS.iter().find_map(|start| line.trim_start().strip_prefix(start));
            found.extend(words.and_then(|words| words.split(" > ").next()).map(|words| (words.into(), None)));
        }
    }
    found
}

/// The blocks that a page asks its reader to save: those whose fence has a file's name after the language.
fn files(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| {
        let (fence, text) = block.split_once('\n')?;
        Some((fence.split_once(' ')?.1, text))
    })
}

/// What went wrong, and the page with today's output. Commands run in order, so one may read what another wrote.
fn follow(page: &str) -> (Vec<String>, String) {
    let workspace = workspace();
    files(page).for_each(|(name, text)| workspace.write(name, text));
    let (mut failed, mut current) = (Vec::new(), page.to_owned());
    for (line, shown) in commands(page) {
        let words = shlex::split(&line).unwrap();
        let outputs =
            words.windows(2).filter(|pair| pair[0] == "--out").map(|pair| workspace.path().join(&pair[1]));
        outputs.for_each(|path| _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)));
        let run = workspace.run(&line);
        // A diff is empty where there is nothing to fix.
        if run.status > 1 || (run.stdout.is_empty() && !line.contains("--diff")) {
            failed.push(format!("{line}\n{}", run.stderr));
        } else if let Some(shown) = shown.filter(|shown| *shown != run.stdout) {
            let block = |text: &str| format!("```text\n{text}```");
            current = current.replacen(&block(&shown), &block(&run.stdout), 1);
            failed.push(format!("{line}\nnow prints\n{}", run.stdout));
        }
    }
    (failed, current)
}

/// With `UPDATE_DOCS` set, the output that a page shows is rewritten; the next run passes.
fn assert_true(pages: &[PathBuf]) {
    let (mut failed, mut count) = (Vec::new(), 0);
    for path in pages {
        let page = fs::read_to_string(path).unwrap();
        let (failures, current) = follow(&page);
        if current != page && std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(path, current).unwrap();
        }
        failed.extend(failures);
        count += commands(&page).len();
    }
    assert!(count > pages.len() && failed.is_empty(), "{}", failed.join("\n"));
}

#[test]
fn the_readme_and_the_tutorial_run_and_print_what_is_shown() {
    assert_true(&["README.md", "docs/tutorial.md"].map(|name| Path::new(ROOT).join(name)));
}

#[test]
fn the_commands_in_the_docs_run_and_print_what_is_shown() {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    // These have tests of their own.
    let is_left = |path: &PathBuf| !path.ends_with("rules.md") && !path.ends_with("tutorial.md");
    let pages = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).filter(is_left);
    assert_true(&Vec::from_iter(pages));
}

#[test]
fn every_commands_help_has_examples_that_run() {
    let overview = run("--help").stdout;
    let listed =
        overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names =
        listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let helps: Vec<String> =
        names.filter(|name| *name != "help").map(|name| run(&format!("{name} --help")).stdout).collect();
    assert!(helps.len() > 10 && helps.iter().chain([&overview]).all(|help| !commands(help).is_empty()));
    let (failed, _) = follow(&helps.concat());
    assert!(failed.is_empty(), "{}", failed.join("\n"));
}

#[test]
fn every_link_in_the_docs_leads_to_a_file_and_a_heading() {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in
        docs.chain([Path::new(ROOT).join("README.md")]).filter(|path| path.extension().unwrap() == "md")
    {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let anchor_of =
                |heading: &str| heading.to_lowercase().replace(' ', "-").replace(['.', ',', '`'], "");
            let has_heading = |text: String| {
                text.lines()
                    .filter_map(|line| line.split_once("# "))
                    .any(|(_, heading)| anchor_of(heading) == anchor)
            };
            let leads = if anchor.is_empty() {
                target.exists()
            } else {
                fs::read_to_string(&target).is_ok_and(has_heading)
            };
            assert!(leads, "{}: {link}", page.display());
        }
    }
}

#[test]
fn colour_can_be_forced_and_no_color_wins() {
    let coloured = |no_color: &str| {
        let mut command = binary(Path::new(ROOT), "explain gpu-headroom");
        finish(command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color)).stdout.contains('\x1b')
    };
    assert_eq!([coloured(""), coloured("1")], [true, false]);
}

#[cfg(unix)]
#[test]
fn bash_completes_an_option() {
    let script = run("completions bash").stdout
        + "COMP_WORDS=(sweepcast check --ba); COMP_CWORD=2; _sweepcast sweepcast --ba check; echo ${COMPREPLY[*]}";
    assert_eq!(finish(std::process::Command::new("bash").args(["-c", &script])).stdout, "--base\n");
}
