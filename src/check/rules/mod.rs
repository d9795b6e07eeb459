//! One rule a file.

mod acceptance_off_by_one;
mod broken_recipe;
mod colliding_points;
mod concurrency_list;
mod draft_label;
mod eager_batches;
mod golden_acceptance;
mod gpu_count;
mod gpu_headroom;
mod graph_mode_lost;
mod host_pool_too_large;
mod ignored_flag;
mod ladder_hole;
mod layout_label;
mod multinode_flag;
mod node_count;
mod offload_label;
mod parsers_on_synthetic_text;
mod pool_too_small;
mod real_acceptance;
mod refused_at_start;
mod refused_flag;
mod repeated_key;
mod replaced_flag;
mod synthetic_eval;
mod thinking_mode;
mod unreadable_value;
mod weights_do_not_fit;
mod worker_count;

use super::Rule;

pub const RULES: &[Rule] = &[
    weights_do_not_fit::RULE,
    pool_too_small::RULE,
    refused_at_start::RULE,
    gpu_headroom::RULE,
    host_pool_too_large::RULE,
    ladder_hole::RULE,
    eager_batches::RULE,
    graph_mode_lost::RULE,
    golden_acceptance::RULE,
    acceptance_off_by_one::RULE,
    thinking_mode::RULE,
    real_acceptance::RULE,
    synthetic_eval::RULE,
    parsers_on_synthetic_text::RULE,
    worker_count::RULE,
    gpu_count::RULE,
    layout_label::RULE,
    offload_label::RULE,
    draft_label::RULE,
    concurrency_list::RULE,
    node_count::RULE,
    multinode_flag::RULE,
    colliding_points::RULE,
    broken_recipe::RULE,
    repeated_key::RULE,
    replaced_flag::RULE,
    refused_flag::RULE,
    ignored_flag::RULE,
    unreadable_value::RULE,
];
