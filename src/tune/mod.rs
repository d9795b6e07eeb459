//! The best settings for one point.

pub mod described;
pub mod draft;
pub mod extrapolation;
pub mod ladder;
pub mod ladder_choice;
pub mod memory;
pub mod own_acceptance;
pub mod point;
pub mod sensitivity;
pub mod site;
pub mod stops;
pub mod survey;
#[cfg(test)]
mod tests;

/// A loss below this share is not worth a warning, an edit or another draft length.
pub const WORTH_A_CHANGE: f64 = 0.02;
