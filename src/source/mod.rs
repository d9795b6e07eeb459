//! Input files, and places in them.

mod span;

pub use span::{File, Span};
