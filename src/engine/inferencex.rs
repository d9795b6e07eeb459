//! How InferenceX and its launcher, srt-slurm, treat each engine.

use super::Engine;

impl Engine {
    /// Its name in a master config's `framework`.
    pub fn framework(self) -> &'static str {
        if self == Self::Trtllm { "trt" } else { self.name() }
    }

    /// Whether the launcher compares a variant's layout with the row's to choose among variants.
    pub fn is_matched_by_layout(self) -> bool {
        self != Self::Atom
    }

    /// Whether a recipe's `args` are nested YAML, not the words of a command line.
    pub fn has_nested_args(self) -> bool {
        self == Self::Trtllm
    }
}
