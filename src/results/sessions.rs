//! Recorded agent sessions, in the form that a replay needs.

/// One context that grows turn by turn: a session's main conversation, or a subagent's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    /// Seconds from the end of the previous turn, or from the start of the conversation.
    pub gap: f64,
    pub input: u32,
    /// Leading input tokens that the conversation's previous prompt had too.
    pub reused: u32,
    pub output: u32,
    /// Conversations that start when this turn ends, and run beside what follows it.
    pub subagents: Vec<Conversation>,
}
