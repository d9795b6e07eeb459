//! What the rules make of one deployed point.

use super::fault::Fault;
use super::rule::{Check, Subject};
use super::{RULES, Rule};
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Deployment, Role};
use crate::plan::running::gpu_hours;
use crate::recipe::Point;
use crate::units::{Bytes, Seconds};

pub struct Judgement {
    pub faults: Vec<(&'static Rule, Role, Fault)>,
    pub outlook: Outlook,
    pub(super) assumptions: Vec<String>,
}

/// The figures by which two versions of a point are compared.
#[derive(Clone, Copy)]
pub struct Outlook {
    /// Tokens a second for each GPU, and TPOT. `None` without a load.
    pub speed: Option<(f64, Seconds)>,
    /// GPU memory left at the peak, on the worker with the least.
    pub headroom: Bytes,
    pub gpu_hours: f64,
}

impl Outlook {
    fn of(assessment: &Assessment) -> Self {
        Self {
            speed: assessment.forecast.as_ref().map(|forecast| (forecast.tput_per_gpu, forecast.tpot)),
            headroom: assessment.headroom().unwrap_or(Bytes::ZERO),
            gpu_hours: gpu_hours(assessment),
        }
    }
}

pub fn judge(oracle: Oracle, point: &Point, deployment: Deployment) -> Judgement {
    let assessment = oracle.assess(deployment);
    let mut faults = Vec::new();
    for (pool, (worker, sized)) in assessment.system.pools().enumerate() {
        let subject = Subject { oracle, point, assessment: &assessment, pool, worker, sized };
        for rule in RULES {
            if let Check::Pool(check) = rule.check {
                faults.extend(check(&subject).into_iter().map(|fault| (rule, worker.role, fault)));
            }
        }
    }
    Judgement {
        faults,
        outlook: Outlook::of(&assessment),
        assumptions: assessment.system.deployment.assumptions,
    }
}
