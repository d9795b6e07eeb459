//! One rule a file.

mod acceptance_off_by_one;
mod append_only;
mod batch_limit_too_low;
mod broken_recipe;
mod cache_cliff;
mod colliding_points;
mod concurrency_list;
mod draft_label;
mod draft_length;
mod eager_batches;
mod golden_acceptance;
mod gpu_count;
pub(super) mod gpu_headroom;
mod graph_mode_lost;
mod host_pool_in_shared_memory;
mod host_pool_over_budget;
mod host_pool_too_large;
mod host_pool_too_small;
mod ignored_flag;
mod invalid_changelog;
mod invalid_draft;
mod invalid_entry;
mod invalid_identity;
mod invalid_recipe;
mod ladder_hole;
mod ladder_refused;
mod layout_label;
mod missing_sibling_flag;
mod misspelt_flag;
mod misspelt_key;
mod multinode_flag;
mod no_longer_checked;
mod no_request_slots;
mod node_count;
mod offload_label;
mod parsers_on_synthetic_text;
mod pool_overrun;
mod pool_too_small;
mod prefix_cache_off;
mod real_acceptance;
mod refused_at_start;
mod refused_flag;
mod repeated_key;
mod replaced_flag;
mod requests_too_long;
mod synthetic_eval;
mod thinking_mode;
mod too_few_state_pages;
mod unlogged_change;
mod unmodelled_flag;
mod unreadable_value;
mod unused_graphs;
mod unused_ignore;
mod weights_do_not_fit;
mod worker_count;

use super::Rule;

pub const RULES: &[Rule] = &[
    weights_do_not_fit::RULE,
    pool_too_small::RULE,
    too_few_state_pages::RULE,
    refused_at_start::RULE,
    requests_too_long::RULE,
    gpu_headroom::RULE,
    host_pool_too_large::RULE,
    host_pool_in_shared_memory::RULE,
    host_pool_over_budget::RULE,
    host_pool_too_small::RULE,
    ladder_refused::RULE,
    ladder_hole::RULE,
    eager_batches::RULE,
    graph_mode_lost::RULE,
    unused_graphs::RULE,
    no_request_slots::RULE,
    batch_limit_too_low::RULE,
    cache_cliff::RULE,
    pool_overrun::RULE,
    prefix_cache_off::RULE,
    draft_length::RULE,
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
    misspelt_flag::RULE,
    misspelt_key::RULE,
    ignored_flag::RULE,
    unmodelled_flag::RULE,
    unreadable_value::RULE,
    invalid_entry::RULE,
    invalid_recipe::RULE,
    invalid_draft::RULE,
    invalid_identity::RULE,
    invalid_changelog::RULE,
    missing_sibling_flag::RULE,
    no_longer_checked::RULE,
    unlogged_change::RULE,
    append_only::RULE,
    unused_ignore::RULE,
];
