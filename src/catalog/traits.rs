//! What a calibration's factors can be keyed on. Never a layout, a concurrency or a config's name.

use serde::Deserialize;

use super::{Day, Gpu, Vendor};

#[derive(Clone, Copy)]
pub struct Traits<'a> {
    pub gpu: &'a Gpu,
    pub engine: &'a str,
    pub model: &'a str,
    pub precision: &'a str,
    pub disaggregated: bool,
    pub agentic: bool,
    /// Whether the flags are assumed, as for a row of results without its recipe.
    pub assumed_flags: bool,
    /// The backends that the decode workers' launch chose.
    pub attention: Option<&'a str>,
    pub experts: Option<&'a str>,
    pub exchange: Option<&'a str>,
    /// When the engine was built.
    pub built: Option<Day>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trait {
    Vendor,
    Architecture,
    Gpu,
    Engine,
    Model,
    Precision,
    Serving,
    Workload,
    Flags,
    Attention,
    Experts,
    Exchange,
    /// The month of the build.
    Month,
    /// Marks a trend: its factors apply once for each month by which a build is later than the model's usual one.
    Per,
}

impl Trait {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vendor => "vendor",
            Self::Architecture => "architecture",
            Self::Gpu => "gpu",
            Self::Engine => "engine",
            Self::Model => "model",
            Self::Precision => "precision",
            Self::Serving => "serving",
            Self::Workload => "workload",
            Self::Flags => "flags",
            Self::Attention => "attention",
            Self::Experts => "experts",
            Self::Exchange => "exchange",
            Self::Month => "month",
            Self::Per => "per",
        }
    }
}

/// One whole serving stack.
pub const STACK: &[Trait] = &[Trait::Gpu, Trait::Engine, Trait::Model, Trait::Precision, Trait::Serving];

/// The combinations that have factors.
pub const LEVELS: [&[Trait]; 30] = {
    use Trait::*;
    [
        &[Vendor],
        &[Architecture],
        &[Gpu],
        &[Engine],
        &[Model],
        &[Serving],
        &[Vendor, Serving],
        &[Architecture, Engine],
        &[Architecture, Model],
        &[Gpu, Model],
        &[Vendor, Engine, Model],
        &[Architecture, Engine, Precision],
        &[Architecture, Model, Precision],
        &[Engine, Model, Precision],
        &[Architecture, Engine, Model, Precision],
        &[Architecture, Engine, Model, Precision, Serving],
        STACK,
        &[Workload],
        &[Vendor, Engine, Model, Workload],
        &[Gpu, Engine, Model, Precision, Serving, Workload],
        &[Flags],
        &[Engine, Serving, Flags],
        &[Architecture, Engine, Model, Precision, Serving, Flags],
        &[Engine, Attention],
        &[Engine, Experts],
        &[Engine, Exchange],
        &[Per],
        &[Model, Per],
        &[Vendor, Engine, Model, Per],
        &[Gpu, Engine, Model, Precision, Serving, Month],
    ]
};

impl Traits<'_> {
    /// `None` where the trait has no factors: fixed lengths, known flags and default backends are the base.
    pub fn value(&self, name: Trait) -> Option<&str> {
        match name {
            Trait::Vendor if self.gpu.vendor == Vendor::Amd => Some("amd"),
            Trait::Vendor => Some("nvidia"),
            Trait::Architecture => Some(&self.gpu.architecture),
            Trait::Gpu => Some(&self.gpu.name),
            Trait::Engine => Some(self.engine),
            Trait::Model => Some(self.model),
            Trait::Precision => Some(self.precision),
            Trait::Serving if self.disaggregated => Some("disaggregated"),
            Trait::Serving => Some("aggregated"),
            Trait::Workload => self.agentic.then_some("agentic"),
            Trait::Flags => self.assumed_flags.then_some("assumed"),
            Trait::Attention => self.attention,
            Trait::Experts => self.experts,
            Trait::Exchange => self.exchange,
            Trait::Per => Some("month"),
            // It depends on the months that a calibration has measured.
            Trait::Month => None,
        }
    }

    /// Such as `engine=vllm model=kimi-k3`. Traits without a value are left out.
    pub fn key(&self, level: &[Trait]) -> String {
        let mut key = String::with_capacity(96);
        for (part, value) in level.iter().filter_map(|part| Some((part, self.value(*part)?))) {
            key.extend([if key.is_empty() { "" } else { " " }, part.name(), "=", value]);
        }
        key
    }
}

/// Which of [`LEVELS`] a factor's key belongs to.
pub(super) fn level_of(key: &str) -> Option<usize> {
    let names = key.split(' ').filter_map(|part| Some(part.split_once('=')?.0));
    LEVELS.iter().position(|level| level.iter().map(|part| part.name()).eq(names.clone()))
}
