//! The flags that say over how many GPUs a worker is spread.

use super::{Flag, Launch};

const SIZES: [&str; 8] = [
    "tensor-parallel-size",
    "data-parallel-size",
    "expert-parallel-size",
    "moe-expert-parallel-size",
    "tp-size",
    "dp-size",
    "ep-size",
    "tp",
];

/// Those that span all of a worker's GPUs, and so must grow with it.
pub fn spanning_flags(launch: &Launch, gpus: u32) -> impl Iterator<Item = &Flag> {
    let is_size =
        |flag: &Flag| SIZES.contains(&&*launch.engine.rules().full_name(&flag.name).replace('_', "-"));
    launch.flags.iter().filter(move |flag| is_size(flag) && flag.text() == gpus.to_string())
}
