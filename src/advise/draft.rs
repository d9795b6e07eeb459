//! The draft length: each against no drafting, and the one that is best for all who read its line.

use super::{Need, Proposal, Sweep, ladder};
use crate::cost::Assessment;
use crate::cost::acceptance::RuleOfThumb;
use crate::cost::forecast::Forecast;
use crate::deployment::{Draft, Knob};
use crate::engine::{self, LineEdit};
use crate::study::{PoolStudy, Study, Vary};

/// In draft tokens.
pub const LONGEST_TRIED: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct DraftOption {
    pub draft_len: u32,
    pub acceptance: f64,
    /// A step's time against one without drafting at the same batch. Drafting pays above this acceptance.
    pub break_even: f64,
    /// Tokens a second for each user, end to end, against no drafting.
    pub speedup: f64,
    /// What lengths are ranked by.
    pub merit: f64,
}

/// All that can be said of a draft length whose acceptance nobody has measured.
#[derive(Clone, Copy, Debug)]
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

/// The lengths whose acceptance is known, no drafting first. Sessions need a golden value; on random prompts
/// acceptance is calibrated, but nothing says how a longer draft than any measured one does.
pub fn known_lengths(study: &Study, draft: &Draft) -> Vec<u32> {
    let measured = draft.golden.iter().flat_map(|curve| curve.thinking_on.keys().copied());
    let mut lengths = vec![0];
    if study.deployment().serves_sessions() || draft.pinned.is_some() {
        lengths.extend(measured);
    } else {
        lengths.extend(1..=measured.max().unwrap_or(draft.len));
    }
    lengths.retain(|len| *len <= LONGEST_TRIED);
    lengths
}

/// The one of these lengths with most merit, and its forecast.
pub fn best_of(lengths: &[u32], study: &Study, draft: &Draft) -> Option<(u32, Forecast)> {
    let forecast = |len| Some((len, study.with(Vary::DraftLen(draft, len)).expected()?.clone()));
    let options = lengths.iter().copied().filter_map(forecast);
    options.max_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1)))
}

/// No edit turns drafting off, since that makes the point part of another series of results.
pub fn propose<'a>(pool: PoolStudy<'a>, sweep: &Sweep<'a>) -> Vec<Proposal> {
    let Some(draft) = pool.worker.decoding_draft() else { return Vec::new() };
    let known = known_lengths(pool.study, draft);
    if best_of(&known, pool.study, draft).is_none_or(|(len, _)| [0, draft.len].contains(&len)) {
        return Vec::new();
    }
    let readers = sweep.readers(pool, pool.worker.origin(Knob::DraftLen).name);
    let total_merit = |len: u32| -> f64 {
        let each = readers.iter().map(|reader| reader.study.with(Vary::DraftLen(draft, len)));
        each.filter_map(|study| Some(merit(study.expected()?).ln())).sum()
    };
    let lengths = known.into_iter().filter(|len| *len > 0);
    let shared = lengths.map(|len| (len, total_merit(len))).max_by(|a, b| a.1.total_cmp(&b.1));
    let proposal = |(len, _)| Proposal::new(Need::Speed, "another length is faster".into(), edits(pool, len));
    Vec::from_iter(shared.filter(|(len, _)| *len != draft.len).map(proposal))
}

/// Every pool that drafts gets the length, with its count of verified tokens, its acceptance and its ladder.
pub fn edits(decoder: PoolStudy, len: u32) -> Vec<LineEdit> {
    let mut edits: Vec<LineEdit> = Vec::new();
    let others = decoder.study.pools().filter(|pool| pool.index != decoder.index);
    for pool in [decoder].into_iter().chain(others) {
        let Some(draft) = &pool.worker.draft else { continue };
        let written = |knob| engine::written(pool.launch, pool.worker.origin(knob).name);
        let number = |knob| written(knob)?.value.parse::<f64>().ok();
        // A setting may count the target's own token too, or leave it out, so each moves by the difference.
        let longer = f64::from(len) - f64::from(draft.len);
        let mut own =
            vec![pool.edit(Knob::DraftLen, number(Knob::DraftLen).map_or(len.into(), |old| old + longer))];
        own.extend(number(Knob::VerifiedTokens).map(|old| pool.edit(Knob::VerifiedTokens, old + longer)));
        // What a launcher injects follows by itself.
        let is_authors = written(Knob::Acceptance).is_some_and(|it| it.at.source_line().contains(&it.value));
        if let Some((old, pinned)) = number(Knob::Acceptance).zip(draft.pinned)
            && let Some(golden) = draft.golden.as_ref().and_then(|curve| curve.thinking_on.get(&len))
            && is_authors
        {
            own.push(pool.edit(Knob::Acceptance, format!("{:.2}", old + golden - pinned)));
        }
        own.extend(ladder::follow(pool, pool.worker.batch_limit(), len + 1));
        own.retain(|edit| !edits.iter().any(|it| (&it.at, &it.edit) == (&edit.at, &edit.edit)));
        edits.extend(own);
    }
    edits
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
