//! Settings for one worker at one load, given its layout and draft length.

use super::memory::{highest_safe_fraction, largest_host_pool};
use super::site::Site;
use super::{ladder, memory};
use crate::cost::forecast::Forecast;
use crate::cost::host_memory::cached_per_byte;
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Layout, Load, Role, Workload};
use crate::engine::{Offload, Settings};
use crate::units::{Bytes, GIB};

/// Engines refuse a budget that is more than is free at start, so a plan never asks for more than this.
const MOST_FRACTION: f64 = 0.95;
/// Decode graphs in a planned ladder. More gain under 0.1% and cost memory and capture time.
pub const GRAPHS: usize = 24;
/// Piecewise sizes for steps that hold a short prefill. Longer ones hide their launch time.
const MIXED_SIZES: [u32; 4] = [128, 256, 384, 512];

#[derive(Clone, Copy)]
pub struct Tuner<'a> {
    pub oracle: Oracle<'a>,
    pub site: &'a Site<'a>,
    pub offload: Option<Offload>,
    pub risk: f64,
}

#[derive(Clone, Debug)]
pub struct Tuned {
    pub settings: Settings,
    pub assessment: Assessment,
    pub forecast: Forecast,
}

/// Limits that never hold a point back, for one pool of `ranks` DP ranks.
pub fn generous(site: &Site, layout: Layout, draft_len: u32, ranks: u32, load: &Load) -> Settings {
    let context = site.weights.model.context;
    let (requests, max_len, prompt) = match &load.workload {
        Workload::Fixed { isl, .. } => {
            (load.conc, load.workload.longest().saturating_add(256).min(context), *isl)
        }
        // Subagents overlap, so a session can have more than one request in flight.
        Workload::Agentic(_) => (2 * load.conc, context, 0),
    };
    let on_a_rank =
        if ranks > 1 { (requests + requests / 2).div_ceil(ranks).min(requests) } else { requests };
    let max_seqs = on_a_rank.clamp(1, 4096 / (draft_len + 1));
    let usual_budget = if layout.dp > 1 || site.gpu.memory_gib < 160.0 { 8192 } else { 16384 };
    Settings {
        draft: site.drafter().cloned().zip(Some(draft_len).filter(|len| *len > 0)),
        prefix_caching: matches!(load.workload, Workload::Agentic(_)),
        max_seqs: Some(max_seqs),
        token_budget: Some(prompt.clamp(usual_budget, 16384)),
        max_len: Some(max_len),
        ..Settings::new(layout)
    }
}

impl Tuner<'_> {
    /// A first estimate, with a plain ladder and all the host memory there is. The error says what is short.
    pub fn sketch(&self, layout: Layout, draft_len: u32, load: &Load) -> Result<Tuned, String> {
        let mut settings = generous(self.site, layout, draft_len, layout.dp, load);
        let seqs = settings.max_seqs.unwrap_or(1);
        let step = seqs.div_ceil(GRAPHS as u32);
        let batches = (1..=seqs).filter(|n| *n <= 4 || n % step == 0 || *n == seqs);
        settings.ladder =
            Some(with_mixed_sizes(batches.map(|n| n * (draft_len + 1)).collect(), draft_len + 1));
        settings.offload = self.offload.map(|tool| (tool, GIB));
        self.fit_memory(settings, load, None)
    }

    /// Cuts the batch limit, the ladder and the host pool down to what the load uses.
    pub fn refine(&self, sketch: &Tuned, load: &Load) -> Result<Tuned, String> {
        let mut settings = sketch.settings.clone();
        let top = sketch.forecast.levels.last().map_or(1.0, |level| level.state.batch);
        // Room for bursts, and for the requests that are prefilling.
        let needed = ((1.25 * top).ceil() as u32).next_multiple_of(if top < 8.0 { 1 } else { 4 });
        settings.max_seqs = settings.max_seqs.map(|most| most.min(needed));
        let limited = self.assess(settings.clone(), load)?;
        if let (Some(padding), Some((worker, _))) =
            (limited.assessment.padding(0), limited.assessment.system.pool(0))
        {
            settings.ladder = Some(with_mixed_sizes(ladder::best(&padding, worker, GRAPHS), worker.width()));
        }
        self.fit_memory(settings, load, Some(&sketch.forecast))
    }

    /// The highest safe fraction, and a host pool of the smaller of what fits and what the working set needs.
    fn fit_memory(
        &self,
        mut settings: Settings,
        load: &Load,
        expected: Option<&Forecast>,
    ) -> Result<Tuned, String> {
        let worker = self.site.worker(Role::Aggregated, 1, &settings).map_err(|error| error.cause)?;
        if let Some(refusal) = worker.objections.iter().find(|objection| objection.stops_launch()) {
            return Err(refusal.message.clone());
        }
        let deployment = self.site.deployment(vec![worker], load);
        let safe = highest_safe_fraction(self.oracle, &deployment, 0, self.risk);
        let fraction = safe.unwrap_or(MOST_FRACTION).min(MOST_FRACTION);
        settings.fraction = Some(fraction);
        let system = self.oracle.size(deployment.with_worker(0, |worker| worker.budget.fraction = fraction));
        for (worker, sized) in system.pools() {
            memory::shortfall(worker, &sized.ledger, self.risk).map_or(Ok(()), Err)?;
            if let (Some((tool, _)), Some(pool)) = (settings.offload, worker.host_pools.first()) {
                let fits = largest_host_pool(sized, pool)
                    .ok_or("the node has no host memory to spare for a pool")?;
                // A host tier only adds to the GPU's cache once it is the larger of the two.
                let useful = |forecast: &Forecast| forecast.working_set.max(sized.ledger.kv * 1.5);
                let needed =
                    expected.map_or(fits, |forecast| useful(forecast) / cached_per_byte(pool, &sized.ledger));
                let rounded = GIB * (needed.gib() / 8.0).ceil() * 8.0;
                settings.offload = Some((tool, rounded.min(GIB * fits.gib().floor()).max(Bytes::ZERO)));
            }
        }
        self.assess(settings, load)
    }

    pub fn assess(&self, settings: Settings, load: &Load) -> Result<Tuned, String> {
        let worker = self.site.worker(Role::Aggregated, 1, &settings).map_err(|error| error.cause)?;
        let assessment = self.oracle.assess(self.site.deployment(vec![worker], load));
        let forecast = assessment.forecast.clone().ok_or("there is no load to forecast")?;
        Ok(Tuned { settings, assessment, forecast })
    }
}

fn with_mixed_sizes(mut sizes: Vec<u32>, width: u32) -> Vec<u32> {
    let top = sizes.last().copied().unwrap_or(0);
    sizes.extend(MIXED_SIZES.map(|size| size.next_multiple_of(width)).into_iter().filter(|size| *size > top));
    sizes
}
