//! What a plan's text leads with, and the names of its speeds.

use serde_json::Value;

use crate::repository::Repository;
use crate::support::run;

const KIMI: &str = "plan --model kimi-k3 --gpu b300 --kv-offload mooncake --points 4";
const DENSE: &str = "plan --model qwen3-32b --isl 1024 --osl 1024 --tp 2 --conc 4,64";

fn flowed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn risks(line: &str) -> Vec<String> {
    let plan = run(&format!("{line} --format json")).json();
    plan["risks"].as_array().unwrap().iter().map(|risk| risk["kind"].as_str().unwrap().into()).collect()
}

#[test]
fn the_decision_and_at_most_three_risks_come_before_the_table_without_jargon() {
    let text = run(KIMI).stdout;
    let (lead, _) = text.split_once("\nconc ").unwrap();
    // Four runs of an hour and a quarter on eight GPUs.
    assert!(lead.contains("Run 4 points, for about 40 GPU-hours."), "{text}");
    let listed = lead.lines().filter(|line| line.starts_with("  ") && !line.starts_with("   "));
    assert!((1..=3).contains(&listed.count()), "{text}");
    let explained = flowed(&run(&format!("{KIMI} --why")).stdout);
    for jargon in ["ladder", "break-even", " segment", "m = "] {
        assert!(!text.contains(jargon) && !explained.contains(jargon), "{jargon}");
    }
    assert!(explained.contains("why it lost") && explained.contains("1 / the median time"), "{explained}");
}

#[test]
fn risks_are_those_of_the_plan_at_hand() {
    let line = format!("{DENSE} --gpu h200");
    assert!(risks(&line).contains(&"version".into()));
    let pinned = risks(&format!("{line} --engine-version 0.27"));
    assert!(
        !["version", "cache", "draft"].iter().any(|kind| pinned.contains(&kind.to_string())),
        "{pinned:?}"
    );
    assert!(risks("plan --model minimax-m3 --gpu h200")[..3].contains(&"cache".into()));
}

#[test]
fn several_gpus_lead_with_the_choice_and_say_when_it_is_a_toss_up() {
    let text = |prices: &str| flowed(&run(&format!("{DENSE} --gpu b200,b300 {prices}")).stdout);
    assert!(text("").contains("That lead is within the forecasts' error."));
    let priced = text("--price 1,100");
    assert!(priced.starts_with("At ") && priced.contains("B200 costs least"), "{priced}");
    assert!(!priced.contains("That lead"));
}

#[test]
fn a_review_names_an_edit_once_for_all_its_points() {
    let checkout = Repository::checkout();
    checkout.starve();
    let text = flowed(&checkout.run("plan . --config small").stdout);
    assert!(text.starts_with("Keep the sweep's 2 points") && text.contains("Risks memory:"), "{text}");
    assert_eq!(text.matches("set gpu-memory-utilization").count(), 1, "{text}");
    assert!(text.contains("for #0, #1, set") && !text.contains("-0%") && !text.contains("0 gaps"), "{text}");
}

#[test]
fn each_speed_is_the_inverse_of_its_own_time_in_every_document() {
    let checkout = Repository::checkout();
    let first = |line: &str| checkout.run(&format!("{line} --format json")).json()["points"][0].clone();
    let (predicted, reviewed) = (first("predict . --config small"), first("plan . --config small"));
    let planned = first(&format!("{DENSE} --gpu h200"));
    let is_inverse =
        |speed: &Value, ms: &Value| (speed.as_f64().unwrap() * ms.as_f64().unwrap() - 1e3).abs() < 1e-6;
    for (point, median, times) in [
        (&predicted, "interactivity", &predicted),
        (&reviewed, "interactivity", &predicted),
        (&planned, "tokens_per_user", &planned),
    ] {
        assert!(is_inverse(&point[median], &times["tpot_ms"]), "{point}");
        assert!(is_inverse(&point["p90_intvty"], &times["tpot_p90_ms"]), "{point}");
        assert!(point["end_to_end_interactivity"].as_f64() < point["p90_intvty"].as_f64(), "{point}");
    }
}
