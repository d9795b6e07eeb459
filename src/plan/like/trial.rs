//! A merged point at another load, with the fewest edits that make it sound and those that are sure to pay.

use super::Asked;
use crate::advise::{Adviser, Need, batch_limit, draft, fraction, host_pool, ladder};
use crate::check::{self, CheckResult, Severity};
use crate::deployment::{Edit, Knob, Role, nodes_needed};
use crate::engine::{self, LineEdit};
use crate::recipe::{Point, Status};
use crate::study::{PoolStudy, Study};

/// One fix can uncover another.
const ROUNDS: usize = 4;

/// The error says why the point is not worth a run.
type Tried<T> = Result<T, String>;

#[derive(Clone)]
pub struct Trial<'a> {
    /// The merged point that it starts from.
    pub from: &'a Point,
    pub point: Point,
    pub study: Study<'a>,
    pub changes: Vec<Change>,
    /// The settings that the user chose.
    pinned: Vec<String>,
}

/// Settings that move together, away from the merged point's.
#[derive(Clone)]
pub struct Change {
    pub edits: Vec<LineEdit>,
    pub reason: String,
    /// Shares by which throughput and interactivity grow. `None` where there was no forecast before.
    pub gains: Option<[f64; 2]>,
}

impl<'a> Trial<'a> {
    /// `prefillers` replaces the number of prefill workers.
    pub fn new(from: &'a Point, conc: u32, prefillers: Option<u32>, asked: &Asked<'a>) -> Tried<Self> {
        let mut point = from.clone();
        point.id.conc = Some(conc);
        if let Some(workers) = prefillers {
            recount(&mut point, workers);
        }
        let study = Study::of(&point, asked.catalog, &asked.options).map_err(|error| error.cause)?;
        let mut trial = Self { from, point, study, changes: Vec::new(), pinned: Vec::new() };
        trial.rename(asked)?;
        trial.pin(asked)?;
        trial.mend(asked)?;
        for adviser in trial.advisers(asked) {
            (0..trial.study.pools().count()).for_each(|pool| trial.improve(pool, adviser, asked));
        }
        let forecast = trial.study.forecast().ok_or("it has no forecast")?;
        asked.limits.breach(forecast).map_or(Ok(()), Err)?;
        Ok(trial)
    }

    pub fn conc(&self) -> u32 {
        self.point.id.conc.unwrap_or(1)
    }

    /// Whether a merged point runs this load on these workers.
    pub fn is_merged_load(&self) -> bool {
        let counts = |point: &Point| point.started().map(|pool| pool.count).collect::<Vec<_>>();
        self.point.id.conc == self.from.id.conc && counts(&self.point) == counts(self.from)
    }

    fn make(&mut self, edits: Vec<LineEdit>, reason: &str, asked: &Asked<'a>) -> Tried<()> {
        let mut point = self.point.clone();
        let what_if = |edit: &LineEdit| {
            let mut what_if = edit.what_if();
            what_if.role = Some(edit.role);
            what_if
        };
        point.change(&Vec::from_iter(edits.iter().map(what_if)), asked.catalog).map_err(|it| it.cause)?;
        let study = Study::of(&point, asked.catalog, &asked.options).map_err(|error| error.cause)?;
        let gains = self.study.forecast().zip(study.forecast()).map(|(old, new)| {
            [new.tput_per_gpu / old.tput_per_gpu - 1.0, new.interactivity() / old.interactivity() - 1.0]
        });
        self.changes.push(Change { edits, reason: reason.into(), gains });
        (self.point, self.study) = (point, study);
        Ok(())
    }

    /// Each edit for every role that reads its line. Empty if one of them is not ours to make.
    fn for_each_reader(&self, edits: &[LineEdit]) -> Vec<LineEdit> {
        // Engines differ in how a recipe lists sizes, and only a list that is there shows how.
        let is_new_list = |it: &LineEdit| {
            it.old.is_none() && it.edit.value.starts_with('[') && !it.edit.setting.contains('.')
        };
        let mut all = Vec::new();
        for edit in edits.iter().filter(|edit| edit.is_a_change()) {
            if self.pinned.contains(&edit.edit.setting) || is_new_list(edit) {
                return Vec::new();
            }
            for pool in self.study.pools().filter(|pool| edit.is_read_by(pool.launch)) {
                let own = LineEdit { role: pool.worker.role, ..edit.clone() };
                if !all.contains(&own) {
                    all.push(own);
                }
            }
        }
        all
    }

    /// Gives flags that the engine has renamed their new names.
    fn rename(&mut self, asked: &Asked<'a>) -> Tried<()> {
        let mut renames = Vec::new();
        for pool in self.study.pools() {
            for refusal in pool.worker.objections.iter().filter(|it| pool.worker.doubt_about(it).is_none()) {
                let Some((old, new)) = engine::renamed(refusal) else { continue };
                let Some(given) = engine::written(pool.launch, old) else { continue };
                let value = if given.value.is_empty() { "true".into() } else { given.value };
                let (old, new) = (Edit::new(old, ""), Edit::new(new, value));
                let placed =
                    |edit, old| LineEdit { edit, role: pool.worker.role, at: refusal.at.clone(), old };
                renames.push((
                    vec![placed(old, Some(new.value.clone())), placed(new, None)],
                    refusal.message.clone(),
                ));
            }
        }
        renames.into_iter().try_for_each(|(edits, reason)| self.make(edits, &reason, asked))
    }

    fn pin(&mut self, asked: &Asked<'a>) -> Tried<()> {
        let pins = [
            (Knob::DraftLen, asked.draft_len.map(f64::from)),
            (Knob::MaxSeqs, asked.pins.max_seqs.map(f64::from)),
            (Knob::TokenBudget, asked.pins.token_budget.map(f64::from)),
            (Knob::Fraction, asked.pins.fraction),
        ];
        for (knob, value) in pins {
            let (Some(pool), Some(value)) = (self.study.decoder(), value) else { continue };
            let edits = pinned_edits(pool, knob, value)?;
            let name = edits.first().map(|first| first.edit.setting.clone());
            let edits = self.for_each_reader(&edits);
            if !edits.is_empty() {
                self.make(edits, "as asked", asked)?;
            }
            self.pinned.extend(name);
        }
        Ok(())
    }

    fn mend(&mut self, asked: &Asked<'a>) -> Tried<()> {
        let mut round = 0;
        loop {
            let mut faults =
                CheckResult::new(&[(self.point.clone(), Ok(self.study.clone()))], &asked.silencing).findings;
            faults.retain(|finding| finding.severity > Severity::Note);
            let Some(gravest) = faults.first() else { return Ok(()) };
            let mut fixes = faults.iter().map(|fault| (self.for_each_reader(&fault.edits), &fault.message));
            match fixes.find(|(edits, _)| !edits.is_empty()) {
                Some((edits, reason)) if round < ROUNDS => self.make(edits, reason, asked)?,
                _ => return Err(gravest.message.clone()),
            }
            round += 1;
        }
    }

    /// Where the model's shapes are guesses, a forecast is no reason to leave what has been run.
    fn advisers(&self, asked: &Asked) -> Vec<Adviser> {
        let mut advisers: Vec<Adviser> = Vec::new();
        let is_known = self.study.site.doubt().is_none();
        if is_known || self.point.id.conc > self.from.id.conc || !asked.is_proven {
            advisers.extend([batch_limit::propose as Adviser, ladder::propose]);
        }
        if is_known {
            advisers.push(draft::propose);
        }
        if !asked.is_proven {
            advisers.push(fraction::propose);
        }
        if is_known || !asked.is_proven {
            advisers.push(host_pool::propose);
        }
        advisers
    }

    /// A margin that has been run with is enough, and a fraction is never raised for speed.
    fn improve(&mut self, index: usize, adviser: Adviser, asked: &Asked<'a>) {
        let alone = [(self.point.clone(), Ok(self.study.clone()))];
        let Some(pool) = alone[0].1.as_ref().ok().and_then(|study| study.pool(index)) else { return };
        let Some(suggestion) = check::Advice::new(&alone).suggest(pool, adviser) else { return };
        let fraction =
            LineEdit::new(pool.launch, pool.worker.role, pool.worker.origin(Knob::Fraction).name, "");
        let reason = match suggestion.need {
            Need::Speed if suggestion.edits.iter().any(|it| it.edit.setting == fraction.edit.setting) => {
                return;
            }
            Need::Speed => "it gains more than the forecast's error",
            Need::Margin | Need::Survival if asked.is_proven => return,
            Need::Margin | Need::Survival => "nothing has been run here, so it keeps a margin of memory",
        };
        let edits = self.for_each_reader(&suggestion.edits);
        if suggestion.withheld.is_none() && !edits.is_empty() {
            // An edit that cannot be read leaves the point as it was.
            self.make(edits, reason, asked).ok();
        }
    }
}

/// The knob's own edit, and then those that move with it.
fn pinned_edits(pool: PoolStudy, knob: Knob, value: f64) -> Tried<Vec<LineEdit>> {
    let (worker, count) = (pool.worker, value as u32);
    if knob == Knob::DraftLen {
        let lengths = worker.draft.as_ref().map_or(vec![0], |own| draft::known_lengths(pool.study, own));
        if (count > 0) != worker.draft.is_some() || !lengths.contains(&count) {
            return Err(format!("it cannot draft {count} tokens with a known acceptance"));
        }
        return Ok(if count == worker.draft_len() { Vec::new() } else { draft::edits(pool, count) });
    }
    let origin = worker.origin(knob);
    let own =
        LineEdit::new(pool.launch, worker.role, origin.name, (value * f64::from(origin.scale)).to_string());
    let ladder = if knob == Knob::MaxSeqs { ladder::follow(pool, count, worker.width()) } else { Vec::new() };
    Ok([own].into_iter().chain(ladder).collect())
}

/// With what the files would claim of that many prefill workers.
fn recount(point: &mut Point, workers: u32) {
    let Status::Resolved(pools) = &mut point.status else { return };
    let Some(pool) = pools.iter_mut().find(|pool| pool.role == Role::Prefill) else { return };
    pool.count = workers;
    let shapes = point.declared.row.iter_mut().flat_map(|row| &mut row.shapes);
    shapes.filter(|shape| shape.role == Role::Prefill).for_each(|shape| shape.workers = workers);
    let recipe = &mut point.declared.recipe;
    for (_, nodes) in recipe.nodes.iter_mut().filter(|(role, _)| *role == Role::Prefill) {
        if let Some((gpus, cluster)) = pool.gpus.zip(point.cluster.as_ref()) {
            nodes.value = nodes_needed(workers, gpus, cluster.gpus_per_node, recipe.spreads_workers) as u32;
        }
    }
}
