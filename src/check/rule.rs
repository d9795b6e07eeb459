//! What a rule is, and what it gets to look at.

use serde::Serialize;

use super::RULES;
use super::fault::{Fault, Severity};
use crate::cost::forecast::{Forecast, Sized};
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Deployment, Topic, Worker};
use crate::engine::Launch;
use crate::error::{Error, Result};
use crate::recipe::Point;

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
}

/// One pool of workers in its deployment.
pub(super) struct Subject<'a> {
    pub oracle: Oracle<'a>,
    pub point: &'a Point,
    pub assessment: &'a Assessment,
    pub pool: usize,
    pub worker: &'a Worker,
    pub sized: &'a Sized,
}

impl Rule {
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = RULES.iter().find(|rule| rule.name == name);
        found.ok_or_else(|| Error::unknown("rule", name, RULES.iter().map(|rule| rule.name)))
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
        let starts = |(worker, sized): (&Worker, &Sized)| {
            sized.ledger.kv.0 > 0.0 && !worker.objections.iter().any(|it| it.stops_launch() && !it.by_version)
        };
        self.assessment.forecast.as_ref().filter(|_| self.assessment.system.pools().all(starts))
    }

    /// The forecast of this point with other settings.
    pub fn forecast_of(&self, changed: Deployment) -> Option<Forecast> {
        self.oracle.size(changed).forecast(&self.assessment.coefficients)
    }
}
