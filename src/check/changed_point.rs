//! One point before and after a change.

use super::{Bearing, Outlook};
use crate::recipe::diff::Difference;
use crate::recipe::{Point, PointId};

/// A smaller move rounds to 0%.
const STILL: f64 = 0.005;

pub struct ChangedPoint {
    pub before: Option<State>,
    pub after: Option<State>,
    pub differences: Vec<Difference>,
    /// One for each difference.
    pub bearings: Vec<Bearing>,
}

pub struct State {
    pub point: Point,
    /// `None` for a point that is skipped.
    pub outlook: Option<Outlook>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ChangeKind {
    Added,
    Changed,
    Removed,
}

impl ChangedPoint {
    pub fn kind(&self) -> ChangeKind {
        match (&self.before, &self.after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        }
    }

    /// As it is now, or as it was if it is gone.
    pub fn id(&self) -> Option<&PointId> {
        self.after.as_ref().or(self.before.as_ref()).map(|state| &state.point.id)
    }

    /// False where the forecast of speed leaves out some difference. A switch or a mode that is read and leaves the
    /// speed as it was is taken to be read for its memory or its refusals alone.
    pub fn is_speed_modelled(&self) -> bool {
        let speed = |state: &Option<State>| state.as_ref()?.outlook?.speed;
        let is_still = speed(&self.before).zip(speed(&self.after)).is_some_and(|(old, new)| {
            [new.tput_per_gpu / old.tput_per_gpu, new.tpot / old.tpot]
                .iter()
                .all(|it| (it - 1.0).abs() < STILL)
        });
        !self.bearings.iter().any(|bearing| match bearing {
            Bearing::Unmodelled => true,
            Bearing::Read | Bearing::Unknown => is_still,
            Bearing::Fraction | Bearing::DraftLen | Bearing::Knob | Bearing::Label => false,
        })
    }

    /// To run it again. `None` if it is gone or skipped.
    pub fn gpu_hours(&self) -> Option<f64> {
        Some(self.after.as_ref()?.outlook?.gpu_hours)
    }
}
