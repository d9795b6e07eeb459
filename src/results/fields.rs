//! One record's cells by column name, read strictly.

use super::Offloading;
use super::sheet::may_group_thousands;
use crate::catalog::Day;
use crate::error::{Error, Result};
use crate::source::Span;
use crate::units::Bytes;

pub struct Fields<'a> {
    /// Lower case.
    pub names: &'a [String],
    pub cells: Vec<&'a str>,
    pub decimal_comma: bool,
    pub at: &'a Span,
}

impl Fields<'_> {
    /// An empty cell is as good as a missing column.
    pub fn text(&self, name: &str) -> Option<&str> {
        let named = self.names.iter().zip(&self.cells).filter(|(known, _)| *known == name);
        named.map(|(_, cell)| cell.trim()).find(|cell| !cell.is_empty())
    }

    /// The first of these names that has a value, else the first of all.
    pub fn first<'n>(&self, names: &[&'n str]) -> &'n str {
        names.iter().find(|name| self.text(name).is_some()).or(names.first()).copied().unwrap_or_default()
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.text(name).ok_or_else(|| self.missing(name))
    }

    pub fn missing(&self, name: &str) -> Error {
        Error::at(self.at, format!("`{name}` has no value"))
    }

    fn parsed<T>(&self, name: &str, expected: &str, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let invalid =
            |text: &str| Error::at(self.at, format!("`{name}` is `{text:.40}`, which is not {expected}"));
        self.text(name).map(|text| read(text).ok_or_else(|| invalid(text))).transpose()
    }

    fn number(&self, text: &str) -> Option<f64> {
        match self.decimal_comma {
            true if may_group_thousands(text, '.') => None,
            true => text.replace(',', ".").parse().ok(),
            false => text.parse().ok(),
        }
    }

    pub fn is_zero(&self, name: &str) -> bool {
        self.text(name).and_then(|text| self.number(text)) == Some(0.0)
    }

    pub fn lengths(&self) -> Result<(u32, u32)> {
        let length = |name| self.whole(name, 1, 1 << 24)?.ok_or_else(|| self.missing(name));
        Ok((length("isl")?, length("osl")?))
    }

    pub fn conc(&self) -> Result<u32> {
        self.whole("conc", 1, 1 << 17)?.ok_or_else(|| self.missing("conc"))
    }

    pub fn positive(&self, name: &str) -> Result<Option<f64>> {
        self.parsed(name, "a number above zero", |text| {
            self.number(text).filter(|n| (1e-9..1e12).contains(n))
        })
    }

    pub fn whole(&self, name: &str, least: u32, most: u32) -> Result<Option<u32>> {
        let within = |n: &f64| n.fract() == 0.0 && (f64::from(least)..=f64::from(most)).contains(n);
        self.parsed(name, "a whole number in a sensible range", |text| {
            self.number(text).filter(within).map(|n| n as u32)
        })
    }

    pub fn share(&self, name: &str) -> Result<Option<f64>> {
        self.parsed(name, "a share from 0 to 1", |text| self.number(text).filter(|n| (0.0..=1.0).contains(n)))
    }

    pub fn day(&self, name: &str) -> Result<Option<Day>> {
        self.parsed(name, "a date such as 2026-08-16", |text| text.parse().ok())
    }

    /// A host tier, with its memory in GB. Zero stands for a size that is not known.
    pub fn offloading(&self, backend: &str, memory: &str) -> Result<Offloading> {
        let gb = if self.is_zero(memory) { None } else { self.positive(memory)? };
        Ok(Offloading {
            backend: self.text(backend).map(str::to_lowercase),
            memory: gb.map(|gb| Bytes(gb * 1e9)),
        })
    }

    /// The hit rates on the GPU and in both tiers, from those of each tier.
    pub fn hits(&self, gpu: &str, host: &str) -> Result<(Option<f64>, Option<f64>)> {
        let (gpu, host) = (self.share(gpu)?, self.share(host)?);
        Ok((gpu, gpu.zip(host).map(|(gpu, host)| (gpu + host).min(1.0))))
    }

    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, "true or false", |text| match text.to_lowercase().as_str() {
            "1" | "1.0" | "true" | "yes" | "on" => Some(true),
            text => is_off(text).then_some(false),
        })
    }
}

pub fn is_off(text: &str) -> bool {
    ["0", "0.0", "false", "no", "off", "none", "disabled", "n/a", "-"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word))
}
