//! What the rules make of one deployed point.

use rayon::prelude::*;

use super::fault::Fault;
use super::rule::{Check, Subject};
use super::{RULES, Rule};
use crate::cost::{Assessment, Oracle};
use crate::deployment::Role;
use crate::plan::running::gpu_hours;

use super::raised::Judged;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::recipe::{Options, Point};
use crate::units::{Bytes, Seconds};

pub struct Judgement {
    pub faults: Vec<(&'static Rule, Role, Fault)>,
    pub outlook: Outlook,
    pub(super) assumptions: Vec<String>,
}

/// The figures by which two versions of a point are compared.
#[derive(Clone, Copy)]
pub struct Outlook {
    /// `None` without a load.
    pub speed: Option<Speed>,
    /// GPU memory left at the peak, on the worker with the least.
    pub headroom: Bytes,
    pub gpu_hours: f64,
}

#[derive(Clone, Copy)]
pub struct Speed {
    pub tput_per_gpu: f64,
    pub tpot: Seconds,
}

impl Outlook {
    fn of(assessment: &Assessment) -> Self {
        Self {
            speed: assessment
                .forecast
                .as_ref()
                .map(|forecast| Speed { tput_per_gpu: forecast.tput_per_gpu, tpot: forecast.tpot }),
            headroom: assessment.headroom().unwrap_or(Bytes::ZERO),
            gpu_hours: gpu_hours(assessment),
        }
    }
}

/// Each point with its judgement, in order.
pub fn judge_all<'a>(
    points: impl IntoParallelIterator<Item = &'a Point>,
    catalog: &Catalog,
    options: &Options,
) -> Vec<Judged> {
    points.into_par_iter().map(|point| (point.clone(), judge(point, catalog, options))).collect()
}

/// Fails for a point that cannot be deployed.
pub fn judge(point: &Point, catalog: &Catalog, options: &Options) -> Result<Judgement> {
    let oracle = Oracle::new(catalog);
    let assessment = oracle.assess(point.deploy(catalog, options)?);
    let mut faults = Vec::new();
    for (pool, (worker, sized)) in assessment.system.pools().enumerate() {
        let subject = Subject { oracle, point, assessment: &assessment, pool, worker, sized };
        for rule in RULES {
            if let Check::Pool(check) = rule.check {
                faults.extend(check(&subject).into_iter().map(|fault| (rule, worker.role, fault)));
            }
        }
    }
    Ok(Judgement {
        faults,
        outlook: Outlook::of(&assessment),
        assumptions: assessment.system.deployment.assumptions,
    })
}
