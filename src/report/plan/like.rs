//! A plan beside the merged entry that it starts from.

use indexmap::IndexMap;

use super::summary::{self, paragraphs};
use super::table;
use crate::document::{Likeness, PlannedPoint};
use crate::report::terminal::labelled;
use crate::report::{BOLD, Table, counted, paint};
use crate::wording::signed;

pub fn text(like: &Likeness, points: &[PlannedPoint], why: bool) -> String {
    let title = paint(BOLD, &like.subject);
    let dropped: String = like.dropped.iter().map(|it| labelled("dropped: ", it)).collect();
    if points.is_empty() {
        return format!("{title}\n\n{dropped}Nothing was written, since no point could be made sound.\n");
    }
    let points = Vec::from_iter(points);
    let decision = format!("{} {}", summary::decision(&points, like.gpu_hours), kinship(like));
    let mut parts = vec![
        format!("{title}\n{}", labelled("", &decision)),
        summary::risks(&like.risks, &like.assumptions, why),
        if why { table::explained(&points) } else { table::brief(&points) }.text(),
        departures(like) + &dropped,
    ];
    if why {
        parts.extend([precedents(like).text(), frontier(like)]);
    }
    paragraphs(parts)
}

/// How much of the plan has been run before.
fn kinship(like: &Likeness) -> String {
    let new = like.points.iter().filter(|point| point.is_new).count();
    let changed = like.points.iter().filter(|point| !point.departures.is_empty()).count();
    let (loads, points) = (counted(new, "load"), counted(changed, "point"));
    match (new, changed) {
        (0, 0) => "Every load and setting is that entry's.".into(),
        (_, 0) => format!("It adds {loads} to that entry's, and keeps its settings."),
        (0, _) => format!("It changes that entry's settings at {points}."),
        _ => format!("It adds {loads} to that entry's, and changes its settings at {points}."),
    }
}

fn precedents(like: &Likeness) -> Table {
    let span = |values: &[String]| match values {
        [] => "-".into(),
        [first, _, _, .., last] => format!("{first} to {last}"),
        few => few.join(", "),
    };
    let mut table = Table::new(["setting", "plan", "that entry", "other merged entries"]);
    for it in &like.precedents {
        let name = if it.role == "agg" { it.setting.into() } else { format!("{} {}", it.role, it.setting) };
        table.row([name, span(&it.planned), span(&it.sibling), span(&it.others)]);
    }
    table
}

/// The new loads, and each change once with the points that have it.
fn departures(like: &Likeness) -> String {
    let new = like.points.iter().filter(|point| point.is_new);
    let mut text: String = new
        .map(|it| labelled("new:     ", &format!("{}, from the settings of c{}", it.name, it.from_conc)))
        .collect();
    let mut changes: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for point in &like.points {
        let load = point.name.split(' ').next().unwrap_or_default();
        point.departures.iter().for_each(|it| changes.entry(&it.sentence).or_default().push(load));
    }
    text.extend(
        changes.iter().map(|(what, loads)| labelled("changed: ", &format!("{}: {what}", loads.join(", ")))),
    );
    text
}

fn frontier(like: &Likeness) -> String {
    if like.sibling.is_empty() {
        return String::new();
    }
    let mut table =
        Table::new(["that entry's point", "tok/s/user", "tok/s/GPU", "the plan at that speed", "gain"]);
    for it in &like.sibling {
        let planned = it.planned_tput_per_gpu;
        table.row([
            it.name.clone(),
            format!("{:.0}", it.tokens_per_user),
            format!("{:.0}", it.tput_per_gpu),
            planned.map_or("-".into(), |tput| format!("{tput:.0}")),
            planned.map_or("-".into(), |tput| signed(tput / it.tput_per_gpu - 1.0, 0)),
        ]);
    }
    let area = like.frontier_gain.map(|gain| {
        format!(
            "The area under the curve of throughput against tok/s/user changes by {}. Both are forecasts.\n",
            signed(gain, 1)
        )
    });
    table.text() + &area.unwrap_or_default()
}
