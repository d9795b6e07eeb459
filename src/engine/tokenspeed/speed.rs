//! TokenSpeed's schedule and kernels.

use crate::deployment::{Kernels, Scheduling, Worker};
use crate::engine::backends;
use crate::engine::flags::{Flags, tally};
use crate::error::Result;

pub fn read_into(flags: &Flags, worker: &mut Worker) -> Result<()> {
    worker.scheduling = Scheduling {
        stream_interval: tally(flags.known("stream-interval"))?.unwrap_or(1).max(1),
        overlaps: !flags.is_on("disable-overlap-schedule"),
        ..Scheduling::default()
    };
    worker.kernels = Kernels {
        attention: backends::attention(flags.known("attention-backend")),
        experts: backends::experts(flags.known("moe-backend")),
        exchange: backends::exchange(flags.known("all2all-backend")),
        ..Kernels::default()
    };
    let granularity = flags.known("prefix-granularity").or(flags.known("block-size"));
    worker.cache.hit_granularity = tally(granularity)?.unwrap_or(64).max(1);
    Ok(())
}
