//! The settings of a launch that follow the size of its GPU, its worker or its node, or its image's version.

use super::interface::spanning_flags;
use super::{Engine, Launch, LineEdit};
use crate::deployment::{Objection, Role, Topic, Worker};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sizing {
    /// A KV pool of so many bytes, whatever the memory fraction.
    PoolBytes,
    /// A cap on the KV pool, in tokens.
    PoolTokens,
    /// A part of a cache store that lives in GPU memory.
    GpuSegment,
    Dcp,
    /// A count of the GPUs of all workers of a role.
    Peers,
    /// A list with an item for each GPU of a node.
    NodeList,
}

/// A refused flag and its successor, where the fix is that name alone.
pub fn renamed(refusal: &Objection) -> Option<(&str, &str)> {
    let (_, old) = refusal.message.rsplit_once(" --")?;
    let new = refusal.fix.strip_prefix("use --")?;
    (refusal.topic == Topic::FlagRefused && !old.contains(' ') && !new.contains(' ')).then_some((old, new))
}

impl Engine {
    /// srt-slurm passes all of a worker's GPUs as TP where it derives the width, so such a worker has one node.
    pub fn spans_nodes(self) -> bool {
        self.0.inferencex.states_width
    }
}

impl Launch {
    /// Another value for such a setting, made from the old one. `None` unless the launch states it.
    pub fn resized(&self, role: Role, what: Sizing, new: impl FnOnce(&str) -> String) -> Option<LineEdit> {
        let (_, name) = self.engine.0.interface.sizing.iter().find(|(known, _)| *known == what)?;
        let mut edit = LineEdit::new(self, role, name, "");
        edit.edit.value = new(edit.old.as_deref()?);
        Some(edit)
    }

    /// The edits that give each stage of a worker twice the GPUs, split in the same way.
    pub fn doubled(&self, worker: &Worker, experts: Option<u32>) -> Vec<LineEdit> {
        let (layout, gpus) = (worker.layout, worker.layout.stage_gpus());
        let edit = |name: &str, count: u32| LineEdit::new(self, worker.role, name, count.to_string());
        let counting = |count: u32| -> Vec<LineEdit> {
            spanning_flags(self, count).map(|flag| edit(&flag.name, 2 * count)).collect()
        };
        let mut edits = if gpus > 1 { counting(gpus) } else { Vec::new() };
        // No flag counts them all where TP and DP multiply, or where there is one.
        if edits.is_empty() {
            let first = self.engine.0.interface.size_flags.first();
            let own = spanning_flags(self, layout.tp).find(|flag| {
                first.is_some_and(|first| self.engine.full_name(&flag.name.replace('_', "-")) == *first)
            });
            let name = own.map(|flag| flag.name.as_str()).or(first.copied());
            edits.extend(name.map(|name| edit(name, 2 * layout.tp)));
        }
        if layout.dcp == gpus && gpus > 1 {
            edits.extend(self.resized(worker.role, Sizing::Dcp, |_| (2 * gpus).to_string()));
        }
        let copies = worker.loading.redundant_experts;
        if let Some((name, experts)) = self.engine.0.leeway.redundant_experts.zip(experts)
            && copies > 0
            && layout.ep == gpus
        {
            edits.push(edit(name, (experts + copies).next_multiple_of(2 * gpus) - experts));
        }
        edits
    }
}
