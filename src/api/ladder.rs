//! `ladder`: the graph that each batch size runs.

use super::options::{parsed, within};
use super::target::Compared;
use super::{Sweepcast, Target};
use crate::advise::survey::{Budget, survey};
use crate::document::Ladders;
use crate::error::Result;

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

impl Sweepcast {
    /// What `ladder` prints. It needs no known model, but without one there are no times.
    pub fn ladder(&self, target: &Target, options: &LadderOptions) -> Result<Ladders> {
        within("graphs", options.graphs, 1..=u16::MAX)?;
        let budget = Budget {
            graphs: options.graphs.map(usize::from),
            memory: parsed("graph-memory", options.graph_memory.as_ref())?,
        };
        let reader = self.reader(target)?;
        let Compared { after, before } = reader.compare(reader.as_written()?.points, |point| {
            survey(point, &reader.catalog, &reader.options, budget)
        })?;
        Ok(Ladders { before: before.map(|before| Ladders::new(&before).into()), ..Ladders::new(&after) })
    }
}
