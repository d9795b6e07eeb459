//! What a rule is, and what it gets to look at.

use serde::Serialize;

use super::ignores::Ignore;
use super::{Finding, RULES, Severity};
use crate::deployment::Topic;
use crate::error::{Error, Result};
use crate::recipe::diff::Pair;
use crate::recipe::{Point, changelog};
use crate::study::PoolStudy;
use crate::study::start::{Cause, Obstacle};

pub struct Rule {
    pub name: &'static str,
    pub class: Class,
    pub summary: &'static str,
    pub why: &'static str,
    /// `explain` shows both, and the tests run them.
    pub bad: Example,
    pub good: Example,
    pub(super) check: Check,
}

#[derive(Clone, Copy)]
pub enum Class {
    KvCapacity,
    GpuHeadroom,
    HostMemory,
    Ladder,
    BatchCap,
    KvThrash,
    DraftLength,
    Acceptance,
    Topology,
    Recipe,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Example {
    /// The arguments of `check`, as a shell would read them.
    Command(&'static str),
    /// An srt-slurm recipe.
    Recipe(&'static str),
    /// A master config, and the `recipe.yaml` that its rows name.
    Checkout { master: &'static str, recipe: &'static str },
    /// The paths and texts of a checkout's files.
    Files(&'static [[&'static str; 2]]),
    /// A checkout in a repository, and what a change adds to its master config and its changelog.
    Change { master: &'static str, recipe: &'static str, edit: [&'static str; 2], changelog: &'static str },
}

pub(super) enum Check {
    /// Sees every point as it is written, even one that cannot be deployed.
    Point(fn(&Point) -> Vec<Finding>),
    /// Reports what the reading of a checkout has against a point, on one subject.
    Breach(crate::recipe::Subject),
    /// Sees all points together, and gives each finding with the index of the point that has it.
    Sweep(fn(&[&Point]) -> Vec<(usize, Finding)>),
    /// Sees why a point that resolves to launches cannot be deployed.
    Undeployed(fn(&Point, &Error) -> Option<Finding>),
    /// Sees each pool of workers of a deployed point.
    Pool(fn(&Subject) -> Vec<Finding>),
    /// Sees each ignore comment, once all other rules have run.
    Comment(fn(&Ignore) -> Option<Finding>),
    /// Sees each point that was checked before a change, with the reason why it is skipped now.
    Lost(fn(&Point, &Error) -> Option<Finding>),
    /// Sees each point that a change adds, alters or removes, where the checkout has a changelog.
    Logged(fn(&Logged) -> Option<Finding>),
}

pub(super) struct Logged<'a> {
    /// As it is now, or as it was if it is gone.
    pub point: &'a Point,
    pub pair: &'a Pair,
    pub changelog: &'a str,
    /// The entries that the change adds.
    pub entries: &'a Result<Vec<changelog::Entry>>,
}

/// One pool of workers of a point.
pub(super) struct Subject<'a> {
    pub point: &'a Point,
    pub pool: PoolStudy<'a>,
}

impl Rule {
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = RULES.iter().find(|rule| rule.name == name);
        found.ok_or_else(|| Error::unknown("rule", name, RULES.iter().map(|rule| rule.name)))
    }

    /// Accepts the name of a rule or of a class.
    pub(super) fn check_name(name: &str) -> Result<()> {
        let names = || RULES.iter().flat_map(|rule| [rule.name, rule.class.name()]);
        if names().any(|known| known == name) { Ok(()) } else { Err(Error::unknown("rule", name, names())) }
    }
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::KvCapacity => "kv-capacity",
            Self::GpuHeadroom => "gpu-headroom",
            Self::HostMemory => "host-memory",
            Self::Ladder => "ladder",
            Self::BatchCap => "batch-cap",
            Self::KvThrash => "kv-thrash",
            Self::DraftLength => "draft-length",
            Self::Acceptance => "acceptance",
            Self::Topology => "topology",
            Self::Recipe => "recipe",
        }
    }
}

impl Subject<'_> {
    /// What the engine does otherwise than it was asked, on one topic. With an assumed version that is a note.
    pub fn objections(&self, rule: &'static Rule, topic: Topic, severity: Severity) -> Vec<Finding> {
        let worker = self.pool.worker;
        let found = worker.objections.iter().filter(|objection| objection.topic == topic).map(|objection| {
            let finding = rule.finding(severity, objection.at.clone(), &objection.message, &objection.fix);
            match worker.doubt_about(objection) {
                Some(doubt) => Finding { severity: Severity::Note, ..finding }.because(doubt),
                None => finding.mended_by(objection.edits.clone()),
            }
        });
        found.collect()
    }

    /// What stands in the way of starting, for one cause. `fix` is for when the engine asks for nothing itself.
    pub fn obstacles(&self, rule: &'static Rule, cause: Cause, fix: &str) -> Vec<Finding> {
        let finding = |obstacle: &Obstacle| {
            let (fix, edits) = obstacle.remedy.clone().unwrap_or((fix.into(), Vec::new()));
            let finding =
                rule.finding(Severity::of(obstacle.certainty), obstacle.at.clone(), &obstacle.message, fix);
            Finding { detail: obstacle.detail.clone(), harm: obstacle.size, ..finding.mended_by(edits) }
        };
        let all = self.pool.study.start.obstacles.iter();
        all.filter(|obstacle| obstacle.pool == self.pool.index && obstacle.cause == cause)
            .map(finding)
            .collect()
    }

    pub fn refusals(&self, rule: &'static Rule, topic: Topic) -> Vec<Finding> {
        self.obstacles(rule, Cause::Refusal(topic), "")
    }
}
