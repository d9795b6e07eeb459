//! The merged entry that a plan starts from, and what the options change of it.

use std::path::Path;

use super::options::parsed;
use super::{PlanFiles, PlanOptions};
use crate::catalog::{Catalog, Gpu};
use crate::engine::{self, Engine};
use crate::error::{Error, Result};
use crate::plan::like::moved::image_for;
use crate::plan::like::sibling::{self, Wanted, engine_of, gpu_of, model_of};
use crate::recipe::write::Addition;
use crate::recipe::write::like::{Setting, can_copy};
use crate::recipe::{Point, Target};

pub(super) struct Start<'a> {
    pub key: &'a str,
    /// Those of its points that the options allow. Never empty.
    pub points: Vec<&'a Point>,
    pub setting: Setting,
    /// The GPUs of each worker that decodes, where no merged point has the width that is asked for.
    pub gpus: Option<u32>,
    pub to_choose: Vec<String>,
}

/// Whether a point has the workload, the offload and the size that are asked for.
fn serves(options: &PlanOptions, point: &Point) -> bool {
    let Some(row) = &point.declared.row else { return false };
    let offloads = |tool: &str| match row.offload_backend.as_deref() {
        // Rows name an engine's own tier in several ways.
        Some(own) if tool == "cpu" => !["mooncake", "hicache", "lmcache"].contains(&own),
        own => own.unwrap_or("none") == tool,
    };
    let is_free = options.like.is_some() && options.isl.is_none() && options.workload.is_none();
    let gpus: u32 = point.started().map(|pool| pool.count * pool.gpus.unwrap_or(1)).sum();
    (is_free || options.isl.is_some() == point.id.isl.is_some())
        && options.kv_offload.as_deref().is_none_or(offloads)
        && options.max_gpus.map_or(options.like.is_some() || !row.multinode, |most| gpus <= most)
}

/// Whether the workers that decode have the layout that is pinned.
pub(super) fn selects(options: &PlanOptions, point: &Point) -> bool {
    let Some(Ok(own)) = point.started().last().map(|pool| engine::outline(&pool.launch)) else { return true };
    let (tp, dp) = if own.dp_attention { (1, own.tp) } else { (own.tp, 1) };
    let pins = [
        (options.tp, tp),
        (options.dp, dp),
        (options.pp, own.pp),
        (options.ep, own.ep),
        (options.dcp, own.dcp),
    ];
    pins.iter().all(|(pin, size)| pin.is_none_or(|pin| pin == *size))
}

impl<'a> Start<'a> {
    pub fn closest(all: &'a [Point], options: &PlanOptions, catalog: &Catalog) -> Option<&'a str> {
        let [label] = options.gpu.as_slice() else { return None };
        let wanted = Wanted {
            model: &catalog.model(&options.model).ok()?.name,
            engine: parsed::<Engine>("engine", options.engine.as_ref()).ok()?.unwrap_or_default(),
            gpu: catalog.gpu(label).ok()?,
            precision: options.precision.as_deref(),
            separate_pools: options.max_gpus.is_some(),
        };
        let suitable: Vec<&Point> =
            all.iter().filter(|point| serves(options, point) && can_copy(point)).collect();
        sibling::closest(&suitable, &wanted, catalog)
    }

    pub fn new(
        key: &'a str,
        all: &'a [Point],
        options: &PlanOptions,
        files: &PlanFiles,
        checkout: &Target,
        catalog: &Catalog,
    ) -> Result<Self> {
        refuse_searches(options)?;
        let mut points: Vec<&Point> = all.iter().filter(|it| it.id.config.as_deref() == Some(key)).collect();
        let keys = all.iter().filter_map(|point| point.id.config.as_deref());
        let any = *points.first().ok_or_else(|| Error::unknown("config", key, keys))?;
        points.retain(|point| can_copy(point));
        let Some(first) = points.first().copied() else {
            let unread = any.deploy(catalog, &Default::default()).err().map(|error| error.cause);
            let why = unread.unwrap_or_else(|| "its rows name no recipes in an `srt-recipe-dir`".into());
            return Err(Error::at(&any.at, format!("`{key}` cannot be copied: {why}")));
        };
        if let Some((asked, own)) = parsed::<Engine>("engine", options.engine.as_ref())?.zip(engine_of(first))
            && asked != own
        {
            return Err(Error::new(format!(
                "`{key}` runs {}, whose flags {} does not take",
                own.title(),
                asked.title()
            )));
        }
        points.retain(|point| serves(options, point));
        let mut start = Self { key, points, setting: Setting::default(), gpus: None, to_choose: Vec::new() };
        start.set_lengths(options);
        start.set_layout(options);
        if start.points.is_empty() {
            return Err(Error::new(format!(
                "no point of `{key}` has that workload, offload, layout and size"
            )));
        }
        let gpu = start.set_cluster(all, options, files, checkout, catalog)?;
        start.set_model(all, options, gpu, catalog)?;
        if let Some(image) = files.image.as_ref().filter(|image| first.image.as_ref() != Some(*image)) {
            start.setting.fields.push(("image", image.clone()));
        }
        Ok(start)
    }

    fn set_lengths(&mut self, options: &PlanOptions) {
        let Some(asked) = options.isl.zip(options.osl) else { return };
        let lengths = self.points.iter().filter_map(|point| point.id.isl.zip(point.id.osl));
        let Some(nearest) = lengths.min_by_key(|own| own.0.abs_diff(asked.0) + own.1.abs_diff(asked.1))
        else {
            return;
        };
        self.points.retain(|point| point.id.isl.zip(point.id.osl) == Some(nearest));
        if nearest != asked {
            let name = |(isl, osl): (u32, u32)| format!("{}k{}k", isl / 1024, osl / 1024);
            self.setting.lengths = Some(asked);
            self.setting.renames.push((name(nearest), name(asked)));
        }
    }

    /// A width that no point has is given to the points that split the model in that way.
    fn set_layout(&mut self, options: &PlanOptions) {
        if self.points.iter().any(|point| selects(options, point)) {
            self.points.retain(|point| selects(options, point));
            return;
        }
        let any_width = PlanOptions { tp: None, dp: None, ..options.clone() };
        let spreads = options.dp.is_some_and(|dp| dp > 1);
        let splits_so = |point: &Point| {
            point.declared.row.iter().filter_map(|row| row.shapes.last()).all(|it| it.dp_attention == spreads)
        };
        self.gpus = if spreads { options.dp } else { options.tp };
        self.points.retain(|point| selects(&any_width, point) && splits_so(point));
    }

    fn set_cluster<'c>(
        &mut self,
        all: &[Point],
        options: &PlanOptions,
        files: &PlanFiles,
        checkout: &Target,
        catalog: &'c Catalog,
    ) -> Result<&'c Gpu> {
        let first = self.points[0];
        let old =
            gpu_of(first, catalog).ok_or_else(|| Error::at(&first.at, "the entry's GPU is not known"))?;
        let own = |label: &&String| {
            **label == old.name || first.cluster.as_ref().is_some_and(|it| it.name == **label)
        };
        let Some(label) = options.gpu.first().filter(|label| !own(label)) else { return Ok(old) };
        let gpu = catalog.gpu(label)?;
        // A GPU's name stands for the cluster that the checkout's own entries use.
        let used = all.iter().filter_map(|point| point.cluster.as_ref()).rfind(|it| it.gpu == *label);
        let (cluster, runner) = checkout.cluster(used.map_or(label, |cluster| &cluster.name), catalog)?;
        if files.image.is_none()
            && let Some(image) = image_for(first, gpu, all, catalog)?
        {
            self.to_choose
                .push(format!("Confirm the image, `{image}`: it is another entry's, for this GPU."));
            self.setting.fields.push(("image", image));
        }
        if gpu.vendor != old.vendor {
            let master = Addition::open(&checkout.path)?.master_of(gpu.vendor);
            let neighbour = all.iter().rfind(|point| point.at.file.path == master && can_copy(point));
            self.setting.master = Some((master, neighbour.unwrap_or(first).host_share_enforced));
        }
        if gpu.architecture != old.architecture {
            let (old, new) = (&old.architecture, &gpu.architecture);
            self.to_choose
                .push(format!("Review the kernel choices: the recipe was tuned for {old}, not {new}."));
        }
        self.setting.fields.push(("runner", runner.unwrap_or_else(|| format!("cluster:{}", cluster.name))));
        self.setting.renames.push((old.name.clone(), gpu.name.clone()));
        self.setting.cluster = Some(cluster);
        Ok(gpu)
    }

    /// The id is the one that was typed, else one that a merged entry serves, else the catalog's.
    fn set_model(
        &mut self,
        all: &[Point],
        options: &PlanOptions,
        gpu: &Gpu,
        catalog: &Catalog,
    ) -> Result<()> {
        let first = self.points[0];
        let own = model_of(first, catalog).unwrap_or_default();
        let name = if options.model.is_empty() { own } else { catalog.model(&options.model)?.name.as_str() };
        let is_id = options.model.contains('/') && !Path::new(&options.model).exists();
        let typed = Some(&options.model).filter(|id| is_id && first.model.as_ref() != Some(*id));
        let is_same = name == own && typed.is_none();
        let precision =
            options.precision.as_deref().or(if is_same { first.precision.as_deref() } else { None });
        if is_same && precision == first.precision.as_deref() && self.setting.master.is_none() {
            return Ok(());
        }
        let weights = catalog.weights(typed.map_or(name, String::as_str), precision, gpu.vendor)?;
        let precision = weights.checkpoint.precision();
        let served = all.iter().rfind(|point| {
            model_of(point, catalog) == Some(name)
                && point.precision.as_deref() == Some(precision)
                && gpu_of(point, catalog).is_some_and(|own| own.vendor == gpu.vendor)
        });
        let known = typed.cloned().or(served.and_then(|point| point.model.clone()));
        let id = known.unwrap_or_else(|| weights.checkpoint.id.clone());
        if !id.contains('/') {
            return Err(Error::new(format!("no {precision} checkpoint of {name} is known by its id")));
        }
        let of_model = all.iter().rfind(|point| model_of(point, catalog) == Some(name));
        let prefix = of_model.and_then(|it| it.model_prefix.clone()).unwrap_or(weights.model.prefix().into());
        let fields = [
            ("model", &first.model, id),
            ("model-prefix", &first.model_prefix, prefix),
            ("precision", &first.precision, precision.into()),
        ];
        for (field, old, new) in fields.into_iter().filter(|(_, old, new)| old.as_ref() != Some(new)) {
            self.setting.renames.extend(old.clone().map(|old| (old, new.clone())));
            self.setting.fields.push((field, new));
        }
        if self.setting.fields.iter().any(|(field, _)| *field == "model") {
            self.to_choose.push("Review the parsers and the draft: they were for another checkpoint.".into());
        }
        Ok(())
    }

    /// Whether the entry reads differently before any load is planned.
    pub fn moves(&self) -> bool {
        !self.setting.fields.is_empty() || self.setting.lengths.is_some() || self.gpus.is_some()
    }

    /// Whether its memory settings have been run with this model, GPU and width.
    pub fn is_proven(&self) -> bool {
        self.gpus.is_none() && self.setting.fields.iter().all(|(field, _)| *field == "image")
    }
}

/// Options that only a search from nothing can honour.
fn refuse_searches(options: &PlanOptions) -> Result<()> {
    let given = [
        ("a list of GPUs", options.gpu.len() > 1),
        ("`--probe-cliff`", options.probe_cliff),
        ("`--acceptance`", options.acceptance.is_some()),
        ("`--policy`", options.policy.is_some()),
        ("`--rule-of-thumb`", options.rule_of_thumb.is_some()),
        ("`--risk`", options.risk.is_some()),
        (
            "a `--workload` other than `agentic`",
            options.workload.as_ref().is_some_and(|name| name != "agentic"),
        ),
    ];
    match given.iter().find(|(_, is_given)| *is_given) {
        Some((what, _)) => Err(Error::new(format!("a plan like an entry does not take {what}"))),
        None => Ok(()),
    }
}
