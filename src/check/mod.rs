//! Rules over a point's deployment and forecast, and the findings that they add up to.

mod acceptance;
mod batches;
mod example;
mod fault;
mod host_pools;
mod pairing;
mod rule;
mod rules;
mod sessions;
mod verdict;
mod wording;

pub use fault::Severity;
pub use rule::{Example, Rule};
pub use rules::RULES;
pub use verdict::{Finding, Judgement, Verdict, judge};
pub use wording::{range, sizes};
