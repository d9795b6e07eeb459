//! From a job's log to the point that wrote it, a ledger that agrees with the log, and the edits that prevent its end.

mod lesson;
mod matching;
mod remedies;
pub mod verdict;

pub use lesson::Lesson;
pub use matching::{Match, find_writer};
pub use remedies::{Remedy, remedies, shares_fate};
