//! `check`: every rule on every point, or on those that a change touches.

use std::collections::HashSet;

use super::target::{Compared, Reader};
use super::{Sweepcast, Target};
use crate::catalog::Catalog;
use crate::check::{self, CheckResult, Revision, Silencing};
use crate::document::{Base, Change, Check, Fixes};
use crate::error::{Error, Result};
use crate::recipe::{self, Options, Point, Reading};
use crate::source::Places;
use crate::study::{self, Studied};

impl Sweepcast {
    /// What `check` prints.
    pub fn check_target(&self, target: &Target) -> Result<Check> {
        let reader = self.reader(target)?;
        let Reading { points, root, .. } = reader.as_written()?;
        // A value that the engine would refuse is a finding, even in a typed launch.
        let study = |point: &Point| match reader.study(point) {
            Err(error) if error.expected.is_none() => Err(error),
            study => Ok(study),
        };
        let Compared { after, before } = reader.compare(points, study)?;
        let flat = |all: Vec<(Point, Result<_>)>| -> Vec<Studied> {
            all.into_iter().map(|(point, study)| (point, study.and_then(|study| study))).collect()
        };
        let (after, before) = (flat(after), before.map(flat));
        let check = |points: &[Studied]| {
            Check::new(&CheckResult::new(points, &reader.silencing()), Places::new(&root))
        };
        Ok(Check {
            results: reader.results.clone(),
            before: before.map(|before| check(&before).into()),
            ..check(&after)
        })
    }

    /// What `check --base` prints: only what changed since the merge base with that git revision.
    pub fn check_change(&self, target: &Target, base: &str) -> Result<Check> {
        let reader = self.reader(target)?;
        let (_, check) = self.changes(&reader, base, &reader.as_listed()?)?;
        Ok(check)
    }

    /// What `check --diff` prints: the safe edits for the target's findings. [`Fixes::write`] makes them.
    pub fn fix(&self, target: &Target) -> Result<Fixes> {
        if !target.command.is_empty() || !target.set.is_empty() {
            return Err(Error::new("only files are fixed, as they are: give no launch and no `--set`"));
        }
        let reader = self.reader(target)?;
        let (catalog, selected) = (&*reader.catalog, reader.as_listed()?);
        // Every entry is read, since one that was not selected may read an edited line too.
        let read = |replaced: &[_]| {
            let files = recipe::Target { config: None, replaced: replaced.to_vec(), ..reader.files.clone() };
            Ok(study::all(reader.loaded(recipe::read(&files, catalog)?)?.points, catalog, &reader.options))
        };
        let keys: HashSet<_> = selected.points.iter().map(|point| &point.id.config).collect();
        let wanted = |point: &Point| keys.contains(&point.id.config) && reader.selects(point);
        let fixes = check::fix(&read, &wanted, &reader.silencing())?;
        Ok(Fixes::new(fixes, selected.root))
    }

    /// What `head`, the target as written, changes from its merge base with `rev`.
    pub(super) fn changes(
        &self,
        reader: &Reader,
        rev: &str,
        head: &Reading,
    ) -> Result<(check::Change, Check)> {
        if !reader.target.command.is_empty() || !reader.target.set.is_empty() {
            return Err(Error::new(
                "`--base` compares files as they are, so it takes no launch and no `--set`",
            ));
        }
        if reader.results.is_some() {
            return Err(Error::new("`--base` compares forecasts, so it takes no `--results`"));
        }
        let merge_base = reader.files.merge_base(rev)?;
        let earlier = recipe::Target { rev: Some(merge_base.clone()), ..reader.files.clone() };
        let catalog = &self.catalog_at(&earlier);
        let (mut base, unread) = match recipe::read(&earlier, catalog) {
            Ok(reading) => (reader.selected(reader.loaded(reading)?), None),
            // The change may add the target, or mend it.
            Err(cause) => {
                let changelog = earlier.changelog(head);
                (Reading { changelog, ..Reading::new(Vec::new(), &head.root) }, Some(cause.to_string()))
            }
        };
        date_as(head, &mut base);
        let wider = || {
            reader.files.config.as_ref()?;
            let read = |files: &recipe::Target, catalog: &Catalog| {
                let files = recipe::Target { config: same_model(head), ..files.clone() };
                Some(reader.selected(reader.loaded(recipe::read(&files, catalog).ok()?).ok()?))
            };
            let (mut base, head) = (read(&earlier, catalog)?, read(&reader.files, &reader.catalog)?);
            date_as(&head, &mut base);
            Some([base, head])
        };
        let (old, new) =
            (Revision { reading: &base, catalog }, Revision { reading: head, catalog: &reader.catalog });
        let change = check::Change::new(&old, &new, &wider, &reader.options, &reader.silencing());
        let compared = Change::new(&change, Base { rev: rev.into(), merge_base, unread });
        let check = Check { change: Some(compared), ..Check::new(&change.result, Places::new(&head.root)) };
        Ok((change, check))
    }

    /// What `check` would find in points of files that are not on disk yet.
    pub(super) fn check_unwritten(&self, points: Vec<Point>, catalog: &Catalog, options: &Options) -> Check {
        let silencing = Silencing { levels: self.levels.clone(), partial: true };
        Check::new(&CheckResult::new(&study::all(points, catalog, options), &silencing), Places::default())
    }
}

/// A pattern for the entries of these points' model and precision, where keys start with those two. Reading every
/// entry of a large checkout takes seconds.
fn same_model(reading: &Reading) -> Option<String> {
    let first = reading.points.first()?;
    let start = format!("{}-{}-", first.model_prefix.as_ref()?, first.precision.as_ref()?);
    let starts_so = |point: &Point| point.id.config.as_ref().is_some_and(|key| key.starts_with(&start));
    reading.points.iter().all(starts_so).then(|| format!("{start}*"))
}

/// A nightly image is the same engine in both revisions, whatever the days of the commits suggest.
fn date_as(head: &Reading, base: &mut Reading) {
    for point in &mut base.points {
        let same = head.points.iter().find(|other| other.image == point.image);
        point.date = same.map_or(point.date, |same| same.date);
    }
}

impl Fixes {
    /// Edits the files in place, as `check --fix` does. Fails, and changes none, if one differs from what was read.
    pub fn write(&self) -> Result<()> {
        self.patch.batch(&self.root)?.write()
    }
}
