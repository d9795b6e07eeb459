//! Quantities that must not be mixed up. Only the operations that make physical sense compile.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};
use std::str::FromStr;

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
        pub struct $name(pub f64);

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self { Self(self.0 + other.0) }
        }
        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) { self.0 += other.0 }
        }
        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self { Self(self.0 - other.0) }
        }
        impl Mul<f64> for $name {
            type Output = Self;
            fn mul(self, factor: f64) -> Self { Self(self.0 * factor) }
        }
        impl Div<f64> for $name {
            type Output = Self;
            fn div(self, parts: f64) -> Self { Self(self.0 / parts) }
        }
        impl Div for $name {
            type Output = f64;
            fn div(self, other: Self) -> f64 { self.0 / other.0 }
        }
        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(parts: I) -> Self { parts.fold(Self(0.0), Add::add) }
        }
    };
}

quantity!(Bytes);
quantity!(Seconds);
quantity!(
    /// A count of floating-point operations, not a rate.
    Flops
);
quantity!(BytesPerSec);
quantity!(FlopsPerSec);

impl Div<BytesPerSec> for Bytes {
    type Output = Seconds;
    fn div(self, rate: BytesPerSec) -> Seconds {
        Seconds(self.0 / rate.0)
    }
}

impl Div<FlopsPerSec> for Flops {
    type Output = Seconds;
    fn div(self, rate: FlopsPerSec) -> Seconds {
        Seconds(self.0 / rate.0)
    }
}

pub const KIB: Bytes = Bytes(1024.0);
pub const MIB: Bytes = Bytes(1024.0 * 1024.0);
pub const GIB: Bytes = Bytes(1024.0 * 1024.0 * 1024.0);
pub const GB: Bytes = Bytes(1e9);
pub const MICROSECOND: Seconds = Seconds(1e-6);

impl Bytes {
    pub const ZERO: Self = Self(0.0);

    pub fn gib(self) -> f64 {
        self / GIB
    }

    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

impl Seconds {
    pub const ZERO: Self = Self(0.0);

    pub fn ms(self) -> f64 {
        self.0 * 1e3
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(1);
        write!(f, "{:.digits$} GiB", self.gib())
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.abs() < 1.0 { write!(f, "{:.1} ms", self.ms()) } else { write!(f, "{:.1} s", self.0) }
    }
}

/// A size as our own options take it: `840GiB`, `3 TB`. Engines read sizes by their own rules.
impl FromStr for Bytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = split_unit(text);
        let unit = match unit.to_ascii_lowercase().as_str() {
            "mib" => Some(MIB),
            "gib" => Some(GIB),
            "tib" => Some(GIB * 1024.0),
            "mb" => Some(GB / 1e3),
            "gb" => Some(GB),
            "tb" => Some(GB * 1e3),
            _ => None,
        };
        let size = unit.zip(number.parse::<f64>().ok()).map(|(unit, number)| unit * number);
        size.filter(|size| (1.0..1e18).contains(&size.0))
            .ok_or_else(|| format!("`{text}` is not a size above zero with a unit, such as 840GiB or 3TB"))
    }
}

/// `"1.5 GB"` to `("1.5", "GB")`.
pub fn split_unit(text: &str) -> (&str, &str) {
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    (number.trim_end(), &text[number.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binary_and_decimal_units_differ() {
        assert_eq!("180GiB".parse(), Ok(Bytes(193_273_528_320.0)));
        assert_eq!("180 gb".parse(), Ok(Bytes(180e9)));
    }

    #[test]
    fn a_size_needs_a_unit_and_a_positive_finite_number() {
        for text in ["840", "GiB", "-1GiB", "0GB", "1e999GB", "NaN GiB", "8 apples"] {
            assert!(text.parse::<Bytes>().is_err(), "{text}");
        }
    }
}
