//! A merged entry as it would read with another GPU, image, model, length or width, before any load is planned.

use std::path::Path;

use indexmap::IndexSet;

use super::loads::arm;
use super::sibling::{engine_of, gpu_of, model_of};
use crate::advise::width;
use crate::catalog::{Catalog, Gpu};
use crate::deployment::{Edit, Role};
use crate::engine::{self, Clues, Flag};
use crate::error::{Error, Result};
use crate::recipe::write::Addition;
use crate::recipe::write::like::{self, Derived, Setting};
use crate::recipe::{self, Options, Point};
use crate::study::Study;

pub struct Move<'a> {
    pub checkout: &'a Path,
    pub setting: &'a Setting,
    /// The GPUs of each worker that decodes, where the user chose them.
    pub gpus: Option<u32>,
    pub catalog: &'a Catalog,
    pub options: &'a Options,
}

pub struct Moved {
    pub points: Vec<Point>,
    /// Settings, each with the reason.
    pub left_out: Vec<String>,
    /// Changes of width, each with the reason.
    pub resized: Vec<String>,
}

impl Move<'_> {
    pub fn make(&self, merged: &[&Point]) -> Result<Moved> {
        let (mut left_out, mut resized) = (IndexSet::new(), IndexSet::new());
        let mut copies: Vec<Derived> = Vec::new();
        for from in merged.iter().copied() {
            let mut copy = self.copy(from, &mut left_out);
            for (role, _, gpus) in copy.sizes.clone() {
                if let Some(asked) = self.gpus.filter(|asked| role != Role::Prefill && *asked != gpus) {
                    resize(&mut copy, role, asked);
                } else if gpus > self.most_gpus(from) && resize(&mut copy, role, self.most_gpus(from)) {
                    resized.insert(format!(
                        "Workers of {gpus} GPUs become {}, a whole node.",
                        self.most_gpus(from)
                    ));
                }
            }
            copies.push(copy);
        }
        let mut round = 0;
        loop {
            // Two widths may have become one.
            let mut seen = IndexSet::new();
            copies.retain(|copy| seen.insert(identity(copy)));
            let mut addition = Addition::open(self.checkout)?;
            let order = like::add(&mut addition, &copies, self.setting)?;
            let points = recipe::read(&addition.target(), self.catalog)?.points;
            let mut has_grown = false;
            for (point, index) in points.iter().zip(order) {
                let Ok(study) = Study::of(point, self.catalog, self.options) else { continue };
                for pool in study.pools().filter(|pool| width::needs_more_gpus(*pool)) {
                    let (role, gpus) = (pool.worker.role, pool.worker.layout.gpus());
                    let may_grow = round < width::DOUBLINGS
                        && self.gpus.is_none()
                        && pool.worker.budget.pinned.is_none();
                    if may_grow
                        && 2 * gpus <= self.most_gpus(point)
                        && resize(&mut copies[index], role, 2 * gpus)
                    {
                        resized.insert(format!(
                            "Workers of {gpus} GPUs become {}, to hold the model.",
                            2 * gpus
                        ));
                        has_grown = true;
                    }
                }
            }
            if !has_grown {
                let (left_out, resized) = (left_out.into_iter().collect(), resized.into_iter().collect());
                return Ok(Moved { points, left_out, resized });
            }
            round += 1;
        }
    }

    fn most_gpus(&self, point: &Point) -> u32 {
        let is_multinode = point.declared.row.as_ref().is_some_and(|row| row.multinode);
        match self.setting.cluster.as_ref().or(point.cluster.as_ref()) {
            Some(cluster) if !is_multinode => cluster.gpus_per_node,
            _ => recipe::MOST_GPUS,
        }
    }

    fn copy<'p>(&self, from: &'p Point, left_out: &mut IndexSet<String>) -> Derived<'p> {
        let field =
            |name| self.setting.fields.iter().find(|(field, _)| *field == name).map(|(_, it)| it.as_str());
        let old = gpu_of(from, self.catalog);
        let new =
            self.setting.cluster.as_ref().and_then(|it| self.catalog.gpu(&it.gpu).ok()).map(|gpu| &**gpu);
        let mut edits = Vec::new();
        for pool in from.started() {
            let image = field("image").or(from.image.as_deref());
            let release = pool.launch.engine.release(Clues {
                stated: self.options.engine_version,
                image,
                date: from.date,
            });
            let mut lost = old
                .map_or(Vec::new(), |old| engine::left_out(&pool.launch, old, new.unwrap_or(old), &release));
            let is_of_checkpoint =
                |flag: &&Flag| ["revision", "quantization"].iter().any(|end| flag.name.ends_with(end));
            let of_checkpoint = pool.launch.flags.iter().filter(is_of_checkpoint);
            if field("model").is_some() {
                lost.extend(
                    of_checkpoint.map(|flag| (flag.name.clone(), "it is of another checkpoint".into())),
                );
            }
            for (setting, reason) in lost {
                left_out.insert(format!("{setting}: {reason}"));
                edits.push((pool.role, Edit::new(setting, "")));
            }
        }
        let sizes = from.started().filter_map(|pool| Some((pool.role, pool.count, pool.gpus?))).collect();
        Derived { from, conc: from.id.conc.unwrap_or(1), edits, sizes, comment: String::new() }
    }
}

/// What tells a row's point from all others, whatever its width was.
fn identity(copy: &Derived) -> String {
    let row = copy.from.declared.row.as_ref();
    let splits = row.iter().flat_map(|row| &row.shapes).map(|it| (it.ep > 1, it.dp_attention, it.dcp, it.pp));
    let labels = row.map(|row| (row.drafts, &row.offload, &row.offload_backend));
    let narrower = row.iter().flat_map(|row| &row.shapes).any(|it| it.ep > 1 && it.ep < it.gpus());
    let arm = narrower.then(|| arm(copy.from));
    format!(
        "{:?}",
        (copy.conc, copy.from.id.isl, copy.from.id.osl, &copy.sizes, Vec::from_iter(splits), labels, arm)
    )
}

/// Gives a role's workers another number of GPUs. False where no setting of theirs says how many they have.
fn resize(copy: &mut Derived, role: Role, gpus: u32) -> bool {
    let Some(pool) = copy.from.started().find(|pool| pool.role == role) else { return false };
    let mut flags: Vec<_> = engine::spanning_flags(&pool.launch, pool.gpus.unwrap_or(1)).collect();
    // With one GPU every size is 1, and only the first, that of TP, is meant.
    if pool.gpus == Some(1) {
        flags.truncate(1);
    }
    if flags.is_empty() {
        return false;
    }
    let written = flags.into_iter().filter(|flag| !pool.launch.engine.is_derived(flag));
    copy.edits.extend(written.map(|flag| (role, Edit::new(&flag.name, gpus))));
    copy.sizes.iter_mut().filter(|(own, ..)| *own == role).for_each(|(.., own)| *own = gpus);
    true
}

/// The image of an entry of that engine on that GPU, where the merged one's is built for other machines.
pub fn image_for(merged: &Point, gpu: &Gpu, all: &[Point], catalog: &Catalog) -> Result<Option<String>> {
    let image = merged.image.as_deref().unwrap_or_default();
    let Some(old) = gpu_of(merged, catalog) else { return Ok(None) };
    // An image may be built for one kind of CPU, and AMD's are built for one architecture.
    let names = |words: &[&str]| words.iter().any(|word| image.contains(word));
    let is_tied = old.vendor != gpu.vendor
        || (old.has_arm_host() != gpu.has_arm_host() && names(&["arm64", "aarch64", "amd64", "x86"]))
        || (old.architecture != gpu.architecture && names(&["-mi3", "gfx", "blackwell", "hopper"]));
    if !is_tied {
        return Ok(None);
    }
    let there = all.iter().filter(|point| {
        engine_of(point) == engine_of(merged)
            && gpu_of(point, catalog).is_some_and(|own| own.name == gpu.name)
    });
    let best = there.max_by_key(|point| model_of(point, catalog) == model_of(merged, catalog));
    let found = best.and_then(|point| point.image.clone());
    found
        .map(Some)
        .ok_or_else(|| Error::new(format!("its image is not built for {}; give `--image`", gpu.name)))
}
