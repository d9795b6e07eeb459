//! `--base`: a target against its merge base with another revision.

use super::project::Project;
use super::target::Target;
use crate::check::{Change, Revision};
use crate::error::Result;
use crate::recipe::{self, Reading};
use crate::report::change::Base;

/// What `head`, the target as written, changes from its merge base with `rev`.
pub fn compare(target: &Target, rev: &str, head: &Reading, project: &Project) -> Result<(Change, Base)> {
    let merge_base = target.files().merge_base(rev)?;
    let earlier = recipe::Target { rev: Some(merge_base.clone()), ..target.files() };
    let catalog = &project.catalog_at(&earlier);
    let (mut base, unread) = match recipe::read(&earlier, catalog) {
        Ok(reading) => (target.loaded(reading, catalog)?, None),
        // The change may add the target, or mend it.
        Err(cause) => {
            let changelog = earlier.changelog(head);
            (Reading { changelog, ..Reading::new(Vec::new(), &head.root) }, Some(cause.to_string()))
        }
    };
    // A nightly image is the same engine in both, whatever the days of the commits suggest.
    let date = head.points.first().and_then(|point| point.date);
    base.points.iter_mut().for_each(|point| point.date = date);
    let (base, head) =
        (Revision { reading: &base, catalog }, Revision { reading: head, catalog: &project.catalog });
    let change = Change::new(&base, &head, &target.options(), &target.silencing(project));
    Ok((change, Base { rev: rev.into(), merge_base, unread }))
}
