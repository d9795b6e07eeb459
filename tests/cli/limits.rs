//! Generated input past each limit, and numbers that make no sense.

use crate::support::{RECIPE, assert_refused, master, run, run_with};

const MASTER: &str = "configs/a-master.yaml";
const LAUNCH: &str = "vllm serve Qwen/Qwen3-32B -tp 2";

/// Twelve lines that stand for 9^12 values.
fn aliases() -> String {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    "a0: &a0 x\n".to_owned() + &(1..=12).map(level).collect::<String>()
}

#[test]
fn every_yaml_file_has_the_same_limits() {
    let readers = [
        ("f.yaml", "check f.yaml"),
        (MASTER, "check"),
        ("sweepcast.yaml", "list gpus"),
        ("c/f.yaml", "list gpus --catalog c"),
        ("f.yaml", "list gpus --calibration f.yaml"),
        ("f.yaml", "plan --model qwen3-8b --gpu h200 --policy f.yaml"),
        ("f.yaml", "plan --model qwen3-8b --gpu h200 --acceptance f.yaml"),
        ("f.yaml", "predict --gpu h200 -- vllm serve Qwen/Qwen3-32B --config f.yaml"),
    ];
    for (text, cause) in [
        (aliases(), "once its aliases are written out"),
        ("- ".repeat(100_000), "nests deeper than 64"),
        (format!("? {}\n: 1", "k".repeat(2000)), "a key is longer"),
        (format!("[{}]", "1,".repeat(2_000_000)), "a million punctuation marks"),
        ("#".repeat(17 << 20), "larger than 16 MiB"),
    ] {
        for (name, line) in readers {
            assert_refused(&run_with(&[(name, &text)], line), cause);
        }
    }
}

#[test]
fn a_script_cannot_run_or_grow_for_ever() {
    for (start, cause) in [
        ("while :; do :; done", "too many steps"),
        ("x=a; while :; do x=$x$x; done", "too many steps"),
        ("echo {1..99999999999}", "a list too long"),
        ("while :; do [[ a =~ (.*){200}$((i++)) ]]; done", "too many steps"),
        ("f() { f; }; f", "nests too deeply"),
        ("source r.sh", "nests too deeply"),
    ] {
        assert_refused(&run_with(&[("r.sh", &format!("{start}\n{LAUNCH}"))], "check r.sh --gpu h200"), cause);
    }
}

#[test]
fn a_short_master_config_cannot_multiply_a_large_recipe() {
    let check = |master: &str, recipe: &str| run_with(&[(MASTER, master), ("r.yaml", recipe)], "check");
    assert_refused(&check(&master("a", 51, 1000), RECIPE), "more than 50000 points");
    assert!(check(&master("a", 1, 1001), RECIPE).stdout.contains("more than 1000 items"));
    let long_flag = format!("{RECIPE}      x: {}\n", "a".repeat(500_000));
    assert_refused(
        &check(&master("a", 50, 1000), &long_flag),
        "a-master.yaml:10: the points up to here hold",
    );
    let keys: String = (0..400).map(|n| format!("k{n}: 1, ")).collect();
    let variants = format!("base: {{{keys}}}\nzip_override_a: {{b: {:?}}}", [0; 1000]);
    assert_refused(&check(&master("a", 5000, 1), &variants), "take too many steps to read");
}

#[test]
fn one_endless_script_is_skipped_but_thousands_are_refused() {
    let check = |rows, concs| {
        let master = master("a", rows, concs).replace("srt-recipe: r.yaml, ", "");
        let files = [
            (MASTER, &*master.replace("  runner", "  model-prefix: q\n  precision: bf16\n  runner")),
            ("runners/launch_h200.sh", "bash benchmarks/single_node/${EXP_NAME%%_*}_${PRECISION}_h200.sh"),
            ("benchmarks/single_node/q_bf16_h200.sh", "while :; do :; done"),
        ];
        run_with(&files, "points")
    };
    assert!(check(2, 100).stdout.contains("the script takes too many steps"));
    assert_refused(&check(5000, 1), "the points up to here take too many steps");
}

#[test]
fn a_run_that_is_too_long_is_refused() {
    for (options, cause) in [
        ("--conc 131072 --isl 9 --osl 30000", "too long to simulate"),
        ("--conc 1 --workload agentic --duration 86401", "--duration"),
        ("--conc 131073", "--conc"),
    ] {
        assert_refused(&run(&format!("simulate {options} --gpu h200 -- {LAUNCH}")), cause);
    }
    let files = [(MASTER, &*master("a", 1, 51)), ("r.yaml", RECIPE)];
    assert_refused(&run_with(&files, "simulate --seeds 1000"), "51000 runs");
}

#[test]
fn every_numeric_option_refuses_what_is_not_a_sensible_number() {
    let of_plan = "points gpu-hours price max-gpus max-tpot max-ttft risk tp pp ep dp dcp conc max-num-seqs \
        max-num-batched-tokens gpu-memory-utilization";
    let of_plan = of_plan.split(' ').map(|name| format!("--{name}=N"));
    let more =
        ["--isl=N --osl 1", "--isl 1 --osl=N", "--host-memory=NGB", "--acceptance=N@3", "--acceptance=2@N"];
    let plans =
        of_plan.chain(more.map(String::from)).map(|rest| format!("plan --model qwen3-8b --gpu h200 {rest}"));
    let others = [
        "predict --conc=N",
        "predict --conc 1 --isl=N --osl 1",
        "predict --conc 1 --isl 1 --osl=N",
        "predict --host-memory=NGB",
        "ladder --graphs=N",
        "ladder --graph-memory=NGB",
        "simulate --conc 1 --seeds=N",
        "simulate --conc 1 --duration=N",
    ];
    for line in plans.chain(others.map(|start| format!("{start} --gpu h200 -- {LAUNCH}"))) {
        for number in ["0", "-1", "1e300", "nan", "inf", "99999999999999999999"] {
            let run = run(&line.replace("=N", &format!("={number}")).replace("@N", &format!("@{number}")));
            assert_eq!((run.status, &*run.stdout), (2, ""), "{line} with {number}");
        }
    }
    assert_refused(&run_with(&[("r.sh", LAUNCH)], "check r.sh --env CONC=0"), "above zero");
}

#[test]
fn a_share_of_host_memory_lies_between_zero_and_one() {
    for share in ["0", "-1", "85", ".nan"] {
        let master =
            master("a", 1, 1).replace("      osl", &format!("      dram-utilization: {share}\n      osl"));
        let run = run_with(&[(MASTER, &master), ("r.yaml", RECIPE)], "check");
        assert!(run.status == 1 && run.stdout.contains("`dram-utilization` must be"), "{share}");
    }
}

#[test]
fn a_table_has_a_most_number_of_rows() {
    for text in ["model,gpu,conc\n".to_owned() + &"a\n".repeat(500_001), "{}\n".repeat(500_001)] {
        assert_refused(&run_with(&[("t", &text)], "predict --table t"), "more than 500000 rows");
    }
}

#[test]
fn a_flood_of_ignore_comments_gives_a_bounded_report() {
    let recipe = format!("{RECIPE}{}", "# sweepcast: ignore[a, b] why\n".repeat(100_000));
    let found = run_with(&[("r.yaml", &recipe)], "check r.yaml --format json").findings("unused-ignore");
    // The first thousand names, half of them `a` and half `b`.
    assert_eq!(Vec::from_iter(found.iter().map(|it| it["also_lines"].as_array().unwrap().len())), [499, 499]);
}

#[test]
fn a_number_too_large_for_the_shell_parser_is_an_error_and_no_panic() {
    for (line, cause) in
        [("echo 4294967296>log", "bad file descriptor"), ("echo ~99999999999999999999/a", "too large")]
    {
        let run = run_with(&[("r.sh", &format!("true\n{line}\n{LAUNCH}"))], "check r.sh --gpu h200");
        assert_refused(&run, cause);
        assert!(run.stderr.starts_with("error: r.sh:2: "), "{}", run.stderr);
    }
}

#[test]
fn sizes_and_golden_lengths_have_bounds() {
    let sound = master("a", 1, 1);
    for (master, recipe, cause) in [
        (&*sound.replace("tp: 2", "tp: 4000000000"), RECIPE, "`tp` must be a whole number from 1 to 16384"),
        (&sound, &*format!("{RECIPE}    nodes: -1\n"), "`nodes` must be"),
        (&sound, &RECIPE.replace("h200", "h200, gpus_per_node: 0"), "`gpus_per_node` must be"),
    ] {
        assert!(run_with(&[(MASTER, master), ("r.yaml", recipe)], "check").stdout.contains(cause), "{cause}");
    }
    let seed = include_str!("../fuzz/seeds/yaml/checkout").replace("{1: 1.5", "{4000000000: 1.5");
    let names = [MASTER, "recipe.yaml", "configs/runners.yaml", "golden_al_distribution/dsv4_mtp.yaml"];
    let files: Vec<_> = names.into_iter().zip(seed.split("\n%%\n")).collect();
    assert!(run_with(&files, "check").stdout.contains("a draft length K, at most 64"));
}

#[test]
fn the_files_of_one_target_have_a_most_size_together() {
    let large = "#".repeat(15 << 20);
    let names: Vec<String> = (0..10).map(|n| format!("f{n}")).collect();
    let script = format!("cat {} > /dev/null\n{LAUNCH}", names.join(" "));
    let files: Vec<_> = names.iter().map(|name| (&**name, &*large)).chain([("r.sh", &*script)]).collect();
    assert_refused(&run_with(&files, "check r.sh --gpu h200"), "larger than 128 MiB together");

    let settings = "schema: 1\ncatalog: [c.yaml, c.yaml]";
    let files = [("sweepcast.yaml", settings), ("c.yaml", &format!("schema: 1\n{}", "#".repeat(600_000)))];
    assert_refused(&run_with(&files, "list gpus"), "larger than 1 MiB together");
}

#[test]
fn a_folder_of_logs_has_a_most_number_of_files() {
    let names: Vec<String> = (0..=10_000).map(|n| n.to_string()).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), "")).collect();
    assert_refused(&run_with(&files, "diagnose ."), "more than 10000 files");
}

#[test]
fn a_short_manifest_cannot_multiply_its_text() {
    let pod = |env: &str, copies: usize| {
        let others = ", *c".repeat(copies);
        format!(
            "apiVersion: v1\nkind: Pod\nspec: {{containers: [&c {{command: [vllm, serve], env: [{env}]}}{others}]}}"
        )
    };
    let doubling = |times: usize| {
        let next = |n: usize| format!(", {{name: V{}, value: '$(V{n})$(V{n})'}}", n + 1);
        format!("{{name: V0, value: a}}{}", (0..times).map(next).collect::<String>())
    };
    let check = |text: &str| run_with(&[("a.yaml", text), ("big", &"#".repeat(8 << 20))], "check a.yaml");
    let doubled = check(&pod(&doubling(60), 0));
    assert!((doubled.stdout + &doubled.stderr).contains("a.yaml:3: this value is longer than 256 KiB"));
    let copied: String = (0..1100).map(|n| format!(", {{name: C{n}, value: $(V18)}}")).collect();
    let services = |count: usize, rest: &str| {
        format!(
            "services:\n{}",
            (0..count).map(|n| format!("  s{n}: {{image: a{rest}}}\n")).collect::<String>()
        )
    };
    for (text, cause) in [
        (pod(&(doubling(18) + &copied), 0), "more than 256 MiB"),
        (services(40, ", env_file: big"), "more than 256 MiB"),
        (pod("", 2000), "more than 2000 containers"),
        (services(2001, ""), "a.yaml:2002: the target has more than 2000 containers"),
    ] {
        assert_refused(&check(&text), cause);
    }
}
