//! Whether an entry's checkpoint and image can run on another GPU, and which image of the checkout can.

use crate::catalog::{Catalog, Gpu, Vendor};
use crate::engine::{self, Clues, Engine};
use crate::recipe::Point;
use crate::recipe::write::Addition;
use crate::source::yaml::Node;

/// Words in a tag that name a family of GPUs, with its architecture.
const FAMILIES: [(&str, &str); 4] =
    [("mi30x", "gfx942"), ("mi35x", "gfx950"), ("hopper", "sm90"), ("blackwell", "sm100")];
const ARM: [&str; 2] = ["arm64", "aarch64"];
const X86: [&str; 2] = ["amd64", "x86"];

/// Why the entry's checkpoint is not for this GPU.
pub fn lacks_precision(point: &Point, from: &Gpu, to: &Gpu) -> Option<String> {
    let (precision, model) = (point.precision.as_deref()?, point.model.as_deref()?);
    let has = |gpu: &Gpu| match precision {
        "fp4" => gpu.fp4_tflops.is_some(),
        "fp8" => gpu.fp8_tflops.is_some(),
        _ => true,
    };
    let theirs = if to.vendor == Vendor::Amd { "nvfp4" } else { "amd/" };
    let gpu = to.name.to_uppercase();
    // An entry that already runs without the format has the kernels for that.
    if has(from) && !has(to) {
        Some(format!(
            "{gpu} has no {} arithmetic; port an entry of another precision",
            precision.to_uppercase()
        ))
    } else if from.vendor != to.vendor && model.to_lowercase().contains(theirs) {
        Some(format!("{model} is quantized for the other vendor's kernels, and not for {gpu}"))
    } else {
        None
    }
}

/// What an image's tag says it is built for, where this GPU is something else.
fn tie(image: &str, to: &Gpu, catalog: &Catalog) -> Option<String> {
    let name = image.split('@').next()?.to_lowercase();
    let tag = name.rsplit('/').next()?;
    let architecture = |word: &str| {
        let family =
            FAMILIES.iter().find(|(family, _)| *family == word).map(|(_, architecture)| *architecture);
        let is_named = |gpu: &Gpu| {
            gpu.name.trim_end_matches('x') == word.trim_end_matches('x') || gpu.architecture == word
        };
        family.or(catalog.gpus.iter().find(|gpu| is_named(gpu)).map(|gpu| gpu.architecture.as_str()))
    };
    let words: Vec<&str> = tag.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let other_cpus = if to.has_arm_host() { X86 } else { ARM };
    let is_also_for_it = words.iter().any(|word| architecture(word) == Some(to.architecture.as_str()));
    let ties = |word: &&&str| other_cpus.contains(*word) || (!is_also_for_it && architecture(word).is_some());
    words.iter().find(ties).map(|word| (*word).to_owned())
}

/// Another entry of the checkout with the same engine.
struct Sibling<'a> {
    key: String,
    image: String,
    gpu: &'a Gpu,
    has_same_model: bool,
}

fn siblings<'a>(
    point: &Point,
    engine: Engine,
    checkout: &Addition,
    catalog: &'a Catalog,
) -> Vec<Sibling<'a>> {
    let read = |key: &str, entry: &Node| {
        let text = |key: &str| entry.get(key).and_then(Node::as_str);
        if Engine::from_framework(text("framework")?)? != engine {
            return None;
        }
        let (image, gpu) = (text("image")?.into(), &**catalog.gpu(text("runner")?).ok()?);
        Some(Sibling {
            key: key.into(),
            image,
            gpu,
            has_same_model: text("model-prefix") == point.model_prefix.as_deref(),
        })
    };
    let masters: Vec<_> =
        checkout.masters().iter().filter_map(|path| checkout.tree.mapping(path).ok()).collect();
    let entries = masters.iter().filter_map(|master| master.root.as_map()).flatten();
    entries.filter_map(|(key, entry)| read(key, &entry.node)).collect()
}

/// Another image with where it is from, or `None` to keep the entry's. The error says why there is none.
pub fn choose(
    point: &Point,
    [from, to]: [&Gpu; 2],
    checkout: &Addition,
    catalog: &Catalog,
) -> Result<Option<(String, String)>, String> {
    let (Some(image), Some(pool)) = (&point.image, point.started().next()) else { return Ok(None) };
    let other_vendor = (from.vendor != to.vendor).then(|| "the other vendor's GPUs".to_owned());
    let Some(built_for) = other_vendor.or_else(|| tie(image, to, catalog)) else { return Ok(None) };
    let engine = pool.launch.engine;
    let mut siblings = siblings(point, engine, checkout, catalog);
    siblings
        .retain(|it| it.gpu.architecture == to.architecture && it.gpu.has_arm_host() == to.has_arm_host());
    if siblings.iter().any(|it| it.image == *image) {
        return Ok(None);
    }
    // Another model's own build may lack this model.
    siblings
        .retain(|it| it.has_same_model || engine::names_version(&it.image) || it.image.contains("nightly"));
    let best = siblings.into_iter().max_by_key(|it| {
        let version = engine.release(Clues { image: Some(&it.image), ..Clues::default() }).version;
        (it.has_same_model, it.gpu.name == to.name, version, engine::image_date(&it.image))
    });
    let (engine, gpu) = (engine.title(), to.name.to_uppercase());
    let best = best.ok_or(format!(
        "the image is built for {built_for}, and no entry of the checkout has one of {engine} for {gpu}; give `--image`"
    ))?;
    Ok(Some((best.image, format!("the entry's is built for {built_for}; this one is that of {}", best.key))))
}
