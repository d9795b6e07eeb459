//! `plan --into` with no entry to start from: plans on the checkout's terms, and adds the sweep to it.

use std::path::Path;
use std::sync::Arc;

use super::options::parsed;
use super::plan_files::sweep;
use super::{PlanFiles, PlanOptions, Sweepcast};
use crate::catalog::hugging_face::is_id;
use crate::catalog::{Catalog, Cluster, Curve, Drafter, Gpu, Model};
use crate::document::Plans;
use crate::engine::{Engine, Named};
use crate::error::{Error, Result};
use crate::plan::Request;
use crate::recipe::Options;
use crate::recipe::write::{Addition, Sweep};

/// The lengths that InferenceX's pull requests run.
const SWEPT_LENGTHS: [(u32, u32); 2] = [(1024, 1024), (8192, 1024)];

impl Sweepcast {
    pub(super) fn plan_into(
        &self,
        options: &PlanOptions,
        files: &PlanFiles,
        checkout: &Path,
    ) -> Result<Plans> {
        options.validate()?;
        let [label] = options.gpu.as_slice() else {
            return Err(Error::new("`--into` adds the sweep of one GPU; name one in `--gpu`"));
        };
        if options.isl.is_none() && options.acceptance.as_deref().is_some_and(|source| source != "golden") {
            return Err(Error::new(
                "InferenceX runs sessions at its golden acceptance, so `--into` takes no other",
            ));
        }
        let (mut addition, catalog) = (Addition::open(checkout)?, &*self.catalog_with(Some(&options.model))?);
        let cluster = cluster(&addition, label, catalog)?;
        let gpu = catalog.gpu(cluster.as_ref().map_or(label, |cluster| &cluster.gpu))?;
        let weights = catalog.weights(&options.model, options.precision.as_deref(), gpu.vendor)?;
        let is_named = is_id(&options.model) && !Path::new(&options.model).exists();
        let model = if is_named { options.model.clone() } else { addition.model_id(&weights)? };
        let engine: Engine = parsed("engine", options.engine.as_ref())?.unwrap_or_default();
        let engine_version = parsed("engine-version", options.engine_version.as_ref())?;
        let (image, origin) = match &files.image {
            Some(image) => (image.clone(), None),
            None => image(&addition, engine, engine_version, weights.model.prefix(), gpu, catalog)
                .map(|it| (it.0, Some(it.1)))?,
        };

        let mut planner = self.clone();
        planner.catalog.curves = addition.curves(engine, catalog);
        let own = planner.catalog.models.iter_mut().find(|model| model.name == weights.model.name);
        if let Some(own) = own
            && options.isl.is_none()
        {
            // A plan uses the first draft that its engine loads.
            let lacks_curve =
                |drafter: &Drafter| !has_curve(&planner.catalog.curves, &weights.model, drafter);
            Arc::make_mut(own).drafts.sort_by_key(lacks_curve);
        }
        planner.catalog.clusters = cluster.iter().cloned().collect();
        let options = PlanOptions {
            gpu: vec![cluster.map_or_else(|| gpu.name.clone(), |cluster| cluster.name)],
            image: Some(image.clone()),
            image_date: addition.date_of(&image, catalog)?,
            ..options.clone()
        };
        planner.search(&options, |searched| {
            let document = Plans { results: searched.results.clone(), ..Plans::new(&searched.plans) };
            let Some(((plan, request), cluster)) =
                searched.each().find(|((plan, _), _)| !plan.points.is_empty())
            else {
                return Ok(document);
            };
            let described: Vec<_> = document.points.iter().collect();
            let sweep = Sweep { image, model, ..sweep(plan, request, cluster, &described) };
            let to_choose = sweep.add_to(&mut addition)?;
            addition.remarks.extend(origin);
            addition.remarks.extend(remark(request, &sweep));
            let as_planned = Options { engine_version, ..Options::default() };
            let figures = files.batch(searched, &document)?;
            let mut submission = self.submit(&addition, figures, catalog, &as_planned, files.dry_run)?;
            submission.to_choose.splice(..0, to_choose);
            Ok(document.submitting(submission))
        })
    }
}

fn has_curve(curves: &[Curve], model: &Model, drafter: &Drafter) -> bool {
    let is_for_model = |curve: &Curve| curve.models.iter().any(|name| model.names().contains(&name.as_str()));
    curves.iter().any(|curve| curve.method == drafter.method && is_for_model(curve))
}

/// What the checkout's rules mean for this workload.
fn remark(request: &Request, sweep: &Sweep) -> Option<String> {
    if let Some(lengths) = request.workload.lengths() {
        let remark = "InferenceX's pull requests run only the lengths 1024/1024 and 8192/1024";
        return (!SWEPT_LENGTHS.contains(&lengths)).then(|| remark.into());
    }
    let site = request.tuner.site;
    let can_draft = site.drafter().is_some_and(|it| has_curve(&site.catalog.curves, &site.weights.model, it));
    let (prefix, engine) = (&sweep.model_prefix, site.engine.title());
    (!can_draft).then(|| {
        format!("no point drafts, since no single golden curve of the checkout fits a draft of {prefix} on {engine}")
    })
}

/// The checkout's cluster of that name, or its most used one of that GPU. The catalog's, if it lists none.
fn cluster(checkout: &Addition, label: &str, catalog: &Catalog) -> Result<Option<Cluster>> {
    let clusters = checkout.clusters(catalog)?;
    if clusters.is_empty() {
        return Ok(catalog.cluster_for(label).cloned());
    }
    let label = label.trim_start_matches("cluster:");
    // A cluster that is gone must not pass for another of its GPU.
    let is_cluster = catalog.clusters.iter().any(|known| known.name == label);
    let gpu = catalog.gpu(label).ok().map(|gpu| &gpu.name);
    let named = clusters.iter().find(|cluster| cluster.name == label);
    let found = named.or_else(|| clusters.iter().find(|cluster| !is_cluster && Some(&cluster.gpu) == gpu));
    found.cloned().map(Some).ok_or_else(|| {
        let names: Vec<_> = clusters.iter().map(|cluster| cluster.name.as_str()).collect();
        Error::new(format!("the checkout has no cluster for `{label}`; it has {}", names.join(", ")))
    })
}

/// An image that is known to exist, and a remark on where it is from.
fn image(
    checkout: &Addition,
    engine: Engine,
    version: Option<Named>,
    prefix: &str,
    gpu: &Gpu,
    catalog: &Catalog,
) -> Result<(String, String)> {
    if let Some((image, key)) = checkout.image(engine, version, prefix, gpu, catalog)? {
        return Ok((image, format!("the image is that of {key}; `--image` sets another")));
    }
    let title = engine.title();
    let image = engine.known_image(version, gpu).ok_or_else(|| {
        let version = version.map(|it| format!(" {}", it.version)).unwrap_or_default();
        Error::new(format!("no image of {title}{version} for {} is known to exist; pass `--image`", gpu.name))
    })?;
    Ok((
        image,
        format!(
            "no entry has an image of {title} that suits, so this is its maker's; `--image` sets another"
        ),
    ))
}
