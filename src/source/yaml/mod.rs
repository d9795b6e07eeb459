//! YAML as PyYAML's `safe_load` reads it, with the line of every key and value.

mod load;
mod node;
mod scalar;
#[cfg(test)]
mod tests;

pub use load::{Document, parse};
pub use node::{Entry, Map, Node, Value};
