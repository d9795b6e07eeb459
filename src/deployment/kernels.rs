//! The kernels that a launch chose. Their names are only keys into the calibration.

/// A backend is `None` where the engine chooses. Names hold only `a-z`, `0-9` and `_`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernels {
    pub attention: Option<String>,
    pub experts: Option<String>,
    /// What sends tokens to their experts.
    pub exchange: Option<String>,
    /// Whether the router's choice is replaced by a uniform one, as in some benchmarks.
    pub uniform_routing: bool,
    /// False where the launch turns off a compiler that would have fused the model's small kernels.
    pub compiled: bool,
}

impl Default for Kernels {
    fn default() -> Self {
        Self { attention: None, experts: None, exchange: None, uniform_routing: false, compiled: true }
    }
}
