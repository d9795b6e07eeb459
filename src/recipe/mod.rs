//! From master configs, srt-slurm recipes and command lines to points, and from a sweep back to files.

mod budget;
pub mod changelog;
mod checkout;
mod clusters;
mod command_line;
mod container;
pub mod copy;
mod declared;
pub mod diff;
mod entries;
pub mod facts;
mod golden;
mod hardware;
pub mod keys;
mod master;
mod options;
mod point;
mod shell;
mod siblings;
mod sizes;
mod srt;
mod target;
#[cfg(test)]
mod tests;
mod validator;
mod what_if;
mod workflow;
pub mod write;

pub use command_line::{from_command_line, from_launch};
pub use declared::{Shape, Subject, Weight};
pub use hardware::Line;
pub use master::OFFLOAD_CEILING_MIB;
pub use options::{LONGEST_PROMPT, MOST_CLIENTS, Options};
pub use point::{Point, PointId, Pool, Status};
pub use sizes::MOST_GPUS;
pub use target::{Reading, Target, read, read_files};
pub use what_if::Curves;
