//! `check --fix`: the findings' edits, made in the text and proved by reading it again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{CheckResult, Finding, Rule, Severity, Silencing, run};
use crate::engine::LineEdit;
use crate::error::Result;
use crate::recipe::Point;
use crate::source::{File, Patch};
use crate::study::Studied;

/// One edit can make room for another, such as a higher fraction after a shorter ladder.
const ROUNDS: usize = 3;

/// Studies every point of the target, with these files in place of those on disk.
pub type Read<'a, 'r> = &'r dyn Fn(&[Arc<File>]) -> Result<Vec<Studied<'a>>>;

#[derive(Default)]
pub struct Fixes {
    pub patch: Patch,
    /// Each with the rule that asked for it.
    pub made: Vec<(&'static str, LineEdit)>,
    /// Safe edits that could not be made, with the reason.
    pub left: Vec<(LineEdit, &'static str)>,
}

/// Mends the findings of the `wanted` points. The others only have to come to no harm.
pub fn fix(read: Read, wanted: &dyn Fn(&Point) -> bool, silencing: &Silencing) -> Result<Fixes> {
    let mut fixes = Fixes::default();
    let mut points = read(&[])?;
    for _ in 0..ROUNDS {
        let mut findings = CheckResult::new(&points, silencing).findings;
        let wanted_ids: Vec<_> =
            points.iter().filter(|(point, _)| wanted(point)).map(|(it, _)| &it.id).collect();
        findings.retain(|finding| {
            !finding.edits.is_empty() && finding.points.iter().any(|(id, _)| wanted_ids.contains(&id))
        });
        fixes.left.clear();
        match fixes.round(findings, &points, read, silencing)? {
            Some(edited) => points = edited,
            None => break,
        }
    }
    Ok(fixes)
}

/// Makes edits that come from elsewhere, under a rule's name, if they harm no point.
pub fn make_edits(
    read: Read,
    rule: &'static Rule,
    edits: &[LineEdit],
    silencing: &Silencing,
) -> Result<Fixes> {
    let mut fixes = Fixes::default();
    if let Some(first) = edits.first() {
        let finding =
            Finding { edits: edits.to_vec(), ..rule.finding(Severity::Error, first.at.clone(), "", "") };
        fixes.round(vec![finding], &read(&[])?, read, silencing)?;
    }
    Ok(fixes)
}

impl Fixes {
    /// Makes the edits that harm no point, and gives the points as they then are. `None` if it made none.
    fn round<'a>(
        &mut self,
        mut findings: Vec<Finding>,
        points: &[Studied],
        read: Read<'a, '_>,
        silencing: &Silencing,
    ) -> Result<Option<Vec<Studied<'a>>>> {
        let before = problems(points, silencing);
        loop {
            let mut patch = self.patch.clone();
            findings.retain(|finding| self.try_on(&mut patch, &finding.edits));
            if findings.is_empty() {
                return Ok(None);
            }
            let edited = read(&patch.edited())?;
            let harmed = harmed_files(points, &before, &edited, silencing);
            let (undone, kept): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| {
                harmed
                    .as_ref()
                    .is_none_or(|paths| finding.edits.iter().any(|it| paths.contains(&it.at.file.path)))
            });
            if undone.is_empty() {
                for Finding { rule, edits, .. } in kept {
                    self.made.extend(edits.into_iter().map(|edit| (rule.name, edit)));
                }
                self.patch = patch;
                return Ok(Some(edited));
            }
            let edits = undone.into_iter().flat_map(|finding| finding.edits);
            self.left
                .extend(edits.map(|edit| (edit, "with it, a point that reads this file gets a new finding")));
            findings = kept;
        }
    }

    /// A finding's edits are made together or not at all. A line that a graver finding has edited is left to it.
    fn try_on(&mut self, patch: &mut Patch, edits: &[LineEdit]) -> bool {
        if edits.iter().any(|edit| patch.has(&edit.splice())) {
            return false;
        }
        let mut tried = patch.clone();
        if let Some(why) = edits.iter().find_map(|edit| tried.make(&edit.splice()).err()) {
            self.left.extend(edits.iter().map(|edit| (edit.clone(), why)));
            return false;
        }
        *patch = tried;
        true
    }
}

/// The gravest warning or error of each rule at each point.
fn problems(points: &[Studied], silencing: &Silencing) -> HashMap<(usize, &'static str), Severity> {
    let [open, _] = run::all_rules(points, silencing);
    let mut problems = HashMap::new();
    for finding in open.into_iter().filter(|finding| finding.severity > Severity::Note) {
        let gravest = problems.entry((finding.point, finding.rule.name)).or_insert(finding.severity);
        *gravest = finding.severity.max(*gravest);
    }
    problems
}

/// The files of the points that are worse off. `None` if the edits changed which points there are.
fn harmed_files(
    points: &[Studied],
    before: &HashMap<(usize, &'static str), Severity>,
    edited: &[Studied],
    silencing: &Silencing,
) -> Option<HashSet<String>> {
    if points.len() != edited.len() {
        return None;
    }
    let has_forecast = |(_, study): &Studied| study.as_ref().is_ok_and(|study| study.expected().is_some());
    let newly_starts = |index: usize| !has_forecast(&points[index]) && has_forecast(&edited[index]);
    let after = problems(edited, silencing).into_iter();
    let worse = after.filter(|(key, severity)| before.get(key) < Some(severity) && !newly_starts(key.0));
    let unread = (0..points.len()).filter(|index| points[*index].1.is_ok() && edited[*index].1.is_err());
    let harmed = worse.map(|((index, _), _)| index).chain(unread);
    Some(harmed.flat_map(|index| points[index].0.files()).map(|file| file.path.clone()).collect())
}
