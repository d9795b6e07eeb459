//! Rules over a point's study, the findings that they add up to, and their fixes.

mod acceptance;
mod batches;
mod breaches;
mod change;
mod changed_point;
mod example;
mod finding;
mod fix;
mod ignores;
mod levels;
mod outlook;
mod pairing;
mod precedent;
mod remedy;
mod result;
mod rule;
mod rules;
mod run;
mod sessions;
mod severity;
mod trend;
pub mod wording;

use crate::wording::sizes;
pub use change::{Change, Revision};
pub use changed_point::{ChangeKind, ChangedPoint, State};
pub use finding::Finding;
pub use fix::{Fixes, fix, make_edits};
pub use levels::{Level, Levels};
pub use outlook::Outlook;
pub use remedy::Advice;
pub use result::CheckResult;
pub use rule::{Example, Rule};
pub use rules::RULES;
pub use run::Silencing;
pub use severity::Severity;
pub use trend::Trend;
