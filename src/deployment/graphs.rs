//! The CUDA graphs that a worker captures, and which one a batch runs.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GraphMode {
    Eager,
    Piecewise,
    Full,
}

impl GraphMode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Eager => "eager",
            Self::Piecewise => "piecewise",
            Self::Full => "full",
        }
    }
}

/// What the numbers in the engine's own list count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LadderUnit {
    #[default]
    Tokens,
    Requests,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graphs {
    /// Ascending, in tokens whatever the engine's unit.
    pub full: Vec<u32>,
    pub piecewise: Vec<u32>,
    pub unit: LadderUnit,
    /// The sizes that the author wrote, in the engine's unit.
    pub listed: Option<Vec<u32>>,
    /// Full graphs also serve batches that hold a prefill.
    pub full_serves_prefill: bool,
    /// Piecewise graphs never serve a batch of decodes alone.
    pub piecewise_prefill_only: bool,
    /// A nearer piecewise size wins over a full graph.
    pub nearest_wins: bool,
    /// Batches are not rounded up, so only an exact size has a graph.
    pub exact_only: bool,
    /// Batches are first rounded up to a multiple of this.
    pub multiple: Option<u32>,
    /// The drafter gets no graphs.
    pub draft_eager: bool,
    /// Every decode batch has a full graph of its own size, whatever the lists say.
    pub ideal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    pub padded: u32,
    pub mode: GraphMode,
}

impl Graphs {
    /// What is assumed of a recipe whose flags are not known.
    pub fn ideal() -> Self {
        Self { ideal: true, ..Self::default() }
    }

    /// The graph for a batch of decodes, all of one width.
    pub fn decode(&self, tokens: u32) -> Dispatch {
        if self.ideal {
            return Dispatch { padded: tokens, mode: GraphMode::Full };
        }
        let tokens = self.round(tokens);
        let piecewise = self.next(&self.piecewise, tokens).filter(|_| !self.piecewise_prefill_only);
        match (self.next(&self.full, tokens), piecewise) {
            (Some(full), Some(nearer)) if self.nearest_wins && nearer < full => {
                Dispatch { padded: nearer, mode: GraphMode::Piecewise }
            }
            (Some(padded), _) => Dispatch { padded, mode: GraphMode::Full },
            (None, Some(padded)) => Dispatch { padded, mode: GraphMode::Piecewise },
            (None, None) => Dispatch { padded: tokens, mode: GraphMode::Eager },
        }
    }

    /// The graph for a batch that holds a prefill.
    pub fn mixed(&self, tokens: u32) -> Dispatch {
        let tokens = self.round(tokens);
        let (sizes, mode) = match self.full_serves_prefill {
            true => (&self.full, GraphMode::Full),
            false => (&self.piecewise, GraphMode::Piecewise),
        };
        let eager = Dispatch { padded: tokens, mode: GraphMode::Eager };
        self.next(sizes, tokens).map_or(eager, |padded| Dispatch { padded, mode })
    }

    /// Tokens in the largest graph that such a batch can count on.
    pub fn largest_mixed(&self) -> u32 {
        let sizes = if self.full_serves_prefill { &self.full } else { &self.piecewise };
        if self.exact_only { 0 } else { sizes.last().copied().unwrap_or(0) }
    }

    /// Every size that a decode batch can run at, in the engine's unit.
    pub fn sizes(&self, width: u32) -> Vec<u32> {
        let piecewise = self.piecewise.iter().filter(|_| !self.piecewise_prefill_only);
        let mut sizes: Vec<u32> =
            self.full.iter().chain(piecewise).map(|size| self.in_unit(*size, width)).collect();
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    pub fn in_unit(&self, tokens: u32, width: u32) -> u32 {
        match self.unit {
            LadderUnit::Tokens => tokens,
            LadderUnit::Requests => tokens / width,
        }
    }

    /// Drops the full graphs that no batch of up to this many tokens runs.
    pub fn cut_after(&mut self, tokens: u32) {
        self.full.truncate(self.full.partition_point(|size| *size < tokens) + 1);
    }

    pub fn count(&self) -> usize {
        self.full.len() + self.piecewise.len()
    }

    /// Tokens in the largest graph.
    pub fn largest(&self) -> u32 {
        self.full.last().max(self.piecewise.last()).copied().unwrap_or(0)
    }

    fn round(&self, tokens: u32) -> u32 {
        self.multiple.and_then(|multiple| tokens.checked_next_multiple_of(multiple)).unwrap_or(tokens)
    }

    fn next(&self, sizes: &[u32], tokens: u32) -> Option<u32> {
        let size = *sizes.get(sizes.partition_point(|size| *size < tokens))?;
        (!self.exact_only || size == tokens).then_some(size)
    }
}
