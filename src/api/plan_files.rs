//! What `plan` writes: recipes in the terms of a master config, and figures.

use std::path::PathBuf;

use super::plan::Searched;
use crate::catalog::Cluster;
use crate::document::{self, Plans};
use crate::engine::Offload;
use crate::error::{Error, Result};
use crate::plan::profile::Profile;
use crate::plan::{Plan, PlannedPoint, Request};
use crate::recipe::write::{self, Sweep, SweepPoint};
use crate::report::plot::Figure;
use crate::report::{self, figures};
use crate::source::output;

type Files = Vec<(String, Vec<u8>)>;

/// Where a plan is written. With several GPUs, each one's files go in a folder of its name.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct PlanFiles {
    /// Write the master config and recipes here, in InferenceX's layout
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub out: Option<PathBuf>,
    /// Add a new entry, its recipe and a changelog entry to this InferenceX checkout
    #[cfg_attr(feature = "cli", arg(long, value_name = "CHECKOUT", conflicts_with = "out"))]
    pub into: Option<PathBuf>,
    /// Print what --into would add, and write nothing
    #[cfg_attr(feature = "cli", arg(long, requires = "into"))]
    pub dry_run: bool,
    /// The container image of the new entry
    #[cfg_attr(feature = "cli", arg(long, value_name = "TAG"))]
    pub image: Option<String>,
    /// Draw the plan's figures here, as SVG and PNG
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub plots: Option<PathBuf>,
    /// Replace files that exist
    #[cfg_attr(feature = "cli", arg(long))]
    pub force: bool,
}

impl PlanFiles {
    pub(super) fn validate(&self) -> Result<()> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/:@#+".contains(c);
        if let Some(image) =
            self.image.as_ref().filter(|image| image.is_empty() || !image.chars().all(is_plain))
        {
            return Err(Error::new(format!("`{image}` is not an image, which is written OWNER/NAME:TAG")));
        }
        if self.into.is_some() && self.out.is_some() {
            return Err(Error::new("give `--into` or `--out`, not both"));
        }
        if self.dry_run && self.into.is_none() {
            return Err(Error::new("`--dry-run` needs `--into`"));
        }
        Ok(())
    }

    pub(super) fn batch(&self, searched: &Searched, document: &Plans) -> Result<output::Batch> {
        let (mut written, mut drawn) = (Vec::new(), Vec::new());
        for (((plan, request), cluster), (described, points)) in searched.each().zip(document.each()) {
            if points.is_empty() {
                continue;
            }
            let folder =
                if document.only.is_none() { output::file_name(&cluster.gpu) + "/" } else { String::new() };
            let place = |(path, bytes): (String, Vec<u8>)| (format!("{folder}{path}"), bytes);
            if let Some(dir) = &self.out {
                let mut sweep = sweep(plan, request, cluster, &points);
                sweep.image = self.image.clone().unwrap_or(sweep.image);
                let files = write::files(&sweep)?;
                write::check_own(&if folder.is_empty() { dir.clone() } else { dir.join(&folder) }, &files)?;
                written.extend(files.into_iter().map(place));
            }
            if self.plots.is_some() {
                let topics =
                    figures::topics(&Profile::of_plan(plan, request), Default::default(), &described.subject);
                drawn.extend(
                    Figure::files_of(topics.iter().flat_map(|topic| &topic.figures))?.into_iter().map(place),
                );
            }
        }
        let mut batch = output::Batch::default();
        for (dir, files) in [(&self.out, &written), (&self.plots, &drawn)] {
            dir.iter().try_for_each(|dir| batch.add(dir, files, self.force))?;
        }
        Ok(batch)
    }
}

/// The files of a checkout that holds just this plan. `described` are its points, for their comments.
pub(super) fn recipes(
    plan: &Plan,
    request: &Request,
    cluster: &Cluster,
    described: &[&document::PlannedPoint],
) -> Result<Files> {
    write::files(&sweep(plan, request, cluster, described))
}

pub(super) fn sweep(
    plan: &Plan,
    request: &Request,
    cluster: &Cluster,
    described: &[&document::PlannedPoint],
) -> Sweep {
    let site = request.tuner.site;
    let (model, checkpoint) = (&site.weights.model, &site.weights.checkpoint);
    let lengths = request.workload.lengths();
    let point = |(point, described): (&PlannedPoint, &&document::PlannedPoint)| SweepPoint {
        conc: point.conc,
        lengths,
        offload: request.tuner.offload.map(Offload::name),
        dram_utilization: point.host_tier.as_ref().and_then(|tier| tier.dram_utilization),
        pools: point.pools.clone(),
        comment: report::plan::comment(described),
    };
    let workers = plan.points.iter().flat_map(|point| &point.tuned.assessment.system.deployment.workers);
    let curve = workers.filter_map(|worker| worker.draft.as_ref()?.golden.as_deref()).next();
    Sweep {
        vendor: site.gpu.vendor,
        image: site.engine.image(&site.release, &site.gpu),
        model: checkpoint.id.clone(),
        model_prefix: model.prefix().into(),
        precision: checkpoint.precision().into(),
        cluster: cluster.clone(),
        curve: curve.cloned(),
        draft_model: site.drafter().and_then(|drafter| drafter.id.clone()),
        points: plan.points.iter().zip(described).map(point).collect(),
    }
}
