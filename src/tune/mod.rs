//! The best settings for one point.

pub mod ladder;
pub mod memory;
