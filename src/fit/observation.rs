//! What the fit asks of anything that was measured.

use super::Priors;
use crate::catalog::{Coefficient, Coefficients};
use crate::deployment::{Deployment, Worker};

/// The most figures that one observation has.
pub const FIGURES: usize = 7;

/// `ln(forecast / measured)` of each figure that was measured.
pub type Misses = [Option<f64>; FIGURES];

pub trait Observation: Sync {
    fn deployment(&self) -> &Deployment;

    fn misses(&self, c: &Coefficients) -> Misses;

    /// For each figure, the miss at which it counts half.
    fn noise(&self, priors: &Priors) -> [f64; FIGURES];

    fn weight(&self, priors: &Priors) -> f64;
}

/// Whether a coefficient can enter a forecast at all, which saves differentiating by it.
pub(super) fn enters(coefficient: Coefficient, deployment: &Deployment) -> bool {
    use Coefficient::*;
    let any = |test: &dyn Fn(&Worker) -> bool| deployment.workers.iter().any(test);
    let (apart, sessions) = (deployment.traits().disaggregated, deployment.serves_sessions());
    let dp = any(&|worker| worker.layout.dp > 1);
    match coefficient {
        RandomAcceptance | DraftSkew => {
            any(&|it| it.draft.as_ref().is_some_and(|draft| draft.pinned.is_none()))
        }
        DraftCost | DraftPassUs => any(&|worker| worker.draft.is_some()),
        ExpertBandwidth | ExpertCompute | ExpertSpread | HalfSpeedWidth | ExpertLaunches => {
            deployment.model.moe().is_some()
        }
        ExpertImbalance | RoutingUs => any(&|worker| worker.layout.ep > 1),
        CollectiveUs => any(&|worker| worker.layout.tp > 1),
        DispatchUs | RankImbalance | RankHeldSteps => dp,
        RankBunching => !apart && dp,
        Bunching => !apart && !dp,
        HandoffUs => apart,
        PiecewiseUs => any(&|worker| !worker.graphs.piecewise.is_empty()),
        SyncUs => any(&|worker| !worker.scheduling.overlaps),
        HeldShare => any(&|it| it.scheduling.prefill_interval > 1.0 || it.scheduling.rank_wait > 0.0),
        NetworkLatency => any(&|worker| worker.layout.stage_gpus() > deployment.gpu.domain),
        PrefixSize | CacheSpread | HitSlack | LoadVariance | VariedStallVariance => sessions,
        PrefillLookups => sessions && apart,
        BusyShare => !sessions,
        _ => true,
    }
}
