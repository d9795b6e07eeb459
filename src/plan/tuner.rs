//! Settings for one point's workers, given their layouts, the load and draft length.

use crate::advise::{batch_limit, fraction, host_pool, ladder};
use crate::cost::Assessment;
use crate::cost::forecast::Forecast;
use crate::deployment::{Layout, Load, Role};
use crate::engine::{Offload, Settings};
use crate::recipe::Pool;
use crate::study::{PoolStudy, Site, Start, Study};
use crate::units::{Bytes, GIB};

/// A prefill step seldom holds more prompts than this.
const PREFILL_SEQS: u32 = 16;

#[derive(Clone, Copy)]
pub struct Tuner<'a> {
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

impl<'a> Tuner<'a> {
    /// For one aggregated worker, with nothing pinned.
    pub fn new(site: &'a Site<'a>, offload: Option<Offload>, risk: f64) -> Self {
        Self { site, offload, most_offload: None, risk, pins: Pins::default(), split: None }
    }

    /// A first estimate, with a plain ladder and all the memory that is safe. The error says what is short.
    pub fn sketch(&self, layout: Layout, draft_len: u32, load: &Load) -> Result<Tuned, String> {
        let (role, count) = self.decoders();
        let mut settings = self.site.generous(layout, draft_len, count * layout.dp, load);
        settings.max_seqs = self.pins.max_seqs.or(settings.max_seqs);
        settings.token_budget = self.pins.token_budget.or(settings.token_budget);
        let settings = self.fit_memory(role, count, self.connected(settings, role), load, None, None)?;
        let prefill = self.split.map(|Split { prefill, prefillers, .. }| {
            let mut settings = self.site.generous(prefill, draft_len, prefillers * prefill.dp, load);
            settings.max_seqs = settings.max_seqs.map(|seqs| seqs.min(PREFILL_SEQS));
            let fitted = self.fit_memory(
                Role::Prefill,
                prefillers,
                self.connected(settings, Role::Prefill),
                load,
                None,
                None,
            );
            fitted.map_err(|reason| format!("for prefill, {reason}"))
        });
        self.tuned(settings, prefill.transpose()?, load)
    }

    /// Cuts the batch limit, the ladder, the fraction and the host pool down to what the load uses.
    pub fn refine(&self, sketch: &Tuned, load: &Load) -> Result<Tuned, String> {
        let mut settings = sketch.settings.clone();
        let study = |settings: &Settings| self.study(settings, sketch.prefill.as_ref(), load);
        let needed = study(&settings)?.decoder().and_then(batch_limit::needed);
        settings.max_seqs = self.pins.max_seqs.or(settings.max_seqs.min(needed));
        if let Some(pool) = study(&settings)?.decoder() {
            let decodes = ladder::best(&pool.padding(), pool.worker, ladder::GRAPHS);
            settings.ladder = Some(ladder::with_mixed_sizes(decodes, pool.worker.width()));
        }
        let ((role, count), expected) = (self.decoders(), Some(&sketch.forecast));
        let fitted = |[decode, prefill]: [Option<f64>; 2]| -> Result<_, String> {
            let prefill = self.split.zip(sketch.prefill.clone()).map(|(split, it)| {
                self.fit_memory(Role::Prefill, split.prefillers, it, load, expected, prefill)
            });
            Ok((
                self.fit_memory(role, count, settings.clone(), load, expected, decode)?,
                prefill.transpose()?,
            ))
        };
        let (decode, prefill) = fitted([None; 2])?;
        let roomiest = self.study(&decode, prefill.as_ref(), load)?;
        let choice = |pool: PoolStudy| {
            fraction::Range::of(pool.oracle(), pool.deployment(), pool.worker, self.risk).choice(&[pool])
        };
        let (decode, prefill) = fitted([0, 1].map(|index| roomiest.pool(index).map(choice)))?;
        self.tuned(decode, prefill, load)
    }

    /// The role and number of the workers that decode.
    pub fn decoders(&self) -> (Role, u32) {
        self.split.map_or((Role::Aggregated, 1), |split| (Role::Decode, split.decoders))
    }

    /// Adds an evenly spaced ladder and the role's connectors. Only workers that prefill look up prefixes.
    fn connected(&self, settings: Settings, role: Role) -> Settings {
        let width = settings.width();
        let decodes = ladder::even(settings.max_seqs.unwrap_or(1), width);
        Settings {
            ladder: Some(ladder::with_mixed_sizes(decodes, width)),
            offload: self.offload.filter(|_| role != Role::Decode).map(|tool| (tool, GIB)),
            hands_off: role != Role::Aggregated,
            ..settings
        }
    }

    /// The chosen fraction, else the highest safe one, and a host pool of the smaller of what fits and what is needed.
    fn fit_memory(
        &self,
        role: Role,
        count: u32,
        mut settings: Settings,
        load: &Load,
        expected: Option<&Forecast>,
        chosen: Option<f64>,
    ) -> Result<Settings, String> {
        let oracle = self.site.oracle();
        let mut deployment = self
            .site
            .deploy(&[self.site.pool(role, count, &settings)], Some(load.clone()))
            .map_err(|it| it.cause)?;
        if let Some(refusal) = Start::of_flags(&deployment.workers).reason() {
            return Err(refusal.into());
        }
        let pinned = if role == Role::Prefill { None } else { self.pins.fraction };
        let range = || fraction::Range::of(oracle, &deployment, &deployment.workers[0], self.risk);
        let fraction = pinned.or(chosen).unwrap_or_else(|| range().highest());
        settings.fraction = Some(fraction);
        deployment.workers[0].budget.fraction = fraction;
        let system = oracle.size(deployment);
        for (worker, sized) in system.pools() {
            if let Some(shortfall) = fraction::shortfall(worker, &sized.ledger, self.risk) {
                return Err(shortfall);
            }
            if let (Some((tool, _)), Some(pool)) = (settings.offload, worker.host_pools.first()) {
                let most = host_pool::most(pool, sized, self.site.host.memory)
                    .ok_or("the node has no host memory to spare for a pool")?;
                let most = GIB * self.most_offload.map_or(most, |allowed| most.min(allowed)).gib().floor();
                let least = host_pool::least(pool, sized, expected, oracle.calibration);
                let size = if expected.is_some() { least.min(most) } else { most };
                settings.offload = Some((tool, size));
                settings.gpu_pool = Some(sized.ledger.kv);
            }
        }
        Ok(settings)
    }

    /// Decode first.
    pub fn pools(&self, settings: &Settings, prefill: Option<&Settings>) -> Vec<Pool> {
        let (role, count) = self.decoders();
        let prefill =
            self.split.zip(prefill).map(|(split, it)| self.site.pool(Role::Prefill, split.prefillers, it));
        [self.site.pool(role, count, settings)].into_iter().chain(prefill).collect()
    }

    /// Only a launch that starts beyond doubt is offered.
    fn study(
        &self,
        settings: &Settings,
        prefill: Option<&Settings>,
        load: &Load,
    ) -> Result<Study<'a>, String> {
        let study =
            Study::new(self.site, self.pools(settings, prefill), load).map_err(|error| error.cause)?;
        match study.start.reason() {
            Some(reason) => Err(reason.into()),
            None => Ok(study),
        }
    }

    fn tuned(&self, settings: Settings, prefill: Option<Settings>, load: &Load) -> Result<Tuned, String> {
        let assessment = self.study(&settings, prefill.as_ref(), load)?.assessment;
        let forecast = assessment.forecast.clone().ok_or("there is no load to forecast")?;
        Ok(Tuned { settings, prefill, assessment, forecast })
    }
}
