//! A new plan: its text, and the names that all its formats share.

mod commands;
mod like;
mod table;

pub use commands::commands;
pub use table::flat_table;
pub(super) use table::{comparison, losers, table};

use crate::document::{Plan, PlannedPoint, Plans};
use crate::report::terminal::{assumed, labelled};
use crate::report::{BOLD, paint};

/// With `why`, every layout that lost is listed.
pub fn text(plans: &Plans, why: bool) -> String {
    if let Some(likeness) = &plans.like {
        return like::text(likeness, &plans.points);
    }
    let each: Vec<String> = plans.each().map(|(plan, points)| plan_text(plan, &points, why)).collect();
    let compared = plans.comparison.as_ref().filter(|it| !it.gpus.is_empty());
    let compared = compared.map(|it| format!("\n{}\n\n{}", paint(BOLD, "Comparison"), comparison(it).text()));
    each.join("\n") + &compared.unwrap_or_default()
}

fn plan_text(plan: &Plan, points: &[&PlannedPoint], why: bool) -> String {
    let title = paint(BOLD, &plan.subject);
    let losers =
        |heading| losers(plan, heading, why).map(|it| format!("\n{}", it.text())).unwrap_or_default();
    if points.is_empty() {
        let (reason, assumed) = (labelled("", &plan.reasons.join(" ")), assumed(&plan.assumptions));
        return format!("{title}\n\n{reason}{assumed}{}", losers("what is short"));
    }
    let reasons: String =
        plan.headed_reasons().map(|(heading, text)| labelled(&format!("{heading:9}"), text)).collect();
    let losers = if why { losers("why it lost") } else { String::new() };
    format!("{title}\n\n{}\n{reasons}{losers}", table(points).text())
}

/// The workers that decode.
pub(super) fn arrangement(PlannedPoint { decode, prefill, .. }: &PlannedPoint) -> String {
    match prefill {
        Some(_) => format!("{} x {} decode", decode.workers, decode.layout),
        None => decode.layout.to_string(),
    }
}

/// The forecast in a few words, for a recipe's comment.
pub fn comment(point: &PlannedPoint) -> String {
    format!("forecast: {:.0} tok/s/GPU, {:.0} tok/s/user", point.speed.tput_per_gpu, point.tokens_per_user)
}
