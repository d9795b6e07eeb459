//! One record's cells by column name, read strictly.

use crate::error::{Error, Result};
use crate::source::Span;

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
        let cell = self.cells.get(self.names.iter().position(|known| known == name)?)?.trim();
        (!cell.is_empty()).then_some(cell)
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
        match self.decimal_comma && !text.contains('.') {
            true => text.replace(',', ".").parse().ok(),
            false => text.parse().ok(),
        }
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

    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, "true or false", |text| match text.to_lowercase().as_str() {
            "1" | "1.0" | "true" | "yes" => Some(true),
            "0" | "0.0" | "false" | "no" => Some(false),
            _ => None,
        })
    }
}
