//! srt-slurm recipes, schema 2.

mod lone;
mod matching;
mod roles;
mod row;
mod variants;

pub use lone::{is_recipe, lone_points};
pub use row::RowRecipe;
