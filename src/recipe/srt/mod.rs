//! srt-slurm recipes.

mod claims;
mod first_schema;
mod lone;
mod matching;
mod roles;
mod row;
mod variants;

pub use claims::repeated_keys;
pub use lone::{is_recipe, lone_points, only_variant};
pub use row::resolve;
pub use variants::{OVERRIDE, ZIP, select, split_selector};
