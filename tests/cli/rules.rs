use serde_json::Value;

use crate::repository::{MASTER_PATH, Repository};
use crate::support::{run, run_with};

fn fires(rule: &str, example: &Value) -> bool {
    if let Some(change) = example.get("change") {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let repository = Repository::new(&[
            (MASTER_PATH, &text(&change["master"])),
            ("recipe.yaml", &text(&change["recipe"])),
        ]);
        repository.edit(MASTER_PATH, &text(&change["edit"][0]), &text(&change["edit"][1]));
        repository.write("perf-changelog.yaml", &text(&change["changelog"]));
        return !repository.run("check --base main --format json").findings(rule).is_empty();
    }
    if let Some(files) = example["files"].as_array() {
        let files: Vec<_> =
            files.iter().map(|it| (it[0].as_str().unwrap(), it[1].as_str().unwrap())).collect();
        return !run_with(&files, "check --format json").findings(rule).is_empty();
    }
    let checkout = ["master", "recipe"].map(|file| example["checkout"][file].as_str());
    let answer = match (example["recipe"].as_str(), checkout) {
        (Some(recipe), _) => run_with(&[("r.yaml", recipe)], "check --format json r.yaml"),
        (_, [Some(master), Some(recipe)]) => run_with(
            &[("configs/example-master.yaml", master), ("recipe.yaml", recipe)],
            "check --format json",
        ),
        _ => run(&format!("check --format json {}", example["command"].as_str().unwrap())),
    };
    !answer.findings(rule).is_empty()
}

#[test]
fn every_rule_fires_on_its_bad_example_and_not_on_its_good_one() {
    let listed = run("list rules --format json").json();
    let rules = listed["rules"].as_array().unwrap();
    assert!(!rules.is_empty());
    let wrong: Vec<&str> = (rules.iter().map(|rule| (rule["name"].as_str().unwrap(), rule)))
        .filter(|(name, rule)| !fires(name, &rule["bad"]) || fires(name, &rule["good"]))
        .map(|(name, _)| name)
        .collect();
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn one_line_is_one_finding_for_all_its_points() {
    let recipe = "base:
  engine: {type: vllm}
  model: {path: moonshotai/Kimi-K3}
  resources: {gpu_type: b300}
  roles: {agg: {args: {tensor-parallel-size: 4}}}
zip_override_load:
  benchmark: {env: {CONC: [2, 4, 8]}}
";
    let found = run_with(&[("r.yaml", recipe)], "check --format json r.yaml").findings("weights-do-not-fit");
    assert_eq!(found.len(), 1);
    assert_eq!((found[0]["file"].as_str(), found[0]["line"].as_u64()), (Some("r.yaml"), Some(5)));
    assert_eq!(found[0]["points"].as_array().unwrap().len(), 3);
}
