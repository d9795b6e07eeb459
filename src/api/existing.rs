//! `plan PATH`: review an existing sweep, or port it to another cluster.

use std::path::Path;

use super::{PlanFiles, Sweepcast, Target};
use crate::check::Silencing;
use crate::document::{Port, Review};
use crate::error::{Error, Result};
use crate::plan::port::{self, Order};
use crate::plan::review;
use crate::recipe::write::Addition;
use crate::recipe::{self, Reading, Status};
use crate::source::output;

impl Sweepcast {
    /// What `plan PATH` prints: which points earn their GPU time, and what would serve them better.
    pub fn review(&self, target: &Target) -> Result<Review> {
        let reader = self.reader(target)?;
        let sweep = reader.studies(reader.as_written()?.points)?;
        let review = Review::new(&review::review(&sweep), &sweep);
        Ok(Review { results: reader.results.clone(), ..review })
    }

    /// What `plan PATH --cluster` prints. The target names one entry of a master config; no file is changed.
    pub fn port(&self, target: &Target, cluster: &str) -> Result<Port> {
        self.write_port(target, cluster, &PlanFiles::default())
    }

    /// The same, and writes it where `files` says, unless the copy could not run.
    pub fn write_port(&self, target: &Target, cluster: &str, files: &PlanFiles) -> Result<Port> {
        let Target { command, set, gpu, conc, isl, workload, .. } = target;
        if !command.is_empty()
            || !set.is_empty()
            || gpu.is_some()
            || conc.or(*isl).is_some()
            || workload.is_some()
        {
            return Err(Error::new(
                "a port copies files as they are, so it takes no launch, `--set`, GPU or load",
            ));
        }
        let image = files.image.as_deref();
        if let Some(image) = image.filter(|image| !is_image(image)) {
            return Err(Error::new(format!("`--image` takes a name such as org/image:tag, not {image:?}")));
        }
        let reader = self.reader(target)?;
        let (catalog, options) = (&*reader.catalog, &reader.options);
        let Reading { points: source, root, .. } = recipe::read(&reader.files, catalog)?;
        if let Some(Status::Broken(unread)) =
            source.iter().find(|it| it.id.config.is_none()).map(|it| &it.status)
        {
            return Err(unread.clone());
        }
        let mut checkout = match &files.into {
            Some(into) => Addition::open(into)?,
            None => Addition::beside(&reader.files, &root)?,
        };
        let (tree, silencing) =
            (&reader.files.tree(&root)?, &Silencing { levels: self.levels.clone(), partial: true });
        let order = Order { source, tree, cluster, image, catalog, options, silencing };
        let planned = port::port(order, &mut checkout)?;
        if planned.refusal.is_some() {
            return Ok(Port::new(planned, &checkout, self.check_unwritten(Vec::new(), catalog, options)));
        }
        let mut submission = self.submit(&checkout, Default::default(), catalog, options, true)?;
        let port = Port::new(planned, &checkout, submission.check.clone());
        if !port.can_run() {
            return Ok(port);
        }
        let mut batch = output::Batch::default();
        if let Some(dir) = &files.out {
            batch.add(dir, &port.files, files.force)?;
        }
        if files.into.is_none() {
            return batch.write().map(|()| port);
        }
        if !files.dry_run {
            checkout.add_to(&mut batch)?;
            batch.write()?;
            submission.written = true;
        }
        Ok(port.submitting(submission))
    }
}

/// Whether it can stand unquoted in YAML as an image's name.
fn is_image(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/:@#+".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !name.ends_with(':')
        && name.chars().all(is_plain)
}

impl Port {
    /// Writes the new and the changed files below a folder, as `--out` does. Without `force`, it replaces none.
    pub fn write(&self, dir: impl AsRef<Path>, force: bool) -> Result<()> {
        if !self.can_run() {
            return Err(Error::new(format!("the port could not run: {}", self.short.join("; "))));
        }
        output::write_all(dir.as_ref(), &self.files, force)
    }
}
