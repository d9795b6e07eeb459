//! `--into`: reads an addition back, checks it, and only then writes it.

use super::Sweepcast;
use crate::catalog::Catalog;
use crate::document::Submission;
use crate::error::Result;
use crate::recipe::write::Addition;
use crate::recipe::{self, Options};

impl Sweepcast {
    /// Writes nothing in a dry run, or where a new point cannot run. The caller adds what is left to choose.
    pub(super) fn submit(
        &self,
        addition: &Addition,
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
            addition.write()?;
            submission.written = true;
        }
        Ok(submission)
    }
}
