//! A plan's points, the layouts that lost and the GPUs side by side, as tables.

use serde::Serialize;

use super::arrangement;
use crate::document::{Comparison, Plan, PlannedPoint, PlannedWorkers, Plans};
use crate::report::Table;

type Setting = (&'static str, fn(&PlannedWorkers) -> Option<String>);
type Figure = (&'static str, fn(&PlannedPoint) -> Option<String>);

const SETTINGS: [Setting; 5] = [
    ("draft", |it| Some(it.draft_len.to_string())),
    ("max seqs", |it| it.max_num_seqs.map(|seqs| seqs.to_string())),
    ("capture sizes", |it| it.capture_sizes.as_deref().map(short_ladder)),
    ("mem util", |it| it.gpu_memory_utilization.map(|fraction| format!("{fraction:.2}"))),
    ("host cache", |it| it.host_pool_gib.map(|gib| format!("{gib:.0} GiB"))),
];
const THROUGHPUT: Figure = ("tok/s/GPU", |it| Some(format!("{:.0}", it.speed.tput_per_gpu)));
const MEDIAN: Figure = ("tok/s/user", |it| Some(format!("{:.0}", it.tokens_per_user)));
const P90: Figure = ("p90 interactivity", |it| Some(format!("{:.0}", it.speed.p90_intvty)));
const END_TO_END: Figure = ("end to end", |it| Some(format!("{:.0}", it.end_to_end_interactivity)));
const LIMIT: Figure = ("limit", |it| Some(it.limit.into()));
const COST: Figure = ("cost/Mtok", |it| it.cost_per_million_tokens.map(|cost| format!("{cost:.3}")));

pub fn brief(points: &[&PlannedPoint]) -> Table {
    with_figures(points, &[THROUGHPUT, MEDIAN, P90, COST])
}

pub fn table(points: &[&PlannedPoint]) -> Table {
    with_figures(points, &[THROUGHPUT, MEDIAN, P90, LIMIT, COST])
}

pub fn explained(points: &[&PlannedPoint]) -> Table {
    with_figures(points, &[THROUGHPUT, MEDIAN, P90, END_TO_END, LIMIT, COST])
}

/// A column that no point fills is left out.
fn with_figures(points: &[&PlannedPoint], figures: &[Figure]) -> Table {
    let pools = || points.iter().flat_map(|point| point.prefill.iter().chain([&point.decode]));
    let settings: Vec<Setting> =
        SETTINGS.into_iter().filter(|(_, cell)| pools().any(|pool| cell(pool).is_some())).collect();
    let figures: Vec<Figure> = figures
        .iter()
        .copied()
        .filter(|(_, cell)| points.iter().any(|point| cell(point).is_some()))
        .collect();
    let titles = settings.iter().map(|it| it.0).chain(figures.iter().map(|it| it.0));
    let mut table = Table::new(["conc", "layout"].into_iter().chain(titles));
    let cells = |workers: &PlannedWorkers| -> Vec<String> {
        settings.iter().map(|(_, cell)| cell(workers).unwrap_or("-".into())).collect()
    };
    for point in points {
        let mut row = vec![point.conc.to_string(), arrangement(point)];
        row.extend(cells(&point.decode));
        row.extend(figures.iter().map(|(_, cell)| cell(point).unwrap_or("-".into())));
        table.row(row);
        if let Some(prefill) = &point.prefill {
            let layout = format!("+ {} x {} prefill", prefill.workers, prefill.layout);
            table.row([String::new(), layout].into_iter().chain(cells(prefill)));
        }
    }
    table
}

fn short_ladder(sizes: &[u32]) -> String {
    match sizes {
        [first, second, _, .., last] => format!("{first},{second}..{last} ({})", sizes.len()),
        few => few.iter().map(u32::to_string).collect::<Vec<_>>().join(","),
    }
}

/// Every layout that lost, or only the largest of those that cannot run.
pub fn losers(plan: &Plan, heading: &str, all: bool) -> Option<Table> {
    let most = plan.rejected.iter().map(|rejection| rejection.layout.gpus()).max()?;
    let mut table = Table::new(["layout", heading]);
    let shown = plan.rejected.iter().filter(|it| all || (!it.runs && it.layout.gpus() == most));
    shown.for_each(|rejection| table.row([rejection.name(), rejection.reason.clone()]));
    Some(table)
}

pub fn comparison(comparison: &Comparison) -> Table {
    let common = format!("tok/s/GPU at {:.0} tok/s/user", comparison.tokens_per_user);
    let priced = comparison.gpus.iter().any(|gpu| gpu.cost_per_million_tokens.is_some());
    let header = ["GPU", "most tok/s/GPU", "most tok/s/user", &common];
    let mut table = Table::new(header.into_iter().chain(priced.then_some("cost/Mtok there")));
    for gpu in &comparison.gpus {
        let figures = [gpu.most_tput_per_gpu, gpu.most_tokens_per_user, gpu.tput_per_gpu]
            .map(|figure| format!("{figure:.0}"));
        let cost = gpu.cost_per_million_tokens.map(|cost| format!("{cost:.3}"));
        table.row([gpu.gpu.to_uppercase()].into_iter().chain(figures).chain(cost));
    }
    table
}

type Column = (&'static str, fn(&PlannedPoint) -> String);

/// The JSON's fields, without those that nest.
const COLUMNS: [Column; 23] = [
    ("layout", |it| it.decode.layout.to_string()),
    ("gpu", |it| it.gpu.clone()),
    ("gpus", |it| cell(it.gpus)),
    ("conc", |it| cell(it.conc)),
    ("draft_len", |it| cell(it.decode.draft_len)),
    ("max_num_seqs", |it| cell(it.decode.max_num_seqs)),
    ("capture_sizes", |it| cell(&it.decode.capture_sizes)),
    ("gpu_memory_utilization", |it| cell(it.decode.gpu_memory_utilization)),
    ("mooncake_segment_gib", |it| cell(it.mooncake_segment_gib)),
    ("tput_per_gpu", |it| cell(it.speed.tput_per_gpu)),
    ("tput_low", |it| cell(it.speed.tput_low)),
    ("tput_high", |it| cell(it.speed.tput_high)),
    ("tpot_ms", |it| cell(it.speed.tpot_ms)),
    ("ttft_ms", |it| cell(it.speed.ttft_ms)),
    ("limit", |it| it.limit.into()),
    ("dram_utilization", |it| cell(it.dram_utilization)),
    ("cost_per_million_tokens", |it| cell(it.cost_per_million_tokens)),
    ("decode_workers", |it| cell(it.prefill.as_ref().map(|_| it.decode.workers))),
    ("prefill_workers", |it| cell(it.prefill.as_ref().map(|prefill| prefill.workers))),
    ("prefill_layout", |it| {
        it.prefill.as_ref().map(|prefill| prefill.layout.to_string()).unwrap_or_default()
    }),
    ("capture_unit", |it| it.capture_unit.clone()),
    ("tokens_per_user", |it| cell(it.tokens_per_user)),
    ("p90_intvty", |it| cell(it.speed.p90_intvty)),
];

/// As JSON spells it, and empty for null.
fn cell(value: impl Serialize) -> String {
    serde_json::to_string(&value).ok().filter(|text| text != "null").unwrap_or_default()
}

pub fn flat_table(plans: &Plans) -> Table {
    let mut table = Table::new(COLUMNS.map(|(name, _)| name));
    for point in &plans.points {
        table.row(COLUMNS.map(|(_, cell)| cell(point)));
    }
    table
}
