//! The kernels that a launch chose. Their names are only keys into the calibration.

/// A backend is `None` where the engine chooses. Names hold only `a-z`, `0-9` and `_`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernels {
    pub attention: Option<String>,
    pub experts: Option<String>,
    /// What sends tokens to their experts.
    pub exchange: Option<String>,
    /// Whether the router's choice is replaced by a uniform one, as in some benchmarks.
    pub uniform_routing: bool,
}
