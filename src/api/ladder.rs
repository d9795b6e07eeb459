//! `ladder`: the graph that each batch size runs.

use std::cell::{Cell, RefCell};
use std::io::Write;

use rayon::prelude::*;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::options::{parsed, within};
use super::target::{Compared, Reader};
use super::{Sweepcast, Target};
use crate::advise::survey::{Budget, survey};
use crate::document::{Ladders, SCHEMA, Skipped};
use crate::error::Result;
use crate::recipe::Point;
use crate::report::write_json;

/// Points whose ladders are held at once while they are written. One can have thousands of batch sizes.
const AT_ONCE: usize = 16;

/// The limits on the best ladder.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct LadderOptions {
    /// The most decode graphs for the best ladder. By default, 24, as in a plan
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub graphs: Option<u16>,
    /// The most memory for all graphs of one GPU, such as 2GiB
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE"))]
    pub graph_memory: Option<String>,
}

impl LadderOptions {
    fn budget(&self) -> Result<Budget> {
        within("graphs", self.graphs, 1..=u16::MAX)?;
        Ok(Budget {
            graphs: self.graphs.map(usize::from),
            memory: parsed("graph-memory", self.graph_memory.as_ref())?,
        })
    }
}

impl Sweepcast {
    /// What `ladder` prints. It needs no known model, but without one there are no times.
    pub fn ladder(&self, target: &Target, options: &LadderOptions) -> Result<Ladders> {
        let (budget, reader) = (options.budget()?, self.reader(target)?);
        let Compared { after, before } = reader.compare(reader.as_written()?.points, |point| {
            survey(point, &reader.catalog, &reader.options, budget)
        })?;
        Ok(Ladders { before: before.map(|before| Ladders::new(&before).into()), ..Ladders::new(&after) })
    }

    /// Writes the same as JSON, a few points at a time, since a whole checkout's ladders take gigabytes.
    /// Returns whether any point fails to start.
    pub fn write_ladder(
        &self,
        target: &Target,
        options: &LadderOptions,
        out: &mut dyn Write,
    ) -> Result<bool> {
        // A typed launch that cannot be read is an error, which has to come before any output.
        if !target.command.is_empty() {
            let ladders = self.ladder(target, options)?;
            return write_json(&ladders, out).map(|()| ladders.any_fails_to_start());
        }
        let (budget, reader) = (options.budget()?, self.reader(target)?);
        let surveyed = |points| Surveyed {
            points,
            reader: &reader,
            budget,
            skipped: RefCell::default(),
            any_fails: Cell::new(false),
        };
        let written = reader.as_written()?.points;
        let before = (!target.set.is_empty())
            .then(|| Box::new(Stream { after: surveyed(written.clone()), before: None }));
        let stream = Stream { after: surveyed(reader.changed(written)?), before };
        write_json(&stream, out)?;
        Ok(stream.after.any_fails.get())
    }
}

/// Serializes as [`Ladders`] does.
struct Stream<'a> {
    after: Surveyed<'a>,
    before: Option<Box<Stream<'a>>>,
}

/// A list whose items are worked out as it is serialized.
struct Surveyed<'a> {
    points: Vec<Point>,
    reader: &'a Reader<'a>,
    budget: Budget,
    skipped: RefCell<Vec<Skipped>>,
    any_fails: Cell<bool>,
}

impl Serialize for Stream<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("schema", &SCHEMA)?;
        map.serialize_entry("points", &self.after)?;
        map.serialize_entry("skipped", &self.after.skipped)?;
        if let Some(before) = &self.before {
            map.serialize_entry("before", before)?;
        }
        map.end()
    }
}

impl Serialize for Surveyed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let (Reader { catalog, options, .. }, budget) = (self.reader, self.budget);
        serializer.collect_seq(self.points.chunks(AT_ONCE).flat_map(|points| {
            let answers =
                points.par_iter().map(|point| (point.clone(), survey(point, catalog, options, budget)));
            let part = Ladders::new(&answers.collect::<Vec<_>>());
            self.any_fails.set(self.any_fails.get() || part.any_fails_to_start());
            self.skipped.borrow_mut().extend(part.skipped);
            part.points
        }))
    }
}
