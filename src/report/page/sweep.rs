//! The review of sweeps that already exist.

use indexmap::IndexMap;

use super::{Charted, Note, Page, Section};
use crate::Severity;
use crate::document::{Check, PointId, Review};
use crate::plan::profile::{Pace, Profile, Profiled};
use crate::report::figures::arms::{arrangement, offload};
use crate::report::{Table, counted, first_few, names, review as words};

/// The points of one config under one workload, which share a frontier.
pub struct Sweep {
    pub name: String,
    pub config: Option<String>,
    pub charted: Charted,
    pub review: Review,
}

/// The name of a point's sweep.
pub fn name_of(id: &PointId) -> String {
    // The variants of a lone recipe are one sweep.
    let file = id.recipe.as_deref().map(|recipe| recipe.rsplit_once(':').map_or(recipe, |it| it.0).into());
    names::name(&PointId { conc: None, recipe: file, ..id.clone() })
}

pub fn page(sweeps: &[Sweep], check: &Check) -> Page {
    let mut page = Page {
        kind: "Sweep review",
        coverage: format!("Checked {}", counted(check.checked.len(), "point")),
        ..Page::default()
    };
    let mut configs: Vec<String> = sweeps.iter().filter_map(|sweep| sweep.config.clone()).collect();
    configs.dedup();
    page.title = match sweeps {
        [only] => only.name.clone(),
        _ if configs.is_empty() => counted(sweeps.len(), "sweep"),
        _ => first_few(configs, ", "),
    };
    let shown = || sweeps.iter().filter(|sweep| !sweep.is_empty());
    for sweep in shown() {
        let profile = &sweep.charted.profile;
        let about = if sweeps.len() > 1 { sweep.name.clone() } else { stack(profile) };
        page.grounds.push(format!("{about}: {}", standing(profile, &sweep.review)));
        page.sections.push(sweep.section());
    }
    page.sum_up(&shown().map(|sweep| (sweep.name.as_str(), &sweep.charted)).collect::<Vec<_>>());
    page.heed(check);
    let thin: usize = shown().map(|sweep| sweep.charted.profile.thin().count()).sum();
    page.decision = match [Severity::Error, Severity::Warning].map(|severity| page.count(severity)) {
        [0, 0] if check.checked.is_empty() => "No point could be judged.".into(),
        [0, 0] if !check.skipped.is_empty() => format!(
            "Only {} of {} points could be judged; nothing stands in their way.",
            check.checked.len(),
            check.checked.len() + check.skipped.len()
        ),
        [0, 0] if thin > 0 => format!(
            "Nothing stands in the way of running {}, but memory is thin at {thin} of them.",
            counted(check.checked.len(), "point")
        ),
        [0, 0] => {
            format!("Nothing stands in the way of running {}.", counted(check.checked.len(), "point"))
        }
        [0, warnings] => format!("Weigh {} before running this.", counted(warnings, "warning")),
        [errors, _] => format!("Do not run this yet: fix {} first.", counted(errors, "error")),
    };
    page.finished()
}

impl Sweep {
    /// Whether no point can be deployed.
    pub fn is_empty(&self) -> bool {
        self.charted.profile.points.is_empty()
    }

    pub(super) fn section(&self) -> Section {
        let Self { name, charted, review, .. } = self;
        Section {
            tables: vec![table(&charted.profile, Some(review))],
            notes: notes(&charted.profile, review),
            ..Section::of(name, name, charted)
        }
    }
}

fn stack(profile: &Profile) -> String {
    let describe = |point: &Profiled| {
        let stack = point.deployment().traits();
        format!(
            "{} ({}) on {}, {}",
            stack.model,
            stack.precision,
            stack.gpu.name.to_uppercase(),
            stack.engine
        )
    };
    profile.points.first().map(describe).unwrap_or_default()
}

/// The label of a point of the review.
fn label<'a>(profile: &'a Profile, review: &Review, index: usize) -> &'a str {
    let id = review.points.get(index).map(|point| &point.id);
    profile.points.iter().find(|point| Some(&PointId::new(&point.id)) == id).map_or("", |point| &point.label)
}

fn standing(profile: &Profile, review: &Review) -> String {
    let stopped = profile.points.iter().filter(|point| !point.starts).count();
    let dropped = review.points.iter().filter(|point| point.drop).count();
    let best = review.points.iter().filter(|point| point.dominated_by.is_none()).count();
    let clauses = [
        Some(counted(profile.points.len(), "point")),
        (stopped > 0).then(|| format!("{stopped} not expected to start")),
        (review.points.len() > 1).then(|| format!("{best} on the frontier")),
        (dropped > 0)
            .then(|| format!("dropping {dropped} would save {:.0} GPU-hours", review.gpu_hours_saved)),
        (!review.gaps.is_empty()).then(|| format!("{} worth filling", counted(review.gaps.len(), "gap"))),
    ];
    clauses.into_iter().flatten().collect::<Vec<_>>().join(", ") + "."
}

/// With a review, each point has its verdict.
pub(super) fn table(profile: &Profile, review: Option<&Review>) -> Table {
    let offloads = profile.points.iter().any(|point| offload(point).is_some());
    let header = (["point", "layout", "GPUs", "draft"].into_iter().chain(offloads.then_some("offload")))
        .chain(["headroom", "tok/s/GPU", "tok/s/user", "p90 interactivity", "limit"]);
    let mut table = Table::new(header.chain(review.map(|_| "verdict")));
    for point in &profile.points {
        let mut cells = vec![
            Some(point.label.clone()),
            Some(arrangement(point)),
            Some(point.deployment().gpus().to_string()),
            point.decoder().map(|worker| worker.draft_len().to_string()),
        ];
        cells.extend(offloads.then(|| Some(offload(point).map_or("none", |pool| pool.tool).into())));
        cells.extend([
            point.assessment.headroom().map(|headroom| headroom.to_string()),
            point.spot().map(|spot| format!("{:.0}", spot.throughput)),
            point.spot().map(|spot| format!("{:.0}", spot.speed)),
            point.forecast().map(|forecast| format!("{:.0}", Pace::P90.of(forecast).speed)),
            point.forecast().map(|forecast| forecast.limit().name().into()),
        ]);
        cells.extend(review.map(|review| Some(verdict(profile, review, point))));
        table.row(cells.into_iter().map(|cell| cell.unwrap_or("-".into())));
    }
    table
}

fn verdict(profile: &Profile, review: &Review, point: &Profiled) -> String {
    match review.points.iter().find(|it| it.id == PointId::new(&point.id)) {
        Some(reviewed) => words::verdict(reviewed, |other| label(profile, review, other).into()),
        None if point.starts => "no load is given".into(),
        None => "not expected to start".into(),
    }
}

fn notes(profile: &Profile, review: &Review) -> Vec<Note> {
    let name = |index| label(profile, review, index).to_string();
    let gaps = review.gaps.iter().map(|gap| ("Gap".into(), words::gap(gap, name)));
    // One edit is advised once, with its gain at the last point that it is for.
    let mut edits: IndexMap<_, (Vec<String>, String)> = IndexMap::new();
    for (index, point) in review.points.iter().enumerate() {
        for advice in &point.advice {
            let edit = (&advice.setting, &advice.value, &advice.at);
            let (labels, text) = edits.entry(edit).or_default();
            *text = format!("At {}, {}", name(index), words::advice(advice));
            labels.push(name(index));
        }
    }
    let advice = edits.into_values().map(|(mut labels, text)| {
        labels.pop();
        let also =
            if labels.is_empty() { String::new() } else { format!(" Likewise at {}.", labels.join(", ")) };
        ("Try".into(), format!("{text}.{also}"))
    });
    let beaten = review.points.iter().any(|point| point.dominated_by.is_some()).then(|| {
        let rule = "One point beats another when it has more throughput and more end-to-end speed, which counts \
                    a slow request's wait for its first token as well as its p90 TPOT.";
        ("Verdicts".into(), rule.into())
    });
    gaps.chain(advice).chain(beaten).collect()
}
