//! Writes `docs/rules.md` from the rules, and fails when the page differs.

use serde_json::Value;

use crate::support::run;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
const REGENERATE: &str = "UPDATE_DOCS=1 cargo test --test cli rules_page";

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn example(example: &Value) -> String {
    if let Some(change) = example.get("change") {
        let [before, after, changelog] =
            [&change["edit"][0], &change["edit"][1], &change["changelog"]].map(text);
        return format!(
            "```yaml\n# new in perf-changelog.yaml, as a conc-list goes from {before} to {after}\n{changelog}```"
        );
    }
    if let Some(files) = example["files"].as_array() {
        let files: Vec<_> =
            files.iter().map(|file| format!("# {}\n{}", text(&file[0]), text(&file[1]))).collect();
        return format!("```yaml\n{}```", files.join("---\n"));
    }
    let checkout = &example["checkout"];
    match (example["command"].as_str(), example["recipe"].as_str()) {
        (Some(words), _) => format!("```sh\nsweepcast check {words}\n```"),
        (_, Some(recipe)) => format!("```yaml\n{recipe}```"),
        _ => format!(
            "```yaml\n# configs/example-master.yaml\n{}---\n# recipe.yaml\n{}```",
            text(&checkout["master"]),
            text(&checkout["recipe"])
        ),
    }
}

fn page(rules: &[Value]) -> String {
    let mut page = format!(
        "<!-- Generated from src/check/rules by `{REGENERATE}`. -->\n# Rules\n\n\
         `sweepcast check` runs every rule on every point, and `sweepcast explain RULE` prints one of them.\n\
         An error will not run or is certainly wrong. A warning is likely to fail, mislead or cost more than \
         about 2%.\nA note is worth knowing.\n\n| Rule | Class | Finds that |\n|---|---|---|\n"
    );
    for rule in rules {
        let [name, class, summary] = ["name", "class", "summary"].map(|key| text(&rule[key]));
        page += &format!("| [`{name}`](#{name}) | {class} | {summary} |\n");
    }
    for rule in rules {
        let (name, why) = (text(&rule["name"]), text(&rule["why"]));
        let (bad, good) = (example(&rule["bad"]), example(&rule["good"]));
        page += &format!("\n## {name}\n\n{why}\n\nBad:\n\n{bad}\n\nGood:\n\n{good}\n");
    }
    page
}

#[test]
fn the_page_shows_the_rules_as_they_are() {
    let wanted = page(run("list rules --format json").json()["rules"].as_array().unwrap());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &wanted).unwrap();
    }
    let written = std::fs::read_to_string(PAGE).unwrap_or_default();
    assert!(written == wanted, "docs/rules.md is stale; run `{REGENERATE}`");
}
