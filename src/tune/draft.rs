//! Comparing draft lengths at one load.

use serde::Serialize;

use crate::cost::Assessment;
use crate::cost::acceptance::RuleOfThumb;
use crate::cost::forecast::Forecast;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct DraftOption {
    pub draft_len: u32,
    pub acceptance: f64,
    /// A step's time against one without drafting at the same batch. Drafting pays above this acceptance.
    pub break_even: f64,
    /// Tokens a second for each user, end to end, against no drafting.
    pub speedup: f64,
    /// What lengths are ranked by.
    #[serde(skip)]
    pub merit: f64,
}

/// All that can be said of a draft length whose acceptance nobody has measured.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct BreakEven {
    pub draft_len: u32,
    /// The acceptance length above which drafting pays.
    pub break_even: f64,
}

/// At the batch that runs without drafting, so that no assumed acceptance enters.
pub fn break_even(drafted: &Assessment, plain: &Assessment, rule: Option<RuleOfThumb>) -> Option<BreakEven> {
    let pool = drafted.system.deployment.decoder()?;
    let draft_len = drafted.system.pool(pool)?.0.draft_len();
    let ours = step_cost(drafted, plain, pool, plain.forecast.as_ref()?)?;
    Some(BreakEven { draft_len, break_even: rule.map_or(ours, |rule| rule.step_cost(draft_len)) })
}

/// A step's time with drafting over its time without, at the typical batch of `under`.
fn step_cost(drafted: &Assessment, plain: &Assessment, pool: usize, under: &Forecast) -> Option<f64> {
    let batch = under.typical.batch.round() as u32;
    Some(drafted.padding(pool)?.ideal(batch) / plain.padding(pool)?.ideal(batch))
}

/// A point moves out on the frontier when throughput times interactivity grows.
pub fn merit(forecast: &Forecast) -> f64 {
    (forecast.tput_per_gpu * forecast.end_to_end_interactivity()).sqrt()
}

/// One draft length against the same point without drafting. A rule of thumb replaces our step costs.
pub fn compare(drafted: &Assessment, plain: &Assessment, rule: Option<RuleOfThumb>) -> Option<DraftOption> {
    let pool = drafted.system.deployment.decoder()?;
    let (with, without) = (drafted.forecast.as_ref()?, plain.forecast.as_ref()?);
    let draft_len = drafted.system.pool(pool)?.0.draft_len();
    let acceptance = with.accepted;
    Some(match rule.map(|rule| rule.step_cost(draft_len)) {
        Some(cost) => DraftOption {
            draft_len,
            acceptance,
            break_even: cost,
            speedup: acceptance / cost,
            merit: acceptance / cost,
        },
        None => DraftOption {
            draft_len,
            acceptance,
            break_even: step_cost(drafted, plain, pool, with)?,
            speedup: with.end_to_end_interactivity() / without.end_to_end_interactivity(),
            merit: merit(with) / merit(without),
        },
    })
}

/// One length for each load, in as few runs of equal length as possible, none losing more than `tolerance`.
pub fn arms(loads: &[&[DraftOption]], tolerance: f64) -> Vec<u32> {
    let share = |options: &[DraftOption], len: u32| {
        let best = options.iter().map(|option| option.merit).fold(0.0, f64::max);
        options.iter().find(|option| option.draft_len == len).map_or(0.0, |option| option.merit / best)
    };
    let mut chosen = Vec::new();
    while let Some(rest @ [first, ..]) = loads.get(chosen.len()..) {
        let runs = first.iter().map(|option| {
            let shares = rest.iter().map(|options| share(options, option.draft_len));
            let run: Vec<f64> = shares.take_while(|share| *share >= 1.0 - tolerance).collect();
            (run.len(), run.iter().sum::<f64>(), option.draft_len)
        });
        let (length, _, len) =
            runs.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).unwrap_or_default();
        chosen.extend(std::iter::repeat_n(len, length.max(1)));
    }
    chosen
}

#[cfg(test)]
impl DraftOption {
    /// For the lengths from 0.
    pub fn with_merits<const N: usize>(merits: [f64; N]) -> Vec<Self> {
        let option =
            |(draft_len, merit)| Self { draft_len, merit, acceptance: 1.0, break_even: 1.0, speedup: 1.0 };
        (0..).zip(merits).map(option).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_share_a_length_when_that_costs_little() {
        let options = DraftOption::with_merits;
        let loads = [options([1.0, 1.99, 2.0]), options([1.0, 1.5, 1.4]), options([1.0, 0.9, 0.8])];
        assert_eq!(arms(&loads.each_ref().map(Vec::as_slice), 0.02), [1, 1, 0]);
        assert_eq!(arms(&loads.each_ref().map(Vec::as_slice), 0.0), [2, 1, 0]);
    }
}
