//! `plan PATH`: review an existing sweep, or port it to another cluster.

use std::path::Path;

use super::{PlanFiles, Sweepcast, Target};
use crate::document::{Port, Review};
use crate::error::{Error, Result};
use crate::plan::{port, review};
use crate::source::output;

impl Sweepcast {
    /// What `plan PATH` prints: which points earn their GPU time, and what would serve them better.
    pub fn review(&self, target: &Target) -> Result<Review> {
        let reader = self.reader(target)?;
        Ok(Review::new(&review::review(&reader.studies(reader.as_written()?.points)?)))
    }

    /// What `plan PATH --cluster` prints. The target names one entry of a master config; no file is changed.
    pub fn port(&self, target: &Target, cluster: &str) -> Result<Port> {
        let Target { command, set, gpu, conc, isl, workload, .. } = target;
        if !command.is_empty()
            || !set.is_empty()
            || gpu.is_some()
            || conc.or(*isl).is_some()
            || workload.is_some()
        {
            return Err(Error::new(
                "a port moves files as they are, so it takes no launch, `--set`, GPU or load",
            ));
        }
        let reader = self.reader(target)?;
        let mut port = port::port(&reader.files, cluster, &reader.catalog, &reader.options)?;
        let check = self.check_unwritten(std::mem::take(&mut port.points), &reader.catalog, &reader.options);
        Ok(Port::new(port, check))
    }

    /// The same, and writes it where `files` says.
    pub fn write_port(&self, target: &Target, cluster: &str, files: &PlanFiles) -> Result<Port> {
        if files.into.is_some() || files.image.is_some() {
            return Err(Error::new("a port takes no `--into` or `--image`"));
        }
        let port = self.port(target, cluster)?;
        if let Some(dir) = &files.out {
            port.write(dir, files.force)?;
        }
        Ok(port)
    }
}

impl Port {
    /// Writes the edited files below a folder, as `--out` does. Without `force`, it replaces none.
    pub fn write(&self, dir: impl AsRef<Path>, force: bool) -> Result<()> {
        output::write_all(dir.as_ref(), &self.files, force)
    }
}
