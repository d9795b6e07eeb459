//! The real binary, end to end.

mod action;
mod calibrate;
mod catalog;
mod change;
mod ci_formats;
mod commands;
mod improve;
mod incidents;
mod load_rules;
mod manual;
mod plan;
mod plan_running;
mod plan_search;
mod recipe_rules;
mod report;
mod repository;
mod rules;
mod rules_page;
mod silencing;
mod simulate;
mod startup_logs;
mod support;
mod threads;
mod what_if;
