//! `--set`, through the real binary.

use crate::support::run;

const TP4: &str = "--gpu b300 --conc 8 -- vllm serve moonshotai/Kimi-K3 -tp 4 --gpu-memory-utilization 0.9";

#[test]
fn check_shows_the_finding_that_a_change_mends() {
    let output = run(&format!("check --set tensor-parallel-size=8 {TP4}"));
    assert_eq!(output.status, 0);
    let row = output.stdout.lines().find(|line| line.contains("weights-do-not-fit")).unwrap();
    assert!(row.split_whitespace().rev().take(2).eq(["none", "error"]), "{row}");
}

#[test]
fn json_holds_the_answer_before_the_change_too() {
    let answer = run(&format!("predict --format json --set agg.tp=8 {TP4}")).json();
    let tp = |document: &serde_json::Value| document["points"][0]["workers"][0]["layout"]["tp"].clone();
    assert_eq!((tp(&answer["before"]), tp(&answer)), (4.into(), 8.into()));
}

#[test]
fn a_role_that_the_target_lacks_is_an_error() {
    let output = run(&format!("ladder --set decode.max-num-seqs=4 {TP4}"));
    assert!(output.status == 2 && output.stderr.contains("role"), "{}", output.stderr);
}
