//! The figures by which two versions of a point are compared.

use crate::study::{Study, gpu_hours};
use crate::units::{Bytes, Seconds};

#[derive(Clone, Copy)]
pub struct Outlook {
    /// `None` without a load, and where the point cannot start.
    pub speed: Option<Speed>,
    /// GPU memory left at the peak, on the worker with the least.
    pub headroom: Bytes,
    pub gpu_hours: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Speed {
    pub tput_per_gpu: f64,
    pub tpot: Seconds,
}

impl Outlook {
    pub(super) fn of(study: &Study) -> Self {
        Self {
            speed: study.forecast().map(|it| Speed { tput_per_gpu: it.tput_per_gpu, tpot: it.tpot }),
            headroom: study.assessment.headroom().unwrap_or(Bytes::ZERO),
            gpu_hours: gpu_hours(&study.assessment),
        }
    }
}
