//! A day of the calendar. Engines get faster by the month, so a result's day is an input of the speed model.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

/// As yyyymmdd.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Day(pub u32);

impl Day {
    /// After every result.
    pub const LATEST: Self = Self(20991231);

    fn parts(self) -> [u32; 3] {
        [self.0 / 10_000, self.0 / 100 % 100, self.0 % 100]
    }

    /// Such as `2026-08`.
    pub fn month(self) -> String {
        let [year, month, _] = self.parts();
        format!("{year}-{month:02}")
    }

    /// To within a day or two, as every month counts the same.
    pub fn months_since(self, earlier: Self) -> f64 {
        let months = |day: Self| {
            let [year, month, day] = day.parts().map(f64::from);
            12.0 * year + month + day / 31.0
        };
        months(self) - months(earlier)
    }
}

impl FromStr for Day {
    type Err = String;

    /// Takes `2026-08-16` and `2026/8/16`, with or without a time after it.
    fn from_str(text: &str) -> Result<Self, String> {
        let date = text.split([' ', 'T']).next().unwrap_or_default();
        let parts: Option<Vec<u32>> = date.split(['-', '/']).map(|part| part.parse().ok()).collect();
        match parts.as_deref() {
            Some(&[year @ 2000..2100, month @ 1..=12, day @ 1..=31]) => {
                Ok(Self(year * 10_000 + month * 100 + day))
            }
            _ => Err(format!("`{text:.40}` is not a date such as 2026-08-16")),
        }
    }
}

impl TryFrom<String> for Day {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:02}", self.month(), self.parts()[2])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_only_with_its_year_first() {
        assert_eq!("2026-08-16T09:30:00Z".parse(), Ok(Day(20260816)));
        assert_eq!("2026/8/6".parse::<Day>().unwrap().to_string(), "2026-08-06");
        assert!("8/6/2026".parse::<Day>().is_err() && "2026-13-01".parse::<Day>().is_err());
    }

    #[test]
    fn months_count_across_a_new_year() {
        assert_eq!(Day(20260215).months_since(Day(20251115)).round(), 3.0);
    }
}
