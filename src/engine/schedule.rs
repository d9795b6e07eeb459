//! Draft lengths that follow the batch size.

use super::{Engine, Version};
use crate::deployment::Layout;

const FIRST_VLLM_WITH_SCHEDULE: Version = Version(0, 24, 0);

impl Engine {
    /// The setting that takes a draft length for each range of batch sizes. vLLM ignores it under DP.
    pub fn draft_schedule_setting(self, version: Version, layout: Layout) -> Option<&'static str> {
        let offered = self == Self::Vllm && version >= FIRST_VLLM_WITH_SCHEDULE && layout.dp == 1;
        offered.then_some("num_speculative_tokens_per_batch_size")
    }
}
