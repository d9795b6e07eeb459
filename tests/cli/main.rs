//! The real binary, end to end.

mod calibrate;
mod catalog;
mod commands;
mod incidents;
mod plan;
mod rules;
mod support;
mod what_if;
