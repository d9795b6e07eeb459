//! Where a point runs, and how launches become a deployment there.

use std::sync::Arc;

use crate::catalog::{Catalog, Curve, Day, DraftIdentity, Drafter, Gpu, Lengths, Weights};
use crate::cost::Oracle;
use crate::deployment::{Deployment, Draft, Graphs, Host, Layout, Load, Role, Topic, Worker, Workload};
use crate::engine::{self, Context, Engine, Launch, Release, Settings};
use crate::error::{Error, Result};
use crate::recipe::{Curves, MOST_GPUS, Pool};

#[derive(Clone, Debug)]
pub struct Site<'a> {
    pub catalog: &'a Catalog,
    pub weights: Weights,
    pub gpu: Arc<Gpu>,
    pub host: Host,
    pub engine: Engine,
    pub release: Release,
    pub curves: Curves,
    /// The user's own, for every length. It replaces `curves`.
    pub acceptance: Option<Lengths>,
}

impl<'a> Site<'a> {
    /// With the catalog's golden curves.
    pub fn new(
        catalog: &'a Catalog,
        weights: Weights,
        gpu: &Arc<Gpu>,
        host: Host,
        engine: Engine,
        release: Release,
    ) -> Self {
        let curves = Curves::named(&weights.model.names());
        Self { catalog, weights, gpu: Arc::clone(gpu), host, engine, release, curves, acceptance: None }
    }

    /// Why the sizes of the weights or the cache may be wrong.
    pub fn doubt(&self) -> Option<&str> {
        self.weights.doubt.as_deref()
    }

    pub fn oracle(&self) -> Oracle<'a> {
        Oracle::new(self.catalog)
    }

    fn context(&self, role: Role) -> Context<'_> {
        Context { weights: Some(&self.weights), gpu: &self.gpu, release: &self.release, role }
    }

    pub fn drafter(&self) -> Option<&Drafter> {
        engine::usable_drafter(self.engine, self.context(Role::Aggregated))
    }

    /// Limits that never hold a point back, for one pool of `ranks` DP ranks.
    pub fn generous(&self, layout: Layout, draft_len: u32, ranks: u32, load: &Load) -> Settings {
        let context = self.weights.model.context;
        let (max_len, prompt) = match &load.workload {
            Workload::Fixed { isl, .. } => (Load::with_slack(load.workload.longest()).min(context), *isl),
            Workload::Agentic(_) => (context, 0),
        };
        let max_seqs = load.most_on_a_rank(ranks).clamp(1, 4096 / (draft_len + 1));
        let usual_budget = if layout.dp > 1 || self.gpu.memory_gib < 160.0 { 8192 } else { 16384 };
        Settings {
            draft: self.drafter().cloned().zip(Some(draft_len).filter(|len| *len > 0)),
            prefix_caching: matches!(load.workload, Workload::Agentic(_)),
            max_seqs: Some(max_seqs),
            token_budget: Some(prompt.clamp(usual_budget, 16384)),
            max_len: Some(max_len),
            ..Settings::new(layout)
        }
    }

    pub fn launch(&self, role: Role, settings: &Settings) -> Launch {
        engine::write(self.engine, settings, self.context(role))
    }

    /// Settings are spelled for the engine and read back, so a plan sees just what `check` would.
    pub fn pool(&self, role: Role, count: u32, settings: &Settings) -> Pool {
        Pool { role, count, gpus: Some(settings.layout.gpus()), launch: self.launch(role, settings) }
    }

    pub fn worker(&self, pool: &Pool) -> Result<Worker> {
        let mut worker = read(pool, self.context(pool.role))?;
        if let Some(draft) = &mut worker.draft {
            match &self.acceptance {
                Some(own) => draft.pinned = own.get(&draft.len).copied(),
                None => draft.golden = self.golden(draft),
            }
        }
        Ok(worker)
    }

    /// Where a launch cannot say how it samples, its pinned length tells which sampler's curve was meant.
    pub fn golden(&self, draft: &Draft) -> Option<Arc<Curve>> {
        let curve = |identity: &DraftIdentity| self.curves.closest(self.catalog, identity);
        let found = match draft.pinned {
            Some(pinned) if !self.engine.states_sampler() => {
                let distance = |curve: &Curve| {
                    curve.thinking_on.get(&draft.len).map_or(f64::MAX, |golden| (golden - pinned).abs())
                };
                let sampled = ["greedy", "probabilistic"].into_iter().filter_map(|sampler| {
                    curve(&DraftIdentity { sampler: Some(sampler.into()), ..draft.identity.clone() })
                });
                sampled.min_by(|a, b| distance(a).total_cmp(&distance(b)))
            }
            _ => curve(&draft.identity),
        };
        found.cloned().map(Arc::new)
    }

    pub(super) fn default_graphs(&self, worker: &Worker) -> Result<Graphs> {
        let settings = Settings {
            draft: worker.draft.as_ref().and_then(|draft| Some((draft.drafter.clone()?, draft.len))),
            max_seqs: Some(worker.max_seqs),
            token_budget: Some(worker.token_budget),
            ..Settings::new(worker.layout)
        };
        Ok(engine::read(&self.launch(worker.role, &settings), self.context(worker.role))?.graphs)
    }

    pub fn deploy(&self, pools: &[Pool], load: Option<Load>) -> Result<Deployment> {
        let workers = pools.iter().map(|pool| self.worker(pool)).collect::<Result<_>>()?;
        Ok(self.deployment(workers, load))
    }

    pub fn deployment(&self, workers: Vec<Worker>, load: Option<Load>) -> Deployment {
        let objections = workers.iter().flat_map(|worker| &worker.objections);
        let guesses = objections.filter(|it| it.topic == Topic::Guessed).map(|guess| guess.message.clone());
        Deployment {
            model: Arc::clone(&self.weights.model),
            checkpoint: self.weights.checkpoint.clone(),
            gpu: Arc::clone(&self.gpu),
            host: self.host,
            engine: self.engine.name(),
            built: Some(self.release.built.unwrap_or(Day::LATEST)),
            assumed_flags: false,
            assumptions: self.assumptions().into_iter().chain(guesses).collect(),
            workers,
            idle_gpus: 0,
            load,
        }
    }

    pub fn assumptions(&self) -> Vec<String> {
        self.weights.guess.iter().chain(&self.weights.doubt).chain(&self.release.assumed).cloned().collect()
    }
}

/// All copies of a pool's launch, as its engine reads it.
pub(super) fn read(pool: &Pool, context: Context) -> Result<Worker> {
    let worker = engine::read(&pool.launch, context)?;
    let gpus = u64::from(pool.count) * u64::from(worker.count) * u64::from(worker.layout.gpus());
    if gpus > u64::from(MOST_GPUS) {
        let cause = format!("these workers take {gpus} GPUs; at most {MOST_GPUS} are modelled");
        return Err(Error::at(&worker.at, cause));
    }
    Ok(Worker { count: pool.count * worker.count, ..worker })
}
