//! Files as people save them, and broken files beside sound ones.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{RECIPE, assert_refused, master, run, run_in, run_with};

const LAUNCH: &str = "--gpu h200 --conc 4 -- vllm serve Qwen/Qwen3-32B";
/// Far more memory than an H200 has.
const TOO_LARGE: &str = "# 显存 µ\nvllm serve moonshotai/Kimi-K3 \\\n  --tensor-parallel-size 2 # größer\n";

fn encodings(text: &str) -> [Vec<u8>; 4] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect();
    [text.into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes), marked.clone().into()]
}

#[test]
fn every_kind_of_file_reads_the_same_in_every_encoding() {
    let trace = r#"{"requests": [{"t": "0", "in": 900.0, "out": "9", "hash_ids": [1, "2", 3.0]}]}"#;
    let log = format!("# 上下文\n{}", crate::diagnose::died_serving());
    let compose =
        "services:\n  chat:\n    image: vllm/vllm-openai\n    command: >\n      Qwen/Qwen3-32B\n      -tp 2";
    for (name, text, line) in [
        ("r.yaml", RECIPE, "predict r.yaml --conc 4".into()),
        ("r.sh", TOO_LARGE, "check r.sh --gpu h200".into()),
        ("sweepcast.yaml", "schema: 1\nrules:\n  gpu-headroom: off\n", format!("check {LAUNCH}")),
        ("t.csv", "model,gpu,isl,osl,conc,tp\ndsr1,b200,8,8,4,8\n", "predict --table t.csv".into()),
        ("job.log", &log, "diagnose job.log".into()),
        ("a.yaml", compose, "predict a.yaml --gpu h200".into()),
        ("t.json", trace, format!("simulate --trace t.json --duration 9 {LAUNCH}")),
    ] {
        let outputs = encodings(text).map(|bytes| {
            let dir = TempDir::new().unwrap();
            fs::write(dir.path().join(name), bytes).unwrap();
            let run = run_in(dir.path(), &line);
            assert_eq!(run.stderr, "", "{name}");
            run.stdout
        });
        assert!(outputs.iter().all(|output| *output == outputs[0]), "{name}");
    }
}

#[test]
fn comments_in_any_script_leave_lines_right() {
    let recipe = format!("# 显存 👩‍🔬\u{2028}x\u{85}y\n{RECIPE}      max-num-seqs: many # größer\n");
    assert!(run_with(&[("r.yaml", &recipe)], "check r.yaml").stdout.contains("r.yaml:9"));
    let script = "# 显存 👩‍🔬\nA='µµµ' # größer\n\tN=many\nvllm serve Qwen/Qwen3-32B\t--max-num-seqs $N\n";
    assert!(run_with(&[("r.sh", script)], "check r.sh --gpu h200").stdout.contains("r.sh:3"));
}

#[test]
fn our_own_files_take_quotes_anchors_and_merges() {
    let model = include_str!("../../models/qwen3-32b.yaml");
    let quoted = regex_lite::Regex::new(r": (\d+)\b").unwrap().replace_all(model, ": '$1'");
    let quoted = format!("{quoted}tied_embeddings: \"false\"\n");
    let predicted = run_with(&[("c/m.yaml", &quoted)], &format!("predict --catalog c {LAUNCH}"));
    assert_eq!(
        (predicted.stderr, predicted.stdout),
        (String::new(), run(&format!("predict {LAUNCH}")).stdout)
    );

    let settings = "schema: '1'\nclusters:\n- &a {name: 1.10, gpu: h200, gpus_per_node: 8, host_mib: '9_000'}\n\
        - {<<: *a, name: no, gpus_per_node: 0}\n";
    assert_refused(&run_with(&[("sweepcast.yaml", settings)], "list gpus"), "cluster `no` needs 1 to 1024");
    let wrong = run_with(&[("sweepcast.yaml", &settings.replace("node: 0", "node: two"))], "list gpus");
    assert_eq!(
        wrong.stderr,
        "error: sweepcast.yaml:4: `gpus_per_node` must be a whole number from 0 to 4294967295, not `two`\n"
    );
}

#[test]
fn a_quoted_switch_and_a_header_in_words_mean_the_same() {
    let points = |master: &str| {
        run_with(&[("configs/a-master.yaml", master), ("r.yaml", RECIPE)], "points --format json").json()
    };
    let plain = master("a", 1, 1).replace("  runner", "  multinode: true\n  runner");
    assert_eq!(points(&plain.replace("true", "'true'").replace("1024", "\"1024\"")), points(&plain));

    let table = |text: &str| run_with(&[("t.csv", text)], "predict --table t.csv").stdout;
    let plain = "model,gpu,isl,osl,conc,tp,dp_attn,spec_method\ndsr1,b300,900,900,64,8,1,mtp\n";
    let typed = "TP;Model;GPU;ISL;OSL;Conc;DP-Attn;Spec Method\n8;dsr1;NVIDIA B300;900;900;64;1;mtp\n";
    assert_eq!(table(typed), table(plain));
}

#[test]
fn white_space_that_changes_the_meaning_is_named() {
    for (name, text, cause) in [
        ("r.yaml", RECIPE.replace("  agg", "\tagg"), "r.yaml:5: invalid YAML: tabs"),
        ("r.yaml", RECIPE.replace("engine: ", "engine:\u{a0}"), "r.yaml:1: invalid YAML: a no-break space"),
        (
            "r.sh",
            format!("cat > f <<END\nx\nEND \n{TOO_LARGE}"),
            "r.sh:3: cannot parse the script: white space",
        ),
    ] {
        assert_refused(&run_with(&[(name, &text)], &format!("check {name} --gpu h200")), cause);
    }
}

#[test]
fn a_broken_file_hides_no_finding_in_the_others() {
    let too_large = master("a", 1, 1).replace("Qwen/Qwen3-32B", "moonshotai/Kimi-K3");
    let other = master("b", 1, 1).replace("r.yaml", "other.yaml");
    let sound = [
        ("configs/a-master.yaml", &*too_large),
        ("r.yaml", RECIPE),
        ("configs/b-master.yaml", &other),
        ("other.yaml", RECIPE),
    ];
    for name in ["other.yaml", "configs/b-master.yaml", "configs/runners.yaml"] {
        for text in ["a: [", "- a list", "\0"] {
            let run = run_with(&[&sound[..], &[(name, text)]].concat(), "check --format json");
            assert_eq!((run.status, run.findings("weights-do-not-fit").len()), (1, 1), "{name}: {text}");
            assert_eq!(run.findings("broken-recipe")[0]["file"], name);
        }
    }
    let broken = [&sound[..], &[("configs/b-master.yaml", "a: [")]].concat();
    assert!(run_with(&broken, "check --config a --format json").findings("broken-recipe").is_empty());
    assert_refused(&run_with(&broken, "check --config b"), "configs/b-master.yaml:");
    let broken = [&sound[..], &[("configs/runners.yaml", "a: [")]].concat();
    assert!(run_with(&broken, "check").stdout.contains("for: configs/runners.yaml"));
    assert_refused(&run_with(&broken, "plan . --config a --cluster b200"), "configs/runners.yaml:");
}

#[test]
fn a_closed_pipe_leaves_the_exit_status_as_it_is() {
    let problem = "check --gpu h200 -- vllm serve moonshotai/Kimi-K3";
    for (line, status) in
        [("list models", 0), ("--help", 0), (problem, 1), ("check absent.yaml", 2), ("--bad", 2)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_sweepcast"));
        command.args(line.split(' ')).stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "{line}");
    }
}

#[test]
fn a_fix_keeps_every_way_of_saving() {
    let script = "# 显存\nvllm serve Qwen/Qwen3-32B -tp 2 \\\n\t--gpu-memory-utilization\t0.999";
    let recipe = format!("{RECIPE}      gpu-memory-utilization: 0.999\t# µ");
    for (name, text) in [("r.sh", script), ("r.yaml", &recipe)] {
        for saved in
            [text.into(), text.replace('\n', "\r"), format!("\u{feff}{}", text.replace('\n', "\r\n"))]
        {
            let dir = TempDir::new().unwrap();
            fs::write(dir.path().join(name), &saved).unwrap();
            let answer = run_in(
                dir.path(),
                &format!("check {name} --gpu h200 --engine-version 0.26 --fix --format json"),
            )
            .json();
            let value = answer["fixes"]["made"][0]["value"].as_str().unwrap();
            assert_eq!(fs::read_to_string(dir.path().join(name)).unwrap(), saved.replace("0.999", value));
        }
    }
}
