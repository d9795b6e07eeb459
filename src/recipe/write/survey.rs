//! What a checkout offers a new sweep: its entries, clusters, golden curves and images.

use std::cmp::Reverse;

use super::Addition;
use crate::catalog::{Catalog, Cluster, Curve, Gpu, Vendor, Weights};
use crate::engine::{Clues, Engine, Named, image_date, names_version};
use crate::error::{Error, Result};
use crate::recipe::checkout::{CONFIG_FOLDERS, Checkout};
use crate::recipe::{self, Target};
use crate::source::yaml::Node;

pub struct MasterEntry {
    pub key: String,
    pub node: Node,
}

impl MasterEntry {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.node.get(key)?.as_str()
    }
}

impl Addition {
    /// Those of every master config, as they were found.
    pub fn entries(&self) -> Result<Vec<MasterEntry>> {
        let mut entries = Vec::new();
        for path in self.masters() {
            let document = self.tree.mapping(&path)?;
            let own = document.root.map(&path)?.iter();
            entries
                .extend(own.map(|(key, entry)| MasterEntry { key: key.clone(), node: entry.node.clone() }));
        }
        Ok(entries)
    }

    /// The clusters of `runners.yaml`, the most used first. Empty where the checkout has no such list.
    pub fn clusters(&self, catalog: &Catalog) -> Result<Vec<Cluster>> {
        let paths = CONFIG_FOLDERS.map(|folder| self.at_home(&format!("{folder}/runners.yaml")));
        let Some(path) = paths.iter().find(|path| self.tree.exists(path)) else { return Ok(Vec::new()) };
        let (runners, checkout) = (self.tree.mapping(path)?, Checkout::open(&self.tree, None, catalog));
        let records = runners.root.get("clusters").or(runners.root.get("hardware")).and_then(Node::as_map);
        let mut clusters = Vec::new();
        for name in records.into_iter().flat_map(|records| records.keys()) {
            clusters.extend(checkout.clusters.find(name)?);
        }
        let entries = self.entries()?;
        clusters.sort_by_cached_key(|cluster: &Cluster| {
            let label = format!("cluster:{}", cluster.name);
            let uses = entries.iter().filter(|entry| entry.text("runner") == Some(label.as_str())).count();
            let listed = catalog.clusters.iter().position(|known| known.name == cluster.name);
            (Reverse(uses), listed.unwrap_or(usize::MAX))
        });
        Ok(clusters)
    }

    /// Those that an engine's recipe can select. Two for the same drafts stop the launcher, so neither is given.
    pub fn curves(&self, engine: Engine, catalog: &Catalog) -> Vec<Curve> {
        let curves = Checkout::open(&self.tree, None, catalog).golden.curves;
        let ties = |a: &Curve, b: &Curve| {
            a.name != b.name
                && a.models.iter().any(|model| b.models.contains(model))
                && (a.method, &a.draft, &a.sampler, &a.verifier, &a.kv_dtype)
                    == (b.method, &b.draft, &b.sampler, &b.verifier, &b.kv_dtype)
        };
        let usable =
            |it: &&Curve| engine.takes_golden(it.method) && (it.sampler.is_none() || engine.states_sampler());
        curves.iter().filter(usable).filter(|a| !curves.iter().any(|b| ties(a, b))).cloned().collect()
    }

    /// The checkpoint's id as the checkout's entries spell it, else the catalog's.
    pub fn model_id(&self, weights: &Weights) -> Result<String> {
        let entries = self.entries()?;
        let is_used = |id: &&str| entries.iter().any(|entry| entry.text("model") == Some(*id));
        let ids = || weights.checkpoint.ids().filter(|id| id.contains('/'));
        let (model, precision) = (&weights.model.name, weights.checkpoint.precision());
        ids().find(is_used).or_else(|| ids().next()).map(String::from).ok_or_else(|| {
            Error::new(format!(
                "no {precision} checkpoint of {model} is known to exist; give its Hugging Face id as `--model`"
            ))
        })
    }

    /// The day by which `check` will date an image, as yyyymmdd.
    pub fn date_of(&self, image: &str, catalog: &Catalog) -> Result<Option<u32>> {
        let Some(entry) = self.entries()?.into_iter().find(|entry| entry.text("image") == Some(image)) else {
            return Ok(self.tree.date());
        };
        let points = recipe::read(&Target { config: Some(entry.key), ..self.target() }, catalog)?.points;
        Ok(points.first().and_then(|point| point.date))
    }

    /// The image that best suits a model on a GPU, and the key of the entry that runs it.
    pub fn image(
        &self,
        engine: Engine,
        version: Option<Named>,
        prefix: &str,
        gpu: &Gpu,
        catalog: &Catalog,
    ) -> Result<Option<(String, String)>> {
        let (entries, checkout) = (self.entries()?, Checkout::open(&self.tree, None, catalog));
        let offers = entries.iter().filter_map(|entry| {
            let (image, framework) = (entry.text("image")?, entry.text("framework")?);
            let cluster = checkout.clusters.find(entry.text("runner")?).ok()??;
            let theirs = catalog.gpu(&cluster.gpu).ok()?;
            let release = engine.release(Clues { image: Some(image), ..Clues::default() });
            let same_model = entry.text("model-prefix") == Some(prefix);
            let suits = framework.trim_start_matches("dynamo-").trim_end_matches("-disagg")
                == engine.framework()
                && runs_on(image, theirs, gpu)
                && (same_model || serves_any_model(image))
                && version.is_none_or(|wanted| release.named == Some(wanted.version));
            let same_host = theirs.has_arm_host() == gpu.has_arm_host();
            let rank = (same_model, release.version, same_host, theirs.name == gpu.name);
            suits.then(|| (rank, image.to_owned(), entry.key.clone()))
        });
        Ok(offers.max_by_key(|(rank, ..)| *rank).map(|(_, image, key)| (image, key)))
    }
}

/// A tag with no version, date or commit is some model's own build.
fn serves_any_model(image: &str) -> bool {
    names_version(image) || image_date(image).is_some() || image.contains("nightly")
}

/// Whether an image that runs on one GPU should run on another. Some are built for one family or one CPU.
fn runs_on(image: &str, proven: &Gpu, gpu: &Gpu) -> bool {
    let is_for_family =
        gpu.vendor == Vendor::Amd && ["mi3", "mi4", "gfx"].iter().any(|word| image.contains(word));
    let is_for_cpu = ["arm64", "aarch64", "x86", "amd64"].iter().any(|word| image.contains(word));
    proven.vendor == gpu.vendor
        && (!is_for_family || proven.architecture == gpu.architecture)
        && (!is_for_cpu || proven.has_arm_host() == gpu.has_arm_host())
}
