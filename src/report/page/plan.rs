//! The review of a new plan, on one GPU or several.

use super::{Charted, Page, Risk, Section, whole};
use crate::Severity;
use crate::document::{Check, Comparison, Plan, PlannedPoint, Plans};
use crate::report::figures::{Topic, frontier};
use crate::report::plot::{Figure, Rule};
use crate::report::{counted, first_few, plan as words, wording};

/// `charted` has one item for each plan. `checks` are of the recipes that the plans would write.
pub fn page(plans: &Plans, charted: &[Charted], checks: &[Check]) -> Page {
    let checked = checks.iter().map(|check| check.checked.len()).sum();
    let mut page = Page {
        kind: "Sweep plan",
        title: title(plans),
        coverage: format!("Checked {}, as `plan --out` would write them", counted(checked, "point")),
        ..Page::default()
    };
    let names: Vec<String> = gpus(plans).collect();
    page.sum_up(&Vec::from_iter(names.iter().map(String::as_str).zip(charted)));
    checks.iter().for_each(|check| page.heed(check));
    for ((plan, points), charted) in plans.each().zip(charted) {
        let on =
            if plans.only.is_none() { format!("On {}: ", plan.gpu.to_uppercase()) } else { String::new() };
        let mut section = Section::of(&plan.subject, &plan.gpu, charted);
        section.notes.extend(plan.headed_reasons().map(|(heading, text)| (heading.into(), text.clone())));
        for risk in &plan.risks {
            let is_said = match risk.kind {
                "version" => true,
                "memory" => charted.profile.thin().next().is_some(),
                _ => false,
            };
            if !is_said {
                page.risks.push(Risk::note(risk.kind, format!("{on}{}", risk.text)));
            }
        }
        if points.is_empty() {
            section.topics.clear();
            section.tables.extend(words::losers(plan, "what is short", false));
        } else {
            section.tables.push(words::table(&points));
        }
        page.grounds.push(format!("{on}{}", choice(plan, &points)));
        page.sections.push(section);
    }
    let compared = plans.comparison.as_ref().and_then(|comparison| Some((comparison, winner(comparison)?)));
    page.decision = match (&plans.only, compared) {
        (Some(plan), _) if !plans.points.is_empty() => {
            format!("Run {} on {}.", counted(plans.points.len(), "point"), plan.gpu.to_uppercase())
        }
        (_, Some((comparison, winner))) => {
            page.sections.insert(0, side_by_side(plans, charted, comparison, &winner));
            let doubt =
                if comparison.has_clear_lead() { "" } else { " That lead is within the forecasts' error." };
            format!("{winner}.{doubt}")
        }
        _ => "There is no sweep to run.".into(),
    };
    if page.count(Severity::Error) + page.count(Severity::Warning) > 0 {
        page.decision += " Weigh the risks first.";
    }
    page.finished()
}

fn gpus(plans: &Plans) -> impl Iterator<Item = String> {
    plans.each().map(|(plan, _)| plan.gpu.to_uppercase())
}

fn title(plans: &Plans) -> String {
    match (&plans.only, plans.each().next()) {
        (Some(plan), _) => plan.subject.clone(),
        (None, Some((first, _))) => {
            format!("{} on {}", first.model, gpus(plans).collect::<Vec<_>>().join(", "))
        }
        (None, None) => String::new(),
    }
}

fn choice(plan: &Plan, points: &[&PlannedPoint]) -> String {
    if points.is_empty() {
        return plan.reasons.join(" ");
    }
    let arm = |point: &&PlannedPoint| match point.decode.draft_len {
        0 => format!("{} with no draft", words::arrangement(point)),
        len => format!("{} drafting {}", words::arrangement(point), counted(len as usize, "token")),
    };
    let describe = |name: String| {
        let members = points.iter().filter(|point| arm(point) == name);
        let concs: Vec<String> = members.map(|point| point.conc.to_string()).collect();
        format!("{name} at concurrency {}", concs.join(", "))
    };
    first_few(wording::tally(points.iter().map(arm)).into_keys().map(describe), "; ") + "."
}

fn winner(comparison: &Comparison) -> Option<String> {
    let best = comparison.best()?;
    let lead = match best.cost_per_million_tokens {
        Some(cost) => format!("costs least: {cost:.3} for a million tokens"),
        None => format!("serves most: {} tokens/s per GPU", whole(best.tput_per_gpu)),
    };
    Some(format!(
        "At {:.0} tokens/s per user, {} {lead}",
        comparison.tokens_per_user,
        best.gpu.to_uppercase()
    ))
}

fn side_by_side(plans: &Plans, charted: &[Charted], comparison: &Comparison, title: &str) -> Section {
    let profiles = charted.iter().map(|sweep| &sweep.profile);
    let sweeps: Vec<_> =
        gpus(plans).zip(profiles).filter(|(_, profile)| !profile.points.is_empty()).collect();
    let caption =
        "Compare the GPUs at one speed; where their 80% bands overlap, the forecast cannot rank them.";
    let figure = Figure {
        subtitle: self::title(plans),
        rules: vec![Rule { label: "compared here".into(), at: comparison.tokens_per_user, vertical: true }],
        ..frontier::of_several(title.into(), caption, &sweeps)
    };
    Section {
        heading: "The GPUs side by side".into(),
        folder: "comparison".into(),
        tables: vec![words::comparison(comparison)],
        topics: vec![Topic { heading: "Throughput", figures: vec![figure], missing: Vec::new() }],
        ..Section::default()
    }
}
