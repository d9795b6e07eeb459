//! `check --fix`: the findings' edits, made in the text and proved by reading it again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{CheckResult, Finding, Rule, Severity, Silencing, run};
use crate::engine::{self, Launch, LineEdit};
use crate::error::Result;
use crate::recipe::Point;
use crate::source::splice::same_value;
use crate::source::{File, Patch};
use crate::study::Studied;

/// One edit can make room for another, such as a higher fraction after a shorter ladder.
const ROUNDS: usize = 3;
const HARMS: &str = "with it, a point that reads this file gets a new finding";
const BREAKS: &str = "with it, the files can no longer be read";
const IS_LOST: &str = "made on that line, it does not reach the launch";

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
        let wanted_ids: HashSet<_> =
            points.iter().filter(|(point, _)| wanted(point)).map(|(it, _)| &it.id).collect();
        findings.retain(|finding| {
            !finding.edits.is_empty() && finding.points.iter().any(|(id, _)| wanted_ids.contains(id))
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
            let edited = match read(&patch.edited()) {
                // A fault with a place is in the edited text, which the author has never seen.
                Err(error) if error.at.is_some() => {
                    self.leave(findings, BREAKS);
                    return Ok(None);
                }
                edited => edited?,
            };
            let lost = lost_edits(&findings, points, &edited);
            if !lost.is_empty() {
                let (undone, kept): (Vec<_>, Vec<_>) =
                    findings.into_iter().enumerate().partition(|(index, _)| lost.contains(index));
                self.leave(undone.into_iter().map(|(_, finding)| finding), IS_LOST);
                findings = kept.into_iter().map(|(_, finding)| finding).collect();
                continue;
            }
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
            self.leave(undone, HARMS);
            findings = kept;
        }
    }

    fn leave(&mut self, findings: impl IntoIterator<Item = Finding>, why: &'static str) {
        self.left.extend(findings.into_iter().flat_map(|finding| finding.edits).map(|edit| (edit, why)));
    }

    /// A finding's edits are made together or not at all. A line that a graver finding has edited is left to it.
    fn try_on(&mut self, patch: &mut Patch, edits: &[LineEdit]) -> bool {
        let splices: Vec<_> = edits.iter().map(LineEdit::splice).collect();
        if splices.iter().any(|splice| patch.has(splice)) {
            return false;
        }
        let Err(why) = patch.make_all(&splices) else { return true };
        self.left.extend(edits.iter().map(|edit| (edit.clone(), why)));
        false
    }
}

/// The indices of the findings with an edit whose line some launch reads, but whose value none has afterwards.
fn lost_edits(findings: &[Finding], points: &[Studied], edited: &[Studied]) -> HashSet<usize> {
    if points.len() != edited.len() {
        return HashSet::new();
    }
    let mut readers: HashMap<_, Vec<(&Launch, &Launch)>> = HashMap::new();
    for edit in findings.iter().flat_map(|finding| &finding.edits) {
        readers.insert((edit.at.line, edit.at.file.path.as_str()), Vec::new());
    }
    for ((before, _), (after, _)) in points.iter().zip(edited) {
        for (before, after) in before.started().zip(after.started()) {
            for at in before.launch.places() {
                if let Some(launches) = readers.get_mut(&(at.line, at.file.path.as_str()))
                    && launches.last().is_none_or(|(last, _)| !std::ptr::eq(*last, &before.launch))
                {
                    launches.push((&before.launch, &after.launch));
                }
            }
        }
    }
    let is_lost = |edit: &LineEdit| {
        let near = readers.get(&(edit.at.line, edit.at.file.path.as_str())).into_iter().flatten();
        let mut own = near.filter(|(before, _)| edit.is_read_by(before)).peekable();
        own.peek().is_some() && !own.any(|(_, after)| has_value(after, edit))
    };
    (0..findings.len()).filter(|index| findings[*index].edits.iter().any(is_lost)).collect()
}

fn has_value(launch: &Launch, LineEdit { edit, .. }: &LineEdit) -> bool {
    match engine::written(launch, &edit.setting) {
        // A removal may lay bare another line's value.
        _ if edit.value.is_empty() => true,
        // A switch is left out, or written bare.
        None => edit.value == "false",
        Some(found) if found.value.is_empty() => edit.value == "true",
        Some(found) => same_value(&found.value, &edit.value),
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
