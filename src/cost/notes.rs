//! What the formulas work out on their way to a forecast, kept only when it is to be explained.

use std::cell::{Cell, RefCell};

use indexmap::IndexMap;

use super::batch::Batch;
use crate::units::Seconds;

/// A solver goes round many times, and the last note of each name stands.
#[derive(Default)]
pub struct Notes {
    pub figures: RefCell<IndexMap<&'static str, f64>>,
    pub decode: Cell<Batch>,
    pub passes: RefCell<Vec<Pass>>,
    pub caches: RefCell<IndexMap<&'static str, Cache>>,
}

/// Some prompts that are prefilled together.
#[derive(Clone, Copy)]
pub struct Pass {
    /// Of each step.
    pub batch: Batch,
    pub prompts: f64,
    pub on_busiest: f64,
    pub steps: f64,
    pub time: Seconds,
}

/// Sizes are in bytes, or for [`Self::STATES`] in states.
pub struct Cache {
    pub size: f64,
    /// Each share of the pauses, with what it needs.
    pub needs: Vec<(f64, f64)>,
    pub hit: f64,
}

impl Cache {
    pub const GPU: &str = "gpu_pool";
    pub const STATES: &str = "state_pool";
    pub const HOST: &str = "host_pool";
}

/// A plain number, or a time in milliseconds.
pub trait Number {
    fn number(self) -> f64;
}

impl Number for f64 {
    fn number(self) -> f64 {
        self
    }
}

impl Number for u32 {
    fn number(self) -> f64 {
        self.into()
    }
}

impl Number for Seconds {
    fn number(self) -> f64 {
        self.ms()
    }
}

impl Notes {
    #[cold]
    pub fn add(&self, name: &'static str, value: impl Number) {
        self.figures.borrow_mut().insert(name, value.number());
    }
}

/// `note!(notes, a, b = x + y)` keeps `a` and `b` under those names. Without notes, nothing is evaluated.
macro_rules! note {
    ($notes:expr, $($name:ident $(= $value:expr)?),+) => {
        if let Some(notes) = $notes {
            $({
                $(let $name = $value;)?
                notes.add(stringify!($name), $name);
            })+
        }
    };
}
pub(super) use note;
