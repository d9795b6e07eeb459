//! Files that are read or written, and places in them.

pub mod blocks;
mod bounds;
mod git;
mod history;
mod memo;
pub mod output;
mod patch;
mod places;
mod span;
pub mod splice;
#[cfg(test)]
mod tests;
mod text;
mod tree;
pub mod yaml;

pub use bounds::{check_links, root_of};
pub use history::merge_base;
pub use memo::Memo;
pub use patch::Patch;
pub use places::Places;
pub use span::{File, Span};
#[cfg(any(test, fuzzing))]
pub use text::decode;
pub use text::{json_cause, read_file, read_standard_input, with_newlines};
pub use tree::Tree;
