//! A fit's errors and rows, for reading.

use super::{percent_or_dash, quantiles, subject};
use crate::document::{
    Accuracy, Backtest, DroppedRow, Errors, Fit, Ratios, Score, Stages, Validation, WorstRow,
};
use crate::report::terminal::labelled;
use crate::report::wording::{counted, tally};
use crate::report::{BOLD, Table, paint};

const MOST_CAUSES: usize = 12;

const FIGURES: [&str; 3] = ["throughput", "TPOT", "TTFT"];

pub fn text(fit: &Fit, rows: usize) -> String {
    let mut errors = Table::new(["", "rows", "median before", "p90", "median after", "p90"]);
    for ((title, before), after) in FIGURES.into_iter().zip(by_figure(fit.before)).zip(by_figure(fit.after)) {
        let rows = after.map_or(0, |errors| errors.rows).to_string();
        errors.row([[title.into(), rows], quantiles(before), quantiles(after)].concat());
    }
    let mut text = format!("Fitted {}, dropped {}.\n", counted(rows, "row"), fit.dropped.len());
    if fit.with_recipe > 0 {
        text += &format!("{} of them were fitted as their recipes.\n", fit.with_recipe);
    }
    text += &section("Error on the fitted rows", &errors);
    text += &stages_text(fit.stages);
    text.extend(fit.cross_validation.iter().map(validation_text));
    text += &backtest_text(fit.backtest);
    for holdout in &fit.not_held_out {
        text += &format!("\nAll rows are of one {}, so none can be held out.\n", subject(holdout));
    }
    text += &section("Worst rows, forecast against measured", &worst_table(&fit.worst));
    if !fit.dropped.is_empty() {
        text += &section("Dropped", &dropped_table(&fit.dropped));
    }
    if !fit.without_recipe.is_empty() {
        text += &section("Fitted without the recipe that they name", &dropped_table(&fit.without_recipe));
    }
    text
}

fn stages_text(Stages { mean_input, gpu_misses, step }: Stages) -> String {
    let stages = [("mean prompt", mean_input), ("GPU cache misses", gpu_misses), ("decode step", step)];
    let line = |(name, errors): (&str, Option<Errors>)| {
        let [median, p90] = quantiles(errors);
        Some(format!("{name}: {median} off (p90 {p90}) on {}\n", counted(errors?.rows, "row")))
    };
    stages.into_iter().filter_map(line).collect()
}

fn by_figure(Accuracy { throughput, tpot, ttft }: Accuracy) -> [Option<Errors>; 3] {
    [throughput, tpot, ttft]
}

fn place(file: Option<&str>, line: Option<u32>) -> String {
    file.zip(line).map(|(file, line)| format!("{file}:{line}")).unwrap_or_default()
}

fn section(title: &str, table: &Table) -> String {
    format!("\n{}\n{}", paint(BOLD, title), table.text())
}

fn backtest_text(Backtest { coverage, fixed_coverage, agentic_coverage, drafting }: Backtest) -> String {
    let coverage = coverage.map(|kept| {
        let [ours, third, hindsight] = [kept.by_forecast, kept.every_third, kept.with_hindsight].map(|share| percent_or_dash(Some(share)));
        format!(
            "On {}, choosing a third of the points by these forecasts keeps {ours} of the area under the measured \
             frontier; every third point keeps {third}, and choosing with hindsight {hindsight}. \
             Choosing one at a time, each after the results before it, keeps {}.",
            counted(kept.sweeps, "sweep"),
            percent_or_dash(Some(kept.one_at_a_time))
        )
    });
    let apart = fixed_coverage.zip(agentic_coverage).map(|(fixed, agentic)| {
        let [of_fixed, of_agentic] = [fixed, agentic].map(|kept| percent_or_dash(Some(kept.by_forecast)));
        format!(
            "That is {of_fixed} on {} of fixed lengths and {of_agentic} on {}.",
            counted(fixed.sweeps, "sweep"),
            counted(agentic.sweeps, "agentic sweep")
        )
    });
    let drafting = drafting.map(|lost| {
        let (points, ours, always) = (counted(lost.pairs, "point"), 100.0 * lost.by_forecast, 100.0 * lost.always_drafting);
        format!("On {points} run both ways, drafting only where the forecast says so loses {ours:.2}% of throughput; always drafting loses {always:.2}%.")
    });
    coverage
        .into_iter()
        .chain(apart)
        .chain(drafting)
        .map(|text| format!("\n{}", labelled("", &text)))
        .collect()
}

fn validation_text(Validation { holdout, overall, stages, by }: &Validation) -> String {
    let mut table =
        Table::new(["", "", "rows", "throughput", "p90", "TPOT", "p90", "TTFT", "p90", "in 80% interval"]);
    let mut add = |facet: &str, name: &str, score: &Score| {
        let cells = [facet.into(), name.into(), score.rows.to_string()].into_iter();
        table.row(
            cells
                .chain(by_figure(score.accuracy).into_iter().flat_map(quantiles))
                .chain([percent_or_dash(score.inside_interval)]),
        );
    };
    add("all", "", overall);
    for (facet, scores) in by.iter().filter(|(_, scores)| scores.len() > 1) {
        scores.iter().for_each(|(name, score)| add(facet, name, score));
    }
    section(&format!("Median and p90 error with each {} held out", subject(holdout)), &table)
        + &stages_text(*stages)
}

fn worst_table(worst: &[WorstRow]) -> Table {
    let mut table = Table::new(["row", "point"].into_iter().chain(FIGURES));
    for row in worst {
        let Ratios { throughput, tpot, ttft } = row.forecast_over_measured;
        let ratios =
            [throughput, tpot, ttft].map(|ratio| ratio.map_or("-".into(), |ratio| format!("{ratio:.2}x")));
        table.row([place(row.file.as_deref(), Some(row.line)), row.point.clone()].into_iter().chain(ratios));
    }
    table
}

fn dropped_table(dropped: &[DroppedRow]) -> Table {
    let mut causes = tally(dropped.iter().map(|row| &row.reason));
    causes.sort_by(|_, a, _, b| b.cmp(a));
    let mut table = Table::new(["rows", "first", "why"]);
    for (cause, rows) in causes.iter().take(MOST_CAUSES) {
        let first =
            dropped.iter().find(|row| row.reason == **cause).map(|row| place(row.file.as_deref(), row.line));
        table.row([rows.to_string(), first.unwrap_or_default(), cause.to_string()]);
    }
    if causes.len() > MOST_CAUSES {
        let rest: usize = causes.values().skip(MOST_CAUSES).sum();
        table.row([rest.to_string(), String::new(), "other causes, which --format json lists".into()]);
    }
    table
}
