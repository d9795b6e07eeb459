//! Rules over a point's deployment and forecast, and the findings that they add up to.

mod acceptance;
mod batches;
mod change;
mod example;
mod fault;
mod host_pools;
mod ignores;
mod judgement;
mod levels;
mod pairing;
mod raised;
mod rule;
mod rules;
mod sessions;
mod trend;
mod verdict;
mod wording;

pub use change::{Change, ChangedPoint, Revision, State};
pub use fault::Severity;
pub use judgement::{Judgement, Outlook, judge};
pub use levels::{Level, Levels};
pub use raised::Silencing;
pub use rule::{Example, Rule};
pub use rules::RULES;
pub use trend::Trend;
pub use verdict::{Finding, Verdict};
pub use wording::{range, sizes};
