//! `plan`: from the options to a search on each GPU.

use super::options::parsed;
use super::{PlanFiles, PlanOptions, Sweepcast};
use crate::advise::fraction::SAFE_RISK;
use crate::catalog::{Catalog, Cluster};
use crate::deployment::{Deployment, Host, Workload};
use crate::document::{Plans, ResultsUsed};
use crate::engine::{Clues, Engine, Offload};
use crate::error::{Error, Result};
use crate::plan::policy::{self, Policy};
use crate::plan::tuner::Tuner;
use crate::plan::{self, Plan, Request};
use crate::study::{Site, own_acceptance};
use crate::units::{Bytes, MIB};

/// A plan and a cluster for each GPU.
pub(super) struct Searched<'a> {
    pub plans: Vec<(Plan, Request<'a>)>,
    pub catalog: &'a Catalog,
    pub results: Option<ResultsUsed>,
    clusters: Vec<Cluster>,
}

impl<'a> Searched<'a> {
    pub fn each(&self) -> impl Iterator<Item = (&(Plan, Request<'a>), &Cluster)> {
        self.plans.iter().zip(&self.clusters)
    }
}

impl Sweepcast {
    /// What `plan` prints for a new sweep. Where nothing fits it has no points, and says why.
    pub fn plan(&self, options: &PlanOptions) -> Result<Plans> {
        self.write_plan(options, &PlanFiles::default())
    }

    /// The same, and writes its recipes and figures.
    pub fn write_plan(&self, options: &PlanOptions, files: &PlanFiles) -> Result<Plans> {
        files.validate()?;
        if let Some(checkout) = &files.into {
            let no_sibling = match self.plan_like(options, files, checkout)? {
                Ok(document) => return Ok(document),
                Err(why) => why,
            };
            let mut document = self.plan_into(options, files, checkout)?;
            if let Some(submission) = &mut document.submission {
                submission.remarks.extend(no_sibling);
            }
            return Ok(document);
        }
        self.search(&PlanOptions { image: files.image.clone(), ..options.clone() }, |searched| {
            let document = Plans { results: searched.results.clone(), ..Plans::new(&searched.plans) };
            files.batch(searched, &document)?.write()?;
            Ok(document)
        })
    }

    /// Hands the plans to `then`, as they borrow from what is built here.
    pub(super) fn search<T>(
        &self,
        options: &PlanOptions,
        then: impl FnOnce(&Searched) -> Result<T>,
    ) -> Result<T> {
        options.validate()?;
        if options.like.is_some() {
            return Err(Error::new("`--like` is for `plan --into`"));
        }
        let catalog = &*self.catalog_with(Some(&options.model))?;
        let clusters =
            options.gpu.iter().map(|gpu| cluster(options, gpu, catalog)).collect::<Result<Vec<_>>>()?;
        let wanted = |it: &Deployment| {
            let mut sites = clusters.iter().filter_map(|cluster| site(options, cluster, catalog).ok());
            sites.any(|site| {
                (
                    &site.weights.model.name,
                    &site.gpu.name,
                    site.engine.name(),
                    site.weights.checkpoint.precision(),
                ) == (&it.model.name, &it.gpu.name, it.engine, it.checkpoint.precision())
            })
        };
        let (learnt, results) = self.learn_flagless(catalog, &wanted)?.unzip();
        let catalog = learnt.as_ref().unwrap_or(catalog);
        let sites =
            clusters.iter().map(|cluster| site(options, cluster, catalog)).collect::<Result<Vec<_>>>()?;
        let policy = Policy::named(options.policy.as_deref().unwrap_or("inferencex"))?;
        let mut plans = Vec::new();
        for (i, site) in sites.iter().enumerate() {
            if sites[..i].iter().any(|earlier| earlier.gpu.name == site.gpu.name) {
                return Err(Error::new(format!("--gpu names {} twice", site.gpu.name)));
            }
            let price = options.price.get(i).or(options.price.first()).copied();
            let under = |policy| request(options, site, price, policy);
            let request = under(policy)?;
            let mut plan = plan::plan(&request);
            if options.policy.is_some() && policy != Policy::default() {
                plan.policy_cost =
                    Some(policy::Cost::between(&plan, &plan::plan(&under(Policy::default())?)));
            }
            plans.push((plan, request));
        }
        then(&Searched { plans, catalog, results, clusters })
    }
}

fn offload(options: &PlanOptions, engine: Engine) -> Result<Option<Offload>> {
    let Some(name) = options.kv_offload.as_deref().filter(|name| *name != "none") else { return Ok(None) };
    let tools = engine.offloads().iter().copied();
    tools.clone().find(|tool| tool.name() == name).map(Some).ok_or_else(|| {
        let known: Vec<_> = tools.map(Offload::name).chain(["none"]).collect();
        Error::new(format!("for {}, --kv-offload takes {}, not {name}", engine.title(), known.join(" or ")))
    })
}

fn workload(options: &PlanOptions, site: &Site) -> Result<Workload> {
    let (model, catalog) = (&site.weights.model, site.catalog);
    match (options.isl.zip(options.osl), options.workload.as_deref()) {
        (Some((isl, osl)), _) if isl + osl > model.context => Err(Error::new(format!(
            "{isl} + {osl} tokens is more than the {} that {} takes",
            model.context, model.name
        ))),
        (Some((isl, osl)), _) => Ok(Workload::Fixed { isl, osl }),
        (None, None | Some("agentic")) => {
            Ok(Workload::Agentic(catalog.workload(&model.agentic_workload)?.clone()))
        }
        (None, Some(name)) => Ok(Workload::Agentic(catalog.workload(name)?.clone())),
    }
}

fn cluster(options: &PlanOptions, label: &str, catalog: &Catalog) -> Result<Cluster> {
    let usual = catalog.cluster_for(label);
    let gpu = catalog.gpu(usual.map_or(label, |cluster| &cluster.gpu))?;
    let host_mib = parsed::<Bytes>("host-memory", options.host_memory.as_ref())?
        .map(|memory| (memory / MIB) as u64)
        .or(usual.map(|cluster| cluster.host_mib));
    if host_mib.is_none() && options.kv_offload.as_deref().is_some_and(|tool| tool != "none") {
        return Err(Error::new(format!("no cluster of {} is known; pass --host-memory", gpu.name)));
    }
    Ok(Cluster {
        name: usual.map_or(&gpu.name, |cluster| &cluster.name).clone(),
        gpu: gpu.name.clone(),
        gpus_per_node: usual.map_or(gpu.gpus_per_node, |cluster| cluster.gpus_per_node),
        // Zero where it is neither known nor needed.
        host_mib: host_mib.unwrap_or(0),
    })
}

fn site<'a>(options: &PlanOptions, cluster: &Cluster, catalog: &'a Catalog) -> Result<Site<'a>> {
    let gpu = catalog.gpu(&cluster.gpu)?;
    let engine: Engine = parsed("engine", options.engine.as_ref())?.unwrap_or_default();
    let stated = parsed("engine-version", options.engine_version.as_ref())?;
    let weights = catalog.weights(&options.model, options.precision.as_deref(), gpu.vendor)?;
    let host = Host {
        memory: (cluster.host_mib > 0).then(|| cluster.host_memory()),
        gpus_per_node: cluster.gpus_per_node,
        share_enforced: true,
    };
    let release = engine.release(Clues { stated, image: options.image.as_deref(), date: options.image_date });
    let site = Site::new(catalog, weights, gpu, host, engine, release);
    Ok(Site { acceptance: own_acceptance::curve(options.acceptance.as_deref().unwrap_or("golden"))?, ..site })
}

fn request<'a>(
    options: &PlanOptions,
    site: &'a Site,
    price: Option<f64>,
    policy: Policy,
) -> Result<Request<'a>> {
    let tuner = Tuner::new(site, offload(options, site.engine)?, options.risk.unwrap_or(SAFE_RISK));
    Ok(Request {
        tuner: Tuner {
            pins: options.pins(),
            most_offload: policy.offload_per_gpu(site.host.gpus_per_node),
            ..tuner
        },
        workload: workload(options, site)?,
        points: options.most_points(),
        gpu_hours: options.gpu_hours,
        probe_cliff: options.probe_cliff,
        policy,
        rule_of_thumb: parsed("rule-of-thumb", options.rule_of_thumb.as_ref())?,
        space: options.space(site.host.gpus_per_node),
        limits: options.limits(),
        price,
    })
}
