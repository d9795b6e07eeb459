//! The only place that chooses a value: one file a knob. Rules, plans, reviews and ports consume these.

pub mod batch_limit;
pub mod cliff;
pub mod concurrency;
pub mod context_limit;
pub mod draft;
pub mod fraction;
pub mod host_pool;
pub mod ladder;
pub mod pinned_pool;
mod rent;
pub mod rescue;
pub mod stops;
mod suggestion;
pub mod survey;
mod sweep;
pub mod width;

pub use suggestion::{Adviser, Need, Proposal, Suggestion};
pub use sweep::Sweep;

/// A loss below this share is not worth a warning or another point.
pub const WORTH_A_CHANGE: f64 = 0.02;

/// In the order in which they are best applied: fewer graphs allow a higher fraction.
pub const ADVISERS: [Adviser; 5] =
    [batch_limit::propose, ladder::propose, draft::propose, fraction::propose, host_pool::propose];
