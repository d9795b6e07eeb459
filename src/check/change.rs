//! What a change does to a sweep: the points that it touches, and the findings that it brings or ends.

use std::collections::{HashMap, HashSet};

use super::ignores::Ignores;
use super::precedent::{self, Merged};
use super::result::gather;
use super::rule::{Check, Logged};
use super::trend::{Record, Standing};
use super::{Bearing, ChangedPoint, CheckResult, Finding, Outlook, RULES, Silencing, State, Trend, run};
use crate::catalog::Catalog;
use crate::recipe::diff::{self, Pair};
use crate::recipe::{Options, PointId, Reading, changelog};
use crate::study::{self, Studied};

/// A target at one revision, with the catalog of that revision's settings.
pub struct Revision<'a> {
    pub reading: &'a Reading,
    pub catalog: &'a Catalog,
}

pub struct Change {
    /// Over the points that the change touches, with only the findings that are new or worse.
    pub result: CheckResult,
    /// Added and altered ones in the order of the files, and then removed ones.
    pub points: Vec<ChangedPoint>,
    pub unchanged: usize,
    /// Findings of the base that are gone or milder.
    pub fixed: Vec<Finding>,
    /// Findings on the touched points that the base has too.
    pub known: Vec<Finding>,
}

impl Change {
    /// Where only some entries were read, `wider` reads the base and the head with all that may hold a precedent.
    pub fn new(
        base: &Revision,
        head: &Revision,
        wider: &dyn Fn() -> Option<[Reading; 2]>,
        options: &Options,
        silencing: &Silencing,
    ) -> Self {
        let pairs = diff::pair(&base.reading.points, &head.reading.points);
        let unchanged = pairs.iter().filter(|pair| !pair.is_changed()).count();
        let judged = worth_judging(&pairs, base.reading, head.reading);
        let old = base.study(judged.iter().filter_map(|pair| pair.before), options);
        let new = head.study(judged.iter().filter_map(|pair| pair.after), options);
        let (mut olds, mut news) = (0.., 0..);
        let twins: Vec<Twins> = (judged.into_iter())
            .map(|pair| Twins {
                pair,
                before: pair.before.and_then(|_| olds.next()),
                after: pair.after.and_then(|_| news.next()),
            })
            .collect();
        let (mut was, mut is) = (run::found(&old), run::found(&new));
        let changed = twins.iter().filter(|twins| twins.pair.is_changed());
        let tighter = precedent::tighter(changed.filter_map(|it| Some((it.before, it.after?))), &old, &new);
        if !tighter.is_empty() {
            let siblings = match &wider() {
                Some([before, after]) => {
                    let (base, head) =
                        (&Revision { reading: before, ..*base }, &Revision { reading: after, ..*head });
                    Merged::like(&tighter, &diff::pair(&before.points, &after.points), [base, head], options)
                }
                None => Merged::like(&tighter, &pairs, [base, head], options),
            };
            tighter.iter().for_each(|pool| pool.judge(&siblings, &mut was, &mut is));
        }
        let (logged, of_removed) = logged(&twins, [&old, &new], base.reading, head.reading);
        is.extend(logged.into_iter().chain(lost(&twins, &old, &new)));
        let [was, _] = run::sift(&old, was, silencing);
        let mut change = Self::weigh(&twins, [&old, &new], &was, run::sift(&new, is, silencing));
        let of_removed = of_removed.into_iter().filter_map(|finding| silencing.levels.graded(finding));
        let findings = &mut change.result.findings;
        findings.extend(gather(of_removed.map(|it| Finding { trend: Some(Trend::New), ..it }), &old));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        Self { unchanged, ..change }
    }

    fn weigh(
        twins: &[Twins],
        [old, new]: [&[Studied]; 2],
        was: &[Finding],
        [is, silenced]: [Vec<Finding>; 2],
    ) -> Self {
        let both = || twins.iter().filter_map(|twins| twins.before.zip(twins.after));
        let older: HashMap<_, _> =
            both().map(|(before, after)| (after, (before, &old[before].0.id))).collect();
        let newer: HashMap<_, _> =
            both().map(|(before, after)| (before, (after, &new[after].0.id))).collect();
        let changed = || twins.iter().filter(|twins| twins.pair.is_changed());
        let with = |finding: &Finding, trend| Finding { trend: Some(trend), ..finding.clone() };

        // A silenced finding is not fixed, and one that is no longer silenced is new.
        let (before, now) = (Record::new(was.iter()), Record::new(is.iter().chain(&silenced)));
        let (mut brought, mut known) = (Vec::new(), Vec::new());
        for finding in &is {
            match before.standing(finding, older.get(&finding.point).copied()) {
                Standing::Alone => brought.push(with(finding, Trend::New)),
                Standing::Graver => brought.push(with(finding, Trend::Worse)),
                Standing::Matched => known.push(finding),
            }
        }
        // An added point that reads an edited line shares the fate of the older points that read it.
        let is_old = |finding: &Finding| older.contains_key(&finding.point);
        let settled: HashSet<_> = known.iter().filter(|it| is_old(it)).map(|it| it.cause()).collect();
        brought.retain(|finding| is_old(finding) || !settled.contains(&finding.cause()));
        let ended = was.iter().filter_map(|finding| {
            let twin = newer.get(&finding.point).copied();
            // A point that is no longer checked has not been rid of anything.
            if twin.is_some_and(|(index, _)| old[finding.point].1.is_ok() && new[index].1.is_err()) {
                return None;
            }
            let trend = match (now.standing(finding, twin), twin) {
                (Standing::Alone, Some(_)) => Trend::Fixed,
                (Standing::Alone, None) if now.has_kind_of(finding) => return None,
                (Standing::Alone, None) => Trend::Removed,
                (Standing::Graver, _) => Trend::Eased,
                (Standing::Matched, _) => return None,
            };
            Some(with(finding, trend))
        });
        let mut touched: HashSet<usize> = changed().filter_map(|twins| twins.after).collect();
        touched.extend(brought.iter().map(|finding| finding.point));
        let of_touched = |all: Vec<&Finding>| {
            gather(all.into_iter().filter(|it| touched.contains(&it.point)).cloned(), new)
        };
        let checked = new.iter().enumerate().filter(|(index, _)| touched.contains(index));
        Self {
            result: CheckResult {
                findings: gather(brought, new),
                silenced: of_touched(silenced.iter().collect()),
                ..CheckResult::over(checked.map(|(_, studied)| studied))
            },
            points: changed().map(|twins| twins.to_changed([old, new])).collect(),
            unchanged: 0,
            fixed: gather(ended, old),
            known: of_touched(known),
        }
    }

    /// What a point of the base has become. `None` if it is gone.
    pub fn successor<'a>(&'a self, old: &'a PointId) -> Option<&'a PointId> {
        let was_old =
            |point: &&ChangedPoint| point.before.as_ref().is_some_and(|state| state.point.id == *old);
        self.points.iter().find(was_old).map_or(Some(old), |point| Some(&point.after.as_ref()?.point.id))
    }

    /// To run the added and changed points.
    pub fn gpu_hours(&self) -> f64 {
        self.points.iter().filter_map(ChangedPoint::gpu_hours).fold(0.0, |sum, hours| sum + hours)
    }
}

impl<'a> Revision<'a> {
    fn study(&self, indices: impl Iterator<Item = usize>, options: &Options) -> Vec<Studied<'a>> {
        study::all(
            indices.filter_map(|index| self.reading.points.get(index).cloned()).collect(),
            self.catalog,
            options,
        )
    }
}

/// One point's indices among those studied in each revision.
struct Twins<'a> {
    pair: &'a Pair,
    before: Option<usize>,
    after: Option<usize>,
}

impl Twins<'_> {
    fn to_changed(&self, [old, new]: [&[Studied]; 2]) -> ChangedPoint {
        let state = |(point, study): &Studied| State {
            point: point.clone(),
            outlook: study.as_ref().ok().map(Outlook::of),
        };
        let studies = self
            .before
            .zip(self.after)
            .and_then(|(before, after)| Some([old[before].1.as_ref().ok()?, new[after].1.as_ref().ok()?]));
        ChangedPoint {
            bearings: Bearing::of_all(&self.pair.differences, studies),
            before: self.before.map(|index| state(&old[index])),
            after: self.after.map(|index| state(&new[index])),
            differences: self.pair.differences.clone(),
        }
    }
}

/// Whole configs, since an added point is held against its siblings. An ignore comment brings in every point that
/// reads its file, as only all of them tell whether it is still of use.
fn worth_judging<'a>(pairs: &'a [Pair], base: &Reading, head: &Reading) -> Vec<&'a Pair> {
    let sides =
        |pair: &Pair| [(base, pair.before), (head, pair.after)].map(|(side, at)| side.points.get(at?));
    let curves = |side: &Reading| format!("{:?}", side.points.first().map(|point| &point.curves));
    let (new_curves, mut ignores) = (curves(base) != curves(head), [Ignores::default(), Ignores::default()]);
    let mut configs = HashSet::new();
    for pair in pairs {
        let mut points = sides(pair).into_iter().zip(&mut ignores);
        let commented = points.any(|(point, ignores)| point.is_some_and(|point| ignores.any_for(point)));
        if pair.is_changed() || pair.claims_differ || new_curves || commented {
            configs.extend(sides(pair).into_iter().flatten().map(|point| &point.id.config));
        }
    }
    let is_judged =
        |pair: &&Pair| sides(pair).into_iter().flatten().any(|it| configs.contains(&it.id.config));
    pairs.iter().filter(is_judged).collect()
}

/// What the rules find in the points that were checked and are now skipped.
fn lost(twins: &[Twins], old: &[Studied], new: &[Studied]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (before, after) in twins.iter().filter_map(|twins| twins.before.zip(twins.after)) {
        let ((_, Ok(_)), (point, Err(reason))) = (&old[before], &new[after]) else { continue };
        for rule in RULES {
            if let Check::Lost(check) = rule.check {
                findings.extend(check(point, reason).map(|finding| finding.of(after, &point.id, None)));
            }
        }
    }
    findings
}

/// What the rules about the changelog find: in the points that remain, and in those that are removed.
fn logged(
    twins: &[Twins],
    [old, new]: [&[Studied]; 2],
    base: &Reading,
    head: &Reading,
) -> (Vec<Finding>, Vec<Finding>) {
    let (mut remaining, mut removed) = (Vec::new(), Vec::new());
    let Some(file) = &head.changelog else { return (remaining, removed) };
    let entries = changelog::new_entries(base.changelog.as_ref(), file);
    for twins in twins.iter().filter(|twins| twins.pair.is_changed()) {
        let (index, (point, _), found) = match (twins.after, twins.before) {
            (Some(index), _) => (index, &new[index], &mut remaining),
            (None, Some(index)) => (index, &old[index], &mut removed),
            (None, None) => continue,
        };
        let subject = Logged { point, pair: twins.pair, changelog: &file.path, entries: &entries };
        for rule in RULES {
            if let Check::Logged(check) = rule.check {
                found.extend(check(&subject).map(|finding| finding.of(index, &point.id, None)));
            }
        }
    }
    (remaining, removed)
}
