//! One rule a file.

mod broken_recipe;
mod eager_batches;
mod golden_acceptance;
mod gpu_headroom;
mod graph_mode_lost;
mod host_pool_too_large;
mod ladder_hole;
mod pool_too_small;
mod refused_at_start;
mod weights_do_not_fit;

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
    broken_recipe::RULE,
];
