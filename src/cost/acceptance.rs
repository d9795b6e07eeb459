//! Acceptance length: `AL(K) = 1 + s_1 + ... + s_K`, where `s_i` is the chance that draft token `i` survives.

use nalgebra::{Matrix2, Vector2};

use crate::catalog::Lengths;

/// Whether two lengths agree to the two decimals that are published.
pub fn same(a: f64, b: f64) -> bool {
    (a - b).abs() < 0.0051
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Golden,
    /// Between measured lengths.
    Fitted,
    /// Past the longest measured length.
    Extrapolated,
}

/// Survival that decays geometrically, `s_i = first * decay^(i-1)`, which makes AL rising and concave.
#[derive(Clone, Copy, Debug)]
pub struct Survival {
    pub first: f64,
    pub decay: f64,
}

impl Survival {
    /// Each token survives with the same chance, given that those before it did.
    pub fn constant(chance: f64) -> Self {
        Self { first: chance, decay: chance }
    }

    /// Least squares. For a given decay the best `first` has a closed form, so only the decay is scanned, in
    /// thousandths: coarsely, and then around the best.
    pub fn fit(golden: &Lengths) -> Self {
        const STRIDE: u32 = 25;
        let at = |step: u32| {
            let decay = f64::from(step) / 1000.0;
            let gains =
                golden.iter().map(|(len, al)| (Self { first: 1.0, decay }.length(*len) - 1.0, al - 1.0));
            let (cross, square) = gains.fold((0.0, 1e-12), |(c, s), (x, y)| (c + x * y, s + x * x));
            // One measured length cannot fix two numbers.
            Self { first: if golden.len() < 2 { decay } else { (cross / square).clamp(0.0, 1.0) }, decay }
        };
        let misfit =
            |curve: Self| golden.iter().map(|(len, al)| (curve.length(*len) - al).powi(2)).sum::<f64>();
        let best = |steps: &mut dyn Iterator<Item = u32>| {
            let tried = steps.map(|step| (step, misfit(at(step))));
            tried.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1, |(step, _)| step)
        };
        let near = best(&mut (1..1000).step_by(STRIDE as usize));
        at(best(&mut (near.saturating_sub(STRIDE).max(1)..(near + STRIDE).min(1000))))
    }

    pub fn length(&self, draft_len: u32) -> f64 {
        1.0 + self.first * (1.0 - self.decay.powi(draft_len as i32)) / (1.0 - self.decay)
    }
}

/// The golden value where there is one, else the fitted curve's.
pub fn length(golden: &Lengths, draft_len: u32) -> (f64, Basis) {
    match golden.get(&draft_len) {
        Some(measured) => (*measured, Basis::Golden),
        None if golden.keys().any(|len| *len > draft_len) => {
            (Survival::fit(golden).length(draft_len), Basis::Fitted)
        }
        None => (Survival::fit(golden).length(draft_len), Basis::Extrapolated),
    }
}

/// Recipe authors' estimate: `speedup = AL / (1 + m (K - 1) + f)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuleOfThumb {
    /// Cost of each draft token after the first, in plain steps.
    pub m: f64,
    /// Cost of drafting and verifying the first one.
    pub f: f64,
}

impl RuleOfThumb {
    /// The line that best fits step costs by draft length, each relative to a step without drafting.
    pub fn implied(costs: impl Iterator<Item = (u32, f64)>) -> Option<Self> {
        let (mut normal, mut moments) = (Matrix2::zeros(), Vector2::zeros());
        for (len, cost) in costs.filter(|(len, _)| *len > 0) {
            let row = Vector2::new(f64::from(len - 1), 1.0);
            normal += row * row.transpose();
            moments += row * (cost - 1.0);
        }
        let line = normal.try_inverse()? * moments;
        Some(Self { m: line.x, f: line.y })
    }

    pub fn step_cost(&self, draft_len: u32) -> f64 {
        draft_len.checked_sub(1).map_or(1.0, |later| 1.0 + self.m * f64::from(later) + self.f)
    }
}

impl std::str::FromStr for RuleOfThumb {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let value = |name: &str| {
            let number = text.split(',').find_map(|part| part.trim().strip_prefix(name))?;
            number.parse().ok().filter(|cost| (0.0..=100.0).contains(cost))
        };
        let rule = value("m=").zip(value("f=")).map(|(m, f)| Self { m, f });
        rule.ok_or_else(|| "expected two costs from 0 to 100, as in m=1,f=0.1".into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn golden_values_are_used_exactly_and_the_rest_is_marked() {
        // A constant chance of 0.8.
        let golden = Lengths::from([(1, 1.8), (3, 2.952), (4, 3.3616)]);
        assert_eq!(length(&golden, 3), (2.952, Basis::Golden));
        let (between, basis) = length(&golden, 2);
        assert!((between - 2.44).abs() < 0.005 && basis == Basis::Fitted);
        assert_eq!(length(&golden, 6).1, Basis::Extrapolated);
    }

    #[test]
    fn the_implied_rule_recovers_the_rule_that_made_the_costs() {
        let rule = RuleOfThumb { m: 0.25, f: 0.1 };
        let implied = RuleOfThumb::implied((0..6).map(|len| (len, rule.step_cost(len)))).unwrap();
        assert!((implied.m - 0.25).abs() < 1e-9 && (implied.f - 0.1).abs() < 1e-9);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(32))]
        #[test]
        fn a_fitted_curve_rises_ever_more_slowly(noisy in prop::collection::btree_map(1u32..9, 1.0..6.0, 1..8)) {
            let curve = Survival::fit(&noisy);
            for len in 1..12 {
                let (gain, next) = (curve.length(len) - curve.length(len - 1), curve.length(len + 1) - curve.length(len));
                prop_assert!(next >= 0.0 && next <= gain + 1e-12 && gain <= 1.0 + 1e-12);
            }
        }
    }
}
