//! What a rule is, and what it gets to look at.

use serde::Serialize;

use super::RULES;
use super::fault::{Fault, Severity};
use super::ignores::Ignore;
use crate::cost::forecast::Forecast;
use crate::cost::system::SizedPool;
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Deployment, Topic, Worker};
use crate::engine::Launch;
use crate::error::{Error, Result};
use crate::recipe::diff::Pair;
use crate::recipe::{Point, changelog};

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
    /// A checkout in a repository, and what a change adds to its master config and its changelog.
    Change { master: &'static str, recipe: &'static str, edit: [&'static str; 2], changelog: &'static str },
}

pub(super) enum Check {
    /// Sees every point as it is written, even one that cannot be deployed.
    Point(fn(&Point) -> Vec<Fault>),
    /// Sees all points together, and gives each fault with the point that has it.
    Sweep(for<'a> fn(&[&'a Point]) -> Vec<(&'a Point, Fault)>),
    /// Sees why a point that resolves to launches cannot be deployed.
    Undeployed(fn(&Point, &Error) -> Option<Fault>),
    /// Sees each pool of workers of a deployed point.
    Pool(fn(&Subject) -> Vec<Fault>),
    /// Sees each ignore comment, once all other rules have run.
    Comment(fn(&Ignore) -> Option<Fault>),
    /// Sees each point that a change adds, alters or removes, where the checkout has a changelog.
    Logged(fn(&Logged) -> Option<Fault>),
}

pub(super) struct Logged<'a> {
    /// As it is now, or as it was if it is gone.
    pub point: &'a Point,
    pub pair: &'a Pair,
    pub changelog: &'a str,
    /// The entries that the change adds.
    pub entries: &'a Result<Vec<changelog::Entry>>,
}

/// One pool of workers in its deployment.
pub(super) struct Subject<'a> {
    pub oracle: Oracle<'a>,
    pub point: &'a Point,
    pub assessment: &'a Assessment,
    pub pool: usize,
    pub worker: &'a Worker,
    pub sized: &'a SizedPool,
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

impl<'a> Subject<'a> {
    /// The engine's objections on one topic.
    pub fn objections(&self, topic: Topic, severity: Severity) -> Vec<Fault> {
        let raised = self.worker.objections.iter().filter(|objection| objection.topic == topic);
        raised.map(|objection| Fault::from_objection(objection, self.worker, severity)).collect()
    }

    pub fn launch(&self) -> Option<&Launch> {
        self.point.started().nth(self.pool).map(|pool| &pool.launch)
    }

    pub fn deployment(&self) -> &Deployment {
        &self.assessment.system.deployment
    }

    /// The forecast, unless the launch would not start. That has its own finding.
    pub fn running_forecast(&self) -> Option<&'a Forecast> {
        let starts = |(worker, sized): (&Worker, &SizedPool)| {
            sized.ledger.kv.0 > 0.0 && !worker.objections.iter().any(|it| it.stops_launch() && !it.by_version)
        };
        self.assessment.forecast.as_ref().filter(|_| self.assessment.system.pools().all(starts))
    }

    /// The forecast of this point with other settings.
    pub fn forecast_of(&self, changed: Deployment) -> Option<Forecast> {
        self.oracle.size(changed).forecast(&self.assessment.coefficients)
    }
}
