//! What `check --base` adds to the answer of `check`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Finding, PointId};
use crate::check::{self, Bearing, ChangeKind, State};

/// What differs from the merge base.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// The commit that was compared with.
    pub base: Base,
    /// Points that it lacks.
    pub added: Vec<ChangedPoint>,
    /// Points that only it has.
    pub removed: Vec<ChangedPoint>,
    /// Points whose launch, row or cluster differs.
    pub changed: Vec<ChangedPoint>,
    /// The number of the others.
    pub unchanged: usize,
    /// To run the added and changed points that were not skipped.
    pub gpu_hours: f64,
    /// Findings of the base that are gone or milder.
    pub fixed: Vec<Finding>,
    /// Findings on the touched points that the base has too.
    pub known: Vec<Finding>,
}

/// The commit that a change was compared with.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Base {
    /// As it was named.
    pub rev: String,
    /// The commit at which the two histories part.
    pub merge_base: String,
    /// Why it has no points.
    pub unread: Option<String>,
}

/// One point before and after a change.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedPoint {
    /// As it is now, or as it was if it is gone.
    #[serde(flatten)]
    pub id: PointId,
    /// In the launch, the row or the cluster.
    pub differences: Vec<Difference>,
    /// The names of the differences that a figure uses, the memory fraction and the draft length first.
    pub modelled: Vec<String>,
    /// The names of those that none uses. A name in neither list is a label, or its part is not known.
    pub unmodelled: Vec<String>,
    /// False where the forecast of speed leaves out some difference.
    pub speed_modelled: bool,
    /// To run it again. Null if it is gone or skipped.
    pub gpu_hours: Option<f64>,
    /// Null if it is new, or was skipped.
    pub before: Option<Outlook>,
    /// Null if it is gone or skipped.
    pub after: Option<Outlook>,
}

/// One setting that a change alters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Difference {
    /// The flag, variable or key.
    pub name: String,
    /// Null where it was unset.
    pub before: Option<String>,
    /// Null where it is unset.
    pub after: Option<String>,
}

/// The figures by which two versions of a point are compared.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Outlook {
    /// Tokens a second for each GPU. Null without a forecast.
    pub tput_per_gpu: Option<f64>,
    /// The median time for an output token.
    pub tpot_ms: Option<f64>,
    /// GPU memory left at the peak, on the worker with the least.
    pub headroom_gib: f64,
}

impl Change {
    pub(crate) fn new(change: &check::Change, base: Base) -> Self {
        let of_kind =
            |kind| change.points.iter().filter(|it| it.kind() == kind).map(ChangedPoint::new).collect();
        Self {
            base,
            added: of_kind(ChangeKind::Added),
            removed: of_kind(ChangeKind::Removed),
            changed: of_kind(ChangeKind::Changed),
            unchanged: change.unchanged,
            gpu_hours: change.gpu_hours(),
            fixed: Finding::all(&change.fixed),
            known: Finding::all(&change.known),
        }
    }

    /// The points that differ, under the word for how.
    pub(crate) fn by_kind(&self) -> [(&'static str, &[ChangedPoint]); 3] {
        [("added", &self.added), ("changed", &self.changed), ("removed", &self.removed)]
    }

    pub(crate) fn differing(&self) -> usize {
        self.added.len() + self.changed.len() + self.removed.len()
    }
}

impl ChangedPoint {
    fn new(point: &check::ChangedPoint) -> Self {
        let outlook = |state: &Option<State>| {
            let check::Outlook { speed, headroom, .. } = state.as_ref()?.outlook?;
            Some(Outlook {
                tput_per_gpu: speed.map(|speed| speed.tput_per_gpu),
                tpot_ms: speed.map(|speed| speed.tpot.ms()),
                headroom_gib: headroom.gib(),
            })
        };
        let differences = point.differences.iter().cloned();
        let mut ranked: Vec<_> = point.bearings.iter().copied().zip(&point.differences).collect();
        ranked.sort_by_key(|(bearing, _)| *bearing);
        let names = |is_kept: fn(Bearing) -> bool| {
            ranked.iter().filter(|(bearing, _)| is_kept(*bearing)).map(|(_, it)| it.name.clone()).collect()
        };
        Self {
            modelled: names(Bearing::is_modelled),
            unmodelled: names(|bearing| bearing == Bearing::Unmodelled),
            speed_modelled: point.is_speed_modelled(),
            id: point.id().map(PointId::new).unwrap_or_default(),
            differences: differences
                .map(|it| Difference { name: it.name, before: it.before, after: it.after })
                .collect(),
            gpu_hours: point.gpu_hours(),
            before: outlook(&point.before),
            after: outlook(&point.after),
        }
    }
}
