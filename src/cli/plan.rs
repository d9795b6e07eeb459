//! `sweepcast plan`.

use std::path::PathBuf;

use super::improve::{self, Existing, Shared};
use super::{Outcome, TableFormat};
use crate::catalog::{Catalog, Cluster};
use crate::cost::Oracle;
use crate::cost::acceptance::RuleOfThumb;
use crate::deployment::{Host, Role, Workload};
use crate::engine::{Clues, Engine, Offload, Version};
use crate::error::{Error, Result};
use crate::plan::{self, Plan, Request};
use crate::recipe::{Options, Pool};
use crate::report::sweep_files::{self, Sweep, SweepPoint};
use crate::report::{self, output, plan_figures};
use crate::tune::memory::SAFE_RISK;
use crate::tune::point::Tuner;
use crate::tune::site::Site;
use crate::units::{Bytes, MIB};

#[derive(clap::Args)]
pub struct Args {
    /// A catalog name, an InferenceX prefix, a Hugging Face id or the path of a config.json
    #[arg(long, required_unless_present = "path", default_value = "", hide_default_value = true)]
    model: String,
    /// The GPU to plan for
    #[arg(long, required_unless_present = "path", default_value = "", hide_default_value = true)]
    gpu: String,
    /// bf16, fp8, fp4 or int4 [default: that of the model's own checkpoint]
    #[arg(long)]
    precision: Option<String>,
    /// `agentic`, or a workload of the catalog [default: agentic, unless --isl is given]
    #[arg(long, conflicts_with = "isl")]
    workload: Option<String>,
    /// Input tokens of a fixed-length run
    #[arg(long, requires = "osl", value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    isl: Option<u32>,
    /// Output tokens of a fixed-length run
    #[arg(long, requires = "isl", value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    osl: Option<u32>,
    /// Keep prefixes that no longer fit on the GPU in host memory
    #[arg(long, value_name = "TOOL", value_parser = ["none", "mooncake"], conflicts_with = "isl")]
    kv_offload: Option<String>,
    /// Host memory of one node, such as 2895GiB [default: that of the GPU's usual cluster]
    #[arg(long, value_name = "SIZE")]
    host_memory: Option<Bytes>,
    /// The engine's version, such as 0.27 [default: the newest known]
    #[arg(long, value_name = "VERSION")]
    engine_version: Option<Version>,
    /// The most points in the sweep
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(2..=64))]
    points: u16,
    /// Compare draft lengths by AL / (1 + m (K - 1) + f) instead of our step model
    #[arg(long, value_name = "m=M,f=F")]
    rule_of_thumb: Option<RuleOfThumb>,
    /// Write the master config and recipes here, in InferenceX's layout
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Draw the plan's figures here, as SVG and PNG
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    existing: Existing,
}

fn workload(args: &Args, site: &Site, catalog: &Catalog) -> Result<Workload> {
    let model = &site.weights.model;
    match (args.isl.zip(args.osl), args.workload.as_deref()) {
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

fn cluster(args: &Args, catalog: &Catalog) -> Result<Cluster> {
    let gpu = catalog.gpu(&args.gpu)?;
    let usual = catalog.cluster_for(&args.gpu);
    let host_mib =
        args.host_memory.map(|memory| (memory / MIB) as u64).or(usual.map(|cluster| cluster.host_mib));
    Ok(Cluster {
        name: usual.map_or(&gpu.name, |cluster| &cluster.name).clone(),
        gpu: gpu.name.clone(),
        gpus_per_node: usual.map_or(gpu.gpus_per_node, |cluster| cluster.gpus_per_node),
        host_mib: host_mib
            .ok_or_else(|| Error::new(format!("no cluster of {} is known; pass --host-memory", gpu.name)))?,
    })
}

fn sweep(plan: &Plan, request: &Request, cluster: Cluster) -> Sweep {
    let site = request.tuner.site;
    let (model, checkpoint) = (&site.weights.model, &site.weights.checkpoint);
    let lengths = request.workload.lengths();
    let point = |point: &plan::PlannedPoint| SweepPoint {
        conc: point.conc,
        lengths,
        offload: request.tuner.offload.map(Offload::name),
        pools: vec![Pool {
            role: Role::Aggregated,
            count: 1,
            gpus: Some(point.tuned.settings.layout.gpus()),
            launch: point.launch.clone(),
        }],
        comment: report::plan::comment(point),
    };
    let workers = plan.points.iter().flat_map(|point| &point.tuned.assessment.system.deployment.workers);
    let curve = workers.filter_map(|worker| worker.draft.as_ref()?.golden.as_deref()).next();
    let scenario = if lengths.is_some() { "" } else { "-agentic" };
    Sweep {
        config: format!(
            "{}-{}-{}-{}{scenario}",
            model.prefix(),
            checkpoint.precision(),
            site.gpu.name,
            site.engine.name()
        ),
        image: site.engine.image(site.release.version, site.gpu.vendor),
        model: checkpoint.id.clone(),
        model_prefix: model.prefix().into(),
        precision: checkpoint.precision().into(),
        cluster,
        curve: curve.cloned(),
        points: plan.points.iter().map(point).collect(),
    }
}

pub fn run(args: &Args, catalog: &Catalog) -> Result<Outcome> {
    if let Some(path) = &args.existing.path {
        let options = Options {
            engine_version: args.engine_version,
            host_memory: args.host_memory,
            ..Options::default()
        };
        let shared = Shared { options, out: args.out.as_deref(), force: args.force, format: args.format };
        return improve::run(&args.existing, path, &shared, catalog);
    }
    let gpu = catalog.gpu(&args.gpu)?;
    let cluster = cluster(args, catalog)?;
    let site = Site {
        weights: catalog.weights(&args.model, args.precision.as_deref(), gpu.vendor)?,
        gpu: gpu.clone(),
        host: Host {
            memory: Some(cluster.host_memory()),
            gpus_per_node: cluster.gpus_per_node,
            share_enforced: true,
        },
        engine: Engine::Vllm,
        release: Engine::Vllm.release(Clues { stated: args.engine_version, ..Clues::default() }),
        curves: &catalog.curves,
    };
    let offload = (args.kv_offload.as_deref() == Some("mooncake")).then_some(Offload::Mooncake);
    let request = Request {
        tuner: Tuner { oracle: Oracle::new(catalog), site: &site, offload, risk: SAFE_RISK },
        workload: workload(args, &site, catalog)?,
        points: args.points.into(),
        rule_of_thumb: args.rule_of_thumb,
    };
    let plan = plan::plan(&request);
    let feasible = !plan.points.is_empty();
    if let Some(dir) = args.out.as_ref().filter(|_| feasible) {
        output::write_all(dir, &sweep_files::files(&sweep(&plan, &request, cluster))?, args.force)?;
    }
    if let Some(dir) = args.plots.as_ref().filter(|_| feasible) {
        let figures = plan_figures::figures(&plan, &report::plan::subject(&request));
        let files: Result<Vec<_>> = figures.iter().map(|figure| figure.files()).collect();
        output::write_all(dir, &files?.concat(), args.force)?;
    }
    let text = match args.format {
        TableFormat::Text => report::plan::text(&plan, &request),
        TableFormat::Json => report::plan::json(&plan, &request),
        TableFormat::Csv => report::plan::flat_table(&plan, &request).csv()?,
    };
    Ok(Outcome { text, failed: !feasible })
}
