//! Numbers as exporters write them: `10`, `10.0` or `"10"`.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, Unexpected, Visitor};

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number")]
enum Written {
    Bare(f64),
    Quoted(String),
}

#[derive(Deserialize)]
#[serde(try_from = "Written")]
pub struct Real(pub f64);

#[derive(Deserialize)]
#[serde(try_from = "Real")]
pub struct Whole(pub u32);

impl TryFrom<Written> for Real {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Bare(number) => Ok(Self(number)),
            Written::Quoted(text) => {
                text.parse().map(Self).map_err(|_| format!("`{text:.40}` is not a number"))
            }
        }
    }
}

impl TryFrom<Real> for Whole {
    type Error = String;

    fn try_from(Real(number): Real) -> Result<Self, String> {
        let whole = number as u32;
        (f64::from(whole) == number)
            .then_some(Self(whole))
            .ok_or_else(|| format!("`{number:?}` is not a count"))
    }
}

/// A block's hash. It may need all 64 bits, and a trace has millions, so it is read directly.
#[derive(PartialEq)]
pub struct Hash(pub u64);

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(HashVisitor).map(Self)
    }
}

struct HashVisitor;

impl Visitor<'_> for HashVisitor {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number")
    }

    fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
        Ok(number)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<u64, E> {
        Whole::try_from(Real(number)).map(|Whole(whole)| whole.into()).map_err(E::custom)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        text.parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}
