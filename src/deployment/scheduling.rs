//! When an engine lets prompts in, and how its host keeps pace with the GPU.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scheduling {
    /// Decode steps between two chances for a waiting prompt to be let in. 1 is every step.
    pub prefill_interval: f64,
    /// Whether that interval also parts the chunks of one prompt.
    pub spaces_chunks: bool,
    /// The most steps for which a prompt is held so that DP ranks prefill together.
    pub rank_wait: f64,
    /// Tokens or steps between two outputs to the client.
    pub stream_interval: u32,
    /// Whether the host prepares the next step while the GPU runs this one.
    pub overlaps: bool,
    /// The most tokens of one prompt in a step, where that is less than the budget.
    pub long_prefill_limit: Option<u32>,
}

impl Default for Scheduling {
    fn default() -> Self {
        Self {
            prefill_interval: 1.0,
            spaces_chunks: false,
            rank_wait: 0.0,
            stream_interval: 1,
            overlaps: true,
            long_prefill_limit: None,
        }
    }
}
