//! The edits of a port, each with its reason.

use std::cell::LazyCell;

use indexmap::{IndexMap, IndexSet};

use crate::deployment::{Edit, Role};
use crate::engine::LineEdit;
use crate::recipe::copy::EntryCopy;
use crate::recipe::{Line, Point};
use crate::source::{Patch, Span};

#[derive(PartialEq)]
pub struct Change {
    pub file: String,
    pub role: Option<Role>,
    pub setting: String,
    /// `None` for a default.
    pub from: Option<String>,
    pub to: String,
    pub reason: String,
}

/// What happens where points ask different values of one line.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Largest,
    Smallest,
    /// This point's variant gets a line of its own.
    Own(&'a Point),
}

/// An edit that one point asks for, and why.
pub struct Request<'a> {
    pub edit: LineEdit,
    pub reason: String,
    pub scope: Scope<'a>,
}

#[derive(PartialEq)]
pub enum Made {
    Nothing,
    Changes,
    /// Zip blocks were written out and nothing else, so the points have to ask again.
    Room,
}

#[derive(Default)]
pub struct Edits {
    pub changes: Vec<Change>,
    pub unported: IndexSet<String>,
}

/// Gives a key of a master config or a recipe another value.
pub fn of_line(Line { key, value: old, at }: Line, role: Role, value: impl ToString) -> LineEdit {
    LineEdit { edit: Edit::new(key, value), role, at, old: Some(old) }
}

impl<'a> Scope<'a> {
    pub fn asks(self, edit: LineEdit, reason: &str) -> Request<'a> {
        Request { edit, reason: reason.into(), scope: self }
    }

    fn variant(self) -> Option<(&'a Point, &'a str)> {
        let Self::Own(point) = self else { return None };
        Some((point, point.variant().1?))
    }
}

impl Request<'_> {
    /// A bare switch has no text, so that its removal would not count as a change.
    pub fn removing(mut self) -> Self {
        if self.edit.old.as_deref() == Some("") {
            self.edit.old = Some("true".into());
        }
        self
    }

    fn amount(&self) -> f64 {
        self.edit.edit.value.trim_end_matches(char::is_alphabetic).parse().unwrap_or_default()
    }
}

impl Edits {
    pub fn make(&mut self, copy: &mut EntryCopy, requests: Vec<Request>, points: &[&Point]) -> Made {
        let mut lines: IndexMap<(String, String), Vec<Request>> = IndexMap::new();
        for request in requests {
            lines
                .entry((request.edit.at.to_string(), request.edit.edit.setting.clone()))
                .or_default()
                .push(request);
        }
        lines.retain(|_, asked| asked.iter().any(|request| request.edit.is_a_change()));
        lines.sort_by_key(|_, asked| asked[0].edit.at.line);
        let stated = LazyCell::new(|| points.iter().map(|point| stated_sizes(point)).collect::<Vec<_>>());
        let (own, shared): (Vec<_>, Vec<_>) = lines.into_values().partition(|asked| {
            asked.iter().all(|request| request.scope.variant().is_some())
                && !suits_all(asked, points, &stated)
        });

        let listed = shared.iter().flatten().filter(|request| request.edit.old.is_some());
        let mut zipped: IndexSet<_> =
            listed.filter_map(|request| EntryCopy::zip_list_at(&request.edit.at)).collect();
        let changed = own.iter().flatten().filter(|request| request.edit.is_a_change());
        zipped.extend(changed.filter_map(|request| request.scope.variant()?.0.zip_block()));
        if zipped.iter().filter(|(path, block)| copy.unzip(path, block)).count() > 0 {
            return Made::Room;
        }

        let (before, mut patch) = (self.changes.len(), Patch::default());
        for asked in &shared {
            let chosen = match asked[0].scope {
                Scope::Smallest => asked.iter().min_by(|a, b| a.amount().total_cmp(&b.amount())),
                _ => asked.iter().rev().max_by(|a, b| a.amount().total_cmp(&b.amount())),
            };
            let Some(chosen) = chosen.filter(|chosen| chosen.edit.is_a_change()) else { continue };
            let made = if copy.owns(&chosen.edit.at.file.path) {
                patch.make(&chosen.edit.splice())
            } else {
                Err("other entries read that file")
            };
            self.record(chosen, asked.iter().all(|other| other.edit.role == chosen.edit.role), made);
        }
        copy.update(patch.edited());
        let mut done = IndexSet::new();
        for request in own.iter().flatten().filter(|request| request.edit.is_a_change()) {
            let LineEdit { edit, role, at, .. } = &request.edit;
            if let Some((_, variant)) = request.scope.variant()
                && done.insert((at.to_string(), variant, role.name(), &edit.setting))
            {
                self.record(request, true, copy.edit_variant(variant, *role, &request.edit.splice()));
            }
        }
        if self.changes.len() > before { Made::Changes } else { Made::Nothing }
    }

    fn record(&mut self, request: &Request, is_of_one_role: bool, made: Result<(), &'static str>) {
        let LineEdit { edit: Edit { setting, value }, role, at, old } = request.edit.clone();
        let file = at.file.path.clone();
        if let Err(why) = made {
            let what = if value.is_empty() {
                format!("remove {setting}")
            } else {
                format!("set {setting} to {value}")
            };
            self.unported.insert(format!("{file}: {what} by hand; {why}"));
            return;
        }
        let role = (is_of_one_role && role != Role::Aggregated).then_some(role);
        self.changes.push(Change {
            file,
            role,
            setting,
            from: old,
            to: value,
            reason: request.reason.clone(),
        });
    }
}

/// The lines of a point's recipe that size each role's job, beside its launches.
fn stated_sizes(point: &Point) -> Vec<(Role, Span)> {
    let of_role =
        |role| [point.nodes(role), point.worker_gpus(role), point.cpus()].map(|line| Some((role, line?.at)));
    point.started().flat_map(|pool| of_role(pool.role)).flatten().collect()
}

/// Whether all who read a line ask for one value.
fn suits_all(asked: &[Request], points: &[&Point], stated: &[Vec<(Role, Span)>]) -> bool {
    let first = &asked[0].edit;
    let asks = |point: &Point, role: Role| {
        let is_own = |request: &Request| {
            request.scope.variant().is_some_and(|(own, _)| own.id.recipe == point.id.recipe)
        };
        asked.iter().any(|request| request.edit.role == role && is_own(request))
    };
    let is_content = |(point, stated): (&&Point, &Vec<(Role, Span)>)| {
        point.started().all(|pool| {
            let reads = first.is_read_by(&pool.launch) || stated.contains(&(pool.role, first.at.clone()));
            !reads || asks(point, pool.role)
        })
    };
    asked.iter().all(|request| request.edit.edit.value == first.edit.value)
        && points.iter().zip(stated).all(is_content)
}
