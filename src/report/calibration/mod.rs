//! What `calibrate` found: errors before and after, the worst rows, and the rows that it dropped.

pub mod corrections;
mod figure;
mod json;
mod text;

pub use figure::{FIGURE_NAME, figure};

use crate::error::Error;
use crate::fit::Sample;
use crate::fit::memory::Correction;
use crate::fit::study::{Errors, Study};
use crate::fit::validation::Holdout;
use crate::plan::backtest::Backtest;
use crate::results::Pools;

/// JSON key and title.
const FIGURES: [(&str, &str); 3] = [("throughput", "throughput"), ("tpot", "TPOT"), ("ttft", "TTFT")];

pub struct Report<'a> {
    pub study: &'a Study<'a>,
    pub backtest: Backtest,
    pub dropped: &'a [Error],
    /// Asked for, but the rows are all of one group.
    pub not_held_out: &'a [Holdout],
    pub corrections: &'a [Correction],
    pub written: Option<String>,
}

fn subject(holdout: Holdout) -> &'static str {
    match holdout {
        Holdout::Layout => "layout",
        Holdout::ModelAndGpu => "model and GPU pair",
    }
}

fn percent_or_dash(share: Option<f64>) -> String {
    share.map_or("-".into(), crate::report::wording::percent)
}

fn quantiles(errors: Option<Errors>) -> [String; 2] {
    [errors.map(|errors| errors.median), errors.map(|errors| errors.p90)].map(percent_or_dash)
}

fn point(Sample { point, system, .. }: &Sample) -> String {
    let deployment = &system.deployment;
    let apart = if matches!(point.pools, Pools::Disaggregated { .. }) { " disagg" } else { "" };
    let load = point.lengths.map_or("agentic".into(), |(isl, osl)| format!("{isl}/{osl}"));
    let (model, gpu) = (&deployment.model.name, &deployment.gpu.name);
    format!("{model} {}x{gpu} {}{apart} {load} c{}", deployment.gpus(), deployment.engine, point.conc)
}
