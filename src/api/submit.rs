//! `--into`: reads an addition back, checks it, and only then writes it.

use super::Sweepcast;
use crate::catalog::Catalog;
use crate::document::Submission;
use crate::error::Result;
use crate::recipe::write::Addition;
use crate::recipe::{self, Options};
use crate::source::output::Batch;

impl Sweepcast {
    /// Writes the addition together with `batch`, or nothing: so in a dry run, and where a new point cannot run.
    /// The caller adds what is left to choose.
    pub(super) fn submit(
        &self,
        addition: &Addition,
        mut batch: Batch,
        catalog: &Catalog,
        options: &Options,
        dry_run: bool,
    ) -> Result<Submission> {
        let points = recipe::read(&addition.target(), catalog)?.points;
        let mut submission = Submission {
            configs: addition.configs.clone(),
            files: addition.files().iter().map(|file| file.path.clone()).collect(),
            diff: addition.diff(),
            written: false,
            remarks: addition.remarks.clone(),
            to_choose: vec!["Put the pull request's number in place of `XXX` in the changelog.".into()],
            left_out: Vec::new(),
            check: self.check_unwritten(points, catalog, options),
        };
        if submission.can_run() && !dry_run {
            addition.add_to(&mut batch)?;
            batch.write()?;
            submission.written = true;
        }
        Ok(submission)
    }
}
