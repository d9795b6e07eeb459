//! The best capture ladder for a budget of graphs, as a shortest path.
//!
//! Nodes are batch sizes. The edge from `a` to `b` captures `b` and costs the time of every batch in
//! `a + 1 ..= b` when padded to `b`, weighted by how often it occurs.

use super::rent::Rent;
use super::stops::shortest_path;
use super::{Need, Proposal, Sweep};
use crate::cost::padding::Padding;
use crate::deployment::{Dispatch, GraphMode, Graphs, Knob, Role, Worker};
use crate::engine::{self, LineEdit};
use crate::study::PoolStudy;
use crate::study::rungs::rungs;

/// Decode graphs in a ladder. More gain under 0.1% and cost memory and capture time.
pub const GRAPHS: usize = 24;
/// A wide hole is filled with the sizes that the best ladder of this many graphs has there.
const COARSE_GRAPHS: usize = 8;
/// That ladder is chosen among this many batch sizes, since `check` needs one for every point with a hole.
const COARSE_NODES: usize = 64;
/// Piecewise sizes for steps that hold a short prefill. Longer ones hide their launch time.
const MIXED_SIZES: [u32; 4] = [128, 256, 384, LARGEST_MIXED];
const LARGEST_MIXED: u32 = 512;
/// Past this many batch sizes, neighbours are taken together, so that the search stays quick.
const MOST_NODES: usize = 256;
/// Weight spread over all batch sizes: the forecast may be off, and a run also ramps up and down.
const RAMP: f64 = 0.2;
/// A share of the time that is not worth a graph more or less.
const SLIGHT: f64 = 0.001;

/// Capture sizes in tokens. The last one holds the fullest batch.
pub fn best(padding: &Padding, worker: &Worker, graphs: usize) -> Vec<u32> {
    best_among(MOST_NODES, padding, worker, graphs)
}

fn best_among(nodes: usize, padding: &Padding, worker: &Worker, graphs: usize) -> Vec<u32> {
    let (limit, width) = (padding.shares.len(), worker.width());
    let stride = limit.div_ceil(nodes);
    let groups: Vec<&[f64]> = padding.shares.chunks(stride).collect();
    let seqs = |node: usize| ((node + 1) * stride).min(limit) as u32;
    let weights: Vec<f64> =
        groups.iter().map(|group| group.iter().sum::<f64>() + RAMP / groups.len() as f64).collect();
    let cost = |node: usize, captured: usize| {
        weights[node]
            * padding.time(seqs(node), Dispatch { padded: seqs(captured) * width, mode: GraphMode::Full }).0
    };
    shortest_path(groups.len(), graphs, cost).into_iter().map(|node| seqs(node) * width).collect()
}

/// Evenly spaced sizes in tokens, for a first estimate.
pub fn even(seqs: u32, width: u32) -> Vec<u32> {
    let step = seqs.div_ceil(GRAPHS as u32);
    (1..=seqs).filter(|n| *n <= 4 || n % step == 0 || *n == seqs).map(|n| n * width).collect()
}

pub fn with_mixed_sizes(mut sizes: Vec<u32>, width: u32) -> Vec<u32> {
    let top = sizes.last().copied().unwrap_or(0);
    sizes.extend(MIXED_SIZES.map(|size| size.next_multiple_of(width)).into_iter().filter(|size| *size > top));
    sizes
}

/// What a worker captures with these decode sizes. Where one list serves both kinds of step, its piecewise graphs
/// follow that list, with a few more for short prefills.
pub fn captured(worker: &Worker, full: Vec<u32>) -> Graphs {
    let own = &worker.graphs;
    let piecewise = match own.piecewise.last() {
        Some(largest) if !own.piecewise_prefill_only => {
            let mut sizes = with_mixed_sizes(full.clone(), worker.width());
            sizes.retain(|size| size <= largest || full.contains(size));
            sizes
        }
        _ => own.piecewise.clone(),
    };
    Graphs { full, piecewise, exact_only: false, nearest_wins: false, ..own.clone() }
}

/// The best ladder of at most this many decode graphs, less those that do not pay for their memory.
pub fn worthwhile(pool: PoolStudy, most: usize) -> Graphs {
    let (worker, padding) = (pool.worker, pool.padding());
    let of = |count: usize| captured(worker, best(&padding, worker, count));
    let mut chosen = of(most);
    let rent = Rent::up_to(pool, &chosen);
    let cost = |graphs: &Graphs| padding.loss(graphs) + rent.of(graphs);
    // No smaller ladder can save more than the whole rent.
    while chosen.full.len() > 1 && rent.of(&chosen) > SLIGHT {
        let fewer = of(chosen.full.len() * 2 / 3);
        if cost(&fewer) >= cost(&chosen) {
            break;
        }
        chosen = fewer;
    }
    chosen
}

/// The sizes that give every batch a full graph, in the engine's unit: the top of each hole, and rungs within it.
pub fn missing(pool: PoolStudy) -> Vec<u32> {
    let worker = pool.worker;
    let mut missed = rungs(worker, None);
    missed.retain(|rung| rung.dispatch.mode != GraphMode::Full);
    if missed.is_empty() || worker.role == Role::Prefill || worker.graphs.full.is_empty() {
        return Vec::new();
    }
    let best = best_among(COARSE_NODES, &pool.padding(), worker, COARSE_GRAPHS);
    let mut sizes = Vec::new();
    for hole in missed.chunk_by(|a, b| a.seqs + 1 == b.seqs) {
        let top = hole.last().map(|rung| rung.tokens);
        sizes.extend(
            hole.iter().map(|rung| rung.tokens).filter(|size| Some(*size) == top || best.contains(size)),
        );
    }
    sizes.into_iter().map(|tokens| worker.graphs.in_unit(tokens, worker.width())).collect()
}

/// Keeps the author's sizes, and adds those that are missing if they pay for their memory.
pub fn propose<'a>(pool: PoolStudy<'a>, sweep: &Sweep<'a>) -> Vec<Proposal> {
    if missing(pool).is_empty() {
        return Vec::new();
    }
    let worker = pool.worker;
    let readers = sweep.readers(pool, worker.origin(Knob::Ladder).name);
    let mut added: Vec<u32> = readers.into_iter().flat_map(missing).collect();
    added.sort_unstable();
    let proposal = |edits| Proposal::new(Need::Speed, "some batches have no full graph".into(), edits);
    let mut proposals = Vec::new();
    if worker.graphs.listed.is_none() && worker.has(Knob::LargestSize) {
        proposals.extend(added.last().map(|top| proposal(vec![pool.edit(Knob::LargestSize, top)])));
    }
    let own = worker.graphs.listed.clone().unwrap_or_else(|| worker.graphs.sizes(worker.width()));
    proposals.push(proposal(relisted(pool, [own, added].concat())));
    proposals.retain(|proposal| pays(pool, &proposal.edits));
    proposals
}

fn pays(pool: PoolStudy, edits: &[LineEdit]) -> bool {
    let Ok(Some(edited)) = pool.study.edited(edits) else { return true };
    let (old, new) = (&pool.worker.graphs, &edited.deployment().workers[pool.index].graphs);
    let (padding, rent) = (pool.padding(), Rent::up_to(pool, new));
    padding.loss(new) + rent.of(new) <= padding.loss(old) + rent.of(old) + SLIGHT
}

/// What keeps the author's ladder in step with a new batch limit or verify width. A default follows by itself.
pub fn follow(pool: PoolStudy, seqs: u32, width: u32) -> Vec<LineEdit> {
    let (worker, graphs) = (pool.worker, &pool.worker.graphs);
    if worker.role == Role::Prefill || worker.origin(Knob::Ladder).at.is_none() || graphs.full.is_empty() {
        return Vec::new();
    }
    let size = |seqs: u32| graphs.in_unit(seqs.saturating_mul(width), width);
    let top = size(seqs);
    // Where one list serves both kinds of step, short prefills keep their graphs.
    let largest_mixed = graphs.piecewise.last().map_or(0, |size| LARGEST_MIXED.min(*size));
    let mixed = if graphs.piecewise_prefill_only { 0 } else { largest_mixed };
    let Some(listed) = &graphs.listed else {
        // Engines capture in steps of up to 16, and do not always add the limit itself.
        let edit = pool.edit(Knob::LargestSize, size(seqs.next_multiple_of(16)).max(mixed));
        return Vec::from_iter(edit.old.is_some().then_some(edit));
    };
    let old_top = graphs.in_unit(worker.batch_limit() * worker.width(), worker.width());
    let decodes =
        graphs.full.iter().map(|tokens| size(tokens.div_ceil(worker.width()))).filter(|it| *it <= top);
    let captured = graphs.full.last().map_or(0, |tokens| size(tokens.div_ceil(worker.width())));
    let beyond =
        even(seqs, width).into_iter().map(|tokens| graphs.in_unit(tokens, width)).filter(|it| *it > captured);
    let prefills = listed.iter().copied().filter(|it| *it > top.min(old_top) && *it <= mixed);
    relisted(pool, decodes.chain(beyond).chain(prefills).chain([top]).collect())
}

/// A stated maximum must be the list's largest size.
fn relisted(pool: PoolStudy, mut sizes: Vec<u32>) -> Vec<LineEdit> {
    sizes.sort_unstable();
    sizes.dedup();
    let words: Vec<String> = sizes.iter().map(u32::to_string).collect();
    let old = engine::written(pool.launch, pool.worker.origin(Knob::SizeList).name);
    let is_json = old.is_none_or(|old| old.value.starts_with('['));
    let list = if is_json { format!("[{}]", words.join(",")) } else { words.join(" ") };
    let largest = sizes.last().map(|top| pool.edit(Knob::LargestSize, top)).filter(|edit| edit.old.is_some());
    [pool.edit(Knob::SizeList, list)].into_iter().chain(largest).collect()
}
