//! The values of the speed model's coefficients: a base, and a factor for each trait of a serving stack.
//!
//! A coefficient is its base times the factors that apply. For a share, factors multiply its odds,
//! `share / (1 - share)`, so it stays below 1. An unseen combination falls back on its parts.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::calibration_file::spelled;
use super::traits::level_of;
use super::{
    Cliff, Coefficient, Coefficients, Day, Factors, Interval, LEVELS, MemoryFactors, Novelty, STACK, Trait,
    Traits,
};

/// The interval of a calibration that has none.
const UNKNOWN_INTERVAL: f64 = 2.0;

/// The builds behind the results of one model, or of one stack.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Period {
    pub first: Day,
    pub median: Day,
    pub last: Day,
}

/// The name of a set of factors, and how many times they apply.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// An index into [`LEVELS`].
    pub level: usize,
    pub name: String,
    pub power: f64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub schema: u32,
    pub source: String,
    pub intervals: BTreeMap<Novelty, Interval>,
    #[serde(default)]
    pub cliff: Option<Cliff>,
    #[serde(default)]
    pub gain_error: Option<f64>,
    /// A coefficient that a later release adds takes its built-in value.
    pub base: BTreeMap<Coefficient, f64>,
    /// A key with no factors still records that its stack was measured.
    pub factors: BTreeMap<String, Factors>,
    /// By the key of a model or of a stack.
    #[serde(default)]
    pub periods: BTreeMap<String, Period>,
    /// How many rows of results each stack has, and how many of them are of sessions.
    #[serde(default)]
    pub rows: BTreeMap<String, u32>,
    /// From start-up logs.
    #[serde(default)]
    pub memory: BTreeMap<String, MemoryFactors>,
}

/// The day that trends are taken at, and its months since the model's usual build.
fn trend(traits: &Traits, [of_model, of_stack]: [Option<&Period>; 2]) -> Option<(Day, f64)> {
    let period = of_model?;
    let day = traits.built.or(of_stack.map(|period| period.median))?.clamp(period.first, period.last);
    Some((day, day.months_since(period.median)))
}

impl Calibration {
    /// One for each level that applies.
    ///
    /// No trend is followed beyond the model's results, and a later build than a stack's last is like that last one.
    /// Without a day, a build is the stack's usual one.
    pub fn keys(&self, traits: &Traits) -> Vec<Key> {
        let [of_model, of_stack] = self.periods_of(traits);
        let within = |period: &Period, day: Day| day.clamp(period.first, period.last);
        let months = trend(traits, [of_model, of_stack]).map_or(0.0, |(_, months)| months);
        let month =
            traits.built.map(|day| of_stack.or(of_model).map_or(day, |period| within(period, day)).month());
        let key = |(level, parts): (usize, &[Trait])| {
            if parts.iter().any(|part| *part != Trait::Month && traits.value(*part).is_none()) {
                return None;
            }
            let (name, power) = match parts.last() {
                Some(Trait::Month) => (format!("{} month={}", traits.key(parts), month.as_ref()?), 1.0),
                Some(Trait::Per) => (traits.key(parts), months),
                _ => (traits.key(parts), 1.0),
            };
            Some(Key { level, name, power })
        };
        LEVELS.into_iter().enumerate().filter_map(key).collect()
    }

    /// Of the model, and of the stack.
    fn periods_of(&self, traits: &Traits) -> [Option<&Period>; 2] {
        [&[Trait::Model], STACK].map(|level| self.periods.get(&traits.key(level)))
    }

    /// `None` where no trend applies.
    pub fn trend_day(&self, traits: &Traits) -> Option<Day> {
        trend(traits, self.periods_of(traits)).map(|(day, _)| day)
    }

    /// The stack's last measured build, where a forecast follows the trend for more than a month beyond it.
    pub fn outgrown(&self, traits: &Traits) -> Option<Day> {
        let last = self.periods.get(&traits.key(STACK))?.last;
        (self.trend_day(traits)?.months_since(last) > 1.0).then_some(last)
    }

    /// The coefficients on the scale where factors add.
    pub fn logs(&self, keys: &[Key]) -> [f64; Coefficient::COUNT] {
        let mut product = [1.0; Coefficient::COUNT];
        for Key { name, power, .. } in keys {
            for (name, factor) in self.factors.get(name).into_iter().flat_map(|factors| factors.iter()) {
                product[*name as usize] *= if *power == 1.0 { *factor } else { factor.powf(*power) };
            }
        }
        let mut logs = product.map(f64::ln);
        self.base.iter().for_each(|(name, value)| logs[*name as usize] += name.to_log(*value));
        logs
    }

    pub fn coefficients(&self, traits: &Traits) -> Coefficients {
        Coefficients::from_logs(&self.logs(&self.keys(traits)))
    }

    pub fn novelty(&self, traits: &Traits) -> Novelty {
        let seen = |level: &[Trait]| self.factors.contains_key(&traits.key(level));
        if seen(STACK) {
            Novelty::MeasuredStack
        } else if seen(&[Trait::Gpu, Trait::Model]) {
            Novelty::NewStack
        } else if seen(&[Trait::Gpu]) && seen(&[Trait::Model]) {
            Novelty::NewPair
        } else {
            Novelty::NewModelOrGpu
        }
    }

    /// `near_cliff` says whether prefixes are forecast to be lost.
    pub fn interval(&self, novelty: Novelty, traits: &Traits, near_cliff: bool) -> f64 {
        let novelty = if self.outgrown(traits).is_some() { novelty.max(Novelty::NewStack) } else { novelty };
        let interval = self.intervals.range(novelty..).next().or(self.intervals.last_key_value());
        let usual = interval.map_or(UNKNOWN_INTERVAL, |(_, interval)| interval.of(traits));
        match self.cliff {
            Some(cliff) if near_cliff => usual.max(cliff.throughput),
            _ => usual,
        }
    }

    /// The cache cliff is within this factor of its forecast place four times in five.
    pub fn cliff_interval(&self) -> f64 {
        self.cliff.map_or(UNKNOWN_INTERVAL, |cliff| cliff.place)
    }

    /// The share by which the gain from a change of settings is usually missed. A smaller gain is a tie.
    pub fn gain_error(&self) -> f64 {
        self.gain_error.unwrap_or(0.0)
    }

    /// A fault comes with the key that holds it.
    pub(super) fn validate(&self) -> Result<(), (String, String)> {
        for (name, value) in &self.base {
            if !(1e-6..if name.is_share() { 1.0 } else { 1e8 }).contains(value) {
                let name = spelled(name);
                let cause =
                    format!("the base of `{name}` is {value}; it must be above 0, and a share below 1");
                return Err((name, cause));
            }
        }
        for (key, factors) in &self.factors {
            if level_of(key).is_none() {
                return Err((
                    key.clone(),
                    format!("`{key}` is not a combination of traits that has factors"),
                ));
            }
            if !factors.values().all(|factor| (1e-4..1e4).contains(factor)) {
                return Err((key.clone(), format!("a factor of `{key}` is not between 0.0001 and 10,000")));
            }
        }
        for (key, period) in &self.periods {
            if ![period.first, period.median, period.last].is_sorted() {
                return Err(("periods".into(), format!("the days of `{key}` are not in order")));
            }
        }
        for (key, factors) in &self.memory {
            factors.validate(key).map_err(|cause| (key.clone(), cause))?;
        }
        if !(0.0..1.0).contains(&self.gain_error()) {
            return Err(("gain_error".into(), "`gain_error` must be a share from 0 to 1".into()));
        }
        let by_novelty = self.intervals.iter().map(|(novelty, it)| {
            (novelty.name(), [it.aggregated, it.disaggregated, it.agentic.unwrap_or(1.0)])
        });
        let at_cliff = self.cliff.map(|cliff| ("cliff".into(), [cliff.place, cliff.throughput, 1.0]));
        for (name, widths) in by_novelty.chain(at_cliff) {
            if !widths.iter().all(|width| (1.0..1e3).contains(width)) {
                return Err((name, "an interval must be between 1 and 1,000".into()));
            }
        }
        Ok(())
    }
}
