//! The factors under one key of a calibration.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::Coefficient;

type Values = BTreeMap<Coefficient, f64>;

/// The built-in file has tens of thousands and a forecast needs a few hundred, so its lines are parsed on first use.
#[derive(Clone, Debug, Default)]
pub struct Factors {
    /// As `Calibration::to_yaml` writes them, without the braces.
    unparsed: &'static str,
    values: OnceLock<Values>,
}

impl Factors {
    /// From a line of the built-in file, with its key.
    pub(super) fn of_line(line: &'static str) -> Option<(String, Self)> {
        let (key, rest) = line.trim_start().split_once(": {")?;
        Some((key.into(), Self { unparsed: rest.strip_suffix('}')?, values: OnceLock::new() }))
    }

    pub fn set(&mut self, name: Coefficient, factor: f64) {
        let mut values = (**self).clone();
        values.insert(name, factor);
        *self = values.into();
    }
}

impl Deref for Factors {
    type Target = Values;

    fn deref(&self) -> &Values {
        let entry = |text: &str| {
            let (name, value) = text.split_once(": ")?;
            Some((Coefficient::deserialize(StrDeserializer::<Error>::new(name)).ok()?, value.parse().ok()?))
        };
        self.values.get_or_init(|| self.unparsed.split(", ").filter_map(entry).collect())
    }
}

impl From<Values> for Factors {
    fn from(values: Values) -> Self {
        Self { unparsed: "", values: values.into() }
    }
}

impl<'de> Deserialize<'de> for Factors {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Values::deserialize(deserializer).map(Self::from)
    }
}

impl PartialEq for Factors {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}
