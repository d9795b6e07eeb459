//! The number of threads changes no byte of any output.

#[path = "../bench/inputs.rs"]
mod inputs;

use crate::support::{binary, finish};

#[test]
fn every_command_prints_the_same_on_one_thread_and_on_many() {
    let dir = tempfile::tempdir().unwrap();
    inputs::checkout(dir.path(), 12);
    inputs::table(&dir.path().join("rows.csv"), 300);
    let lines = [
        "check",
        "points",
        "predict",
        "ladder --config entry-1",
        "predict --table rows.csv",
        "plan --model qwen3-32b --gpu h200,b200",
    ];
    let outputs = lines.map(|line| {
        let [one, many] = ["1", "7"].map(|threads| {
            finish(binary(dir.path(), &format!("{line} --format json")).env("RAYON_NUM_THREADS", threads))
        });
        assert!(one.stdout == many.stdout, "{line}");
        one.json()
    });
    // The benchmark would flatter if its points were skipped.
    assert_eq!(outputs[0]["checked"].as_array().unwrap().len(), 12 * inputs::POINTS_AN_ENTRY);
    assert!(outputs[4]["points"].as_array().unwrap().iter().all(|row| row["tput_per_gpu"].is_number()));
}
