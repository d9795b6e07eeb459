//! A new plan: its text, and the names that all its formats share.

mod commands;
mod legend;
mod like;
pub(super) mod summary;
mod table;

pub use commands::commands;
pub(super) use legend::legend;
pub use table::flat_table;
pub(super) use table::{comparison, losers, table};

use crate::document::{Plan, PlannedPoint, Plans};
use crate::report::terminal::{assumed, labelled};
use crate::report::{BOLD, first_few, paint};
use summary::paragraphs;

/// The decision, its main risks and the points. With `why`, also the reason for each choice.
pub fn text(plans: &Plans, why: bool) -> String {
    let ending = match (plans.points.is_empty(), why) {
        (true, _) => String::new(),
        (false, true) => legend(&table::explained(&Vec::from_iter(&plans.points))),
        (false, false) => "--why explains the columns and each choice.\n".into(),
    };
    if let Some(likeness) = &plans.like {
        return paragraphs([like::text(likeness, &plans.points, why), ending]);
    }
    let compared = plans
        .comparison
        .iter()
        .filter_map(|it| Some(format!("{}\n{}", labelled("", &summary::choice(it)?), comparison(it).text())));
    let each = plans.each().map(|(plan, points)| plan_text(plan, &points, why));
    paragraphs(compared.chain(each).chain([ending]))
}

fn plan_text(plan: &Plan, points: &[&PlannedPoint], why: bool) -> String {
    let title = paint(BOLD, &plan.subject) + "\n";
    let losers = |heading| losers(plan, heading, why).map(|it| it.text()).unwrap_or_default();
    if points.is_empty() {
        let reason = labelled("", &plan.reasons.join(" ")) + &assumed(&plan.assumptions);
        return paragraphs([title, reason, losers("what is short")]);
    }
    let mut decision = summary::decision(points, plan.running.gpu_hours);
    if !plan.unserved.is_empty() {
        let concs = first_few(plan.unserved.iter().map(u32::to_string), ", ");
        decision += &format!(" No layout serves concurrency {concs} within its memory and the limits.");
    }
    let mut parts =
        vec![title + &labelled("", &decision), summary::risks(&plan.risks, &plan.assumptions, why)];
    if why {
        let reasons = plan.headed_reasons().map(|(heading, text)| labelled(&format!("{heading:9}"), text));
        parts.extend([table::explained(points).text(), reasons.collect(), losers("why it lost")]);
    } else {
        let policy = plan.headed_reasons().filter(|(heading, _)| *heading == "Policy");
        parts.extend([
            table::brief(points).text(),
            policy.map(|(_, text)| labelled("policy: ", text)).collect(),
        ]);
    }
    paragraphs(parts)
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
