//! Runs every rule over a set of points, and sets aside what the user has silenced.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::ignores::Ignores;
use super::rule::{Check, Class, Rule, Subject};
use super::{Finding, Levels, RULES, Severity, breaches};
use crate::recipe::{Point, Status};
use crate::study::{Studied, Study};

/// How findings are silenced.
#[derive(Clone, Debug, Default)]
pub struct Silencing {
    pub levels: Levels,
    /// Whether points were left out or altered, so that a comment which matches none of these may still be of use.
    pub partial: bool,
}

/// Findings of one point each: the open ones, and those that an ignore comment covers.
pub(super) fn all_rules(points: &[Studied], silencing: &Silencing) -> [Vec<Finding>; 2] {
    sift(points, found(points), silencing)
}

/// What the rules find, before any is silenced.
pub(super) fn found(points: &[Studied]) -> Vec<Finding> {
    let mut found = of_sweep(points);
    found.par_extend(points.par_iter().enumerate().flat_map_iter(of_point));
    found
}

/// Parts the open findings from the silenced ones, and adds those about the comments themselves.
pub(super) fn sift(points: &[Studied], mut found: Vec<Finding>, silencing: &Silencing) -> [Vec<Finding>; 2] {
    breaches::drop_repeats(&mut found);
    let (mut open, mut silenced, mut ignores) = (Vec::new(), Vec::new(), Ignores::default());
    for finding in found {
        // A comment on the point's row counts as well as one on the finding's line.
        let covered = [&finding.at, &points[finding.point].0.at].map(|at| ignores.cover(finding.rule, at));
        let list = if covered.contains(&true) { &mut silenced } else { &mut open };
        list.extend(silencing.levels.graded(finding));
    }
    let mut files = IndexMap::new();
    for (index, (point, _)) in points.iter().enumerate().filter(|(_, (_, study))| study.is_ok()) {
        point
            .files()
            .into_iter()
            .for_each(|file| _ = files.entry(&file.path).or_insert((file, index, point)));
    }
    for (file, index, point) in files.into_values() {
        for ignore in ignores.of(file) {
            ignore.used |= silencing.partial;
            for rule in RULES {
                let Check::Comment(check) = rule.check else { continue };
                open.extend(
                    check(ignore).and_then(|it| silencing.levels.graded(it.of(index, &point.id, None))),
                );
            }
        }
    }
    [open, silenced]
}

fn of_sweep(points: &[Studied]) -> Vec<Finding> {
    let points: Vec<&Point> = points.iter().map(|(point, _)| point).collect();
    let mut findings = Vec::new();
    for rule in RULES {
        let Check::Sweep(check) = rule.check else { continue };
        findings.extend(check(&points).into_iter().map(|(index, it)| it.of(index, &points[index].id, None)));
    }
    findings
}

fn of_point((index, (point, study)): (usize, &Studied)) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in RULES {
        let found = match (&rule.check, study, &point.status) {
            (Check::Point(check), ..) => check(point),
            (Check::Breach(subject), ..) => breaches::found(rule, *subject, point),
            (Check::Undeployed(check), Err(reason), Status::Resolved(_)) => {
                Vec::from_iter(check(point, reason))
            }
            _ => continue,
        };
        findings.extend(found.into_iter().map(|finding| finding.of(index, &point.id, None)));
    }
    let of_pools = study.iter().flat_map(|study| of_pools(point, study));
    findings.extend(of_pools.map(|finding| Finding { point: index, ..finding }));
    findings
}

/// What the rules about workers find in one study, before any is silenced.
pub(super) fn of_pools(point: &Point, study: &Study) -> Vec<Finding> {
    let mut findings = Vec::new();
    for pool in study.pools() {
        let subject = Subject { point, pool };
        for rule in RULES {
            let Check::Pool(check) = rule.check else { continue };
            if study.assessment.is_measured() && is_disproved_by_a_run(rule) {
                continue;
            }
            let tied = |finding: Finding| Finding {
                pool: pool.index,
                ..finding.of(0, &point.id, Some(pool.worker.role))
            };
            findings.extend(check(&subject).into_iter().map(tied).map(|finding| doubted(finding, study)));
        }
    }
    findings
}

/// Those that forecast trouble with memory or the cache. Two of their kind only state what the launch says.
fn is_disproved_by_a_run(rule: &Rule) -> bool {
    matches!(rule.class, Class::GpuHeadroom | Class::HostMemory | Class::KvThrash)
        && !["prefix-cache-off", "host-pool-over-budget"].contains(&rule.name)
}

/// A warning about sizes is a note where the sizes are guesses. The start's own obstacles already say so.
fn doubted(finding: Finding, study: &Study) -> Finding {
    let is_about_sizes = matches!(finding.rule.class, Class::GpuHeadroom | Class::KvThrash);
    match study.site.doubt() {
        Some(doubt) if is_about_sizes => Finding {
            severity: Severity::Note,
            message: format!("{}, but {doubt}", finding.message),
            ..finding
        },
        _ => finding,
    }
}
