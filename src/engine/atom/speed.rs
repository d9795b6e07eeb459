//! ATOM's schedule and kernels. Source: `prefill_delayer.py`, `engine_core.py` and `utils/envs.py`.

use super::AUGUST;
use crate::deployment::{Kernels, Scheduling, Worker};
use crate::engine::flags::{Flags, tally};
use crate::engine::{Context, backends};
use crate::error::Result;

pub fn read_into(flags: &Flags, context: Context, worker: &mut Worker) -> Result<()> {
    let delayer = flags.known_env("ATOM_ENABLE_PREFILL_DELAYER");
    let delays = delayer.map_or(context.release.version >= AUGUST, |given| given.is_true());
    let ticks = tally(flags.known_env("ATOM_PREFILL_DELAYER_TTFT_MAX_TICKS"))?.unwrap_or(200);
    let pause = tally(flags.known_env("ATOM_PREFILL_DECODE_INTERVAL"))?.unwrap_or(0);
    let limit = tally(flags.known("long-prefill-token-threshold"))?;
    worker.scheduling = Scheduling {
        prefill_interval: pause.max(1).into(),
        rank_wait: if delays && worker.layout.dp > 1 { ticks.into() } else { 0.0 },
        long_prefill_limit: limit.filter(|tokens| (1..worker.token_budget).contains(tokens)),
        ..Scheduling::default()
    };
    worker.kernels = Kernels {
        experts: backends::experts(flags.known("moe-backend")),
        exchange: backends::exchange(flags.known("all2all-backend")),
        uniform_routing: flags.is_on("fake-eplb"),
        ..Kernels::default()
    };
    let block = tally(flags.known("block-size"))?.unwrap_or(16).max(1);
    worker.cache.hit_granularity = block.saturating_mul(worker.layout.dcp);
    let interval = tally(flags.known("state-checkpoint-interval-tokens"))?.unwrap_or(8192);
    worker.cache.checkpoint_interval = (interval > 0).then_some(interval);
    Ok(())
}
