//! A worker's memory settings: its GPU budget, how its cache is stored, and its pools in host memory.

use super::Origin;
use crate::units::Bytes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BudgetRule {
    /// The fraction covers weights, one profiled forward pass and the KV pool.
    Profiled { reserves_graphs: bool, margin: f64 },
    /// The pool is sized after capture, from what is really left.
    AfterCapture { least_margin: Bytes },
    /// The fraction covers weights and the pool alone.
    Static,
    /// The pool is the fraction of what graphs and a profiled forward pass leave.
    ShareOfRest,
}

impl BudgetRule {
    /// Whether the engine runs a forward pass before it sizes its pool.
    pub fn profiles(self) -> bool {
        self != Self::Static
    }
}

#[derive(Clone, Debug)]
pub struct Budget {
    pub rule: BudgetRule,
    /// As the author gave it.
    pub fraction: f64,
    /// What the engine silently multiplies the fraction by.
    pub scale: f64,
    /// A pool size that replaces the rule.
    pub pinned: Option<Bytes>,
    /// A cap on the pool, in tokens.
    pub max_tokens: Option<u32>,
    /// The launch stops if the budget is more than is free, or the pool cannot hold the longest request.
    pub checked_at_start: bool,
    /// Weights that stay in host memory, for each GPU.
    pub offloaded_weights: Bytes,
    /// The share of the layers that stay there too.
    pub offloaded_layers: f64,
    pub lookup_tables: LookupTables,
    /// Buffers that the flags ask for outside the budget.
    pub extra_buffers: Bytes,
}

/// Each GPU's share of the model's n-gram tables, by where it is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LookupTables {
    pub on_gpu: Bytes,
    pub on_host: Bytes,
}

impl LookupTables {
    pub fn new(whole: Bytes, sharers: u32, on_host: bool) -> Self {
        let share = whole / f64::from(sharers.max(1));
        if on_host {
            Self { on_host: share, ..Self::default() }
        } else {
            Self { on_gpu: share, ..Self::default() }
        }
    }
}

impl Budget {
    /// The default of the latest versions of vLLM that size the pool before capture.
    pub const PROFILED_FRACTION: f64 = 0.92;

    pub fn new(rule: BudgetRule, fraction: f64) -> Self {
        Self {
            rule,
            fraction,
            scale: 1.0,
            pinned: None,
            max_tokens: None,
            checked_at_start: false,
            offloaded_weights: Bytes::ZERO,
            offloaded_layers: 0.0,
            lookup_tables: LookupTables::default(),
            extra_buffers: Bytes::ZERO,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KvFormat {
    Fp32,
    Bf16,
    Fp8,
    Fp4,
    /// TurboQuant, by the bits of a key's and of a value's element.
    Turbo(u8, u8),
}

impl KvFormat {
    pub fn size(self) -> Bytes {
        Bytes(match self {
            Self::Fp32 => 4.0,
            Self::Bf16 => 2.0,
            Self::Fp8 => 1.0,
            Self::Fp4 => 9.0 / 16.0,
            Self::Turbo(key, value) => f64::from(key + value) / 16.0,
        })
    }
}

/// What sliding-window layers keep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Windows {
    /// The window, and during prefill this many token budgets more.
    Paged { batches_in_flight: u32 },
    /// A pool of their own, with this share of the main pool's tokens.
    Reserved(f64),
    /// A pool of their own, with this many tokens.
    Slots(f64),
    /// Every token, as if there were no window.
    Whole,
}

/// Where linear-attention states live.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatePool {
    /// In the KV pool, drawn as requests arrive.
    Shared,
    /// Set aside at start: so many states, or `ratio` times the KV pool's bytes.
    Slots(u32),
    Ratio(f64),
}

/// Entries of compressed attention whose sizes do not follow from the cache's format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Records {
    pub window: Bytes,
    pub pooled: Bytes,
}

#[derive(Clone, Debug)]
pub struct Cache {
    pub format: KvFormat,
    /// That of the drafter's layers, where it differs.
    pub draft_format: Option<KvFormat>,
    /// Sparse MLA entries carry their scales and a bf16 position part.
    pub packed: bool,
    pub records: Option<Records>,
    /// The share of the GQA layers that stay in bf16.
    pub bf16_share: f64,
    pub fp4_indexer: bool,
    /// That of a GQA model's index keys, where it differs.
    pub index_format: Option<KvFormat>,
    /// Whether DCP splits index keys, and the drafter's cache, as it does the rest.
    pub splits_index: bool,
    pub splits_draft: bool,
    /// Layers that reuse another's choice of tokens still get an index cache.
    pub index_every_layer: bool,
    pub windows: Windows,
    /// One block over all layers, where windows take whole blocks of the pool that holds the pooled entries.
    pub shared_block: Option<Bytes>,
    /// Bytes in one value of a linear-attention state.
    pub state_value: Bytes,
    /// States that a running request holds, without those for draft tokens.
    pub states_per_request: u32,
    /// Whether each draft token needs a state of its own to roll back to.
    pub draft_states: bool,
    pub state_pool: StatePool,
    pub prefix_caching: bool,
    /// Tokens of a prompt between two windows or states that stay cached. `None` keeps only the one at its end.
    pub checkpoint_interval: Option<u32>,
    /// A prefix hit is rounded down to this many tokens.
    pub hit_granularity: u32,
}

impl Cache {
    pub fn new(format: KvFormat) -> Self {
        Self {
            format,
            draft_format: None,
            packed: false,
            records: None,
            bf16_share: 0.0,
            fp4_indexer: false,
            index_format: None,
            splits_index: true,
            splits_draft: true,
            index_every_layer: false,
            windows: Windows::Paged { batches_in_flight: 1 },
            shared_block: None,
            state_value: Bytes(4.0),
            states_per_request: 1,
            draft_states: true,
            state_pool: StatePool::Shared,
            prefix_caching: true,
            checkpoint_interval: None,
            hit_granularity: 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostSize {
    PerGpu(Bytes),
    PerNode(Bytes),
    /// A multiple of each GPU's own pool.
    TimesGpuPool(f64),
    /// Such a multiple, or this share of the node if that is less.
    TimesGpuPoolWithin(f64, f64),
}

/// The host bytes that copy one byte of a GPU's tokens, and one of its recurrent states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mirror {
    pub tokens: f64,
    pub states: f64,
}

impl Mirror {
    pub const WHOLE: Self = Self { tokens: 1.0, states: 1.0 };
}

/// Host memory that keeps prefixes which no longer fit on the GPU.
#[derive(Clone, Debug)]
pub struct HostPool {
    pub tool: &'static str,
    pub size: HostSize,
    pub mirror: Mirror,
    /// What each GPU adds to the store from its own memory.
    pub on_gpu: Bytes,
    /// Staging memory for each GPU, which holds no cache.
    pub buffer: Bytes,
    /// Share that fills before eviction starts.
    pub usable: f64,
    /// Whether a prefix comes here only when the GPU evicts it, so that the two tiers add up.
    pub writes_back: bool,
    /// Whether a cache that every rank holds alike is stored only once.
    pub stores_once: bool,
    /// Whether the workers' pools form one store, which any of them reads over the network.
    pub networked: bool,
    /// Lives in `/dev/shm`, which is half of the node's memory unless raised.
    pub shared_memory: bool,
    pub unit: Unit,
    pub origin: Origin,
}

/// What 1 means in the setting that sizes a pool, and how the tool spells that.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub size: Bytes,
    pub suffix: &'static str,
}

impl HostPool {
    /// Whether the size follows the GPU's pool, and so is only as well known as that.
    pub fn is_estimated(&self) -> bool {
        matches!(self.size, HostSize::TimesGpuPool(_) | HostSize::TimesGpuPoolWithin(..))
    }

    pub fn per_gpu(
        tool: &'static str,
        size: Bytes,
        (unit, suffix): (Bytes, &'static str),
        origin: Origin,
    ) -> Self {
        Self {
            tool,
            size: HostSize::PerGpu(size),
            mirror: Mirror::WHOLE,
            on_gpu: Bytes::ZERO,
            buffer: Bytes::ZERO,
            usable: 1.0,
            writes_back: false,
            stores_once: false,
            networked: false,
            shared_memory: false,
            unit: Unit { size: unit, suffix },
            origin,
        }
    }
}
