//! Which point of one revision became which of another, and what differs between them.

use std::collections::{BTreeSet, HashMap, VecDeque};

use rayon::prelude::*;

use super::Point;
use super::facts::{self, Facts};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Difference {
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Indices of a point in each revision. One is `None` for a point that was added or removed.
pub struct Pair {
    pub before: Option<usize>,
    pub after: Option<usize>,
    /// In the launch, the row or the cluster.
    pub differences: Vec<Difference>,
    /// Whether anything else differs that a rule reads, such as the eval job.
    pub claims_differ: bool,
}

impl Pair {
    pub fn is_changed(&self) -> bool {
        self.before.is_none() || self.after.is_none() || !self.differences.is_empty()
    }

    /// Whether only the words that describe a run differ, so that its results still hold.
    pub fn is_relabelled(&self) -> bool {
        !self.differences.is_empty() && self.differences.iter().all(|it| facts::is_label(&it.name))
    }
}

struct Described<'a> {
    point: &'a Point,
    facts: Facts,
}

/// What two points of one load must share to be the same point, from the surest sign to the weakest.
const LIKENESSES: [fn(&Described) -> Option<String>; 6] = [
    |it| Some(format!("{:?} {:?} {:?}", it.point.id.config, it.recipe(), it.facts)),
    |it| Some(format!("{:?} {:?}", it.point.id.config, it.facts)),
    |it| Some(format!("{:?} {:?} {}", it.point.id.config, it.recipe(), it.shape())),
    |it| Some(format!("{:?} {}", it.point.id.config, it.shape())),
    |it| Some(format!("{:?} {}", it.point.id.config, it.recipe()?)),
    // A renamed entry.
    |it| Some(format!("{} {}", it.recipe()?, it.shape())),
];

impl Described<'_> {
    /// Without its folders, so that a move is no change.
    fn recipe(&self) -> Option<&str> {
        self.point.id.recipe.as_deref()?.rsplit('/').next()
    }

    fn shape(&self) -> String {
        let row = self.point.declared.row.as_ref();
        let shapes = row.iter().flat_map(|row| &row.shapes);
        let sizes: Vec<_> =
            shapes.map(|it| (it.role, it.workers, it.tp, it.pp, it.ep, it.dp_attention)).collect();
        format!("{sizes:?} {:?}", row.map(|row| (row.drafts, &row.offload)))
    }
}

/// Every point of `after` in order, and then the removed ones.
pub fn pair(before: &[Point], after: &[Point]) -> Vec<Pair> {
    let [old, new] = [before, after].map(|points| {
        points.par_iter().map(|point| Described { point, facts: facts::of_run(point) }).collect::<Vec<_>>()
    });
    let (mut origins, mut taken) = (vec![None; new.len()], vec![false; old.len()]);
    for likeness in LIKENESSES {
        let key = |it: &Described| Some((it.point.id.isl, it.point.id.osl, it.point.id.conc, likeness(it)?));
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, it) in old.iter().enumerate().filter(|(index, _)| !taken[*index]) {
            key(it).into_iter().for_each(|key| free.entry(key).or_default().push_back(index));
        }
        for (origin, it) in origins.iter_mut().zip(&new).filter(|(origin, _)| origin.is_none()) {
            *origin = key(it).and_then(|key| free.get_mut(&key)?.pop_front());
            origin.iter().for_each(|index| taken[*index] = true);
        }
    }
    let kept = |(index, (origin, it)): (usize, (&Option<usize>, &Described))| {
        let was = origin.map(|origin| &old[origin]);
        Pair {
            before: *origin,
            after: Some(index),
            differences: was.map(|was| differences(was, it)).unwrap_or_default(),
            claims_differ: was.is_some_and(|was| facts::of_claims(was.point) != facts::of_claims(it.point)),
        }
    };
    let mut pairs: Vec<Pair> = origins.par_iter().zip(&new).enumerate().map(kept).collect();
    let removed =
        |index| Pair { before: Some(index), after: None, differences: Vec::new(), claims_differ: false };
    pairs.extend((0..old.len()).filter(|index| !taken[*index]).map(removed));
    pairs
}

fn differences(old: &Described, new: &Described) -> Vec<Difference> {
    let (before, after) = (old.point.id.config.clone(), new.point.id.config.clone());
    let renamed = Difference { name: "config".into(), before, after };
    // A launch that was read on one side only would differ in every flag.
    let both_read = old.point.started().next().is_some() == new.point.started().next().is_some();
    let names: BTreeSet<&String> = old.facts.keys().chain(new.facts.keys()).collect();
    let values = names.into_iter().map(|name| Difference {
        name: name.clone(),
        before: old.facts.get(name).cloned(),
        after: new.facts.get(name).cloned(),
    });
    let comparable = values.filter(|it| both_read || (it.before.is_some() && it.after.is_some()));
    let (before, after) = (Some(old.point.status.name().into()), Some(new.point.status.name().into()));
    let status = Difference { name: "status".into(), before, after };
    [renamed, status].into_iter().chain(comparable).filter(|it| it.before != it.after).collect()
}
