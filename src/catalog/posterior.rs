//! A Gaussian process on the log misses of one stack's forecasts: what some runs say of the others.

use nalgebra::{DMatrix, DVector};
use serde::Deserialize;

/// How the misses of two points go together. `data/priors.yaml` explains each figure.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Kernel {
    build: f64,
    pub repeat: f64,
    stack: f64,
    load: f64,
    arm: f64,
    arm_and_load: f64,
    point: f64,
    doublings: f64,
}

/// Where a point lies among those of its stack.
#[derive(Clone, Debug)]
pub struct Place {
    /// Equal for points that differ only in concurrency and settings.
    pub arm: String,
    pub conc: u32,
    /// The standard deviation of its log miss before any run.
    pub spread: f64,
}

#[derive(Clone, Debug)]
pub struct Posterior {
    kernel: Kernel,
    places: Vec<Place>,
    /// `K^-1` and `K^-1 y`.
    inverse: DMatrix<f64>,
    weights: DVector<f64>,
}

impl Kernel {
    fn covariance(&self, a: &Place, b: &Place) -> f64 {
        let near = (-(f64::from(a.conc) / f64::from(b.conc)).log2().abs() / self.doublings).exp();
        let mut shared = self.stack.powi(2) + self.load.powi(2) * near;
        if a.arm == b.arm {
            shared += self.arm.powi(2) + self.arm_and_load.powi(2) * near;
            if a.conc == b.conc {
                shared += self.point.powi(2);
            }
        }
        self.build.powi(2) + a.spread * b.spread * shared
    }
}

impl Posterior {
    /// From each run's `ln(measured / forecast)`. `None` without any.
    pub fn new(kernel: Kernel, misses: Vec<(Place, f64)>) -> Option<Self> {
        let (places, misses): (Vec<Place>, Vec<f64>) = misses.into_iter().unzip();
        let count = places.len();
        if count == 0 {
            return None;
        }
        let prior = DMatrix::from_fn(count, count, |i, j| kernel.covariance(&places[i], &places[j]));
        let noise = DMatrix::<f64>::identity(count, count) * kernel.repeat.powi(2);
        let inverse = (prior + noise).cholesky()?.inverse();
        Some(Self { weights: &inverse * DVector::from_vec(misses), kernel, places, inverse })
    }

    /// The mean `k K^-1 y` of the log miss there, and its standard deviation `sqrt(k0 - k K^-1 k)`.
    /// The deviation is never above that before the runs, nor below a point's own part: its settings may differ.
    pub fn at(&self, place: &Place) -> (f64, f64) {
        let shared = self.places.iter().map(|run| self.kernel.covariance(place, run));
        let shared = DVector::from_iterator(self.places.len(), shared);
        let variance = self.kernel.covariance(place, place) - shared.dot(&(&self.inverse * &shared));
        let spread = variance.max(0.0).sqrt().max(self.kernel.point * place.spread).min(place.spread);
        (shared.dot(&self.weights), spread)
    }
}
