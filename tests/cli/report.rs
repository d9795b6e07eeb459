//! `report`.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::repository::{MASTER, MASTER_PATH, RECIPE, Repository};
use crate::support::{assert_refused, assert_says, run_in, run_with};

const LAUNCH: &str = "-- vllm serve Qwen/Qwen3-32B --max-model-len 4096";
const HOSTILE: &str = r#""=cmd <script>x</script>\n::error::y | '\" $(touch z) ../..""#;

fn read(dir: &Path, name: &str) -> String {
    fs::read_to_string(dir.join("out").join(name)).unwrap()
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no `{part}`")).1);
}

#[test]
fn a_plan_gets_every_figure_on_a_page_that_needs_nothing_else() {
    let dir = TempDir::new().unwrap();
    let options = "--model kimi-k3 --gpu b300 --kv-offload mooncake --conc 2,24 --format json";
    let written = run_in(dir.path(), &format!("report {options} --out out")).json();
    assert_says(&written["decision"], "Run 2 points on B300");
    let figures = "frontier frontier-p90 draft-speedup acceptance step-time memory-ledger memory-risk host-memory hit-rate padding";
    for name in figures.split(' ') {
        let svg = read(dir.path(), &format!("figures/{name}.svg"));
        assert!(svg.contains("<use href=\"#g") && !svg.contains("<text") && !svg.contains("NaN"), "{name}");
        assert!(
            fs::read(dir.path().join(format!("out/figures/{name}.png"))).unwrap().starts_with(b"\x89PNG")
        );
    }
    assert_eq!(written["files"].as_array().unwrap().len(), 2 + 2 * 10);

    let page = read(dir.path(), "report.html");
    let command = "sweepcast report --model kimi-k3 --gpu b300";
    assert_in_order(
        &page,
        &["Decision", "Risks", "Checked 2 points", "<figure>", "golden, measured", "Assumed: vLLM", command],
    );
    assert!(!["<script", " src=", "url(", "@import"].iter().any(|outside| page.contains(outside)));
    assert_eq!(page.matches("href=\"").count(), page.matches("href=\"#").count());
    let mut ids: Vec<_> = page.split(" id=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    ids.sort_unstable();
    assert!(ids.windows(2).all(|pair| pair[0] != pair[1]));

    let plan = run_in(dir.path(), &format!("plan {options}")).json();
    let throughput = format!("| {:.0} |", plan["points"][1]["tput_per_gpu"].as_f64().unwrap());
    assert_in_order(&read(dir.path(), "summary.md"), &["Run 2 points", "Risks", &throughput, command]);
}

#[test]
fn gpus_are_ranked_by_cost_when_they_have_prices() {
    let dir = TempDir::new().unwrap();
    let line =
        "report --model qwen3-32b --gpu h200,b200 --isl 1024 --osl 1024 --conc 4,64 --tp 2 --price 1,100";
    assert_says(
        &run_in(dir.path(), &format!("{line} --out out --format json")).json()["decision"],
        "H200 costs least",
    );
    assert_in_order(&read(dir.path(), "figures/1-comparison/frontier.svg"), &["\"H200\"", "\"B200\""]);
    assert!(read(dir.path(), "figures/3-b200/padding.svg").contains("on B200"));
}

#[test]
fn a_plan_that_cannot_be_made_says_why_and_fails() {
    let dir = TempDir::new().unwrap();
    assert_eq!(run_in(dir.path(), "report --model kimi-k3 --gpu h100 --out out").status, 1);
    assert_in_order(&read(dir.path(), "report.html"), &["no sweep to run", "Nothing fits", "too much"]);
}

#[test]
fn a_launch_with_no_load_gets_its_ledger_and_replaces_files_only_when_forced() {
    let dir = TempDir::new().unwrap();
    let report = |more| {
        run_in(dir.path(), &format!("report --gpu h100 --out out {more} -- vllm serve moonshotai/Kimi-K3"))
    };
    assert_eq!(report("").status, 0);
    let parts =
        ["Do not run this yet", "weights-do-not-fit", "No point has a forecast", "more than a GPU has"];
    assert_in_order(&read(dir.path(), "report.html"), &parts);
    assert!(report("").stderr.contains("pass --force"));
    assert_eq!(report("--force").status, 0);
}

#[test]
fn only_results_of_the_same_stack_and_workload_are_laid_over_the_frontier() {
    let dir = TempDir::new().unwrap();
    let target = format!("--gpu h200 --conc 8 --isl 1024 --osl 1024 {LAUNCH}");
    let predicted = run_in(dir.path(), &format!("predict --format json {target}")).json();
    let half = predicted["points"][0]["tput_per_gpu"].as_f64().unwrap() / 2.0;
    let rows = format!(
        "id,model,gpu,framework,scenario,isl,osl,conc,tp,tput_per_gpu,tpot_ms\n\
         1,qwen3-32b,h200,vllm,fixed,1024,1024,8,1,{half},20\n\
         2,qwen3-32b,b200,vllm,fixed,1024,1024,8,1,9,20\n\
         3,qwen3-32b,h200,vllm,fixed,8192,1024,8,1,9,20\n"
    );
    fs::write(dir.path().join("rows.csv"), rows).unwrap();
    let run = run_in(dir.path(), &format!("report --out out --results rows.csv {target}"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    let page = read(dir.path(), "report.html");
    assert_in_order(&page, &["measured at these points", "median miss in throughput is 100%"]);
    assert!(!page.contains("measured, other"));

    fs::write(dir.path().join("rows.csv"), "a,b\n1,2\n").unwrap();
    let run = run_in(dir.path(), &format!("report --out other --results rows.csv {target}"));
    assert!(run.status == 2 && run.stderr.contains("rows.csv:1") && !dir.path().join("other").exists());
}

#[test]
fn many_sweeps_need_a_config_unless_they_are_a_change() {
    let copies: String = (0..7).map(|copy| format!("copy{copy}: *entry\n")).collect();
    let repository = Repository::new(&[(MASTER_PATH, &format!("{MASTER}{copies}")), ("recipe.yaml", RECIPE)]);
    let refused = repository.run("report --out out");
    assert!(refused.status == 2 && refused.stderr.contains("`--config KEY` among small, large"));
    repository.starve();
    assert_eq!(repository.run("report --base main --out out").status, 0);
    assert!(read(repository.path(), "report.html").contains("3 of the 8 sweeps"));
}

#[test]
fn a_change_shows_its_new_risks_and_each_point_before_and_after() {
    let repository = Repository::checkout();
    let report = || repository.run("report --base main --out out --force --format json").json();
    assert_says(&report()["decision"], "alters no point");
    repository.starve();
    assert_says(&report()["decision"], "1 new");
    let page = read(repository.path(), "report.html");
    assert_in_order(
        &page,
        &["recipe.yaml:14", "0.9 → 0.995", "The top throughput", "The least headroom goes from"],
    );
    assert!(!page.contains("large, 1024 in"));
    repository.commit();
    repository.write("recipe.yaml", RECIPE);
    assert_says(&report()["decision"], "no new error or warning");
    assert!(read(repository.path(), "report.html").contains("<dt>fixed</dt>"));
}

#[test]
fn two_points_of_one_concurrency_keep_their_columns_whichever_is_edited() {
    let other_row =
        "{tp: 2}}\n      - {srt-recipe: 'recipe.yaml:override_large', conc-list: [4], worker: {tp: 4}}";
    let master = MASTER.replacen("{tp: 2}}", other_row, 1);
    let figure = |edited: &str| {
        let repository = Repository::new(&[(MASTER_PATH, &master), ("recipe.yaml", RECIPE)]);
        // A seed moves no headroom, so every ring belongs around its own point's dot.
        repository.edit("recipe.yaml", edited, &format!("{edited}\n        seed: 1"));
        assert_eq!(repository.run("report --base main --config small --out out").status, 0);
        read(repository.path(), "figures/headroom-change.svg")
    };
    let [first, second] = ["tensor-parallel-size: 2", "tensor-parallel-size: 4"].map(figure);
    assert!(first.contains("c4b") && first == second);
}

#[test]
fn a_name_from_a_recipe_stays_text_in_every_file() {
    let master = MASTER.replacen("small", HOSTILE, 1);
    let repository = Repository::new(&[(MASTER_PATH, &master), ("recipe.yaml", RECIPE)]);
    repository.starve();
    for more in ["", "--base main"] {
        let written = repository.run(&format!("report --out out --force --format json {more}")).json();
        let files = written["files"].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
        for path in files.filter(|path| !path.ends_with(".png") && !path.contains("large")) {
            assert!(
                path.chars().all(|c| c.is_ascii_alphanumeric() || "/.-".contains(c))
                    && !path.contains("/../")
            );
            let text = fs::read_to_string(repository.path().join(path)).unwrap();
            assert!(text.contains("&lt;script&gt;") && !text.contains("<script"), "{path}");
            assert!(!text.contains("\n::") && !text.contains("| '"), "{path}");
        }
    }
}

#[test]
fn a_name_from_a_recipe_opens_no_cell_and_no_formula() {
    let repository =
        Repository::new(&[(MASTER_PATH, &MASTER.replacen("small", HOSTILE, 1)), ("recipe.yaml", RECIPE)]);
    for command in ["points", "predict"] {
        let table = repository.run(&format!("{command} --format csv")).stdout;
        let first = csv::Reader::from_reader(table.as_bytes()).records().next().unwrap().unwrap();
        assert!(
            first[0].starts_with("'=cmd <script>") && first[0].contains("| '\"") && !first[0].contains('\n')
        );
    }
    repository.starve();
    repository.run("report --base main --out out");
    let summary = read(repository.path(), "summary.md");
    let bars: Vec<_> =
        summary.lines().filter(|it| it.starts_with('|')).map(|it| it.matches('|').count()).collect();
    assert_eq!(bars, [7, 7, 7], "{summary}");
}

/// The arguments that bash would give `sweepcast` or `vllm`.
fn words_of(command: &str) -> Vec<String> {
    let script =
        format!("sweepcast() {{ printf '%s\\0' \"$@\"; }}; vllm() {{ sweepcast \"$@\"; }}\n{command}");
    let output = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().split_terminator('\0').map(String::from).collect()
}

#[test]
fn the_command_on_the_page_gives_a_shell_the_same_words() {
    let dir = TempDir::new().unwrap();
    let names = ["a'b\" $(echo c) <script>|`echo d`", "line\nbreak ::error é\\"]
        .map(|it| shlex::try_quote(it).unwrap());
    let line = format!("report --gpu h200 --out out {LAUNCH} --served-model-name {}", names.join(" "));
    assert_eq!(run_in(dir.path(), &line).status, 0);
    let page = read(dir.path(), "report.html");
    let shown = page.split_once("<pre>").unwrap().1.split_once("</pre>").unwrap().0;
    assert!(!shown.contains(['<', '\n']));
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#x27;", "'"), ("&amp;", "&")];
    let command = entities.iter().fold(shown.to_string(), |text, (from, to)| text.replace(from, to));
    assert_eq!(words_of(&command), shlex::split(&line).unwrap());
}

#[test]
fn a_checkpoints_name_is_one_word_of_a_planned_command_or_is_refused() {
    let plan = |id: &str| {
        let model = include_str!("../../models/qwen3-32b.yaml")
            .replace("Qwen/Qwen3-32B-FP8", "other")
            .replace("Qwen/Qwen3-32B", &serde_json::to_string(id).unwrap());
        let line =
            "plan --catalog own --model qwen3-32b --gpu h200 --isl 128 --osl 128 --conc 4 --format commands";
        run_with(&[("own/qwen3-32b.yaml", &model)], line)
    };
    let id = "=cmd|<script>'\"$(echo a);echo b";
    let printed = plan(id);
    assert_eq!(words_of(&printed.stdout).get(1).map(String::as_str), Some(id), "{}", printed.stderr);
    let refused = plan("a\n::error::b");
    assert!(refused.status == 2 && refused.stderr.lines().count() == 1, "{}", refused.stderr);
}

#[test]
fn lengths_with_no_golden_value_are_marked_as_fitted() {
    let dir = TempDir::new().unwrap();
    run_in(dir.path(), "report --model qwen3.8-flash-next --gpu b200 --conc 4 --out out");
    assert_in_order(
        &read(dir.path(), "figures/acceptance.svg"),
        &["golden, measured", "fitted, not measured"],
    );
}

/// The text of each tip of a page's first figure, in the order of the Tab key.
fn tips(page: &str) -> Vec<&str> {
    let (figure, _) = page.split_once("<div class=\"narrow\">").unwrap();
    let spots = figure.split("class=\"point\" tabindex=\"0\"").skip(1);
    spots.map(|spot| spot.split_once("aria-hidden").unwrap().1.split_once("</div>").unwrap().0).collect()
}

#[test]
fn a_result_with_only_a_p90_is_drawn_on_that_axis_beside_a_plan() {
    let dir = TempDir::new().unwrap();
    let rows = "id,model,gpu,framework,scenario,isl,osl,conc,tp,tput_per_gpu,tpot_p90_ms\n\
                1,qwen3-32b,h200,vllm,fixed,1024,1024,24,2,777,25\n";
    fs::write(dir.path().join("rows.csv"), rows).unwrap();
    let plan = "--model qwen3-32b --gpu h200 --isl 1024 --osl 1024 --conc 4,64 --tp 2";
    let run = run_in(dir.path(), &format!("report {plan} --results rows.csv --out out"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    assert!(!read(dir.path(), "figures/frontier.svg").contains("measured, other"));
    assert_in_order(&read(dir.path(), "figures/frontier-p90.svg"), &["p90 interactivity", "measured, other"]);
    let parts =
        ["Given: 1 result", "median TPOT are not drawn: 1 of 1", "777 tok/s/GPU, p90 interactivity 40"];
    assert_in_order(&read(dir.path(), "report.html"), &parts);
}

#[test]
fn a_plan_is_shown_beside_the_entry_that_is_named_or_closest() {
    let repository = Repository::checkout();
    let report = |more: &str| {
        repository.run(&format!("report --model qwen3-32b --conc 32 --tp 2 --out out --force {more}"))
    };
    let same = "--gpu h200 --isl 1024 --osl 1024";
    assert_eq!(report(&format!("{same} --beside . --like small")).status, 0);
    let predicted = repository.run("predict --config small --format json").json();
    let merged =
        format!("Forecast: {:.0} tok/s/GPU", predicted["points"][1]["tput_per_gpu"].as_f64().unwrap());
    let page = read(repository.path(), "report.html");
    assert!(tips(&page).iter().any(|tip| tip.contains("Merged c8: TP2") && tip.contains(&merged)));
    assert_in_order(&page, &["Evidence", "<code>small</code> (2 points", "the merged sweep for vLLM 0.27"]);

    report(&format!("{same} --beside ."));
    assert!(read(repository.path(), "figures/frontier-p90.svg").contains("merged: large"));
    report("--gpu b200 --isl 1024 --osl 1024 --beside .");
    assert!(read(repository.path(), "summary.md").contains("The checkout has no entry"));
    assert_refused(&report("--gpu h200 --beside . --like small"), "with the plan's workload");
    assert_refused(&report(&format!("{same} --beside . --like smal")), "smal");
    assert_eq!(report(&format!("{same} --like small")).status, 2);
    assert_refused(&repository.run("report . --beside . --out other"), "is for a new plan");
}

#[test]
fn the_evidence_counts_a_stacks_rows_or_says_why_it_cannot() {
    let dir = TempDir::new().unwrap();
    let stack = "gpu=h200 engine=vllm model=qwen3-32b precision=bf16 serving=aggregated";
    let evidence = |calibration: &str| {
        let target = format!("--gpu h200 {LAUNCH}");
        let run =
            run_in(dir.path(), &format!("report --calibration {calibration} --out out --force {target}"));
        assert_eq!(run.status, 0, "{}", run.stderr);
        read(dir.path(), "report.html")
    };
    let bare = "schema: 2\nsource: ours\nintervals: {}\nbase: {}\nfactors:";
    fs::write(dir.path().join("none.yaml"), format!("{bare} {{}}\n")).unwrap();
    assert!(evidence("none.yaml").contains("no measurement of qwen3-32b (bf16) on H200 with vLLM"));

    let period = "{first: 2026-02-03, median: 2026-03-01, last: 2026-05-09}";
    let older = format!("{bare}\n  {stack}: {{}}\nperiods:\n  {stack}: {period}\n");
    fs::write(dir.path().join("older.yaml"), older).unwrap();
    assert_in_order(&evidence("older.yaml"), &["count is not recorded", "built in 2026-02 to 2026-05."]);

    let rows = "id,model,gpu,framework,scenario,isl,osl,conc,tp,tput_per_gpu,tpot_ms\n\
                1,qwen3-32b,h200,vllm,fixed,1024,1024,8,1,700,21\n\
                2,qwen3-32b,h200,vllm,fixed,1024,1024,16,1,1300,23\n";
    fs::write(dir.path().join("rows.csv"), rows).unwrap();
    for (from, to) in [("none", "two"), ("two", "four"), ("older", "unknown")] {
        let run =
            run_in(dir.path(), &format!("calibrate rows.csv --calibration {from}.yaml --out {to}.yaml"));
        assert_eq!(run.status, 0, "{}", run.stderr);
    }
    assert_in_order(&evidence("four.yaml"), &["has 4 measurements of qwen3-32b", "dates are not recorded"]);
    assert!(!fs::read_to_string(dir.path().join("unknown.yaml")).unwrap().contains("\nrows:"));
}

#[test]
fn a_guessed_version_and_thin_headroom_are_risks() {
    let dir = TempDir::new().unwrap();
    let page = |options: &str, fraction: f64| {
        let launch = format!("{LAUNCH} --gpu-memory-utilization {fraction}");
        run_in(dir.path(), &format!("report --gpu h200 {options} --out out --force {launch}"));
        read(dir.path(), "report.html")
    };
    let guessed = page("", 0.8);
    assert_in_order(&guessed, &["guessed version", "Evidence", "if the guessed engine version is right"]);
    assert!(!guessed.contains("thin headroom"));

    // Just under the first fraction that `check` warns of.
    let is_warned = |fraction: &f64| {
        let line = format!("check --gpu h200 --engine-version 0.27 --format json {LAUNCH}");
        !run_in(dir.path(), &format!("{line} --gpu-memory-utilization {fraction}"))
            .findings("gpu-headroom")
            .is_empty()
    };
    let warned = (190..200).map(|step| f64::from(step) / 200.0).find(is_warned).unwrap();
    let thin = page("--engine-version 0.27", warned - 0.005);
    assert_in_order(&thin, &["Risks", "thin headroom", "chance of running out", "Evidence"]);
    assert!(!thin.contains("guessed"));
}

#[test]
fn a_line_does_not_cross_the_loads_of_another_arm() {
    let figure = |other: &str| {
        let rows = format!(
            "[4, 64], worker: {{tp: 2}}}}\n      - {{srt-recipe: 'recipe.yaml:override_large', conc-list: {other}, worker: {{tp: 4}}}}"
        );
        let master = MASTER.replacen("[4, 8], worker: {tp: 2}}", &rows, 1);
        let repository = Repository::new(&[(MASTER_PATH, &master), ("recipe.yaml", RECIPE)]);
        assert_eq!(repository.run("report --config small --out out").status, 0);
        let page = read(repository.path(), "report.html");
        assert!(tips(&page).iter().any(|tip| tip.contains("TP2") && tip.contains("memory fraction 0.9,")));
        assert!(tips(&page).iter().any(|tip| tip.contains("TP4") && tip.contains("memory fraction 0.85,")));
        // The first arm's lines, the legend's sample among them.
        read(repository.path(), "figures/frontier.svg")
            .matches("stroke=\"#0072b2\" stroke-width=\"2\"")
            .count()
    };
    assert_eq!([figure("[16]"), figure("[4, 16, 128]")], [1, 2]);
}

#[test]
fn a_draft_length_or_an_offload_makes_an_arm() {
    let variants = r#"
override_draft:
  roles:
    agg:
      args: {tensor-parallel-size: 2, speculative-config: '{"method": "ngram", "num_speculative_tokens": 3}'}
override_offload:
  roles:
    agg:
      args: {tensor-parallel-size: 2, kv-offloading-size: 64}
"#;
    let rows = ["draft", "offload"].map(|variant| {
        format!(
            "\n      - {{srt-recipe: 'recipe.yaml:override_{variant}', conc-list: [4], worker: {{tp: 2}}}}"
        )
    });
    let master = MASTER.replacen("{tp: 2}}", &format!("{{tp: 2}}}}{}", rows.concat()), 1);
    let repository =
        Repository::new(&[(MASTER_PATH, &master), ("recipe.yaml", &format!("{RECIPE}{variants}"))]);
    assert_eq!(repository.run("report --config small --out out").status, 0);
    let figure = read(repository.path(), "figures/frontier.svg");
    assert_in_order(&figure, &["TP2, no draft, no", "TP2, draft 3, no", "TP2, no draft, "]);
    assert_in_order(&read(repository.path(), "summary.md"), &["| c4a |", "| c4b |", "| c4c |"]);
}

#[test]
fn a_change_is_titled_by_its_edits_and_leads_with_those_that_move_a_figure() {
    let repository = Repository::checkout();
    let page = || {
        assert_eq!(repository.run("report --base main --out out --force").status, 0);
        read(repository.path(), "report.html")
    };
    repository.edit("recipe.yaml", "0.9\n", "0.9\n        api-server-count: 2\n");
    let idle = page();
    assert!(idle.contains("<h1>small: api-server-count unset → 2</h1>"));
    assert!(idle.contains("speed not modelled") && !idle.contains("±0%"));

    repository.edit("recipe.yaml", "0.85\n", "0.8\n        api-server-count: 2\n");
    let parts =
        ["<h1>large and 1 more: changes gpu-memory-utilization, api", "Decision", "0.85 → 0.8", "small, "];
    assert_in_order(&page(), &parts);
}
