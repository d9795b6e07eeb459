//! Wider workers where the weights need them, and the values that follow a worker's width or a node's size.

use super::Porter;
use super::edits::{Request, Scope, of_line};
use super::loads::label;
use crate::advise::width;
use crate::deployment::{Role, nodes_needed};
use crate::engine::{LineEdit, Sizing};
use crate::error::Result;
use crate::recipe::Point;
use crate::recipe::copy::names;
use crate::study::{PoolStudy, Studied};

/// The counts of a row that can span all of a stage's GPUs.
const SPANNING: [&str; 3] = ["tp", "ep", "dcp-size"];

/// The workers of one role in one row.
struct Narrow {
    row: u32,
    role: Role,
    /// Of one stage.
    gpus: u32,
    reason: String,
}

fn is_multinode(point: &Point) -> bool {
    point.declared.row.as_ref().is_some_and(|row| row.multinode)
}

fn in_row<'a>(narrow: &'a [Narrow], point: &Point) -> impl Iterator<Item = &'a Narrow> + use<'a> {
    let row = point.at.line;
    narrow.iter().filter(move |it| it.row == row)
}

impl Porter<'_> {
    pub(super) fn lay_out(&mut self) -> Result<()> {
        self.spread_if(|pool| pool.worker.layout.gpus())?;
        self.edit(|points| {
            let cut = |(point, pool)| {
                Some(Scope::Own(point).asks(
                    width::shorter_pass(pool)?,
                    "a longer forward pass does not fit beside the weights",
                ))
            };
            super::pools(points).filter_map(cut).collect()
        })?;
        for _ in 0..width::DOUBLINGS {
            if self.narrow().is_empty() {
                break;
            }
            self.spread_if(
                |pool| if width::needs_more_gpus(pool) { 2 * pool.worker.layout.gpus() } else { 0 },
            )?;
            self.make_way()?;
            self.widen()?;
        }
        let (from, to) = (self.old_node, self.cluster.gpus_per_node);
        self.edit(|points| points.iter().flat_map(|(point, _)| of_node(point, from, to)).collect())
    }

    /// Makes the entry a multi-node one if a worker needs more GPUs than a node has.
    fn spread_if(&mut self, gpus: impl Fn(PoolStudy) -> u32) -> Result<()> {
        let per_node = self.cluster.gpus_per_node;
        let spans = |(point, pool): (&Point, PoolStudy)| {
            !is_multinode(point) && pool.launch.engine.spans_nodes() && gpus(pool) > per_node
        };
        if !self.copy.can_spread() || !super::pools(&self.points).any(spans) {
            return Ok(());
        }
        self.unzip(|_| true)?;
        self.copy.spread(self.checkout, &super::only_points(&self.points))?;
        self.note_in_entry(
            "multinode",
            "false",
            "true",
            format!("a worker needs more than a node's {per_node} GPUs"),
        );
        self.read()
    }

    /// Rows that share a variant have one layout, and so widen together.
    fn narrow(&self) -> Vec<Narrow> {
        let mut found: Vec<Narrow> = Vec::new();
        for (point, pool) in super::pools(&self.points) {
            let (role, layout, per_node) = (pool.worker.role, pool.worker.layout, self.cluster.gpus_per_node);
            let (wider, is_script) = (2 * layout.gpus(), point.variant().0.ends_with(".sh"));
            let may_span = pool.launch.engine.spans_nodes() && !is_script && wider.is_multiple_of(per_node);
            let is_known = |found: &[Narrow], point: &Point| in_row(found, point).any(|it| it.role == role);
            if (wider > per_node && !may_span) || is_known(&found, point) || !width::needs_more_gpus(pool) {
                continue;
            }
            let (weights, total) = (pool.sized.ledger.weights.total(), pool.sized.ledger.total);
            let reason = format!("on {} GPUs, weights take {weights:.0} of {total:.0} each", layout.gpus());
            for (other, _) in &self.points {
                let shares = other.at == point.at || (!is_script && other.id.recipe == point.id.recipe);
                if shares && !is_known(&found, other) {
                    found.push(Narrow {
                        row: other.at.line,
                        role,
                        gpus: layout.stage_gpus(),
                        reason: reason.clone(),
                    });
                }
            }
        }
        found
    }

    /// Where a row would get the layout of another, that one keeps its points, whose settings are proven at the width.
    fn make_way(&mut self) -> Result<()> {
        let narrow = self.narrow();
        let labels: Vec<String> = (self.points.iter())
            .map(|(point, _)| label(point, &in_row(&narrow, point).map(|it| it.role).collect::<Vec<_>>()))
            .collect();
        let (mut dropped, mut added) = (Vec::new(), Vec::new());
        let is_narrow = |point: &Point| in_row(&narrow, point).next().is_some();
        for (index, (point, _)) in self.points.iter().enumerate().filter(|(_, (point, _))| is_narrow(point)) {
            let mut alike: Vec<(usize, &Point)> = (self.points.iter().enumerate())
                .filter(|(other, (point, _))| labels[*other] == labels[index] && !is_narrow(point))
                .map(|(other, (point, _))| (other, point))
                .collect();
            let conc = point.id.conc.unwrap_or_default();
            alike.sort_by_key(|(_, other)| other.id.conc.unwrap_or_default().abs_diff(conc));
            let Some((nearest, other)) = alike.first() else { continue };
            if other.id.conc == point.id.conc {
                dropped.push((index, "once it is wider, another row has its layout and concurrency".into()));
            } else if !(is_multinode(point) || point.is_labelled() && other.is_labelled()) {
                // The launcher could not tell the two variants apart.
                let reason = "it joins the row that has the wider layout";
                dropped.push((index, reason.into()));
                added.push((*nearest, conc, reason.into()));
            }
        }
        self.reload(dropped, added)
    }

    fn widen(&mut self) -> Result<()> {
        let narrow = self.narrow();
        self.edit(|points| {
            super::pools(points).flat_map(|(point, pool)| doubled(points, point, pool, &narrow)).collect()
        })?;
        let mut renamed = Vec::new();
        for (point, _) in self.points.iter().filter(|(point, _)| in_row(&narrow, point).next().is_some()) {
            let name = point.zip_block().map(|(path, block)| path + &block).or(point.id.recipe.clone());
            if !renamed.contains(&name) {
                let roles = |name: &str| {
                    in_row(&narrow, point)
                        .fold(name.to_owned(), |name, it| names::widened(&name, it.role, it.gpus))
                };
                self.copy.rename(self.checkout, point, roles);
                renamed.push(name);
            }
        }
        self.read()?;
        let is_widened = |point: &Point| in_row(&narrow, point).next().is_some();
        if self.copy.merge_rows(&super::only_points(&self.points), is_widened)? > 0 {
            self.copy.remarks.push("rows that came to have one layout and one recipe are merged".into());
            self.read()?;
        }
        Ok(())
    }
}

/// Every line that counts the GPUs of a narrow worker: in its launch, its recipe and its row.
fn doubled<'a>(all: &[Studied], point: &'a Point, pool: PoolStudy, narrow: &[Narrow]) -> Vec<Request<'a>> {
    let PoolStudy { worker, launch, .. } = pool;
    let (role, gpus) = (worker.role, worker.layout.gpus());
    let Some(Narrow { reason, gpus: stage, .. }) = in_row(narrow, point).find(|it| it.role == role) else {
        return Vec::new();
    };
    let mut own = launch.doubled(worker, pool.deployment().model.moe().map(|moe| moe.experts));
    let peers = worker.count * gpus;
    own.extend(launch.resized(role, Sizing::Peers, |old| {
        if old == peers.to_string() { (2 * peers).to_string() } else { old.into() }
    }));
    // The launcher, or a script, takes some of these from the row.
    let is_written = |edit: &LineEdit| {
        let is_literal = edit.splice().replaced(edit.at.source_line()).is_ok();
        edit.at.file.path != point.at.file.path && (is_literal || !edit.at.file.path.ends_with(".sh"))
    };
    own.retain(is_written);
    own.extend(point.worker_gpus(role).map(|line| of_line(line, role, 2 * gpus)));
    let has_that_width =
        |(_, pool): &(&Point, PoolStudy)| pool.worker.role == role && pool.worker.layout.gpus() == 2 * gpus;
    let cpus = super::pools(all).filter(has_that_width).find_map(|(other, _)| other.cpus());
    own.extend(point.cpus().zip(cpus).map(|(line, wider)| of_line(line, role, wider.value)));

    let spanning = SPANNING
        .into_iter()
        .filter(|key| *stage > 1 || *key == "tp")
        .filter_map(|key| point.in_row(Some(role), key));
    let mut row: Vec<_> = spanning
        .filter(|line| line.value == stage.to_string())
        .map(|line| of_line(line, role, 2 * stage))
        .collect();
    row.extend(point.in_row(Some(role), "gpus-per-worker").map(|line| of_line(line, role, 2 * gpus)));
    let own = own.into_iter().map(|edit| Scope::Own(point).asks(edit, reason));
    own.chain(row.into_iter().map(|edit| Scope::Largest.asks(edit, reason))).collect()
}

/// The nodes of each role, and lists with an item for each GPU of a node.
fn of_node(point: &Point, old_node: u32, per_node: u32) -> Vec<Request<'_>> {
    let shapes = point.declared.row.iter().flat_map(|row| &row.shapes);
    let gpus = |role: Role| {
        let stated = point.started().find(|pool| pool.role == role).and_then(|pool| pool.gpus);
        stated
            .or(shapes.clone().find(|shape| shape.role == role).map(|shape| shape.gpus()))
            .unwrap_or(1)
            .max(1)
    };
    let (mut requests, mut total) = (Vec::new(), 0);
    let all: u32 = point.started().map(|pool| pool.count * gpus(pool.role)).sum();
    for pool in point.started() {
        let list = pool.launch.resized(pool.role, Sizing::NodeList, |old| {
            let items: Vec<&str> = old.split(' ').collect();
            let spread = (0..per_node as usize).map(|gpu| items[gpu * items.len() / per_node as usize]);
            if items.len() == old_node as usize { spread.collect::<Vec<_>>().join(" ") } else { old.into() }
        });
        requests.extend(list.map(|edit| Scope::Largest.asks(edit, &format!("a node has {per_node} GPUs"))));
        if !is_multinode(point) {
            continue;
        }
        let (role, count, gpus) = (pool.role, pool.count, gpus(pool.role));
        let needed = nodes_needed(count, gpus, per_node, point.declared.recipe.spreads_workers);
        let line = point.nodes(role);
        let shares =
            line.as_ref().is_some_and(|line| !line.value.parse::<u32>().is_ok_and(|nodes| nodes > 0));
        if shares && u64::from(all) <= total * u64::from(per_node) {
            continue;
        }
        total += needed;
        let reason = format!("{count} x {gpus} GPUs, {per_node} to a node");
        requests.extend(line.map(|line| Scope::Own(point).asks(of_line(line, role, needed), &reason)));
    }
    let stated = if total > 0 { point.in_row(None, "num-nodes") } else { None };
    let reason = format!("{all} GPUs, {per_node} to a node");
    requests.extend(stated.map(|line| Scope::Largest.asks(of_line(line, Role::Aggregated, total), &reason)));
    requests
}
