//! The `--results` option of `predict`, `plan` and `check`.

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use crate::api::Sweepcast;
use crate::document::ResultsUsed;
use crate::error::Result;
use crate::report::results;

#[derive(clap::Args)]
pub struct Results {
    /// Measured points to go by, in any format that `calibrate` reads
    #[arg(long, value_name = "FILE")]
    results: Vec<PathBuf>,
}

impl Results {
    pub fn are_given(&self) -> bool {
        !self.results.is_empty()
    }

    pub fn add_to<'a>(&self, sweepcast: &'a Sweepcast) -> Result<Cow<'a, Sweepcast>> {
        if self.are_given() {
            sweepcast.with_results(&self.results).map(Cow::Owned)
        } else {
            Ok(Cow::Borrowed(sweepcast))
        }
    }
}

/// For formats that have no place for the rows that were not used.
pub fn note_unused(used: Option<&ResultsUsed>) {
    let _ = write!(anstream::stderr(), "{}", results::text(used.filter(|used| !used.unused.is_empty())));
}
