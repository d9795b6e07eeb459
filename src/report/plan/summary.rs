//! What every kind of plan leads with: the decision and its risks.

use crate::document::{Comparison, PlanRisk, PlannedPoint};
use crate::report::terminal::{assumed, labelled};
use crate::report::{BOLD, counted, paint};

/// The risks that are shown without `--why`.
const MAIN_RISKS: usize = 3;

/// What to run, what that costs and what it reaches.
pub fn decision(points: &[&PlannedPoint], gpu_hours: f64) -> String {
    let most =
        |figure: fn(&PlannedPoint) -> f64| points.iter().max_by(|a, b| figure(a).total_cmp(&figure(b)));
    let Some((fullest, fastest)) = most(|it| it.speed.tput_per_gpu).zip(most(|it| it.tokens_per_user)) else {
        return String::new();
    };
    let speed = fullest.speed;
    let is_measured = speed.tput_low == speed.tput_high;
    let range = format!("80% interval {:.0} to {:.0}", speed.tput_low, speed.tput_high);
    format!(
        "Run {}, for about {}. Expect up to {:.0} tok/s/GPU at concurrency {} ({}), and up to {:.0} tok/s/user at \
         concurrency {}.",
        counted(points.len(), "point"),
        counted(gpu_hours.ceil() as usize, "GPU-hour"),
        speed.tput_per_gpu,
        fullest.conc,
        if is_measured { "measured" } else { &range },
        fastest.tokens_per_user,
        fastest.conc
    )
}

/// The gravest risks, or with `why` all of them, and then each guess that they do not name.
pub fn risks(risks: &[PlanRisk], guesses: &[String], why: bool) -> String {
    let shown: Vec<&PlanRisk> = risks.iter().take(if why { risks.len() } else { MAIN_RISKS }).collect();
    let lines: String = shown
        .iter()
        .map(|risk| labelled(&format!("  {:10}", format!("{}:", risk.kind)), &risk.text))
        .collect();
    let unnamed = guesses.iter().filter(|guess| !shown.iter().any(|risk| risk.text.contains(guess.as_str())));
    let heading = if shown.is_empty() { String::new() } else { paint(BOLD, "Risks") + "\n" };
    heading + &lines + &assumed(unnamed)
}

/// Which GPU to take, and whether the forecast can tell.
pub fn choice(comparison: &Comparison) -> Option<String> {
    let (best, speed) = (comparison.best()?, comparison.tokens_per_user);
    let name = best.gpu.to_uppercase();
    let Some(second) = comparison.runner_up() else {
        return Some(format!("Only {name} has a plan."));
    };
    let (ours, theirs) = match best.cost_per_million_tokens.zip(second.cost_per_million_tokens) {
        Some((ours, theirs)) => {
            (format!("costs least: {ours:.3} for a million tokens"), format!("{theirs:.3}"))
        }
        None => (
            format!("serves most: {:.0} tok/s/GPU", best.tput_per_gpu),
            format!("{:.0}", second.tput_per_gpu),
        ),
    };
    let doubt = if comparison.has_clear_lead() { "" } else { " That lead is within the forecasts' error." };
    Some(format!(
        "At {speed:.0} tok/s/user, {name} {ours}, against {theirs} on {}.{doubt}",
        second.gpu.to_uppercase()
    ))
}

/// The parts that have anything to say, with a blank line between them.
pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
