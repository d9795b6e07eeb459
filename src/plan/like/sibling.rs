//! The merged entry that is closest to what is asked for.

use crate::catalog::{Catalog, Gpu};
use crate::engine::Engine;
use crate::recipe::Point;

/// The catalog's name for a point's model.
pub fn model_of<'a>(point: &Point, catalog: &'a Catalog) -> Option<&'a str> {
    let model = point.model.iter().chain(&point.model_prefix).find_map(|name| catalog.model(name).ok())?;
    Some(&model.name)
}

pub fn engine_of(point: &Point) -> Option<Engine> {
    Some(point.started().next()?.launch.engine)
}

pub fn gpu_of<'a>(point: &Point, catalog: &'a Catalog) -> Option<&'a Gpu> {
    let names = point.gpu.iter().chain(point.cluster.as_ref().map(|cluster| &cluster.gpu));
    names.into_iter().find_map(|name| catalog.gpu(name).ok()).map(|gpu| &**gpu)
}

pub struct Wanted<'a> {
    pub model: &'a str,
    pub engine: Engine,
    pub gpu: &'a Gpu,
    pub precision: Option<&'a str>,
    /// Whether prefill and decode may have pools of their own.
    pub separate_pools: bool,
}

/// The key of an entry of that model and engine, on that vendor's GPUs. The GPU counts first, then the
/// architecture, the precision, the serving mode and the GPU's memory. Of equals, the last one added wins.
pub fn closest<'a>(points: &[&'a Point], wanted: &Wanted, catalog: &Catalog) -> Option<&'a str> {
    let nearness = |point: &&'a Point| {
        let gpu = gpu_of(point, catalog)?;
        let is_kin = model_of(point, catalog) == Some(wanted.model)
            && engine_of(point) == Some(wanted.engine)
            && gpu.vendor == wanted.gpu.vendor;
        let rank = (
            gpu.name == wanted.gpu.name,
            gpu.architecture == wanted.gpu.architecture,
            wanted.precision.is_none_or(|precision| point.precision.as_deref() == Some(precision)),
            point.declared.row.as_ref()?.disagg == wanted.separate_pools,
            -((gpu.memory_gib - wanted.gpu.memory_gib).abs() as i64),
        );
        is_kin.then_some((rank, point.id.config.as_deref()?))
    };
    points.iter().filter_map(nearness).max_by_key(|(rank, _)| *rank).map(|(_, key)| key)
}
