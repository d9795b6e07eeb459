//! Which block of a master row describes which pool of a recipe.

use crate::deployment::Role;
use crate::engine::{self, Outline};
use crate::recipe::{Point, Pool, Shape};

/// Each pool that the row describes, with its block.
pub fn described(point: &Point) -> impl Iterator<Item = (&Pool, &Shape)> {
    point.started().filter_map(|pool| {
        let shapes = &point.declared.row.as_ref()?.shapes;
        let staffed = || shapes.iter().filter(|shape| shape.workers > 0);
        // Older rows describe aggregated workers in a `prefill` or a `decode` block.
        let stand_in = staffed().next().filter(|_| pool.role == Role::Aggregated);
        Some((pool, staffed().find(|shape| shape.role == pool.role).or(stand_in)?))
    })
}

/// The GPUs that one of a pool's launches takes.
pub fn gpus_used(launch: &Outline) -> u32 {
    launch.tp.saturating_mul(launch.pp).saturating_mul(launch.pcp)
}

/// Whether the block comes to the pool's GPUs, in any of the ways that rows are written: `tp` may leave the
/// data-parallel ranks out, which `ep` or `num-worker` then counts.
pub fn adds_up(point: &Point, pool: &Pool, shape: &Shape) -> bool {
    let Ok(launch) = engine::outline(&pool.launch) else { return false };
    let total = |workers: u32, gpus: u32| u64::from(workers) * u64::from(gpus);
    let used = total(pool.count, gpus_used(&launch));
    let multinode = point.declared.row.as_ref().is_some_and(|row| row.multinode);
    used == total(shape.workers, shape.gpus())
        || (multinode && shape.dp_attention && shape.ep > shape.tp && used == total(shape.workers, shape.ep))
}

/// The row's workers and their parallel sizes, as a key.
pub fn layout(point: &Point) -> Vec<(&'static str, [u32; 6], bool)> {
    let shapes = point.declared.row.iter().flat_map(|row| &row.shapes);
    let key = |&Shape { role, workers, tp, pp, ep, dcp, pcp, dp_attention, .. }: &Shape| {
        (role.name(), [workers, tp, pp, ep, dcp, pcp], dp_attention)
    };
    shapes.map(key).collect()
}
