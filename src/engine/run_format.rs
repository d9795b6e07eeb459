//! How an engine's log tells how far it came, how its cache fared, and what stopped it.

use super::Engine;

/// What a line says has gone wrong. Between the logs of one job, the earlier kind is the likelier cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    GpuMemory,
    /// The budget is more than is free at start.
    Budget,
    Pool,
    StateBlocks,
    HostMemory,
    Arguments,
    Kernel,
    /// A value that the engine raised an error about.
    Value,
    Killed,
    Link,
    Exception,
    /// A worker is gone, and another process says so.
    Vanished,
    PeerLost,
    Thrash,
}

/// Where a traceback has frames of several phases, the one that is listed later holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Serving,
    #[default]
    Start,
    WarmUp,
    /// The trial pass, which comes before there is a pool.
    Profile,
    Capture,
}

pub struct RunFormat {
    /// Words that tell its log.
    pub signs: &'static [&'static str],
    /// Words that the version follows, where no [`LogFormat`](super::LogFormat) has them.
    pub banners: &'static [&'static str],
    pub faults: &'static [(Fault, &'static str)],
    /// Words of a traceback's frames.
    pub frames: &'static [(Phase, &'static str)],
    /// Words that it logs as a phase begins.
    pub progress: &'static [(Phase, &'static str)],
    /// Words that tell an error which ends the engine from one which ends a request.
    pub fatal: &'static [&'static str],
    pub statistics: Option<Statistics>,
}

/// The words before each figure of its periodic line.
pub struct Statistics {
    pub usage: &'static str,
    /// The usage of a full pool.
    pub full: f64,
    pub waiting: &'static str,
    /// In percent.
    pub hit_rate: Option<&'static str>,
    /// On any line which says that running requests lost their cache.
    pub eviction: &'static str,
}

impl RunFormat {
    /// For an engine of which only the libraries' messages are read.
    pub(super) const UNREAD: Self = Self {
        signs: &[],
        banners: &[],
        faults: &[],
        frames: &[],
        progress: &[],
        fatal: &[],
        statistics: None,
    };
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::WarmUp | Self::Profile => "warm-up",
            Self::Capture => "capture",
            Self::Serving => "serving",
        }
    }
}

impl Engine {
    pub fn run_format(self) -> &'static RunFormat {
        &self.0.run
    }

    /// The engine whose log has this text.
    pub fn that_logged(text: &str) -> Option<Self> {
        let has_mark = |engine: &Self| {
            let marks = engine.0.log.iter().flat_map(|format| format.marks());
            marks.chain(engine.0.run.signs.iter().copied()).any(|mark| text.contains(mark))
        };
        Self::ALL.into_iter().find(has_mark)
    }
}
