//! Readers of benchmark results.

mod fields;
mod row;
mod table;

pub use row::{Described, Figures, Pools, Row, Shape};
pub use table::{read, read as read_points};
