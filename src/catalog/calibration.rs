//! The values of the speed model's coefficients.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Coefficient, Coefficients};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub schema: u32,
    pub source: String,
    pub interval: f64,
    pub base: BTreeMap<Coefficient, f64>,
}

impl Calibration {
    pub fn coefficients(&self) -> Coefficients {
        Coefficients(std::array::from_fn(|i| self.base.get(&Coefficient::ALL[i]).copied().unwrap_or(1.0)))
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let physical =
            |(name, value): (&Coefficient, &f64)| *value > 0.0 && (*value < 1.0 || !name.is_share());
        self.base.iter().all(physical).then_some(()).ok_or_else(|| "a coefficient is out of range".into())
    }
}
