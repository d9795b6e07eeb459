//! What `plan` makes of an existing sweep.

use indexmap::IndexMap;
use serde_json::json;

use super::terminal::labelled;
use super::{BOLD, Table, counted, paint, point_names};
use crate::plan::review::{Gap, Review, Reviewed};
use crate::recipe::PointId;

pub fn json(review: &Review) -> String {
    super::json(json!({
        "points": review.points, "gaps": review.gaps,
        "skipped": point_names::skipped_json(review.skipped.iter().map(|(id, reason)| (id, reason))),
        "gpu_hours": review.gpu_hours, "gpu_hours_saved": review.gpu_hours_saved,
        "gpu_hours_added": review.gpu_hours_added,
    }))
}

pub fn text(review: &Review) -> String {
    let mut sweeps: IndexMap<String, Table> = IndexMap::new();
    for (index, point) in review.points.iter().enumerate() {
        let figures = point.figures;
        let header = ["point", "GPUs", "conc", "tok/s/GPU", "tok/s/user", "GPU-hours", "verdict"];
        let name = point_names::name(&PointId { conc: None, ..point.id.clone() });
        sweeps.entry(name).or_insert_with(|| Table::new(header)).row([
            format!("#{index}"),
            figures.gpus.to_string(),
            point.id.conc.unwrap_or_default().to_string(),
            format!("{:.0}", figures.tput_per_gpu),
            format!("{:.1}", figures.interactivity),
            format!("{:.1}", figures.gpu_hours),
            verdict(point),
        ]);
    }
    let mut parts: Vec<String> =
        sweeps.iter().map(|(name, table)| format!("{}\n{}", paint(BOLD, name), table.text())).collect();
    parts.push(review.gaps.iter().map(gap).collect());
    parts.push(review.points.iter().enumerate().map(|(index, point)| advice(index, point)).collect());
    parts.extend(point_names::skipped_text(review.skipped.iter().map(|(id, reason)| (id, reason))));
    parts.push(format!(
        "{:.1} GPU-hours; dropping {} saves {:.1}, and filling {} costs {:.1}\n",
        review.gpu_hours,
        counted(review.points.iter().filter(|point| point.drop).count(), "point"),
        review.gpu_hours_saved,
        counted(review.gaps.len(), "gap"),
        review.gpu_hours_added,
    ));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn verdict(point: &Reviewed) -> String {
    let standing = match point.dominated_by {
        Some(other) if point.drop => format!("drop: #{other} beats it"),
        Some(other) => format!("keep: #{other} beats it, within the error"),
        None => "on the frontier".into(),
    };
    standing + if point.past_cliff { "; past the cache cliff" } else { "" }
}

fn gap(Gap { between: [fast, full], like, conc, figures }: &Gap) -> String {
    let text = format!(
        "between #{fast} and #{full}, run the recipe of #{like} at concurrency {conc}: {:.0} tok/s/GPU, {:.1} tok/s/user",
        figures.tput_per_gpu, figures.interactivity,
    );
    labelled("gap: ", &text)
}

fn advice(index: usize, point: &Reviewed) -> String {
    let lines = point.advice.iter().map(|advice| {
        let text = format!(
            "set {} {} to {}{}: throughput {:+.0}%, interactivity {:+.0}%{}",
            advice.role.name(),
            advice.setting,
            advice.value,
            if advice.for_safety { " so that memory lasts" } else { "" },
            100.0 * advice.tput_gain,
            100.0 * advice.interactivity_gain,
            advice.at.as_ref().map(|at| format!(" ({at})")).unwrap_or_default(),
        );
        labelled(&format!("#{index}: "), &text)
    });
    lines.collect()
}
