//! A new plan: its text, and the names that all its formats share.

mod commands;
pub mod comparison;
mod data;
mod reasons;
mod running;
mod table;

pub use commands::commands;
pub use data::{document, flat_table};
pub(super) use reasons::reasons;
pub(super) use table::{losers, table};

use crate::deployment::Role;
use crate::plan::{Plan, PlannedPoint, Rejection, Request};
use crate::report::terminal::{assumed, labelled};
use crate::report::{BOLD, counted, paint, safe};

/// What the plan is for, in one line.
pub fn subject(request: &Request) -> String {
    let site = request.tuner.site;
    let workload =
        request.workload.lengths().map_or("agentic".into(), |(isl, osl)| format!("{isl} in, {osl} out"));
    let offload = request.tuner.offload.map(|tool| format!(", {} offload", tool.name())).unwrap_or_default();
    let (model, precision) = (&site.weights.model.name, site.weights.checkpoint.precision());
    let gpu = site.gpu.name.to_uppercase();
    format!(
        "{model} ({precision}) on {gpu}, {} {}, {workload}{offload}",
        site.engine.title(),
        site.release.version
    )
}

/// With `why`, every layout that lost is listed.
pub fn text(plan: &Plan, request: &Request, why: bool) -> String {
    let title = paint(BOLD, &safe(&subject(request)));
    let losers =
        |heading| losers(plan, heading, why).map(|it| format!("\n{}", it.text())).unwrap_or_default();
    if plan.points.is_empty() {
        return format!(
            "{title}\n\n{}{}{}",
            labelled("", &nothing_fits(plan, request)),
            assumed(&request.tuner.site.assumptions()),
            losers("what is short")
        );
    }
    let reasons: String = reasons(plan, request)
        .iter()
        .map(|(heading, text)| labelled(&format!("{heading:9}"), text))
        .collect();
    format!(
        "{title}\n\n{}\n{reasons}{}",
        table(plan, request).text(),
        if why { losers("why it lost") } else { String::new() }
    )
}

pub fn nothing_fits(plan: &Plan, request: &Request) -> String {
    let (site, most) = (request.tuner.site, request.space.most_gpus);
    let room =
        if most == site.host.gpus_per_node { "one node".into() } else { counted(most as usize, "GPU") };
    let verdict = match plan.rejected.is_empty() {
        true => {
            format!("{} has no layout of this model with the pinned sizes on {room}.", site.engine.title())
        }
        false => format!("Nothing fits on {room}."),
    };
    let advice = plan.smallest.map_or("No other layout would work either.".into(), |layout| {
        let option =
            if layout.gpus() > most { format!(" (--max-gpus {})", layout.gpus()) } else { String::new() };
        format!(
            "The smallest setup that works is {layout} on {}{option}.",
            counted(layout.gpus() as usize, "GPU")
        )
    });
    format!("{verdict} {advice}")
}

fn loser(Rejection { layout, role, prefill, .. }: &Rejection) -> String {
    match (role, prefill) {
        (_, Some(prefill)) => format!("{layout} decode + {prefill} prefill"),
        (Role::Prefill, None) => format!("{layout} prefill"),
        _ => layout.to_string(),
    }
}

/// The workers that decode.
pub fn arrangement(point: &PlannedPoint) -> String {
    let layout = point.tuned.settings.layout;
    match point.pools.as_slice() {
        [_, decode] => format!("{} x {layout} decode", decode.count),
        _ => layout.to_string(),
    }
}

/// The forecast in a few words, for a recipe's comment.
pub fn comment(point: &PlannedPoint) -> String {
    let forecast = &point.tuned.forecast;
    format!("forecast: {:.0} tok/s/GPU, {:.0} tok/s/user", forecast.tput_per_gpu, forecast.interactivity())
}
