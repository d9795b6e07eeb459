//! A plan's points, and the layouts that lost, as tables for reading.

use super::{arrangement, loser};
use crate::engine::Settings;
use crate::plan::{Plan, PlannedPoint, Request};
use crate::report::Table;

const HEADER: [&str; 10] = [
    "conc",
    "layout",
    "draft",
    "max seqs",
    "capture sizes",
    "mem util",
    "segment",
    "tok/s/GPU",
    "tok/s/user",
    "limit",
];

pub fn table(plan: &Plan, request: &Request) -> Table {
    let mut table = Table::new(HEADER.into_iter().chain(request.price.map(|_| "cost/Mtok")));
    for point in &plan.points {
        let cost = request.cost_per_million(point.tuned.forecast.tput_per_gpu);
        table.row(row(point).into_iter().chain(cost.map(|cost| format!("{cost:.3}"))));
        if let Some((settings, pool)) = point.tuned.prefill.as_ref().zip(point.pools.first()) {
            let layout = format!("+ {} x {} prefill", pool.count, settings.layout);
            table.row([String::new(), layout].into_iter().chain(cells(settings)));
        }
    }
    table
}

/// Every layout that lost, or only the largest of those that cannot run.
pub fn losers(plan: &Plan, heading: &str, all: bool) -> Option<Table> {
    let most = plan.rejected.iter().map(|rejection| rejection.layout.gpus()).max()?;
    let mut table = Table::new(["layout", heading]);
    let shown = plan.rejected.iter().filter(|it| all || (!it.runs && it.layout.gpus() == most));
    shown.for_each(|rejection| table.row([loser(rejection), rejection.reason.clone()]));
    Some(table)
}

fn row(point: &PlannedPoint) -> Vec<String> {
    let forecast = &point.tuned.forecast;
    let results = [
        format!("{:.0}", forecast.tput_per_gpu),
        format!("{:.0}", forecast.interactivity()),
        forecast.limit().name().into(),
    ];
    [point.conc.to_string(), arrangement(point)]
        .into_iter()
        .chain(cells(&point.tuned.settings))
        .chain(results)
        .collect()
}

fn cells(settings: &Settings) -> [String; 5] {
    [
        Some(settings.draft_len().to_string()),
        settings.max_seqs.map(|seqs| seqs.to_string()),
        settings.ladder.as_deref().map(short_ladder),
        settings.fraction.map(|fraction| format!("{fraction:.2}")),
        settings.offload.map(|(_, size)| format!("{size:.0}")),
    ]
    .map(|cell| cell.unwrap_or("-".into()))
}

fn short_ladder(sizes: &[u32]) -> String {
    match sizes {
        [first, second, _, .., last] => format!("{first},{second}..{last} ({})", sizes.len()),
        few => few.iter().map(u32::to_string).collect::<Vec<_>>().join(","),
    }
}
