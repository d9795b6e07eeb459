//! What `check --base` found, as text and JSON.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::document::joined;
use super::terminal::{GREEN, clipped, labelled};
use super::{BOLD, findings, paint, point_names};
use crate::check::{Change, ChangedPoint, Finding, Outlook, State, Trend};
use crate::recipe::PointId;
use crate::recipe::diff::Difference;

/// Characters of a flag's value that are shown.
const VALUE: usize = 60;

/// The commit that a change was compared with.
pub struct Base {
    /// As the user named it.
    pub rev: String,
    pub merge_base: String,
    /// Why it has no points.
    pub unread: Option<String>,
}

impl Base {
    pub(super) fn name(&self) -> String {
        let id: String = self.merge_base.chars().take(9).collect();
        if self.merge_base.starts_with(&self.rev) {
            id
        } else {
            format!("{id}, the merge base with {}", self.rev)
        }
    }
}

pub fn json(change: &Change, base: &Base) -> String {
    let outlook = |state: &Option<State>| {
        let Outlook { speed, headroom, .. } = state.as_ref()?.outlook?;
        Some(json!({
            "tput_per_gpu": speed.map(|(tput, _)| tput), "tpot_ms": speed.map(|(_, tpot)| tpot.0 * 1e3),
            "headroom_gib": headroom.gib(),
        }))
    };
    let describe = |point: &ChangedPoint| {
        let fields = json!({
            "differences": point.differences, "gpu_hours": point.gpu_hours(),
            "before": outlook(&point.before), "after": outlook(&point.after),
        });
        joined(json!(id(point)), fields)
    };
    let of_kind =
        |kind| change.points.iter().filter(|point| point.kind() == kind).map(describe).collect::<Value>();
    let fields = json!({
        "base": {"rev": base.rev, "merge_base": base.merge_base, "unread": base.unread},
        "added": of_kind("added"), "removed": of_kind("removed"), "changed": of_kind("changed"),
        "unchanged": change.unchanged, "gpu_hours": change.gpu_hours(),
        "fixed": findings::listed(&change.fixed), "known": findings::listed(&change.known),
    });
    super::json(joined(findings::fields(&change.verdict), fields))
}

pub fn text(change: &Change, base: &Base) -> String {
    let mut parts: Vec<String> = groups(change).iter().map(Group::text).collect();
    parts.extend((!change.fixed.is_empty()).then(|| change.fixed.iter().map(fixed).collect()));
    parts.extend(findings::paragraphs(&change.verdict));
    let summary: String = summary(change, base).iter().map(|line| labelled("", line)).collect();
    parts.push(findings::assumed(&change.verdict) + &summary);
    parts.join("\n")
}

pub(super) fn summary(change: &Change, base: &Base) -> Vec<String> {
    let counts =
        ["added", "changed", "removed"].map(|kind| format!("{} {kind}", change.count(kind))).join(", ");
    let unpriced =
        change.points.iter().filter(|point| point.after.is_some() && point.gpu_hours().is_none()).count();
    let cost = match (change.gpu_hours(), unpriced) {
        (0.0, _) => String::new(),
        (total, 0) => format!(" Running them takes about {}.", hours(total)),
        (total, _) => format!(" Running them takes about {}, without the {unpriced} skipped.", hours(total)),
    };
    let points = format!("Points since {}: {counts}, {} as before.{cost}", base.name(), change.unchanged);
    let unread = base.unread.iter().map(|cause| format!("The base has no points: {cause}."));
    let older = [(change.fixed.len(), "fixed or eased"), (change.known.len(), "already in the base")];
    let older = older.iter().filter(|(count, _)| *count > 0).map(|(count, fate)| format!("; {count} {fate}"));
    let verdict = format!("{}{}.", findings::summary(&change.verdict), older.collect::<String>());
    unread.chain([points, verdict]).collect()
}

fn fixed(finding: &Finding) -> String {
    let title = paint(GREEN, &format!("{}[{}]", finding.trend.map_or("", Trend::name), finding.rule.name));
    let (message, place) = (super::safe(&finding.fault.message), finding.fault.at.to_string());
    format!("{title}: {message}\n{}", labelled("  was: ", &place))
}

fn hours(hours: f64) -> String {
    format!("{hours:.*} GPU-hours", usize::from(hours < 9.95))
}

fn id(point: &ChangedPoint) -> Option<&PointId> {
    point.after.as_ref().or(point.before.as_ref()).map(|state| &state.point.id)
}

/// Points of one config that changed in the same way.
pub(super) struct Group<'a> {
    pub kind: &'static str,
    pub differences: &'a [Difference],
    points: Vec<&'a ChangedPoint>,
}

pub(super) fn groups(change: &Change) -> Vec<Group<'_>> {
    let mut groups: IndexMap<_, Group> = IndexMap::new();
    for point in &change.points {
        let (kind, differences) = (point.kind(), point.differences.as_slice());
        let group = groups.entry((id(point).map(|id| &id.config), kind, differences));
        group.or_insert_with(|| Group { kind, differences, points: Vec::new() }).points.push(point);
    }
    groups.into_values().collect()
}

impl Group<'_> {
    pub fn sweeps(&self) -> Vec<String> {
        point_names::names(self.points.iter().filter_map(|point| id(point)))
    }

    pub fn gpu_hours(&self) -> Option<f64> {
        self.points.iter().filter_map(|point| point.gpu_hours()).reduce(|sum, hours| sum + hours)
    }

    fn outlooks(&self) -> impl Iterator<Item = (Option<Outlook>, Outlook)> {
        let outlook = |state: &Option<State>| state.as_ref()?.outlook;
        self.points.iter().filter_map(move |point| Some((outlook(&point.before), outlook(&point.after)?)))
    }

    /// How far it moved; for added points, what it is.
    pub fn throughput(&self) -> Option<String> {
        let tput = |outlook: Outlook| outlook.speed.map(|(tput, _)| tput);
        let gains = self.outlooks().filter_map(|(old, new)| Some(tput(new)? / tput(old?)?));
        let moved = span(gains, percent);
        moved.or_else(|| span(self.outlooks().filter_map(|(_, new)| tput(new)), |tput| format!("{tput:.0}")))
    }

    pub fn tpot(&self) -> Option<String> {
        let tpot = |outlook: Outlook| outlook.speed.map(|(_, tpot)| tpot.0 * 1e3);
        let moved = span(self.outlooks().filter_map(|(old, new)| Some(tpot(new)? / tpot(old?)?)), percent);
        let now = || span(self.outlooks().filter_map(|(_, new)| tpot(new)), |ms| format!("{ms:.1}"));
        moved.or_else(|| Some(format!("{} ms", now()?)))
    }

    /// Of the point with the least.
    pub fn headroom(&self) -> Option<String> {
        let (old, new) = self.outlooks().min_by(|(_, a), (_, b)| a.headroom.0.total_cmp(&b.headroom.0))?;
        let (old, new) = (old.map(|old| old.headroom.to_string()), new.headroom.to_string());
        Some(old.filter(|old| *old != new).map_or(new.clone(), |old| format!("{old} → {new}")))
    }

    fn text(&self) -> String {
        let sweeps = self
            .sweeps()
            .into_iter()
            .map(|sweep| format!("{} {}\n", paint(BOLD, self.kind), super::safe(&sweep)));
        let differences = self
            .differences
            .iter()
            .map(|it| labelled("  ", &format!("{}: {}", it.name, it.values(&str::to_owned))));
        let figures = [
            self.throughput().map(|tput| format!("tok/s/GPU {tput}")),
            self.tpot().map(|tpot| format!("TPOT {tpot}")),
            self.headroom().map(|headroom| format!("headroom {headroom}")),
            self.gpu_hours().filter(|total| *total > 0.0).map(hours),
        ];
        let figures: Vec<String> = figures.into_iter().flatten().collect();
        let forecast = (!figures.is_empty()).then(|| labelled("  forecast: ", &figures.join(", ")));
        sweeps.chain(differences).chain(forecast).collect()
    }
}

impl Difference {
    /// "0.9 → 0.92". Two long values are shown from near the place where they part.
    pub(super) fn values(&self, quote: &dyn Fn(&str) -> String) -> String {
        let both = self.before.as_ref().zip(self.after.as_ref());
        let long = both.filter(|(old, new)| old.len().max(new.len()) > VALUE);
        let shared =
            long.map_or(0, |(old, new)| old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count());
        let skipped = if shared > VALUE * 2 / 3 { shared - VALUE / 4 } else { 0 };
        let shown = |value: &Option<String>| match value {
            None => "unset".into(),
            Some(text) => {
                let rest: String = text.chars().skip(skipped).collect();
                quote(&format!("{}{}", if skipped > 0 { "..." } else { "" }, clipped(&rest, VALUE)))
            }
        };
        format!("{} → {}", shown(&self.before), shown(&self.after))
    }
}

fn percent(ratio: f64) -> String {
    match (100.0 * (ratio - 1.0)).round() {
        0.0 => "±0%".into(),
        moved => format!("{moved:+}%"),
    }
}

/// "least to most", or one value if both read the same.
fn span(values: impl Iterator<Item = f64>, show: impl Fn(f64) -> String) -> Option<String> {
    let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
    let (least, most) = ends.reduce(|(least, most), (value, _)| (least.min(value), most.max(value)))?;
    let (least, most) = (show(least), show(most));
    Some(if least == most { least } else { format!("{least} to {most}") })
}
