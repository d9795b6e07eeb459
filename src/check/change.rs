//! What a change does to a sweep: the points that it touches, and the findings that it brings or ends.

use std::collections::{HashMap, HashSet};

use super::ignores::Ignores;
use super::raised::{Charges, Judged, Raised};
use super::rule::{Check, Logged};
use super::trend::{Record, Standing};
use super::verdict::gather;
use super::{ChangeKind, ChangedPoint, State};
use super::{Finding, RULES, Silencing, Trend, Verdict, judge_all};
use crate::catalog::Catalog;
use crate::recipe::diff::{self, Pair};
use crate::recipe::{Options, Point, PointId, Reading, changelog};

/// A target at one revision, with the catalog of that revision's settings.
pub struct Revision<'a> {
    pub reading: &'a Reading,
    pub catalog: &'a Catalog,
}

pub struct Change {
    /// Over the points that the change touches, with only the findings that are new or worse.
    pub verdict: Verdict,
    /// Added and altered ones in the order of the files, and then removed ones.
    pub points: Vec<ChangedPoint>,
    pub unchanged: usize,
    /// Findings of the base that are gone or milder.
    pub fixed: Vec<Finding>,
    /// Findings on the touched points that the base has too.
    pub known: Vec<Finding>,
}

impl Change {
    pub fn new(base: &Revision, head: &Revision, options: &Options, silencing: &Silencing) -> Self {
        let pairs = diff::pair(&base.reading.points, &head.reading.points);
        let unchanged = pairs.iter().filter(|pair| !pair.is_changed()).count();
        let pairs = worth_judging(pairs, base.reading, head.reading);
        let old = base.judge(pairs.iter().filter_map(|pair| pair.before), options);
        let new = head.judge(pairs.iter().filter_map(|pair| pair.after), options);
        let (mut olds, mut news) = (old.iter(), new.iter());
        let twins: Vec<Twins> = (pairs.iter())
            .map(|pair| Twins {
                pair,
                before: pair.before.and_then(|_| olds.next()),
                after: pair.after.and_then(|_| news.next()),
            })
            .collect();
        let was = Charges::new(&old, Vec::new(), silencing);
        let is = Charges::new(&new, logged(&twins, base.reading, head.reading), silencing);
        Self { unchanged, ..Self::weigh(&twins, &was, &is) }
    }

    fn weigh(twins: &[Twins], was: &Charges, is: &Charges) -> Self {
        let both = twins.iter().filter_map(|twins| Some((&twins.before?.0, &twins.after?.0)));
        let twin: HashMap<*const Point, &Point> =
            both.flat_map(|(old, new)| [(old as *const Point, new), (new as *const Point, old)]).collect();
        let twin_of = |raised: &Raised| twin.get(&std::ptr::from_ref(raised.point)).copied();
        let changed = || twins.iter().filter(|twins| twins.pair.is_changed());
        let mut touched: HashSet<*const Point> =
            changed().filter_map(|twins| Some(std::ptr::from_ref(&twins.after?.0))).collect();

        // A silenced finding is not fixed, and one that is no longer silenced is new.
        let (before, now) = (Record::new(was.open.iter()), Record::new(is.open.iter().chain(&is.silenced)));
        let (mut brought, mut known) = (Vec::new(), Vec::new());
        for raised in &is.open {
            match before.standing(raised, twin_of(raised)) {
                Standing::Alone => brought.push((raised.clone(), Some(Trend::New))),
                Standing::Graver => brought.push((raised.clone(), Some(Trend::Worse))),
                Standing::Matched => known.push(raised),
            }
        }
        // An added point that reads an edited line shares the fate of the older points that read it.
        let settled: HashSet<_> =
            known.iter().filter(|it| twin_of(it).is_some()).map(|it| it.cause()).collect();
        brought.retain(|(raised, _)| twin_of(raised).is_some() || !settled.contains(&raised.cause()));
        let ended = was.open.iter().filter_map(|raised| {
            let trend = match (now.standing(raised, twin_of(raised)), twin_of(raised)) {
                (Standing::Alone, Some(_)) => Trend::Fixed,
                (Standing::Alone, None) if now.has_kind_of(raised) => return None,
                (Standing::Alone, None) => Trend::Removed,
                (Standing::Graver, _) => Trend::Eased,
                (Standing::Matched, _) => return None,
            };
            Some((raised.clone(), Some(trend)))
        });
        touched.extend(brought.iter().map(|(raised, _)| std::ptr::from_ref(raised.point)));
        let is_touched = |point: &Point| touched.contains(&std::ptr::from_ref(point));
        let of_touched = |all: Vec<&Raised>| {
            gather(
                all.into_iter()
                    .filter(|raised| is_touched(raised.point))
                    .map(|raised| (raised.clone(), None)),
            )
        };
        let judged = twins.iter().filter_map(|twins| twins.after).filter(|(point, _)| is_touched(point));
        Self {
            verdict: Verdict {
                findings: gather(brought.into_iter()),
                silenced: of_touched(is.silenced.iter().collect()),
                ..Verdict::over(judged)
            },
            points: changed().map(Twins::to_changed).collect(),
            unchanged: 0,
            fixed: gather(ended),
            known: of_touched(known),
        }
    }

    /// The points left out of [`Self::gpu_hours`] because they are skipped.
    pub fn unpriced(&self) -> usize {
        self.points.iter().filter(|point| point.after.is_some() && point.gpu_hours().is_none()).count()
    }

    /// What a point of the base has become. `None` if it is gone.
    pub fn successor<'a>(&'a self, old: &'a PointId) -> Option<&'a PointId> {
        let was_old =
            |point: &&ChangedPoint| point.before.as_ref().is_some_and(|state| state.point.id == *old);
        self.points.iter().find(was_old).map_or(Some(old), |point| Some(&point.after.as_ref()?.point.id))
    }

    pub fn count(&self, kind: ChangeKind) -> usize {
        self.points.iter().filter(|point| point.kind() == kind).count()
    }

    /// To run the added and changed points.
    pub fn gpu_hours(&self) -> f64 {
        self.points.iter().filter_map(ChangedPoint::gpu_hours).fold(0.0, |sum, hours| sum + hours)
    }
}

impl Revision<'_> {
    fn judge(&self, indices: impl Iterator<Item = usize>, options: &Options) -> Vec<Judged> {
        let points: Vec<&Point> = indices.filter_map(|index| self.reading.points.get(index)).collect();
        judge_all(points, self.catalog, options)
    }
}

/// One point in both revisions.
struct Twins<'a> {
    pair: &'a Pair,
    before: Option<&'a Judged>,
    after: Option<&'a Judged>,
}

impl Twins<'_> {
    fn to_changed(&self) -> ChangedPoint {
        let state = |(point, judgement): &Judged| State {
            point: point.clone(),
            outlook: judgement.as_ref().ok().map(|judgement| judgement.outlook),
        };
        let differences = self.pair.differences.clone();
        ChangedPoint { before: self.before.map(state), after: self.after.map(state), differences }
    }
}

/// Whole configs, since an added point is held against its siblings. An ignore comment brings in every point that
/// reads its file, as only all of them tell whether it is still of use.
fn worth_judging(mut pairs: Vec<Pair>, base: &Reading, head: &Reading) -> Vec<Pair> {
    let sides =
        |pair: &Pair| [(base, pair.before), (head, pair.after)].map(|(side, at)| side.points.get(at?));
    let curves = |side: &Reading| format!("{:?}", side.points.first().map(|point| &point.curves));
    let (new_curves, mut ignores) = (curves(base) != curves(head), [Ignores::default(), Ignores::default()]);
    let mut configs = HashSet::new();
    for pair in &pairs {
        let mut points = sides(pair).into_iter().zip(&mut ignores);
        let commented = points.any(|(point, ignores)| point.is_some_and(|point| ignores.any_for(point)));
        if pair.is_changed() || pair.claims_differ || new_curves || commented {
            configs.extend(sides(pair).into_iter().flatten().map(|point| &point.id.config));
        }
    }
    pairs.retain(|pair| sides(pair).into_iter().flatten().any(|point| configs.contains(&point.id.config)));
    pairs
}

/// The faults of the rules about the changelog.
fn logged<'a>(twins: &[Twins<'a>], base: &Reading, head: &Reading) -> Vec<Raised<'a>> {
    let Some(file) = &head.changelog else { return Vec::new() };
    let entries = changelog::new_entries(base.changelog.as_ref(), file);
    let mut raised = Vec::new();
    for twins in twins.iter().filter(|twins| twins.pair.is_changed()) {
        let Some((point, _)) = twins.after.or(twins.before) else { continue };
        let subject = Logged { point, pair: twins.pair, changelog: &file.path, entries: &entries };
        for rule in RULES {
            if let Check::Logged(check) = rule.check {
                raised.extend(check(&subject).map(|fault| Raised { rule, point, role: None, fault }));
            }
        }
    }
    raised
}
