//! The time of a step as a sum of terms, each of which a reader can redo.

use super::work::Demand;
use crate::catalog::{Coefficient, Coefficients};
use crate::units::{Bytes, BytesPerSec, MICROSECOND, Seconds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Dense,
    Experts,
    Attention,
    Communication,
    Draft,
    Overhead,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct StepTime {
    pub dense: Seconds,
    pub experts: Seconds,
    pub attention: Seconds,
    pub communication: Seconds,
    pub draft: Seconds,
    pub overhead: Seconds,
}

impl StepTime {
    pub fn total(&self) -> Seconds {
        self.dense + self.experts + self.attention + self.communication + self.draft + self.overhead
    }

    #[inline(always)]
    fn part(&mut self, part: Part) -> &mut Seconds {
        match part {
            Part::Dense => &mut self.dense,
            Part::Experts => &mut self.experts,
            Part::Attention => &mut self.attention,
            Part::Communication => &mut self.communication,
            Part::Draft => &mut self.draft,
            Part::Overhead => &mut self.overhead,
        }
    }
}

/// What one unit of a term takes.
#[derive(Clone, Copy, Debug)]
pub enum Price {
    /// `hypot(bytes / bandwidth, operations / rate)`, at these shares of the peaks.
    Roofline { demand: Demand, bandwidth: Coefficient, compute: Coefficient },
    /// A coefficient that is a time.
    Microseconds(Coefficient),
    /// `bytes / (rate x link_efficiency)`.
    Transfer { bytes: Bytes, rate: BytesPerSec },
    /// `hypot(busy, other) - busy`: other work runs beside the GPU's, and does not hide fully.
    Wait { busy: Seconds, other: Seconds },
}

impl Price {
    #[inline(always)]
    pub fn time(self, c: &Coefficients) -> Seconds {
        match self {
            Self::Roofline { demand, bandwidth, compute } => demand.time(c[bandwidth], c[compute]),
            Self::Microseconds(coefficient) => MICROSECOND * c[coefficient],
            Self::Transfer { bytes, rate } => bytes / (rate * c[Coefficient::LinkEfficiency]),
            Self::Wait { busy, other } => Seconds((busy.0 * busy.0 + other.0 * other.0).sqrt()) - busy,
        }
    }
}

/// `time = price x count x scale`.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub part: Part,
    pub name: &'static str,
    pub price: Price,
    pub count: f64,
    /// `1 / software_efficiency`, and for the drafter its passes and `draft_cost`.
    pub scale: f64,
    pub time: Seconds,
}

/// Adds terms up, and keeps them where they are to be shown.
pub(super) struct Bill<'a> {
    pub c: &'a Coefficients,
    pub scale: f64,
    /// Whether the terms are the drafter's, which all count as one part.
    pub drafting: bool,
    /// The terms since this was last set to zero, before their scale.
    pub subtotal: Seconds,
    pub time: StepTime,
    pub terms: Option<Vec<Term>>,
}

impl<'a> Bill<'a> {
    pub fn new(c: &'a Coefficients, terms: Option<Vec<Term>>) -> Self {
        Self { c, scale: 1.0, drafting: false, subtotal: Seconds::ZERO, time: StepTime::default(), terms }
    }

    /// Inlined, each call loses its matches on the price and the part. Most of a forecast is spent here.
    #[inline(always)]
    pub fn add(&mut self, part: Part, name: &'static str, price: Price, count: f64) {
        if count <= 0.0 {
            return;
        }
        let part = if self.drafting { Part::Draft } else { part };
        let unscaled = price.time(self.c) * count;
        let time = unscaled * self.scale;
        self.subtotal += unscaled;
        *self.time.part(part) += time;
        if let Some(terms) = &mut self.terms {
            terms.push(Term { part, name, price, count, scale: self.scale, time });
        }
    }
}
