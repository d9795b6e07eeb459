//! A fit's errors and rows, for reading.

use super::{FIGURES, Report, percent_or_dash, point, quantiles, subject};
use crate::error::Error;
use crate::fit::study::{Score, Study, Validation};
use crate::fit::{Miss, Sample};
use crate::plan::backtest::Backtest;
use crate::report::terminal::labelled;
use crate::report::wording::{counted, tally};
use crate::report::{BOLD, Table, paint};

const MOST_CAUSES: usize = 12;

impl Report<'_> {
    pub fn text(&self) -> String {
        let Study { before, after, fitted, validations, .. } = self.study;
        let mut errors = Table::new(["", "rows", "median before", "p90", "median after", "p90"]);
        for (((_, title), before), after) in FIGURES.into_iter().zip(*before).zip(*after) {
            let rows = after.map_or(0, |errors| errors.rows).to_string();
            errors.row([[title.into(), rows], quantiles(before), quantiles(after)].concat());
        }
        let mut text: String = self.corrections.iter().map(super::corrections::text).collect();
        text += &format!("Fitted {}, dropped {}.\n", counted(fitted.len(), "row"), self.dropped.len());
        text += &section("Error on the fitted rows", &errors);
        text.extend(validations.iter().map(validation_text));
        text += &backtest_text(self.backtest);
        text.extend(self.not_held_out.iter().map(|holdout| {
            format!("\nAll rows are of one {}, so none can be held out.\n", subject(*holdout))
        }));
        text += &section("Worst rows, forecast against measured", &worst_table(&self.study.worst));
        if !self.dropped.is_empty() {
            text += &section("Dropped", &dropped_table(self.dropped));
        }
        let end = match &self.written {
            Some(path) => format!("Wrote {path}; load it with --calibration."),
            None => "Pass --out FILE to keep this calibration.".into(),
        };
        format!("{text}\n{}", labelled("", &end))
    }
}

fn section(title: &str, table: &Table) -> String {
    format!("\n{}\n{}", paint(BOLD, title), table.text())
}

fn backtest_text(Backtest { coverage, drafting }: Backtest) -> String {
    let coverage = coverage.map(|kept| {
        let [ours, third, hindsight] = [kept.by_forecast, kept.every_third, kept.with_hindsight].map(|share| percent_or_dash(Some(share)));
        format!(
            "On {}, choosing a third of the points by these forecasts keeps {ours} of the area under the measured \
             frontier; every third point keeps {third}, and choosing with hindsight {hindsight}.",
            counted(kept.sweeps, "sweep")
        )
    });
    let drafting = drafting.map(|lost| {
        let (points, ours, always) = (counted(lost.pairs, "point"), 100.0 * lost.by_forecast, 100.0 * lost.always_drafting);
        format!("On {points} run both ways, drafting only where the forecast says so loses {ours:.2}% of throughput; always drafting loses {always:.2}%.")
    });
    coverage.into_iter().chain(drafting).map(|text| format!("\n{}", labelled("", &text))).collect()
}

fn validation_text(Validation { holdout, overall, slices, .. }: &Validation) -> String {
    let mut table =
        Table::new(["", "", "rows", "throughput", "p90", "TPOT", "p90", "TTFT", "p90", "in 80% interval"]);
    let mut add = |facet: &str, name: &str, score: &Score| {
        let cells = [facet.into(), name.into(), score.rows.to_string()].into_iter();
        table.row(
            cells
                .chain(score.accuracy.into_iter().flat_map(quantiles))
                .chain([percent_or_dash(score.inside)]),
        );
    };
    add("all", "", overall);
    for (facet, scores) in slices.iter().filter(|(_, scores)| scores.len() > 1) {
        scores.iter().for_each(|(name, score)| add(facet, name, score));
    }
    section(&format!("Median and p90 error with each {} held out", subject(*holdout)), &table)
}

fn worst_table(worst: &[(&Sample, Miss)]) -> Table {
    let mut table = Table::new(["row", "point"].into_iter().chain(FIGURES.map(|(_, title)| title)));
    for (sample, miss) in worst {
        let ratios = miss.logs.map(|log| log.map_or("-".into(), |log| format!("{:.2}x", log.exp())));
        table.row([sample.at.to_string(), point(sample)].into_iter().chain(ratios));
    }
    table
}

fn dropped_table(dropped: &[Error]) -> Table {
    let mut causes = tally(dropped.iter().map(|error| &error.cause));
    causes.sort_by(|_, a, _, b| b.cmp(a));
    let mut table = Table::new(["rows", "first", "why"]);
    for (cause, rows) in causes.iter().take(MOST_CAUSES) {
        let first = dropped.iter().find(|error| error.cause == **cause).and_then(|error| error.at.as_ref());
        table.row([rows.to_string(), first.map(ToString::to_string).unwrap_or_default(), cause.to_string()]);
    }
    if causes.len() > MOST_CAUSES {
        let rest: usize = causes.values().skip(MOST_CAUSES).sum();
        table.row([rest.to_string(), String::new(), "other causes, which --format json lists".into()]);
    }
    table
}
