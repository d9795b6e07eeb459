//! Every rule's faults over a set of points, less those that the user has silenced.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::fault::Fault;
use super::ignores::Ignores;
use super::rule::Check;
use super::{Judgement, Levels, RULES, Rule};
use crate::deployment::Role;
use crate::error::Result;
use crate::recipe::{Point, Status};

pub type Judged = (Point, Result<Judgement>);

/// How findings are silenced.
#[derive(Clone, Debug, Default)]
pub struct Silencing {
    pub levels: Levels,
    /// Whether points were left out or altered, so that a comment which matches none of these may still be of use.
    pub partial: bool,
}

#[derive(Clone)]
pub(super) struct Raised<'a> {
    pub rule: &'static Rule,
    pub point: &'a Point,
    pub role: Option<Role>,
    pub fault: Fault,
}

impl Raised<'_> {
    /// The rule, severity and place; and the message, unless its figures vary with the point.
    pub fn cause(&self) -> [String; 4] {
        let Self { rule, fault, .. } = self;
        let message = if fault.harm.is_some() { "" } else { &fault.message };
        [rule.name, fault.severity.name(), &fault.at.to_string(), message].map(String::from)
    }

    /// Such a fault belongs to a file, and names any one point that reads it.
    pub fn is_about_a_comment(&self) -> bool {
        matches!(self.rule.check, Check::Comment(_))
    }
}

#[derive(Default)]
pub(super) struct Charges<'a> {
    pub open: Vec<Raised<'a>>,
    /// By an ignore comment.
    pub silenced: Vec<Raised<'a>>,
}

impl<'a> Charges<'a> {
    /// Runs the rules that `judge` has not, and takes `more` from the caller's own.
    pub fn new(judged: &'a [Judged], more: Vec<Raised<'a>>, silencing: &Silencing) -> Self {
        let (mut charges, mut ignores) = (Self::default(), Ignores::default());
        for raised in raise(judged).into_iter().chain(more) {
            // A comment on the point's row counts as well as one on the fault's line.
            let covered = [&raised.fault.at, &raised.point.at].map(|at| ignores.cover(raised.rule, at));
            charges.add(raised, covered.contains(&true), &silencing.levels);
        }
        let mut files = IndexMap::new();
        for (point, _) in judged.iter().filter(|(_, judgement)| judgement.is_ok()) {
            point.files().into_iter().for_each(|file| _ = files.entry(&file.path).or_insert((file, point)));
        }
        for (file, point) in files.into_values() {
            for ignore in ignores.of(file) {
                ignore.used |= silencing.partial;
                for rule in RULES {
                    let Check::Comment(check) = rule.check else { continue };
                    let raised = check(ignore).map(|fault| Raised { rule, point, role: None, fault });
                    raised.into_iter().for_each(|raised| charges.add(raised, false, &silencing.levels));
                }
            }
        }
        charges
    }

    fn add(&mut self, mut raised: Raised<'a>, silenced: bool, levels: &Levels) {
        let Some(severity) = levels.severity(raised.rule, raised.fault.severity) else { return };
        raised.fault.severity = severity;
        if silenced { &mut self.silenced } else { &mut self.open }.push(raised);
    }
}

fn raise(judged: &[Judged]) -> Vec<Raised<'_>> {
    let mut raised = Vec::new();
    let points: Vec<&Point> = judged.iter().map(|(point, _)| point).collect();
    for rule in RULES {
        if let Check::Sweep(check) = rule.check {
            raised.extend(check(&points).into_iter().map(|(point, fault)| Raised {
                rule,
                point,
                role: None,
                fault,
            }));
        }
    }
    raised.par_extend(judged.par_iter().flat_map_iter(of_point));
    raised
}

fn of_point((point, judgement): &Judged) -> Vec<Raised<'_>> {
    let mut raised = Vec::new();
    for rule in RULES {
        let faults = match (&rule.check, judgement, &point.status) {
            (Check::Point(check), ..) => check(point),
            (Check::Undeployed(check), Err(reason), Status::Resolved(_)) => {
                check(point, reason).into_iter().collect()
            }
            _ => continue,
        };
        raised.extend(faults.into_iter().map(|fault| Raised { rule, point, role: None, fault }));
    }
    let of_pools = judgement.iter().flat_map(|judgement| &judgement.faults).cloned();
    raised.extend(of_pools.map(|(rule, role, fault)| Raised { rule, point, role: Some(role), fault }));
    raised
}
