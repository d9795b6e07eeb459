//! Settings for one point's workers, given their layouts, the load and draft length.

use super::memory::{highest_safe_fraction, largest_host_pool};
use super::site::Site;
use super::{ladder, memory};
use crate::cost::forecast::Forecast;
use crate::cost::host_memory::cached_per_byte;
use crate::cost::{Assessment, Oracle};
use crate::deployment::{Deployment, Layout, Load, Role, Worker, Workload};
use crate::engine::{Offload, Settings};
use crate::units::{Bytes, GIB};

/// Engines refuse a budget that is more than is free at start, so a plan never asks for more than this.
pub const MOST_FRACTION: f64 = 0.95;
/// Decode graphs in a planned ladder. More gain under 0.1% and cost memory and capture time.
pub const GRAPHS: usize = 24;
/// Piecewise sizes for steps that hold a short prefill. Longer ones hide their launch time.
const MIXED_SIZES: [u32; 4] = [128, 256, 384, LARGEST_MIXED];
pub const LARGEST_MIXED: u32 = 512;
/// A prefill step seldom holds more prompts than this.
const PREFILL_SEQS: u32 = 16;

#[derive(Clone, Copy)]
pub struct Tuner<'a> {
    pub oracle: Oracle<'a>,
    pub site: &'a Site<'a>,
    pub offload: Option<Offload>,
    /// The largest host pool allowed for one GPU.
    pub most_offload: Option<Bytes>,
    pub risk: f64,
    pub pins: Pins,
    /// `None` for one worker that both prefills and decodes.
    pub split: Option<Split>,
}

/// Settings that the user chose for the workers that decode.
#[derive(Clone, Copy, Default)]
pub struct Pins {
    pub max_seqs: Option<u32>,
    pub token_budget: Option<u32>,
    pub fraction: Option<f64>,
}

/// Separate pools: the prefill workers' layout, and how many workers each pool has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    pub prefill: Layout,
    pub prefillers: u32,
    pub decoders: u32,
}

impl Split {
    pub fn gpus(&self, decode: Layout) -> u32 {
        self.prefillers * self.prefill.gpus() + self.decoders * decode.gpus()
    }
}

#[derive(Clone, Debug)]
pub struct Tuned {
    /// Of the workers that decode, which are the deployment's first pool.
    pub settings: Settings,
    pub prefill: Option<Settings>,
    pub assessment: Assessment,
    pub forecast: Forecast,
}

impl Tuned {
    pub fn gpus(&self) -> u32 {
        self.assessment.system.deployment.gpus()
    }
}

/// A round batch limit for one rank that the deployment's load does not reach.
pub fn ample_seqs(deployment: &Deployment, worker: &Worker) -> Option<u32> {
    Some(deployment.load.as_ref()?.most_on_a_rank(worker.ranks()).next_power_of_two())
}

/// Limits that never hold a point back, for one pool of `ranks` DP ranks.
pub fn generous(site: &Site, layout: Layout, draft_len: u32, ranks: u32, load: &Load) -> Settings {
    let context = site.weights.model.context;
    let (max_len, prompt) = match &load.workload {
        Workload::Fixed { isl, .. } => (load.workload.longest().saturating_add(256).min(context), *isl),
        Workload::Agentic(_) => (context, 0),
    };
    let max_seqs = load.most_on_a_rank(ranks).clamp(1, 4096 / (draft_len + 1));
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

impl<'a> Tuner<'a> {
    /// For one aggregated worker, with nothing pinned.
    pub fn new(oracle: Oracle<'a>, site: &'a Site<'a>, offload: Option<Offload>, risk: f64) -> Self {
        Self { oracle, site, offload, most_offload: None, risk, pins: Pins::default(), split: None }
    }

    /// A first estimate, with a plain ladder and all the host memory there is. The error says what is short.
    pub fn sketch(&self, layout: Layout, draft_len: u32, load: &Load) -> Result<Tuned, String> {
        let (role, count) = self.decoders();
        let mut settings = generous(self.site, layout, draft_len, count * layout.dp, load);
        settings.max_seqs = self.pins.max_seqs.or(settings.max_seqs);
        settings.token_budget = self.pins.token_budget.or(settings.token_budget);
        let settings = self.fit_memory(role, count, self.outfit(settings, role), load, None)?;
        let prefill = self.split.map(|Split { prefill, prefillers, .. }| {
            let mut settings = generous(self.site, prefill, draft_len, prefillers * prefill.dp, load);
            settings.max_seqs = settings.max_seqs.map(|seqs| seqs.min(PREFILL_SEQS));
            let fitted =
                self.fit_memory(Role::Prefill, prefillers, self.outfit(settings, Role::Prefill), load, None);
            fitted.map_err(|reason| format!("for prefill, {reason}"))
        });
        self.assess_pools(settings, prefill.transpose()?, load)
    }

    /// Cuts the batch limit, the ladder and the host pool down to what the load uses.
    pub fn refine(&self, sketch: &Tuned, load: &Load) -> Result<Tuned, String> {
        let mut settings = sketch.settings.clone();
        let top = sketch.forecast.levels.last().map_or(1.0, |level| level.state.batch);
        // Room for bursts, and for the requests that are prefilling. The limit covers all stages of a pipeline.
        let top = top * f64::from(settings.layout.pp);
        let needed = ((1.25 * top).ceil() as u32).next_multiple_of(if top < 8.0 { 1 } else { 4 });
        settings.max_seqs = self.pins.max_seqs.or(settings.max_seqs.map(|most| most.min(needed)));
        let limited = self.assess_pools(settings.clone(), sketch.prefill.clone(), load)?;
        if let (Some(padding), Some((worker, _))) =
            (limited.assessment.padding(0), limited.assessment.system.pool(0))
        {
            settings.ladder = Some(with_mixed_sizes(ladder::best(&padding, worker, GRAPHS), worker.width()));
        }
        let ((role, count), expected) = (self.decoders(), Some(&sketch.forecast));
        let prefill = self.split.zip(sketch.prefill.clone());
        let prefill =
            prefill.map(|(split, it)| self.fit_memory(Role::Prefill, split.prefillers, it, load, expected));
        self.assess_pools(self.fit_memory(role, count, settings, load, expected)?, prefill.transpose()?, load)
    }

    /// The role and number of the workers that decode.
    pub fn decoders(&self) -> (Role, u32) {
        self.split.map_or((Role::Aggregated, 1), |split| (Role::Decode, split.decoders))
    }

    /// Adds an evenly spaced ladder and the role's connectors. Only workers that prefill look up prefixes.
    fn outfit(&self, settings: Settings, role: Role) -> Settings {
        let width = settings.width();
        let seqs = settings.max_seqs.unwrap_or(1);
        let step = seqs.div_ceil(GRAPHS as u32);
        let batches = (1..=seqs).filter(|n| *n <= 4 || n % step == 0 || *n == seqs);
        Settings {
            ladder: Some(with_mixed_sizes(batches.map(|n| n * width).collect(), width)),
            offload: self.offload.filter(|_| role != Role::Decode).map(|tool| (tool, GIB)),
            hands_off: role != Role::Aggregated,
            ..settings
        }
    }

    /// The highest safe fraction, and a host pool of the smaller of what fits and what the working set needs.
    fn fit_memory(
        &self,
        role: Role,
        count: u32,
        mut settings: Settings,
        load: &Load,
        expected: Option<&Forecast>,
    ) -> Result<Settings, String> {
        let worker = self.worker(role, count, &settings)?;
        self.startable(&worker)?;
        let deployment = self.site.deployment(vec![worker], load);
        let safe = || {
            highest_safe_fraction(self.oracle, &deployment, 0, self.risk)
                .unwrap_or(MOST_FRACTION)
                .min(MOST_FRACTION)
        };
        let fraction = self.pins.fraction.filter(|_| role != Role::Prefill).unwrap_or_else(safe);
        settings.fraction = Some(fraction);
        let system = self.oracle.size(deployment.with_worker(0, |worker| worker.budget.fraction = fraction));
        for (worker, sized) in system.pools() {
            memory::shortfall(worker, &sized.ledger, self.risk).map_or(Ok(()), Err)?;
            if let (Some((tool, _)), Some(pool)) = (settings.offload, worker.host_pools.first()) {
                let fits = largest_host_pool(sized, pool)
                    .ok_or("the node has no host memory to spare for a pool")?;
                let fits = self.most_offload.map_or(fits, |most| fits.min(most));
                // A host tier only adds to the GPU's cache once it is the larger of the two.
                let useful = |forecast: &Forecast| forecast.working_set.max(sized.ledger.kv * 1.5);
                let needed =
                    expected.map_or(fits, |forecast| useful(forecast) / cached_per_byte(pool, &sized.ledger));
                let rounded = GIB * (needed.gib() / 8.0).ceil() * 8.0;
                settings.offload = Some((tool, rounded.min(GIB * fits.gib().floor()).max(Bytes::ZERO)));
                settings.gpu_pool = Some(sized.ledger.kv);
            }
        }
        Ok(settings)
    }

    fn startable(&self, worker: &Worker) -> Result<(), String> {
        let Site { engine, gpu, weights, .. } = self.site;
        let Layout { tp, ep, .. } = worker.layout;
        if !engine.runs_on(gpu.vendor) {
            return Err(format!("{} does not run on {}", engine.title(), gpu.name.to_uppercase()));
        }
        if let Some(heads) =
            weights.model.attention.iter().map(|group| group.heads()).find(|heads| heads % tp != 0)
        {
            return Err(format!("TP {tp} does not divide {heads} attention heads"));
        }
        if let Some(moe) = weights.model.moe().filter(|moe| moe.experts % ep != 0) {
            return Err(format!("EP {ep} does not divide {} experts", moe.experts));
        }
        let refusal = worker.objections.iter().find(|objection| objection.stops_launch());
        refusal.map_or(Ok(()), |refusal| Err(refusal.message.clone()))
    }

    fn worker(&self, role: Role, count: u32, settings: &Settings) -> Result<Worker, String> {
        self.site.worker(role, count, settings).map_err(|error| error.cause)
    }

    fn assess_pools(
        &self,
        settings: Settings,
        prefill: Option<Settings>,
        load: &Load,
    ) -> Result<Tuned, String> {
        let (role, count) = self.decoders();
        let mut workers = vec![self.worker(role, count, &settings)?];
        if let Some((split, prefill)) = self.split.zip(prefill.as_ref()) {
            workers.push(self.worker(Role::Prefill, split.prefillers, prefill)?);
        }
        let assessment = self.oracle.assess(self.site.deployment(workers, load));
        let forecast = assessment.forecast.clone().ok_or("there is no load to forecast")?;
        Ok(Tuned { settings, prefill, assessment, forecast })
    }
}

fn with_mixed_sizes(mut sizes: Vec<u32>, width: u32) -> Vec<u32> {
    let top = sizes.last().copied().unwrap_or(0);
    sizes.extend(MIXED_SIZES.map(|size| size.next_multiple_of(width)).into_iter().filter(|size| *size > top));
    sizes
}
