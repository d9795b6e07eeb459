//! Whether a fault of one revision is in another too, and where it is graver.

use std::collections::HashMap;

use super::raised::Raised;
use crate::recipe::Point;

/// A fault whose own line is unchanged has to grow by this share to count as worse.
const NOTABLE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    New,
    Worse,
    Fixed,
    /// Still there, but milder.
    Eased,
    /// Gone with its points.
    Removed,
}

impl Trend {
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Worse => "worse",
            Self::Fixed => "fixed",
            Self::Eased => "eased",
            Self::Removed => "removed",
        }
    }
}

/// How a fault stands against its like in the other revision.
pub(super) enum Standing {
    Alone,
    Graver,
    Matched,
}

/// The faults of one revision, by config.
pub(super) struct Record<'a>(HashMap<&'a Option<String>, Vec<&'a Raised<'a>>>);

impl<'a> Record<'a> {
    pub fn new(faults: impl Iterator<Item = &'a Raised<'a>>) -> Self {
        let mut configs: HashMap<_, Vec<_>> = HashMap::new();
        faults.for_each(|raised| configs.entry(&raised.point.id.config).or_default().push(raised));
        Self(configs)
    }

    /// Whether the same rule faults the same file for the same config.
    pub fn has_kind_of(&self, raised: &Raised) -> bool {
        let mut config = self.0.get(&raised.point.id.config).into_iter().flatten();
        config.any(|other| {
            other.rule.name == raised.rule.name && other.fault.at.path() == raised.fault.at.path()
        })
    }

    /// `twin` is the fault's point in this revision. A point without one is held against the rest of its config.
    pub fn standing(&self, raised: &Raised, twin: Option<&Point>) -> Standing {
        let config = self.0.get(&twin.unwrap_or(raised.point).id.config).into_iter().flatten();
        let is_like = |other: &&&Raised| {
            let (same_words, varies) =
                (other.fault.message == raised.fault.message, raised.fault.harm.is_some());
            match twin {
                _ if other.rule.name != raised.rule.name || other.role != raised.role => false,
                Some(twin) if !raised.is_about_a_comment() => {
                    std::ptr::eq(twin, other.point) && (varies || same_words || same_line(raised, other))
                }
                _ => same_line(raised, other) && (varies || same_words),
            }
        };
        let mut standing = Standing::Alone;
        for other in config.filter(is_like) {
            if !is_graver(raised, other) {
                return Standing::Matched;
            }
            standing = Standing::Graver;
        }
        standing
    }
}

/// By their text, since lines move and recipes are copied.
fn same_line(a: &Raised, b: &Raised) -> bool {
    a.fault.at.code() == b.fault.at.code()
}

fn is_graver(raised: &Raised, other: &Raised) -> bool {
    let (ours, theirs) = (&raised.fault, &other.fault);
    let more_harm = |(ours, theirs): (f64, f64)| {
        ours > theirs && (ours - theirs > NOTABLE * theirs.abs() || !same_line(raised, other))
    };
    ours.severity > theirs.severity
        || (ours.severity == theirs.severity && ours.harm.zip(theirs.harm).is_some_and(more_harm))
}
