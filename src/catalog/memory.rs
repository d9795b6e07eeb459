//! The fitted coefficients of the memory ledgers: a base, and a factor for each trait of a serving stack.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Deserialize;

use super::calibration_file::spelled;
use super::{MemoryFactors, SCHEMA, Term, Terms, Trait, Traits};

/// The combinations that have factors. Evidence on memory is too thin for narrower ones.
pub const MEMORY_LEVELS: [&[Trait]; 6] = {
    use Trait::*;
    [&[Vendor], &[Architecture], &[Engine], &[Vendor, Engine], &[Model], &[Architecture, Engine, Model]]
};

/// Standard deviations, as shares of the terms that they apply to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spreads {
    /// Of what the engine measures before it sizes its pool, which moves the pool.
    pub measured: f64,
    /// Of the rest, which moves the headroom.
    pub unmeasured: f64,
    /// Of the margin that a node needs.
    pub host: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LedgerFit {
    pub source: String,
    pub spreads: Spreads,
    /// A term that a later release adds takes its built-in value.
    pub base: BTreeMap<Term, f64>,
    pub factors: BTreeMap<String, BTreeMap<Term, f64>>,
}

#[derive(Clone, Debug, Default)]
pub struct MemoryConstants {
    fit: LedgerFit,
    /// The fit's factors with their keys taken apart, since a search sizes many ledgers.
    factors: Vec<Factor>,
    /// From the calibration.
    pub corrections: BTreeMap<String, MemoryFactors>,
}

#[derive(Clone, Debug)]
struct Factor {
    applies_to: Vec<(Trait, String)>,
    values: Vec<(Term, f64)>,
}

impl MemoryConstants {
    pub fn set_fit(&mut self, mut fit: LedgerFit) {
        for (term, value) in &self.fit.base {
            fit.base.entry(*term).or_insert(*value);
        }
        let factor = |(key, values): (&String, &BTreeMap<Term, f64>)| {
            Some(Factor { applies_to: parts_of(key)?, values: values.clone().into_iter().collect() })
        };
        self.factors = fit.factors.iter().filter_map(factor).collect();
        self.fit = fit;
    }

    pub fn spreads(&self) -> Spreads {
        self.fit.spreads
    }

    pub fn coefficients(&self, traits: Traits) -> Terms {
        let mut terms = Terms([0.0; Term::COUNT]);
        for (term, value) in &self.fit.base {
            terms.0[*term as usize] = *value;
        }
        for factor in &self.factors {
            if factor.applies_to.iter().all(|(name, value)| traits.value(*name) == Some(value)) {
                factor.values.iter().for_each(|(term, value)| terms.0[*term as usize] *= value);
            }
        }
        terms
    }

    pub fn correction(&self, traits: Traits) -> Option<MemoryFactors> {
        // The key is spelled only if it can match.
        if self.corrections.is_empty() {
            None
        } else {
            self.corrections.get(&MemoryFactors::key(traits)).copied()
        }
    }
}

/// `vendor=amd engine=vllm` as its traits and their values, if it is one of [`MEMORY_LEVELS`].
fn parts_of(key: &str) -> Option<Vec<(Trait, String)>> {
    let parts: Vec<(&str, &str)> = key.split(' ').map(|part| part.split_once('=')).collect::<Option<_>>()?;
    let names = || parts.iter().map(|(name, _)| *name);
    let level = MEMORY_LEVELS.iter().find(|level| level.iter().map(|part| part.name()).eq(names()))?;
    Some(level.iter().zip(&parts).map(|(part, (_, value))| (*part, (*value).to_owned())).collect())
}

impl LedgerFit {
    /// A fault comes with the key that holds it.
    pub(super) fn validate(&self) -> Result<(), (String, String)> {
        let is_sane = |value: &f64| (1e-6..1e6).contains(value);
        let Spreads { measured, unmeasured, host } = self.spreads;
        if ![measured, unmeasured, host].iter().all(is_sane) {
            return Err(("spreads".into(), "a spread must be above zero".into()));
        }
        if let Some((term, value)) = self.base.iter().find(|(_, value)| !is_sane(value)) {
            let name = spelled(term);
            return Err((name.clone(), format!("the base of `{name}` is {value}; it must be above zero")));
        }
        for (key, factors) in &self.factors {
            if parts_of(key).is_none() {
                return Err((
                    key.clone(),
                    format!("`{key}` is not a combination of traits that has factors"),
                ));
            }
            if !factors.values().all(is_sane) {
                return Err((key.clone(), format!("a factor of `{key}` is not above zero")));
            }
        }
        Ok(())
    }

    /// As a catalog file, with one line for each key.
    pub fn to_yaml(&self) -> String {
        let Spreads { measured, unmeasured, host } = self.spreads;
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let mut text = format!(
            "# Written by `sweepcast calibrate`. A term is its formula times its base and the factors that apply.\n\
             schema: {SCHEMA}\nledger:\n  source: {}\n  \
             spreads: {{ measured: {measured}, unmeasured: {unmeasured}, host: {host} }}\n  base:\n",
            quoted(&self.source)
        );
        for (term, value) in &self.base {
            let _ = writeln!(text, "    {}: {value}", spelled(term));
        }
        text += if self.factors.is_empty() { "  factors: {}\n" } else { "  factors:\n" };
        for (key, factors) in &self.factors {
            let each: Vec<_> =
                factors.iter().map(|(term, value)| format!("{}: {value}", spelled(term))).collect();
            let _ = writeln!(text, "    {}: {{ {} }}", quoted(key), each.join(", "));
        }
        text
    }
}
