//! Input files, and places in them.

mod git;
mod span;
pub mod splice;
mod text;
mod tree;
pub mod yaml;

pub use span::{File, Span};
pub use text::read_file;
pub use tree::Tree;
