//! The real binary, end to end.

mod commands;
mod incidents;
mod rules;
mod support;
