//! The real binary, end to end.

mod calibrate;
mod catalog;
mod commands;
mod improve;
mod incidents;
mod load_rules;
mod plan;
mod plan_running;
mod plan_search;
mod recipe_rules;
mod rules;
mod rules_page;
mod simulate;
mod startup_logs;
mod support;
mod what_if;
