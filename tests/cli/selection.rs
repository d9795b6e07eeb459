//! `--conc` on a sweep.

use serde_json::Value;

use crate::repository::Repository;
use crate::support::{RECIPE, assert_refused, assert_says, run_with};

fn loads(points: &Value) -> Vec<String> {
    points
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["config"].as_str().unwrap(), it["conc"]))
        .collect()
}

#[test]
fn a_concurrency_selects_its_points_and_leaves_their_figures_alone() {
    let checkout = Repository::checkout();
    let one = checkout.run("predict . --conc 8 --format json").json();
    assert_eq!(loads(&one["points"]), ["small 8"]);
    assert_eq!(one["points"][0], checkout.run("predict . --format json").json()["points"][1]);
    assert_eq!(loads(&checkout.run("check . --conc 16 --format json").json()["checked"]), ["large 16"]);
}

#[test]
fn a_load_that_no_point_has_runs_on_the_nearest_of_each_arm_and_says_so() {
    let points = Repository::checkout().run("predict . --conc 7 --format json").json()["points"].clone();
    assert_eq!(loads(&points), ["small 7", "large 7"]);
    let said = Value::from(points[0]["assumptions"].to_string());
    assert_says(&said, "the settings of concurrency 8, since no point has 7; these workers run at 4, 8");
}

#[test]
fn edits_and_comparisons_need_the_point_itself() {
    let checkout = Repository::checkout();
    for line in ["check . --conc 7 --fix", "check . --conc 7 --base main"] {
        assert_refused(&checkout.run(line), "no point has concurrency 7; the target has 4, 8, 16");
    }
}

#[test]
fn only_the_selected_points_are_fixed_or_compared() {
    let checkout = Repository::checkout();
    checkout.starve();
    let mends = |conc: u32| checkout.run(&format!("check . --conc {conc} --diff")).stdout.contains("0.995");
    assert_eq!([mends(8), mends(16)], [true, false]);
    let warns = |conc: u32| {
        !checkout
            .run(&format!("check . --conc {conc} --base main --format json"))
            .findings("gpu-headroom")
            .is_empty()
    };
    assert_eq!([warns(8), warns(16)], [true, false]);
}

#[test]
fn a_lone_recipe_takes_the_concurrency_as_its_load() {
    let answer = run_with(&[("r.yaml", RECIPE)], "predict r.yaml --conc 7 --format json").json();
    assert_eq!(answer["points"][0]["conc"], 7);
    assert!(!answer.to_string().contains("the settings of"));
}
