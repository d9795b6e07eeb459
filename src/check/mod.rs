//! Rules over a point's deployment and forecast, and the findings that they add up to.

mod acceptance;
mod batches;
mod change;
mod changed_point;
mod edit;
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

pub use change::{Change, Revision};
pub use changed_point::{ChangeKind, ChangedPoint, State};
pub use edit::{Edit, Shift};
pub use fault::Severity;
pub use judgement::{Judgement, Outlook, Speed, judge, judge_all};
pub use levels::{Level, Levels};
pub use raised::Silencing;
pub use rule::{Example, Rule};
pub use rules::RULES;
pub use trend::Trend;
pub use verdict::{Finding, Verdict};
pub use wording::{range, sizes};
