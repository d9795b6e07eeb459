//! Copies a sweep to another cluster, and plans the copy again for that hardware.
//!
//! The copy is read again after each step, so a step sees what the engine would make of the one before.

mod edits;
mod image;
mod loads;
mod sizes;
mod width;

use indexmap::IndexSet;

pub use edits::Change;
use edits::{Edits, Made, Request};

use crate::catalog::{Catalog, Cluster, Gpu};
use crate::check::{CheckResult, Severity, Silencing};
use crate::cost::forecast::Forecast;
use crate::deployment::Scenario;
use crate::error::{Error, Result};
use crate::recipe::copy::{Destination, EntryCopy};
use crate::recipe::write::Addition;
use crate::recipe::{Options, Point};
use crate::source::Tree;
use crate::study::{self, PoolStudy, Studied};
use crate::units::Bytes;

/// What a port is asked for.
pub struct Order<'a> {
    /// The points of the entry, and the files that they were read from.
    pub source: Vec<Point>,
    pub tree: &'a Tree,
    pub cluster: &'a str,
    pub image: Option<&'a str>,
    pub catalog: &'a Catalog,
    pub options: &'a Options,
    pub silencing: &'a Silencing,
}

pub struct Port {
    pub cluster: Cluster,
    pub changes: Vec<Change>,
    /// What the author has to do or to know.
    pub unported: Vec<String>,
    /// Why there is no copy at all.
    pub refusal: Option<String>,
    /// The rules that warn of the entry itself.
    pub inherited: Vec<&'static str>,
}

/// The copy while it is being planned.
struct Porter<'a> {
    catalog: &'a Catalog,
    options: &'a Options,
    silencing: &'a Silencing,
    checkout: &'a Addition,
    cluster: &'a Cluster,
    copy: EntryCopy,
    /// As last read.
    points: Vec<Studied<'a>>,
    edits: Edits,
    /// What each GPU has beyond the old one. Negative where it has less.
    added: Bytes,
    /// Whether the new nodes have no less GPU memory, and no less host memory for each GPU.
    is_roomier: bool,
    /// The GPUs of an old node.
    old_node: u32,
    /// The loads that were past the cache cliff before.
    fallen: Vec<(Option<u32>, Option<u32>, bool)>,
}

/// Adds the copy to `checkout`, unless there is a refusal.
pub fn port(order: Order, checkout: &mut Addition) -> Result<Port> {
    let Order { source, tree, catalog, options, silencing, .. } = order;
    let first = source.first().ok_or_else(|| Error::new("the sweep has no points"))?;
    if source.iter().any(|point| point.id.config != first.id.config) {
        return Err(Error::new("`--config` matches several entries; port one at a time"));
    }
    let (cluster, label) = checkout.target().cluster(order.cluster, catalog)?;
    let to = catalog.gpu(&cluster.gpu)?;
    let mut port = Port {
        cluster: cluster.clone(),
        changes: Vec::new(),
        unported: Vec::new(),
        refusal: None,
        inherited: Vec::new(),
    };
    let refused = |port: Port, why: String| Ok(Port { refusal: Some(why), ..port });
    let studied = study::all(source.clone(), catalog, options);
    if let Some(unread) = studied.iter().find_map(|(_, study)| study.as_ref().err()) {
        return refused(port, format!("the entry cannot be read in full: {unread}"));
    }
    let from = catalog
        .gpu(first.cluster.as_ref().map(|it| &it.gpu).or(first.gpu.as_ref()).map_or("", String::as_str))?;
    if let Some(why) = image::lacks_precision(first, from, to) {
        return refused(port, why);
    }
    let image = match order.image {
        Some(image) => Some((image.to_owned(), "given with `--image`".to_owned())),
        None => match image::choose(first, [from, to], checkout, catalog) {
            Ok(image) => image,
            Err(why) => return refused(port, why),
        },
    };

    let old_runner = first.gpu.clone().unwrap_or_default();
    let prefix = if old_runner.starts_with("cluster:") { "cluster:" } else { "" };
    let keeps_master = from.vendor == to.vendor && checkout.tree.exists(&first.at.file.path);
    let destination = Destination {
        checkout,
        master: if keeps_master { first.at.file.path.clone() } else { checkout.master_of(to.vendor) },
        cluster: &cluster,
        runner: label.unwrap_or(format!("{prefix}{}", cluster.name)),
        from: &from.name,
        image: image.as_ref().map(|(image, _)| image.as_str()),
    };
    let share = |cluster: &Cluster| cluster.host_memory() / f64::from(cluster.gpus_per_node);
    let fallen = pools(&studied).filter(|(_, pool)| pool.study.expected().is_some_and(Forecast::has_fallen));
    let mut porter = Porter {
        copy: EntryCopy::new(&source, tree, &destination, catalog)?,
        points: Vec::new(),
        edits: Edits::default(),
        added: to.memory() - from.memory(),
        is_roomier: to.memory() >= from.memory()
            && first.cluster.as_ref().is_some_and(|old| share(&cluster) >= share(old)),
        old_node: first.cluster.as_ref().map_or(from.gpus_per_node, |old| old.gpus_per_node),
        fallen: fallen.map(|(point, _)| loads::load_of(point)).collect(),
        cluster: &cluster,
        checkout,
        catalog,
        options,
        silencing,
    };
    porter.note_in_entry("runner", &old_runner, &destination.runner, "the new cluster".into());
    if let Some((new, why)) = &image {
        porter.note_in_entry("image", first.image.as_deref().unwrap_or("none"), new, why.clone());
    }
    porter.plan(from)?;
    let Porter { copy, edits, points, .. } = porter;
    let scenarios = points.iter().filter_map(|(point, _)| point.id.scenario);
    let scenarios: IndexSet<_> = scenarios
        .map(|it| if it == Scenario::Agentic { "agentic-coding" } else { "fixed-seq-len" })
        .collect();

    for change in edits.changes {
        let Some(file) = copy.successor(&change.file) else { continue };
        let change = Change { file, ..change };
        if !port.changes.contains(&change) {
            port.changes.push(change);
        }
    }
    port.unported = edits.unported.into_iter().chain(copy.remarks.iter().cloned()).collect();
    port.unported.extend(to_review(first, from, to, image.is_none()));
    let warnings = CheckResult::new(&studied, silencing)
        .findings
        .into_iter()
        .filter(|it| it.severity == Severity::Warning);
    port.inherited = warnings.map(|finding| finding.rule.name).collect();

    checkout.add_entry(&copy.master, &copy.key, &copy.entry)?;
    copy.files.iter().try_for_each(|(path, text)| checkout.add_file(path, text))?;
    let description = description(first.id.config.as_deref().unwrap_or_default(), &port);
    checkout.add_changelog(&[copy.key], &Vec::from_iter(scenarios), &description)?;
    Ok(port)
}

/// What no figure tells.
fn to_review(point: &Point, from: &Gpu, to: &Gpu, keeps_image: bool) -> Vec<String> {
    let mut remarks = Vec::new();
    if from.architecture != to.architecture {
        remarks.push(format!(
            "kernels were chosen for {}; review them for {}",
            from.architecture, to.architecture
        ));
    }
    if keeps_image && point.image.is_some() && from.has_arm_host() != to.has_arm_host() {
        remarks.push(
            "these nodes have another kind of CPU; make sure that the image is built for it too".into(),
        );
    }
    remarks
}

/// The changelog's sentences.
fn description(source: &str, port: &Port) -> Vec<String> {
    let mut sentences = vec![format!("Port {source} to {}.", port.cluster.name)];
    let names = |is_removed: bool| {
        let changes = port.changes.iter().filter(|it| it.setting != "runner");
        let changes = changes.filter(|it| (it.to.is_empty() && it.setting != "conc-list") == is_removed);
        let names: IndexSet<&str> = changes.filter_map(|it| it.setting.rsplit('.').next()).collect();
        Vec::from_iter(names).join(", ")
    };
    for (start, names) in [("Changed for this hardware", names(false)), ("Left out", names(true))] {
        if !names.is_empty() {
            sentences.push(format!("{start}: {names}."));
        }
    }
    sentences
}

fn only_points<'a>(points: &'a [Studied]) -> Vec<&'a Point> {
    points.iter().map(|(point, _)| point).collect()
}

fn pools<'a>(points: &'a [Studied<'a>]) -> impl Iterator<Item = (&'a Point, PoolStudy<'a>)> {
    let studied = points.iter().filter_map(|(point, study)| Some((point, study.as_ref().ok()?)));
    studied.flat_map(|(point, study)| study.pools().map(move |pool| (point, pool)))
}

impl Porter<'_> {
    fn plan(&mut self, from: &Gpu) -> Result<()> {
        self.read()?;
        self.tidy()?;
        self.untie(from)?;
        self.respell()?;
        self.lay_out()?;
        self.resize()?;
        self.mend()?;
        self.retreat()?;
        if self.added > Bytes::ZERO {
            self.extend()?;
        }
        self.mend()?;
        self.give_up()
    }

    fn read(&mut self) -> Result<()> {
        self.points = study::all(self.copy.points(self.catalog)?, self.catalog, self.options);
        Ok(())
    }

    /// Brings the recipes into line with the rows.
    fn tidy(&mut self) -> Result<()> {
        let points = only_points(&self.points);
        let followed = self.copy.follow_rows(&points);
        if self.copy.prune(&points) || followed { self.read() } else { Ok(()) }
    }

    fn edit(&mut self, ask: impl for<'p> Fn(&'p [Studied<'p>]) -> Vec<Request<'p>>) -> Result<()> {
        loop {
            let made = self.edits.make(&mut self.copy, ask(&self.points), &only_points(&self.points));
            if made != Made::Nothing {
                self.read()?;
            }
            if made != Made::Room {
                return Ok(());
            }
        }
    }

    /// Writes out the zip blocks of the points with these indices, which keep their order.
    fn unzip(&mut self, is_wanted: impl Fn(usize) -> bool) -> Result<()> {
        let wanted = self.points.iter().enumerate().filter(|(index, _)| is_wanted(*index));
        let blocks: IndexSet<_> = wanted.filter_map(|(_, (point, _))| point.zip_block()).collect();
        if blocks.iter().filter(|(path, block)| self.copy.unzip(path, block)).count() > 0 {
            self.read()
        } else {
            Ok(())
        }
    }

    fn note_in_entry(&mut self, setting: &str, from: &str, to: &str, reason: String) {
        let (file, from) = (self.copy.master.clone(), Some(from.into()));
        self.edits.changes.push(Change {
            file,
            role: None,
            setting: setting.into(),
            from,
            to: to.into(),
            reason,
        });
    }
}
